"""A band's fragments, and the keys that order them."""

from typing import NamedTuple

import numpy as np

from ..jit import inline
from ..lanes import WIDTH, Lanes, bit_count, bits, convert, load, reinterpret
from .arrays import Ints, Singles
from .scratch import Scratch

ALL_LANES = 2**WIDTH - 1
#: For each mask, the lanes that are set in it, moved to the front.
SET_LANES = np.argsort(~np.arange(2**WIDTH)[:, None] >> np.arange(WIDTH) & 1, axis=1, kind="stable").astype(np.int32)

# A key orders fragments nearest first, and at equal depth the later triangle first. Its high word is the depth's
# bits, and its low word counts down from LAST by two for each triangle, which leaves the lowest bit for a flag.
LAST = 2**31 - 4
NO_TRIANGLE = LAST + 2
UNSHADED = 1  # the flag, in a key of the cover: its fragment is not in the pool yet


class Pool(NamedTuple):
    """Room for fragments. Kernels write whole lanes, so each array has WIDTH to spare."""

    pixel: Ints  # counted along the rows from the band's top left
    depth: Singles
    triangle: Ints
    color: Singles  # (n, 4), straight alpha, once shaded


class Batch(NamedTuple):
    """Fragments to shade together, with those of one triangle side by side. WIDTH triangles of -1 follow them."""

    pixel: Ints
    triangle: Ints
    size: int
    top: int  # the band's first row


def make_pool(scratch: Scratch, size: int, keep: int) -> Pool:
    """Room for at least `size` fragments, of which the first `keep` are those of the pool before."""
    size = max(size, scratch.size("pixel"))
    return Pool(
        scratch.array("pixel", size, np.int32, keep),
        scratch.array("depth", size, np.float32, keep),
        scratch.array("triangle", size, np.int32, keep),
        scratch.array("color", size, (np.float32, 4), keep),
    )


@inline
def key_of(depth: Lanes, triangle: Lanes) -> Lanes:
    """From float32 depths, and one int64 triangle or lanes of them."""
    return convert(reinterpret(depth, np.int32), np.int64) << 32 | (LAST - 2 * triangle)


@inline
def run_end(batch: Batch, index: int, first: int, stop: int) -> int:
    """Where the run of fragments from `index` on that are of the triangles first..stop ends."""
    while True:
        triangles = load(batch.triangle, index)
        inside = bits((triangles >= first) & (triangles < stop))
        if inside != ALL_LANES:
            return int(index + bit_count(inside & ~(inside + 1)))
        index += WIDTH
