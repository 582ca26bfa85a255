"""The band of the frame that is being drawn, and what it starts as."""

from typing import NamedTuple

import numpy as np

from ..jit import outline
from ..lanes import WIDTH, load_pixel, store
from .arrays import Doubles, Ints, Longs, Singles
from .clip import make_corners
from .pool import NO_TRIANGLE
from .scratch import Scratch


class Target(NamedTuple):
    top: int
    bottom: int
    samples: Singles  # (n, 4), premultiplied
    cover: Longs  # (n + WIDTH,): for each sample, the key behind which nothing shows
    corners: Doubles  # room for a triangle's outline
    spans: Ints  # (2, WIDTH), where the triangle starts and stops in each of some rows

    def depth(self) -> Singles:
        """The depth that each sample's key holds."""
        return (self.cover[:-WIDTH] >> 32).astype(np.int32).view(np.float32)


class Backdrop(NamedTuple):
    """What the whole frame holds before the draw."""

    pixels: Singles  # (height, width, 4)
    scale: int  # the samples that each pixel is wide and tall
    depth: Ints  # the bits of each sample's float32 depth, row after row; or empty, if all are 1


def make_target(scratch: Scratch, top: int, samples: Singles) -> Target:
    """For (rows, width, 4) `samples`."""
    rows, width, _ = samples.shape
    cover = scratch.array("cover", rows * width, np.int64)
    return Target(top, top + rows, samples.reshape(-1, 4), cover, make_corners(), np.empty((2, WIDTH), np.int32))


FAR = int(np.float32(1).view(np.int32))


@outline
def clear(target: Target, backdrop: Backdrop, width: int) -> None:
    """Start from the backdrop, with a cover that lets through all that is no deeper than it."""
    count, scale = len(target.samples), backdrop.scale
    for i in range(count + WIDTH):
        target.cover[i] = FAR << 32 | NO_TRIANGLE
    depth = backdrop.depth[target.top * width : target.bottom * width]
    for i in range(len(depth)):
        target.cover[i] = np.int64(depth[i]) << 32 | NO_TRIANGLE
    for row in range(target.top, target.bottom):
        source, start = row // scale * backdrop.pixels.shape[1], (row - target.top) * width
        for x in range(0, width, scale):
            color = load_pixel(backdrop.pixels, 4 * source)
            for i in range(start + x, start + min(x + scale, width)):
                store(target.samples, 4 * i, color)
            source += 1
