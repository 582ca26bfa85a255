"""The bounds of operations on 32-bit integers, whose ends float64 holds exactly."""

import math

import numpy as np

from ...jit import inline, outline
from . import records as r
from .affine import Bound, plain
from .records import Record


@outline
def _exact(op: int, a: int, b: int) -> int:
    """The result before it wraps round. A product keeps at least its low 32 bits."""
    if op == r.INT_ADD:
        return a + b
    if op == r.INT_SUBTRACT:
        return a - b
    if op == r.INT_MULTIPLY:
        return a * b
    if op <= r.INT_REMAINDER:
        quotient = int(a / b) if b else 0
        return quotient if op == r.INT_DIVIDE else a - quotient * b
    if op == r.AND:
        return a & b
    if op == r.OR:
        return a | b
    if op == r.XOR:
        return a ^ b
    return a << (b & 31) if op == r.SHIFT_LEFT else a >> (b & 31)


@inline
def _ones(x: int) -> int:
    """Every bit up to the highest of x."""
    ones = 0
    while ones < x:
        ones = 2 * ones + 1
    return ones


@inline
def _bits(x: float) -> float:
    return float(np.float32(x).view(np.int32))


@inline
def _from_bits(x: float) -> float:
    return np.float64(np.int32(int(x)).view(np.float32))


@outline
def integer(op: int, a: Record, b: Record, signed: int) -> Bound:
    if op == r.TO_BITS:  # floats of one sign are in the order of their bits, or the reverse
        low, high = _bits(a.low), _bits(a.high)
        return plain(min(low, high), max(low, high)) if (low < 0) == (high < 0) else plain(-(2.0**31), 2.0**31 - 1)
    if op == r.FROM_BITS:
        low, high = _from_bits(a.low), _from_bits(a.high)
        if (a.low < 0) != (a.high < 0) or math.isnan(low) or math.isnan(high):
            return plain(math.nan, math.nan)
        return plain(min(low, high), max(low, high))
    least = -(2**31) if signed else 0
    x, y, z, w = int(a.low), int(a.high), int(b.low), int(b.high)
    low_end, high_end = least, least + 2**32 - 1
    if x == y and z == w:
        low_end = high_end = ((_exact(op, x, z) - least) & 0xFFFFFFFF) + least
    elif op == r.AND and x >= 0 and z == w >= 0:  # a mask: the bits above those in which x and y differ are known
        varying = _ones(x ^ y)
        known = x & z & ~varying
        low_end, high_end = (x & z, y & z) if z & varying == varying else (known, min(known | (z & varying), y))
    elif op == r.AND and (x >= 0 or z >= 0):
        low_end, high_end = 0, min(y if x >= 0 else w, w if z >= 0 else y)
    elif op in (r.OR, r.XOR) and x >= 0 and z >= 0:
        low_end, high_end = max(x, z) if op == r.OR else 0, min(_ones(y | w), y + w)
    elif op == r.INT_REMAINDER and x >= 0 and z > 0:
        low_end, high_end = (x % z, y % z) if z == w and x // z == y // z else (0, min(y, w - 1))
    elif (
        op <= r.INT_SUBTRACT
        or (op == r.INT_MULTIPLY and max(-a.low, a.high) * max(-b.low, b.high) < 2.0**62)
        or (op == r.INT_DIVIDE and (z > 0 or w < 0))
        or (op >= r.SHIFT_LEFT and z >= 0 and w < 32)
    ):
        p, q, s, t = _exact(op, x, z), _exact(op, x, w), _exact(op, y, z), _exact(op, y, w)
        first, last = min(min(p, q), min(s, t)), max(max(p, q), max(s, t))
        wraps = (first - least) >> 32
        if wraps == (last - least) >> 32:
            low_end, high_end = first - (wraps << 32), last - (wraps << 32)
    return plain(float(low_end), float(high_end))
