"""A band's fragments, and the memory that a thread reuses from band to band."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..jit import inline
from ..lanes import WIDTH, Lanes, bit_count, bits, convert, load, reinterpret
from .arrays import Ints, Longs, Singles

DROPPED = 2.0  # the depth of a fragment that the surface passes removed: it fails every depth test

# A key orders fragments nearest first, and at equal depth the later triangle first. Its high word is the depth's
# bits, and its low word counts down from LAST by two for each triangle, which leaves the lowest bit for a flag.
LAST = 2**31 - 4
NO_TRIANGLE = LAST + 2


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


class Scratch:
    """Named arrays that grow as needed. Fresh memory would cost a page fault for every few hundred fragments."""

    def __init__(self) -> None:
        self._arrays: dict[str, NDArray[Any]] = {}

    def array(self, name: str, size: int, dtype: DTypeLike, keep: int = 0) -> NDArray[Any]:
        """`size` elements and WIDTH to spare. The first `keep` are as they were left."""
        old = self._arrays.get(name)
        if old is None or len(old) < size + WIDTH:
            self._arrays[name] = np.empty(size + size // 2 + WIDTH, dtype)
            if old is not None:
                self._arrays[name][:keep] = old[:keep]
        return self._arrays[name][: size + WIDTH]

    def pool(self, size: int, keep: int) -> Pool:
        return Pool(
            self.array("pixel", size, np.int32, keep),
            self.array("depth", size, np.float32, keep),
            self.array("triangle", size, np.int32, keep),
            self.array("color", size, (np.float32, 4), keep),
        )


def make_cover(scratch: Scratch, pixels: int, depth: Singles | None) -> Longs:
    """For each pixel, the key behind which nothing shows. At first, all that is no deeper than `depth` shows."""
    cover = scratch.array("cover", pixels, np.int64)
    cover[:] = int(np.float32(1).view(np.int32)) << 32 | NO_TRIANGLE
    if depth is not None:
        cover[:pixels] = depth.reshape(-1).view(np.int32).astype(np.int64) << 32 | NO_TRIANGLE
    return cover


@inline
def key_of(depth: Lanes, triangle: Lanes) -> Lanes:
    """From float32 depths, and one int64 triangle or lanes of them."""
    return convert(reinterpret(depth, np.int32), np.int64) << 32 | (LAST - 2 * triangle)


@inline
def run_length(batch: Batch, index: int, first: int, stop: int) -> int:
    """How many of the WIDTH fragments from `index` on are in a row from the triangles first..stop."""
    triangles = load(batch.triangle, index)
    inside = bits((triangles >= first) & (triangles < stop))
    length: int = bit_count(inside & ~(inside + 1))
    return length
