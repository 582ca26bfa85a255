"""Nearest, bilinear and trilinear sampling, for WIDTH fragments at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, read_only
from ..lanes import (
    Lanes,
    bits,
    convert,
    floor,
    fma,
    gather,
    gather_pixels,
    maximum,
    minimum,
    reinterpret,
    splat,
    spread,
    where,
)  # fmt: skip
from .arrays import Ints, Singles

REPEAT, CLAMP, MIRROR = range(3)
WRAPS = {"repeat": REPEAT, "clamp": CLAMP, "mirror": MIRROR}

#: Where a texture is in the atlas, and how to sample it. With no `levels`, there is no texture.
TEXTURE = np.dtype(
    [(name, np.int32) for name in ("first_level", "levels", "width", "height", "nearest", "wrap_u", "wrap_v")]
)
NO_TEXTURE = (0,) * 7


class Atlas(NamedTuple):
    """Every level of every texture, end to end."""

    texels: Singles  # (n, 4), linear and premultiplied, each level's top row first
    starts: Ints  # of each level


def make_atlas(chains: Sequence[Sequence[Singles]]) -> Atlas:
    """From each texture's levels, of which each is half the size of the one before, rounded down."""
    for chain in chains:
        height, width, _ = chain[0].shape
        if any(level.shape != (max(height >> n, 1), max(width >> n, 1), 4) for n, level in enumerate(chain)):
            raise ValueError(f"mip levels must halve, but their shapes are {[level.shape for level in chain]}")
    levels = [level.reshape(-1, 4) for chain in chains for level in chain] or [np.zeros((1, 4), np.float32)]
    starts = np.cumsum([0, *map(len, levels)])
    if starts[-1] >= 2**31:
        raise OverflowError(f"{starts[-1]:,} texels are too many to draw")
    texels = levels[0] if len(levels) == 1 else np.concatenate(levels)
    return Atlas(read_only(texels, np.float32), starts.astype(np.int32))


@inline
def _fold(coordinate: Lanes, wrap: int) -> Lanes:
    """Into 0..1, whatever it was, NaN too: this is what keeps every read inside the level."""
    if wrap == REPEAT:
        coordinate = coordinate - floor(coordinate)
    elif wrap == MIRROR:
        coordinate = coordinate - 2.0 * floor(coordinate * 0.5)
        coordinate = minimum(coordinate, 2.0 - coordinate)
    return convert(minimum(maximum(coordinate, 0.0), 1.0), np.float32)


@inline
def _neighbours(coordinate: Lanes, size: Lanes, wrap: int) -> tuple[Lanes, Lanes, Lanes]:
    """The texels on either side of a folded coordinate, and the second one's weight for each channel."""
    position = fma(coordinate, convert(size, np.float32), -0.5)
    before = convert(floor(position), np.int32)
    last, repeats = size - 1, np.int32(wrap == REPEAT)
    first = where(before < 0, last * repeats, before)
    second = where(before >= last, last - last * repeats, before + 1)
    return first, second, spread(position - floor(position))


@inline
def _bilinear(atlas: Atlas, texture: Any, u: Lanes, v: Lanes, level: Lanes) -> Lanes:
    width, height = maximum(texture.width >> level, 1), maximum(texture.height >> level, 1)
    left, right, across = _neighbours(u, width, texture.wrap_u)
    below, above, up = _neighbours(v, height, texture.wrap_v)
    bottom_row = gather(atlas.starts, level + texture.first_level) + (height - 1) * width
    below, above = bottom_row - below * width, bottom_row - above * width
    a, b = gather_pixels(atlas.texels, below + left), gather_pixels(atlas.texels, below + right)
    c, d = gather_pixels(atlas.texels, above + left), gather_pixels(atlas.texels, above + right)
    lower, upper = fma(b - a, across, a), fma(d - c, across, c)
    return fma(upper - lower, up, lower)


@inline
def level_of_detail(footprint: Lanes) -> Lanes:
    """Half the base-2 logarithm of a squared length in texels: exact at powers of two, and within 1e-4."""
    pattern = reinterpret(convert(maximum(footprint, 1.0), np.float32), np.int32)
    rest = convert(pattern & (2**23 - 1), np.float32) * 2.0**-23
    bulge = fma(fma(rest, 0.0803073, -0.2366934), rest, 0.4380733)
    return (convert((pattern >> 23) - 127, np.float32) + fma(rest * (1.0 - rest), bulge, rest)) * 0.5


@inline
def sample(atlas: Atlas, texture: Any, u: Lanes, v: Lanes, detail: Lanes) -> Lanes:
    """Premultiplied pixels at float64 coordinates, and a float32 level of detail of 0 or more."""
    s, t = _fold(u, texture.wrap_u), _fold(v, texture.wrap_v)
    if texture.nearest:
        x = minimum(convert(s * texture.width, np.int32), texture.width - 1)
        y = minimum(convert(t * texture.height, np.int32), texture.height - 1)
        return gather_pixels(
            atlas.texels, (texture.height - 1 - y) * texture.width + x + atlas.starts[texture.first_level]
        )
    detail = minimum(detail, texture.levels - 1)
    level, between = convert(detail, np.int32), detail - floor(detail)
    texels, share = spread(splat(np.float32(0))), splat(np.float32(1))
    for _ in range(2 if bits(between > 0) else 1):
        texels = fma(_bilinear(atlas, texture, s, t, level) - texels, spread(share), texels)
        level, share = minimum(level + 1, texture.levels - 1), between
    return texels
