"""Which triangles overlap another in nearly the same plane. Lengths are in the tree's cube ±1."""

import math

import numpy as np

from .. import threads
from ..jit import bare_kernel, inline
from ..lanes import WIDTH, Lanes, bit_count, bits, fma, load, maximum, minimum, splat, sqrt, where
from ..raster.arrays import Bools, Longs, Singles
from .tree import HIGH, LOW, NORMAL, PIECE, Tree

Vectors = tuple[Lanes, Lanes, Lanes]  # x, y and z
Triangles = tuple[Vectors, Vectors, Vectors, Vectors]  # three corners, and the unit normal
Boxes = tuple[Vectors, Vectors]

#: Planes count as parallel up to this angle, in radians.
ANGLE = 1 / 16
#: Neighbours in one plane touch, and may seem to overlap by this: eight roundings of a coordinate.
TOUCH = 2.0**-21
#: The boxes that one leaf may meet, on average. A smooth surface needs about 15; a heap of long slivers needs them all.
BUDGET = 256

_COSINE = math.cos(ANGLE)
_EVERY_LANE = 2**WIDTH - 1


def find_coplanar(tree: Tree, gap: float) -> Bools:
    """By triangle number: those that overlap a parallel triangle, and come within `gap` of its plane.

    It errs toward True, and gives that for all of them where the search would take too long.
    """
    found = np.zeros(len(tree.leaves) * WIDTH, bool)

    def search(part: slice) -> bool:
        budget = BUDGET * (part.stop - part.start) + 4 * len(tree.leaves)  # a floor may meet every leaf
        stack = np.empty((WIDTH * len(tree.levels), 2), np.int64)
        return _search(tree, np.float32(gap), part.start, part.stop, budget, stack, found)

    coplanar = np.ones(len(tree.order), bool)
    if all(threads.each(search, threads.pieces(len(tree.leaves), PIECE))):
        coplanar[tree.order] = found[: len(coplanar)]
    return coplanar


@bare_kernel
def _search(tree: Tree, gap: np.float32, start: int, stop: int, budget: int, stack: Longs, found: Bools) -> bool:
    """Test each leaf against itself and all later ones. Return whether the budget was enough."""
    for leaf in range(start, stop):
        own = _widened(_boxes_round(_leaf(tree.leaves, leaf)), gap)
        whole = _widened(_box(tree.boxes, leaf // WIDTH, leaf % WIDTH), gap)
        stack[0, 0], stack[0, 1], waiting = len(tree.levels) - 1, 0, 1
        while waiting:
            waiting -= 1
            level, group = stack[waiting, 0], stack[waiting, 1]
            children = _group(tree.boxes, tree.levels[level] + group)
            earlier = max((leaf >> level * bit_count(WIDTH - 1)) - group * WIDTH, 0)
            met = _meet(whole, children) >> earlier << earlier
            budget -= bit_count(met)
            while met:
                child, met = _lowest(met), met & (met - 1)
                near = _meet(own, _box(tree.boxes, tree.levels[level] + group, child))
                if level == 0:
                    _test_leaves(tree.leaves, leaf, near, group * WIDTH + child, gap, found)
                elif near:
                    stack[waiting, 0], stack[waiting, 1] = level - 1, group * WIDTH + child
                    waiting += 1
        if budget < 0:
            return False
    return True


@inline
def _test_leaves(leaves: Singles, leaf: int, lanes: int, other: int, gap: np.float32, found: Bools) -> None:
    """Mark each overlapping pair of one of a leaf's `lanes` and a triangle of the `other`."""
    theirs = _leaf(leaves, other)
    boxes = _widened(_boxes_round(theirs), gap)
    while lanes:
        lane, lanes = _lowest(lanes), lanes & (lanes - 1)
        own = _triangle(leaves, leaf, lane)
        cosine = _dot(own[NORMAL], theirs[NORMAL])
        pairs = _meet(_boxes_round(own), boxes) & bits(maximum(cosine, 0 - cosine) >= _COSINE)
        pairs &= _EVERY_LANE << (lane + 1) * (other == leaf)
        if pairs:
            pairs &= ~_outside(own, own[NORMAL], theirs) & _within(own, theirs, gap)
        if pairs:
            # Both are seen along one direction, or else the neighbours on a curved surface could seem to overlap.
            (x, y, z), side = own[NORMAL], where(cosine < 0, splat(np.float32(-1)), 1)
            pairs &= ~_outside(theirs, (x * side, y * side, z * side), own) & _within(theirs, own, gap)
        while pairs:
            found[leaf * WIDTH + lane] = found[other * WIDTH + _lowest(pairs)] = True
            pairs &= pairs - 1


@inline
def _within(one: Triangles, other: Triangles, gap: np.float32) -> int:
    """The lanes in which `other` comes within `gap` of `one`'s plane."""
    low, high = _extent(other, one[0], one[NORMAL])
    return int(bits((low <= gap) & (high >= -gap)))


@inline
def _outside(one: Triangles, facing: Vectors, other: Triangles) -> int:
    """The lanes in which an edge of `one` is a separating axis. From `facing`, its corners run anticlockwise."""
    a, b, c, _ = one
    return _beyond(a, b, facing, other) | _beyond(b, c, facing, other) | _beyond(c, a, facing, other)


@inline
def _beyond(start: Vectors, end: Vectors, facing: Vectors, other: Triangles) -> int:
    (x, y, z), (nx, ny, nz) = _minus(end, start), facing
    inward = ny * z - nz * y, nz * x - nx * z, nx * y - ny * x
    return int(bits(_extent(other, start, inward)[HIGH] <= sqrt(_dot(inward, inward)) * TOUCH))


@inline
def _extent(triangles: Triangles, origin: Vectors, axis: Vectors) -> tuple[Lanes, Lanes]:
    a, b, c, _ = triangles
    p, q, r = _dot(_minus(a, origin), axis), _dot(_minus(b, origin), axis), _dot(_minus(c, origin), axis)
    return minimum(minimum(p, q), r), maximum(maximum(p, q), r)


@inline
def _meet(one: Boxes, other: Boxes) -> int:
    low, high = _greater(one[LOW], other[LOW]), _lesser(one[HIGH], other[HIGH])
    return int(bits((low[0] <= high[0]) & (low[1] <= high[1]) & (low[2] <= high[2])))


@inline
def _boxes_round(triangles: Triangles) -> Boxes:
    a, b, c, _ = triangles
    return _lesser(_lesser(a, b), c), _greater(_greater(a, b), c)


@inline
def _widened(boxes: Boxes, gap: np.float32) -> Boxes:
    low, high = boxes
    return (low[0] - gap, low[1] - gap, low[2] - gap), (high[0] + gap, high[1] + gap, high[2] + gap)


@inline
def _vectors(array: Singles, row: int) -> Vectors:
    return load(array, 3 * row * WIDTH), load(array, (3 * row + 1) * WIDTH), load(array, (3 * row + 2) * WIDTH)


@inline
def _leaf(leaves: Singles, leaf: int) -> Triangles:
    row = 4 * leaf
    return _vectors(leaves, row), _vectors(leaves, row + 1), _vectors(leaves, row + 2), _vectors(leaves, row + NORMAL)


@inline
def _group(boxes: Singles, group: int) -> Boxes:
    return _vectors(boxes, 2 * group + LOW), _vectors(boxes, 2 * group + HIGH)


@inline
def _triangle(leaves: Singles, leaf: int, lane: int) -> Triangles:
    """One of a leaf's, in every lane."""
    rows = leaves[leaf]
    return _column(rows[0], lane), _column(rows[1], lane), _column(rows[2], lane), _column(rows[NORMAL], lane)


@inline
def _box(boxes: Singles, group: int, lane: int) -> Boxes:
    """One of a group's, in every lane."""
    return _column(boxes[group, LOW], lane), _column(boxes[group, HIGH], lane)


@inline
def _column(rows: Singles, lane: int) -> Vectors:
    return splat(rows[0, lane]), splat(rows[1, lane]), splat(rows[2, lane])


@inline
def _lowest(mask: int) -> int:
    return int(bit_count(~mask & (mask - 1)))


@inline
def _minus(a: Vectors, b: Vectors) -> Vectors:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def _dot(a: Vectors, b: Vectors) -> Lanes:
    return fma(a[0], b[0], fma(a[1], b[1], a[2] * b[2]))


@inline
def _lesser(a: Vectors, b: Vectors) -> Vectors:
    return minimum(a[0], b[0]), minimum(a[1], b[1]), minimum(a[2], b[2])


@inline
def _greater(a: Vectors, b: Vectors) -> Vectors:
    return maximum(a[0], b[0]), maximum(a[1], b[1]), maximum(a[2], b[2])
