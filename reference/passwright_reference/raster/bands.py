"""Culling, and sharing the frame out as bands of rows that each fit a processor's cache."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import threads
from ..jit import bare_kernel, inline
from ..lanes import (
    WIDTH,
    Lanes,
    bit_count,
    bits,
    channel,
    convert,
    gather_pixels,
    interleave,
    load,
    maximum,
    minimum,
    ramp,
    reinterpret,
    splat,
    store,
    unsigned,
    where,
)
from .arrays import Doubles, Ints, Longs, Singles
from .clip import DEPTH, X, Y, doubled_area, make_corners, span_of, trace
from .pool import ALL_LANES, SET_LANES
from .project import SUBPIXEL_BITS, SUBPIXELS, Screen
from .scratch import Scratch
from .soup import MESH
from .specks import SPECK

BAND_FRAGMENTS = 2**17
PIXEL_LOAD = 2  # what a pixel, and a triangle, count as beside a fragment
TRIANGLE_LOAD = 4
PIECE = 2**14  # the fewest triangles for one thread to take at a time
MAX_PIECES = 64
KINDS = 4  # of triangle: the lists of a Band

#: How a mesh's triangles are drawn. Each is 0 or 1, but `load`: the percentage of its fragments likely to be stored.
CLOCKWISE, CULLED, DEFERRED, LOAD = range(4)
CULL = {"none": -1, "back": 0, "front": 1}


class Survey(NamedTuple):
    """What is known of each triangle before any is drawn."""

    front: NDArray[np.int8]  # 0 or 1
    nearest: Singles  # its least depth


class Band(NamedTuple):
    """Some rows, and the triangles that reach them."""

    top: int
    bottom: int  # the row after the last
    eager: Ints  # those that must be shaded to know whether they cover
    eager_specks: Ints
    deferred: Ints  # those that surely hide what is behind them, and can be shaded last
    deferred_specks: Ints


def make_bands(screen: Screen, rules: Ints, multiple: int, scratch: Scratch) -> tuple[Survey, list[Band]]:
    """Bands of about equal work, each a `multiple` of rows. They don't depend on the number of threads."""
    count = len(screen.triangles)
    survey = Survey(scratch.array("front", count, np.int8), scratch.array("nearest", count, np.float32))
    parts = threads.pieces(count, PIECE * -(-count // (PIECE * MAX_PIECES)) or PIECE)
    load_steps = np.zeros((len(parts), screen.height + 1))
    reaches = scratch.array("reaches", count, (np.int32, 4))

    def survey_part(index: int) -> Ints:
        part = parts[index]
        found = _Found(reaches[part.start :], load_steps[index], make_corners())
        return found.reaches[: _survey(screen, rules, part.start, part.stop, survey, found)]

    shown = threads.each(survey_part, range(len(parts)))
    band_of_row = np.empty(screen.height, np.int32)
    tops = np.empty(screen.height + 1, np.int64)
    tops = tops[: _divide(load_steps, screen.width, multiple, band_of_row, tops) + 1]

    def sort_into(cursors: Longs, members: Ints) -> None:
        threads.each(lambda index: _bin(shown[index], band_of_row, cursors[index], members), range(len(parts)))

    # A counting sort in which each piece of the triangles has its own stretch of each bin.
    sizes = np.zeros((len(parts), KINDS * (len(tops) - 1)), np.int64)
    sort_into(sizes, np.empty(0, np.int32))
    cursors = sizes.T.cumsum().reshape(sizes.shape[::-1]).T
    ends = [0, *cursors[-1].tolist()] if parts else [0] * (sizes.shape[1] + 1)
    members = scratch.array("members", ends[-1], np.int32)
    sort_into(np.subtract(cursors, sizes, order="C"), members)
    lists = [members[start:stop] for start, stop in pairwise(ends)]
    return survey, [Band(*rows, *lists[KINDS * i : KINDS * (i + 1)]) for i, rows in enumerate(pairwise(tops.tolist()))]


class _Found(NamedTuple):
    """What surveying a piece of the triangles fills in."""

    reaches: Ints  # for each that may show: its number, its first row, its last row, and its kind
    load_steps: Doubles  # how the work changes from each row to the next
    corners: Doubles


class _Extent(NamedTuple):
    """Of WIDTH outlines, in subpixels."""

    area: Lanes  # doubled, and above 0 if they run anticlockwise as one sees them
    left: Lanes
    right: Lanes
    top: Lanes
    bottom: Lanes
    nearest: Lanes
    whole: Lanes  # a mask of those that no plane clips


@inline
def _least(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return minimum(minimum(a, b), c)


@inline
def _greatest(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return maximum(maximum(a, b), c)


@inline
def _extent(screen: Screen, triangles: Lanes, rows: Lanes, corners: Doubles) -> _Extent:
    """`rows` are those of `screen.triangles`."""
    a, b = gather_pixels(screen.snapped, channel(rows, 0)), gather_pixels(screen.snapped, channel(rows, 1))
    c = gather_pixels(screen.snapped, channel(rows, 2))
    low, high, ab, ac = _least(a, b, c), _greatest(a, b, c), b - a, c - a
    area = convert(channel(ab, 1), np.float64) * convert(channel(ac, 0), np.float64)
    area -= convert(channel(ab, 0), np.float64) * convert(channel(ac, 1), np.float64)
    gone = channel(a & b & c, 3) != 0
    area, nearest = where(gone, 0.0, area), reinterpret(channel(low, 2), np.float32)
    left, right, top, bottom = channel(low, 0), channel(high, 0), channel(low, 1), channel(high, 1)
    cut = bits(channel(high, 3) != 0) & ~bits(gone)
    for turn in range(bit_count(cut)):
        lane = SET_LANES[cut, turn]
        count, own = trace(screen, unsigned(triangles[lane]), corners), ramp() == lane
        area = where(own, doubled_area(corners, count) * SUBPIXELS**2, area)
        if count:
            (x0, x1), (y0, y1) = span_of(corners, count, X), span_of(corners, count, Y)
            left, right = where(own, x0 * SUBPIXELS, left), where(own, x1 * SUBPIXELS, right)
            top, bottom = where(own, y0 * SUBPIXELS, top), where(own, y1 * SUBPIXELS, bottom)
            nearest = where(own, span_of(corners, count, DEPTH)[0], nearest)
    return _Extent(area, left, right, top, bottom, nearest, channel(high, 3) == 0)


@bare_kernel
def _survey(screen: Screen, rules: Ints, start: int, stop: int, survey: Survey, found: _Found) -> int:
    """Survey the triangles start..stop, and return how many may show."""
    count = 0
    for index in range(start, stop, WIDTH):
        triangles = minimum(ramp() + index, stop - 1)
        rows = gather_pixels(screen.triangles, triangles)
        extent, rule = _extent(screen, triangles, rows, found.corners), gather_pixels(rules, channel(rows, MESH))
        front = where(extent.area > 0, 1, splat(np.int32(0))) ^ channel(rule, CLOCKWISE)
        store(survey.front, index, front)
        store(survey.nearest, index, extent.nearest)
        # The samples that the fill rule allows: left <= x < right, and top < y <= bottom.
        columns = minimum((extent.right - 1) >> SUBPIXEL_BITS, screen.width - 1) - maximum(
            (extent.left - 1) >> SUBPIXEL_BITS, -1
        )
        first, last = (
            maximum((extent.top >> SUBPIXEL_BITS) + 1, 0),
            minimum(extent.bottom >> SUBPIXEL_BITS, screen.height - 1),
        )
        shows = (extent.area != 0) & (front != channel(rule, CULLED)) & (columns > 0) & (first <= last)
        mask = bits(shows & (ramp() < stop - index))
        if not mask:
            continue
        is_speck = extent.whole & (maximum(extent.right - extent.left, extent.bottom - extent.top) < SPECK * SUBPIXELS)
        reaches = interleave(
            triangles, first, last, where(is_speck, 1, splat(np.int32(0))) + 2 * channel(rule, DEFERRED)
        )
        breadth = maximum(extent.area, 0.0 - extent.area) / convert((extent.bottom - extent.top) * 2, np.float64)
        loads = (
            minimum(breadth / SUBPIXELS, convert(columns, np.float64)) * convert(channel(rule, LOAD), np.float64) / 100
        )
        stored = mask & bits(loads > 0)
        for turn in range(bit_count(stored)):
            lane = SET_LANES[stored, turn]
            found.load_steps[first[lane]] += loads[lane]
            found.load_steps[last[lane] + 1] -= loads[lane]
        row = first[SET_LANES[mask, 0]]
        found.load_steps[row] += TRIANGLE_LOAD * bit_count(mask)
        found.load_steps[row + 1] -= TRIANGLE_LOAD * bit_count(mask)
        store(found.reaches, 4 * count, reaches)
        if mask != ALL_LANES:
            store(found.reaches, 4 * count, gather_pixels(found.reaches, load(SET_LANES, WIDTH * mask) + count))
        count += bit_count(mask)
    return count


@bare_kernel
def _divide(load_steps: Doubles, width: int, multiple: int, band_of_row: Ints, tops: Longs) -> int:
    """Fill in where each band starts and where the last ends, and return how many there are."""
    bands, row_load, band_load = 0, float(PIXEL_LOAD * width), np.inf
    for row in range(len(band_of_row)):
        for piece in range(len(load_steps)):
            row_load += load_steps[piece, row]
        if band_load >= BAND_FRAGMENTS and row % multiple == 0:
            tops[bands] = row
            bands, band_load = bands + 1, 0.0
        band_load += row_load
        band_of_row[row] = bands - 1
    tops[bands] = len(band_of_row)
    return bands


@bare_kernel
def _bin(reaches: Ints, band_of_row: Ints, cursors: Longs, members: Ints) -> None:
    """Put each triangle at the cursor of each of its bins, if there are `members`, and move the cursor on."""
    for i in range(len(reaches)):
        band, last = band_of_row[np.uint32(reaches[i, 1])], band_of_row[np.uint32(reaches[i, 2])]
        index = np.uint32(KINDS * band + reaches[i, 3])
        while True:
            if len(members):
                members[np.uint64(cursors[index])] = reaches[i, 0]
            cursors[index] += 1
            if index >= KINDS * last:
                break
            index = np.uint32(index + KINDS)
