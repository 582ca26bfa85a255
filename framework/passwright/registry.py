"""Which passes exist."""

import functools
from importlib.metadata import entry_points
from typing import Any

from .errors import PasswrightError, suggest
from .technique.base import Pass


class Registry:
    """The passes of the installed plugins, by name."""

    def __init__(self) -> None:
        self.passes: dict[str, type[Pass]] = {
            kind.name: kind for point in entry_points(group="passwright") for kind in point.load().passwright_passes()
        }

    def __getitem__(self, name: str) -> type[Pass]:
        if name not in self.passes:
            raise PasswrightError(f"unknown pass {name!r}; {suggest(name, self.passes)}", ("use",))
        return self.passes[name]


@functools.cache
def installed() -> Registry:
    return Registry()


def make_pass(use: str, /, **parameters: Any) -> Pass:
    """Make an installed pass by its registered name."""
    return installed()[use](**parameters)
