"""Judging a frame: step by step where the device kept its steps, and otherwise as a whole."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PasswrightError
from ..frame import Extras, Frame
from ..pipeline import Pipeline
from ..plan.job import Planner
from ..plan.steps import Draw, Filter, Step
from ..scene.scene import Scene
from ..types import Bools
from .evidence import EncodedExhibit, Exhibit, beside_color
from .precision import Precision, as_precision
from .ranges import Memory, Ranges, Search, techniques
from .span import DECIDED, TIGHT, UNKNOWN, blocks, enlarged
from .verdict import Fault, Verdict

FIRST_SUSPECTS = 32  # the worst pixels, which are searched first: one that stays wrong settles it
MOST_SUSPECTS = 20_000  # searched in one round
UNDECIDED_SHARE = 0.1  # of a frame, past which too little is known to pass it


@dataclass(frozen=True, eq=False)
class _Finding:
    """An exhibit of a step. `touched` marks the pixels that count toward tightness."""

    index: int
    exhibit: Exhibit
    touched: Bools | bool = False
    unstable: int = 0


class Judge:
    """Judges frames of one pipeline and scene, from any device."""

    def __init__(
        self,
        pipeline: Pipeline,
        scene: Scene | None = None,
        *,
        precision: Precision | str = "default",
        time: float = 0.0,
        inputs: Mapping[str, Any] | None = None,
    ) -> None:
        self.precision = as_precision(precision)
        self._make_job = lambda keep: Planner().job(pipeline, scene, time=time, inputs=inputs, keep=keep)
        self._plain = self._make_job(())
        self._memories: dict[frozenset[str], tuple[Any, Memory]] = {}
        steps = self._plain.plan.steps
        self._unverified = sorted(
            {t.name for step in steps.values() for t in techniques(step) if not t.has_reference()}
        )
        keep, index = {"steps"}, self._plain.plan.result
        while (source := getattr(step := steps[index], "source", None)) is not None:
            if isinstance(step, Draw):
                keep |= {"depth", "layers"} if step.technique.makes_layers else {"depth"}
            index = source
        #: What to render with, so that each step is judged on the input that it really had.
        self.keep = frozenset(keep)

    def judge(self, frame: Frame | NDArray[Any]) -> Verdict:
        """Judge a frame, or a float, uint8 or uint16 array of shape (height, width, 4)."""
        extras = frame.extras if isinstance(frame, Frame) else Extras()
        pixels = frame.pixels if isinstance(frame, Frame) else frame
        width, height = self._plain.plan.steps[self._plain.plan.result].size
        if pixels.shape != (height, width, 4):
            raise PasswrightError(f"the frame's shape is {pixels.shape}, but the pipeline makes {(height, width, 4)}")
        unverified = Verdict("unverified", f"no reference for {', '.join(map(repr, self._unverified))}")
        if self._unverified and extras.steps is None:
            return unverified
        kept = frozenset(name for name in ("depth", "layers") if getattr(extras, name) is not None)
        if kept not in self._memories:
            job = self._make_job(kept) if kept else self._plain
            self._memories[kept] = job, Memory(job, self.precision)
        verdict = _Hearing(*self._memories[kept], self.precision, pixels, extras, isinstance(frame, Frame)).verdict()
        if self._unverified and verdict.status != "failed":
            return replace(verdict, status=unverified.status, reason=unverified.reason)
        return verdict


class _Hearing:
    """One frame's case. A pixel is blamed only after its error box has been searched."""

    def __init__(
        self, job: Any, memory: Memory, precision: Precision, pixels: NDArray[Any], extras: Extras, counted: bool
    ) -> None:
        self.job, self.memory, self.precision = job, memory, precision
        self.pixels, self.extras, self.counted = pixels, extras, counted
        self.steps: Mapping[int, Step] = job.plan.steps
        self.search = Search()
        self.suspects: dict[tuple[int, str], Bools] = {}

    def verdict(self) -> Verdict:
        while True:
            ranges = Ranges(self.job, self.precision, self.extras.steps, self.search, self.memory)
            findings = []
            for finding in self._findings(ranges):
                findings.append(finding)
                if finding.exhibit.excess.any():
                    break
            else:
                return self._miscount(ranges, findings) or self._acquit(findings)
            excess = finding.exhibit.excess
            searched = self.suspects.setdefault((finding.index, finding.exhibit.what), np.zeros(excess.shape, bool))
            if excess[searched].any():
                return self._convict(findings, searched)
            self._look_harder(ranges, finding, searched)

    def _judgeable(self, step: Step) -> bool:
        known = all(technique.has_reference() for technique in techniques(step))
        return known and not (
            isinstance(step, Draw) and step.previous is not None and not self._judgeable(self.steps[step.previous])
        )

    def _findings(self, ranges: Ranges) -> Iterator[_Finding]:
        plan, extras = self.job.plan, self.extras
        for index, snapshot in (extras.steps or {}).items():
            step = self.steps[index]
            if self._judgeable(step):
                allowed = ranges[index]
                touched = allowed.drawn.touched if allowed.drawn else isinstance(step, Filter)
                yield _Finding(index, Exhibit("colour", snapshot.pixels, allowed.color), touched, allowed.unstable)
                yield from self._beside_color(ranges, index, snapshot.depth, snapshot.layers)
        if extras.steps is None:
            color = ranges[plan.result].color
            exhibit = (
                EncodedExhibit.of(self.pixels, color)
                if self.pixels.dtype.kind == "u"
                else Exhibit("colour", self.pixels, color)
            )
            unstable = sum(ranges[index].unstable for index in self._passes())
            yield _Finding(plan.result, exhibit, self._touched(ranges), unstable)
            if plan.depth is not None:
                yield from self._beside_color(ranges, plan.depth, extras.depth, None)
            if plan.layers is not None:
                yield from self._beside_color(ranges, plan.layers, None, extras.layers)
        elif self._judgeable(self.steps[plan.result]):
            yield _Finding(plan.result, Exhibit("colour", self.pixels, ranges[plan.result].color))

    def _passes(self) -> list[int]:
        return [index for index, step in self.steps.items() if techniques(step)]

    def _beside_color(self, ranges: Ranges, index: int, depth: Any, layers: Any) -> Iterator[_Finding]:
        step, drawn = self.steps[index], ranges[index].drawn
        if isinstance(step, Draw) and drawn is not None:
            yield from (
                _Finding(index, exhibit) for exhibit in beside_color(step, drawn, depth, layers, self.precision)
            )

    def _touched(self, ranges: Ranges) -> Bools | bool:
        """The pixels of the finished frame that some pass touched."""
        masks = []
        for index in self._passes():
            step, drawn = self.steps[index], ranges[index].drawn
            if not isinstance(step, Draw) or drawn is None:
                return True
            masks.append(blocks(drawn.touched, step.scale).any(axis=0))
        return np.logical_or.reduce(masks) if masks and len({mask.shape for mask in masks}) == 1 else True

    def _look_harder(self, ranges: Ranges, finding: _Finding, searched: Bools) -> None:
        excess = finding.exhibit.excess
        searched |= _worst(excess, MOST_SUSPECTS if searched.any() else FIRST_SUSPECTS)
        filters = {index for index, step in self.steps.items() if isinstance(step, Filter)}
        whole = self.extras.steps is None
        self.search.filters |= filters if whole else filters & {finding.index}
        for index, step in self.steps.items():
            if not isinstance(step, Draw) or not (whole or isinstance(self.steps[finding.index], Draw)):
                continue
            samples = self.search.samples.setdefault(step.size, np.zeros(step.size[::-1], bool))
            if searched.shape in (samples.shape, step.output_size[::-1]):
                samples |= enlarged(searched, len(samples) // len(searched))
            if whole and filters:  # an image pass may have brought the doubt from anywhere
                width = ranges[index].color.width()
                samples |= _worst(np.where(width > TIGHT, width, 0), MOST_SUSPECTS)

    def _miscount(self, ranges: Ranges, findings: list[_Finding]) -> Verdict | None:
        counts = {index: snapshot.cut_short for index, snapshot in (self.extras.steps or {}).items()}
        draws = [index for index, step in self.steps.items() if isinstance(step, Draw) and self._judgeable(step)]
        if self.extras.steps is None and self.counted and len(draws) == 1:
            counts[draws[0]] = self.extras.cut_short
        for index in (index for index in draws if index in counts):
            step, drawn = self.steps[index], ranges[index].drawn
            assert isinstance(step, Draw) and drawn is not None
            least, most = drawn.cut_short
            if not least <= counts[index] <= most and self.memory.drawings[index].blending is not None:
                if not self.search.samples.get(step.size, np.zeros(1, bool)).all():
                    self.search.samples[step.size] = np.ones(step.size[::-1], bool)
                    return self.verdict()
                fault = Fault(
                    step.label, step.technique, "pixels cut short", -1, -1, (counts[index],), (least,), (most,)
                )
                return replace(self._acquit(findings), status="failed", reason=str(fault), fault=fault)
        return None

    def _tally(self, findings: list[_Finding], shown: Exhibit) -> Verdict:
        drawn = tight = decided = 0
        for finding in findings:
            if finding.touched is not False:
                width = finding.exhibit.width[finding.touched]
                drawn, tight, decided = (
                    drawn + width.size,
                    tight + np.count_nonzero(width <= TIGHT),
                    decided + np.count_nonzero(width <= DECIDED),
                )
        unstable = sum(finding.unstable for finding in findings)
        return Verdict(
            "passed", "", drawn, int(tight), int(decided), unstable, *shown.allowed, shown.actual, shown.excess > 0
        )

    def _acquit(self, findings: list[_Finding]) -> Verdict:
        colors = [finding for finding in findings if finding.exhibit.what == "colour"]
        verdict = self._tally(findings, colors[-1].exhibit)
        reason = (
            f"every pixel is in range; {verdict.tightness:.1%} of {verdict.drawn:,} drawn have a range within 1/255"
        )
        for finding in colors:
            # Known ranges are a few units wide at most, whatever share of UNKNOWN a blur leaves.
            undecided = np.count_nonzero(finding.exhibit.width > UNKNOWN**0.25)
            pixels = f"{undecided:,} of {finding.exhibit.width.size:,} pixels"
            if undecided > UNDECIDED_SHARE * finding.exhibit.width.size:
                cause = (
                    "the result is not portable: rounding alone scatters it"
                    if finding.unstable >= undecided / 2
                    else "their inputs are too uncertain for a pass that states no bounds"
                )
                return replace(
                    verdict, status="inconclusive", reason=f"{self._label(finding)}: {pixels} are undecided; {cause}"
                )
            if undecided and finding is colors[-1]:
                reason = f"{reason.replace('every pixel', 'every decided pixel')}; {pixels} are undecided"
        return replace(verdict, reason=reason)

    def _convict(self, findings: list[_Finding], searched: Bools) -> Verdict:
        finding, step = findings[-1], self.steps[findings[-1].index]
        exhibit = finding.exhibit
        y, x = map(int, np.unravel_index(np.where(searched, exhibit.excess, 0).argmax(), searched.shape))
        scale = step.scale if isinstance(step, Draw) and searched.shape == step.size[::-1] else 1
        value, low, high = (tuple(array[y, x].tolist()) for array in (exhibit.actual, *exhibit.allowed))
        blamed = self._blamed(finding)
        technique = techniques(blamed[0])[-1] if len(blamed) == 1 and techniques(blamed[0]) else None
        fault = Fault(self._label(finding), technique, exhibit.what, x, y, value, low, high, scale)
        reason = f"{fault}; {np.count_nonzero(exhibit.excess):,} of {exhibit.excess.size:,} are out of range"
        return replace(self._tally(findings, exhibit), status="failed", reason=reason, fault=fault)

    def _blamed(self, finding: _Finding) -> list[Step]:
        """The steps that a finding may be the fault of."""
        whole = self.extras.steps is None and finding.exhibit.what == "colour"
        return [self.steps[index] for index in (whole and self._passes()) or [finding.index]]

    def _label(self, finding: _Finding) -> str:
        names = [[technique.name for technique in techniques(step)] or [step.label] for step in self._blamed(finding)]
        return " + ".join(dict.fromkeys(name for step in names for name in step))


def _worst(scores: NDArray[Any], count: int) -> Bools:
    """A mask of at most `count` of the highest scores above 0."""
    mask = scores > 0
    if np.count_nonzero(mask) > count:
        mask[:] = False
        mask.flat[np.argpartition(scores.ravel(), -count)[-count:]] = True
    return mask
