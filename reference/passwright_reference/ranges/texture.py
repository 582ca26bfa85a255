"""What texture filtering may return."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import bare_kernel, inline, kernel, outline
from .records import ALPHA, Array

REPEAT, CLAMP, MIRROR = range(3)
LOW, HIGH, EXACT = range(3)
SOLID = -1
MOST_TEXELS = 1024  # that are visited in one level; a larger footprint may return anything in the texture

Texel = tuple[float, float, float, float]


class FilteredTexture(NamedTuple):
    base: Array  # level 0's texels, (n, 4) float32, premultiplied, top row first. They are apart so as not to be copied
    codes: Array  # or, where `base` is empty, the same texels as uint8, in a quarter of the memory
    table: Array  # (256, 4) float32: what a code stands for in each channel
    premultiplies: bool  # whether the table's colour is yet to be multiplied by its alpha
    mips: Array  # the other levels' texels, end to end
    channels: tuple[int, int, int, int]  # of a texel, that give red, green, blue and alpha. An alpha of SOLID is 1
    levels: Array  # (levels, 3): the first texel, the width and the height
    wrap: tuple[int, int]
    nearest: bool  # where it is magnified, which with a single level is everywhere
    error: float  # of a filtered value, as a share of the spread of its four texels
    rounding: float  # of the filter's own arithmetic, as a share of the greatest texel
    extent: tuple[float, float]  # no texel is outside it, premultiplied or straight


@inline
def _wrapped(index: int, size: int, mode: int) -> int:
    if mode == CLAMP or 0 <= index < size:
        return min(max(index, 0), size - 1)
    if mode == REPEAT:
        return index % size
    folded = index % (2 * size)
    return min(folded, 2 * size - 1 - folded)


@inline
def _decoded(texture: FilteredTexture, index: int, channel: int) -> np.float32:
    value: np.float32 = texture.table[texture.codes[np.uint64(index), np.uint64(channel)], np.uint64(channel)]
    return value


@inline
def _texel(texture: FilteredTexture, level: int, index: int) -> Texel:
    red, green, blue, alpha = texture.channels
    if level or len(texture.base):
        texel = texture.mips[np.uint64(index)] if level else texture.base[np.uint64(index)]
        solid = np.float32(1) if alpha == SOLID else texel[np.uint64(alpha)]
        r, g, b = texel[np.uint64(red)], texel[np.uint64(green)], texel[np.uint64(blue)]
    else:
        solid = np.float32(1) if alpha == SOLID else _decoded(texture, index, alpha)
        r, g, b = _decoded(texture, index, red), _decoded(texture, index, green), _decoded(texture, index, blue)
        if texture.premultiplies:
            r, g, b = r * solid, g * solid, b * solid
    return np.float64(r), np.float64(g), np.float64(b), np.float64(solid)


@inline
def _widen(ends: Array, k: int, least: float, most: float) -> None:
    ends[LOW, k], ends[HIGH, k] = min(ends[LOW, k], least), max(ends[HIGH, k], most)


@inline
def _include_straight(texel: Texel, straight: Array) -> None:
    """Widen `straight` to a texel's straight colour."""
    red, green, blue, alpha = texel
    inverse = 1 / alpha
    if alpha > 0 or red != 0:
        _widen(straight, 0, red * inverse, red * inverse)
    if alpha > 0 or green != 0:
        _widen(straight, 1, green * inverse, green * inverse)
    if alpha > 0 or blue != 0:
        _widen(straight, 2, blue * inverse, blue * inverse)


@inline
def _mix(result: Array, k: int, values: Texel, weights: Texel, error: float) -> tuple[float, float]:
    """One channel of four texels, filtered. An `error` above 1 allows any of them. Returns their least and greatest."""
    a, b, c, d = values
    least, most = min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
    exact, slack = weights[0] * a + weights[1] * b + weights[2] * c + weights[3] * d, error * (most - least)
    result[LOW, k], result[HIGH, k], result[EXACT, k] = max(least, exact - slack), min(most, exact + slack), exact
    return least, most


@inline
def _filter(
    texture: FilteredTexture, level: int, nearest: bool, u: float, v: float, result: Array, straight: Array
) -> None:
    """Fill `result`, (LOW, HIGH or EXACT, 4), for one level, and widen `straight` to its texels' straight colours."""
    start, width, height = texture.levels[level, 0], texture.levels[level, 1], texture.levels[level, 2]
    x, y = u * width, v * height
    x, y = (x, y) if abs(x) + abs(y) < 1e15 else (0.0, 0.0)
    # Hardware rounds the coordinate even to pick one texel, so near a border it may pick either.
    reach = texture.error / 2 if nearest else 0.5
    left, bottom = math.floor(x - reach), math.floor(y - reach)
    right, top = (math.floor(x + reach), math.floor(y + reach)) if nearest else (left + 1, bottom + 1)
    across = float(math.floor(x) - left) if nearest else x - 0.5 - left
    up = float(math.floor(y) - bottom) if nearest else y - 0.5 - bottom
    left, right = _wrapped(left, width, texture.wrap[0]), _wrapped(right, width, texture.wrap[0])
    below = start + (height - 1 - _wrapped(bottom, height, texture.wrap[1])) * width
    above = start + (height - 1 - _wrapped(top, height, texture.wrap[1])) * width
    a, b = _texel(texture, level, below + left), _texel(texture, level, below + right)
    c, d = _texel(texture, level, above + left), _texel(texture, level, above + right)
    weights = (1 - across) * (1 - up), across * (1 - up), (1 - across) * up, across * up
    error = 2.0 if nearest else texture.error
    red = _mix(result, 0, (a[0], b[0], c[0], d[0]), weights, error)
    green = _mix(result, 1, (a[1], b[1], c[1], d[1]), weights, error)
    blue = _mix(result, 2, (a[2], b[2], c[2], d[2]), weights, error)
    if _mix(result, 3, (a[3], b[3], c[3], d[3]), weights, error) == (1.0, 1.0):  # they are straight already
        _widen(straight, 0, red[0], red[1])
        _widen(straight, 1, green[0], green[1])
        _widen(straight, 2, blue[0], blue[1])
        return
    _include_straight(a, straight)
    _include_straight(b, straight)
    _include_straight(c, straight)
    _include_straight(d, straight)


@inline
def _footprint(uvs: Array, index: int) -> tuple[float, float, float, float]:
    """The least and greatest u, and then v, of one candidate's probes."""
    left = right = uvs[0, index, 0]
    bottom = top = uvs[0, index, 1]
    for probe in range(1, len(uvs)):
        left, right = min(left, uvs[probe, index, 0]), max(right, uvs[probe, index, 0])
        bottom, top = min(bottom, uvs[probe, index, 1]), max(top, uvs[probe, index, 1])
    return left, right, bottom, top


@outline
def _scan(
    texture: FilteredTexture, level: int, box: tuple[float, float, float, float], hull: Array, straight: Array
) -> None:
    """Widen `hull` and `straight` to every texel of a level that a sample inside `box` can touch."""
    start, width, height = texture.levels[level, 0], texture.levels[level, 1], texture.levels[level, 2]
    left, right, bottom, top = 0, width - 1, 0, height - 1
    if (box[1] - box[0]) < 1 and abs(box[0]) < 1e9:
        left, right = math.floor(box[0] * width - 0.5), math.floor(box[1] * width + 0.5)
    if (box[3] - box[2]) < 1 and abs(box[2]) < 1e9:
        bottom, top = math.floor(box[2] * height - 0.5), math.floor(box[3] * height + 0.5)
    if (right - left + 1) * (top - bottom + 1) > MOST_TEXELS:
        for k in range(4):
            hull[LOW, k], hull[HIGH, k] = straight[LOW, k], straight[HIGH, k] = texture.extent
        return
    for y in range(bottom, top + 1):
        row = start + (height - 1 - _wrapped(y, height, texture.wrap[1])) * width
        for x in range(left, right + 1):
            texel = _texel(texture, level, row + _wrapped(x, width, texture.wrap[0]))
            _include_straight(texel, straight)
            for k in range(4):
                _widen(hull, k, texel[k], texel[k])


@kernel
def mip_ranges(least: Array, most: Array, size: tuple[int, int], error: float, ellipse_error: float) -> Array:
    """The range of mip levels, (n, 2), from the least and greatest slopes of the UVs, (n, x or y, u or v)."""
    details, (width, height) = np.empty((len(least), 2)), size
    for i in range(len(least)):
        a, b, c, d = least[i, 0, 0] * width, least[i, 0, 1] * height, least[i, 1, 0] * width, least[i, 1, 1] * height
        details[i, 0] = math.log2(max(a * a + b * b, c * c + d * d, 1e-18)) / 2 - error
        a, b, c, d = most[i, 0, 0] * width, most[i, 0, 1] * height, most[i, 1, 0] * width, most[i, 1, 1] * height
        longest = math.sqrt(max(a * a + b * b, c * c + d * d))
        # The slopes have lost their signs, which can only make this longer.
        major_axis = (math.sqrt((a + d) ** 2 + (b - c) ** 2) + math.sqrt((a - d) ** 2 + (b + c) ** 2)) / 2
        details[i, 1] = math.log2(max(max(longest, 1e-9) * 2.0**error, major_axis * 2.0**ellipse_error))
    return details


def sample(texture: FilteredTexture, uvs: Array, details: Array, picks: Array) -> Array:
    """Straight colours at (probes, candidates, 2) `uvs`, anywhere in each candidate's range of mip levels.

    `picks`, (probes, 4) in −1..1, say by channel how far toward the least or greatest result each probe goes.
    """
    colors = np.zeros((uvs.shape[0], uvs.shape[1], 4))
    _sample(texture, uvs, details, picks, np.empty((len(texture.levels) + 2, 3, 4)), colors)
    return colors


@inline
def _filter_levels(
    texture: FilteredTexture, u: float, v: float, finest: float, coarsest: float, scratch: Array
) -> None:
    """Widen the last two rows of `scratch`, the hull and the straight colours, to a sample at any level in a range."""
    filtered, hull, straight = scratch, scratch[-2], scratch[-1]
    first, final = math.floor(finest), math.ceil(coarsest)
    # A range that spans the change from magnified to minified allows the result of either filter.
    if (texture.nearest and finest == 0) or coarsest == 0:
        _filter(texture, 0, texture.nearest, u, v, hull, straight)
    if coarsest == 0:
        return
    for level in range(first, final + 1):
        _filter(texture, level, False, u, v, filtered[level], straight)
    # Between two levels the result is linear, so its extremes are at the ends and at whole levels.
    for stop in range(first, final + 2):
        detail = min(max(stop, finest), coarsest) if stop <= final else (finest + coarsest) / 2
        finer, coarser = filtered[math.floor(detail)], filtered[math.ceil(detail)]
        part = detail - math.floor(detail)
        for k in range(4):
            hull[LOW, k] = min(hull[LOW, k], finer[LOW, k] + part * (coarser[LOW, k] - finer[LOW, k]))
            hull[HIGH, k] = max(hull[HIGH, k], finer[HIGH, k] + part * (coarser[HIGH, k] - finer[HIGH, k]))
            hull[EXACT, k] = finer[EXACT, k] + part * (coarser[EXACT, k] - finer[EXACT, k])


@bare_kernel
def _sample(texture: FilteredTexture, uvs: Array, details: Array, picks: Array, scratch: Array, colors: Array) -> None:
    last, hull, straight = len(texture.levels) - 1, scratch[-2], scratch[-1]
    for index in range(uvs.shape[1]):
        finest, coarsest = min(max(details[index, 0], 0.0), last), min(max(details[index, 1], 0.0), last)
        first, box = math.floor(finest), _footprint(uvs, index)
        # In texels. Probes that are more than one apart can step over some, so then every texel between them counts.
        spread = (box[1] - box[0]) * texture.levels[first, 1] + (box[3] - box[2]) * texture.levels[first, 2]
        for probe in range(len(uvs)):
            if probe == 0 or 0 < spread <= 1:
                for k in range(4):
                    hull[LOW, k] = straight[LOW, k] = np.inf
                    hull[HIGH, k] = straight[HIGH, k] = -np.inf
                if spread <= 1:
                    _filter_levels(texture, uvs[probe, index, 0], uvs[probe, index, 1], finest, coarsest, scratch)
                else:
                    for level in range(math.ceil(coarsest), first - 1, -1):
                        _scan(texture, level, box, hull, straight)
                    for k in range(4):
                        hull[EXACT, k] = (hull[LOW, k] + hull[HIGH, k]) / 2
            color = colors[probe, index]
            for k in range(4):
                pick = picks[probe, k]
                color[k] = (1 - abs(pick)) * hull[EXACT, k] + abs(pick) * hull[HIGH if pick > 0 else LOW, k]
            # All channels share their weights, so the straight colour is a mean of the texels' own. But beside a clear
            # texel, a + w·(b − a) cancels. Colour over alpha then errs by a rounding over the least alpha in the box,
            # up to all of itself where one step of float32 remains.
            least_alpha = max(hull[EXACT, ALPHA] - spread, texture.rounding)
            noise = texture.rounding / least_alpha if hull[LOW, ALPHA] <= 0 else 0.0
            for k in range(ALPHA):
                least, most = straight[LOW, k], straight[HIGH, k]
                mean = min(max(color[k] / color[ALPHA], least - noise * abs(least)), most + noise * abs(most))
                color[k] = mean if color[ALPHA] > 0 else 0.0


@inline
def _position(coordinate: float, size: int, snap: float) -> float:
    """In texels from the first one's centre."""
    position = min(max(coordinate * size - 0.5, 0.0), size - 1.0)
    centre = float(math.floor(position + 0.5))
    return centre if abs(position - centre) < snap * size else position


@kernel
def sample_image(pixels: Array, uvs: Array, error: float, picks: Array, snap: float) -> Array:
    """Clamped bilinear samples of a float64 picture at (n, 2) `uvs`, each off by (n, 4) `picks` of its error.

    Rounding moves a weight by no more than its distance from 0 or 1, so a texel's centre reads exactly. So does
    a coordinate within `snap` of one. With no `error`, `picks` isn't read.
    """
    height, width = pixels.shape[:2]
    colors = np.empty((len(uvs), 4))
    for index in range(len(uvs)):
        if math.isnan(uvs[index, 0] + uvs[index, 1]):
            for k in range(4):
                colors[index, k] = np.nan
            continue
        x, y = _position(uvs[index, 0], width, snap), _position(1 - uvs[index, 1], height, snap)
        across, down = x - int(x), y - int(y)
        left, right = np.uint64(int(x)), np.uint64(min(int(x) + 1, width - 1))
        top, bottom = np.uint64(int(y)), np.uint64(min(int(y) + 1, height - 1))
        for k in range(4):
            a, b, c, d = pixels[top, left, k], pixels[top, right, k], pixels[bottom, left, k], pixels[bottom, right, k]
            upper, lower = a + across * (b - a), c + across * (d - c)
            colors[index, k] = upper + down * (lower - upper)
        share = min(error, 2 * (min(across, 1 - across) + min(down, 1 - down)))
        for k in range(4 if error else 0):
            a, b, c, d = pixels[top, left, k], pixels[top, right, k], pixels[bottom, left, k], pixels[bottom, right, k]
            least, most = min(a, b, c, d), max(a, b, c, d)
            colors[index, k] = min(max(colors[index, k] + picks[index, k] * share * (most - least), least), most)
    return colors
