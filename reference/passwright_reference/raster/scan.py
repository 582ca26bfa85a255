"""From triangles to the fragments of one band.

A sample is covered if it is inside the outline, or on a left or bottom edge, as in OpenGL drivers.
The crossings are exact, so a sample on an edge that two triangles share belongs to exactly one of them.
"""

from typing import NamedTuple

import numpy as np

from ..jit import inline, outline
from ..lanes import (
    WIDTH,
    Lanes,
    bit_count,
    bits,
    ceil,
    convert,
    gather,
    load,
    maximum,
    minimum,
    ramp,
    reinterpret,
    splat,
    store,
    unsigned,
    where,
)  # fmt: skip
from .arrays import Ints, Longs
from .clip import DEPTH, X, Y, row_below, span_of, trace
from .planes import evaluate, planes_of
from .pool import ALL_LANES, LAST, SET_LANES, UNSHADED, Pool, key_of
from .project import Screen
from .target import Target


class _Face(NamedTuple):
    """A triangle being drawn."""

    triangle: int
    depth: Lanes  # its plane
    nearest: float
    farthest: float


@inline
def _find_spans(target: Target, count: int, row: int, width: int) -> None:
    """Where the outline starts and stops in each of WIDTH rows from `row` on."""
    corners = target.corners
    y = convert(ramp() + row, np.float64)
    start, stop = splat(float(width)), splat(0.0)
    x0, y0 = corners[count - 1, X], corners[count - 1, Y]
    for corner in range(count):
        x1, y1 = corners[corner, X], corners[corner, Y]
        crosses = (y > y0) ^ (y > y1)
        # The products fit in 53 bits, and a correctly rounded quotient of such numbers keeps its ceiling.
        x = ceil(((y - y0) * (x1 - x0) + x0 * (y1 - y0)) / (y1 - y0))
        start, stop = where(crosses, minimum(x, start), start), where(crosses, maximum(x, stop), stop)
        x0, y0 = x1, y1
    store(target.spans, 0, maximum(start, 0.0))
    store(target.spans, WIDTH, minimum(stop, width))


@inline
def _depth(face: _Face, x: Lanes, row: int) -> Lanes:
    depth = evaluate(face.depth, convert(x, np.float64), splat(float(row)))
    return convert(minimum(maximum(depth, face.nearest), face.farthest), np.float32)


@outline
def scan(screen: Screen, triangles: Ints, target: Target, pool: Pool, count: int, enough: int) -> tuple[int, int]:
    """Append the fragments in front of the cover to the `count` in the pool, until it has `enough`.

    The pool needs room for a band of pixels more than that. Returns how many triangles were drawn, and the new
    count. If `enough` is negative, the fragments go into the cover instead, for `harvest` to collect.
    """
    drawn = 0
    while drawn < len(triangles) and (count < enough or enough < 0):
        triangle = unsigned(triangles[drawn])
        drawn += 1
        corners = trace(screen, triangle, target.corners)
        nearest, farthest = span_of(target.corners, corners, DEPTH)
        face = _Face(triangle, planes_of(screen, triangle).depth, nearest, farthest)
        top, bottom = span_of(target.corners, corners, Y)
        first, after = max(row_below(top), target.top), min(row_below(bottom), target.bottom)
        for row in range(first, after):
            lane = (row - first) & (WIDTH - 1)
            if lane == 0:
                _find_spans(target, corners, row, screen.width)
            x, stop = unsigned(target.spans[0, lane]), unsigned(target.spans[1, lane])
            origin = (row - target.top) * screen.width
            if enough < 0:
                _cover_span(face, row, x, stop, target.cover, origin)
                continue
            while True:
                key = key_of(_depth(face, ramp() + x, row), triangle)
                shown = bits((key < load(target.cover, origin + x)) & (ramp() < stop - x))
                columns = load(SET_LANES, WIDTH * shown) + x
                store(pool.pixel, count, columns + origin)
                store(pool.depth, count, _depth(face, columns, row))
                store(pool.triangle, count, splat(triangle))
                count += bit_count(shown)
                x += WIDTH
                if x >= stop:
                    break
    store(pool.triangle, count, splat(-1))
    return drawn, count


@inline
def _cover_span(face: _Face, row: int, start: int, stop: int, cover: Longs, origin: int) -> None:
    # Aligned, since a load that half overlaps a neighbouring triangle's store would have to wait for it.
    x = ((origin + start) & -WIDTH) - origin
    while True:
        columns = ramp() + x
        key, old = key_of(_depth(face, columns, row), face.triangle) | UNSHADED, load(cover, origin + x)
        store(cover, origin + x, where((columns >= start) & (columns < stop), minimum(key, old), old))
        x += WIDTH
        if x >= stop:
            break


@outline
def harvest(target: Target, start: int, pool: Pool, count: int, enough: int) -> tuple[int, int]:
    """Append the cover's unshaded fragments, from the sample `start` on, to the pool until it has `enough`.

    Returns the sample to carry on from, and the pool's new count.
    """
    while start < len(target.samples) and count < enough:
        keys = load(target.cover, start)
        found = bits((keys & UNSHADED) != 0)
        if found:
            pixels = load(SET_LANES, WIDTH * found) + start
            if found != ALL_LANES:
                keys = gather(target.cover, pixels)
            store(pool.pixel, count, pixels)
            store(pool.depth, count, reinterpret(convert(keys >> 32, np.int32), np.float32))
            store(pool.triangle, count, (LAST + UNSHADED - convert(keys, np.int32)) >> 1)
            count += bit_count(found)
        start += WIDTH
    store(pool.triangle, count, splat(-1))
    return start, count
