"""The unit of a campaign's work: a few examples of one subject, determined by the seed on any worker.

What generates, steers or shrinks is imported on first use, since a file's own scene needs no Hypothesis.
"""

import functools
import itertools
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...backends.ranges.analysis import Key, key_of
from ...core.errors import ContextLostError, PasswrightError
from ...core.notes import recording
from ...pass_api.base import Pass
from ...pass_api.draw import DrawPass
from ...pass_api.image import ImagePass
from ...scene.scene import Scene
from ..example import Example
from ..failure import OWN_SCENE, Failure, describe_failure
from ..running.animation import most_changed
from ..running.configurations import BATCH, RunConfig, configs_for
from ..running.runner import Defect, ExampleResult, Runner, witness
from ..subjects.subject import Subject
from ..tally import ExampleSeed, Tally
from .search import Phases, has_phase

TRACED_EVERY = 3  # examples, for a built-in pass with a reference. Other passes are searched for findings in each.


@dataclass(frozen=True, eq=False)
class ExampleBatch:
    """`count` generated examples from the `first`. With a `first` of None, the subject's own example."""

    subject: Subject
    seed: int
    first: int | None
    count: int = 1
    witnessed: frozenset[Key] = frozenset()  # findings that an earlier batch has shrunk
    phases: Phases = None
    old: ExampleSeed | None = None  # the earlier failure that it runs again
    budget: int | None = None  # of instructions on ranges, after which it starts no more examples

    @property
    def only(self) -> int | None:
        """The one example that it runs, if not all."""
        return self.old.only if self.old else None

    @property
    def steers(self) -> bool:
        return self.first == 0 and self.only is None and has_phase(self.phases, "target")

    def place(self, number: int | None) -> str:
        """What to call an example, or with None, one that was searched for."""
        name = "a steered example" if number is None else f"example {number + 1}"
        return OWN_SCENE if self.first is None else name + f" of seed {self.seed}, which failed before" * bool(self.old)

    def failed(self, failure: Failure | None) -> Tally:
        """For a batch that a pass cut short."""
        recipes = set() if self.first is None else {self.old or ExampleSeed(self.seed, self.first, self.count, None)}
        return Tally(examples=1, failure=failure, recipes=recipes)


def batches_of(
    subject: Subject,
    examples: int,
    seed: int,
    phases: Phases,
    old: Iterable[ExampleSeed],
    budget: int | None = None,
) -> list[ExampleBatch]:
    """The subject's own example, then its `old` failures, then new examples. Only a file keeps to the `budget`."""
    if subject.obstacle:
        return []
    batch = functools.partial(ExampleBatch, subject, phases=phases)
    batches = [] if subject.own is None else [batch(seed, None)]
    batches += [batch(*recipe[:3], old=recipe) for recipe in old if examples and has_phase(phases, "reuse")]
    firsts = range(0, examples, BATCH) if has_phase(phases, "generate") else ()
    budget = budget if subject.path else None
    return batches + [batch(seed, first, min(BATCH, examples - first), budget=budget) for first in firsts]


def run_batch(runner: Runner, batch: ExampleBatch) -> Tally:
    """Run the examples up to the first that fails, and shrink that one and the first that shows each finding."""
    started = time.perf_counter()
    runner.notes.clear()
    runner.earlier = batch.subject.earlier and batch.subject.earlier.of(own_scene=batch.first is None)
    try:
        with recording(silent=True):  # warnings about generated meshes are of no use to anyone
            tally = _run_examples(runner, batch)
    except SystemExit as error:
        raise PasswrightError(f"{batch.subject.name}: one of its passes raised {error!r}") from error
    except PasswrightError as error:
        if isinstance(error, ContextLostError) or not batch.subject.one_of_many:
            raise
        tally = Tally(error=str(error))
    tally.notes, tally.seconds = tally.notes | runner.notes, time.perf_counter() - started
    return tally


def _run_examples(runner: Runner, batch: ExampleBatch) -> Tally:
    kind, examples, tally = batch.subject.kind, _examples(batch), Tally()
    used: dict[int, float] = {}  # how much of its range each example's frame took up
    listed = list(enumerate(examples)) if batch.only is None else list(enumerate(examples))[batch.only :][:1]
    # The search starts only once the others have passed.
    for index, example in itertools.chain(listed, enumerate(_searched(runner, batch, examples, used), len(examples))):
        number, is_listed = (batch.first or 0) + index, index < len(examples)
        runner.tested = kind if number % TRACED_EVERY == 0 or not is_listed else None
        runner.place = place = batch.place(number if is_listed else None)
        turn = number if is_listed and batch.first is not None else None
        configs = configs_for(example.pipeline, kind, turn, example.scene)
        configs += [RunConfig("gl", "against")] if runner.earlier else []
        result, counted = runner.run(example, configs), tally.examples
        tally.count(result.verdict)
        if not (is_listed or result.defect):
            tally.examples = counted
        used[index] = _range_used(result) if is_listed and batch.steers else -math.inf
        new = [each for each in result.analysis.findings if key_of(each) not in {*batch.witnessed, *tally.witnesses}]
        for finding in new:
            found = witness(example, configs[0], finding)
            tally.witnesses[key_of(finding)] = _failure(runner, batch, found, place)
        if result.defect:
            tally = _follow_up(runner, batch, result.defect, examples, tally, place)
        if (new or tally.failure) and batch.first is not None:
            tally.recipes.add(ExampleSeed(batch.seed, batch.first, batch.count, index if is_listed else None))
        if result.defect or tally.is_over:
            break
        if kind and not tally.changed:
            tally.changed = _makes_a_difference(runner, example, kind)
        if batch.budget is not None and tally.analysis.cost > batch.budget:
            tally.skipped = max(len(examples) - 1 - index, 0)
            break
    return tally


def _range_used(result: ExampleResult) -> float:
    from ..steering.edges import range_used

    return range_used(result.verdict)


def _searched(
    runner: Runner, batch: ExampleBatch, examples: list[Example], used: dict[int, float]
) -> Iterator[Example]:
    """More examples, of kinds that chance would miss."""
    runner.place = batch.place(None)
    if batch.first == 0 and batch.only is None:
        yield from most_changed(runner, examples)
    if not batch.steers:
        return
    from ..steering.branches import toward_branches
    from ..steering.edges import toward_edges

    yield from toward_branches(runner, batch.subject, examples)
    if batch.subject.foreign_kinds:
        yield from toward_edges(runner, batch.subject, examples[max(used, key=used.__getitem__)], len(examples))


def _failure(runner: Runner, batch: ExampleBatch, defect: Defect, place: str) -> Failure:
    from ..running.shrinking import shrink

    shrunk = shrink(defect, runner) if (shrinks := has_phase(batch.phases, "shrink")) else defect
    failure = describe_failure(runner, defect, shrunk, batch.subject.kind, place)
    failure.shrunk = shrinks
    return failure


def _follow_up(
    runner: Runner, batch: ExampleBatch, defect: Defect, examples: list[Example], tally: Tally, place: str
) -> Tally:
    """Tell a bug from a pass that can't run at all, by the rest of the batch."""
    known = ExampleResult(None, defect)
    others = [known] if len(examples) == 1 else (runner.run(example, [defect.config]) for example in examples)
    if defect.cause is None and all(other.defect and other.defect.cause is None for other in others):
        raise PasswrightError(defect.problem)
    return replace(tally, failure=_failure(runner, batch, defect, place))


def _examples(batch: ExampleBatch) -> list[Example]:
    if batch.first is None and batch.subject.own is not None:
        return [batch.subject.own]
    from .turns import generated

    return generated(batch.subject, batch.seed, batch.first or 0, batch.count)


def _makes_a_difference(runner: Runner, example: Example, kind: type[Pass]) -> bool:
    pipeline, scene, moment = example
    rest = [technique for technique in pipeline.passes if technique.name != kind.name]
    if not any(isinstance(technique, DrawPass) for technique in rest):
        rest, scene = [technique for technique in rest if isinstance(technique, ImagePass)], Scene()
    try:
        without = runner.render(Example(pipeline.replace(passes=rest), scene, moment), "gl").pixels
    except ContextLostError:
        raise
    except PasswrightError:  # what is left can't stand without it, so there is nothing to compare with
        return False
    made = runner.render(example, "gl").pixels
    return made.shape != without.shape or not np.allclose(made, without, atol=1e-3)
