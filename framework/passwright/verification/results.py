"""What a campaign concludes."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..checker.verdict import Status
from .batches import Tally
from .failure import Failure
from .subjects import Subject

# The built-ins are far from both: they decide over 90% of their pixels, and hardly an example is in doubt.
LEAST_DECIDED = 0.5  # of the pixels drawn
MOST_DOUBTFUL = 0.25  # of the examples
FEWEST_PIXELS = 64  # in a scene whose shares mean something by themselves; a replayed failure often has one

WORST_FIRST: tuple[Status, ...] = ("failed", "unverified", "inconclusive", "passed")


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome for one pass or pipeline."""

    name: str
    status: Status
    reason: str
    examples: int = 0
    drawn: int = 0  # pixels
    tight: int = 0  # of those, the ones whose range was within 1/255
    seconds: float = 0.0
    failure: Failure | None = None

    @property
    def ok(self) -> bool:
        return self.status == "passed"

    @property
    def tightness(self) -> float:
        return self.tight / self.drawn if self.drawn else 0.0

    def __str__(self) -> str:
        line = f"{self.status:<12} {self.name}"
        return f"{line}\n{textwrap.indent(str(self.failure), '    ')}" if self.failure else f"{line}: {self.reason}"


@dataclass(eq=False, repr=False)
class Report:
    """The outcome of `verify`. It is true only if everything passed."""

    results: list[Result]
    seed: int
    drivers: Mapping[str, str]  # by worker
    notes: list[str] = field(default_factory=list)
    page: Path | None = None  # the HTML report, if one was written

    @property
    def status(self) -> Status:
        return min((result.status for result in self.results), key=WORST_FIRST.index)

    @property
    def ok(self) -> bool:
        return self.status == "passed"

    @property
    def failures(self) -> list[Failure]:
        return [result.failure for result in self.results if result.failure]

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    def summary(self) -> str:
        """The lines that follow the results."""
        statuses = [result.status for result in self.results]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in WORST_FIRST if status in statuses)
        named = len(self.drivers) > 1
        lines = [f"note: {note}" for note in self.notes]
        lines += [f"{f'worker {name}' if named else 'driver'}: {driver}" for name, driver in self.drivers.items()]
        lines += [f"report: {self.page}"] if self.page else []
        examples = sum(result.examples for result in self.results)
        return "\n".join([*lines, f"{counts}; {examples:,} examples, seed {self.seed}"])

    def __str__(self) -> str:
        return "\n".join([*map(str, self.results), self.summary()])

    __repr__ = __str__


def conclude(subject: Subject, tally: Tally, own: Tally | None = None) -> Result:
    """`tally` is that of the generated examples, and `own` that of the subject's own scene."""
    whole = Tally()
    for part in (own or Tally(), tally):
        whole.add(part)
    status, reason = _status(subject, tally, own, whole)
    return Result(subject.name, status, reason, whole.examples, whole.drawn, whole.tight, whole.seconds, whole.failure)


def _status(subject: Subject, generated: Tally, own: Tally | None, whole: Tally) -> tuple[Status, str]:
    if whole.failure:
        return "failed", whole.failure.problem
    if subject.kind and not subject.kind.has_reference():
        checked = f"; {whole.examples:,} examples broke no law" if whole.examples else ""
        return "unverified", f"it has no reference{checked}"
    if problem := subject.obstacle or whole.unverified:
        return "unverified", problem
    # A large frame of the subject's own must not outweigh the generated ones, nor they it.
    for tally in (own, generated) if own and own.drawn >= FEWEST_PIXELS else (whole,):
        if doubt := _doubt(tally):
            return "inconclusive", doubt
    if not whole.drawn or (subject.own and not subject.own.pipeline.passes):
        return "inconclusive", "no example drew anything"
    if subject.kind and not whole.changed:
        return "inconclusive", "the pass changed nothing in any example; see Field(examples=...) and boundary_planes()"
    tightness = f"{whole.tight / whole.drawn:.1%} of {whole.drawn:,} drawn pixels had a range within 1/255"
    return "passed", f"{whole.examples:,} examples; {tightness}"


def _doubt(tally: Tally) -> str | None:
    if tally.scatters:
        return "the result is not portable: rounding alone changes it visibly, so drivers will disagree"
    if len(tally.doubts) > MOST_DOUBTFUL * tally.examples:
        return f"{len(tally.doubts):,} of {tally.examples:,} examples were undecided, as in: {tally.doubts[0]}"
    if tally.decided < LEAST_DECIDED * tally.drawn:
        return f"only {tally.decided / tally.drawn:.0%} of the drawn pixels had a range narrow enough to show a bug"
    return None
