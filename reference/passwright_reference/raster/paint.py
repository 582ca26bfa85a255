"""A fragment's first colour: the mesh's, times its vertices', times its texture's."""

from typing import Any, NamedTuple

import numpy as np

from ..jit import bare_kernel, inline
from ..lanes import WIDTH, Lanes, channel, convert, floor, fma, four, maximum, minimum, splat, store, where
from .arrays import Records, Singles
from .interpolate import at_corners
from .planes import Planes, extrapolated, mix, planes_of, samples_of, weights
from .pool import Batch, run_length
from .project import Screen
from .soup import MESH, Attribute, Soup
from .texture import Atlas, level_of_detail, sample

BLEND, OPAQUE, MASK = range(3)
ALPHA_MODES = {"blend": BLEND, "opaque": OPAQUE, "mask": MASK}

#: A mesh's colour with straight alpha, and what becomes of that alpha.
MATERIAL = np.dtype([*((name, np.float32) for name in ("red", "green", "blue", "alpha", "cutoff")), ("mode", np.int32)])


class Palette(NamedTuple):
    """What each mesh is painted with."""

    materials: Records  # MATERIAL
    textures: Records  # TEXTURE
    atlas: Atlas
    colors: Attribute
    uvs: Attribute


def paint(soup: Soup, screen: Screen, batch: Batch, palette: Palette) -> Singles:
    """(4, n + WIDTH): a row for each channel, with straight alpha."""
    colors = np.empty((4, batch.size + WIDTH), np.float32)
    _paint(screen, soup.first_triangle, batch, palette, colors)
    return colors


@inline
def _vertex_color(values: Lanes, second: Lanes, third: Lanes) -> Lanes:
    """Never outside the vertices' own values, as it could be where snapping has moved an edge."""
    a, b, c = values[0], values[1], values[2]
    low, high = minimum(minimum(splat(a), b), c), maximum(maximum(splat(a), b), c)
    return convert(minimum(maximum(mix(values, second, third), low), high), np.float32)


@inline
def _footprint(planes: Planes, x: Lanes, y: Lanes, us: Lanes, vs: Lanes, texture: Any, u: Lanes, v: Lanes) -> Lanes:
    """The squared distance, in texels, from (u, v) to the coordinates at another sample."""
    second, third = extrapolated(planes, x, y)
    across, up = (mix(us, second, third) - u) * texture.width, (mix(vs, second, third) - v) * texture.height
    return fma(across, across, up * up)


@inline
def _partner(coordinate: Lanes) -> Lanes:
    """The other coordinate of a 2×2 quad, across which GPUs take differences."""
    return 4.0 * floor(coordinate * 0.5) + 1.0 - coordinate


@bare_kernel
def _paint(screen: Screen, first_triangle: Any, batch: Batch, palette: Palette, colors: Singles) -> None:
    index, stride = np.int64(0), colors.shape[1]
    while index < batch.size:
        triangle = np.int64(np.uint32(batch.triangle[index]))
        mesh = np.uint32(screen.triangles[triangle, MESH])
        material, texture = palette.materials[mesh], palette.textures[mesh]
        varies = texture.levels > 0 or palette.colors.present[mesh]
        first, stop = (triangle, triangle + 1) if varies else (first_triangle[mesh], first_triangle[mesh + 1])
        planes = planes_of(screen, triangle)
        us = vs = four(0.0, 0.0, 0.0, 0.0)
        if texture.levels > 0 and palette.uvs.present[mesh]:
            us, vs = at_corners(screen, triangle, palette.uvs, 0), at_corners(screen, triangle, palette.uvs, 1)
        while first <= batch.triangle[index] < stop:
            red, green, blue = splat(material.red), splat(material.green), splat(material.blue)
            alpha = splat(material.alpha)
            if varies:
                x, y = samples_of(batch, index, screen.width)
                second, third = weights(planes, x, y)
                if palette.colors.present[mesh]:
                    red *= _vertex_color(at_corners(screen, triangle, palette.colors, 0), second, third)
                    green *= _vertex_color(at_corners(screen, triangle, palette.colors, 1), second, third)
                    blue *= _vertex_color(at_corners(screen, triangle, palette.colors, 2), second, third)
                    alpha *= _vertex_color(at_corners(screen, triangle, palette.colors, 3), second, third)
                if texture.levels > 0:
                    u, v, footprint = mix(us, second, third), mix(vs, second, third), splat(0.0)
                    if texture.levels > 1:
                        other_y = (screen.height - 1) - _partner((screen.height - 1) - y)  # quads start at the bottom
                        footprint = maximum(
                            _footprint(planes, _partner(x), y, us, vs, texture, u, v),
                            _footprint(planes, x, other_y, us, vs, texture, u, v),
                        )
                    texels = sample(palette.atlas, texture, u, v, level_of_detail(footprint))
                    opacity = channel(texels, 3)
                    straighten = where(opacity > 1e-30, 1.0 / opacity, 0.0)
                    red, green = red * channel(texels, 0) * straighten, green * channel(texels, 1) * straighten
                    blue, alpha = blue * channel(texels, 2) * straighten, alpha * opacity
            if material.mode != BLEND:
                cutoff = material.cutoff if material.mode == MASK else np.float32(-np.inf)
                alpha = where(alpha < cutoff, 0.0, splat(np.float32(1)))
            store(colors, index, red)
            store(colors, index + stride, green)
            store(colors, index + 2 * stride, blue)
            store(colors, index + 3 * stride, alpha)
            index += run_length(batch, index, first, stop)
