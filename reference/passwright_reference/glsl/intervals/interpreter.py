"""Runs bytecode on ranges, one invocation at a time."""

import math
from typing import NamedTuple

from ...jit import inline, outline
from . import floats
from . import records as r
from .affine import copy, event, join, plain, put, store_result
from .atlas import RangeAtlas
from .integers import integer
from .paths import SCRATCH, nearest, park, wake
from .records import MOST_STEPS, TURNS, Array, Record
from .sampling import look_up

DOUBTFUL_TURNS = 2048  # at which a loop may or may not have ended
#: A hash throws away the leading bits of a number at least this many periods long, and keeps those that rounding sets.
PERIODS = 100
#: The share of a period over which rounding must spread it: for fract and its kin, and for sin, which has no jumps.
SPREAD, SINE_SPREAD = 4 / 255, 1 / 16


class Machine(NamedTuple):
    """A program, and the memory of one thread that runs it. There is one lane, or a quad's four."""

    code: Array
    variables: Array  # the cells that differ between paths
    inputs: Array  # cells
    outputs: Array  # cells
    cells: Array  # (lanes, cells)
    saved: Array  # (lanes, paths, variables)
    lanes: Array
    tally: Array  # for each instruction
    work: Array  # for sampling


@inline
def _is_chaotic(step: Record, a: Record, tally: Record) -> bool:
    """Whether an operation that repeats or scrambles has an argument that rounding alone has made wide."""
    period, spread = (math.tau, SINE_SPREAD) if r.SIN <= step.op <= r.COS else (1.0, SPREAD)
    width, size = (a.high - a.low) / period, max(-a.low, a.high) / period
    wide = width > spread and size > PERIODS and not a.flags & r.UNCERTAIN
    tally.visits += 1
    tally.scattered += wide and width < size / 4  # beside a pole, the leading bits are in doubt as well
    return bool(wide)


@inline
def _compute(step: Record, cells: Array, tally: Record, lane: Record) -> None:
    op, a, b, c, scratch = step.op, cells[step.a], cells[step.b], cells[step.c], cells[SCRATCH]
    flags = a.flags | b.flags | c.flags
    if flags & r.UNKNOWN:
        put(cells[step.out], -math.inf, math.inf, flags)
        return
    if op <= r.SUBTRACT:
        sign = 1.0 if op == r.ADD else -1.0
        bound = floats.add(a, b, sign, lane)
        if c.low != 0 or c.high != 0:  # a term of the operand that is a sum, which is the second if `w` is set
            total, other = (step.b, step.a) if step.w else (step.a, step.b)
            bound = floats.regrouped(bound, cells[total], cells[other], sign, c, lane)
    elif op <= r.SQUARE:
        bound = floats.multiply(a, b, op == r.SQUARE, lane)
    elif op == r.MIX:
        bound = floats.mix(a, b, c, scratch, lane)
    elif op < r.LESS:
        bound = floats.other(op, a, b, c, scratch, lane)
    elif op <= r.EQUAL:
        bound = floats.compare(op, a, b, scratch, lane)
    else:
        bound = integer(op, a, b, step.x)
    if not bound[0] <= bound[1]:
        flags |= r.UNKNOWN | event(lane, step.site, a.low, b.low, c.low, 0.0)
    elif (op < r.LESS and not step.x) or op == r.FROM_BITS:  # `x` marks an integer in an operation on floats
        bound = floats.as_float32(bound, lane)
        if lane.mode == r.NEAREST and abs(bound[0]) == math.inf and abs(a.low) + abs(b.low) + abs(c.low) < math.inf:
            flags |= event(lane, step.excess_site, a.low, b.low, c.low, 0.0)
    if step.y and _is_chaotic(step, a, tally):
        flags |= r.CHAOTIC | r.UNCERTAIN | event(lane, step.hash_site, a.low, a.high, 0.0, 0.0)
        if op == r.MOD:
            bound = plain(min(bound[0], c.low, 0.0), max(bound[1], c.high, 0.0))
        elif op == r.FRACT or r.SIN <= op <= r.COS:
            bound = plain(0.0 if op == r.FRACT else -1.0, 1.0)
    if step.z and bound[5] == math.inf:  # a tie
        flags |= r.UNCERTAIN
    if op == r.MIX:
        a, b = scratch, c
    store_result(cells[step.out], bound, a, b, flags, lane)


@outline
def _access(step: Record, cells: Array, lane: Record) -> None:
    """Load or store through the index in `b`, which is a multiple of `y` and at most `x`."""
    index, out, scratch = cells[step.b], cells[step.out], cells[SCRATCH]
    first = int(min(max(index.low, 0.0), step.x))
    last = int(min(max(index.high, 0.0), step.x))
    for offset in range(first, last + 1, step.y):
        if step.op == r.LOAD:
            to, value, certain = out, cells[step.a + offset], offset == first
        else:
            to, value, certain = cells[step.out + offset], cells[step.a], first == last
        if certain:
            copy(to, value, lane)
        else:
            join(to, value, index.flags, scratch, lane)
        if index.flags & r.UNKNOWN:
            put(to, -math.inf, math.inf, to.flags | index.flags)


@inline
def execute(step: Record, cells: Array, tally: Record, atlas: RangeAtlas, work: Array, lane: Record) -> None:
    """Any instruction up to SIZE: those that need no other lane, and steer no path."""
    op, out, a = step.op, cells[step.out], cells[step.a]
    if op < r.SELECT:
        _compute(step, cells, tally, lane)
    elif op == r.SELECT:
        copy(out, cells[step.b if a.high > 0 else step.c], lane)
        if a.low <= 0 < a.high:
            join(out, cells[step.c], a.flags, cells[SCRATCH], lane)
    elif op == r.UNDEFINED:
        when = cells[step.b]
        if when.high > 0:
            flags = r.UNKNOWN if when.low > 0 else r.UNKNOWN | when.flags | a.flags
            if when.low > 0 or (lane.mode < r.NEAREST and not when.flags & r.UNKNOWN):  # the doubt starts here
                flags |= event(
                    lane, step.site, cells[step.c].low, cells[step.d].low, cells[step.e].low, cells[step.f].low
                )
            put(out, -math.inf, math.inf, flags)
        else:
            copy(out, a, lane)
    elif op <= r.STORE:
        if step.y:
            _access(step, cells, lane)
        else:
            copy(out, a, lane)
        if op == r.LOAD and out.flags & r.EMPTY:
            out.flags = out.flags & ~r.EMPTY | event(lane, step.site, 0.0, 0.0, 0.0, 0.0)
    elif op == r.UNSET:
        put(out, -math.inf, math.inf, r.EMPTY | r.UNKNOWN)
    else:
        look_up(step, cells, atlas, work, lane)
        for channel in range(4):
            floats.flush(cells[step.out + channel], lane)


@inline
def _turn(code: Array, pc: int, steps: int, lane: Record) -> None:
    """Count a turn of the loop that ends at `pc`. `steps` are all that the invocation has taken."""
    lane.turns += 1
    if lane.split and lane.waiting:
        lane.doubtful_turns += 16 if lane.doubt & r.UNKNOWN else 1
    lane.split = 0
    if lane.turns > TURNS // 2 or steps > MOST_STEPS // 2:
        lane.outermost = max(lane.outermost, pc)
    if lane.turns > TURNS or steps > MOST_STEPS:
        lane.outcome |= r.ABANDONED | r.EXHAUSTED
        loop = code[lane.outermost]
        lane.flags |= event(lane, loop.site if lane.turns > TURNS else loop.excess_site, lane.turns, 0.0, 0.0, 0.0)
    elif lane.doubtful_turns > DOUBTFUL_TURNS:
        lane.outcome |= r.ABANDONED


@outline
def advance(machine: Machine, index: int, atlas: RangeAtlas) -> None:
    """Run a lane to its end or, in a quad, until it must wait for the others."""
    code, variables, tally, lane = machine.code, machine.variables, machine.tally, machine.lanes[index]
    cells, saved, pc, steps = machine.cells[index], machine.saved[index], lane.pc, 0
    while True:
        step = code[pc]
        op, a = step.op, cells[step.a]
        steps += 1
        if op <= r.SIZE:
            execute(step, cells, tally[pc], atlas, machine.work, lane)
        elif op == r.MARK:
            tally[pc].visits = 1
            if lane.waiting and lane.targets[nearest(saved, lane)] == pc:
                wake(nearest(saved, lane), True, cells, variables, saved, lane)
        elif op == r.BRANCH and a.high > 0:
            if a.low <= 0:
                lane.doubt |= a.flags
                lane.split = 1
                park(step.x, cells, variables, saved, lane)
        elif op in (r.BRANCH, r.JUMP):
            pc = step.x - 1
            if lane.waiting and lane.targets[nearest(saved, lane)] < step.x:
                park(step.x, cells, variables, saved, lane)
                pc = wake(nearest(saved, lane), False, cells, variables, saved, lane) - 1
        elif op == r.REPEAT and (steps == 1 or len(machine.lanes) == 1):
            _turn(code, pc, lane.steps + steps, lane)
            pc = step.x - 1 if not lane.outcome & r.ABANDONED else len(code) - 2
        elif op == r.DISCARD:
            lane.flags |= lane.doubt
            lane.outcome |= r.MAY_DISCARD if lane.waiting else r.MAY_DISCARD | r.MUST_DISCARD
            pc = wake(nearest(saved, lane), False, cells, variables, saved, lane) - 1 if lane.waiting else len(code) - 2
        else:
            lane.pc = r.FINISHED if op == r.END else pc
            lane.steps += steps
            return
        pc += 1
