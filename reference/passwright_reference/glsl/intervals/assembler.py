"""Collects instructions and the cells that they use."""

import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..diagnostics import Position
from . import records as r
from . import sites
from .records import Array
from .sites import Site, Waiver

ZERO = 1  # the cell of that constant, which also stands for an operand that isn't used

_PERIODIC = {r.FLOOR, r.FRACT, r.MOD, r.SIN, r.COS, r.XOR, r.INT_MULTIPLY}
_JUMPY = {r.FLOOR, r.TRUNC, r.ROUND, r.ROUND_EVEN, r.SIGN, r.FRACT, r.MOD, r.ATAN2, r.LESS, r.LESS_EQUAL, r.EQUAL}


@dataclass(slots=True)
class EmittedInstruction:
    """See `records.INSTRUCTION`."""

    op: int
    out: int = ZERO
    a: int = ZERO
    b: int = ZERO
    c: int = ZERO
    d: int = ZERO
    e: int = ZERO
    f: int = ZERO
    x: int = 0
    y: int = 0
    z: int = 0
    w: int = 0
    site: int = r.NO_SITE
    hash_site: int = r.NO_SITE
    excess_site: int = r.NO_SITE


class BitField(NamedTuple):
    """The `width` bits of a uint from `start` up hold the value of `cell`."""

    cell: int
    start: int
    width: int


def as_array(code: list[EmittedInstruction]) -> Array:
    return np.array(list(map(operator.attrgetter(*r.INSTRUCTION.names or ()), code)), r.INSTRUCTION)


class Assembler:
    """A jump's `x` is a label until `finish`."""

    def __init__(self, position: Position, waivers: frozenset[Waiver]) -> None:
        self.position, self.waivers = position, waivers
        self.code: list[EmittedInstruction] = []
        self.cells = ZERO + 1
        self.constants: dict[tuple[float, float, float], int] = {(0.0, 0.0, 1.0): ZERO}  # value, error and sign
        self.sites: dict[Site, int] = {}
        self.exact: dict[int, float] = {ZERO: 0.0}  # the value of each constant that has no error
        self.fields: dict[int, tuple[BitField, ...]] = {}  # of the uints that are known to be packed
        self._last_terms: dict[int, int] = {}  # of each product, and each sum of products
        self._first_terms: dict[int, int] = {}  # of each sum of two variables, such as the x of x − y·floor(x / y)
        self._computed: dict[tuple[int, ...], int] = {}

    def allocate(self, count: int = 1) -> int:
        self.cells += count
        return self.cells - count

    def constant(self, value: float, error: float = 0.0) -> int:
        key = (float(value), error, math.copysign(1, value))
        if key not in self.constants:
            self.constants[key] = cell = self.allocate()
            self.exact.update({} if error else {cell: value})
        return self.constants[key]

    def site(self, site: Site) -> int:
        if sites.is_waived(site.rule, site.position, self.waivers):
            return r.NO_SITE
        return self.sites.setdefault(site, len(self.sites))

    def emit(self, op: int, *cells: int, **fields: int) -> None:
        self.code.append(EmittedInstruction(op, *cells, **fields))

    def compute(self, op: int, *operands: int, whole: int = 0) -> int:
        """The cell of an operation's result. Repeats share one, which lets x * x be seen as a square.

        `whole` says that an operation on integers is signed, or that one on floats is being used for integers.
        """
        op = r.SQUARE if op == r.MULTIPLY and operands[0] == operands[1] else op
        key = (op, whole, *operands)
        if key not in self._computed:
            self._computed[key] = out = self.allocate()
            fields = {"x": whole, "y": int(op in _PERIODIC), "z": int(op in _JUMPY)}
            if op < r.LESS or op == r.FROM_BITS:
                fields["site"] = self.site(sites.not_a_number(self.position, len(operands)))
                fields["excess_site"] = self.site(sites.infinite(self.position, op == r.DIVIDE, len(operands)))
            if op == r.DIVIDE and 1e-30 < abs(divisor := self.exact.get(operands[1], 0.0)) < 1e30:
                fields["c"] = self.constant(float(np.float32(1 / divisor)))
            fields |= self._regrouping(op, out, operands)
            if op in _PERIODIC:
                fields["hash_site"] = self.site(sites.chaotic(self.position, integers=op > r.EQUAL))
            self.emit(op, out, *operands, **fields)
        return self._computed[key]

    def _regrouping(self, op: int, out: int, operands: tuple[int, ...]) -> dict[str, int]:
        """The fields that name a term of an operand, where a driver may add the other operand to that term first."""
        if op == r.MULTIPLY:
            self._last_terms[out] = out
        elif op == r.MOD and operands[1] in self._first_terms:
            self._first_terms[out] = self._first_terms[operands[1]]
        elif op in (r.ADD, r.SUBTRACT):
            a, b = operands
            if a in self.exact or b in self.exact:
                term = self._first_terms.get(b if a in self.exact else a)
                return {} if term is None else {"c": term, "w": int(a in self.exact)}
            self._first_terms[out] = a
            if op == r.ADD and a in self._last_terms and self._last_terms.get(b) == b:
                self._last_terms[out] = b
                return {} if self._last_terms[a] == a else {"c": self._last_terms[a]}
        return {}

    def undefined(self, value: int, when: int, site: Site, operands: list[int]) -> int:
        out = self.allocate()
        self.emit(r.UNDEFINED, out, value, when, *operands[: r.OPERANDS], site=self.site(site))
        return out

    @contextmanager
    def scope(self) -> Iterator[None]:
        """For code that may not run, so that nothing after it uses its results."""
        count = len(self._computed)
        yield
        while len(self._computed) > count:
            self._computed.popitem()

    def finish(self, results: list[int], loaded: set[int]) -> tuple[Array, dict[int, int]]:
        """The code without what no result needs, and the address of each label."""
        used, kept = {*results, *loaded}, []
        for step in reversed(self.code):
            written = range(step.out, step.out + (4 if r.SAMPLE <= step.op <= r.SIZE else 1))
            if step.op >= r.MARK or not used.isdisjoint(written):
                used.update((step.a, step.b, step.c, step.d, step.e, step.f))
                kept.append(step)
        kept.reverse()
        addresses = {step.x: address for address, step in enumerate(kept) if step.op == r.MARK}
        for step in kept:
            if r.BRANCH <= step.op <= r.REPEAT:
                step.x = addresses[step.x]
        return as_array(kept), addresses
