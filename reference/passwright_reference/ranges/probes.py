"""Attributes at points of each candidate's error box, and the range of the colours shaded there.

Arrays of probes are (probes, candidates, ...), and `planes` are (channels, probes, candidates).
"""

import math
from typing import Any

import numpy as np

from ..jit import bare_kernel, inline, kernel
from ..lanes import prefetch
from .records import AHEAD, ALPHA, CHANNELS, PREMULTIPLIED, Array

RECENT = 2048  # triangles that `primitives_of` remembers


@inline
def weights_at(triangle: Any, x: float, y: float) -> tuple[float, float, float, float]:
    """The three perspective-correct weights at a point, and the sum that they were divided by."""
    edges = triangle.edges
    a = edges[0, 0] * x + edges[0, 1] * y + edges[0, 2]
    b = edges[1, 0] * x + edges[1, 1] * y + edges[1, 2]
    c = edges[2, 0] * x + edges[2, 1] * y + edges[2, 2]
    total = a + b + c
    return a / total, b / total, c / total, total


@inline
def _shift(triangle: Any, dx: float, dy: float) -> tuple[float, float]:
    """A point of the attributes' error box, from its place in −1..1. That of a long triangle lies along it."""
    if triangle.drift <= triangle.drift_across:
        return dx * triangle.drift, dy * triangle.drift
    ux, uy = triangle.axis[0], triangle.axis[1]
    turned = abs(ux) + abs(uy)  # so that it holds the upright box
    along, across = dx * triangle.drift * turned, dy * triangle.drift_across * turned
    return along * ux - across * uy, along * uy + across * ux


@inline
def _meets_horizon(triangle: Any, x: float, y: float) -> bool:
    """Whether the weights are 0/0 somewhere in the box."""
    edges = triangle.edges
    a, b = edges[0, 0] + edges[1, 0] + edges[2, 0], edges[0, 1] + edges[1, 1] + edges[2, 1]
    total = a * x + b * y + edges[0, 2] + edges[1, 2] + edges[2, 2]
    (x1, y1), (x2, y2) = _shift(triangle, 1.0, 0.0), _shift(triangle, 0.0, 1.0)
    return not abs(total) > abs(a * x1 + b * y1) + abs(a * x2 + b * y2)


@kernel
def place_probes(triangles: Array, candidates: Array, offsets: Array) -> tuple[Array, Array]:
    """The weights at `offsets`, (probes, 2) in −1..1, across each box; and which candidates are slivers.

    A pixel may see any part of a sliver. So its probes are spread between its vertices, and every fourth past them, by
    its `overshoot` or by a root of that.
    """
    weights = np.empty((len(offsets), len(candidates), 3))
    slivers = np.empty(len(candidates), np.bool_)
    for index in range(len(candidates)):
        triangle = triangles[candidates[index].triangle]
        x, y = candidates[index].x + 0.5, candidates[index].y + 0.5
        slivers[index] = triangle.winding == 0 or _meets_horizon(triangle, x, y)
        for probe in range(len(offsets)):
            dx, dy = offsets[probe, 0], offsets[probe, 1]
            if slivers[index]:
                a = (dx + 1) / 2
                b = (1 - a) * (dy + 1) / 2
                if probe % 4 == 3:
                    reach = max(triangle.overshoot, 1.0) ** (0.5 ** (probe // 4 % 5))
                    a, b = a + reach * (3 * a - 1), b + reach * (3 * b - 1)
                c = 1 - a - b
            else:
                dx, dy = _shift(triangle, dx, dy)
                a, b, c, _ = weights_at(triangle, x + dx, y + dy)
            weights[probe, index, 0], weights[probe, index, 1], weights[probe, index, 2] = a, b, c
    return weights, slivers


@kernel
def primitives_of(candidates: Array) -> tuple[Array, Array]:
    """The candidates' triangles, with few of them listed twice, and each candidate's place in that list."""
    primitives, places = np.empty(len(candidates), np.int64), np.empty(len(candidates), np.int64)
    recent, count = np.full(RECENT, -1, np.int64), 0
    for index in range(len(candidates)):
        triangle = candidates[index].triangle
        place = recent[triangle % RECENT]
        if place < 0 or primitives[place] != triangle:
            place = recent[triangle % RECENT] = count
            primitives[count], count = triangle, count + 1
        places[index] = place
    return primitives[:count], places


@kernel
def interpolate(weights: Array, places: Array, corners: Array, errors: Array, nudges: Array) -> Array:
    """The planes of an attribute, from the (primitives, 3, channels) `corners` at each candidate's place.

    Each value moves by its primitive's `errors` times its probe's `nudges`, both by channel.
    """
    planes = np.empty((corners.shape[2], len(weights), len(places)))
    for k in range(len(planes)):
        for probe in range(len(weights)):
            for index in range(len(places)):
                place, b, c = np.uint64(places[index]), weights[probe, index, 1], weights[probe, index, 2]
                first = corners[place, 0, k]
                value = first + b * (corners[place, 1, k] - first) + c * (corners[place, 2, k] - first)
                planes[k, probe, index] = value + errors[place, k] * nudges[probe, k]
    return planes


@kernel
def by_mesh(values: Array, meshes: Array, probes: int) -> Array:
    """The planes of (meshes, channels) `values`, for candidates of these `meshes`."""
    planes = np.empty((values.shape[1], probes, len(meshes)))
    for k in range(len(planes)):
        for probe in range(probes):
            for index in range(len(meshes)):
                planes[k, probe, index] = values[np.uint64(meshes[index]), k]
    return planes


@bare_kernel
def normalize(planes: Array) -> None:
    """Give vectors a length of 1. A zero vector becomes NaN."""
    for probe in range(planes.shape[1]):
        x, y, z = planes[0, probe], planes[1, probe], planes[2, probe]
        for index in range(len(x)):
            length = math.sqrt(x[index] ** 2 + y[index] ** 2 + z[index] ** 2)
            x[index], y[index], z[index] = x[index] / length, y[index] / length, z[index] / length


@kernel
def largest(corners: Array) -> Array:
    """The greatest size of each channel of (primitives, 3, channels) `corners`."""
    sizes = np.empty((len(corners), corners.shape[2]))
    for index in range(len(corners)):
        for k in range(corners.shape[2]):
            a, b, c = abs(corners[index, 0, k]), abs(corners[index, 1, k]), abs(corners[index, 2, k])
            sizes[index, k] = np.maximum(np.maximum(a, b), c)
    return sizes


@kernel
def multiply(planes: Array, chosen: Array, factors: Array) -> None:
    """Multiply the `chosen` candidates by (probes, chosen, channels) `factors`, which may have channels to spare."""
    for k in range(len(planes)):
        for probe in range(len(factors)):
            for index in range(len(chosen)):
                planes[k, probe, np.uint64(chosen[index])] *= factors[probe, index, k]


@kernel
def slopes(triangles: Array, candidates: Array, places: Array, corners: Array) -> tuple[Array, Array]:
    """The least and greatest size of an attribute's change over one pixel: (candidates, x or y, channels) each.

    Drivers take differences within a 2×2 quad. Any row or column of any quad that holds the pixel may be the one.
    """
    channels = corners.shape[2]
    least, most = np.empty((len(candidates), 2, channels)), np.empty((len(candidates), 2, channels))
    weights, grid = np.empty((9, 2)), np.empty(9)
    for index in range(len(candidates)):
        candidate, place = candidates[index], places[index]
        triangle = triangles[candidate.triangle]
        known, edges, first = triangle.winding != 0, triangle.edges, 0.0
        # The horizon of its plane moves with its attributes. On it, a driver's weights are 0/0.
        blur = triangle.drift * (
            abs(edges[0, 0] + edges[1, 0] + edges[2, 0]) + abs(edges[0, 1] + edges[1, 1] + edges[2, 1])
        )
        for cell in range(9):
            _, b, c, total = weights_at(triangle, candidate.x + cell % 3 - 0.5, candidate.y + cell // 3 - 0.5)
            weights[cell, 0], weights[cell, 1], first = b, c, first if cell else total
            known &= total * first > 0 and abs(total) > blur
        for k in range(channels):
            to_b, to_c = corners[place, 1, k] - corners[place, 0, k], corners[place, 2, k] - corners[place, 0, k]
            for cell in range(9):
                grid[cell] = weights[cell, 0] * to_b + weights[cell, 1] * to_c
            least_x = least_y = np.inf
            most_x = most_y = 0.0
            for pair in range(6):
                across, down = (
                    abs(grid[pair + pair // 2 + 1] - grid[pair + pair // 2]),
                    abs(grid[pair + 3] - grid[pair]),
                )
                least_x, most_x = min(least_x, across), max(most_x, across)
                least_y, most_y = min(least_y, down), max(most_y, down)
            # Moving the vertices tilts the attribute's plane, the more so the thinner the triangle.
            tilt = (most_x + most_y) * triangle.thinness / (1 - triangle.thinness)
            tilt = tilt if known and tilt < 1e30 else 1e30
            least[index, 0, k], least[index, 1, k] = max(0.0, least_x - tilt), max(0.0, least_y - tilt)
            most[index, 0, k], most[index, 1, k] = min(1e30, most_x + tilt), min(1e30, most_y + tilt)
    return least, most


@inline
def _allow_any_color(fragment: Any, ceiling: float) -> None:
    """For a reference that gives NaN or infinity. So wide a range counts as undecided."""
    fragment.may, fragment.must = True, False
    for channel in range(CHANNELS):
        fragment.low[channel] = min(fragment.low[channel], 0.0)
        fragment.high[channel] = 1.0 if channel == ALPHA else max(fragment.high[channel], ceiling, 1.0)


@inline
def _include(fragment: Any, channel: int, value: float) -> None:
    least, most, stored = fragment.low[channel], fragment.high[channel], np.float32(value)
    fragment.low[channel], fragment.high[channel] = (
        stored if stored < least else least,
        stored if stored > most else most,
    )


@bare_kernel
def widen(fragments: Array, meshes: Array, candidates: Array, planes: Array, kept: Array, slivers: Array) -> None:
    """Grow each candidate's fragment to hold the straight colours, in `planes`, of the probes that were `kept`.

    A sliver's probes are far apart. A driver may drop it or keep it between any two, so all of them count.
    """
    for index in range(len(candidates)):
        prefetch(fragments, candidates[min(index + AHEAD, len(candidates) - 1)].fragment)
        fragment, sliver, unknown = fragments[candidates[index].fragment], slivers[index], False
        for probe in range(len(kept)):
            red, green, blue = planes[0, probe, index], planes[1, probe, index], planes[2, probe, index]
            alpha = min(planes[ALPHA, probe, index], 1.0)
            dropped = not kept[probe, index] or alpha <= 0
            fragment.must &= not (dropped or sliver)
            if dropped and not sliver:
                continue
            if not math.isfinite(red + green + blue + planes[ALPHA, probe, index]):
                unknown = True
                continue
            fragment.may, alpha = True, alpha if alpha > 0 else 1.0
            _include(fragment, 0, red)
            _include(fragment, 1, green)
            _include(fragment, 2, blue)
            _include(fragment, ALPHA, alpha)
            _include(fragment, PREMULTIPLIED, red * alpha)
            _include(fragment, PREMULTIPLIED + 1, green * alpha)
            _include(fragment, PREMULTIPLIED + 2, blue * alpha)
        if unknown:
            _allow_any_color(fragment, float(meshes[fragment.mesh].ceiling))


@kernel
def stretch(fragments: Array, chosen: Array, share: float) -> None:
    """Add a share of its width to both ends of each chosen fragment's colour, as far as colours can go."""
    for index in chosen:
        fragment = fragments[index]
        for channel in range(CHANNELS if fragment.may else 0):
            least, most = fragment.low[channel], fragment.high[channel]
            extra = share * (most - least)
            fragment.low[channel] = max(least - extra, min(least, 0.0))
            fragment.high[channel] = min(most + extra, 1.0) if channel == ALPHA else most + extra
