"""Scanning for triangles a few samples across, WIDTH of them at a time.

Setting up one such triangle by itself costs more than its fragments, and a dense mesh has little else. The fill
rule is that of `scan`, so the two kinds can share edges.
"""

from typing import NamedTuple

import numpy as np

from ..jit import inline, outline
from ..lanes import (
    WIDTH,
    Lanes,
    bit_count,
    bits,
    channel,
    convert,
    fma,
    gather,
    gather_pixels,
    load,
    maximum,
    minimum,
    pick,
    prefetch,
    ramp,
    reinterpret,
    splat,
    store,
    where,
)
from .arrays import Ints
from .planes import depth_planes
from .pool import SET_LANES, UNSHADED, Pool, key_of
from .project import SUBPIXELS, Screen
from .survey import SPECK, samples_within, snapped_vertices, unclipped_extent
from .target import Target

AHEAD = 2 * WIDTH  # triangles, whose vertices are fetched from memory while earlier ones are drawn
MOST_FRAGMENTS = WIDTH * SPECK**2  # that one turn makes


class _Edge(NamedTuple):
    """A function of the sample that is above 0 on the inner side of an edge."""

    value: Lanes  # at the first sample of the bounding box
    across: Lanes  # its step from one sample to the next
    down: Lanes


@inline
def _edge(start: Lanes, end: Lanes, sign: Lanes, x: Lanes, y: Lanes) -> _Edge:
    """From two snapped vertices. `sign` makes the inside positive, and (x, y) is the first sample."""
    across, down = channel(end - start, 1) * sign, channel(start - end, 0) * sign
    value = across * (x * SUBPIXELS - channel(start, 0)) + down * (y * SUBPIXELS - channel(start, 1))
    is_left_or_bottom = (across > 0) | ((across == 0) & (down < 0))
    return _Edge(where(is_left_or_bottom, value + 1, value), across * SUBPIXELS, down * SUBPIXELS)


@inline
def _at(edge: _Edge, across: int, down: int) -> Lanes:
    return edge.value + edge.down * down + edge.across * across


@inline
def _append(screen: Screen, triangles: Lanes, real: Lanes, target: Target, pool: Pool, count: int) -> int:
    """Append the fragments of the triangles in the `real` lanes to the `count` in the pool."""
    rows = gather_pixels(screen.triangles, triangles)
    a, b, c = snapped_vertices(screen, rows)
    extent = unclipped_extent(a, b, c)
    x, y, columns, lines = samples_within(extent, screen.width, target.top, target.bottom)
    columns, sign = where(real, columns, 0), where(extent.area > 0, 1, splat(np.int32(-1)))
    ab, bc, ca = _edge(a, b, sign, x, y), _edge(b, c, sign, x, y), _edge(c, a, sign, x, y)
    per_x, per_y, constant = depth_planes(screen, rows)
    first_depth = fma(convert(x, np.float64), per_x, fma(convert(y, np.float64), per_y, constant))
    farthest = reinterpret(channel(maximum(maximum(a, b), c), 2), np.float32)
    first_pixel, down = (y - target.top) * screen.width + x, 0
    while bits(lines > down):
        across = 0
        while bits(columns > across):
            least = minimum(minimum(_at(ab, across, down), _at(bc, across, down)), _at(ca, across, down))
            inside = bits((least > 0) & (columns > across) & (lines > down))
            depth = convert(fma(per_x, across, fma(per_y, down, first_depth)), np.float32)
            lanes = load(SET_LANES, WIDTH * inside)
            store(pool.pixel, count, pick(first_pixel, lanes) + (down * screen.width + across))
            store(pool.depth, count, pick(minimum(maximum(depth, extent.nearest), farthest), lanes))
            store(pool.triangle, count, pick(triangles, lanes))
            count, across = count + bit_count(inside), across + 1
        down += 1
    return count


@outline
def scan_specks(
    screen: Screen, triangles: Ints, target: Target, pool: Pool, count: int, enough: int
) -> tuple[int, int]:
    """As `scan`, but the pool needs room for MOST_FRAGMENTS more than `enough`."""
    drawn = 0
    while drawn < len(triangles) and (count < enough or enough < 0):
        for ahead in range(drawn + AHEAD, min(drawn + AHEAD + WIDTH, len(triangles) - AHEAD)):
            prefetch(screen.triangles, 4 * triangles[np.uint64(ahead + AHEAD)])
            for corner in range(3):
                vertex = screen.triangles[np.uint32(triangles[np.uint64(ahead)]), corner]
                prefetch(screen.snapped, 4 * vertex)
                prefetch(screen.points, 4 * vertex)
        group = gather(triangles, minimum(ramp() + drawn, len(triangles) - 1))
        start, stop = count, _append(screen, group, ramp() < len(triangles) - drawn, target, pool, count)
        drawn = min(drawn + WIDTH, len(triangles))
        for fragment in range(np.uint64(start), np.uint64(stop)):
            pixel, depth, triangle = np.uint32(pool.pixel[fragment]), pool.depth[fragment], pool.triangle[fragment]
            key = key_of(splat(depth), triangle)[0]
            if enough < 0:
                target.cover[pixel] = min(target.cover[pixel], key | UNSHADED)
            else:
                pool.pixel[count], pool.depth[count], pool.triangle[count] = pixel, depth, triangle
                count += key < target.cover[pixel]
    store(pool.triangle, count, splat(-1))
    return drawn, count
