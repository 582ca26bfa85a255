"""Between 8-bit sRGB with straight alpha, and linear premultiplied floats. With three channels, alpha is 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import bare_kernel, inline, outline, read_only
from .lanes import (
    RUN,
    WIDTH,
    Lanes,
    alphas,
    bit_count,
    bits,
    convert,
    fma,
    load_pixels_within,
    load_run,
    look_up,
    maximum,
    minimum,
    set_alphas,
    store,
    store_within,
    where,
    with_alphas,
)
from .srgb import srgb_to_linear

Singles = NDArray[np.float32]
Bytes = NDArray[np.uint8]

DECODE = srgb_to_linear(np.arange(256) / 255).astype(np.float32)
#: The least value that encodes to each code.
STEPS = np.append(0, srgb_to_linear((np.arange(255) + 0.5) / 255))
FAINTEST = 0.5 / 255  # the least alpha that doesn't round to 0, and float32 rounds it up

# Encoding estimates each code plus a half, in units of 2^-FRACTION_BITS. Only a value whose estimate is within one unit
# of a whole code needs comparing with STEPS. The curve is a minimax fit from KNEE to 1, good to 0.4 units in float32.
FRACTION_BITS = 11
UNITS = 2**FRACTION_BITS
KNEE, TOE_SLOPE = 0.0031308, 12.92
NUMERATOR = tuple(UNITS * c for c in (994.952, 2942.2915, 1310.2548, 122.64109, 2.3805552, 0.0060341298, -5.7014836e-6))
DENOMINATOR = 9.400255, 8.881028, 1.6734272, 0.07213086, 0.0006637819, 8.995691e-7  # after a leading 1


def encode(pixels: NDArray[Any], codes: Bytes) -> None:
    """From (..., 3 or 4) floats to the nearest codes, (..., 4). Clear pixels are all 0."""
    _encode(read_only(pixels, np.float32).reshape(-1), pixels.shape[-1], codes.reshape(-1))


def expand(stored: NDArray[Any], pixels: Singles) -> None:
    """From (..., 3 or 4) codes or floats to as many floats, or to four."""
    _expand(*either_kind(stored), stored.shape[-1], pixels.reshape(-1), pixels.shape[-1])


def either_kind(stored: NDArray[Any]) -> tuple[Bytes, Singles]:
    """Flat codes and flat floats, of which one is empty. So one kernel serves for both."""
    if stored.dtype == np.uint8:
        return read_only(stored).reshape(-1), _NO_FLOATS
    return _NO_CODES, read_only(stored, np.float32).reshape(-1)


_NO_CODES, _NO_FLOATS = read_only([], np.uint8), read_only([], np.float32)


@outline
def read_line(codes: Bytes, floats: Singles, start: int, stored: int, line: Singles, channels: int) -> None:
    """Fill `line`, which has `channels`, from element `start` on of `either_kind`, which has `stored` channels."""
    done = min(len(line), len(codes) - start) // RUN * RUN if len(codes) and channels == 3 else 0
    for i in range(0, done, RUN):  # the commonest case, in a loop with no tests
        store(line, i, look_up(DECODE, load_run(codes, start + i)))
    start += done
    for i in range(done, len(line), 4 * WIDTH):
        if len(floats):
            values = load_pixels_within(floats, start)
            if stored < channels:
                values = with_alphas(values, 1)
        else:
            given = load_pixels_within(codes, start)
            values = look_up(DECODE, given)
            if stored < channels:
                values = with_alphas(values, 1)
            elif channels == 4:
                opacity = convert(convert(alphas(given), np.int32) & 255, np.float32)
                values = set_alphas(values, 1) * (opacity / 255)
        store_within(line, i, values)
        start += (3 if stored < channels else 4) * WIDTH


@bare_kernel
def _expand(codes: Bytes, floats: Singles, stored: int, pixels: Singles, channels: int) -> None:
    read_line(codes, floats, 0, stored, pixels, channels)


@inline
def _curve(x: Lanes) -> Lanes:
    p, q = NUMERATOR, DENOMINATOR
    above = fma(fma(fma(fma(fma(fma(x, p[0], p[1]), x, p[2]), x, p[3]), x, p[4]), x, p[5]), x, p[6])
    below = fma(fma(fma(fma(fma(x + q[0], x, q[1]), x, q[2]), x, q[3]), x, q[4]), x, q[5])
    return where(x > KNEE, above / below, fma(x, 255 * TOE_SLOPE * UNITS, UNITS / 2))


@inline
def _straight(values: Lanes, channels: int) -> Lanes:
    """Premultiplied pixels as straight ones from 0 to 1."""
    alpha = alphas(values)
    if channels == 4 and bits(alpha != 1):
        alpha = minimum(maximum(alpha, 0), 1)
        values = set_alphas(where(alpha >= FAINTEST, values / alpha, 0), alpha)
    return minimum(maximum(values, 0), 1)


@inline
def _estimate(values: Lanes, channels: int) -> Lanes:
    curved = _curve(values)
    return convert(set_alphas(curved, fma(values, 255 * UNITS, UNITS / 2)) if channels == 4 else curved, np.int32)


@inline
def _doubted(estimate: Lanes) -> Lanes:
    return (estimate + 1) & (UNITS - 2) == 0


@inline
def _settle(values: Lanes, estimate: Lanes, channels: int, codes: Bytes, at: int) -> None:
    """Make the doubted codes from `at` on exact. None is past the end, where the values are 0."""
    doubted = bits(_doubted(estimate))
    while doubted:
        lane = bit_count(~doubted & (doubted - 1))
        code = (estimate[lane] + 1) >> FRACTION_BITS
        step = (code - 0.5) / 255 if channels == 4 and lane & 3 == 3 else STEPS[code]
        codes[at + lane] = code - (values[lane] < step)
        doubted &= doubted - 1


@inline
def _encode_runs(pixels: Singles, channels: int, codes: Bytes) -> None:
    """Three runs at a time, since the curve is a long chain of steps that each wait for the last."""
    whole = len(pixels) - len(pixels) % (3 * RUN)
    for i in range(0, whole, 3 * RUN):
        x = _straight(load_run(pixels, i), channels)
        y = _straight(load_run(pixels, i + RUN), channels)
        z = _straight(load_run(pixels, i + 2 * RUN), channels)
        a, b, c = _estimate(x, channels), _estimate(y, channels), _estimate(z, channels)
        store(codes, i, a >> FRACTION_BITS)
        store(codes, i + RUN, b >> FRACTION_BITS)
        store(codes, i + 2 * RUN, c >> FRACTION_BITS)
        if bits(_doubted(a) | _doubted(b) | _doubted(c)):
            _settle(x, a, channels, codes, i)
            _settle(y, b, channels, codes, i + RUN)
            _settle(z, c, channels, codes, i + 2 * RUN)
    for i in range(whole, len(pixels), 4 * WIDTH):
        values = _straight(load_pixels_within(pixels, i), channels)
        estimate = _estimate(values, channels)
        store_within(codes, i, estimate >> FRACTION_BITS)
        _settle(values, estimate, channels, codes, i)


@bare_kernel
def _encode(pixels: Singles, channels: int, codes: Bytes) -> None:
    write_line(pixels, channels, codes)


@outline
def write_line(pixels: Singles, channels: int, codes: Bytes) -> None:
    """`encode`, for kernels. Both arrays are flat."""
    if channels == 4:
        _encode_runs(pixels, 4, codes)
        return
    spare = len(codes) - len(pixels)  # three channels go to the end of `codes`, and are spread out afterward
    _encode_runs(pixels, 3, codes[spare:])
    whole = max(spare - RUN, 0) // RUN * RUN  # pixels that are far enough from the end to need no tests
    for pixel in range(0, whole, RUN // 4):
        store(codes, 4 * pixel, with_alphas(load_run(codes, spare + 3 * pixel), 255))
    for pixel in range(whole, spare, WIDTH):
        store_within(codes, 4 * pixel, with_alphas(load_pixels_within(codes, spare + 3 * pixel), 255))
