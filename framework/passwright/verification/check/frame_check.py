"""Comparing one frame with its ranges. A pixel is blamed only after its error box has been searched."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.glsl.diagnostics import Finding, Rule

from ...backends.ranges.analysis import DEFINED, ShaderAnalysis
from ...backends.ranges.interval_image import TIGHT, UNDECIDED_WIDTH, UNKNOWN, Effort, any_sample, enlarged
from ...backends.ranges.job import RangeJob, techniques
from ...backends.ranges.steps import Ranges, Search, StepRanges
from ...core import limits
from ...core.heap import trim_heap
from ...core.types import Bools, Floats
from ...graph.frame import Extras
from ...graph.resources import COLOR
from ...graph.steps import Draw, Filter, Step
from .comparison import ComparisonSummary, EncodedComparison, ImageComparison, depth_and_layers
from .decision import StepComparison, accept, miscounted, reject
from .verdict import Verdict

FIRST_SUSPECTS = 32  # the worst pixels, which are searched first: one that stays wrong fails the frame
MOST_SUSPECTS = 20_000  # searched in one round
FEW_SUSPECTS = 1 / 8  # of an image pass's pixels: a share that is worth searching by itself first
HUGE = 2**21  # samples of a step, from which what each stage leaves in the heap is worth handing back


class FrameCheck:
    """The check of one frame. `extras` is None for a bare array."""

    def __init__(self, range_job: RangeJob, pixels: NDArray[Any], extras: Extras | None, least: Effort) -> None:
        """Each step of a frame that has them starts with the `least` effort, and gets more where it is out of range."""
        self.range_job, self.pixels, self.extras = range_job, pixels, extras
        self.steps, self.snapshots = range_job.job.plan.steps, extras.steps if extras else None
        self.passes = {index: step for index, step in self.steps.items() if techniques(step)}
        self.search = Search(Effort.CORNERS if self.snapshots is None else least)
        self.searched: dict[tuple[int, str], Bools] = {}
        self.climbed: dict[tuple[int, str], Bools] = {}
        self._ranges = self._unsearched = Ranges(range_job, self.snapshots, self.search)

    def analysis(self) -> ShaderAnalysis:
        """What the passes' own GLSL shows, on the inputs that they had."""
        steps = (index for index in self.passes if self.snapshots is None or index in self.snapshots)
        return ShaderAnalysis.of(trace for index in steps for trace in self._unsearched.traces(index))

    def verdict(self) -> Verdict:
        while True:
            comparisons: list[StepComparison] = []
            for compare in self._stages():
                self._release(comparisons)
                while not self._settles(compare(), comparisons):
                    pass
                if comparisons and self._is_wrong(comparisons[-1]):
                    return reject(comparisons, self._searched(comparisons[-1]))
            if (miscount := self._miscount(self._ranges)) is None:
                return accept(comparisons, partial(self._doubts, self._ranges))
            if ((efforts := self._efforts(miscount[0])) >= Effort.SEARCH).all():
                return miscounted(comparisons, *miscount)
            _raise(efforts, True, Effort.SEARCH)
            self._forget(miscount[0].index)

    def _stages(self) -> list[Callable[[], Iterator[StepComparison]]]:
        """What is compared in turn. Each stage can be compared again without those before it."""
        if self.snapshots is None:
            return [self._of_whole]
        judgeable, result = self.range_job.is_judgeable, self.range_job.job.plan.result
        stages = [partial(self._of_step, index) for index in self.snapshots if judgeable(index)]
        return [*stages, *[self._of_result] * judgeable(result), self._of_kept]

    def _settles(self, stage: Iterator[StepComparison], comparisons: list[StepComparison]) -> bool:
        """Add a stage to `comparisons`, up to an image that is wrong; or else ask for more effort and return False."""
        found = []
        self._trim()
        for compared in stage:
            found.append(compared)
            if not (excess := compared.image.excess).any():
                continue
            if self._is_wrong(compared):
                if not self._climb(compared):
                    break
                self._forget(compared.index)
                return False
            searched = self._searched(compared)
            if excess[searched].any():  # in a chaotic step, whose samples can't find every value
                continue
            if not self._probe_further(compared.index, excess > 0):
                searched |= _worst(excess, MOST_SUSPECTS if searched.any() else FIRST_SUSPECTS)
                self._search(compared.index, searched)
            self._forget(compared.index)
            return False
        comparisons += found
        return True

    def _release(self, accepted: list[StepComparison]) -> None:
        """Free the ranges of the steps so far, but for those of the last colour image, which the verdict may show."""
        shown = next((each for each in reversed(accepted) if each.image.what == "colour"), None)
        for place, each in enumerate(accepted):
            if each is not shown and not isinstance(each.image, ComparisonSummary):
                accepted[place] = replace(each, image=each.image.summary())
                self._ranges.release(each.index)

    def _trim(self) -> None:
        if any(math.prod(step.size) > HUGE for step in self.passes.values()):
            trim_heap()

    def _searched(self, compared: StepComparison) -> Bools:
        key, shape = (compared.index, compared.image.what), compared.image.excess.shape
        return self.searched.setdefault(key, np.zeros(shape, bool))

    def _is_wrong(self, compared: StepComparison) -> bool:
        """Whether a pixel stays out of range after its search. In a chaotic step a few may, so most of them must."""
        searched = self.searched.get((compared.index, compared.image.what))
        if searched is None or not (misses := compared.image.excess[searched]).any():
            return False
        return bool(not compared.chaotic or 2 * np.count_nonzero(misses) > len(misses) or np.isinf(misses).any())

    def _forget(self, index: int) -> None:
        if self.snapshots is None:
            self._ranges = Ranges(self.range_job, None, self.search)
        else:
            self._ranges.forget(index)

    def _doubts(self, ranges: Ranges, compared: StepComparison) -> Iterator[Finding]:
        """What may be undefined in the steps that made an image."""
        for index in self.passes if self.snapshots is None else self.passes.keys() & {compared.index}:
            for trace in ranges.traces(index):
                yield from trace.doubts

    def _mark_waived(self, compared: StepComparison, ranges: Ranges, steps: Collection[int]) -> StepComparison:
        """With the pixels marked that are open because of a waiver in one of these steps. They are still judged."""
        if not (waived := self.range_job.waived):
            return compared
        loose = compared.image.wider_than(TIGHT)
        excused = compared.image.wider_than(UNDECIDED_WIDTH) & bool(waived - DEFINED)
        traces = [trace for index in steps for trace in ranges.traces(index)] if Rule.CHAOS in waived else []
        masks = [trace.chaotic for trace in traces if trace.chaotic.any()]
        for mask in masks:
            # In a finished frame, later passes may have moved it anywhere.
            excused |= loose & (mask if self.snapshots is not None and mask.shape == loose.shape else True)
        unvouched = {self.steps[index]: ranges[index].unvouched for index in steps} if masks else {}
        return replace(compared, excused=excused, unvouched=unvouched, unstable={} if masks else compared.unstable)

    def _mark_leaky(self, compared: StepComparison, steps: Iterable[int]) -> StepComparison:
        return replace(compared, leaky={self.steps[i]: count for i in steps if (count := self._ranges[i].leaky)})

    def _of_step(self, index: int) -> Iterator[StepComparison]:
        assert self.snapshots is not None
        step, ranges, snapshot = self.steps[index], self._ranges, self.snapshots[index]
        allowed = ranges[index]
        self._trim()
        if step.output:
            yield StepComparison(index, [step], ImageComparison(step.output, snapshot.pixels, allowed.allowed))
            return
        touched = allowed.drawn.touched if allowed.drawn else isinstance(step, Filter)
        image, meshes = self._color(snapshot.pixels, allowed, [index]), self._meshes(index) if touched is True else None
        compared = StepComparison(index, [step], image, touched, self._unstable([index]), meshes=meshes)
        yield self._mark_waived(self._mark_leaky(compared, [index]), ranges, [index])
        yield from self._depth_and_layers(ranges, index, snapshot.resources)

    def _of_result(self) -> Iterator[StepComparison]:
        """The frame itself, which a device could spoil after its last step."""
        result = self.range_job.job.plan.result
        image = self._color(self.pixels, self._ranges[result], self.passes)
        compared = StepComparison(result, [self.steps[result]], image, unstable=self._unstable([result]))
        yield self._mark_waived(compared, self._ranges, [result])

    def _of_whole(self) -> Iterator[StepComparison]:
        plan, ranges = self.range_job.job.plan, self._ranges
        allowed, encoded = ranges[plan.result], self.pixels.dtype.kind == "u"
        image = (
            EncodedComparison.of(self.pixels, allowed.color, self.range_job.precision)
            if encoded
            else self._color(self.pixels, allowed, self.passes)
        )
        passes, meshes = [step for step in self.passes.values() if not step.output], self._meshes(plan.result)
        touched: Bools | bool = True if meshes is None or any(isinstance(step, Filter) for step in passes) else meshes
        steps = passes or [self.steps[plan.result]]
        compared = StepComparison(plan.result, steps, image, touched, self._unstable(self.passes), meshes=meshes)
        yield self._mark_waived(self._mark_leaky(compared, self.passes), ranges, self.passes)
        yield from self._of_kept()

    def _of_kept(self) -> Iterator[StepComparison]:
        """What the frame keeps beside its picture."""
        ranges = self._ranges
        for name, (index, port) in self.range_job.job.plan.kept.items():
            assert self.extras is not None
            kept = self.extras.resources[name]
            if port != COLOR and self.snapshots is None:
                yield from self._depth_and_layers(ranges, index, {port: kept})
            elif port == COLOR and self.range_job.is_judgeable(index):
                channels = np.minimum(np.atleast_3d(kept), limits.MAGNITUDE).astype(np.float32)  # as its image has them
                allowed = ranges[index].color.map(itemgetter(np.s_[..., : channels.shape[2]]))
                yield StepComparison(index, [self.steps[index]], ImageComparison(name, channels, allowed))

    def _unstable(self, steps: Iterable[int]) -> dict[Step, tuple[int, int]]:
        found = {self.steps[index]: self._ranges[index] for index in steps}
        return {
            step: (each.unstable, int(np.count_nonzero(each.drawn.touched)) if each.drawn else math.prod(step.size))
            for step, each in found.items()
            if each.unstable
        }

    def _color(self, pixels: Floats, allowed: StepRanges, steps: Iterable[int]) -> ImageComparison:
        """NaN is out of every range, unless a finding or a waiver already accounts for an undefined pixel."""
        image = ImageComparison("colour", pixels, allowed.allowed)
        traces = (trace for index in steps for trace in self._unsearched.traces(index))
        if not image.excess.any() or (pixels.min() > -UNKNOWN and pixels.max() < UNKNOWN):
            return image
        if self.range_job.waived - DEFINED or ShaderAnalysis.of(traces).is_undefined:
            unknown = image.wider_than(UNDECIDED_WIDTH)[..., None]
            return replace(image, actual=np.where(unknown & ~(np.abs(pixels) < UNKNOWN), 0, pixels))
        return image

    def _depth_and_layers(self, ranges: Ranges, index: int, kept: Mapping[str, Any]) -> Iterator[StepComparison]:
        if isinstance(step := self.steps[index], Draw):
            for image in depth_and_layers(step, ranges.drawn(index), kept, self.range_job.precision):
                yield StepComparison(index, [step], image)

    def _meshes(self, last: int) -> Bools | None:
        """The pixels of a step's image that the draws up to it touched, if there are any of its size."""
        draws = (draw.step for index, draw in self.range_job.draws.items() if index <= last and not draw.step.output)
        alike = (s for s in draws if s.output_size == self.steps[last].size and self.range_job.is_judgeable(s.index))
        masks = [any_sample(self._ranges.touched(step.index), step.scale) for step in alike]
        return np.logical_or.reduce(masks) if masks else None

    def _efforts(self, step: Draw) -> NDArray[np.uint8]:
        if step.size not in self.search.samples:
            self.search.samples[step.size] = np.full(step.size[::-1], self.search.least, np.uint8)
        return self.search.samples[step.size]

    def _probe_further(self, index: int, missed: Bools) -> bool:
        """Raise the effort of the `missed` pixels by a stage. False if only a search is left for them."""
        if self.search.least >= Effort.CORNERS:
            return False
        if isinstance(step := self.steps[index], Filter) and index not in self.search.filters:
            self.search.filters[index] = Effort.CORNERS
            return True
        if isinstance(step, Filter) and index not in self.search.suspects and missed.mean() <= FEW_SUSPECTS:
            self.search.suspects[index] = missed
            return True
        if not isinstance(step, Draw):
            return False
        efforts = self._efforts(step)
        places = np.flatnonzero(enlarged(missed, len(efforts) // len(missed)))
        had = np.maximum(efforts.flat[places], self._ranges.drawn(index).efforts.flat[places])
        effort = self.range_job.draws[index].next_effort(Effort(had.min()), len(places))
        if effort is not None:
            efforts.flat[places] = np.maximum(had, effort)
        return effort is not None

    def _search(self, index: int, suspects: Bools) -> None:
        filters = {index for index, step in self.steps.items() if isinstance(step, Filter)}
        whole = self.snapshots is None
        self.search.filters |= dict.fromkeys(filters if whole else filters & {index}, Effort.SEARCH)
        for draw in self.range_job.draws if whole or index in self.range_job.draws else ():
            step = self.range_job.draws[draw].step
            efforts = self._efforts(step)
            if suspects.shape in (efforts.shape, step.output_size[::-1]):
                _raise(efforts, enlarged(suspects, len(efforts) // len(suspects)), Effort.SEARCH)
            # A pass that reads an image may have brought the uncertainty from anywhere.
            if whole and (filters or any(each.named for each in self.steps.values())):
                width = self._ranges[draw].color.width()
                _raise(efforts, _worst(np.where(width > TIGHT, width, 0), MOST_SUSPECTS), Effort.SEARCH)

    def _climb(self, compared: StepComparison) -> bool:
        """Ask for the last effort at the worst pixel that a search left. False once a pixel has failed that too.

        It is costly, but a wrong frame pays for one pixel, and a right one only for the peaks that its search missed.
        """
        excess = np.where(self._searched(compared), compared.image.excess, 0)
        climbed = self.climbed.setdefault((compared.index, compared.image.what), np.zeros(excess.shape, bool))
        steps = [
            step
            for index, step in self.passes.items()
            if isinstance(step, Draw) and (self.snapshots is None or index == compared.index)
            if excess.shape in (step.size[::-1], step.output_size[::-1])
            and any(each.has_reference() for each in step.surfaces)
        ]
        if not steps or excess[climbed].any():
            return False
        climbed |= _worst(excess, 1)
        for efforts in map(self._efforts, steps):
            _raise(efforts, enlarged(climbed, len(efforts) // len(climbed)), Effort.CLIMB)
        return True

    def _miscount(self, ranges: Ranges) -> tuple[Draw, int, tuple[int, int]] | None:
        """A draw that reported a wrong number of pixels cut short, that number, and its range."""
        draws = {index: draw for index, draw in self.range_job.draws.items() if not draw.step.output}
        counts = {index: each.resources.get("cut_short", 0) for index, each in (self.snapshots or {}).items()}
        if self.extras and not counts and len(draws) == 1:
            counts = dict.fromkeys(draws, self.extras.resources.get("cut_short", 0))
        for index, draw in draws.items():
            if index in counts and draw.blending is not None and self.range_job.is_judgeable(index):
                least, most = ranges.cut_short(index)
                if not least <= counts[index] <= most:
                    return draw.step, counts[index], (least, most)
        return None


def _raise(efforts: NDArray[np.uint8], where: Bools | bool, least: Effort) -> None:
    np.maximum(efforts, np.uint8(least), out=efforts, where=where)


def _worst(scores: NDArray[Any], count: int) -> Bools:
    """A mask of at most `count` of the highest scores above 0."""
    mask = scores > 0
    if np.count_nonzero(mask) > count:
        places = np.flatnonzero(mask)
        mask.flat[places[np.argpartition(scores.flat[places], -count)[:-count]]] = False
    return mask
