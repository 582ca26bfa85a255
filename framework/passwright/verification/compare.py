"""`pw.compare`: rendering one frame on the GPU and the CPU, and comparing the two."""

import contextlib
import os
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..backends.ranges.interval_image import TIGHT
from ..backends.ranges.precision import Precision
from ..backends.renderer import Renderer
from ..core.types import Bools, Floats
from ..graph.frame import Frame
from ..graph.pipeline import Pipeline
from ..images.files import write_picture
from ..scene.scene import Scene
from .check.checker import Checker


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two frames of one job. It is true if they agree within 1/255 wherever correct devices must."""

    gl: Frame
    cpu: Frame
    tight: Bools  # (height, width): where the allowed range is within 1/255
    undecided: str | None = None  # why too few pixels could be compared to say that the frames agree

    @cached_property
    def difference(self) -> Floats:
        """(height, width): the most that any channel differs, in linear light."""
        return np.asarray(np.nan_to_num(np.abs(self.gl.pixels - self.cpu.pixels), nan=np.inf).max(axis=-1))

    @property
    def wrong(self) -> Bools:
        return self.tight & (self.difference > TIGHT)

    @property
    def ok(self) -> bool:
        return self.undecided is None and not self.wrong.any()

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.undecided is not None and not self.wrong.any():
            return f"too little was compared: {self.undecided}"
        y, x = map(int, np.unravel_index(np.where(self.tight, self.difference, -1).argmax(), self.tight.shape))
        compared = f"{np.count_nonzero(self.wrong):,} of {np.count_nonzero(self.tight):,} tight pixels differ"
        return f"{compared} by over 1/255; the most is {self.difference[y, x] * 255:.3g}/255, at pixel ({x}, {y})"

    def __repr__(self) -> str:
        return f"<Comparison: {self}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """One picture: gl, cpu, and a mask that is red where they disagree and grey where they may."""
        mask = np.ones_like(self.gl.pixels)
        mask[..., :3] = np.where(self.wrong[..., None], (1, 0, 0), np.where(self.tight[..., None], 0, 0.2))
        write_picture(path, np.hstack([self.gl.pixels, self.cpu.pixels, mask]))


def compare(
    pipeline: Pipeline,
    scene: Scene | None = None,
    *,
    time: float = 0.0,
    gl: Renderer | str = "gl",
    cpu: Renderer | str = "cpu",
    precision: Precision | str = "default",
) -> Comparison:
    """Render on both devices. Give renderers that are already open to save opening them for each call."""
    checker = Checker(pipeline, scene, precision=precision, time=time)
    frames = []
    for device in (gl, cpu):
        with Renderer(device) if isinstance(device, str) else contextlib.nullcontext(device) as renderer:
            frames.append(renderer.render(pipeline, scene, time=time))
    # Each frame is judged, since a range is searched fully only where a frame strays from it.
    tight, undecided = np.ones(frames[0].pixels.shape[:2], bool), None
    for verdict in (checker.judge(frame.pixels) for frame in frames):
        if verdict.low is None or verdict.high is None:
            return Comparison(frames[0], frames[1], np.zeros_like(tight), verdict.reason)
        tight &= (verdict.high - verdict.low).max(axis=-1) <= TIGHT
        if verdict.status == "inconclusive":
            undecided = verdict.reason
        elif not tight.any() or (verdict.drawn and not verdict.tight):  # the background says nothing of the passes
            undecided = "no drawn pixel has a range within 1/255"
    return Comparison(frames[0], frames[1], tight, undecided)
