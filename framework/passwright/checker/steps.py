"""Judging a frame: step by step where the device kept its steps, and otherwise as a whole."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from ..errors import PasswrightError
from ..frame import Frame
from ..pipeline import Pipeline
from ..plan.job import Planner
from ..plan.steps import Draw, Plan
from ..scene.scene import Scene
from .hearing import Hearing
from .precision import Precision, as_precision
from .ranges import Case, has_ranges, techniques
from .verdict import Verdict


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
        allowances = as_precision(precision)

        @functools.cache
        def case(*keep: str) -> Case:
            return Case(Planner().job(pipeline, scene, time=time, inputs=inputs, keep=keep), allowances)

        self._case, plan = case, case().job.plan
        self._size = plan.steps[plan.result].size
        passes = [technique for step in plan.steps.values() for technique in techniques(step)]
        self._unverified = sorted({technique.name for technique in passes if not technique.has_reference()})
        self._whole = all(map(has_ranges, plan.steps.values()))  # whether a frame can be judged without its steps
        #: What to render with, so that each step is judged on the input that it really had.
        self.keep = _everything(plan)

    def judge(self, frame: Frame | NDArray[Any]) -> Verdict:
        """Judge a frame, or a float, uint8 or uint16 array of shape (height, width, 4)."""
        pixels, extras = (frame.pixels, frame.extras) if isinstance(frame, Frame) else (frame, None)
        shape = (self._size[1], self._size[0], 4)
        if pixels.shape != shape:
            raise PasswrightError(f"the frame's shape is {pixels.shape}, but the pipeline makes {shape}")
        unverified = Verdict("unverified", f"no reference for {', '.join(map(repr, self._unverified))}")
        if not self._whole and not (extras and extras.steps):
            return unverified
        kept = [name for name in ("depth", "layers") if getattr(extras, name, None) is not None]
        verdict = Hearing(self._case(*kept), pixels, extras).verdict()
        if self._unverified and verdict.status != "failed":
            return replace(verdict, status=unverified.status, reason=unverified.reason)
        return verdict


def _everything(plan: Plan) -> frozenset[str]:
    """All that can be kept of the draws that the result descends from."""
    keep, step = {"steps"}, plan.steps[plan.result]
    while (source := getattr(step, "source", None)) is not None:
        if isinstance(step, Draw):
            keep |= {"depth", "layers"} if step.technique.makes_layers else {"depth"}
        step = plan.steps[source]
    return frozenset(keep)
