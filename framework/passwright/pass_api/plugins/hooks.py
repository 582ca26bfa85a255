"""The hooks through which a plugin offers its passes and its conventions of shader files."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from ..base import Pass
    from ..conventions.base import Convention

PROJECT = "passwright"

hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)


@hookspec
def passwright_passes(name: str | None) -> "Iterable[type[Pass]]":  # type: ignore[empty-body]
    """Return the pass classes to register.

    The parameter may be left out. Unless it is None, only the pass of that name is wanted, and others needn't load.
    """


@hookspec
def passwright_conventions() -> "Iterable[type[Convention]]":  # type: ignore[empty-body]
    """Return the convention classes to register."""
