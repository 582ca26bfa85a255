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
    window, starts = _in_window(gpu, np.concatenate(hulls).T), np.cumsum([0, *map(len, hulls[:-1])])
    low, high = (each.reduceat(window, starts, axis=1) for each in (np.minimum, np.maximum))
    # Lines and points reach past their vertices.
    pixels = [0 if len(mesh.geometry.triangles) else max(mesh.line_width, mesh.point_size) / 2 for mesh in meshes]
    return _padded(gpu, low, high, np.array(pixels) * gpu.scale)


def triangle_bounds(gpu: "pw.GpuDrawing", mesh: pw.Mesh, run: range) -> tuple[pw.Floats, pw.Floats]:
    """The least and greatest x and y of each of some triangles, as in `screen_bounds`."""
    corners = mesh.geometry.triangles[run.start : run.stop].T
    first, end = corners.min(), corners.max() + 1
    world = mesh.model[:3, :3] @ mesh.geometry.local[first:end].T + mesh.model[:3, 3:]
    window = _in_window(gpu, world).take(corners - first, axis=1)
    low, high = _padded(gpu, window.min(axis=1), window.max(axis=1), 0.0)
    return low[:, :2], high[:, :2]


def _in_window(gpu: "pw.GpuDrawing", points: pw.Floats) -> pw.Floats:
    """For (3, n) points of the world: x, y and linear depth, from 0 to 1; or NaN on this side of the near plane."""
    matrix = np.array([*gpu.view.matrix[:2], gpu.view.linear_depth, gpu.view.matrix[3]])
    x, y, depth, w = matrix[:, :3] @ points + matrix[:, 3:]
    w = np.where((w > 0) & (depth >= 0), w, np.nan)
    return np.array([x / w / 2 + 0.5, y / w / 2 + 0.5, np.where(w > 0, depth, w)])


def _padded(
    gpu: "pw.GpuDrawing", low: pw.Floats, high: pw.Floats, samples: pw.Floats | float
) -> tuple[pw.Floats, pw.Floats]:
    """From (3, n) bounds in the window to (n, 3), with x and y in samples and so many more on each side."""
    # A hull that reaches past the near plane has no bounds on the screen, and clipping costs it precision.
    wild = np.isnan(low[2])
    low, high = np.where(wild, 0, low), np.where(wild, 1, high)
    slack = 2.0**-12 * np.maximum(-low, high).max(axis=0).clip(1)
    border, size = np.array([[1], [1], [0]]) * (1 + samples), np.array([*gpu.size, 1])[:, None]
    return ((low - slack) * size - border).T, ((high + slack) * size + border).T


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
