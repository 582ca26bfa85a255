"""The images that steps make. A plain colour becomes an array only if something needs one."""

from typing import NamedTuple

import numpy as np

from ..types import Floats, Size, Vec4


class Plain(NamedTuple):
    """An image of one premultiplied colour."""

    color: Vec4
    size: Size


Source = Plain | Floats


def pixels_of(source: Source) -> Floats:
    """(height, width, 4) float32, which may be shared."""
    if isinstance(source, Plain):
        pixels = np.empty((*source.size[::-1], 4), np.float32)
        lay_out(source, source.size, slice(None), pixels)
        return pixels
    return source


def lay_out(source: Source, size: Size, rows: slice, samples: Floats) -> None:
    """Fill `samples` with some rows of `source` as it is at `size`, which is a whole multiple of its own."""
    if isinstance(source, Plain):
        _whole_pixels(samples)[...] = _whole_pixels(np.array(source.color, np.float32))
        return
    pixels = pixels_of(source)
    scale = size[0] // pixels.shape[1]
    part = _whole_pixels(pixels[rows.start // scale : rows.stop // scale])
    _whole_pixels(samples).reshape(len(part), scale, -1)[...] = (part.repeat(scale, 1) if scale > 1 else part)[:, None]


def _whole_pixels(pixels: Floats) -> Floats:
    """Each pixel as one element, since numpy is slow on rows of four."""
    return pixels.view(np.complex128)[..., 0]
