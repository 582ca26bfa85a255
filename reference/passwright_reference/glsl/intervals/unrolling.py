"""Straight code for a program whose invocations all take one path, as a filter's loop over its taps does.

The program runs once, on the hull of all its inputs. What is certain there is certain in every invocation: a branch, a
loop's length, an index, or that a value is defined. That is left out, as is all that depends on no input.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from . import invocations, lockstep
from . import records as r
from .assembler import ZERO, EmittedInstruction, as_array
from .atlas import RangeAtlas
from .interpreter import PERIODS, Machine
from .lockstep import COLUMN, LANES, Lockstep
from .records import Array

MOST_TRACED = 2**15  # instructions. It is under TURNS, so no loop that is unrolled is endless
SLOT = 4  # cells that are set aside for each result, since a lookup has that many
OPERANDS = "abcdef"
NO_CELLS = np.zeros(0, np.int64)

Known = tuple[float, float, int]  # the low end, high end and flags of a cell
Hull = Callable[[int], Known]  # by cell


class _Diverges(Exception):
    """Invocations may take different paths, or theirs is too long."""


@dataclass(frozen=True, eq=False)
class Unrolled:
    """It serves plain intervals only, since what it leaves out has no affine form."""

    start: Lockstep
    addresses: Array  # in the original code, of each instruction
    left_out: Array  # for each instruction of the original, its visits in one invocation that aren't run here

    def program(self) -> Lockstep:
        """With memory of its own, for one thread."""
        interpreter = Machine._make(each.copy() for each in self.start.interpreter)
        return self.start._replace(columns=self.start.columns.copy(), interpreter=interpreter)

    def tally(self, own: Array, count: int) -> Array:
        """What the original code would have counted in so many invocations."""
        tally = np.zeros(len(self.left_out), r.TALLY)
        tally["visits"] = self.left_out * count
        for name in "visits", "scattered":
            np.add.at(tally[name], self.addresses, own[name])
        return tally


def unroll(machine: Machine, atlas: RangeAtlas, low: Array, high: Array) -> Unrolled | None:
    """For invocations whose inputs all lie from `low` to `high`. None unless they surely take one path."""
    unrolling = _Unrolling(machine)
    try:
        for address, step, results in _trace(machine, atlas, low, high):
            unrolling.add(address, step, results)
        return unrolling.finished()
    except _Diverges:
        return None


def _trace(
    machine: Machine, atlas: RangeAtlas, low: Array, high: Array
) -> Iterator[tuple[int, EmittedInstruction, Hull]]:
    """Run the hull a block at a time, and yield each instruction's address, with the cells as its block left them."""
    code, steps = machine.code, [EmittedInstruction(*fields) for fields in machine.code.tolist()]
    hull = machine._replace(cells=machine.cells.copy(), lanes=machine.lanes.copy(), tally=machine.tally.copy())
    hull, inputs = hull._replace(outputs=NO_CELLS), np.array([[low], [high]])
    known: Hull = hull.cells[0][["low", "high", "flags"]].item
    ends, pc, traced = np.flatnonzero(code["op"] > r.MARK), 0, 0
    while (traced := traced + (end := int(ends[np.searchsorted(ends, pc)])) + 1 - pc) <= MOST_TRACED:
        block = hull._replace(code=np.append(code[pc:end], code[-1]))
        invocations.run(block, atlas, inputs, np.empty((2, 1, 0)), np.zeros(1, r.RESULT), 0)
        # The next block goes on from these cells. It numbers its values from 1 again, so these get other numbers.
        hull, serials = hull._replace(variables=NO_CELLS, inputs=NO_CELLS), hull.cells["serial"]
        serials[serials > 0] -= traced << 32
        yield from ((address, steps[address], known) for address in range(pc, end))
        if (last := steps[end]).op == r.END:
            return
        if last.op == r.DISCARD or (last.op == r.BRANCH and known(last.a)[0] <= 0 < known(last.a)[1]):
            break
        pc = end + 1 if last.op == r.BRANCH and known(last.a)[0] > 0 else last.x
    raise _Diverges


class _Unrolling:
    """Collects the instructions that remain. Each has new cells of its own, until `finished` shares them out."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.cells = machine, -(-machine.cells.shape[1] // SLOT) * SLOT
        self.unset = set(machine.variables.tolist()) - set(machine.inputs.tolist())
        self.varying = set(machine.inputs.tolist())
        self.places: dict[int, int] = {}  # the cell that now holds the value of each of the original's
        given = enumerate(machine.cells[0][["low", "high", "flags"]].tolist())
        self.constants: dict[int, Known] = {cell: known for cell, known in given if cell not in self.varying}
        self.kept: list[tuple[int, EmittedInstruction]] = []
        self.left_out: Counter[int] = Counter()

    def add(self, address: int, step: EmittedInstruction, hull: Hull) -> None:
        if step.op == r.MARK:
            self.left_out[address] += 1
        elif step.op == r.UNSET:
            self.unset.add(step.out)
        elif step.op in (r.LOAD, r.STORE):
            offset, most, _ = hull(step.b)
            if offset != most:
                raise _Diverges
            offset = int(min(max(offset, 0), step.x))
            self._copy(step.out + offset * (step.op == r.STORE), step.a + offset * (step.op == r.LOAD))
        elif step.op == r.SELECT and not hull(step.a)[0] <= 0 < hull(step.a)[1]:
            self._copy(step.out, step.b if hull(step.a)[0] > 0 else step.c)
        elif step.op == r.UNDEFINED and hull(step.b)[1] <= 0:
            self._copy(step.out, step.a)
        else:
            self._compute(address, step, hull)

    def _place(self, cell: int) -> int:
        if cell in self.unset:
            raise _Diverges
        return self.places.get(cell, cell)

    def _copy(self, to: int, source: int) -> None:
        self.places[to] = self._place(source)
        self.unset.discard(to)

    def _compute(self, address: int, step: EmittedInstruction, hull: Hull) -> None:
        operands = {name: self._place(getattr(step, name)) for name in OPERANDS}
        steady, out, kept = self.varying.isdisjoint(operands.values()), self.cells, False
        self.cells += SLOT
        least, most, _ = hull(step.a)
        may_hash = _is_periodic(step) and least < most and max(-least, most) > PERIODS
        for channel in range(SLOT if r.SAMPLE <= step.op <= r.SIZE else 1):
            low, high, flags = known = hull(step.out + channel)
            self.places[step.out + channel] = out + channel
            # Arithmetic that gives 0 all over the hull may still give it either sign.
            is_shared = steady or (low == high and (low != 0 or step.op >= r.LESS))
            if is_shared and flags <= r.UNCERTAIN and not may_hash:
                self.constants[out + channel] = known
            else:
                self.varying.add(out + channel)
                kept = True
        if kept:
            self.kept.append((address, replace(step, out=out, **operands)))
        elif _is_periodic(step):
            self.left_out[address] += 1

    def finished(self) -> Unrolled:
        """From the end back: drop what nothing reads, and give each result columns that are free while it is needed."""
        machine, given = self.machine, [ZERO, *self.machine.inputs.tolist()]
        lasting = {cell: column for column, cell in enumerate(given)}  # the columns of inputs and constants
        slots: dict[int, int] = {}  # by the first cell of each result that is needed and still to be made
        free: list[int] = []
        count = len(lasting)

        def column_of(cell: int) -> int:
            nonlocal count
            if cell in self.constants and cell not in lasting:
                lasting[cell], count = count, count + 1
            if cell in lasting:
                return lasting[cell]
            if (first := cell - cell % SLOT) not in slots:
                slots[first], count = (free.pop(), count) if free else (count, count + SLOT)
            return slots[first] + cell % SLOT

        outputs = np.array([column_of(self._place(cell)) for cell in machine.outputs.tolist()], np.int64)
        addresses, code = [], []
        for address, step in reversed(self.kept):
            if _is_periodic(step):
                column_of(step.out)
            if step.out in slots:
                operands = {name: column_of(getattr(step, name)) for name in OPERANDS}
                free.append(slots.pop(step.out))
                addresses.append(address)
                code.append(replace(step, out=free[-1], **operands))
        columns = np.zeros(count, COLUMN)
        for cell in lasting.keys() & self.constants.keys():
            low, high, flags = self.constants[cell]
            columns[lasting[cell]] = low, high, flags, -lasting[cell] * (low < high)
        straight = as_array(code[::-1])
        start = Lockstep(straight, columns, np.arange(1, len(given)), outputs, _interpreter(machine, straight))
        left_out = np.array([self.left_out[address] for address in range(len(machine.code))])
        return Unrolled(start, np.array(addresses[::-1], np.intp), left_out)


def _is_periodic(step: EmittedInstruction) -> bool:
    """Whether it may be a hash, which is told from all of its visits, even those whose result is exact or unused."""
    return bool(step.y) and step.op < r.SELECT


def _interpreter(machine: Machine, straight: Array) -> Machine:
    """As `Lockstep` needs it."""
    code = straight.copy()
    for place, name in enumerate(OPERANDS):
        code[name] = lockstep.OPERANDS + place
    code["out"] = lockstep.RESULTS
    inputs, outputs = (lockstep.FREE + np.arange(len(each)) for each in (machine.inputs, machine.outputs))
    cells = np.zeros((LANES, lockstep.FREE + max(len(inputs), len(outputs))), r.CELL)
    saved, tally = np.zeros((LANES, 0, 0), r.CELL), np.zeros(len(code), r.TALLY)
    return Machine(code, NO_CELLS, inputs, outputs, cells, saved, machine.lanes.repeat(LANES), tally, machine.work)
