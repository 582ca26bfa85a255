"""Front-to-back depth peeling: one draw for each layer, on OpenGL 3.3."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import passwright as pw

PEEL, PROGRESS = Path("peel.glsl"), Path("progress.glsl")
COPY = "uniform sampler2D image; out vec4 color; void main() { color = texelFetch(image, ivec2(gl_FragCoord.xy), 0); }"
ALPHA = "uniform sampler2D image; vec4 pixel(ivec2 cell) { return texelFetch(image, cell, 0).aaaa; }"

BEFORE_ALL, AFTER_ALL = (0, 2**32 - 1, 0, 0), 2**32 - 1  # keys
OPAQUE = 1 - 2.0**-23
TILES = 80  # along the longer side, at most
MOST_CULLED = 1024  # with more meshes, the draw calls that culling splits cost more than it saves

Box = tuple[int, int, int, int]


def render(gpu: "pw.GpuDrawing", limit: int | None) -> None:
    """Each layer draws only the meshes, and the part of the frame, that can still give a fragment."""
    front, color, depth = gpu.target(clear=0), gpu.target(), gpu.target(dtype="depth32")
    previous, keys = gpu.target(components=2, dtype="u4", clear=BEFORE_ALL), gpu.target(components=2, dtype="u4")
    defines = {"HAS_SOLID": gpu.depth_buffer is not None, "SOFTWARE": gpu.software}
    counting = gpu.wants_layers or limit is not None  # then fragments behind opaque ones matter too
    tiles = Tiles(gpu)
    box: Box | None = None
    order = None
    for layer in itertools.count():
        gpu.clear(color, 0, scissor=None if counting else box)
        gpu.clear(keys, AFTER_ALL)
        gpu.clear(depth, 1)
        gpu.draw(
            PEEL,
            into=(color, keys),
            blend="replace",
            depth=depth,
            order=order,
            scissor=box,
            defines=defines,
            previous=previous,
            solid=gpu.depth_buffer,
        )
        if layer == limit:
            gpu.report_cut_short(gpu.map(ALPHA, gpu.target(components=1), image=color))
            break
        gpu.run(COPY, front, blend="under", scissor=box, image=color)
        if counting or layer % 2:  # each look at the tiles waits for the GPU
            box = tiles.unfinished(keys=keys, front=front, opaque=np.inf if counting else OPAQUE)
            if box is None:
                break
            order = tiles.meshes_left()
        if gpu.wants_layers:
            gpu.add_layer(color, depth)
        previous, keys = keys, previous
    gpu.run(COPY, gpu.frame, blend="over", image=front)


class Tiles:
    """How far peeling has come in each tile of the frame."""

    def __init__(self, gpu: "pw.GpuDrawing") -> None:
        self._gpu = gpu
        self._side = max(8, -(-max(gpu.size) // TILES))
        width, height = (-(-length // self._side) for length in gpu.size)
        self._target = gpu.target((width, height), components=1)
        self._box: Box = 0, 0, width, height
        self._reached: pw.Floats = np.zeros((height, width))
        self._culls = 1 < len(gpu.meshes) <= MOST_CULLED
        if self._culls:
            self._farthest, covered = self._extents(width, height)
            self._covered, self._starts = np.concatenate(covered), np.cumsum([0, *map(len, covered[:-1])])

    def unfinished(self, **uniforms: Any) -> Box | None:
        """The pixels round all tiles that may have more to show."""
        self._gpu.clear(self._target, 2)
        self._gpu.map(PROGRESS, self._target, scissor=self._box, tile=self._side, **uniforms)
        self._reached = self._gpu.read(self._target)[::-1]
        rows, columns = (np.flatnonzero((self._reached <= 1).any(axis=axis)).tolist() for axis in (1, 0))
        if not rows:
            return None
        self._box = columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]
        x, y, width, height = (self._side * value for value in self._box)
        return x, y, width, height

    def meshes_left(self) -> list[int] | None:
        """Those that reach behind the last layer somewhere."""
        if not self._culls:
            return None
        reached = np.minimum.reduceat(self._reached.ravel()[self._covered], self._starts)
        return np.flatnonzero(reached <= self._farthest).tolist()

    def _extents(self, width: int, height: int) -> tuple[pw.Floats, list[NDArray[np.intp]]]:
        """Each mesh's greatest depth and its tiles, with room for what float32 may do to them."""
        matrix, meshes = self._gpu.view.matrix, self._gpu.meshes
        clip = np.array([mesh.corners for mesh in meshes]) @ matrix[:, :3].T + matrix[:, 3]
        window = clip[..., :3] / clip[..., 3:] / 2 + 0.5
        # A box that reaches past the near plane has no bounds on the screen, and clipping costs it precision.
        wild = ((clip[..., 3] <= 0) | ~(window[..., 2] >= 0)).any(axis=1, keepdims=True)
        low, high = np.where(wild, 0, window.min(axis=1)), np.where(wild, 1, window.max(axis=1))
        slack = 2.0**-12 * np.maximum(np.abs(low), np.abs(high)).max(axis=1, keepdims=True).clip(1)
        first, last = (
            ((corner[:, :2] * self._gpu.size + margin) / self._side)
            .clip(0, (width - 1, height - 1))
            .astype(int)
            .tolist()
            for corner, margin in ((low - slack, -1), (high + slack, 1))
        )
        numbers = np.arange(width * height).reshape(height, width)
        covered = [numbers[y0 : y1 + 1, x0 : x1 + 1].ravel() for (x0, y0), (x1, y1) in zip(first, last, strict=True)]
        return (high + slack)[:, 2].clip(0, 1), covered
