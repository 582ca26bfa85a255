"""Runs the stages on the CPU: each output row is a sum of input rows, then summed along itself while in cache."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw
from passwright_reference.jit import inline, kernel
from passwright_reference.threads import each

from .gaussian import Gaussian
from .lanes import add_scaled, load, store, zeros
from .stages import Stage, plan

Line = NDArray[np.float32]
Indices = NDArray[np.int64]

PIXEL = 4  # floats
RUN = 64  # floats summed at once: enough separate sums to hide the latency of each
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


def blur(pixels: pw.Floats, gaussian: Gaussian) -> pw.Floats:
    if gaussian.sigma == 0:
        return pixels
    picture = np.ascontiguousarray(pixels, np.float32)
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


def _resample(picture: Line, down: Taps, across: Taps) -> Line:
    height, width = len(down.first), len(across.first)
    result = np.empty((height, width, PIXEL), np.float32)
    source, target = picture.reshape(-1), result.reshape(-1)
    source.flags.writeable = False  # numba would compile once for each state of this flag
    work = height * (across.inputs * down.weights.shape[1] + width * across.weights.shape[1])
    rows = -(-height // min(JOBS, work // JOB + 1))
    each(lambda top: _resample_rows(source, down, across, target, top, min(top + rows, height)), range(0, height, rows))
    return result


@kernel
def _resample_rows(source: Line, down: Taps, across: Taps, target: Line, top: int, bottom: int) -> None:
    length, width = across.inputs * PIXEL, len(across.first) * PIXEL
    padded = np.zeros(len(across.sources) * PIXEL, np.float32)
    line = padded[across.before * PIXEL : across.before * PIXEL + length]
    starts, weights = np.empty(ROWS_AT_ONCE, np.int64), np.empty(ROWS_AT_ONCE, np.float32)
    for row in range(top, bottom):
        _sum_rows(line, source, down, row, starts, weights)
        _extend(padded, across, 0, across.before)
        _extend(padded, across, across.before + across.inputs, len(across.sources))
        _sum_along(target[row * width : (row + 1) * width], padded, across)


@inline
def _sum_rows(line: Line, source: Line, down: Taps, row: int, starts: Indices, weights: Line) -> None:
    """Fill `line` with the weighted sum of the input rows under output `row`. The last two arrays are scratch."""
    for at in range(len(line)):
        line[at] = 0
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
        run = load(line, at, RUN)
        for tap in range(len(starts)):
            run = add_scaled(run, load(source, starts[tap] + at, RUN), weights[tap])
        store(line, at, run)
    for at in range(whole, len(line), PIXEL):
        pixel = load(line, at, PIXEL)
        for tap in range(len(starts)):
            pixel = add_scaled(pixel, load(source, starts[tap] + at, PIXEL), weights[tap])
        store(line, at, pixel)


@inline
def _extend(padded: Line, across: Taps, start: int, stop: int) -> None:
    """Fill positions past the ends of a line from within it. Those with no source stay clear."""
    for position in range(start, stop):
        if across.sources[position] >= 0:
            store(padded, position * PIXEL, load(padded, (across.before + across.sources[position]) * PIXEL, PIXEL))


@inline
def _sum_along(result: Line, padded: Line, across: Taps) -> None:
    shared, stride = len(across.weights) == 1, across.stride * PIXEL
    # Where all outputs share their weights, neighbours read neighbours, and a run of them is one sum.
    whole = len(result) - len(result) % RUN if shared else 0
    for at in range(0, whole, RUN):
        run, start = zeros(RUN), across.first[0] * PIXEL + at
        for tap in range(across.weights.shape[1]):
            run = add_scaled(run, load(padded, start + tap * stride, RUN), across.weights[0, tap])
        store(result, at, run)
    for output in range(whole // PIXEL, len(across.first)):
        pixel, start, own = zeros(PIXEL), across.first[output] * PIXEL, 0 if shared else output
        for tap in range(across.weights.shape[1]):
            pixel = add_scaled(pixel, load(padded, start + tap * stride, PIXEL), across.weights[own, tap])
        store(result, output * PIXEL, pixel)
