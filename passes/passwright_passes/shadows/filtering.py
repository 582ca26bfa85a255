"""The reference's weighted mean over each point's texels. It is a kernel, since in numpy it is most of a check."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw
from passwright_reference.jit import bare_kernel, inline, read_only

RADIUS = 2.5  # of the filter, in texels
TAPS = 5  # along each axis
GRAZING = 0.02  # the cosine below which a triangle counts as turned away from the light
BIAS, SLOPE_BIAS = 0.08, 0.02  # in texels, and for each unit of slope
# A texel that is within CONTACT texels of the triangle weighs up to this much more, which keeps light from under it.
CONTACT, CONTACT_WEIGHT = 12.0, 7.0


class ShadedPoints(NamedTuple):
    """A row for each point, as one map sees it. Lengths are in texels."""

    place: pw.Floats  # x and y from the middle of the map, and the height as the atlas holds it
    unit: pw.Floats  # of that height, for one texel
    lean: pw.Floats  # the x and y of its triangle's normal
    facing: pw.Floats  # the cosine between that normal and the light
    error: pw.Floats  # how far it may be off its triangle


def filtered(atlas: pw.Image, column: int, side: int, layers: int, points: ShadedPoints) -> pw.Floats:
    """(n, 3): the light that passes the map in this column of the atlas, which has a tile for each of its `layers`."""
    count, first = len(points.place), np.floor(points.place[:, :2] + side / 2).astype(np.intp) - TAPS // 2
    corners, texels, tile = first + np.array([column * side, 0]), atlas.fetched, side
    if texels is None:  # each point gets texels of its own, which lie side by side in a new atlas
        rows = (side * np.arange(layers + 1)[:, None] + np.arange(TAPS)).ravel()[::-1]
        offsets = np.stack(np.broadcast_arrays(np.arange(TAPS), rows[:, None, None]), axis=-1)
        texels, tile = atlas.fetch(corners[:, None] + offsets).reshape(len(rows), count * TAPS, 4), TAPS
        corners = np.column_stack([TAPS * np.arange(count), np.zeros(count, np.intp)])
    result, given = np.empty((count, 3)), ShadedPoints._make(read_only(each, np.float64) for each in points)
    _filter(read_only(texels), read_only(corners), tile, side, layers, given, result)
    return result


@inline
def _ramp(x: float) -> float:
    """From 0 to 1. NaN stays, for a texel of which the checker knows too little."""
    return 0.0 if x < 0 else (1.0 if x > 1 else x)


@inline
def _fetch(texels: pw.Floats, column: int, row: int) -> tuple[float, float, float, float]:
    """As `Image.fetch`."""
    y, x = np.uint64(max(len(texels) - 1 - max(row, 0), 0)), np.uint64(min(max(column, 0), texels.shape[1] - 1))
    return texels[y, x, 0], texels[y, x, 1], texels[y, x, 2], texels[y, x, 3]


@bare_kernel
def _filter(
    texels: pw.Floats, corners: NDArray[Any], tile: int, side: int, layers: int, points: ShadedPoints, out: pw.Floats
) -> None:
    """`corners` are each point's lowest left texel, and `tile` the rows from one layer to the next."""
    for i in range(len(out)):
        unit, facing, own = points.unit[i], points.facing[i], points.place[i, 2]
        lean_x, lean_y, away = points.lean[i, 0], points.lean[i, 1], facing < GRAZING
        slope_x, slope_y = (0.0, 0.0) if away else (-lean_x / facing, -lean_y / facing)
        steepness = abs(slope_x) + abs(slope_y)
        bias = BIAS + SLOPE_BIAS * steepness + points.error[i]
        u, v = points.place[i, 0] + side / 2, points.place[i, 1] + side / 2
        red = green = blue = total = 0.0
        for up in range(TAPS):
            row, y = corners[i, 1] + up, math.floor(v) + up - RADIUS + 1 - v
            for across in range(TAPS):
                column, x = corners[i, 0] + across, math.floor(u) + across - RADIUS + 1 - u
                texel = _fetch(texels, column, row)
                plane, height = slope_x * x + slope_y * y, (texel[0] - own) / unit
                weight, hidden = ((1 - (x / RADIUS) ** 2) * (1 - (y / RADIUS) ** 2)) ** 2, 0.0
                if not height - plane <= bias:
                    along_x, along_y = texel[1] / unit, texel[2] / unit
                    hidden = _ramp((height - np.maximum(plane, along_x * x + along_y * y)) / bias - 1)
                    # Smooth normals light a coarse mesh's triangles that are turned away. Their rim mustn't shade them.
                    hidden *= _ramp((along_x * lean_x + along_y * lean_y + 0.6) / 0.2) if away else 1.0
                    weight *= 1 + CONTACT_WEIGHT * hidden * _ramp(1 - (height - plane) / CONTACT)
                # Translucent layers have no slopes, so their own curve is allowed for instead.
                leeway = side / 8 + 4 / max(abs(facing), 1e-4) if away else (abs(x) + abs(y)) * (1 + steepness) / 4
                r = g = b = 1.0
                for layer in range(1, layers + 1):
                    texel = _fetch(texels, column, row + layer * tile)
                    excess = (texel[0] - own) / unit - plane - leeway
                    if excess <= bias:
                        break
                    behind = _ramp(excess / bias - 1)
                    r, g, b = r + behind * (texel[1] - r), g + behind * (texel[2] - g), b + behind * (texel[3] - b)
                passed, total = weight * (1 - hidden), total + weight
                red, green, blue = red + passed * r, green + passed * g, blue + passed * b
        out[i, 0], out[i, 1], out[i, 2] = red / total, green / total, blue / total
