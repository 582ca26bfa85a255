"""Whole pictures: sampling, averaging, and going to and from 8-bit sRGB. Rows run from the top."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import srgb8, threads
from .jit import bare_kernel, inline, read_only
from .lanes import convert, fma, load_pixel, store

Floats = NDArray[np.floating[Any]]

PIECE = 2**17  # pixels for one thread to take at a time


def sample_picture(pixels: Floats, uv: Floats) -> Floats:
    """Bilinear and clamped, at (..., 2) coordinates from the bottom left. float64 if either argument is."""
    if uv.shape[-1:] != (2,) or pixels.ndim != 3 or pixels.shape[2] != 4 or not pixels.size:
        raise ValueError(f"can't sample a picture of shape {pixels.shape} at coordinates of shape {uv.shape}")
    stored = np.float32 if pixels.dtype == np.float32 else np.float64
    dtype = stored if uv.dtype == np.float32 else np.float64
    colors = np.empty((*uv.shape[:-1], 4), dtype)
    # A float32 can't name a pixel's centre exactly, and a few of its roundings shouldn't let the neighbours in. That
    # holds for a float64 that was made from one, too.
    rounding = 2 * float(np.finfo(stored).eps)
    _sample(read_only(pixels, stored), read_only(uv, dtype).reshape(-1, 2), rounding, colors.reshape(-1))
    return colors


def encode_srgb8(pixels: Floats) -> srgb8.Bytes:
    """From linear premultiplied (..., 4) to the nearest sRGB codes, with straight alpha. Clear pixels are all 0."""
    source, codes = pixels.reshape(-1, 4), np.empty((pixels.size // 4, 4), np.uint8)
    threads.each(lambda part: srgb8.encode(source[part], codes[part]), threads.pieces(len(source), PIECE))
    return codes.reshape(pixels.shape)


def decode_srgb8(data: srgb8.Bytes) -> NDArray[np.float32]:
    """From sRGB with straight alpha, (..., 4), to linear and premultiplied."""
    source, pixels = read_only(data, np.uint8).reshape(-1, 4), np.empty((data.size // 4, 4), np.float32)
    threads.each(lambda part: srgb8.expand(source[part], pixels[part]), threads.pieces(len(source), PIECE))
    return pixels.reshape(data.shape)


def box_reduce(pixels: Floats, scale: int, out: NDArray[np.float32] | None = None) -> NDArray[np.float32]:
    """The mean of each block of scale × scale pixels."""
    shape = pixels.shape[0] // scale, pixels.shape[1] // scale, 4
    source, means = read_only(pixels, np.float32), np.empty(shape, np.float32) if out is None else out
    if means.shape != shape or source.shape[2:] != (4,):
        raise ValueError(f"can't reduce shape {pixels.shape} by {scale} to shape {means.shape}")
    bands = threads.pieces(shape[0], max(1, 4 * PIECE // (scale * pixels.shape[1])))
    threads.each(lambda rows: _reduce(source[rows.start * scale : rows.stop * scale], scale, means[rows]), bands)
    return means


@inline
def _between(coordinate: float, size: int, rounding: float) -> tuple[int, int, float]:
    """The pixels on either side of a coordinate, and the second one's weight."""
    position = coordinate * size - 0.5
    position = position if position > 0 else 0.0  # also for NaN
    position = position if position < size - 1 else size - 1.0
    first = np.int64(position + rounding * size)
    weight = position - first
    second = first + 1 if weight > rounding * size else first
    return int(first), int(second), weight


@bare_kernel
def _sample(pixels: Floats, uv: Floats, rounding: float, colors: Floats) -> None:
    height, width, _ = pixels.shape
    for i in range(uv.shape[0]):
        left, right, across = _between(np.float64(uv[i, 0]), width, rounding)
        below, above, up = _between(np.float64(uv[i, 1]), height, rounding)
        below, above = (height - 1 - below) * width, (height - 1 - above) * width
        a = convert(load_pixel(pixels, 4 * (below + left)), np.float64)
        b = convert(load_pixel(pixels, 4 * (below + right)), np.float64)
        c = convert(load_pixel(pixels, 4 * (above + left)), np.float64)
        d = convert(load_pixel(pixels, 4 * (above + right)), np.float64)
        lower, upper = fma(b - a, across, a), fma(d - c, across, c)
        store(colors, 4 * i, fma(upper - lower, up, lower))


@bare_kernel
def _reduce(samples: Floats, scale: int, means: Floats) -> None:
    height, width, _ = means.shape
    stride = samples.shape[1]
    for y in range(height):
        for x in range(width):
            corner = (y * stride + x) * scale
            # Summed in float64, so that equal samples average to exactly their value.
            total = convert(load_pixel(samples, 4 * corner), np.float64)
            for across in range(1, scale):
                total += convert(load_pixel(samples, 4 * (corner + across)), np.float64)
            for down in range(1, scale):
                for across in range(scale):
                    total += convert(load_pixel(samples, 4 * (corner + down * stride + across)), np.float64)
            store(means, 4 * (y * width + x), total * (1 / (scale * scale)))
