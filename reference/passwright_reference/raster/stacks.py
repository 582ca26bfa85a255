"""Each pixel's fragments, put in order and blended.

WIDTH neighbouring pixels make a group. A group has as many layers as its deepest pixel, and a layer is WIDTH
slots side by side, so one sorting network sorts the whole group with no branch that depends on the data.
"""

from typing import NamedTuple

import numpy as np

from ..jit import bare_kernel, inline
from ..lanes import (
    WIDTH,
    alphas,
    convert,
    fma,
    gather_pixels,
    interleave,
    load,
    load_pixels_within,
    splat,
    store,
    store_within,
    where,
)
from .arrays import Ints, Longs, Singles
from .pool import Pool, key_of
from .scratch import Scratch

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


def make_stacks(scratch: Scratch, pool: Pool, count: int, cover: Longs, ranks: Longs | None) -> Stacks:
    """Sort the fragments that the cover doesn't hide, top first.

    That is by depth, unless `ranks`, (count,), gives each fragment's place from the bottom.
    """
    pixels = len(cover) - WIDTH
    counts, starts = scratch.array("counts", pixels, np.int32), scratch.array("starts", pixels // WIDTH, np.int64)
    keys, layer_of = scratch.array("order", count, np.int64), scratch.array("layer_of", count, np.int32)[:count]
    counts[:] = 0
    slots = _count(pool, cover, keys, layer_of, counts, starts)
    stacks = Stacks(counts, starts, scratch.array("keys", slots, np.int64), scratch.array("fragments", slots, np.int32))
    stacks.keys[:], stacks.fragments[:], pool.color[count] = EMPTY, count, 0  # unused slots hold a clear fragment
    _arrange(pool, layer_of, keys if ranks is None else -ranks, stacks)
    return stacks


@bare_kernel
def _count(pool: Pool, cover: Longs, keys: Longs, layer_of: Ints, counts: Ints, starts: Longs) -> int:
    """Give each fragment its key and, if it shows, a layer; give each group its slots, and return their total."""
    for i in range(0, len(layer_of), WIDTH):
        store(keys, i, key_of(load(pool.depth, i), convert(load(pool.triangle, i), np.int64)))
    for fragment in range(len(layer_of)):
        pixel, layer = np.uint32(pool.pixel[fragment]), -1
        if keys[fragment] < cover[pixel]:
            layer = counts[pixel]
            counts[pixel] = layer + 1
        layer_of[fragment] = layer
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
def _arrange(pool: Pool, layer_of: Ints, keys: Longs, stacks: Stacks) -> None:
    for fragment in range(len(layer_of)):
        if layer_of[fragment] >= 0:
            pixel = np.int64(np.uint32(pool.pixel[fragment]))
            slot = np.uint64(stacks.starts[pixel // WIDTH] + layer_of[fragment] * WIDTH + pixel % WIDTH)
            stacks.keys[slot] = keys[fragment]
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
    zero, one = splat(np.float32(0)), splat(np.float32(1))
    is_alpha = interleave(zero, zero, zero, one) > 0
    for group in range((len(pixels) + WIDTH - 1) // WIDTH):
        top, first = stacks.starts[group], group * WIDTH
        layers = min((stacks.starts[group + 1] - top) // WIDTH, limit)
        if layers == 0:
            continue
        result = load_pixels_within(pixels, 4 * first)
        for slot in range(top + (layers - 1) * WIDTH, top - 1, -WIDTH):
            colors = gather_pixels(pool.color, load(stacks.fragments, slot))
            result = fma(result, 1.0 - alphas(colors), where(is_alpha, 1.0, colors) * alphas(colors))
        store_within(pixels, 4 * first, result)
