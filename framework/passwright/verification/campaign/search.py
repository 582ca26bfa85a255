"""How a campaign searches: what Hypothesis's settings say, and how a user's passes are guarded."""

import sys
from dataclasses import dataclass
from types import EllipsisType
from typing import TYPE_CHECKING, TypeAlias

from ...core.errors import PasswrightError
from .database import Database, OldFailures, as_database

if TYPE_CHECKING:
    import hypothesis

Phases: TypeAlias = "tuple[hypothesis.Phase, ...] | None"  # as in Hypothesis's settings, or None for all

EXAMPLES = 200
#: Instructions on ranges for each batch of a file's examples, or about four seconds. A ray marcher runs a thousand
#: times as many for a pixel as a filter does, and would otherwise take ten minutes.
BUDGET = 150_000_000


@dataclass(frozen=True)
class SearchSettings:
    max_examples: int
    phases: Phases
    old_failures: OldFailures
    timeout: float | None
    isolate: bool

    @classmethod
    def of(
        cls,
        settings: "hypothesis.settings | str | None" = None,
        database: "Database | EllipsisType" = ...,
        timeout: float | str | None = None,
        isolate: bool = True,
        examples: int | None = None,
    ) -> "SearchSettings":
        """`settings` may be a profile's name. Left out, it is the current profile, and `database` is that of it.

        With 0 `examples`, Hypothesis isn't imported just for its defaults. Until it is, no other profile is loaded.
        """
        if examples == 0 and settings is None and database is ... and "hypothesis" not in sys.modules:
            return cls(EXAMPLES, None, OldFailures(None), _seconds(timeout), isolate)
        import hypothesis
        from hypothesis.errors import InvalidArgument

        try:
            chosen = hypothesis.settings.get_profile(settings) if isinstance(settings, str) else settings
            chosen = hypothesis.settings(chosen)
        except InvalidArgument as error:
            raise PasswrightError(f"Hypothesis's settings: {error}") from None
        is_set = chosen.max_examples != hypothesis.settings.get_profile("default").max_examples
        old = OldFailures(chosen.database if database is ... else as_database(database))
        return cls(chosen.max_examples if is_set else EXAMPLES, tuple(chosen.phases), old, _seconds(timeout), isolate)

    def examples(self, asked: int | None) -> int:
        return self.max_examples if asked is None else asked

    def budget(self, asked: int | None) -> int | None:
        """None if the number of examples was chosen."""
        return BUDGET if asked is None and self.max_examples == EXAMPLES else None


def has_phase(phases: Phases, name: str) -> bool:
    return phases is None or any(phase.name == name for phase in phases)


def _seconds(given: float | str | None) -> float | None:
    try:
        if given is None or float(given) > 0:
            return None if given is None else float(given)
    except (TypeError, ValueError):
        pass
    raise PasswrightError(f"timeout must be a number of seconds above 0, not {given!r}")
