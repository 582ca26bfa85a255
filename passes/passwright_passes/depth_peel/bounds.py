"""Where geometry can give fragments."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

import passwright as pw

Box = tuple[int, int, int, int]  # x, y, width and height in samples, from the bottom left


def screen_bounds(
    gpu: "pw.GpuDrawing", hulls: Sequence[pw.Floats], meshes: Sequence[pw.Mesh]
) -> tuple[pw.Floats, pw.Floats]:
    """The least and greatest x and y, in samples, and linear depth, with room for what float32 may do to them.

    Each of `hulls` is points of the world, (n, 3), whose convex hull holds some or all of its mesh.
    """
    matrix = np.array([*gpu.view.matrix[:2], gpu.view.linear_depth, gpu.view.matrix[3]])
    starts = np.cumsum([0, *map(len, hulls[:-1])])
    x, y, depth, w = matrix[:, :3] @ np.concatenate(hulls).T + matrix[:, 3:]
    # A hull that reaches past the near plane has no bounds on the screen, and clipping costs it precision.
    wild = np.logical_or.reduceat(~((w > 0) & (depth >= 0)), starts)[:, None]
    w = np.where(w > 0, w, 1)
    window = np.array([x / w / 2 + 0.5, y / w / 2 + 0.5, depth])
    low = np.where(wild, 0, np.minimum.reduceat(window, starts, axis=1).T)
    high = np.where(wild, 1, np.maximum.reduceat(window, starts, axis=1).T)
    slack = 2.0**-12 * np.maximum(np.abs(low), np.abs(high)).max(axis=1, keepdims=True).clip(1)
    # Lines and points reach past their vertices.
    pixels = [[0 if len(mesh.geometry.triangles) else max(mesh.line_width, mesh.point_size) / 2] for mesh in meshes]
    border, size = (1 + np.array(pixels) * gpu.scale) * (1, 1, 0), (*gpu.size, 1)
    return (low - slack) * size - border, (high + slack) * size + border


def covered_box(gpu: "pw.GpuDrawing") -> Box:
    """A box of at least one sample that has all the fragments."""
    if not gpu.meshes:
        return 0, 0, 1, 1
    low, high = screen_bounds(gpu, [mesh.corners for mesh in gpu.meshes], gpu.meshes)
    first = np.floor(low[:, :2].min(axis=0)).clip(0, np.subtract(gpu.size, 1))
    end = np.ceil(high[:, :2].max(axis=0)).clip(first + 1, gpu.size)
    x, y, width, height = map(int, (*first, *(end - first)))
    return x, y, width, height


def split(box: Box, pieces: int) -> list[Box]:
    """Into bands of rows, or a single row into runs."""
    x, y, width, height = box
    if pieces == 1:
        return [box]
    if width == height == 1:
        raise TooDeepError
    length = height if height > 1 else width
    step = -(-length // pieces)
    spans = [(start, min(step, length - start)) for start in range(0, length, step)]
    return [(x, y + start, width, size) if height > 1 else (x + start, y, size, 1) for start, size in spans]


def overlap(one: Box, other: Box) -> Box | None:
    x, y = max(one[0], other[0]), max(one[1], other[1])
    width, height = min(one[0] + one[2], other[0] + other[2]) - x, min(one[1] + one[3], other[1] + other[3]) - y
    return (x, y, width, height) if width > 0 and height > 0 else None


def split_by_load(box: Box, loads: Sequence[tuple[Box, int]], most: float) -> list[Box]:
    """Into bands of rows that should each have under `most` fragments, going by how many some other boxes had."""
    if sum(count for _, count in loads) < most:
        return [box]
    x, y, width, height = box
    rows = np.zeros(y + height)
    for (_, first, _, length), count in loads:
        rows[first : first + length] += count / length
    below = np.cumsum(rows[y:])
    shares = np.linspace(0, below[-1], int(below[-1] // most) + 2)[1:-1]
    cuts = sorted({0, *np.searchsorted(below, shares).tolist(), height})
    return [(x, y + first, width, end - first) for first, end in pairwise(cuts)]


class TooDeepError(Exception):
    """One pixel has more fragments than a method can hold or sort, so the frame has to be peeled."""
