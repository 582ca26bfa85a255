"""Each pixel's fragments, put in order and blended.

WIDTH neighbouring pixels make a group. A group has as many layers as its deepest pixel, and a layer is WIDTH
slots side by side, so one sorting network sorts the whole group with no branch that depends on the data.
"""

from typing import NamedTuple

import numpy as np

from ..jit import bare_kernel, inline, outline
from ..lanes import (
    WIDTH,
    Lanes,
    alphas,
    bits,
    convert,
    fma,
    four,
    gather_pixels,
    interleave,
    load,
    load_pixels_within,
    maximum,
    minimum,
    ramp,
    reinterpret,
    splat,
    store,
    store_within,
    unsigned,
    where,
)
from .arrays import Ints, Longs, Singles
from .pool import FragmentPool
from .scratch import Scratch
from .target import Target
from .visibility import NOBODY, VisibilityBuffer, shows

DEEP = 24  # layers, from which it pays to see whether they are nearly in order
CHUNK = 32 * WIDTH  # fragments whose keys are made together, and stay in the nearest cache
# A key puts fragments nearest first, and its high word is the bits of a depth. Its low word is a float a little above
# the margin, whose last bits are the fragment's place in the pool. So only keys need sorting, and they show what may
# tie. Once fragments are found to tie, the low word counts their triangles down instead.
LAST = 2**31 - 1
NEAREST = 2.0**-120  # the least depth in a key, with which it doesn't read as a denormal float64
EMPTY = 2**62 | 2**30  # the least key of an unused slot, whose depth and margin are 2


class Stacks(NamedTuple):
    """Layer n of pixel p is in the slot `starts[p // WIDTH] + n * WIDTH + p % WIDTH`."""

    counts: Ints  # for each pixel
    starts: Longs  # for each group
    keys: Longs  # for each slot
    fragments: Ints  # for each slot, its place in the pool

    def layer(self, pixels: Longs, layers: Longs | int) -> Ints:
        """The places in the pool of some layers of some pixels, which must have them."""
        return self.fragments.take(self.starts.take(pixels // WIDTH) + pixels % WIDTH + WIDTH * layers)


class _Unsorted(NamedTuple):
    """The pool's fragments on their way into stacks."""

    pixels: Ints  # (count,), room for each one's pixel, or -1 if an opaque fragment hides it
    ranks: Longs  # or empty
    keys: Longs  # room for a CHUNK
    cursors: Ints  # for each pixel, its next slot


def make_stacks(
    scratch: Scratch, pool: FragmentPool, count: int, target: Target, ranks: Longs | None, blend: int
) -> Stacks:
    """Sort the fragments that no opaque one hides, and lay the top `blend` of each stack over the target.

    They are sorted by depth, unless `ranks`, (count,), gives each one's place from the top. Fragments that tie in
    depth are given the same one in the pool, and the later triangle goes on top.
    """
    pixels = len(target.samples)
    counts, starts = scratch.array("counts", pixels, np.int32), scratch.array("starts", pixels // WIDTH, np.int64)
    shown, keys = scratch.array("shown", count, np.int32)[:count], scratch.array("chunk", CHUNK, np.int64)
    unsorted = _Unsorted(shown, keys[:0] if ranks is None else ranks, keys, scratch.array("cursors", pixels, np.int32))
    room = max(scratch.size("keys"), 2 * count)
    while True:
        stacks = Stacks(
            counts, starts, scratch.array("keys", room, np.int64), scratch.array("fragments", room, np.int32)
        )
        if (slots := _stack(pool, unsorted, target, stacks, blend)) <= room:
            return stacks
        room = 2 * slots


@bare_kernel
def _stack(pool: FragmentPool, unsorted: _Unsorted, target: Target, stacks: Stacks, blend: int) -> int:
    """Return how many slots are needed. If there aren't so many, nothing else is done."""
    pixels = pool.pixel[: len(unsorted.pixels)]
    if _has_opaque(target.visibility):
        pixels = unsorted.pixels
        _find_shown(pool, target.visibility, pixels)
    slots = _count(pixels, stacks, unsorted.cursors)
    if slots > len(stacks.keys) - WIDTH:
        return slots
    clear = len(pixels)  # unused slots hold this fragment
    store(pool.color, 4 * clear, four(0.0, 0.0, 0.0, 0.0))
    ranked, place_bits = len(unsorted.ranks) > 0, 1
    while place_bits < clear:
        place_bits = 2 * place_bits + 1
    for slot in range(0, slots, WIDTH):
        store(stacks.keys, slot, splat(EMPTY | clear))
    for slot in range(0, slots if ranked else 0, WIDTH):
        store(stacks.fragments, slot, splat(clear))
    for first in range(0, len(pixels), CHUNK):
        chunk = pixels[first : first + CHUNK]
        if ranked:
            _scatter(chunk, first, unsorted.ranks[first:], unsorted.cursors, stacks, True)
        else:
            _make_keys(pool, first, len(chunk), place_bits, unsorted.keys)
            _scatter(chunk, first, unsorted.keys, unsorted.cursors, stacks, False)
    for group in range((len(stacks.counts) - 1) // WIDTH):
        start, size = stacks.starts[group], stacks.starts[group + 1] - stacks.starts[group]
        if size:
            if size < DEEP * WIDTH or not _insert(stacks, start, size, ranked):
                _sort(stacks, start, size, ranked)
            if not ranked:
                _merge_ties(pool, stacks, start, size, place_bits)
            _blend(pool, stacks.fragments[start : start + min(size, blend * WIDTH)], target.samples, group * WIDTH)
    return slots


@inline
def _key(depth: Lanes, low: Lanes) -> Lanes:
    return convert(reinterpret(depth, np.int32), np.int64) << 32 | convert(low, np.int64)


@inline
def _has_opaque(visibility: VisibilityBuffer) -> bool:
    owned = 0
    for pixel in range(0, len(visibility.owner) - WIDTH, WIDTH):
        owned |= bits(load(visibility.owner, pixel) != NOBODY)
    return owned != 0


@inline
def _find_shown(pool: FragmentPool, visibility: VisibilityBuffer, pixels: Ints) -> None:
    for fragment in range(len(pixels)):
        place, triangle = unsigned(pool.pixel[fragment]), pool.triangle[fragment]
        is_open = visibility.owner[place] == NOBODY  # then the scan's own test still holds
        shown = is_open or shows(visibility, place, triangle, pool.depth[fragment], pool.margin[fragment])
        pixels[fragment] = place if shown else -1


@inline
def _count(pixels: Ints, stacks: Stacks, cursors: Ints) -> int:
    """Count each pixel's fragments, give each group its slots, and return their total."""
    counts, starts = stacks.counts, stacks.starts
    for pixel in range(len(counts)):
        counts[pixel] = 0
    for fragment in range(len(pixels)):
        if pixels[fragment] >= 0:
            counts[unsigned(pixels[fragment])] += 1
    groups = (len(counts) - 1) // WIDTH
    starts[0] = 0
    for group in range(groups):
        row = load(counts, group * WIDTH)
        deepest = row[0]
        for lane in range(1, WIDTH):
            deepest = max(deepest, row[lane])
        store(cursors, group * WIDTH, ramp() + starts[group])
        starts[group + 1] = starts[group] + deepest * WIDTH
    return int(starts[groups])


@inline
def _make_keys(pool: FragmentPool, first: int, count: int, place_bits: int, keys: Longs) -> None:
    for i in range(0, count, WIDTH):
        depth, margin = load(pool.depth, first + i), load(pool.margin, first + i)
        above = (reinterpret(minimum(maximum(margin, NEAREST), 1.0), np.int32) | place_bits) + 1
        store(keys, i, _key(maximum(depth - margin, NEAREST), above | (ramp() + (first + i))))


@inline
def _scatter(pixels: Ints, first: int, keys: Longs, cursors: Ints, stacks: Stacks, with_fragments: bool) -> None:
    """Put the keys of the fragments from `first` on into their pixels' next slots."""
    for i in range(len(pixels)):
        if pixels[i] >= 0:
            pixel = unsigned(pixels[i])
            slot = unsigned(cursors[pixel])
            cursors[pixel] = slot + WIDTH
            stacks.keys[slot] = keys[i]
            if with_fragments:
                stacks.fragments[slot] = first + i


@inline
def _insert(stacks: Stacks, start: int, slots: int, with_fragments: bool) -> bool:
    """Insertion sort, which is linear for fragments that came nearly in order. It gives up on others."""
    allowed = 2 * DEEP
    for newest in range(start + WIDTH, start + slots, WIDTH):
        slot, allowed = newest, allowed + 2
        while slot > start and bits(load(stacks.keys, slot) < load(stacks.keys, slot - WIDTH)):
            _exchange(stacks, slot - WIDTH, slot, with_fragments)
            slot, allowed = slot - WIDTH, allowed - 1
        if allowed < 0:
            return False
    return True


@inline
def _sort(stacks: Stacks, start: int, slots: int, with_fragments: bool) -> None:
    """Batcher's merge exchange (Knuth's algorithm 5.2.2M), with every index times WIDTH."""
    top = WIDTH
    while 2 * top < slots:
        top *= 2
    p = top if slots > WIDTH else 0
    while p >= WIDTH:
        q, r, distance = top, 0, p
        while q >= p:
            i = r
            while i + distance < slots:
                _exchange(stacks, start + i, start + i + distance, with_fragments)
                i += WIDTH
                i += (i & p) ^ r  # on to the next i whose bit p is r
            q, r, distance = q >> 1, p, q - p
        p >>= 1


@inline
def _exchange(stacks: Stacks, upper: int, lower: int, with_fragments: bool) -> None:
    keys, other_keys = load(stacks.keys, upper), load(stacks.keys, lower)
    if with_fragments:
        fragments, others = load(stacks.fragments, upper), load(stacks.fragments, lower)
        swap = other_keys < keys
        store(stacks.keys, upper, where(swap, other_keys, keys))
        store(stacks.keys, lower, where(swap, keys, other_keys))
        store(stacks.fragments, upper, where(swap, others, fragments))
        store(stacks.fragments, lower, where(swap, fragments, others))
    else:  # read as floats, these keys are in the same order, and AVX2 has a maximum only for those
        greater = reinterpret(maximum(reinterpret(keys, np.float64), reinterpret(other_keys, np.float64)), np.int64)
        store(stacks.keys, upper, keys ^ other_keys ^ greater)  # LLVM would make a minimum a slow masked store
        store(stacks.keys, lower, greater)


@inline
def _merge_ties(pool: FragmentPool, stacks: Stacks, start: int, slots: int, place_bits: int) -> None:
    """In a group that is sorted by the front of each margin, fill in the fragments, and order each run of ties."""
    first, tied, back = start, 0, splat(np.float32(-1))
    for slot in range(start, start + slots, WIDTH):
        keys = load(stacks.keys, slot)
        front, low = reinterpret(convert(keys >> 32, np.int32), np.float32), convert(keys, np.int32)
        store(stacks.fragments, slot, low & place_bits)
        meeting = bits((front <= back) & (front <= 1))
        back = fma(reinterpret(low, np.float32), 2.0, front)
        if tied and not meeting:
            _merge_run(pool, stacks, first, slot, tied)
        first, tied = (first, tied | meeting) if meeting else (slot, 0)
    if tied:
        _merge_run(pool, stacks, first, start + slots, tied)


@outline
def _merge_run(pool: FragmentPool, stacks: Stacks, start: int, stop: int, lanes: int) -> None:
    for lane in range(WIDTH):
        if lanes >> lane & 1:
            _merge_in_pixel(pool, stacks, start + lane, stop)
    _sort(stacks, start, stop - start, True)


@outline
def _merge_in_pixel(pool: FragmentPool, stacks: Stacks, slot: int, stop: int) -> None:
    """Of the fragments left, the one whose margin ends first ties with all whose margins have begun by then."""
    while slot < stop and stacks.keys[slot] < EMPTY:
        first, back, depth = slot, np.float32(np.inf), np.float32(0)
        while slot < stop and stacks.keys[slot] < EMPTY:
            own, margin = pool.depth[stacks.fragments[slot]], pool.margin[stacks.fragments[slot]]
            if own - margin > back:
                break
            if own + margin < back:
                back, depth = own + margin, own
            slot += WIDTH
        for member in range(first, slot, WIDTH):
            fragment = stacks.fragments[member]
            pool.depth[fragment], pool.margin[fragment] = depth, back - depth
            stacks.keys[member] = _key(splat(depth), LAST - splat(pool.triangle[fragment]))[0]


@inline
def _blend(pool: FragmentPool, fragments: Ints, samples: Singles, first: int) -> None:
    """Lay a group's layers, bottom first, over the samples from `first` on."""
    zero, one = splat(np.float32(0)), splat(np.float32(1))
    is_alpha = interleave(zero, zero, zero, one) > 0
    result = load_pixels_within(samples, 4 * first)
    for slot in range(len(fragments) - WIDTH, -1, -WIDTH):
        colors = gather_pixels(pool.color, load(fragments, slot))
        result = fma(result, 1.0 - alphas(colors), where(is_alpha, 1.0, colors) * alphas(colors))
    store_within(samples, 4 * first, result)
