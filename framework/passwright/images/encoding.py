"""Between the two forms of a picture: integers in sRGB with straight alpha, and linear premultiplied floats.

All in numpy, so that reading and saving never wait for numba.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.threads import each, pieces, shares

from ..core import limits
from ..core.color import linear_to_srgb, srgb_to_linear
from ..core.errors import PasswrightError
from ..core.types import Bytes, Floats

Pixels = NDArray[np.float32]

_COPY = 2**21  # bytes that take longer to copy than a thread takes to wake
_BAND = 2**15  # pixels: a band and its temporaries stay in a core's own cache


def in_bands(work: Callable[[slice], object], height: int, width: int) -> None:
    """Call `work` on each band of rows, on all cores."""
    each(work, pieces(height, max(1, _BAND // width)))


def require_shape(shape: tuple[int, ...]) -> None:
    """Refuse a shape that is no picture's, or is past the limits."""
    if len(shape) != 2 and not (len(shape) == 3 and 1 <= shape[2] <= 4):
        raise PasswrightError(f"a picture is (height, width) or (height, width, 1 to 4 channels), not {shape}")
    limits.require_size("picture", shape[1], shape[0])


def copied(array: NDArray[Any]) -> NDArray[Any]:
    """A C-contiguous copy of a picture, made on all cores."""
    copy = np.empty(array.shape, array.dtype)
    height = len(array)
    each(lambda rows: np.copyto(copy[rows], array[rows]), shares(height, height, 1 if copy.nbytes > _COPY else height))
    return copy


def as_rgba(array: NDArray[Any]) -> NDArray[Any]:
    """A copy with four channels, as uint8, uint16 or float32, from grey, grey and alpha, RGB or RGBA."""
    require_shape(array.shape)
    array = array[..., None] if array.ndim == 2 else array
    rgba = np.empty((*array.shape[:2], 4), _held_as(array.dtype))
    channels = array.shape[2]
    solid = 1 if rgba.dtype.kind == "f" else np.iinfo(rgba.dtype).max

    @np.errstate(over="ignore", invalid="ignore")
    def band(rows: slice) -> None:
        if channels == 4:
            rgba[rows] = array[rows]
            return
        # A channel at a time: numpy is slow when the innermost loop has three turns.
        for channel in range(3):
            rgba[rows, :, channel] = array[rows, :, channel if channels == 3 else 0]
        rgba[rows, :, 3] = array[rows, :, 1] if channels == 2 else solid

    in_bands(band, *rgba.shape[:2])
    return rgba


def with_third_channel(array: NDArray[Any]) -> NDArray[Any]:
    """In an array of data, two channels are red and green, and not grey and alpha."""
    return np.dstack([array, np.zeros_like(array[..., 0])]) if array.shape[2:] == (2,) else array


def as_fractions(samples: NDArray[Any]) -> Pixels:
    """uint8 or uint16 samples from 0 to 1, with no curve."""
    fractions, top = np.empty(samples.shape, np.float32), np.float32(np.iinfo(samples.dtype).max)
    in_bands(lambda rows: np.divide(samples[rows], top, out=fractions[rows]), *samples.shape[:2])
    return fractions


def bits_of(dtype: np.dtype[Any]) -> int:
    """The depth of a file that holds such samples: 8, 16, or 32 for floats."""
    return 32 if dtype.kind == "f" else 8 * dtype.itemsize


def _held_as(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind in "fb":
        return np.dtype(np.float32)
    if dtype.kind == "u" and dtype.itemsize <= 2:
        return dtype.newbyteorder("=")
    raise PasswrightError(f"a picture is uint8 or uint16 (sRGB) or float (linear, 0 to 1), not {dtype.name}")


@functools.cache
def _linear_table(top: int) -> Pixels:
    return srgb_to_linear(np.arange(top + 1) / top).astype(np.float32)


@functools.cache
def _pair_table() -> Pixels:
    """Two 8-bit channels in one look-up."""
    return _linear_table(255)[np.arange(2**16, dtype=np.uint16).view(np.uint8).reshape(-1, 2)]


def decode(encoded: NDArray[Any], *, opaque: bool = False, premultiply: bool = True) -> Pixels:
    """uint8 or uint16 RGBA as linear floats. `opaque` takes alpha as 1."""
    top = np.iinfo(encoded.dtype).max
    pixels = np.empty(encoded.shape, np.float32)
    in_pairs = top == 255 and encoded.size > 2**16
    table, keys = (_pair_table(), encoded.view(np.uint16)) if in_pairs else (_linear_table(top), encoded)

    def band(rows: slice) -> None:
        out, alpha = pixels[rows], encoded[rows, :, 3]
        table.take(keys[rows], axis=0, out=out.reshape(*keys[rows].shape, *table.shape[1:]), mode="clip")
        if alpha.min() == top:
            return
        if opaque:
            out[..., 3] = 1
            return
        share = alpha / np.float32(top)
        for channel in range(3 * premultiply):
            out[..., channel] *= share
        out[..., 3] = share

    in_bands(band, *encoded.shape[:2])
    return pixels


def straight(pixels: Floats) -> Floats:
    """Premultiplied pixels with their colour divided by alpha. Where alpha is 0 the colour stays as it is."""
    alpha = pixels[..., 3:]
    with np.errstate(all="ignore"):
        result: Floats = pixels / np.where(alpha > 0, alpha, 1)
    result[..., 3:] = alpha
    return result


def encode(pixels: Floats, dtype: type[np.uint8 | np.uint16] = np.uint8) -> NDArray[Any]:
    """Linear premultiplied floats as sRGB with straight alpha, all zero where alpha rounds to 0."""
    encoded = np.empty(pixels.shape, dtype)
    top = int(np.iinfo(dtype).max)

    def band(rows: slice) -> None:
        visible = pixels[rows].copy()
        visible[..., 3] = np.fmin(np.fmax(visible[..., 3], 0), 1)
        color = linear_to_srgb(np.fmin(np.fmax(straight(visible), 0), 1))  # fmax also turns NaN into 0
        color[..., 3] = visible[..., 3]
        out = encoded[rows]
        out[...] = color * top + 0.5
        out.view(f"u{4 * out.itemsize}")[..., 0] *= out[..., 3] > 0

    in_bands(band, *pixels.shape[:2])
    return encoded


def on_white(rgba: Bytes) -> Bytes:
    """The picture over a white page, for formats that have no partial alpha."""
    if rgba[..., 3].min() == 255:
        return rgba
    pixels = decode(rgba)
    pixels += 1 - pixels[..., 3:]
    return encode(pixels)
