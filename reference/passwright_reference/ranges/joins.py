"""The fragments of lines and points. Where a line's segments are rivals for a sample, exactly one of them has it.

If any segment covers a sample, so does a candidate: the one with the nearest point of the line. Only a rival that is a
candidate too can beat it. So where the candidates are all surely each other's rivals, they make one certain fragment.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, kernel, outline
from ..strokes import JOIN_REACH, JOIN_STEPS, LINE, SPHERE
from .margins import FLOAT64, make_twins
from .records import CANDIDATE, FRAGMENT, OTHER_DOUBT, Array
from .seams import begin_fragment
from .strokes import (
    DIAGONAL,
    MAYBE,
    NO,
    YES,
    Strokes,
    X,
    Y,
    distance_range,
    is_end_on,
    margin_at,
    offset_at,
    span_of,
    touch,
    window_depth,
)

Gathered = tuple[Array, Array, Array]  # a band's candidates, its fragments, and their starts by pixel


class _Search(NamedTuple):
    """Room to find one segment's rivals in. The first two have a row for each stroke."""

    stamps: Array  # the search that last reached it
    levels: Array  # MAYBE or YES; or 2 if it surely shares a vertex
    queue: Array  # rows of an end that was arrived at, the steps to there, and how surely


@inline
def _leads(stroke: Any, end: int, x: float, y: float) -> int:
    """Whether the segment leads toward the sample from one of its ends."""
    end_on, (across, down, length), sign = is_end_on(stroke), span_of(stroke), 2 * end - 1
    if end_on == YES:
        return NO
    (right, below), blur = offset_at(stroke, float(end), x, y), DIAGONAL * stroke.box
    lead = sign * (right * across + below * down)
    error = blur * (length + 2 * math.sqrt(right * right + below * below) + 2 * blur)
    if lead < -error:
        return NO
    return YES if end_on == NO and lead - abs(stroke.inner[end] - end) * length**2 > error else MAYBE


@outline
def _is_candidate(records: Array, index: int, x: float, y: float) -> int:
    stroke = records[index]
    first, second = _leads(stroke, 0, x, y), _leads(stroke, 1, x, y)
    may, must = min(first, second) != NO, True
    for end in range(2):
        if (second if end else first) != YES:
            link = stroke.links[end]
            onward = NO if link >> 2 == index else _leads(records[link >> 2], link >> 1 & 1, x, y)
            onward = min(onward, stroke.linked[end])
            may, must = may or onward != YES, must and onward == NO
    return YES if must else MAYBE if may else NO


@inline
def _within_reach(stroke: Any, end: int, x: float, y: float) -> int:
    spare = JOIN_REACH * stroke.radius - math.hypot(stroke.ends[end, X] - x, stroke.ends[end, Y] - y)
    blur = DIAGONAL * stroke.box
    return int(min(YES if spare > blur else NO if spare < -blur else MAYBE, stroke.linked[end]))


@outline
def _find_rivals(records: Array, own: int, x: float, y: float, search: _Search, stamp: int) -> bool:
    """Stamp each possible rival. Returns whether a device's search surely gets to those that share no vertex."""
    stamps, levels, queue = search
    stamps[own], waiting, done, reached, branches, loops = stamp, 2, 0, 0, False, False
    for end in range(2):
        queue[end, 0], queue[end, 1], queue[end, 2] = 2 * own + end, 0, records[own].linked[end]
    while done < waiting:
        home, steps, level = queue[done, 0], queue[done, 1], queue[done, 2]
        done += 1
        stroke, turn = records[home >> 1], 0
        link, reach = stroke.links[home & 1], _within_reach(stroke, home & 1, x, y)
        branches |= (link & 1) == 1
        while link >> 1 != home and level != NO:
            other, end, turn = link >> 2, link >> 1 & 1, turn + 1
            sure = level == YES and steps + turn <= JOIN_STEPS and (steps == 0 or reach == YES)
            onward = min(reach, _within_reach(records[other], 1 - end, x, y))
            if stamps[other] == stamp:
                loops = True
            else:
                stamps[other], levels[other], reached = (
                    stamp,
                    (2 if steps == 0 else YES) if sure else MAYBE,
                    reached + 1,
                )
                if onward != NO:
                    queue[waiting, 0], queue[waiting, 1] = 2 * other + 1 - end, steps + 1
                    queue[waiting, 2] = onward if sure else MAYBE
                    waiting += 1
            link = records[other].links[end]
    # Where the line branches, a device's search passes each segment twice, and can miss the far side of a loop.
    return not branches or (not loops and 2 * reached <= JOIN_STEPS)


@kernel
def find_candidates(strokes: Strokes, chosen: Array, wanted: Array, top: int) -> tuple[Array, Array]:
    """As `coverage.find_candidates`. A doubt has bit 0 if it may not cover, and bit 1 if it may be no candidate."""
    end, width = top + len(wanted), wanted.shape[1]
    starts, candidates = np.zeros(wanted.size + 2, np.int64), np.empty(0, CANDIDATE)
    for sweep in range(2):
        for index in chosen:
            stroke = strokes.records[index]
            across, down, length = span_of(stroke)
            wide = (stroke.radius + 1 + DIAGONAL * stroke.box) * length
            for row in range(max(stroke.top, top), min(stroke.bottom + 1, end)):
                for column in range(stroke.left, stroke.right + 1):
                    x, y = column + 0.5, row + 0.5
                    if abs((x - stroke.ends[0, X]) * down - (y - stroke.ends[0, Y]) * across) > wide:
                        continue
                    if not wanted[row - top, column]:
                        continue
                    covers = touch(stroke, strokes.lens.perspective, x, y).covers
                    level = (
                        _is_candidate(strokes.records, index, x, y) if covers != NO and stroke.shape == LINE else YES
                    )
                    if covers == NO or level == NO:
                        continue
                    cursor = (row - top) * width + column + 2 - sweep
                    if sweep:
                        candidate = candidates[starts[cursor]]
                        candidate.triangle, candidate.x, candidate.y = strokes.first + index, column, row
                        candidate.doubt = (covers != YES) + 2 * (level != YES)
                    starts[cursor] += 1
        if not sweep:
            starts = np.cumsum(starts)
            candidates = np.empty(starts[-1], CANDIDATE)
    return candidates, starts[:-1]


@outline
def _join(strokes: Strokes, here: Array, search: _Search, stamp: int) -> None:
    """For one line mesh's candidates at a pixel: point each at the first of its fragment, or at -1 if it surely loses.

    Then its doubt says whether that fragment may be absent.
    """
    count, x, y = len(here), here[0].x + 0.5, here[0].y + 0.5
    sees, ranges, groups = np.full((count, count), NO), np.empty((count, 2)), np.arange(count)
    for a in range(count):
        own = here[a].triangle - strokes.first
        complete, stroke = _find_rivals(strokes.records, own, x, y, search, stamp + a), strokes.records[own]
        low, high = distance_range(strokes, stroke, touch(stroke, strokes.lens.perspective, x, y), x, y)
        ranges[a, 0], ranges[a, 1] = low - stroke.distance_error, high + stroke.distance_error
        for b in range(count):
            other = here[b].triangle - strokes.first
            if b != a and search.stamps[other] == stamp + a:
                sees[a, b] = YES if search.levels[other] > (MAYBE if complete else YES) else MAYBE
                kept, dropped = min(groups[a], groups[b]), max(groups[a], groups[b])
                for member in range(count):
                    groups[member] = kept if groups[member] == dropped else groups[member]
    leaders, fragments, covered = np.full(count, -1), np.zeros(count, np.int64), np.zeros(count, np.bool_)
    for a in range(count):
        covered[groups[a]] |= not here[a].doubt & 1
        loses = False
        for b in range(count):
            loses |= sees[a, b] == YES and here[b].doubt == 0 and ranges[b, 1] < ranges[a, 0]
        for leader in range(0 if loses else a + 1):
            fits = leader == a or leaders[leader] == leader
            for b in range(leader, a if fits else 0):
                fits &= leaders[b] != leader or sees[a, b] == sees[b, a] == YES
            if fits:
                leaders[a] = leader
                fragments[groups[a]] += leader == a
                break
    for a in range(count):
        here[a].fragment = leaders[a]
        here[a].doubt = 0 if covered[groups[a]] and fragments[groups[a]] == 1 else OTHER_DOUBT


@inline
def _widen(fragment: Any, strokes: Strokes, candidate: Any, triangle: Any) -> None:
    lens, stroke = strokes.lens, strokes.records[candidate.triangle - strokes.first]
    x, y = candidate.x + 0.5, candidate.y + 0.5
    low, high = distance_range(strokes, stroke, touch(stroke, lens.perspective, x, y), x, y)
    margin = margin_at(lens, high, stroke.reach)
    slack = stroke.distance_error + (lens.most_tie + lens.error / lens.thickness) * margin
    fragment.near = min(fragment.near, max(window_depth(lens, low - slack) - FLOAT64, 0.0))
    fragment.far = max(fragment.far, min(window_depth(lens, high + slack) + FLOAT64, 1.0))
    # Only what faces the camera has so narrow a range that it surely ties.
    tie = lens.least_tie * margin if stroke.distance_error < 2 * margin and stroke.share_error == 0 else -np.inf
    if tie >= high - low:
        fragment.tie_near = max(fragment.tie_near, window_depth(lens, high - tie))
        fragment.tie_far = min(fragment.tie_far, window_depth(lens, low + tie))
    else:
        fragment.tie_near, fragment.tie_far = np.inf, -np.inf
    fragment.slope[0] = fragment.slope[1] = 0
    fragment.depth_error = strokes.rounding / 2
    fragment.first, fragment.last = min(fragment.first, triangle.place), max(fragment.last, triangle.place)
    # Unless it is clipped, or one of several, it has the very depth of another with the same vertices.
    copies = fragment.shape == 0 and stroke.share_error == 0
    form = np.uint64(stroke.shape + (stroke.radius * 2**32 if stroke.shape == SPHERE else 0))
    fragment.shape += np.uint64(candidate.triangle + 1) * np.uint64(0x9E3779B97F4A7C15) ^ triangle.twin
    fragment.twin, fragment.mesh = triangle.twin + form if copies else fragment.shape, stroke.mesh
    fragment.must &= candidate.doubt == 0


@kernel
def gather(strokes: Strokes, triangles: Array, meshes: Array, candidates: Array, starts: Array) -> tuple[Array, Array]:
    """As `seams.gather`. A candidate that surely loses has the fragment -1."""
    records, first = strokes.records, strokes.first
    search = _Search(
        np.zeros(len(records), np.int64), np.empty(len(records), np.int8), np.empty((len(records) + 2, 3), np.int32)
    )
    fragments, fragment_starts = np.empty(len(candidates), FRAGMENT), np.zeros(len(starts), np.int64)
    made, leaders = 0, np.empty(len(candidates), np.int32)
    for pixel in range(len(starts) - 1):
        begin = starts[pixel]
        while begin < starts[pixel + 1]:
            stroke, end = records[candidates[begin].triangle - first], begin + 1
            while (
                stroke.shape == LINE
                and end < starts[pixel + 1]
                and records[candidates[end].triangle - first].mesh == stroke.mesh
            ):
                end += 1
            if end - begin > 1:
                _join(strokes, candidates[begin:end], search, begin + 1)
            else:
                candidates[begin].fragment, candidates[begin].doubt = 0, OTHER_DOUBT * (candidates[begin].doubt & 1)
            for index in range(begin, end):
                candidate = candidates[index]
                if candidate.fragment == index - begin:
                    candidate.fragment = made
                    begin_fragment(fragments[made], meshes[stroke.mesh])
                    made += 1
                elif candidate.fragment >= 0:
                    candidate.fragment = candidates[begin + candidate.fragment].fragment
                if candidate.fragment >= 0:
                    _widen(fragments[candidate.fragment], strokes, candidate, triangles[candidate.triangle])
            begin = end
        if made > fragment_starts[pixel] + 1:
            make_twins(fragments[fragment_starts[pixel] : made], leaders)
        fragment_starts[pixel + 1] = made
    return fragments[:made], fragment_starts


@kernel
def interleave(triangles: Gathered, strokes: Gathered) -> Array:
    """Put the strokes' fragments in the room that the triangles' have left, and return the candidates of both.

    Each pixel has its triangles first. Candidates that surely lose are left out.
    """
    (theirs, fragments, starts), (own, own_fragments, own_starts) = triangles, strokes
    candidates, made, taken, pixel = np.empty(len(theirs) + len(own), CANDIDATE), 0, 0, 0
    for candidate in own:
        if candidate.fragment < 0:
            continue
        while own_starts[pixel + 1] <= candidate.fragment:
            pixel += 1
        place = starts[pixel + 1] - (own_starts[pixel + 1] - candidate.fragment)
        for index in range(taken, len(theirs)):
            if theirs[index].fragment > place:
                break
            candidates[made], made, taken = theirs[index], made + 1, index + 1
        fragments[place], candidates[made] = own_fragments[candidate.fragment], candidate
        candidates[made].fragment = place
        made += 1
    for index in range(taken, len(theirs)):
        candidates[made], made = theirs[index], made + 1
    return candidates[:made]
