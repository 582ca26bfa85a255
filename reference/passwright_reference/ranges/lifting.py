"""How far strokes may, and must, be lifted in front of the surfaces that they lie on. Lengths are in world units."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import bare_kernel, inline, outline
from ..strokes import BEND, CLEAR_SLOPE, CLEAR_STROKE, CLEAR_SURFACE, OPAQUE_SUPPORT, SPHERE
from .margins import FLOAT64, Lens, depth_error, depth_range
from .records import ALPHA, Array
from .strokes import DIAGONAL, Strokes, distance_at, margin_at, offset_at, sample_size, touch, window_depth

MARGINS = 1 / 8  # the share by which a device's margins may be off: they come from its own distances and normals


class Surfaces(NamedTuple):
    """What a band's strokes may lie on."""

    triangles: Array  # TRIANGLE
    curved: Array  # for each mesh
    seen: Array  # the band's fragments, of which those of triangles have been shaded and depth tested
    opaque_alpha: float  # from which a device surely finds the nearest opaque one
    buffer: Array  # DEPTH records of the earlier draws, or none
    buffer_top: int


class _Support(NamedTuple):
    """Each pair is a range."""

    distance: tuple[float, float]
    right: tuple[float, float]  # the change in that for one sample
    down: tuple[float, float]
    margin: tuple[float, float]
    curved: bool
    unsigned: bool  # whether its slopes count toward the centre of every stroke


@inline
def _distance(lens: Lens, depth: float) -> float:
    depth, span = min(max(depth, 0.0), 1.0), lens.far - lens.near
    return lens.near * lens.far / (lens.near + (1 - depth) * span) if lens.perspective else lens.near + depth * span


@inline
def _size(pair: tuple[float, float], end: int) -> float:
    """The least size of a value in a range, or if `end` is 1 the greatest."""
    return max(-pair[0], pair[1]) if end else max(pair[0], -pair[1], 0.0)


@inline
def _allowances(strokes: Strokes, stroke: Any, surface: _Support, end: int) -> tuple[float, float]:
    """The least, or if `end` is 1 the greatest: a lifted stroke's clearance, and how deep it may lie and be lifted."""
    lens, own, share = strokes.lens, surface.distance[end], 1 + MARGINS * (2 * end - 1)
    right, down, size = _size(surface.right, end), _size(surface.down, end), sample_size(strokes, own)
    steepness = math.sqrt(1 + (right**2 + down**2) / sample_size(strokes, surface.distance[1 - end]) ** 2)
    clearance = CLEAR_SURFACE * surface.margin[end] + CLEAR_STROKE * margin_at(lens, own, strokes.widest_reach)
    clearance = (clearance + CLEAR_SLOPE * (right + down)) * share
    sunk = margin_at(lens, own, stroke.reach) + surface.curved * stroke.radius * size * min(BEND * steepness, 1.0)
    return clearance, sunk * steepness * (1 + 16 * strokes.rounding * (2 * end - 1)) + clearance


@outline
def _ceiling(strokes: Strokes, stroke: Any, surface: _Support, x: float, y: float) -> tuple[float, float]:
    """The range of the distance that a stroke is lifted to. An end is infinite if it may not be lifted."""
    lens, (nearest, farthest) = strokes.lens, surface.distance
    found, least, most = touch(stroke, lens.perspective, x, y), math.inf, -math.inf
    for along in (found.least, found.most):  # how far its centre is behind the surface's plane
        (right, down), distance = offset_at(stroke, along, x, y), distance_at(stroke, lens.perspective, along)
        right, down = (abs(right), abs(down)) if surface.unsigned else (right, down)
        for corner in range(8):
            own = surface.distance[corner & 1]
            in_plane = surface.right[corner >> 1 & 1] * right + surface.down[corner >> 2] * down
            behind = distance - own - in_plane * (distance / own if lens.perspective else 1.0)
            least, most = min(least, behind), max(most, behind)
    narrow, least_allowed = _allowances(strokes, stroke, surface, 0)
    wide, most_allowed = _allowances(strokes, stroke, surface, 1)
    error = stroke.distance_error + 2 * DIAGONAL * stroke.box * (_size(surface.right, 1) + _size(surface.down, 1))
    return (
        math.inf if least - error > most_allowed else nearest - wide,
        farthest - narrow if most + error <= least_allowed else math.inf,
    )


@outline
def _over_triangle(
    strokes: Strokes, stroke: Any, triangle: Any, curved: bool, x: float, y: float
) -> tuple[float, float]:
    lens = strokes.lens
    depth, _, tie = depth_range(triangle, lens, x, y)
    if not tie > 0:  # seen edge-on, it may have any slope
        return -math.inf, math.inf
    error, distance = depth_error(triangle, lens, depth), _distance(lens, depth)
    per_depth = (lens.far - lens.near) * (distance**2 / (lens.near * lens.far) if lens.perspective else 1.0)
    margin, right, down = tie / lens.least_tie * per_depth, triangle.depth[0] * per_depth, triangle.depth[1] * per_depth
    # A slope is divided by how squarely the triangle faces the eye, as its margin is, and rounds as that does.
    share = 4 * margin / (margin_at(lens, distance, 0.0) / lens.thickness) + triangle.thinness * strokes.rounding
    share += 2 * error * per_depth / distance if lens.perspective else 0.0
    tilt = (share + triangle.distance_error * math.sqrt(1 / triangle.area)) * (
        abs(right) + abs(down) + sample_size(strokes, distance)
    )
    distances = _distance(lens, depth - error), _distance(lens, depth + error)
    surface = _Support(
        distances, (right - tilt, right + tilt), (down - tilt, down + tilt), (margin, margin), curved, False
    )
    return _ceiling(strokes, stroke, surface, x, y)


@inline
def _slope(lens: Lens, buffer: Array, row: int, column: int, down: int) -> tuple[float, float]:
    """The range of the gentler of the two sides'."""
    here, least, most = buffer[row, column], math.inf, math.inf
    near, far = _distance(lens, here.near), _distance(lens, here.far)
    for side in (-1, 1):
        y, x = row + side * down, column + side * (1 - down)
        if 0 <= y < buffer.shape[0] and 0 <= x < buffer.shape[1]:
            low, high = _distance(lens, buffer[y, x].near), _distance(lens, buffer[y, x].far)
            least = min(least, _size((low - far, high - near), 0) * (near / high if lens.perspective else 1.0))
            most = min(most, _size((low - far, high - near), 1) * (far / low if lens.perspective else 1.0))
    return (least, most) if most < math.inf else (0.0, 0.0)


@outline
def _ceilings(strokes: Strokes, surfaces: Surfaces, others: Array, candidate: Any) -> tuple[float, float]:
    """The same over the nearest of a pixel's triangles, `others`; the nearest opaque one; and the buffer."""
    lens, stroke = strokes.lens, strokes.records[candidate.triangle - strokes.first]
    x, y, least, nearest, opaque = candidate.x + 0.5, candidate.y + 0.5, math.inf, math.inf, math.inf
    for other in others:  # how far those two can be
        fragment = surfaces.seen[other.fragment]
        if fragment.may and fragment.must:
            nearest = min(nearest, fragment.far) if fragment.low[ALPHA] >= 0 else nearest
            opaque = min(opaque, fragment.far) if fragment.low[ALPHA] >= surfaces.opaque_alpha else opaque
    over_nearest, over_opaque = (
        -math.inf if nearest < math.inf else math.inf,
        -math.inf if opaque < math.inf else math.inf,
    )
    for other in others:
        fragment, triangle = surfaces.seen[other.fragment], surfaces.triangles[other.triangle]
        may_be_nearest = fragment.near <= nearest
        may_be_opaque = fragment.near <= opaque and not 0 <= fragment.high[ALPHA] < 2 * OPAQUE_SUPPORT - 1
        if fragment.may and (may_be_nearest or may_be_opaque):
            low, high = _over_triangle(strokes, stroke, triangle, surfaces.curved[triangle.mesh], x, y)
            least = min(least, low)
            over_nearest = max(over_nearest, high) if may_be_nearest else over_nearest
            over_opaque = max(over_opaque, high) if may_be_opaque else over_opaque
    most = min(over_nearest, over_opaque)
    buffer, row = surfaces.buffer, candidate.y - surfaces.buffer_top
    if len(buffer) and buffer[row, candidate.x].near < 1:
        stored = buffer[row, candidate.x]
        across, along = _slope(lens, buffer, row, candidate.x, 0), _slope(lens, buffer, row, candidate.x, 1)
        distances = _distance(lens, stored.near), _distance(lens, stored.far)
        low, high = _ceiling(strokes, stroke, _Support(distances, across, along, (0.0, 0.0), True, True), x, y)
        least, most = min(least, low), min(most, high if stored.far < 1 else math.inf)
    return least, most


def lift(strokes: Strokes, surfaces: Surfaces, candidates: Array, fragments: Array) -> None:
    """Bring forward the depth ranges of a band's strokes. A pixel's candidates have its triangles first."""
    _lift(strokes, surfaces, candidates, fragments, np.full(len(fragments), -1.0))


@bare_kernel
def _lift(strokes: Strokes, surfaces: Surfaces, candidates: Array, fragments: Array, farthest: Array) -> None:
    lens, begin, middle = strokes.lens, 0, 0
    for index in range(len(candidates)):
        candidate = candidates[index]
        if candidate.x != candidates[begin].x or candidate.y != candidates[begin].y:
            begin = middle = index
        if candidate.triangle < strokes.first:
            middle = index + 1
            continue
        stroke, fragment = strokes.records[candidate.triangle - strokes.first], fragments[candidate.fragment]
        if stroke.shape == SPHERE:
            continue
        least, most = _ceilings(strokes, surfaces, candidates[begin:middle], candidate)
        slack = lens.most_tie * margin_at(lens, _distance(lens, fragment.far), stroke.reach)
        farthest[candidate.fragment] = max(farthest[candidate.fragment], window_depth(lens, most + slack) + FLOAT64)
        if least < _distance(lens, fragment.far):
            fragment.near = min(fragment.near, max(window_depth(lens, least - slack) - FLOAT64, 0.0))
            fragment.twin, fragment.tie_near, fragment.tie_far = fragment.shape, np.inf, -np.inf
    for index in range(len(fragments)):
        fragment = fragments[index]
        if 0 <= farthest[index] < fragment.far:
            fragment.depth_error += fragment.far - farthest[index]  # `f.depth` is where it was
            fragment.far = farthest[index]
