"""The results of `verify`: a status for each pass or file, and the report that holds them."""

import itertools
import os
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from passwright_reference.glsl.diagnostics import Finding, Position

from ..backends.ranges.interval_image import FEWEST_PIXELS
from ..graph.authorship import is_built_in, is_our_file
from .check.verdict import Status, is_enough
from .failure import TITLES, Failure
from .page import notebook_cell
from .page.listings import listings_round
from .subjects.subject import Subject
from .tally import Tally

# The built-ins are far from both: they decide over 90% of their pixels, and hardly an example is undecided.
LEAST_DECIDED = 0.5  # of the pixels drawn
MOST_UNDECIDED = 0.25  # of the examples

WORST_FIRST: tuple[Status, ...] = ("failed", "unverified", "inconclusive", "portable", "passed")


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
    failures: tuple[Failure, ...] = ()  # a wrong pixel, a broken law or an error, then one for each finding
    unreached: tuple[Position, ...] = ()  # the lines of the author's GLSL that no example ran
    require_reference: bool = False
    place: Position | None = None  # the start of its file

    @property
    def ok(self) -> bool:
        return is_enough(self.status, self.require_reference)

    @property
    def failure(self) -> Failure | None:
        return self.failures[0] if self.failures else None

    @property
    def findings(self) -> list[Finding]:
        return [failure.finding for failure in self.failures if failure.finding]

    @property
    def tightness(self) -> float:
        return self.tight / self.drawn if self.drawn else 0.0

    def __str__(self) -> str:
        reason = "" if self.failures else ": " + self.reason.partition("\n")[0]
        return "\n".join([f"{self.status:<12} {self.name}{reason}", *self.details()])

    def headline(self) -> str:
        """Its one line in a list of results."""
        own = Path(self.place.file).absolute() if self.place else Path()
        places: dict[str, list[str]] = {}
        for each in self.findings:
            file = "line " if Path(each.file) == own else f"{Path(each.file).name}:"
            places.setdefault(str(each.rule), []).append(f"{file}{each.line}")
        faults = [TITLES[each.kind] for each in self.failures if not each.finding]
        faults += [f"{rule} at {', '.join(lines)}" for rule, lines in places.items()]
        first, *rest = self.reason.split("\n")
        reason = " ".join([first, *rest[:1]]) if first.endswith(":") else first  # such as a compiler's first error
        folder = f"{own.parent}{os.sep}" if self.place else ""
        return f"{self.status:<12} {self.name}: {'; '.join(faults) or reason.replace(folder, '')}"

    def details(self) -> list[str]:
        """What goes under its first line, indented."""
        details = list(map(str, self.failures)) or self.reason.split("\n")[1:]
        for file, places in itertools.groupby(self.unreached, lambda place: place.file):
            details.append(f"no example reached {file}:{', '.join(str(place.line) for place in places)}")
        return [textwrap.indent(detail, "    ") for detail in details]

    def as_data(self) -> dict[str, Any]:
        """Its entry in report.json."""
        keys = ("name", "status", "ok", "reason", "examples", "drawn", "tight", "seconds")
        return {key: getattr(self, key) for key in keys} | {
            "findings": [{"rule": str(each.rule), "file": each.file, "line": each.line} for each in self.findings],
            "unreached": [place._asdict() for place in self.unreached],
            "failure": self.failure and self.failure.as_data(),
            "failures": [failure.as_data() for failure in self.failures],
        }

    def page_data(self) -> dict[str, Any]:
        failures = [failure.page_data() for failure in self.failures]
        listed = {listing["file"] for failure in failures for listing in failure.get("listings", ())}
        listings = listings_round(place for place in self.unreached if place.file not in listed)
        return self.as_data() | {"failures": failures, "listings": listings}


@dataclass(eq=False, repr=False)
class Report:
    """The outcome of `verify`. It is true only if every result is."""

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
        return all(result.ok for result in self.results)

    @property
    def failures(self) -> list[Failure]:
        return [failure for result in self.results for failure in result.failures]

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    def details(self) -> list[str]:
        """The lines that follow a list of headlines: each result's details, and how many have each rule's findings."""
        lines = [line for each in self.results if (own := each.details()) for line in ("", f"{each.name}:", *own)]
        rules = Counter(rule for each in self.results for rule in sorted({str(x.rule) for x in each.findings}))
        counts = ", ".join(f"{rule} in {count}" for rule, count in rules.most_common())
        advice = "fix those lines, or accept one with `// passwright: allow RULE`, or all with --waive RULE"
        return [*lines, *[""] * bool(lines), *[f"findings: {counts}; {advice}"] * bool(rules)]

    def summary(self) -> str:
        """The last lines."""
        statuses = [result.status for result in self.results]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in WORST_FIRST if status in statuses)
        named = len(self.drivers) > 1
        lines = [f"note: {note}" for note in self.notes]
        lines += [f"{f'worker {name}' if named else 'driver'}: {driver}" for name, driver in self.drivers.items()]
        lines += [f"report: {self.page}"] if self.page else []
        examples = sum(result.examples for result in self.results)
        return "\n".join([*lines, f"{counts}; {_examples(examples)}, seed {self.seed}"])

    def __str__(self) -> str:
        listed = [*map(Result.headline, self.results), *self.details()] if self.results[1:] else map(str, self.results)
        return "\n".join([*listed, self.summary()])

    __repr__ = __str__

    def as_data(self) -> dict[str, Any]:
        """What report.json holds."""
        drivers = [{"worker": worker, "driver": driver} for worker, driver in self.drivers.items()]
        results = [result.as_data() for result in self.results]
        return {"status": self.status, "seed": self.seed, "drivers": drivers, "notes": self.notes, "results": results}

    def page_data(self) -> dict[str, Any]:
        results = [result.page_data() for result in self.results]
        return self.as_data() | {"results": results, "totals": self.summary().rpartition("\n")[2]}

    def _repr_html_(self) -> str:
        """How Jupyter shows it."""
        return notebook_cell(self.page_data())


def conclude(subject: Subject, tally: Tally, own: Tally | None = None, require_reference: bool = False) -> Result:
    """`tally` is that of the generated examples, and `own` that of the subject's own scene."""
    whole = Tally()
    for part in (own or Tally(), tally):
        whole.add(part)
    order = sorted(whole.witnesses, key=lambda key: (*key[1:], key[0]))
    failures = (*filter(None, [whole.failure]), *(whole.witnesses[key] for key in order))
    status, reason = _status(subject, tally, own, whole)
    if failures:
        status, reason = "failed", failures[0].problem
    reason += "; a reference is required" * (status == "portable" and require_reference)
    place = Position(str(subject.path), 1) if subject.path else next((Position(str(f), 1) for f in subject.files), None)
    counts = whole.examples, whole.drawn, whole.tight, whole.seconds
    return Result(subject.name, status, reason, *counts, failures, _unreached(subject, whole), require_reference, place)


def _unreached(subject: Subject, tally: Tally) -> tuple[Position, ...]:
    """A run that was cut short says nothing of what the rest would have reached."""
    lines = () if tally.is_over else tally.analysis.lines - tally.analysis.reached
    passes_too = not (subject.kind and is_built_in(subject.kind) and subject.kind.has_reference())
    return tuple(sorted(line for line in lines if not is_our_file(line.file, passes_too)))


def _status(subject: Subject, generated: Tally, own: Tally | None, whole: Tally) -> tuple[Status, str]:
    if problem := subject.obstacle or whole.error or whole.unverified:
        return "unverified", problem
    # A large frame of the subject's own must not outweigh the generated ones, nor they it.
    for tally in (own, generated) if own and own.drawn >= FEWEST_PIXELS else (whole,):
        if reason := _why_inconclusive(tally):
            return "inconclusive", reason
    if not (whole.drawn or whole.excused) or (subject.own and not subject.own.pipeline.passes):
        return "inconclusive", "no example drew anything"
    if reason := _why_blank(subject, own, whole):
        return "inconclusive", reason
    if subject.kind and not whole.changed:
        return "inconclusive", "the pass changed nothing in any example; see Field(examples=...) and boundary_planes()"
    parts = [_examples(whole.examples) + ", as it is costly (--examples runs more)" * bool(whole.skipped)]
    if whole.drawn:
        parts.append(f"{whole.tight / whole.drawn:.1%} of {whole.drawn:,} drawn pixels had a range within 1/255")
    if whole.excused:
        parts.append(f"waivers left {whole.excused:,} pixels open, {whole.excused / (whole.excused + whole.drawn):.0%}")
    if subject.kind and whole.unreferenced and not (subject.kind.has_reference() or subject.kind.reference_glsl):
        slips = get_close_matches("reference", vars(subject.kind), 1, 0.85)
        parts += [f"it has no `reference`, but a `{slip}`" for slip in slips]
    return "portable" if whole.unreferenced else "passed", "; ".join(parts)


def _examples(count: int) -> str:
    return f"{count:,} example{'s' * (count != 1)}"


def _why_blank(subject: Subject, own: Tally | None, whole: Tally) -> str | None:
    """The pixels of a colour bar or a blur, and generated scenes, must not pass for those of a figure that is empty."""
    if own and subject.own and subject.own.scene.meshes.drawable:
        blank, reason = not own.shown, "no mesh shows in its own scene; the notes of a render may say why"
    else:
        blank, reason = subject.needs_meshes and not whole.shown, "no example drew a mesh"
    return reason if blank and not subject.may_be_blank else None


def _why_inconclusive(tally: Tally) -> str | None:
    if tally.scatters:
        name = tally.scattered.most_common(1)[0][0]
        return f"{name}: the result is not portable: rounding alone changes it visibly, so drivers will disagree"
    if len(tally.doubts) > MOST_UNDECIDED * tally.examples:
        return f"{len(tally.doubts):,} of {tally.examples:,} examples were undecided, as in: {tally.doubts[0]}"
    if tally.decided + tally.excused < LEAST_DECIDED * (tally.drawn + tally.excused):
        return f"only {tally.decided / tally.drawn:.0%} of the drawn pixels had a range narrow enough to show a bug"
    return None
