"""A band's fragments, and what they are drawn on."""

from typing import NamedTuple

import numpy as np

from ..jit import inline
from ..lanes import WIDTH, Lanes, bit_count, bits, convert, load, reinterpret
from .arrays import Doubles, Ints, Longs, Singles
from .clip import make_corners
from .scratch import Scratch

ALL_LANES = 2**WIDTH - 1
#: For each mask, the lanes that are set in it, moved to the front.
SET_LANES = np.argsort(~np.arange(2**WIDTH)[:, None] >> np.arange(WIDTH) & 1, axis=1, kind="stable").astype(np.int32)

# A key orders fragments nearest first, and at equal depth the later triangle first. Its high word is the depth's
# bits, and its low word counts down from LAST by two for each triangle, which leaves the lowest bit for a flag.
LAST = 2**31 - 4
NO_TRIANGLE = LAST + 2
FAR_KEY = int(np.float32(1).view(np.int32)) << 32 | NO_TRIANGLE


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


class Target(NamedTuple):
    """A band being drawn."""

    top: int
    bottom: int
    samples: Singles  # (n, 4), premultiplied
    cover: Longs  # for each sample, the key behind which nothing shows
    corners: Doubles  # room for a triangle's outline
    spans: Ints  # (2, WIDTH), where the triangle starts and stops in each of some rows


def make_pool(scratch: Scratch, size: int, keep: int) -> Pool:
    """Room for `size` fragments, of which the first `keep` are those of the pool before."""
    return Pool(
        scratch.array("pixel", size, np.int32, keep),
        scratch.array("depth", size, np.float32, keep),
        scratch.array("triangle", size, np.int32, keep),
        scratch.array("color", size, (np.float32, 4), keep),
    )


def make_target(scratch: Scratch, top: int, samples: Singles, depth: Singles | None) -> Target:
    """For (rows, width, 4) `samples`, on which all that is no deeper than `depth` shows."""
    rows, width, _ = samples.shape
    cover = scratch.array("cover", rows * width, np.int64)
    cover[:] = FAR_KEY
    if depth is not None:
        cover[:-WIDTH] = depth.reshape(-1).view(np.int32).astype(np.int64) << 32 | NO_TRIANGLE
    return Target(top, top + rows, samples.reshape(-1, 4), cover, make_corners(), np.empty((2, WIDTH), np.int32))


def depth_of(cover: Longs) -> Singles:
    """The depth that each sample's key holds."""
    return (cover[:-WIDTH] >> 32).astype(np.int32).view(np.float32)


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
