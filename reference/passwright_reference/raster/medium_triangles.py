"""Scanning for triangles some tens of samples across, which are set up WIDTH at a time.

Their rows are too short to fill the lanes. So all the samples of a triangle are listed first, with no branch that
depends on a row, and are then given their depths in full lanes. The crossings are those of `scan`.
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
    unsigned,
    where,
)
from .arrays import Ints
from .cull import MEDIUM, samples_within, snapped_vertices, unclipped_extent
from .depth import AREA, REACH, Face, depth_and_margin, face_of
from .planes import depth_planes
from .pool import SET_LANES, FragmentPool
from .project import SUBPIXELS, ScreenTriangles
from .small_triangles import Linear, stepped
from .target import Target
from .visibility import scattered_show

ROW_SHIFT = 8  # a listed sample is its row in the bounding box, shifted by this, plus its column
SHORT_ROW = 2 * WIDTH  # samples that are listed whether the row has them or not
# A crossing is a whole number or at least 1 / (MEDIUM * SUBPIXELS**2) = 2**-21 from one, and float64 finds it
# to 2**-32. So less this, it has the exact one's ceiling.
NUDGE = 2.0**-26


class _Point(NamedTuple):
    x: Lanes
    y: Lanes


@inline
def _from_corner(vertex: Lanes, x: Lanes, y: Lanes) -> _Point:
    across, down = channel(vertex, 0) - x * SUBPIXELS, channel(vertex, 1) - y * SUBPIXELS
    return _Point(convert(across, np.float64) * (1 / SUBPIXELS), convert(down, np.float64) * (1 / SUBPIXELS))


@inline
def _edge(first: _Point, second: _Point) -> tuple[Lanes, Lanes]:
    """How far its crossing moves with each row, and where that is in row 0, less the NUDGE."""
    slope = (second.x - first.x) / (second.y - first.y)
    return slope, first.x - NUDGE - first.y * slope


@inline
def _chosen(mask: Lanes, first: _Point, second: _Point) -> _Point:
    return _Point(where(mask, first.x, second.x), where(mask, first.y, second.y))


@inline
def _in_order(first: _Point, second: _Point) -> tuple[_Point, _Point]:
    swap = second.y < first.y
    return _chosen(swap, second, first), _chosen(swap, first, second)


@inline
def _find_spans(a: _Point, b: _Point, c: _Point, columns: Lanes, lines: Lanes, spans: Ints) -> int:
    """For each row, fill in its first sample and how many it has. Returns the most rows that a triangle has."""
    a, b = _in_order(a, b)
    b, c = _in_order(b, c)
    a, b = _in_order(a, b)
    whole, upper, lower = _edge(a, c), _edge(a, b), _edge(b, c)
    row, limit = 0, convert(columns, np.float64)
    while bits(lines > row):
        one = ceil(fma(whole[0], row, whole[1]))
        other = ceil(where(b.y < row, fma(lower[0], row, lower[1]), fma(upper[0], row, upper[1])))
        start = convert(minimum(maximum(minimum(one, other), 0.0), limit), np.int32)
        stop = convert(minimum(maximum(maximum(one, other), 0.0), limit), np.int32)
        store(spans, 2 * row * WIDTH, start + (row << ROW_SHIFT))
        store(spans, (2 * row + 1) * WIDTH, where(lines > row, stop - start, 0))
        row += 1
    return row


@inline
def _list_samples(spans: Ints, rows: int, lane: int, samples: Ints, count: int) -> int:
    for row in range(rows):
        first, length = spans[np.uint64(2 * row), np.uint64(lane)], spans[np.uint64(2 * row + 1), np.uint64(lane)]
        run = ramp() + first
        store(samples, count, run)
        store(samples, count + WIDTH, run + WIDTH)
        if length > SHORT_ROW:
            for more in range(SHORT_ROW, MEDIUM, WIDTH):
                store(samples, count + more, run + more)
        count += length
    return count


@inline
def _at(plane: Linear, lane: int, across: Lanes, down: Lanes) -> Lanes:
    return fma(across, plane.across[lane], fma(down, plane.down[lane], plane.value[lane]))


@inline
def _prefetch(screen: ScreenTriangles, triangles: Ints) -> None:
    """The vertices of the first WIDTH triangles, and the indices of the next. A band's are scattered over memory."""
    for triangle in triangles[WIDTH : 2 * WIDTH]:
        prefetch(screen.triangles, 4 * unsigned(triangle))
        prefetch(screen.slabs.faces, 2 * unsigned(triangle))
    for triangle in triangles[:WIDTH]:
        for corner in range(3):
            vertex = 4 * unsigned(screen.triangles[unsigned(triangle), corner])
            prefetch(screen.points, vertex)
            prefetch(screen.snapped, vertex)


@outline
def scan_medium_triangles(
    screen: ScreenTriangles, triangles: Ints, target: Target, pool: FragmentPool, count: int, enough: int, is_open: bool
) -> tuple[int, int]:
    """As `scan` into a pool, which needs room for MOST_FRAGMENTS more than `enough`. `is_open`: nothing hides them."""
    drawn, slabs, samples = 0, screen.slabs, target.listed
    while drawn < len(triangles) and count < enough:
        group, real = gather(triangles, minimum(ramp() + drawn, len(triangles) - 1)), min(WIDTH, len(triangles) - drawn)
        drawn += real
        corners = gather_pixels(screen.triangles, group)
        a, b, c = snapped_vertices(screen, corners)
        extent = unclipped_extent(a, b, c)
        x, y, columns, lines = samples_within(extent, screen.width, target.top, target.bottom)
        depth_plane, total_plane = depth_planes(screen, corners)
        numerator, total = stepped(depth_plane, x, y), stepped(total_plane, x, y)
        farthest = reinterpret(channel(maximum(maximum(a, b), c), 2), np.float32)
        reach, area = gather(slabs.faces, group * 2 + REACH), gather(slabs.faces, group * 2 + AREA)
        faces, first_pixel = face_of(slabs, extent.nearest, farthest, reach, area), (y - target.top) * screen.width + x
        rows = _find_spans(
            _from_corner(a, x, y), _from_corner(b, x, y), _from_corner(c, x, y), columns, lines, target.spans
        )
        _prefetch(screen, triangles[drawn:])
        # All are listed before any is read back, since a load that straddles two fresh stores waits for both.
        listed, ends = 0, ramp()
        for lane in range(real):
            listed = _list_samples(target.spans, rows, lane, samples, listed)
            ends = where(ramp() == lane, listed, ends)
        at = 0
        for lane in range(real):
            face = Face(
                splat(faces.nearest[lane]),
                splat(faces.farthest[lane]),
                splat(faces.reach[lane]),
                splat(faces.spread[lane]),
            )
            triangle, end = splat(group[lane]), unsigned(ends[lane])
            for i in range(at, end, WIDTH):
                own = load(samples, i)
                column, row = own & (2**ROW_SHIFT - 1), own >> ROW_SHIFT
                across, down = convert(column, np.float64), convert(row, np.float64)
                depth, margin = depth_and_margin(
                    slabs, face, _at(numerator, lane, across, down), _at(total, lane, across, down)
                )
                pixels, kept = row * screen.width + column + first_pixel[lane], min(WIDTH, end - i)
                if not is_open:
                    inside = ramp() < kept
                    shown = bits(
                        inside & scattered_show(target.visibility, where(inside, pixels, 0), triangle, depth, margin)
                    )
                    lanes, kept = load(SET_LANES, WIDTH * shown), bit_count(shown)
                    pixels, depth, margin = pick(pixels, lanes), pick(depth, lanes), pick(margin, lanes)
                store(pool.pixel, count, pixels)
                store(pool.depth, count, depth)
                store(pool.margin, count, margin)
                store(pool.triangle, count, triangle)
                count += kept
            at = end
    store(pool.triangle, count, splat(-1))
    return drawn, count
