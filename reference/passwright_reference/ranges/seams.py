"""From candidates to fragments: where triangles share an edge, exactly one of them covers the pixel.

Take triangles joined by edges that pass through a pixel's error box. However their vertices move, the number that
cover the pixel can change only when it crosses the outline of the group. So if every doubtful edge has a partner on
its other side, the count at any one point of the box is the count on every driver.
"""

from typing import Any

import numpy as np

from ..jit import inline, kernel, outline
from ..lanes import prefetch
from .margins import Lens, depth_range, make_twins
from .records import AHEAD, ALPHA, CHANNELS, EDGE_DOUBT, FRAGMENT, OTHER_DOUBT, PREMULTIPLIED, Array

# A point of the box that lies on no edge that people draw.
WITNESS_X, WITNESS_Y = 0.3183, 0.1732


@inline
def _face_each_other(one: Any, i: int, other: Any, j: int) -> bool:
    start, end = one.corners[(i + 1) % 3], one.corners[(i + 2) % 3]
    other_start, other_end = other.corners[(j + 1) % 3], other.corners[(j + 2) % 3]
    if one.winding == other.winding:
        return bool(start == other_end and end == other_start)
    return bool(start == other_start and end == other_end)


@inline
def _covers(triangle: Any, x: float, y: float) -> bool:
    inside = True
    for i in range(3):
        inside &= triangle.winding * (triangle.edges[i, 0] * x + triangle.edges[i, 1] * y + triangle.edges[i, 2]) > 0
    return inside


@outline
def _join(triangles: Array, here: Array) -> None:
    """Point each of one pixel's candidates at the first of its group, and clear the doubt of a closed group."""
    count = len(here)
    unpaired = np.empty(count, np.int64)
    for a in range(count):
        unpaired[a] = here[a].doubt & EDGE_DOUBT if triangles[here[a].triangle].winding != 0 else 0
    for a in range(count):
        one = triangles[here[a].triangle]
        for b in range(a + 1, count if unpaired[a] else 0):
            other = triangles[here[b].triangle]
            for edges in range(9 if unpaired[b] and one.mesh == other.mesh else 0):
                i, j = edges // 3, edges % 3
                if unpaired[a] >> i & unpaired[b] >> j & 1 and _face_each_other(one, i, other, j):
                    unpaired[a] ^= 1 << i
                    unpaired[b] ^= 1 << j
                    kept, dropped = min(here[a].fragment, here[b].fragment), max(here[a].fragment, here[b].fragment)
                    for member in here:
                        if member.fragment == dropped:
                            member.fragment = kept
    for leader in range(count):
        members = covering = open_edges = 0
        box = triangles[here[leader].triangle].box
        for a in range(leader, count):
            if here[a].fragment == leader:
                members += 1
                open_edges |= unpaired[a]
                box = min(box, triangles[here[a].triangle].box)
        x, y = here[0].x + 0.5 + WITNESS_X * box, here[0].y + 0.5 + WITNESS_Y * box
        for a in range(leader, count if members > 1 else 0):
            covering += here[a].fragment == leader and _covers(triangles[here[a].triangle], x, y)
        for a in range(leader, count if members > 1 else 0):
            if here[a].fragment == leader:
                if not open_edges and covering == 1:
                    here[a].doubt &= OTHER_DOUBT
                elif members > 2:  # a pair lies on both sides of one line; more may wind round and overlap
                    here[a].fragment = a


@inline
def begin_fragment(fragment: Any, mesh: Any) -> None:
    fragment.near, fragment.far, fragment.twin, fragment.shape = 1.0, 0.0, 0, 0
    fragment.tie_near, fragment.tie_far, fragment.depth_error = -np.inf, np.inf, 0.0
    fragment.first, fragment.last = 2**31 - 1, -1
    alpha = mesh.color[ALPHA]
    fragment.may, fragment.must = not mesh.varies and alpha > 0, mesh.varies or alpha > 0
    for channel in range(CHANNELS):
        value = mesh.color[channel] if channel <= ALPHA else mesh.color[channel - PREMULTIPLIED] * alpha
        fragment.low[channel] = np.inf if mesh.varies else value
        fragment.high[channel] = -np.inf if mesh.varies else value


@kernel
def gather(
    triangles: Array, lens: Lens, meshes: Array, candidates: Array, starts: Array, stroke_starts: Array
) -> tuple[Array, Array]:
    """The FRAGMENTs of a band and their starts by pixel. Each candidate learns which is its own.

    After each pixel's fragments, room is left for those of its strokes.
    A fragment of a mesh whose colour varies has no colours yet, and doesn't survive until a probe of it does.
    """
    fragments = np.empty(len(candidates) + stroke_starts[-1], FRAGMENT)
    fragment_starts = np.zeros(len(starts), np.int64)
    made, leaders = 0, np.empty(len(candidates), np.int32)
    for pixel in range(len(starts) - 1):
        begin, end = starts[pixel], starts[pixel + 1]
        doubtful = 0
        for index in range(begin, end):
            candidates[index].fragment = index - begin
            doubtful += candidates[index].doubt & EDGE_DOUBT != 0
        if doubtful > 1:
            _join(triangles, candidates[begin:end])
        for index in range(begin, end):
            candidate = candidates[index]
            triangle = triangles[candidate.triangle]
            if candidate.fragment == index - begin:
                candidate.fragment = made
                prefetch(fragments, made + AHEAD)
                begin_fragment(fragments[made], meshes[triangle.mesh])
                made += 1
            else:
                candidate.fragment = candidates[begin + candidate.fragment].fragment
            fragment = fragments[candidate.fragment]
            depth, slack, margin = depth_range(triangle, lens, candidate.x + 0.5, candidate.y + 0.5)
            fragment.near = min(fragment.near, max(depth - slack, 0.0))
            fragment.far = max(fragment.far, min(depth + slack, 1.0))
            fragment.tie_near, fragment.tie_far = (
                max(fragment.tie_near, depth - margin),
                min(fragment.tie_far, depth + margin),
            )
            fragment.depth_error = max(fragment.depth_error, triangle.depth_error)
            fragment.slope[0], fragment.slope[1] = triangle.depth[0], triangle.depth[1]
            fragment.first, fragment.last = min(fragment.first, triangle.place), max(fragment.last, triangle.place)
            fragment.twin += triangle.twin
            fragment.shape += triangle.twin
            fragment.mesh = triangle.mesh
            fragment.must &= candidate.doubt == 0
        if made > fragment_starts[pixel] + 1:
            make_twins(fragments[fragment_starts[pixel] : made], leaders)
        made += stroke_starts[pixel + 1] - stroke_starts[pixel]
        fragment_starts[pixel + 1] = made
    return fragments[:made], fragment_starts
