"""Runs the stages on the GPU, one draw or dispatch for each."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw

from .gaussian import Gaussian
from .stages import Stage, plan

if TYPE_CHECKING:
    import moderngl

FRAGMENT, COMPUTE = Path("fragment.glsl"), Path("compute.glsl")
SIDE, SPAN = 16, 48  # of a work group, and of the inputs that it can share
NEVER = 2**30  # a position that no tap reaches


class Sweep(NamedTuple):
    """A stage as the shaders read it. taps.glsl describes the fields."""

    size: tuple[int, int]
    table: NDArray[np.float32]
    shape: tuple[int, int, int, int]
    border: tuple[int, int, int]
    defines: dict[str, str | int]


def blur(gpu: "pw.Gpu", image: "moderngl.Texture", gaussian: Gaussian, compute: bool) -> "moderngl.Texture":
    source = image
    for size, table, shape, border, defines in _sweeps(image.size, gaussian):
        result = gpu.target(size)
        uniforms = {"source": source, "table": gpu.upload(table), "shape": shape, "border": border}
        if compute:
            groups = -(-size[0] // SIDE), -(-size[1] // SIDE)
            gpu.compute(COMPUTE, groups, defines=defines, result=result, **uniforms)
        else:
            gpu.run(FRAGMENT, result, defines={"ALONG": defines["ALONG"]}, **uniforms)
        if source is not image:
            gpu.release(source)
        source = result
    return source


@functools.lru_cache(maxsize=16)
def _sweeps(size: tuple[int, int], gaussian: Gaussian) -> list[Sweep]:
    """The stages of both axes. The two at full size run down the columns, where neighbours read neighbours."""
    width, height = size
    across, down = plan(width, gaussian), plan(height, gaussian)
    order = (
        (down.reduce, 1),
        (across.reduce, 0),
        (across.blur, 0),
        (down.blur, 1),
        (across.enlarge, 0),
        (down.enlarge, 1),
    )
    sweeps = []
    for stage, axis in order:
        if stage:
            size = (size[0], stage.outputs) if axis else (stage.outputs, size[1])
            sweeps.append(_sweep(stage, size, axis))
    return sweeps


def _sweep(stage: Stage, size: tuple[int, int], axis: int) -> Sweep:
    rows, texels = len(stage.weights), stage.taps // 4 + 1
    table = np.zeros((rows, texels, 4), np.float32)
    entries = table.reshape(rows, -1)
    entries[:, 0] = stage.first[:rows] % stage.period if stage.period else stage.first[:rows]
    entries[:, 1 : stage.taps + 1] = stage.weights
    table.flags.writeable = False  # so the device keeps its texture
    period = stage.period or NEVER
    border = period, period - 1 if stage.edge == "mirror" else NEVER, int(stage.edge == "transparent")
    fits = stage.stride == 1 and stage.outputs >= stage.inputs >= SPAN and SIDE + 4 * texels <= SPAN
    defines: dict[str, str | int] = {"ALONG": ("xy", "yx")[axis], "SIDE": SIDE, "SPAN": SPAN, "SHARED": int(fits)}
    return Sweep(size, table, (stage.inputs, stage.stride % period, rows - 1, texels), border, defines)
