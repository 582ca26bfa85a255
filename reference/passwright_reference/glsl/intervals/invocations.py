"""The kernel: it starts invocations, keeps the four of a quad in step, and collects their results."""

import math

from ...jit import bare_kernel, inline, outline
from . import records as r
from .affine import event, plain, put, store_result
from .atlas import RangeAtlas
from .floats import fits, flush, nearest32
from .interpreter import Machine, advance
from .records import Array, Record

STEPS = 2**23  # after which the kernel returns, so that Ctrl-C works


@outline
def _write(out: Record, low: float, high: float, flags: int, lane: Record) -> None:
    if lane.mode >= r.NEAREST and low < high:
        low = high = nearest32((low + high) / 2)
    store_result(out, plain(low, high), out, out, flags if low <= high else r.UNKNOWN, lane)
    flush(out, lane)


@inline
def start(machine: Machine, index: int, inputs: Array, row: int) -> None:
    lane, cells = machine.lanes[index], machine.cells[index]
    lane.pc = lane.serial = lane.waiting = lane.doubt = lane.split = lane.turns = lane.doubtful_turns = 0
    lane.steps = lane.outermost = lane.outcome = lane.flags = lane.events = 0
    for place in range(machine.saved.shape[1]):
        lane.targets[place] = r.FINISHED
    for k in range(len(machine.variables)):
        put(cells[machine.variables[k]], -math.inf, math.inf, r.EMPTY | r.UNKNOWN)
    for k in range(len(machine.inputs)):
        low, high = inputs[0, row, k], inputs[1, row, k]
        _write(cells[machine.inputs[k]], low, high, r.UNCERTAIN if high - low > r.SLIGHT else 0, lane)


@inline
def _differentiate(machine: Machine, pc: int) -> None:
    """A driver may take the difference along either row of the quad, or either column."""
    step, cells = machine.code[pc], machine.cells
    together, flags = True, 0
    for index in range(4):
        lane = machine.lanes[index]
        together &= lane.pc == pc
        flags |= cells[index, step.a].flags | lane.doubt | (r.UNKNOWN if lane.waiting or lane.outcome else 0)
    along = 1 if step.op == r.DFDX else 2
    for index in range(4):
        lane = machine.lanes[index]
        if lane.pc != pc:
            continue
        lane.pc += 1
        if not together:
            put(cells[index, step.out], -math.inf, math.inf, r.UNKNOWN | event(lane, step.site, 0.0, 0.0, 0.0, 0.0))
            continue
        low, high = math.inf, -math.inf
        for pair in range(1 if lane.mode >= r.NEAREST else 2):
            first = (index & ~along) ^ (pair * (3 - along))
            before, after = cells[first, step.a], cells[first + along, step.a]
            least, most = after.low - before.high, after.high - before.low
            flags |= 0 if abs(least) + abs(most) < math.inf else r.UNKNOWN
            low = min(low, least if fits(least) else least - lane.rounding * abs(least))
            high = max(high, most if fits(most) else most + lane.rounding * abs(most))
        # Each lane numbers its own events, so those of a neighbour stay with that neighbour.
        shared = flags & (r.UNKNOWN | r.CHAOTIC) | r.UNCERTAIN
        _write(cells[index, step.out], low, high, shared | cells[index, step.a].flags, lane)


@inline
def finish(machine: Machine, index: int, outputs: Array, row: int, result: Record) -> None:
    lane, cells = machine.lanes[index], machine.cells[index]
    steering = lane.flags | (lane.doubt | r.UNKNOWN if lane.outcome & r.ABANDONED else 0)
    flags, widest = steering, r.WIDEST if lane.outcome & (r.MAY_DISCARD | r.MUST_DISCARD) == r.MAY_DISCARD else 0.0
    for k in range(len(machine.outputs)):
        cell = cells[machine.outputs[k]]
        if steering & r.UNKNOWN:
            outputs[0, row, k], outputs[1, row, k] = -math.inf, math.inf
        elif lane.outcome & r.MUST_DISCARD:
            outputs[0, row, k] = outputs[1, row, k] = 0.0
        else:
            outputs[0, row, k] = cell.low if cell.low <= r.LARGEST else nearest32(cell.low)
            outputs[1, row, k] = cell.high if cell.high >= -r.LARGEST else nearest32(cell.high)
        flags |= 0 if lane.outcome & (r.MUST_DISCARD | r.ABANDONED) else cell.flags
        low, high = outputs[0, row, k], outputs[1, row, k]
        if low != high:
            width = (high - low) / max(1.0, min(abs(low), abs(high)))
            widest = max(widest, width if width < r.WIDEST else r.WIDEST)
    result.flags, result.outcome, result.width, blamed = flags, lane.outcome, widest, 0
    for k in range(r.BLAMED):
        result.sites[k] = r.NO_SITE
    for happened in range(lane.events):
        if flags >> (r.FIRST_EVENT + happened) & 1 and blamed < r.BLAMED:
            result.sites[blamed] = lane.sites[happened]
            for k in range(r.OPERANDS):
                result.operands[blamed, k] = lane.operands[happened, k]
            blamed += 1


@bare_kernel
def run(
    machine: Machine, atlas: RangeAtlas, inputs: Array, outputs: Array, results: Array, row: int
) -> tuple[int, int]:
    """Run invocations from `row` on for a while. Returns the next row, and how many instructions ran.

    Inputs and outputs are (2, rows, scalars).
    """
    lanes, steps = machine.lanes, 0
    while row < len(results) and steps < STEPS:
        for index in range(len(lanes)):
            start(machine, index, inputs, row + index)
        pc = 0
        while pc != r.FINISHED:  # the lanes that are furthest behind go first, so that all meet where they can
            if r.DFDX <= machine.code[pc].op <= r.DFDY:
                _differentiate(machine, pc)
            else:
                for index in range(len(lanes)):
                    if lanes[index].pc == pc:
                        advance(machine, index, atlas)
            pc = r.FINISHED
            for index in range(len(lanes)):
                pc = min(pc, lanes[index].pc)
        for index in range(len(lanes)):
            finish(machine, index, outputs, row + index, results[row + index])
            steps += STEPS if lanes[index].outcome & r.EXHAUSTED else lanes[index].steps
        row += len(lanes)
    return row, steps
