"""Running one program, with its uniforms and textures, on batches of invocations."""

import functools
import threading
from collections.abc import Mapping
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import ir
from . import invocations, lockstep
from . import records as r
from .allowances import Allowances
from .atlas import RangeAtlas
from .interpreter import Machine
from .lowering import Bytecode
from .records import Array
from .sampling import WORK
from .unrolling import Unrolled, unroll

MOST_EXHAUSTED = 16  # invocations that use up their budget, after which no more are started


class Run(NamedTuple):
    outputs: Array  # (2, rows, scalars)
    results: Array  # for each row
    tally: Array  # for each instruction


def as_scalars(values: ArrayLike, variable: ir.Variable) -> Array:
    """float64 rows of the values that a driver would be given."""
    scalars = variable.type.scalars
    exact = np.asarray(values, np.float64).reshape(-1, len(scalars))
    with np.errstate(over="ignore"):
        rounded = exact.astype(np.float32)
    if set(scalars) == {"float"}:
        return rounded.astype(np.float64)
    kinds = np.array(scalars)
    return np.where(kinds == "float", rounded, np.where(kinds == "bool", exact != 0, exact))


@functools.lru_cache(64)
def _lanes(count: int, mode: int, allowances: Allowances) -> Array:
    lanes = np.zeros(count, r.LANE)
    lanes["mode"] = mode
    for name, allowance in asdict(allowances).items() if mode != r.NEAREST else ():
        lanes[name] = allowance
    return lanes


class IntervalRunner:
    def __init__(
        self, bytecode: Bytecode, uniforms: Mapping[str, ArrayLike], atlas: RangeAtlas, allowances: Allowances
    ) -> None:
        self.bytecode, self.atlas, self.allowances = bytecode, atlas, allowances
        self.group = 4 if bytecode.quads else 1  # invocations that run together
        self.stopped = threading.Event()
        self.steps: list[int] = []  # the instructions that each call of the kernel ran, on any thread
        self._exhausted = [0] * 4  # in each mode
        self._unrolled: Unrolled | None = None
        level_error = allowances.detail + allowances.ellipse / 2
        rows = [bytecode.constants, np.array([(bytecode.level_slack, allowances.ellipse / 2, level_error)])]
        for variable, first in bytecode.fixed.items():
            count = len(variable.type.scalars)
            default = variable.initial or (0.0,) * count
            given = uniforms.get(variable.name, default) if variable.storage == "uniform" else default
            if np.size(given) != count:
                raise ValueError(f"the uniform {variable.name!r} has {count} scalars, not {np.size(given)}")
            rows.append(np.stack([first + np.arange(count), as_scalars(given, variable)[0], np.zeros(count)], axis=1))
        where, self._values, self._errors = np.concatenate(rows).T
        self._where = where.astype(np.intp)

    def expect(self, low: Array, high: Array) -> None:
        """Give the hull of all inputs. Plain intervals are then faster, if one path serves the whole of it."""
        self._unrolled = unroll(self._machine(r.INTERVAL), self.atlas, low, high)

    def run(self, mode: int, inputs: Array) -> Run:
        """`inputs` is (2, rows, scalars). Rows that are never started are unknown."""
        unrolled = self._unrolled if mode == r.INTERVAL else None
        straight, count = unrolled and unrolled.program(), inputs.shape[1]
        machine = straight.interpreter if straight else self._machine(mode)
        kernel = functools.partial(lockstep.run, straight) if straight else functools.partial(invocations.run, machine)
        inputs = np.require(inputs, np.float64, ["C", "W"])
        outputs, results = np.empty((2, count, len(machine.outputs))), np.zeros(count, r.RESULT)
        row = 0
        while row < count and self._exhausted[mode] < MOST_EXHAUSTED and not self.stopped.is_set():
            row, steps = kernel(self.atlas, inputs, outputs, results, row)
            self.steps.append(steps)
            self._exhausted[mode] += bool((results["outcome"][row - self.group : row] & r.EXHAUSTED).any())
        outputs[0, row:], outputs[1, row:] = -np.inf, np.inf
        results[row:] = (r.UNKNOWN, r.ABANDONED, r.WIDEST, r.NO_SITE, 0)
        return Run(outputs, results, unrolled.tally(machine.tally, row) if unrolled else machine.tally)

    def _machine(self, mode: int) -> Machine:
        code, lanes = self.bytecode, _lanes(self.group, mode, self.allowances).copy()
        cells, where = np.zeros((self.group, code.cells), r.CELL), self._where
        centres, errors = self._values, self._errors
        denormal = (centres != 0) & (abs(centres) < r.SMALLEST)  # anything from itself to 0
        if mode < r.NEAREST:
            centres, errors = np.where(denormal, centres / 2, centres), errors + np.where(denormal, abs(centres) / 2, 0)
        else:
            centres, errors = centres * ~denormal, np.zeros_like(errors)
        defined = ~np.isnan(centres)
        for name, values in {
            "low": np.where(defined, centres - errors, -np.inf),
            "high": np.where(defined, np.where(errors, centres + errors, centres), np.inf),
            "flags": np.where(defined, 0, r.UNKNOWN),
            "centre": centres,
            "radius": errors,
            "serial": np.where(errors, -where, 0),
        }.items():
            cells[name][:, where] = values
        cells["symbols"][:, where, where % r.TERMS] = -where
        cells["weights"][:, where, where % r.TERMS] = errors * (1 + 2.0**-20) + r.DENORMAL
        saved = np.zeros((self.group, code.paths, len(code.variables)), r.CELL)
        tally = np.zeros(len(code.code), r.TALLY)
        return Machine(code.code, code.variables, code.inputs, code.outputs, cells, saved, lanes, tally, np.zeros(WORK))
