"""What a texture lookup may return."""

import math

import numpy as np

from ...jit import inline, outline
from . import records as r
from .affine import plain, store_result
from .atlas import CLAMP, REPEAT, RangeAtlas
from .floats import fits, nearest32
from .records import Array, Record

MOST_TEXELS = 256  # that are visited; a larger footprint may return anything in its level
WORK = (6, 2, 4)  # the shape of the scratch array: these rows, the low or high end, and the channel
LEAST, MOST, MEAN, FINER, COARSER, HULL = range(6)
NONE_LEAST, NONE_MOST = (math.inf,) * 4, (-math.inf,) * 4

Channels = tuple[float, float, float, float]


@inline
def _wrapped(index: int, size: int, mode: int) -> int:
    if mode == CLAMP or 0 <= index < size:
        return min(max(index, 0), size - 1)
    folded = index % (size if mode == REPEAT else 2 * size)
    return min(folded, 2 * size - 1 - folded)


@inline
def _axis(
    at: Record, size: int, border: int, offset: int, wrap: int, op: int, linear: bool, lane: Record
) -> tuple[float, float, float, float]:
    """The first and last texel that a coordinate may touch, and its middle and its radius in texels."""
    low, high = at.low + offset, at.high + offset
    if op != r.FETCH:
        inner, start = size - 2 * border, border + offset - 0.5
        low, high = at.low * inner + start, at.high * inner + start
        # Hardware rounds the coordinate even to pick texels, so near a border it may pick either.
        slack = 0.0 if linear else lane.filtering / 2
        if not (low == high and fits(low)):
            slack += 2 * lane.rounding * (min(max(-low, high), 1e30 if wrap != CLAMP else size) + 1)
        low, high = low - slack, high + slack
    if wrap == CLAMP or op == r.FETCH:
        low, high = min(max(low, -1.0), size - 1.0), min(max(high, -1.0), size - 1.0)
    if linear:
        return np.floor(low), np.ceil(high), (low + high) / 2, (high - low) / 2
    shift = 0.5 if op == r.SAMPLE else 0.0
    return np.floor(low + shift), np.floor(high + shift), 0.0, 0.0


@inline
def _texel(texels: Array, at: int, channels: int) -> Channels:
    """Channels that it lacks are 0, and alpha 1."""
    red = np.float64(texels[np.uint64(at)])
    green = np.float64(texels[np.uint64(at + 1)]) if channels > 1 else 0.0
    blue = np.float64(texels[np.uint64(at + 2)]) if channels > 2 else 0.0
    return red, green, blue, np.float64(texels[np.uint64(at + 3)]) if channels > 3 else 1.0


@inline
def _filter(
    step: Record, cells: Array, texture: Record, level: Record, linear: bool, texels: Array, work: Array, lane: Record
) -> bool:
    """Fill work[COARSER] for one level. Returns whether more than rounding made it wide.

    A bilinear sample moves by no more than its texels' spread for each texel that its coordinates move.
    """
    op, border, volume = step.op, texture.border, texture.volume != 0
    left, right, x, dx = _axis(cells[step.b], level.width, border, step.x, texture.wrap_x, op, linear, lane)
    bottom, top, y, dy = _axis(cells[step.c], level.height, border, step.y, texture.wrap_y, op, linear, lane)
    front = np.floor(min(max(cells[step.d].low, 0.0), level.layers - 1.0))
    back = np.floor(min(max(cells[step.d].high, 0.0), level.layers - 1.0))
    z = dz = 0.0
    if volume:
        front, back, z, dz = _axis(cells[step.d], level.layers, border, step.w, texture.wrap_y, op, linear, lane)
    count = (right - left + 1) * (top - bottom + 1) * (back - front + 1 if volume else 1.0)
    visited = count <= MOST_TEXELS and abs(left) + abs(bottom) + abs(front) < 1e15
    ends, reference = 1 if level.start[0] == level.start[1] and not step.z else 2, cells[step.f]
    for end in range(ends):
        # Tuples stay in registers.
        lows, highs, means = NONE_LEAST, NONE_MOST, (0.0, 0.0, 0.0, 0.0)
        for layer in range(int(front) if visited else 0, int(back) + 1 if visited else 0):
            last_line = (_wrapped(layer, level.layers, texture.wrap_y) + 1) * level.height - 1
            share = max(1 - abs(layer - z), 0.0) if volume else 1.0
            for row in range(int(bottom), int(top) + 1):
                line = last_line - _wrapped(row, level.height, texture.wrap_y)
                for column in range(int(left), int(right) + 1):
                    index = (line * level.width + _wrapped(column, level.width, texture.wrap_x)) * level.channels
                    weight = share * max(1 - abs(column - x), 0.0) * max(1 - abs(row - y), 0.0) if linear else 1.0
                    a, b, c, d = _texel(texels, level.start[end] + index, level.channels)
                    if step.z:  # a shadow sampler
                        depth = reference.low if end else reference.high
                        a, b, c, d = 1.0 * (depth <= a), 1.0 * (depth <= b), 1.0 * (depth <= c), 1.0 * (depth <= d)
                    lows = min(lows[0], a), min(lows[1], b), min(lows[2], c), min(lows[3], d)
                    highs = max(highs[0], a), max(highs[1], b), max(highs[2], c), max(highs[3], d)
                    means = means[0] + weight * a, means[1] + weight * b, means[2] + weight * c, means[3] + weight * d
        for k in range(4):
            work[LEAST, end, k], work[MOST, end, k], work[MEAN, end, k] = lows[k], highs[k], means[k]
    several = left < right or bottom < top or front < back
    if visited and ends == 1 and not several:
        for k in range(4):
            work[COARSER, 0, k] = work[COARSER, 1, k] = math.nan if math.isnan(work[MEAN, 0, k]) else work[MOST, 0, k]
        return False
    # Rounding moves a weight by no more than its distance from 0 or 1, so a texel's centre reads exactly.
    moved = dx + dy + dz
    off_centre = abs(x - np.rint(x)) + abs(y - np.rint(y)) + abs(z - np.rint(z)) + moved
    weights = min(lane.filtering * (1.5 if volume else 1.0), 2 * off_centre)  # `filtering` is for two axes
    blended = linear and (volume or front == back) and moved < 1 and several
    uncertain = not blended and several
    for end in range(2):
        for k in range(4):
            least, most = work[LEAST, min(end, ends - 1), k], work[MOST, min(end, ends - 1), k]
            mean = work[MEAN, min(end, ends - 1), k]
            value = most if end else least
            if not visited:
                value = float(end) if step.z else level.extremes[end, k]
            elif math.isnan(mean):
                value = mean
            elif blended and least < most:
                slack, error = (weights + moved) * (most - least), 4 * lane.rounding * max(-least, most)
                value = min(mean + slack, most) + error if end else max(mean - slack, least) - error
                if least >= 0:  # a + w·(b − a) may round past b, but not past 0 or 1
                    value = max(min(value, 1.0) if most <= 1 else value, 0.0)
                uncertain |= weights * (most - least) > r.SLIGHT
            work[COARSER, end, k] = value
            uncertain |= least - work[LEAST, 0, k] > r.SLIGHT
    return uncertain


@outline
def look_up(step: Record, cells: Array, atlas: RangeAtlas, work: Array, lane: Record) -> None:
    """Operands: the sampler, u, v, the layer or w, the level, and a shadow's reference. It writes four cells."""
    sampler, detail, unbound = cells[step.a], cells[step.e], len(atlas.textures) - 1
    texture = atlas.textures[int(sampler.low) if 0 <= sampler.low < unbound else unbound]
    flags = sampler.flags | cells[step.b].flags | cells[step.c].flags | cells[step.d].flags | cells[step.f].flags
    finest, coarsest, last = detail.low, detail.high, texture.levels - 1.0
    flags |= (detail.flags if last > 0 else 0) | (r.UNKNOWN if sampler.low != sampler.high else 0)
    if step.op == r.SAMPLE and not finest == coarsest == np.floor(finest):  # a level's weight is rounded too
        finest, coarsest = finest - lane.filtering, coarsest + lane.filtering
    magnified, minified = finest <= 0, coarsest > 0
    finest, coarsest = min(max(finest, 0.0), last), min(max(coarsest, 0.0), last)
    for k in range(4):
        work[HULL, 0, k], work[HULL, 1, k] = math.inf, -math.inf
    if step.op == r.SIZE:
        large, small = atlas.levels[texture.first + int(finest)], atlas.levels[texture.first + int(coarsest)]
        rim = 2 * texture.border
        work[HULL, 0, 0], work[HULL, 0, 1], work[HULL, 0, 2] = small.width - rim, small.height - rim, small.layers
        work[HULL, 1, 0], work[HULL, 1, 1], work[HULL, 1, 2] = large.width - rim, large.height - rim, large.layers
        work[HULL, 0, 3] = work[HULL, 1, 3] = texture.levels
    elif not flags & r.UNKNOWN:
        # Level −1 stands for magnification. Between two levels a sample is linear, so its extremes are at the ends.
        alike = texture.magnify_linear == texture.minify_linear
        first = int(finest) - (1 if magnified and not (alike and minified) else 0)
        for index in range(first, int(np.ceil(coarsest)) + 1 if minified else 0):
            linear = step.op == r.SAMPLE and (texture.magnify_linear if index < 0 else texture.minify_linear) != 0
            level = atlas.levels[texture.first + max(index, 0)]
            flags |= r.UNCERTAIN if _filter(step, cells, texture, level, linear, atlas.texels, work, lane) else 0
            if alike and last == 0:  # there is nothing to blend it with
                for k in range(4):
                    work[HULL, 0, k], work[HULL, 1, k] = work[COARSER, 0, k], work[COARSER, 1, k]
                    flags |= r.UNKNOWN if math.isnan(work[HULL, 0, k]) or math.isnan(work[HULL, 1, k]) else 0
                break
            near, far = max(finest - index + 1, 0.0), min(coarsest - index + 1, 1.0)
            for end in range(2):
                for k in range(4):
                    finer, coarser = work[FINER, end, k], work[COARSER, end, k]
                    work[FINER, end, k] = a = b = coarser
                    flags |= r.UNKNOWN if math.isnan(coarser) else 0
                    # llvmpipe picks the nearest texel by a rounded lerp, if the texture's other filter is linear.
                    size = 0.0 if alike or step.op != r.SAMPLE else max(-level.extremes[0, k], level.extremes[1, k])
                    if index > max(first, 0):
                        a, b = finer + near * (coarser - finer), finer + far * (coarser - finer)
                        size = max(size, max(abs(finer), abs(coarser)))
                        flags |= r.UNCERTAIN
                    elif 0 <= index < finest:
                        continue
                    value = max(a, b) + 2 * lane.rounding * size if end else min(a, b) - 2 * lane.rounding * size
                    value = max(value, 0.0) if min(a, b) >= 0 else value
                    work[HULL, end, k] = max(work[HULL, end, k], value) if end else min(work[HULL, end, k], value)
    for k in range(4):
        low, high = work[HULL, 0, k], work[HULL, 1, k]
        if lane.mode >= r.NEAREST:
            low = high = nearest32((low + high) / 2)
        store_result(cells[step.out + k], plain(low, high), sampler, sampler, flags, lane)
