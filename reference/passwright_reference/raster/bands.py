"""Culling, and sharing the frame out as bands of rows that each fit a processor's cache."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .. import threads
from ..jit import bare_kernel
from .arrays import Bools, Doubles, Ints, Longs, Records, Singles
from .clip import DEPTH, X, Y, make_corners, row_below, span_of, trace
from .project import Screen, clamp
from .soup import MESH

BAND_FRAGMENTS = 2**17
PIXEL_LOAD = 4  # what a pixel, and a triangle, count as beside a fragment
TRIANGLE_LOAD = 4
PIECE = 2**14  # the fewest triangles for one thread to take at a time
MAX_PIECES = 64

#: How a mesh's triangles are drawn. `load` is the share of its fragments that are likely to be stored.
RULE = np.dtype(
    [("clockwise", bool), ("cull_front", bool), ("cull_back", bool), ("deferred", bool), ("load", np.float32)],
    align=True,
)


class Survey(NamedTuple):
    """What is known of each triangle before any is drawn."""

    rows: Ints  # (n, 2), the first row and the one after the last; both 0 if it draws nothing
    front: Bools
    nearest: Singles


class Band(NamedTuple):
    """Some rows, and the triangles that reach them."""

    top: int
    bottom: int  # the row after the last
    eager: Ints  # those that must be shaded to know whether they cover
    deferred: Ints  # those that surely hide what is behind them, and can be shaded last


def make_bands(screen: Screen, rules: Records, multiple: int) -> tuple[Survey, list[Band]]:
    """Bands of about equal work, each a `multiple` of rows. They don't depend on the number of threads."""
    count = len(screen.triangles)
    survey = Survey(np.empty((count, 2), np.int32), np.empty(count, bool), np.empty(count, np.float32))
    parts = list(enumerate(threads.pieces(count, max(PIECE, -(-count // MAX_PIECES)))))
    load_steps = np.zeros((len(parts), screen.height + 1))
    threads.each(
        lambda job: _survey(screen, rules, job[1].start, job[1].stop, make_corners(), survey, load_steps[job[0]]), parts
    )
    band_of_row = np.empty(screen.height, np.int32)
    tops = np.empty(screen.height + 1, np.int64)
    tops = tops[: _divide(load_steps, screen.width, multiple, band_of_row, tops) + 1]

    def sort_into(cursors: Longs, members: Ints) -> None:
        bins = _Bins(band_of_row, rules, members)
        threads.each(lambda job: _bin(screen, survey, bins, job[1].start, job[1].stop, cursors[job[0]]), parts)

    # A counting sort in which each piece of the triangles has its own stretch of each bin.
    sizes = np.zeros((len(parts), 2 * (len(tops) - 1)), np.int64)
    sort_into(sizes, np.empty(0, np.int32))
    ends = [0, *sizes.sum(axis=0).cumsum().tolist()]
    members = np.empty(ends[-1], np.int32)
    sort_into(sizes.cumsum(axis=0) - sizes + ends[:-1], members)
    lists = [members[start:stop] for start, stop in pairwise(ends)]
    return survey, [Band(*rows, *lists[2 * i : 2 * i + 2]) for i, rows in enumerate(pairwise(tops.tolist()))]


class _Bins(NamedTuple):
    band_of_row: Ints
    rules: Records
    members: Ints  # empty while counting


@bare_kernel
def _survey(
    screen: Screen, rules: Records, start: int, stop: int, corners: Doubles, survey: Survey, load_steps: Doubles
) -> None:
    """Fill in `survey`, and add to `load_steps` how the work changes from each row to the next."""
    width, height = float(screen.width), float(screen.height)
    for triangle in range(start, stop):
        survey.rows[triangle, 0] = survey.rows[triangle, 1] = 0
        count = trace(screen, triangle, corners)
        if count < 3:
            continue
        area = 0.0
        for corner in range(2, count):
            area += (corners[corner, X] - corners[0, X]) * (corners[corner - 1, Y] - corners[0, Y]) / 2
            area -= (corners[corner, Y] - corners[0, Y]) * (corners[corner - 1, X] - corners[0, X]) / 2
        rule = rules[screen.triangles[triangle, MESH]]
        front = (area > 0) != rule.clockwise
        if area == 0 or (rule.cull_front if front else rule.cull_back):
            continue
        (left, right), (top, bottom) = span_of(corners, count, X), span_of(corners, count, Y)
        columns = np.ceil(clamp(right, 0.0, width)) - np.ceil(clamp(left, 0.0, width))
        first, after = row_below(clamp(top, -1.0, height - 1)), row_below(clamp(bottom, -1.0, height - 1))
        if columns == 0 or first == after:
            continue
        survey.rows[triangle, 0], survey.rows[triangle, 1] = first, after
        survey.front[triangle], survey.nearest[triangle] = front, span_of(corners, count, DEPTH)[0]
        load = rule.load * clamp(abs(area) / (bottom - top), 0.0, columns) + TRIANGLE_LOAD / (after - first)
        load_steps[first] += load
        load_steps[after] -= load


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
def _bin(screen: Screen, survey: Survey, bins: _Bins, start: int, stop: int, cursors: Longs) -> None:
    """Put each triangle at the cursor of each of its bins, and move the cursor on."""
    for triangle in range(start, stop):
        first, after = survey.rows[triangle, 0], survey.rows[triangle, 1]
        if first == after:
            continue
        deferred = bins.rules[screen.triangles[triangle, MESH]].deferred
        for band in range(bins.band_of_row[first], bins.band_of_row[after - 1] + 1):
            if len(bins.members):
                bins.members[cursors[2 * band + deferred]] = triangle
            cursors[2 * band + deferred] += 1
