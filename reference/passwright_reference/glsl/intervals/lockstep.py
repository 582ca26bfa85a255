"""The kernel for straight code: each instruction runs for many invocations at once, in a loop that becomes SIMD.

That loop takes the common operations on ordinary numbers. Any other operation or operand goes to the interpreter, one
invocation at a time, so each result is the one that it would give.
"""

from typing import NamedTuple

import numpy as np

from ...jit import bare_kernel, inline, outline
from . import floats
from . import records as r
from .atlas import RangeAtlas
from .interpreter import Machine, execute
from .invocations import STEPS, finish, start
from .records import Array, Record

LANES = 32
#: A cell of each lane, without the affine form.
COLUMN = np.dtype(
    [("low", "f8", LANES), ("high", "f8", LANES), ("flags", "i8", LANES), ("serial", "i8", LANES)], align=True
)
#: The interpreter's cells for an instruction's six operands and its four results. Inputs and outputs follow them.
OPERANDS, RESULTS, FREE = 2, 8, 12
ZERO = 0  # the column of that constant. A sum that has another third operand may be regrouped
HARD = -1  # as a result's flags: the interpreter has yet to work it out
FIRST_SERIAL = 2**32  # above any that the interpreter gives


class Lockstep(NamedTuple):
    code: Array  # whose cells are `columns`
    columns: Array
    inputs: Array  # this and the next are columns too
    outputs: Array
    #: It has LANES lanes, and its code is each instruction again, on the cells above.
    interpreter: Machine


class _Ends(NamedTuple):
    low: float
    high: float


class _Lane(NamedTuple):
    """What the operations here read of a lane. In registers, a store to a column can't seem to change it."""

    rounding: float
    division: float
    mode: int


@inline
def _bounds(op: int, a: _Ends, b: _Ends, c: _Ends, lane: _Lane) -> tuple[float, float]:
    """NaN where only the interpreter can tell."""
    if op <= r.SUBTRACT:
        return floats.add(a, b, 1.0 if op == r.ADD else -1.0, lane)[:2]
    if op <= r.SQUARE:
        return floats.multiply(a, b, op == r.SQUARE, lane)[:2]
    if op == r.DIVIDE:
        return floats.divide(a, b, c.low, lane)[:2]
    if op == r.NEGATE:
        return -a.high, -a.low
    if op <= r.MAX:
        return floats.extreme_ends(a, b, op == r.MAX)
    if op == r.TRUNC:
        must, may = np.trunc(a.low), np.trunc(a.high)
    else:
        surely, possibly = floats.compare_ends(op, a, b)
        must, may = 1.0 if surely else 0.0, 1.0 if possibly else 0.0
    return must, may if must == may else np.nan  # a tie


@inline
def _is_ordinary(x: float) -> bool:
    return (x == 0) | ((abs(x) >= r.SMALLEST) & (abs(x) <= r.LARGEST))


@inline
def _compute(op: int, out: Record, a: Record, b: Record, c: Record, lane: _Lane, serial: int) -> None:
    for k in range(LANES):
        ends = _Ends(a.low[k], a.high[k]), _Ends(b.low[k], b.high[k]), _Ends(c.low[k], c.high[k])
        flags = a.flags[k] | b.flags[k] | c.flags[k]
        low, high = _bounds(op, ends[0], ends[1], ends[2], lane)
        is_easy = (low <= high) & _is_ordinary(low) & _is_ordinary(high) & (flags & r.UNKNOWN == 0)
        out.low[k], out.high[k], out.serial[k] = low, high, 0 if low == high else serial
        out.flags[k] = (0 if low == high else flags) if is_easy else HARD


@inline
def _choose(out: Record, condition: Record, then: Record, otherwise: Record, is_error: bool) -> None:
    """A SELECT; or, if it `is_error` for the condition to hold, an UNDEFINED."""
    for k in range(LANES):
        holds = condition.high[k] > 0
        first, second = (then.low[k], then.high[k]), (otherwise.low[k], otherwise.high[k])
        own, other = (then.flags[k], then.serial[k]), (otherwise.flags[k], otherwise.serial[k])
        is_hard = holds & (is_error | (condition.low[k] <= 0))
        out.low[k], out.high[k] = first if holds else second
        flags, out.serial[k] = own if holds else other
        out.flags[k] = HARD if is_hard else flags


@outline
def _together(step: Record, columns: Array, lane: _Lane, serial: int) -> bool:
    """False if the instruction has no SIMD loop. Each call names its operation, and so gets a loop of its own."""
    op, out, a, b, c = step.op, columns[step.out], columns[step.a], columns[step.b], columns[step.c]
    if op == r.ADD and step.c == ZERO:
        _compute(r.ADD, out, a, b, c, lane, serial)
    elif op == r.SUBTRACT and step.c == ZERO:
        _compute(r.SUBTRACT, out, a, b, c, lane, serial)
    elif op == r.MULTIPLY:
        _compute(r.MULTIPLY, out, a, b, c, lane, serial)
    elif op == r.SQUARE:
        _compute(r.SQUARE, out, a, b, c, lane, serial)
    elif op == r.DIVIDE:
        _compute(r.DIVIDE, out, a, b, c, lane, serial)
    elif op == r.NEGATE:
        _compute(r.NEGATE, out, a, b, c, lane, serial)
    elif op == r.MIN:
        _compute(r.MIN, out, a, b, c, lane, serial)
    elif op == r.MAX:
        _compute(r.MAX, out, a, b, c, lane, serial)
    elif op == r.TRUNC:
        _compute(r.TRUNC, out, a, b, c, lane, serial)
    elif r.LESS <= op <= r.EQUAL:
        _compute(max(op, r.LESS), out, a, b, c, lane, serial)
    elif op == r.SELECT:
        _choose(out, a, b, c, False)
    elif op == r.UNDEFINED:
        _choose(out, b, a, a, True)
    else:
        return False
    return True


@inline
def _load(cell: Record, column: Record, k: int) -> None:
    cell.low, cell.high, cell.flags, cell.serial = column.low[k], column.high[k], column.flags[k], column.serial[k]


@inline
def _store(column: Record, k: int, cell: Record) -> None:
    column.low[k], column.high[k], column.flags[k], column.serial[k] = cell.low, cell.high, cell.flags, cell.serial


@inline
def _alone(program: Lockstep, address: int, k: int, atlas: RangeAtlas) -> None:
    machine, step, columns = program.interpreter, program.code[address], program.columns
    cells = machine.cells[0]  # they keep nothing between instructions, so one lane's serve all
    for place, operand in enumerate((step.a, step.b, step.c, step.d, step.e, step.f)):
        _load(cells[OPERANDS + place], columns[operand], k)
    execute(machine.code[address], cells, machine.tally[address], atlas, machine.work, machine.lanes[k])
    for place in range(4 if r.SAMPLE <= step.op <= r.SIZE else 1):
        _store(columns[step.out + place], k, cells[RESULTS + place])


@bare_kernel
def run(
    program: Lockstep, atlas: RangeAtlas, inputs: Array, outputs: Array, results: Array, row: int
) -> tuple[int, int]:
    """As `invocations.run`."""
    machine, columns, steps = program.interpreter, program.columns, 0
    lane = _Lane(machine.lanes[0].rounding, machine.lanes[0].division, r.INTERVAL)
    while row < len(results) and steps < STEPS:
        count = min(LANES, len(results) - row)
        for k in range(count):
            start(machine, k, inputs, row + k)
            for place in range(len(program.inputs)):
                _store(columns[program.inputs[place]], k, machine.cells[k, machine.inputs[place]])
        for address in range(len(program.code)):
            out = columns[program.code[address].out]
            is_begun = _together(program.code[address], columns, lane, FIRST_SERIAL + address)
            hard = 0
            for k in range(LANES):
                hard |= out.flags[k]
            for k in range(count if hard == HARD or not is_begun else 0):
                if out.flags[k] == HARD or not is_begun:
                    _alone(program, address, k, atlas)
        for k in range(count):
            for place in range(len(program.outputs)):
                _load(machine.cells[k, machine.outputs[place]], columns[program.outputs[place]], k)
            finish(machine, k, outputs, row + k, results[row + k])
        row, steps = row + count, steps + count * len(program.code)
    return row, steps
