"""A blur along one axis as a few short weighted sums, which the CPU and the GPU both run.

A narrow blur is one direct sum. A wider one reduces the axis to cells and enlarges them again, with two Gaussians
whose variances add up to its own. The widest does that with a quintic B-spline, which has fewer taps, and blurs the
cells in between with what is left of the variance. Cells grow with sigma, so the work for each pixel doesn't.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw

from .gaussian import Edge, Gaussian

REACH = 4.25  # sigmas; the weights past it sum to 2e-5
NARROWEST_CELL = 1.8  # pixels; a narrower one samples the spline too thinly, and saves little
WIDEST_CELL = 48  # pixels; a wider one saves nothing, and leaves a GPU too few sums to run side by side

# Of each method, with fewer cells to a sigma the coarse picture aliases.
HALVES_CELLS_PER_SIGMA = 1.5
WIDEST_HALVES_CELL = 6  # pixels; past that the splines cost less on any device
ENLARGING_SIGMA, ENLARGING_REACH = 0.96, 4.5  # cells; the sigma with the least error, for nine taps
REDUCING_REACH = 4.5  # of its own sigmas; more than REACH, since the two halves share one allowance

SPLINE_CELLS_PER_SIGMA = 1.9
SPLINE_REACH = 3  # cells
SPLINE_VARIANCE = 1 / 2  # six boxes of 1/12 each
SPLINE_CUMULANT = -1 / 20  # the fourth: six boxes of −1/120 each

STAGES = pw.Variants("blur.stages", "cheapest", "direct", "halves", "cells")


@dataclass(frozen=True, eq=False)
class Stage:
    """Output i is the sum over k of `weights[i, k]` times the input at `first[i] + k * stride`.

    Positions past either end of the input follow `edge`.
    """

    inputs: int
    edge: Edge
    first: NDArray[np.int64]  # (outputs,)
    stride: int
    weights: NDArray[np.float32]  # (outputs, taps); or (1, taps) for all, and then `first` rises by ones

    @property
    def outputs(self) -> int:
        return len(self.first)

    @property
    def taps(self) -> int:
        return int(self.weights.shape[1])

    @property
    def period(self) -> int:
        return _period(self.inputs, self.edge)


@dataclass(frozen=True, eq=False)
class Axis:
    """The stages of one axis. A direct sum has only `blur`, and two halves have only the others."""

    reduce: Stage | None
    blur: Stage | None
    enlarge: Stage | None

    @property
    def cost(self) -> int:
        """Multiplications for each line."""
        return sum(stage.outputs * stage.taps for stage in (self.reduce, self.blur, self.enlarge) if stage)


class Kernel(NamedTuple):
    """Weights by distance, which are cut off at `reach`. Both count cells."""

    weights: Callable[[pw.Floats], pw.Floats]
    reach: float


@functools.lru_cache(maxsize=32)
def plan(length: int, gaussian: Gaussian, stages: str = "cheapest", stage_cost: float = 0) -> Axis:
    """How to blur an axis of `length` pixels. `stages` is one of STAGES.

    `stage_cost` is what a device pays to take a cell through one more stage, in multiplications.
    """
    sigma, step, edge = gaussian
    direct = Axis(None, _convolution(length, _bell(sigma / step), step, edge), None)
    methods = {"halves": _in_halves, "cells": _through_splines}
    tried = [method(length, gaussian) for name, method in methods.items() if stages in (name, "cheapest")]

    def cost(axis: Axis) -> float:
        return axis.cost + (stage_cost * axis.blur.outputs if axis.reduce and axis.blur else 0)

    return min(filter(None, [direct, *tried] if stages == "cheapest" else tried), key=cost, default=direct)


def _in_halves(length: int, gaussian: Gaussian) -> Axis | None:
    cell = gaussian.sigma / gaussian.step / HALVES_CELLS_PER_SIGMA
    grid = _grid(length, gaussian, cell, ENLARGING_REACH, ENLARGING_REACH) if cell <= WIDEST_HALVES_CELL else None
    if grid is None:
        return None
    sigma = math.sqrt((gaussian.sigma / gaussian.step / grid.cell) ** 2 - ENLARGING_SIGMA**2)
    reducing = Kernel(lambda distance: np.exp(-0.5 * (distance / sigma) ** 2), REDUCING_REACH * sigma)
    enlarging = Kernel(lambda distance: np.exp(-0.5 * (distance / ENLARGING_SIGMA) ** 2), ENLARGING_REACH)
    return Axis(_reduction(length, gaussian, grid, reducing), None, _enlargement(length, gaussian, grid, enlarging))


def _through_splines(length: int, gaussian: Gaussian) -> Axis | None:
    sigma, step, edge = gaussian
    cell = min(sigma / step / SPLINE_CELLS_PER_SIGMA, WIDEST_CELL)
    # The outermost cells see only what lies outside, so `edge` holds for cells too, unless repeats mix the lattices.
    grid = _grid(length, gaussian, cell, SPLINE_REACH, REACH * sigma / step / max(cell, 1) + SPLINE_REACH)
    if grid is None:
        return None
    variance, spline = (sigma / step / grid.cell) ** 2 - 2 * SPLINE_VARIANCE, Kernel(_quintic, SPLINE_REACH)
    blur = _convolution(grid.cells, _bell(math.sqrt(variance), -2 * SPLINE_CUMULANT), step, edge)
    return Axis(_reduction(length, gaussian, grid, spline), blur, _enlargement(length, gaussian, grid, spline))


class _Grid(NamedTuple):
    """A step of s blurs s interleaved lattices, each with its own cells."""

    cell: float  # its width, in points of a lattice
    margin: int  # cells past each end of a lattice
    cells: int  # in all


def _grid(length: int, gaussian: Gaussian, cell: float, margin: float, mixed_margin: float) -> _Grid | None:
    """Cells about `cell` wide, if they save anything. `mixed_margin` is for several lattices on a line that repeats."""
    _, step, edge = gaussian
    if cell < NARROWEST_CELL:
        return None
    cells = math.ceil(math.ceil(length / step) / cell)
    if _period(length, edge):
        # With one lattice and a whole number of cells, they repeat where the pixels do.
        cell, margin = (length / cells, 0) if step == 1 else (cell, mixed_margin)
    grid = _Grid(cell, math.ceil(margin), (cells + 2 * math.ceil(margin)) * step)
    return grid if cell >= NARROWEST_CELL and grid.cells < length else None


def _reduction(length: int, gaussian: Gaussian, grid: _Grid, kernel: Kernel) -> Stage:
    index, lattice = np.divmod(np.arange(grid.cells), gaussian.step)
    first, weights = _taps(kernel, (index - grid.margin + 0.5) * grid.cell - 0.5, grid.cell)
    return Stage(length, gaussian.edge, first * gaussian.step + lattice, gaussian.step, weights)


def _enlargement(length: int, gaussian: Gaussian, grid: _Grid, kernel: Kernel) -> Stage:
    index, lattice = np.divmod(np.arange(length), gaussian.step)
    first, weights = _taps(kernel, (index + 0.5) / grid.cell - 0.5 + grid.margin, 1)
    edge = "clamp" if gaussian.edge == "transparent" else gaussian.edge  # the margins hold all that it reads
    return Stage(grid.cells, edge, first * gaussian.step + lattice, gaussian.step, weights)


def _bell(sigma: float, cumulant: float = 0.0) -> pw.Floats:
    """Gaussian weights at whole offsets. Edgeworth's term gives them a fourth `cumulant`, to cancel the splines'."""
    if sigma < 0.1:
        return np.ones(1)  # the next weight would be e^-50
    # The weights past n sum to about the integral past n + 1/2; the second term covers sigmas too small for that.
    reach = math.ceil(REACH * sigma - 0.5 + 0.15 * (sigma < 2) + 0.75 * (cumulant > 0))
    squared = (np.arange(-reach, reach + 1) / sigma) ** 2
    weights: pw.Floats = np.exp(-squared / 2) * (1 + cumulant / (24 * sigma**4) * (squared * (squared - 6) + 3))
    return weights


def _convolution(length: int, weights: pw.Floats, stride: int, edge: Edge) -> Stage:
    """Centred weights as a stage. Taps that read the same input wherever they start are merged."""
    reach = len(weights) // 2
    taps = np.arange(len(weights))
    if period := _period(length, edge):
        merged, stride = taps % (period // math.gcd(period, stride)), stride % period
        offset = -(reach * stride % period)
    else:
        inside = min(reach, math.ceil(length / stride))
        merged, stride = np.clip(taps - reach, -inside, inside) + inside, min(stride, length)
        offset = -inside * stride
    shared = np.asarray(np.bincount(merged, weights), float)[None]
    return Stage(length, edge, np.arange(length) + offset, stride, _normalised(shared))


def _taps(kernel: Kernel, centres: pw.Floats, width: float) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The first whole position under a kernel at each of `centres`, `width` to a cell, and its weights from there."""
    count = math.ceil(2 * kernel.reach * width)
    first = np.floor(centres - count / 2).astype(np.int64) + 1
    return first, _normalised(kernel.weights(np.abs((first - centres)[:, None] + np.arange(count)) / width))


def _quintic(distance: pw.Floats) -> pw.Floats:
    outer, middle, inner = (_fifth_power(np.maximum(knot - distance, 0)) for knot in (3, 2, 1))
    return outer - 6 * middle + 15 * inner


def _fifth_power(values: pw.Floats) -> pw.Floats:
    return np.square(np.square(values)) * values  # ten times as fast as ** 5


def _normalised(weights: pw.Floats) -> NDArray[np.float32]:
    """Each row as multiples of 2^-24 that sum to exactly 1.

    float32 adds those without rounding, so an opaque picture stays exactly opaque and nothing rises above 1.
    """
    running = weights.cumsum(axis=1)
    units = np.rint(running / running[:, -1:] * 2**24)
    return np.asarray(np.diff(units, axis=1, prepend=0) / 2**24, np.float32)


def _period(length: int, edge: Edge) -> int:
    """After how many positions a line repeats; 0 if it doesn't."""
    return {"wrap": length, "mirror": 2 * length}.get(edge, 0)
