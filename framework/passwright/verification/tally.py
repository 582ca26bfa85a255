"""The running totals of a campaign."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ..backends.ranges.analysis import Key, ShaderAnalysis
from .check.decision import MOST_UNSTABLE
from .check.verdict import Verdict
from .failure import Failure


class ExampleSeed(NamedTuple):
    """How to generate a failing example again: its batch, and its place there unless it was searched for."""

    seed: int
    first: int
    count: int  # type: ignore[assignment]
    only: int | None


@dataclass
class Tally:
    """The totals of a run of examples. The pixels are those of the GPU's frames."""

    examples: int = 0
    drawn: int = 0
    tight: int = 0
    decided: int = 0
    unstable: int = 0
    excused: int = 0
    skipped: int = 0  # examples that a costly shader had no budget for
    changed: bool = False  # whether the pass under test ever made a difference
    shown: bool = False  # whether some example may have shown a mesh
    scattered: Counter[str] = field(default_factory=Counter)  # `unstable`, by pass
    doubts: list[str] = field(default_factory=list)  # the reason for each inconclusive example
    unverified: str | None = None
    error: str | None = None  # why it can't be run at all
    notes: set[str] = field(default_factory=set)
    seconds: float = 0.0
    failure: Failure | None = None  # other than a finding
    witnesses: dict[Key, Failure] = field(default_factory=dict)  # of the findings
    analysis: ShaderAnalysis = field(default_factory=ShaderAnalysis)
    unreferenced: bool = False  # whether some example was only portable
    recipes: set[ExampleSeed] = field(default_factory=set)  # of the failure and the findings

    @property
    def is_over(self) -> bool:
        """Whether no more examples are wanted. A finding is no reason to stop, since there may be others."""
        return bool(self.failure or self.error or self.analysis.never_ends)

    @property
    def scatters(self) -> bool:
        """Whether rounding alone changes much of the result."""
        return self.unstable > MOST_UNSTABLE * self.drawn

    def count(self, verdict: Verdict | None) -> None:
        """One more example."""
        self.examples += 1
        self.shown |= verdict is None or not verdict.meshless
        if verdict is not None:
            self.add(Tally(0, verdict.drawn, verdict.tight, verdict.decided, verdict.unstable, verdict.excused))
            self.analysis += verdict.analysis
            self.scattered.update(verdict.scattered)
            self.unreferenced |= verdict.status == "portable"
            self.notes.update(filter(None, [verdict.caveat]))
            if verdict.status == "inconclusive":
                self.doubts.append(verdict.reason)
            elif verdict.status == "unverified":
                self.unverified = verdict.reason

    def add(self, other: "Tally") -> None:
        for name in (
            "examples",
            "drawn",
            "tight",
            "decided",
            "unstable",
            "scattered",
            "excused",
            "skipped",
            "doubts",
            "seconds",
            "analysis",
        ):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in ("changed", "shown", "unverified", "error", "failure", "unreferenced"):
            setattr(self, name, getattr(self, name) or getattr(other, name))
        self.notes |= other.notes
        self.recipes |= other.recipes
        self.witnesses = other.witnesses | self.witnesses
