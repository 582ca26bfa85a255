"""The bounds of roots, exponentials, logarithms and the trigonometric functions, each with a driver's error."""

import math

import numpy as np

from ...jit import inline, outline
from . import records as r
from .affine import Bound, magnitude, midpoint, plain
from .records import Record


@inline
def angle_of(y: Record, x: Record, lane: Record) -> Bound:
    error = lane.arctangent
    if x.low <= 0 and y.low <= 0 <= y.high and lane.mode < r.NEAREST:  # on the cut, where ±0 decides
        return plain(-math.pi - error, math.pi + error)
    low, high = math.inf, -math.inf
    for corner in range(4):
        angle = math.atan2(y.high if corner & 1 else y.low, x.high if corner & 2 else x.low)
        low, high = min(low, angle - error), max(high, angle + error)
    (v, dv), (u, du) = midpoint(y), midpoint(x)
    nearest = max(abs(u) - du, 0.0) ** 2 + max(abs(v) - dv, 0.0) ** 2
    square = u * u + v * v
    return low, high, u / square, -v / square, math.atan2(v, u), (du + dv) ** 2 / nearest + error


@outline
def _curve(op: int, x: float, lane: Record) -> tuple[float, float]:
    """A smooth function's value and its allowed error. Every driver is exact at 0 and 1, where that is simple."""
    if op == r.SQRT:
        value = math.sqrt(x)
        return value, lane.root * value if x != 1 else 0.0
    if op == r.EXP2:
        value = np.exp2(x)
        return value, lane.exponential * (3 + 2 * abs(x)) * value if x != np.floor(x) else 0.0
    if op == r.LOG2:
        value = np.log2(x)
        return value, max(lane.logarithm * abs(value), lane.logarithm_near_one) if x != 1 else 0.0
    if op == r.HERMITE:
        value = x * x * (3 - 2 * x)
        return value, 3 * lane.rounding * value if x != 1 else 0.0
    if op == r.TANH:
        return math.tanh(x), lane.hyperbolic
    if op <= r.ACOS:
        return math.asin(x) if op == r.ASIN else math.acos(x), lane.arcsine
    return math.sin(x) if op == r.SIN else math.cos(x), lane.sine + lane.sine_reduction * abs(x) if x != 0 else 0.0


@inline
def smooth(op: int, a: Record, lane: Record) -> Bound:
    start, stop = a.low, a.high
    if op in (r.SQRT, r.LOG2):  # what lies outside a domain is the business of an UNDEFINED
        start, stop = max(start, 0.0), max(stop, 0.0)
    elif op in (r.ASIN, r.ACOS):
        start, stop = min(max(start, -1.0), 1.0), min(max(stop, -1.0), 1.0)
    elif op >= r.SIN and magnitude(a) == math.inf:
        return plain(math.nan, math.nan)
    first, before = _curve(op, start, lane)
    last, after = (first, before) if start == stop else _curve(op, stop, lane)
    before, after = before if abs(first) < math.inf else 0.0, after if abs(last) < math.inf else 0.0
    low, high = min(first - before, last - after), max(first + before, last + after)
    error, half = max(before, after), (stop - start) / 2
    if op >= r.SIN:
        turn = 0.25 if op == r.SIN else 0.0  # of the first crest
        low = -1.0 if np.ceil(start / math.tau - turn - 0.5) <= stop / math.tau - turn - 0.5 else low
        high = 1.0 if np.ceil(start / math.tau - turn) <= stop / math.tau - turn else high
        low, high = max(low, -1.0), min(high, 1.0)
    elif op == r.HERMITE or (op == r.EXP2 and stop <= 0):
        low, high = max(low, 0.0), min(high, 1.0)
    elif op == r.LOG2 and stop <= 1:
        high = min(high, 0.0)
    if lane.mode != r.AFFINE or half == 0 or start != a.low or stop != a.high:
        return plain(low, high)
    # A curve that bends one way is within twice its midpoint's distance of its chord. For the others, add the most
    # that their third derivative can contribute.
    middle, between = _curve(op, start + half, lane)
    if (r.ASIN <= op <= r.ACOS and start < 0 < stop and half > 0.25) or not abs(first) + abs(last) < math.inf:
        return plain(low, high)
    bend = middle - (first + last) / 2
    slope, wiggle = (last - first) / (2 * half), 2 * half**3 if op >= r.HERMITE else 0.0
    return low, high, slope, 0.0, first - slope * start + bend, abs(bend) + wiggle + 1.1 * max(error, between)
