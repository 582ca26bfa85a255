"""The unit of a campaign's work: a few examples of one subject, which a seed decides wherever they run."""

import contextlib
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..checker.verdict import Verdict
from ..errors import ContextLostError, PasswrightError
from ..scene.scene import Scene
from ..strategies import Example
from ..technique.base import Pass
from ..technique.draw import DrawPass
from ..technique.image import ImagePass
from .examiner import Examination, Examiner, Finding, explicit
from .failure import Failure, describe_failure
from .generation import generate
from .routes import routes_for
from .shrinking import shrink
from .subjects import Subject

SIZE = 25
MOST_UNSTABLE = 0.25  # of the pixels drawn. The built-in passes have about 1%, and a hash of floats nearly all.


@dataclass(frozen=True, eq=False)
class Batch:
    """`count` generated examples from the `first`. With a `first` of None, the subject's own example."""

    subject: Subject
    seed: int
    first: int | None
    count: int = 1


@dataclass
class Tally:
    """What a run of examples came to. The pixels are those of the GPU's frames."""

    examples: int = 0
    drawn: int = 0
    tight: int = 0
    decided: int = 0
    unstable: int = 0
    changed: bool = False  # whether the pass under test ever made a difference
    chaotic: bool = False  # whether a wrong pixel was put down to that, after which nothing can pass
    doubts: list[str] = field(default_factory=list)  # the reason for each inconclusive example
    unverified: str | None = None
    notes: set[str] = field(default_factory=set)
    seconds: float = 0.0
    failure: Failure | None = None

    @property
    def scatters(self) -> bool:
        """Whether rounding alone changes much of the result."""
        return self.chaotic or self.unstable > MOST_UNSTABLE * self.drawn

    def count(self, verdict: Verdict | None) -> None:
        """One more example."""
        self.examples += 1
        if verdict is not None:
            self.add(Tally(0, verdict.drawn, verdict.tight, verdict.decided, verdict.unstable))
            if verdict.status == "inconclusive":
                self.doubts.append(verdict.reason)
            elif verdict.status == "unverified":
                self.unverified = verdict.reason

    def add(self, other: "Tally") -> None:
        for name in ("examples", "drawn", "tight", "decided", "unstable", "doubts", "seconds"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in ("changed", "chaotic", "unverified", "failure"):
            setattr(self, name, getattr(self, name) or getattr(other, name))
        self.notes |= other.notes


def batches_of(subject: Subject, examples: int, seed: int) -> list[Batch]:
    if subject.obstacle:
        return []
    own = [] if subject.own is None else [Batch(subject, seed, None)]
    return own + [Batch(subject, seed, first, min(SIZE, examples - first)) for first in range(0, examples, SIZE)]


def run_batch(examiner: Examiner, batch: Batch) -> Tally:
    """Examine the examples up to the first that fails, and shrink that one."""
    subject, tally, started = batch.subject, Tally(), time.perf_counter()
    examiner.notes.clear()
    with _hushed():
        examples = _examples(batch)
        for number, example in enumerate(examples, batch.first or 0):
            routes = routes_for(example.pipeline, subject.kind, None if batch.first is None else number)
            verdict, finding = examiner.examine(example, routes)
            tally.count(verdict)
            if finding:
                place = "its own scene" if batch.first is None else f"example {number + 1}"
                tally = _follow_up(examiner, finding, examples, tally, subject.kind, place)
                break
            if subject.kind and not tally.changed:
                tally.changed = _makes_a_difference(examiner, example, subject.kind)
    tally.notes, tally.seconds = set(examiner.notes), time.perf_counter() - started
    return tally


def _follow_up(
    examiner: Examiner, finding: Finding, examples: list[Example], tally: Tally, tested: type[Pass] | None, place: str
) -> Tally:
    """Tell a bug from a pass that can't run at all, and from one that is chaotic, by the rest of the batch."""
    known = Examination(finding.cause if isinstance(finding.cause, Verdict) else None, finding)
    others = [known] if len(examples) == 1 else (examiner.examine(example, [finding.route]) for example in examples)
    if finding.cause is None and all(other.finding and other.finding.cause is None for other in others):
        raise PasswrightError(finding.problem)
    if isinstance(finding.cause, Verdict):
        # The ranges of a chaotic function are sampled, so now and then a right pixel falls outside one.
        survey = Tally()
        for other in others:
            survey.count(other.verdict)
        if survey.scatters:
            return replace(survey, chaotic=True)
    return replace(tally, failure=describe_failure(examiner, finding, shrink(finding, examiner), tested, place))


def _examples(batch: Batch) -> list[Example]:
    subject = batch.subject
    if batch.first is None and subject.own is not None:
        return [subject.own]
    try:
        examples = generate(subject.examples(), batch.count, f"{batch.seed}/{subject.name}/{batch.first}")
    except PasswrightError as error:
        raise PasswrightError(f"generating examples of {subject.name!r}: {error}") from error
    return [explicit(example) for example in examples]


def _makes_a_difference(examiner: Examiner, example: Example, kind: type[Pass]) -> bool:
    pipeline, scene, moment = example
    rest = [technique for technique in pipeline.passes if type(technique) is not kind]
    if not any(isinstance(technique, DrawPass) for technique in rest):
        rest, scene = [technique for technique in rest if isinstance(technique, ImagePass)], Scene()
    try:
        without = examiner.render(Example(pipeline.replace(passes=rest), scene, moment), "gl").pixels
    except ContextLostError:
        raise
    except PasswrightError:  # what is left can't stand without it, so there is nothing to compare with
        return False
    made = examiner.render(example, "gl").pixels
    return made.shape != without.shape or not np.allclose(made, without, atol=1e-3)


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """Warnings about generated meshes, such as that one isn't closed, are of no use to anyone."""
    logger = logging.getLogger("passwright")

    def refuse(record: logging.LogRecord) -> bool:
        return False

    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)
