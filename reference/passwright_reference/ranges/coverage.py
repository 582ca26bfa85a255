"""Every fragment that may exist in a band of rows."""

import math
from typing import Any

import numpy as np

from ..jit import inline, kernel, outline
from .margins import Lens, depth_at, depth_error, drift_in_depth
from .records import CANDIDATE, OTHER_DOUBT, Array


@inline
def _narrow(left: float, right: float, slope: float, rest: float) -> tuple[float, float]:
    """The part of left..right where slope·x + rest ≥ 0."""
    if slope > 0:
        return max(left, -rest / slope), right
    if slope < 0:
        return left, min(right, -rest / slope)
    return (left, right) if rest >= 0 else (math.inf, -math.inf)


@inline
def _between_edges(triangle: Any, winding: int, y: float) -> tuple[float, float]:
    left, right = triangle.left + 0.5, triangle.right + 0.5
    for i in range(3):
        a, b, c = triangle.edges[i, 0], triangle.edges[i, 1], triangle.edges[i, 2]
        left, right = _narrow(left, right, winding * a, winding * (b * y + c) + triangle.box * (abs(a) + abs(b)))
    return (left, right) if left <= right else (math.inf, -math.inf)


@outline
def _row_extent(triangle: Any, lens: Lens, row: int) -> tuple[int, int]:
    """The first column of a row that the triangle may cover, and the one past the last."""
    y = row + 0.5
    if triangle.winding == 0:
        (left, right), (other_left, other_right) = _between_edges(triangle, 1, y), _between_edges(triangle, -1, y)
        left, right = min(left, other_left), max(right, other_right)
    else:
        left, right = _between_edges(triangle, triangle.winding, y)
        slope, rest = triangle.depth[0], depth_at(triangle, 0.0, y)
        at_near, at_far = drift_in_depth(triangle) + triangle.depth_error, depth_error(triangle, lens, 1.0)
        left, right = _narrow(left, right, slope, rest + at_near)
        left, right = _narrow(left, right, -slope, 1 - rest + at_far)
    return (math.ceil(left - 0.5), math.floor(right - 0.5) + 1) if left <= right else (0, 0)


@inline
def _doubt(triangle: Any, lens: Lens, x: float, y: float) -> int:
    depth = depth_at(triangle, x, y)
    error = depth_error(triangle, lens, depth)
    doubt = 0 if triangle.winding != 0 and error < depth < 1 - error else OTHER_DOUBT
    for i in range(3):
        a, b, c = triangle.edges[i, 0], triangle.edges[i, 1], triangle.edges[i, 2]
        if triangle.winding * (a * x + b * y + c) <= triangle.box * (abs(a) + abs(b)):
            doubt |= 1 << i
    return doubt


@kernel
def count_by_row(triangles: Array, lens: Lens, height: int) -> Array:
    """How many CANDIDATEs each row has."""
    counts = np.zeros(height, np.int64)
    for triangle in triangles:
        for row in range(max(triangle.top, 0), min(triangle.bottom + 1, height)):
            first, past = _row_extent(triangle, lens, row)
            counts[row] += max(past - first, 0)
    return counts


@kernel
def find_candidates(triangles: Array, lens: Lens, chosen: Array, wanted: Array, top: int) -> tuple[Array, Array]:
    """The CANDIDATEs of the `chosen` triangles, by pixel and then in the order chosen.

    `wanted` is a mask of the band's pixels, whose first row is `top`.
    Pixel p of the band has those from `starts[p]` to `starts[p + 1]`.
    """
    end, width, starts = top + len(wanted), wanted.shape[1], np.zeros(wanted.size + 2, np.int64)
    for index in chosen:
        triangle = triangles[index]
        for row in range(max(triangle.top, top), min(triangle.bottom + 1, end)):
            first, past = _row_extent(triangle, lens, row)
            for column in range(first, past):
                starts[np.uint64((row - top) * width + column + 2)] += wanted[row - top, np.uint64(column)]
    for pixel in range(1, len(starts)):
        starts[pixel] += starts[pixel - 1]
    candidates = np.empty(starts[-1], CANDIDATE)
    for index in chosen:
        triangle = triangles[index]
        for row in range(max(triangle.top, top), min(triangle.bottom + 1, end)):
            first, past = _row_extent(triangle, lens, row)
            for column in range(first, past):
                if not wanted[row - top, np.uint64(column)]:
                    continue
                cursor = np.uint64((row - top) * width + column + 1)
                candidate = candidates[starts[cursor]]
                starts[cursor] += 1
                candidate.triangle, candidate.x, candidate.y = index, column, row
                candidate.doubt = _doubt(triangle, lens, column + 0.5, row + 0.5)
    return candidates, starts[:-1]
