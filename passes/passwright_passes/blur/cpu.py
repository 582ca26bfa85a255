"""Runs the stages on the CPU: each output row is a sum of input rows, then summed along itself while in cache."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw
from passwright_reference.jit import bare_kernel, inline, read_only
from passwright_reference.lanes import RUN, fma, load_pixel, load_run, store
from passwright_reference.threads import each, pieces

from .gaussian import Gaussian
from .stages import Stage, plan

Line = NDArray[np.float32]
Indices = NDArray[np.int64]

PIXEL = 4  # floats
ROWS_AT_ONCE = 12  # more streams than this defeat the prefetcher
JOB = 2**21  # multiplications of whole pixels that are worth handing to a thread
JOBS = 32  # at most


class Taps(NamedTuple):
    """A stage as the kernel reads it. Positions count from `before` places ahead of the first input."""

    first: Indices
    stride: int
    weights: NDArray[np.float32]
    before: int
    inputs: int
    sources: Indices  # the input at each position, or −1 for none


class Scratch(NamedTuple):
    """What one thread works in."""

    padded: Line  # a line, with the positions past its ends
    starts: Indices  # of the input rows that are being added
    weights: Line  # likewise


def blur(pixels: pw.Floats, gaussian: Gaussian) -> pw.Floats:
    if gaussian.sigma == 0:
        return pixels
    picture = pixels
    for down, across in _rounds(picture.shape[0], picture.shape[1], gaussian):
        picture = _resample(picture, down, across)
    return picture


@functools.lru_cache(maxsize=16)
def _rounds(height: int, width: int, gaussian: Gaussian) -> list[tuple[Taps, Taps]]:
    """The stages of both axes, in pairs. An axis that is not reduced is copied while the other one is."""
    rows, columns = plan(height, gaussian), plan(width, gaussian)
    pairs = (rows.reduce, columns.reduce), (rows.blur, columns.blur), (rows.enlarge, columns.enlarge)
    return [(_taps(down or _copy(height)), _taps(across or _copy(width))) for down, across in pairs if down or across]


def _copy(length: int) -> Stage:
    return Stage(length, "clamp", np.arange(length), 1, np.ones((1, 1), np.float32))


def _taps(stage: Stage) -> Taps:
    before = max(0, -int(stage.first.min()))
    positions = np.arange(-before, max(stage.inputs, stage.first.max() + (stage.taps - 1) * stage.stride + 1))
    if stage.edge == "transparent":
        sources = np.where((positions >= 0) & (positions < stage.inputs), positions, -1)
    elif stage.edge == "clamp":
        sources = positions.clip(0, stage.inputs - 1)
    else:
        sources = np.minimum(positions % stage.period, 2 * stage.inputs - 1 - positions % stage.period)
    return Taps(stage.first + before, stage.stride, stage.weights, before, stage.inputs, sources)


def _resample(picture: pw.Floats, down: Taps, across: Taps) -> Line:
    height, width = len(down.first), len(across.first)
    source, result = read_only(picture, np.float32), np.empty((height, width, PIXEL), np.float32)

    def band(rows: slice) -> None:
        padded = np.zeros(len(across.sources) * PIXEL, np.float32)
        scratch = Scratch(padded, np.empty(ROWS_AT_ONCE, np.int64), np.empty(ROWS_AT_ONCE, np.float32))
        _resample_rows(source, down, across, result[rows].reshape(-1, width * PIXEL), rows.start, scratch)

    work = height * (across.inputs * down.weights.shape[1] + width * across.weights.shape[1])
    each(band, pieces(height, math.ceil(height / min(JOBS, work // JOB + 1))))
    return result


@bare_kernel
def _resample_rows(source: Line, down: Taps, across: Taps, band: Line, top: int, scratch: Scratch) -> None:
    padded, end = scratch.padded, across.before + across.inputs
    for row in range(len(band)):
        _sum_rows(padded[across.before * PIXEL : end * PIXEL], source, down, top + row, scratch)
        _extend(padded, across, 0, across.before)
        _extend(padded, across, end, len(across.sources))
        _sum_along(band[row], padded, across)


@inline
def _sum_rows(line: Line, source: Line, down: Taps, row: int, scratch: Scratch) -> None:
    """Fill `line` with the weighted sum of the input rows under output `row`."""
    for at in range(len(line)):
        line[at] = 0
    _, starts, weights = scratch
    own, count = down.weights[min(row, len(down.weights) - 1)], 0
    for tap in range(len(own)):
        found = down.sources[down.first[row] + tap * down.stride]
        if found >= 0:
            if count == 0 or starts[count - 1] != found * len(line):
                starts[count], weights[count] = found * len(line), 0
                count += 1
            weights[count - 1] += own[tap]  # past a clamped edge, many taps read one row
        if count == len(starts) or tap == len(own) - 1:
            _add_rows(line, source, starts[:count], weights)
            count = 0


@inline
def _add_rows(line: Line, source: Line, starts: Indices, weights: Line) -> None:
    whole = len(line) - len(line) % RUN
    for at in range(0, whole, RUN):
        run = load_run(line, at)
        for tap in range(len(starts)):
            run = fma(load_run(source, starts[tap] + at), weights[tap], run)
        store(line, at, run)
    for at in range(whole, len(line), PIXEL):
        pixel = load_pixel(line, at)
        for tap in range(len(starts)):
            pixel = fma(load_pixel(source, starts[tap] + at), weights[tap], pixel)
        store(line, at, pixel)


@inline
def _extend(padded: Line, across: Taps, start: int, stop: int) -> None:
    """Fill positions past the ends of a line from within it. Those with no source stay clear."""
    for position in range(start, stop):
        if across.sources[position] >= 0:
            store(padded, position * PIXEL, load_pixel(padded, (across.before + across.sources[position]) * PIXEL))


@inline
def _sum_along(result: Line, padded: Line, across: Taps) -> None:
    weights, stride = across.weights, across.stride * PIXEL
    shared = len(weights) == 1
    # Where all outputs share their weights, neighbours read neighbours, and a run of them is one sum.
    whole = len(result) - len(result) % RUN if shared else 0
    for at in range(0, whole, RUN):
        start = across.first[0] * PIXEL + at
        run = load_run(padded, start) * weights[0, 0]
        for tap in range(1, weights.shape[1]):
            run = fma(load_run(padded, start + tap * stride), weights[0, tap], run)
        store(result, at, run)
    for output in range(whole // PIXEL, len(across.first)):
        start, own = across.first[output] * PIXEL, 0 if shared else output
        pixel = load_pixel(padded, start) * weights[own, 0]
        for tap in range(1, weights.shape[1]):
            pixel = fma(load_pixel(padded, start + tap * stride), weights[own, tap], pixel)
        store(result, output * PIXEL, pixel)
