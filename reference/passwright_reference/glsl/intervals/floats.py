"""The bounds of operations on floats. Ends are float64, and NaN where the result may be.

An end that is itself a float32 gets no allowance for rounding, since no rounding moves a result past it. That keeps
counters exact, and 1 − x at or above 0 for a clamped x.
"""

import math

import numpy as np

from ...jit import inline, outline
from . import records as r
from .affine import Bound, combine, difference, magnitude, midpoint, plain, store_result
from .elementary import angle_of, smooth
from .records import DENORMAL, LARGEST, SMALLEST, Record

WHOLE = 2.0**24  # every whole number up to this is a float32


@inline
def nearest32(x: float) -> float:
    return np.float64(np.float32(x))


@inline
def fits(x: float) -> bool:
    return bool(np.float32(x) == x)


@inline
def _dropped(x: float, y: float) -> float:
    """What even float64 loses of x + y."""
    return y - (x + y - x) if abs(x) > abs(y) else x - (x + y - y)


@inline
def _adds(x: float, y: float) -> bool:
    """Whether x + y is exactly a float32."""
    return fits(x + y) and _dropped(x, y) == 0


@inline
def _is_extreme(a: Record) -> bool:
    """Whether a product with it, or with a difference from it, might underflow or overflow."""
    return bool(0 < abs(a.low) < 1e-10 or 0 < abs(a.high) < 1e-10 or magnitude(a) > 1e10)


@inline
def _hull(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    return min(min(a, b), min(c, d)), max(max(a, b), max(c, d))


@inline
def add(a: Record, b: Record, sign: float, lane: Record) -> Bound:
    least, most = (b.low, b.high) if sign > 0 else (-b.high, -b.low)
    low, high = a.low + least, a.high + most
    if math.isnan(a.low + most) or math.isnan(a.high + least):
        return plain(math.nan, math.nan)
    error = lane.rounding * max(max(magnitude(a), magnitude(b)), max(-low, high))
    if not fits(low) or _dropped(a.low, least) < 0:
        low -= lane.rounding * max(max(abs(a.low), abs(least)), abs(low))
    if not fits(high) or _dropped(a.high, most) > 0:
        high += lane.rounding * max(max(abs(a.high), abs(most)), abs(high))
    return low, high, 1.0, sign, 0.0, error


@inline
def regrouped(bound: Bound, a: Record, b: Record, sign: float, last: Record, lane: Record) -> Bound:
    """a ± b, where `a` is a sum and `last` one of its terms. A driver may add b before those terms cancel.

    Mesa does so in a dot product, and wherever b is a literal.
    """
    low, high, p, q, offset, error = bound
    if lane.mode >= r.NEAREST or magnitude(b) == 0:
        return bound
    if magnitude(last) + magnitude(b) > LARGEST:
        return plain(math.nan, math.nan)
    cancels = magnitude(last) > magnitude(a) or (fits(low) and fits(high) and magnitude(a) > max(-low, high))
    matters, added = False, sign * b.low
    for term in last.low, a.low - last.low:
        flushed = term * added < 0 and 0 < abs(term + added) < SMALLEST
        matters |= flushed or (cancels and not _adds(term, added))
    if not matters:  # then `add` has allowed enough
        return bound
    more = lane.rounding * (max(magnitude(last), magnitude(a)) + magnitude(b)) + SMALLEST
    return low - more, high + more, p, q, offset, error + more


@inline
def multiply(a: Record, b: Record, square: bool, lane: Record) -> Bound:
    low, high = _hull(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high)
    if square:
        low = max(max(a.low, -a.high), 0.0) ** 2
        high = magnitude(a) ** 2
    elif (magnitude(a) == math.inf and b.low <= 0 <= b.high) or (magnitude(b) == math.inf and a.low <= 0 <= a.high):
        return plain(math.nan, math.nan)
    error = lane.rounding * max(-low, high)
    # Nor does one product of exact factors round past a whole number. Lattice noise takes floor(7.0 * (1.0 / 7.0)).
    if not fits(low):
        whole = np.floor(low) if fits(a.low) and fits(b.low) and abs(low) < WHOLE else -math.inf
        low = max(low - lane.rounding * abs(low), whole)
    if not fits(high):
        whole = np.ceil(high) if fits(a.high) and fits(b.high) and abs(high) < WHOLE else math.inf
        high = min(high + lane.rounding * abs(high), whole)
    (x, dx), (y, dy) = midpoint(a), midpoint(b)
    return low, high, y, x, -x * y, dx * dy + error


@inline
def divide(a: Record, b: Record, reciprocal: float, lane: Record) -> Bound:
    """`reciprocal` is what a compiler folds 1 / b to, or 0 if b is no constant."""
    zero = b.low <= 0 <= b.high
    if (zero and a.low <= 0 <= a.high) or (magnitude(a) == math.inf and magnitude(b) == math.inf):
        return plain(math.nan, math.nan)
    if zero and lane.mode < r.NEAREST and math.copysign(1.0, b.low) < 0:  # drivers needn't keep the sign of −0
        return plain(-math.inf, math.inf)
    low, high = _hull(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high)
    exact = b.low == b.high and fits(1 / b.low) and fits(low) and fits(high)
    error = 0.0 if exact else lane.division
    (x, dx), (y, dy) = midpoint(a), midpoint(b)
    curve = dy / (abs(y) - dy) * (dx / abs(y) + abs(x) * dy / (y * y)) + error * max(-low, high)
    low, high = low * (1 - math.copysign(error, low)), high * (1 + math.copysign(error, high))
    if reciprocal and a.low == a.high and abs(low) < WHOLE:  # one rounding of either form, as in `multiply`
        low = max(low, np.floor(min(a.low / b.low, a.low * reciprocal)))
        high = min(high, np.ceil(max(a.low / b.low, a.low * reciprocal)))
    if magnitude(b) > 1 / SMALLEST and lane.mode < r.NEAREST:  # the reciprocal is a denormal
        return plain(min(low, 0.0), max(high, 0.0))
    return low, high, 1 / y, -x / (y * y), x / y, curve


@inline
def extreme_ends(a: Record, b: Record, greatest: bool) -> tuple[float, float]:
    if greatest:
        # Adding 0 drops the sign of −0, so that 1 / abs(x) is positive.
        return max(a.low, b.low) + 0.0, max(a.high, b.high) + 0.0
    return min(a.low, b.low), min(a.high, b.high)


@inline
def _extreme(a: Record, b: Record, greatest: bool, scratch: Record, lane: Record) -> Bound:
    least, most = difference(a, b, scratch, lane)
    least, most = max(least, a.low - b.high), min(most, a.high - b.low)
    # max(a, b) is b + max(a − b, 0), and the last lies under its chord.
    slope = 1.0 if least >= 0 else (0.0 if most <= 0 else most / (most - least))
    gap = -slope * least / 2 if least < 0 < most else 0.0
    low, high = extreme_ends(a, b, greatest)
    return (low, high, slope, 1 - slope, gap, gap) if greatest else (low, high, 1 - slope, slope, -gap, gap)


@outline
def mix(a: Record, b: Record, t: Record, scratch: Record, lane: Record) -> Bound:
    """Either a + t·(b − a) or a·(1 − t) + b·t. The linear part is in terms of `scratch` and `t`."""
    if not magnitude(a) + magnitude(b) + magnitude(t) < math.inf:
        return plain(math.nan, math.nan)
    low, high = math.inf, -math.inf
    extreme = _is_extreme(a) or _is_extreme(b) or _is_extreme(t)
    # Just inside the ranges, a result can round past an exact corner: unless there is only one product, or the weight
    # is fixed and b − a is never rounded, as it isn't within a factor of 2.
    is_close = (a.low == a.high and b.low == b.high) or max(a.high, b.high) <= 2 * min(a.low, b.low)
    is_end = magnitude(a) == 0 or magnitude(b) == 0 or (t.low == t.high and (is_close or t.low == 0))
    for corner in range(8):
        if corner & 4 and t.low == t.high:
            break
        x, y = a.high if corner & 1 else a.low, b.high if corner & 1 else b.low
        if corner & 2:
            y = b.low if corner & 1 else b.high
        w = t.high if corner & 4 else t.low
        value = x + w * (y - x)
        exact, error = is_end and fits(value) and _adds(y, -x) and _adds(1.0, -w), 0.0
        if exact or extreme:
            for term in y - x, w * (y - x), x * (1 - w), w * x, w * y:
                if abs(term) > LARGEST:
                    return plain(math.nan, math.nan)
                if 0 < abs(term) < SMALLEST and lane.mode < r.NEAREST:
                    error += abs(term) * max(abs(w), 1.0)
                exact &= fits(term)
        error += 0.0 if exact or (is_end and w == 0) else 2 * lane.rounding * (abs(x) + abs(w) * (abs(x) + abs(y)))
        low, high = min(low, value - error), max(high, value + error)
    if t.low >= 0 and t.high <= 1 and a.low >= 0 and b.low >= 0:
        low = max(low, 0.0)
    if lane.mode != r.AFFINE:
        return plain(low, high)
    (x, dx), (y, dy), (w, dw) = midpoint(a), midpoint(b), midpoint(t)
    scratch.radius, lost = combine(scratch, a, 1 - w, b, w)
    scratch.centre = (1 - w) * a.centre + w * b.centre
    error = 2 * lane.rounding * (magnitude(a) + magnitude(t) * (magnitude(a) + magnitude(b))) + 4 * SMALLEST * (
        1 + magnitude(t)
    )
    return low, high, 1.0, y - x, -w * (y - x), (dx + dy) * dw + lost + error


@outline
def _stepped(op: int, x: float, upper: bool, lane: Record) -> float:
    """One end of a function that never falls."""
    if op == r.FLOOR:
        return float(np.floor(x))
    if op == r.TRUNC:
        return float(np.trunc(x))
    if op == r.ROUND and lane.mode < r.NEAREST:
        return float(np.floor(x + 0.5) if upper else np.ceil(x - 0.5))
    if op <= r.ROUND_EVEN:
        return float(np.rint(x))
    if op == r.SIGN:
        return 1.0 if x > 0 else (-1.0 if x < 0 else 0.0)
    if op == r.TO_FLOAT:
        return x + 0.0 if fits(x) else x + abs(x) * (lane.rounding if upper else -lane.rounding)
    # The bits of the float16 at or below x ≥ 0, or the one at or above it.
    exponent = max(np.floor(np.log2(x)), -14.0)
    bits = (exponent + 14) * 1024 + x / np.exp2(exponent - 10)
    bits = np.rint(bits) if lane.mode >= r.NEAREST else (np.ceil(bits) if upper else np.floor(bits))
    return float(bits) if x < 65536 else 31744.0


@outline
def other(op: int, a: Record, b: Record, c: Record, scratch: Record, lane: Record) -> Bound:
    """Any operation on floats but a sum, a product or a mix."""
    if op == r.DIVIDE:
        return divide(a, b, c.low, lane)
    if op == r.NEGATE:
        return -a.high, -a.low, -1.0, 0.0, 0.0, 0.0
    if op <= r.MAX:
        return _extreme(a, b, op == r.MAX, scratch, lane)
    if op == r.MOD:  # a is x / y, b is x − y·floor(a), and c is y
        if c.low <= 0 or np.floor(a.low) == np.floor(a.high):
            return b.low, b.high, 0.0, 1.0, 0.0, 0.0
        slack = 4 * lane.division * c.high * (1 + magnitude(a))
        return plain(max(b.low, -slack), min(b.high, c.high + slack))
    if op == r.ATAN2:
        return angle_of(a, b, lane)
    if op == r.FRACT:
        whole = np.floor(a.low)
        if magnitude(a) == math.inf:
            return plain(math.nan, math.nan)
        if whole != np.floor(a.high):
            return plain(0.0, 1.0)
        exact = whole != -1 or (fits(a.low + 1) and a.high + 1 < 1)
        error = 0.0 if exact else lane.rounding
        return max(a.low - whole - error, 0.0), min(a.high - whole + error, 1.0), 1.0, 0.0, -whole, error
    if op <= r.HALF:
        return plain(_stepped(op, a.low, False, lane), _stepped(op, a.high, True, lane))
    return smooth(op, a, lane)


@inline
def as_float32(bound: Bound, lane: Record) -> Bound:
    """Allow for overflow, and for denormals, flushed or coarsely rounded. A concrete run keeps a single value.

    A result that overflows keeps its unrounded end too, which a driver that fuses or regroups goes on with.
    """
    low, high, p, q, offset, error = bound
    if lane.mode >= r.NEAREST:
        value = nearest32(high) * (0.0 if abs(high) < SMALLEST else 1.0)
        return plain(value, value)
    if not (SMALLEST <= abs(low) <= LARGEST and SMALLEST <= abs(high) <= LARGEST):
        if 0 < abs(low) < SMALLEST:  # a function may round to these steps more than once
            low = min((np.floor(low / DENORMAL) - 2) * DENORMAL, 0.0)
        if 0 < abs(high) < SMALLEST:
            high = max((np.ceil(high / DENORMAL) + 2) * DENORMAL, 0.0)
        low, high = -math.inf if low < -LARGEST else low, math.inf if high > LARGEST else high
        error = error if max(-low, high) < math.inf else math.inf
    return low, high, p, q, offset, error


@inline
def flush(cell: Record, lane: Record) -> None:
    """Allow for an input or a texel that is a denormal, which any operation may read as 0."""
    if 0 < cell.low < SMALLEST or -SMALLEST < cell.high < 0:
        store_result(cell, as_float32(plain(cell.low, cell.high), lane), cell, cell, cell.flags, lane)


@inline
def compare_ends(op: int, a: Record, b: Record) -> tuple[bool, bool]:
    """Whether it must hold, and whether it may."""
    if op == r.LESS:
        return a.high < b.low, a.low < b.high
    if op == r.LESS_EQUAL:
        return a.high <= b.low, a.low <= b.high
    return a.low == b.high and a.high == b.low, a.low <= b.high and b.low <= a.high


@inline
def compare(op: int, a: Record, b: Record, scratch: Record, lane: Record) -> Bound:
    must, may = compare_ends(op, a, b)
    if may and not must:
        least, most = difference(a, b, scratch, lane)
        same = a.serial == b.serial and a.serial != 0
        if same or least > 0 or most < 0:
            must = may = op != r.LESS if same else (most < 0 and op != r.EQUAL)
    return plain(1.0 if must else 0.0, 1.0 if may else 0.0)
