"""Writing a cell: its interval, its affine form, and the events that it depends on.

Plain intervals forget that two values share an error, so `t + distance(t)` doubles in width though it converges. An
affine form remembers. Each result gets a new symbol for its own error. A symbol always stands at the same place in a
form; where two meet, the smaller joins the new symbol. So a form has a fixed size, and an operation is one SIMD loop.
"""

import math

import numpy as np

from ...jit import inline, outline, summing
from .records import (
    AFFINE,
    DENORMAL,
    EVENTS,
    FIRST_EVENT,
    NEAREST,
    NO_SITE,
    SMALLEST,
    TERMS,
    UNCERTAIN,
    UNKNOWN,
    Record,
)

#: An operation's result: low, high, and then p, q, r and s, such that it is within s of p·a + q·b + r.
Bound = tuple[float, float, float, float, float, float]

WEIGHT_ROUNDING = 2.0**-18  # of a radius: weights are float32, and 32 of them are summed
PROBES = 6  # places that are tried for a new symbol


@inline
def midpoint(a: Record) -> tuple[float, float]:
    """With the distance from there to either end."""
    return (a.low + a.high) / 2, (a.high - a.low) / 2


@inline
def magnitude(a: Record) -> float:
    return float(max(-a.low, a.high))


@inline
def plain(low: float, high: float) -> Bound:
    """A result that is no linear function of its operands."""
    return low, high, 0.0, 0.0, 0.0, math.inf


@inline
def put(out: Record, low: float, high: float, flags: int) -> None:
    """Write a cell that needs no terms: an exact value, or an unbounded one."""
    out.low, out.high, out.flags, out.serial = low, high, flags, 0
    out.centre, out.radius = (low, 0.0) if low == high else (0.0, math.inf)


@inline
def copy(out: Record, a: Record, lane: Record) -> None:
    out.low, out.high, out.flags, out.serial = a.low, a.high, a.flags, a.serial
    out.centre, out.radius = a.centre, a.radius
    if lane.mode == AFFINE and a.radius != 0:
        for k in range(TERMS):
            out.symbols[k], out.weights[k] = a.symbols[k], a.weights[k]


@summing
def combine(out: Record, a: Record, p: float, b: Record, q: float) -> tuple[float, float]:
    """Give `out` the terms of p·a + q·b. Returns the total size of those that it has room for, and of the rest."""
    zero = np.float32(0)
    of_a, of_b = np.float32(p) if a.radius != 0 else zero, np.float32(q) if b.radius != 0 else zero
    kept, lost = zero, zero
    for k in range(TERMS):
        x, y, first, second = of_a * a.weights[k], of_b * b.weights[k], a.symbols[k], b.symbols[k]
        larger = abs(x) >= abs(y)
        weight = x + y if first == second else (x if larger else y)
        lost += zero if first == second else abs(y if larger else x)
        kept += abs(weight)
        out.weights[k], out.symbols[k] = weight, first if larger else second
    rounding = (WEIGHT_ROUNDING * abs(p) + DENORMAL) * a.radius + (WEIGHT_ROUNDING * abs(q) + DENORMAL) * b.radius
    return np.float64(kept), lost + rounding


@outline
def _add_form(out: Record, bound: Bound, a: Record, b: Record, lane: Record) -> None:
    low, high, p, q, r, own = bound
    centre, kept = p * a.centre + q * b.centre + r, 0.0
    if own < math.inf:
        own += 2.0**-50 * (abs(p * a.centre) + abs(q * b.centre) + abs(r)) + SMALLEST  # for underflow, ours or theirs
        kept, lost = combine(out, a, p, b, q)
        own += lost
        if kept + own < math.inf and centre - kept - own <= high and centre + kept + own >= low:
            low, high = max(low, centre - kept - own), min(high, centre + kept + own)
    half = (high - low) / 2
    if not (own < half and kept < 8 * half and half < 1e37):  # then the interval alone says more
        centre, kept, own = (low + half, 0.0, max(half, SMALLEST)) if half < 1e37 else (0.0, 0.0, math.inf)
        for k in range(TERMS):
            out.weights[k] = 0
    place = lane.serial * 11 % TERMS
    for probe in range(1, PROBES):
        other = (lane.serial * 11 + probe * 5) % TERMS
        place = other if abs(out.weights[other]) < abs(out.weights[place]) else place
    out.weights[place] = (own + abs(out.weights[place])) * (1 + WEIGHT_ROUNDING) if own < math.inf else 0.0
    out.symbols[place] = lane.serial
    out.low, out.high, out.centre, out.radius = low, high, centre, kept + own


@inline
def store_result(out: Record, bound: Bound, a: Record, b: Record, flags: int, lane: Record) -> None:
    """Write the result of an operation on `a` and `b`."""
    if flags & UNKNOWN:
        put(out, -math.inf, math.inf, flags)
    elif bound[0] == bound[1]:
        put(out, bound[0], bound[1], flags if abs(bound[0]) == math.inf else 0)  # an infinity keeps its origin
    else:
        lane.serial += 1
        if lane.mode == AFFINE:
            _add_form(out, bound, a, b, lane)
        else:
            out.low, out.high = bound[0], bound[1]
        out.flags, out.serial = flags, lane.serial


@outline
def difference(a: Record, b: Record, scratch: Record, lane: Record) -> tuple[float, float]:
    """The range of a − b, from their affine forms alone."""
    if lane.mode == AFFINE:
        kept, lost = combine(scratch, a, 1.0, b, -1.0)
        if abs(a.centre - b.centre) + kept + lost < math.inf:
            return a.centre - b.centre - kept - lost, a.centre - b.centre + kept + lost
    for k in range(TERMS if lane.mode == AFFINE else 0):
        scratch.weights[k] = 0
    return -math.inf, math.inf


@outline
def join(out: Record, other: Record, doubt: int, scratch: Record, lane: Record) -> None:
    """Widen `out` to hold `other` too. `doubt` has the flags of what chooses between them."""
    flags = out.flags | other.flags
    if out.low == other.low and out.high == other.high and out.serial == other.serial:
        out.flags = flags | doubt if flags & UNKNOWN else flags
        return
    least, most = difference(out, other, scratch, lane)
    bound = min(out.low, other.low), max(out.high, other.high), 0.5, 0.5, 0.0, max(-least, most) / 2
    store_result(out, bound, out, other, flags | doubt | UNCERTAIN, lane)


@outline
def event(lane: Record, site: int, first: float, second: float, third: float, fourth: float) -> int:
    """Note that something went wrong at `site`, with these operands. Returns the flag that stands for it."""
    if site == NO_SITE or (lane.mode >= NEAREST and lane.waiting):  # a path that may not be taken is no witness
        return 0
    index = 0
    while index < lane.events and lane.sites[index] != site:
        index += 1
    if index == EVENTS:
        return 0
    if index == lane.events:
        lane.events += 1
        lane.sites[index] = site
        operands = lane.operands
        operands[index, 0], operands[index, 1], operands[index, 2], operands[index, 3] = first, second, third, fourth
    return 1 << (FIRST_EVENT + index)
