"""Judging a frame: step by step where the device kept its steps, and otherwise as a whole."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from ...backends.ranges.analysis import DEFINED, ShaderAnalysis, headline
from ...backends.ranges.interval_image import Effort, IntervalImage
from ...backends.ranges.job import RangeJob, has_ranges, techniques, why_no_ranges
from ...backends.ranges.precision import Precision, as_precision
from ...backends.ranges.steps import Ranges, Search
from ...backends.ranges.waivers import Waive, as_rules
from ...core import limits
from ...core.errors import PasswrightError
from ...graph.authorship import is_built_in
from ...graph.frame import Extras, Frame
from ...graph.job import KEEPABLE, Planner
from ...graph.output_passes import is_internal
from ...graph.pipeline import Pipeline
from ...graph.plan import Plan
from ...graph.steps import Draw, Fill, Filter, LoadImage
from ...graph.vertices.calls import VertexRunner
from ...pass_api.base import Pass
from ...pass_api.plugins.registry import installed
from ...scene.scene import Scene
from .comparison import EncodedComparison, ImageComparison
from .frame_check import FrameCheck
from .replay import replayed
from .verdict import Verdict
from .vertex_check import VertexCheck, VertexRun


class Checker:
    """Judges frames of one pipeline and scene, from any device.

    Every pass's GLSL is searched for findings, except that of a built-in pass with a reference, unless it is the one
    that is `tested`: those have none.

    A `lazy` checker probes a step's pixel only until its value is in range. It accepts and rejects the same frames
    several times as fast, but the ranges that it reports are then narrower than all that a driver may do.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        scene: Scene | None = None,
        *,
        precision: Precision | str = "default",
        time: float = 0.0,
        inputs: Mapping[str, Any] | None = None,
        waive: Waive = (),
        tested: type[Pass] | None = None,
        lazy: bool = False,
        vertices: VertexRunner | None = None,
    ) -> None:
        """With `vertices`, only what follows the vertex passes is judged, on those."""
        allowances, rules = as_precision(precision), as_rules(waive)

        def is_traced(technique: Pass) -> bool:
            trusted = is_internal(technique) or (is_built_in(type(technique)) and technique.has_reference())
            brought = tested is not None and installed().get(technique.name) is not type(technique)
            return type(technique) is tested or not trusted or (brought and not is_internal(technique))

        def rest(run: VertexRun) -> Checker:
            options: dict[str, Any] = {"time": time, "inputs": inputs, "waive": waive, "tested": tested, "lazy": lazy}
            return Checker(pipeline, scene, precision=run.precision, vertices=run, **options)

        vertex_check = VertexCheck(rest, allowances, rules, is_traced)

        @functools.cache
        def range_job(*keep: str) -> RangeJob:
            job = Planner(vertices or vertex_check.likely).job(pipeline, scene, time=time, inputs=inputs, keep=keep)
            return RangeJob(job, allowances, rules, is_traced)

        @functools.cache
        def previous_ranges() -> Mapping[str, Any]:
            return replayed(pipeline, range_job())

        self._previous_ranges = previous_ranges
        self._replays = range_job().job.number if range_job().job.plan.carried else 0
        self._range_job, plan = range_job, range_job().job.plan
        self.job = range_job().job
        self._vertex_check = vertex_check if vertex_check.likely.found else None
        #: What the vertex passes show, whose inputs need no device.
        self.vertex_analysis = vertex_check.likely.analysis
        self.size = plan.steps[plan.result].size
        passes = [technique for step in plan.steps.values() for technique in techniques(step)]
        self._unreferenced = sorted({technique.name for technique in passes if not technique.has_any_reference()})
        self._unjudged = [step for step in plan.steps.values() if not has_ranges(step)]
        #: Whether a waiver lets an undefined value reach the output.
        self.excuses_nan = bool(range_job().waived - DEFINED)
        #: What to render with, so that each step is judged on the input that it really had.
        self.keep = _everything(plan)
        self._least = Effort.CENTRE if lazy else Effort.CORNERS
        self._accepted: tuple[Verdict, Any] | None = None  # of the last frame with steps, and its count of cut pixels

    def preview(self) -> ShaderAnalysis:
        """What the vertex passes, and the image passes that start from a given picture, show before any render."""
        ranges, steps = Ranges(self._range_job(), None, Search()), self._range_job().job.plan.steps
        first = (i for i, step in steps.items() if isinstance(step, Filter))
        given = (i for i in first if all(isinstance(steps[each], Fill | LoadImage) for each, _ in steps[i].needs()))
        return self.vertex_analysis + ShaderAnalysis.of(trace for index in given for trace in ranges.traces(index))

    def trim(self) -> None:
        """Free what is large and soon made again. The ranges stay."""
        for draw in self._range_job().draws.values():
            draw.trim()

    def judge(self, frame: Frame | NDArray[Any], *, findings: bool = True, of: Frame | None = None) -> Verdict:
        """Judge a frame, or a float, uint8 or uint16 array of shape (height, width, 4).

        Without `findings`, only its pixels are judged. An array that was made `of` a frame has that frame's vertices.
        """
        pixels, extras = (frame.pixels, frame.extras) if isinstance(frame, Frame) else (frame, None)
        shape = (self.size[1], self.size[0], 4)
        if pixels.shape != shape:
            raise PasswrightError(f"the frame's shape is {pixels.shape}, but the pipeline makes {shape}")
        if self._vertex_check is not None:
            whole = of.extras if of else extras
            return self._vertex_check.judge(frame, whole.vertices if whole else None, findings=findings)
        if not findings and (known := self._like_accepted(pixels, extras)) is not None:
            return known
        if self._unjudged and not (extras and extras.steps):
            verdict = Verdict("unverified", "", analysis=self.preview() if findings else ShaderAnalysis())
        elif self._replays > limits.CHECKED_REPLAY and (extras is None or extras.previous is None):
            problem = f"it comes without the frame before it, and {self._replays:,} frames of feedback"
            return Verdict("unverified", f"{problem} are past the limit of {limits.CHECKED_REPLAY}")
        else:
            kept = sorted(extras.resources.keys() & KEEPABLE) if extras else []
            check = FrameCheck(self._after_previous(self._range_job(*kept), extras), pixels, extras, self._least)
            verdict = check.verdict()
            verdict = replace(verdict, analysis=check.analysis()) if findings else verdict
        verdict = self._concluded(verdict)
        if extras and extras.steps:
            is_right = verdict.fault is None and verdict.status in ("passed", "portable", "inconclusive")
            self._accepted = (verdict, extras.resources.get("cut_short")) if is_right else None
        return verdict

    def _like_accepted(self, pixels: NDArray[Any], extras: Extras | None) -> Verdict | None:
        """The verdict on a frame without steps, if it lies in the last range of a frame whose steps were all right.

        That range is among those that the whole pipeline allows, and carrying ranges through every pass costs far more.
        """
        if self._accepted is None or (extras and (extras.steps or extras.resources.keys() & KEEPABLE)):
            return None
        verdict, cut_short = self._accepted
        assert verdict.low is not None and verdict.high is not None
        allowed = IntervalImage(verdict.low, verdict.high)
        if pixels.dtype.kind == "u":
            image: ImageComparison = EncodedComparison.of(pixels, allowed, self._range_job().precision)
        else:
            image = ImageComparison("colour", pixels, allowed)
        if image.excess.any() or (extras and extras.resources.get("cut_short") != cut_short):
            return None
        return replace(verdict, actual=image.actual)

    def _concluded(self, verdict: Verdict) -> Verdict:
        """With the status that findings and missing references give it."""
        if verdict.fault is not None:
            return verdict
        if verdict.findings:
            return replace(verdict, status="failed", reason=headline(verdict.findings[0]))
        if self._unjudged:
            return replace(verdict, status="unverified", reason=why_no_ranges(self._unjudged[0]))
        if self._unreferenced and verdict.status in ("passed", "portable"):
            names = ", ".join(map(repr, self._unreferenced))
            return replace(verdict, status="portable", reason=f"{verdict.reason}; no reference for {names}")
        return verdict

    def _after_previous(self, range_job: RangeJob, extras: Extras | None) -> RangeJob:
        """With feedback, a frame is judged on the images that its device had, or else on the ranges of those."""
        if not range_job.job.plan.carried:
            return range_job
        previous = self._previous_ranges() if extras is None or extras.previous is None else extras.previous
        return range_job.of(replace(range_job.job, previous=previous))


def _everything(plan: Plan) -> frozenset[str]:
    """All that can be kept of the draws that the result descends from."""
    keep, step = {"steps"}, plan.steps[plan.result]
    while step.reads:
        if isinstance(step, Draw):
            keep |= {"depth", "layers"} if step.technique.makes_layers else {"depth"}
        step = plan.steps[step.source]
    return frozenset(keep)
