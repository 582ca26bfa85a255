"""Each pixel's fragments, put in order and blended.

WIDTH neighbouring pixels make a group. A group has as many layers as its deepest pixel, and a layer is WIDTH
slots side by side, so one sorting network sorts the whole group with no branch that depends on the data.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import bare_kernel, inline
from ..lanes import (
    WIDTH,
    fma,
    four,
    interleave,
    load,
    load_pixel,
    minimum,
    splat,
    store,
    where,
)  # fmt: skip
from .arrays import Ints, Longs, Singles
from .pool import DROPPED, Pool, Scratch, key_of

EMPTY = 2**62  # the key of an unused slot


class Stacks(NamedTuple):
    """Layer n of pixel p is in the slot `starts[p // WIDTH] + n * WIDTH + p % WIDTH`."""

    counts: Ints  # for each pixel
    starts: Longs  # for each group
    keys: Longs  # for each slot
    fragments: Ints  # for each slot, its place in the pool

    def layer(self, pixels: Longs, layers: Longs | int) -> Ints:
        """The places in the pool of some layers of some pixels, which must have them."""
        return self.fragments.take(self.starts.take(pixels // WIDTH) + pixels % WIDTH + WIDTH * layers)


class Shaded(NamedTuple):
    """A batch after the surface passes."""

    colors: Singles  # (4, n + WIDTH)
    discarded_by: NDArray[np.int16]  # (n + WIDTH,), negative where it was kept
    solid: bool  # whether every fragment that is kept counts as opaque


@bare_kernel
def settle(shaded: Shaded, pool: Pool, start: int) -> None:
    """Put a batch's colours in the pool from `start` on. Clamp their alpha, and drop what is discarded or clear."""
    stride = shaded.colors.shape[1]
    for i in range(0, stride - WIDTH, WIDTH):
        red, green = load(shaded.colors, i), load(shaded.colors, i + stride)
        blue, alpha = load(shaded.colors, i + 2 * stride), load(shaded.colors, i + 3 * stride)
        kept = (alpha > 0) & (load(shaded.discarded_by, i) < 0)
        alpha = splat(np.float32(1)) if shaded.solid else minimum(alpha, 1.0)
        store(pool.color, 4 * (start + i), interleave(red, green, blue, alpha))
        store(pool.depth, start + i, where(kept, load(pool.depth, start + i), DROPPED))


@inline
def _key(pool: Pool, fragment: int) -> int:
    key: int = key_of(splat(pool.depth[fragment]), pool.triangle[fragment])[0]
    return key


@bare_kernel
def hide_behind(pool: Pool, start: int, stop: int, cover: Longs) -> None:
    """Bring the cover forward to each opaque fragment among start..stop."""
    for fragment in range(np.uint64(start), np.uint64(stop)):
        pixel = np.uint32(pool.pixel[fragment])
        key = _key(pool, fragment) | (0 if pool.color[fragment, 3] == 1 else EMPTY)
        cover[pixel] = min(cover[pixel], key)


def make_stacks(scratch: Scratch, pool: Pool, count: int, cover: Longs, ranks: Longs | None) -> Stacks:
    """Sort the fragments that the cover doesn't hide, top first.

    That is by depth, unless `ranks`, (count,), gives each fragment's place from the bottom.
    """
    pixels = len(cover) - WIDTH
    counts, starts = scratch.array("counts", pixels, np.int32), scratch.array("starts", pixels // WIDTH, np.int64)
    layer_of = scratch.array("layer_of", count, np.int32)[:count]
    counts[:] = 0
    slots = _count(pool, cover, layer_of, counts, starts)
    stacks = Stacks(counts, starts, scratch.array("keys", slots, np.int64), scratch.array("fragments", slots, np.int32))
    stacks.keys[:] = EMPTY
    _arrange(pool, layer_of, np.empty(0, np.int64) if ranks is None else ranks, stacks)
    return stacks


@bare_kernel
def _count(pool: Pool, cover: Longs, layer_of: Ints, counts: Ints, starts: Longs) -> int:
    """Give each fragment that shows a layer of its pixel and each group its slots, and return their total."""
    for fragment in range(len(layer_of)):
        pixel = np.uint32(pool.pixel[fragment])
        shows = _key(pool, fragment) <= cover[pixel]
        layer_of[fragment] = counts[pixel] if shows else -1
        counts[pixel] += shows
    groups = (len(counts) - 1) // WIDTH
    starts[0] = 0
    for group in range(groups):
        row = load(counts, group * WIDTH)
        deepest = row[0]
        for lane in range(1, WIDTH):
            deepest = max(deepest, row[lane])
        starts[group + 1] = starts[group] + deepest * WIDTH
    return int(starts[groups])


@bare_kernel
def _arrange(pool: Pool, layer_of: Ints, ranks: Longs, stacks: Stacks) -> None:
    for fragment in range(len(layer_of)):
        if layer_of[fragment] >= 0:
            pixel = np.int64(np.uint32(pool.pixel[fragment]))
            slot = np.uint64(stacks.starts[pixel // WIDTH] + layer_of[fragment] * WIDTH + pixel % WIDTH)
            stacks.keys[slot] = -ranks[fragment] if len(ranks) else _key(pool, fragment)
            stacks.fragments[slot] = fragment
    for group in range((len(stacks.counts) - 1) // WIDTH):
        _sort(stacks, stacks.starts[group], stacks.starts[group + 1] - stacks.starts[group])


@inline
def _sort(stacks: Stacks, start: int, slots: int) -> None:
    """Batcher's merge exchange (Knuth's algorithm 5.2.2M), with every index times WIDTH."""
    top = np.int64(WIDTH)
    while 2 * top < slots:
        top *= 2
    p = top if slots > WIDTH else 0
    while p >= WIDTH:
        q, r, distance = top, np.int64(0), p
        while q >= p:
            i = r
            while i + distance < slots:
                _exchange(stacks, start + i, start + i + distance)
                i += WIDTH
                i += (i & p) ^ r  # on to the next i whose bit p is r
            q, r, distance = q >> 1, p, q - p
        p >>= 1


@inline
def _exchange(stacks: Stacks, upper: int, lower: int) -> None:
    keys, other_keys = load(stacks.keys, upper), load(stacks.keys, lower)
    fragments, others = load(stacks.fragments, upper), load(stacks.fragments, lower)
    swap = other_keys < keys
    store(stacks.keys, upper, where(swap, other_keys, keys))
    store(stacks.keys, lower, where(swap, keys, other_keys))
    store(stacks.fragments, upper, where(swap, others, fragments))
    store(stacks.fragments, lower, where(swap, fragments, others))


@bare_kernel
def blend(stacks: Stacks, pool: Pool, limit: int, pixels: Singles) -> None:
    """Lay the top `limit` fragments of each stack, bottom first, over premultiplied (n, 4) pixels."""
    is_alpha = four(np.int32(0), 0, 0, 1) > 0
    for pixel in range(len(pixels)):
        layers = min(stacks.counts[pixel], limit)
        if layers > 0:
            top = stacks.starts[pixel // WIDTH] + pixel % WIDTH
            result = load_pixel(pixels, 4 * pixel)
            for slot in range(top + (layers - 1) * WIDTH, top - 1, -WIDTH):
                color = load_pixel(pool.color, 4 * stacks.fragments[np.uint64(slot)])
                result = fma(result, np.float32(1) - color[3], where(is_alpha, 1.0, color) * color[3])
            store(pixels, 4 * pixel, result)
