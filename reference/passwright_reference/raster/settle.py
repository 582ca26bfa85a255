"""What becomes of a batch once the surface passes have run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import bare_kernel, inline
from ..lanes import (
    WIDTH,
    Lanes,
    bit_count,
    bits,
    four,
    gather,
    gather_pixels,
    interleave,
    load,
    load_within,
    minimum,
    ramp,
    splat,
    store,
)
from .arrays import Ints, Singles
from .pool import ALL_LANES, SET_LANES, Pool, Target, key_of


class Shaded(NamedTuple):
    """A batch after the surface passes."""

    colors: Singles  # (4, n + WIDTH)
    discarded_by: NDArray[np.int16]  # (n,), negative where it was kept; or empty, if all were
    chosen: Ints  # (n + WIDTH,), room to work in
    solid: bool  # whether every fragment that is kept counts as opaque
    hides: bool  # whether what is behind an opaque fragment can be forgotten


@inline
def _kept(shaded: Shaded, i: int) -> tuple[Lanes, int]:
    """The final alpha of the fragments from i on, and a bit for each that is neither discarded nor clear."""
    size = shaded.colors.shape[1] - WIDTH
    alpha = load(shaded.colors, i + 3 * (size + WIDTH))
    kept = bits((alpha > 0) & (ramp() < size - i))
    if len(shaded.discarded_by):
        kept &= bits(load_within(shaded.discarded_by, i) < 0)
    return splat(np.float32(1)) if shaded.solid else minimum(alpha, 1.0), kept


@inline
def _lay_opaque(shaded: Shaded, pool: Pool, start: int, target: Target) -> None:
    colors, count = shaded.colors, np.int64(0)
    for i in range(0, colors.shape[1] - WIDTH, WIDTH):
        alpha, kept = _kept(shaded, i)
        opaque = kept & bits(alpha == 1)
        store(shaded.chosen, count, load(SET_LANES, WIDTH * opaque) + i)
        count += bit_count(opaque)
    for turn in range(count):
        i = np.int64(np.uint32(shaded.chosen[turn]))
        fragment = np.uint64(start + i)
        pixel, key = np.uint32(pool.pixel[fragment]), key_of(splat(pool.depth[fragment]), pool.triangle[fragment])[0]
        if key < target.cover[pixel]:
            target.cover[pixel] = key
            store(target.samples, 4 * pixel, four(colors[0, i], colors[1, i], colors[2, i], 1.0))


@bare_kernel
def settle(shaded: Shaded, pool: Pool, start: int, target: Target) -> int:
    """Sort out the batch that is in the pool from `start` on, and return the pool's new count.

    A fragment that is discarded or clear is dropped. One that hides goes straight onto the target, unless
    something there hides it. The rest stay in the pool, to be stacked.
    """
    if shaded.hides:
        _lay_opaque(shaded, pool, start, target)
        if shaded.solid:
            return start
    colors, stride, count = shaded.colors, shaded.colors.shape[1], start
    for i in range(0, stride - WIDTH, WIDTH):
        alpha, kept = _kept(shaded, i)
        kept &= bits(alpha < 1) if shaded.hides else ALL_LANES
        if not kept:
            continue
        pixels, depths, triangles = (
            load(pool.pixel, start + i),
            load(pool.depth, start + i),
            load(pool.triangle, start + i),
        )
        store(
            pool.color,
            4 * count,
            interleave(load(colors, i), load(colors, i + stride), load(colors, i + 2 * stride), alpha),
        )
        if kept != ALL_LANES:
            lanes = load(SET_LANES, WIDTH * kept)
            store(pool.color, 4 * count, gather_pixels(pool.color, lanes + count))
            lanes += start + i
            pixels, depths, triangles = (
                gather(pool.pixel, lanes),
                gather(pool.depth, lanes),
                gather(pool.triangle, lanes),
            )
        if kept != ALL_LANES or count != start + i:
            store(pool.pixel, count, pixels)
            store(pool.depth, count, depths)
            store(pool.triangle, count, triangles)
        count += bit_count(kept)
    return count
