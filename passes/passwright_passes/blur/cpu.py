"""Runs the stages on the CPU. Each is a banded matrix, which multiplies rows or columns GROUP outputs at a time.

An 8-bit picture is decoded as its rows are read, and the last stages run band by band when the result is wanted.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw
from passwright_reference import threads
from passwright_reference.jit import bare_kernel, inline
from passwright_reference.lanes import (
    RUN,
    Lanes,
    aligned_empty,
    fma,
    load_pixel,
    load_run,
    prefetch,
    reinterpret,
    store,
    store_within,
    unsigned,
)
from passwright_reference.srgb8 import either_kind, read_line, write_line

from .gaussian import Gaussian
from .stages import STAGES, Stage, plan

Singles = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]

GROUP = 4  # outputs that are summed together, so that each input is loaded once for all of them
TILE = 384  # floats of a row that go down the picture together: whole pixels, and whole runs
STRIP = 32  # columns that are turned into lines together
AHEAD = 6  # rows that are fetched from memory before they are read
JOB = 2**17  # pixels that are worth handing to a thread
REDUCED_ROWS = 96  # of a job, at most; neighbouring jobs both read the cells where they meet
STAGE_COST = 10  # multiplications that take as long as a float's trip through memory to one more stage
NOTHING = -1  # in place of an input past a transparent edge
_NO_CODES = np.empty((0, 0), np.uint8)


class Matrix(NamedTuple):
    """Output `GROUP * g + j` is the sum over k of `weights[g, k, j]` times the input `inputs[g, k]`."""

    inputs: Ints
    weights: Singles  # for each group, or one for all
    slots: Ints  # where each input goes in a cache of rows; those of one group never clash
    slot_count: int
    outputs: int


def blur(picture: pw.Bands, gaussian: Gaussian) -> pw.Bands:
    if gaussian.sigma == 0:
        return picture
    (width, height), stages = picture.size, STAGES.choose()
    down, across = _matrices(height, gaussian, stages), _matrices(width, gaussian, stages)
    source = picture.stored()
    channels = 4 if gaussian.edge == "transparent" else source.shape[2]
    if len(down) == 1:

        def directly(rows: slice, out: Singles) -> None:
            _down(source, down[0], rows.start, out)
            _across(out, across)

        return pw.Bands(picture.size, directly, channels=channels)
    enlarge = functools.partial(_enlarge, _reduced(source, down[0], across, channels), down[1:])
    return pw.Bands(picture.size, enlarge, channels=channels, encodes=True)


@functools.lru_cache(maxsize=32)
def _matrices(length: int, gaussian: Gaussian, stages: str) -> list[Matrix]:
    axis = plan(length, gaussian, stages, STAGE_COST)
    return [_matrix(stage) for stage in (axis.reduce, axis.blur, axis.enlarge) if stage]


def _matrix(stage: Stage) -> Matrix:
    outputs = np.arange(math.ceil(stage.outputs / GROUP) * GROUP).reshape(-1, GROUP)
    shared, taps = len(stage.weights) == 1, np.arange(stage.taps)
    first = stage.first[0] + outputs if shared else stage.first.take(outputs, mode="clip")
    lowest = first.min(axis=1, keepdims=True)
    span = int((first - lowest).max()) + (stage.taps - 1) * stage.stride + 1
    if stage.stride and span <= GROUP * stage.taps:
        positions, columns = lowest + np.arange(span), (first - lowest)[..., None] + taps * stage.stride
    else:  # a wide step leaves neighbours nothing to share
        positions = (first[..., None] + taps * stage.stride).reshape(len(first), -1)
        columns = (np.arange(GROUP)[:, None] * stage.taps + taps)[None]
    groups = np.arange(1 if shared else len(first))
    weights = np.zeros((len(groups), positions.shape[1], GROUP), np.float32)
    own = stage.weights.take(outputs[groups], axis=0, mode="clip")
    weights[groups[:, None, None], columns[: len(groups)], np.arange(GROUP)[:, None]] = own
    inputs = _inputs_at(positions, stage).astype(np.int32)
    slots = positions % span if span <= stage.inputs else inputs - NOTHING
    return Matrix(inputs, weights, slots.astype(np.int32), min(span, stage.inputs + 1), stage.outputs)


def _inputs_at(positions: NDArray[np.int64], stage: Stage) -> NDArray[np.int64]:
    if stage.edge == "transparent":
        return np.where((positions >= 0) & (positions < stage.inputs), positions, NOTHING)
    if stage.edge == "clamp":
        return positions.clip(0, stage.inputs - 1)
    return np.minimum(positions % stage.period, 2 * stage.inputs - 1 - positions % stage.period)


def _room(height: int, width: int, channels: int) -> Singles:
    """Rows, and some spare ones, so that a run can be loaded from any float of the others."""
    height += math.ceil(RUN / (width * channels))
    return aligned_empty(height * width * channels, np.float32).reshape(height, width, channels)


def _reduced(source: NDArray[Any], down: Matrix, across: list[Matrix], channels: int) -> Singles:
    """A row for each cell, blurred along itself while it is in cache."""
    height, width, _ = source.shape
    result = _room(down.outputs, width, channels)

    def band(rows: slice) -> None:
        _down(source, down, rows.start, result[rows])
        _across(result[rows], across)

    threads.each(band, threads.shares(down.outputs, REDUCED_ROWS, down.outputs if height * width < JOB else GROUP))
    return result


def _enlarge(cells: Singles, matrices: list[Matrix], rows: slice, out: NDArray[Any]) -> None:
    """The stages after the reduction, to floats or to 8-bit RGBA."""
    first, (_, width, channels) = 0, cells.shape
    if len(matrices) > 1:
        needed = matrices[1].inputs[rows.start // GROUP : math.ceil(rows.stop / GROUP)]
        first = int(needed.min())
        count = int(needed.max()) + 1 - first
        reduced, cells = cells, _room(count, width, channels)
        _down(reduced, matrices[0], first, cells[:count])
    is_encoded = out.dtype == np.uint8
    floats, codes = (_room(GROUP, width, channels), out.reshape(len(out), -1)) if is_encoded else (out, _NO_CODES)
    _enlarge_rows(cells, first, matrices[-1], rows.start, len(out), floats.reshape(len(floats), -1), codes)


def _down(source: NDArray[Any], matrix: Matrix, top: int, out: Singles) -> None:
    """Fill `out` with the matrix's outputs from `top` on."""
    cache, cached = aligned_empty(matrix.slot_count * TILE, np.float32), np.empty(matrix.slot_count, np.int32)
    rows = _BlurRows(*either_kind(source), source.shape[1], source.shape[2], out.shape[2])
    _multiply_rows(rows, matrix, cache, cached, top, out.reshape(len(out), -1))


def _across(rows: Singles, matrices: list[Matrix]) -> None:
    """Blur each row along itself, in place."""
    height, width, channels = rows.shape
    # Each line holds one column of a few rows. The first of each buffer stays clear, for NOTHING.
    lines = aligned_empty(2 * (width + GROUP + 1) * RUN, np.float32).reshape(2, -1)
    lines.fill(0)
    stages = (*matrices, *matrices, *matrices)[:3]  # always one type, which compiles once
    _multiply_columns(rows.reshape(height, -1), channels, stages, len(matrices), lines)


class _BlurRows(NamedTuple):
    codes: NDArray[np.uint8]
    floats: Singles
    width: int
    stored: int  # channels
    channels: int  # that they are read as


@inline
def _sums(matrix: Matrix, group: int, places: Ints, lines: Singles, pitch: int, start: int) -> tuple[Lanes, ...]:
    """A run of each of a group's outputs. Input k is `places[group, k]` lines of `pitch` floats past `start`."""
    own = min(np.uint64(group), np.uint64(len(matrix.weights) - 1))
    a = b = c = d = reinterpret(reinterpret(load_run(lines, 0), np.int32) & 0, np.float32)
    for k in range(np.uint64(places.shape[1])):
        run = load_run(lines, start + places[np.uint64(group), k] * pitch)
        a, b = fma(run, matrix.weights[own, k, 0], a), fma(run, matrix.weights[own, k, 1], b)
        c, d = fma(run, matrix.weights[own, k, 2], c), fma(run, matrix.weights[own, k, 3], d)
    return a, b, c, d


@bare_kernel
def _multiply_rows(rows: _BlurRows, matrix: Matrix, cache: Singles, cached: Ints, top: int, out: Singles) -> None:
    for left in range(0, out.shape[1], TILE):
        count = min(TILE, out.shape[1] - left)
        for slot in range(len(cached)):
            cached[slot] = NOTHING - 1
        for group in range(top // GROUP, (top + len(out) + GROUP - 1) // GROUP):
            for k in range(matrix.inputs.shape[1]):
                row, slot = matrix.inputs[group, k], unsigned(matrix.slots[group, k])
                if cached[slot] != row:
                    cached[slot] = row
                    _read_row(rows, row, left, count, cache[slot * TILE : (slot + 1) * TILE])
            first = group * GROUP - top
            is_inside = first >= 0 and first + GROUP <= len(out) and count % RUN == 0
            for at in range(0, count, RUN):
                sums = _sums(matrix, group, matrix.slots, cache, TILE, at)
                for j in range(GROUP):
                    if is_inside:
                        store(out, (first + j) * out.shape[1] + left + at, sums[j])
                    elif 0 <= first + j < len(out):
                        store_within(out[first + j], left + at, sums[j])


@inline
def _read_row(rows: _BlurRows, row: int, left: int, count: int, line: Singles) -> None:
    """What is left of `line` is cleared, since stale memory may hold denormals, which are slow to multiply."""
    filled = 0 if row == NOTHING else count
    for i in range(np.uint64(filled), np.uint64(TILE)):
        line[i] = 0
    pitch = rows.width * rows.stored
    start = max(row, 0) * pitch + (left if rows.stored == rows.channels else left // 4 * 3)
    read_line(rows.codes, rows.floats, start, rows.stored, line[:filled], rows.channels)
    start += AHEAD * pitch
    for at in range(start, min(start + filled + 63, len(rows.codes)), 64):
        prefetch(rows.codes, at)
    for at in range(start, min(start + filled, len(rows.floats)), 16):
        prefetch(rows.floats, at)


@bare_kernel
def _enlarge_rows(
    cells: Singles, first: int, matrix: Matrix, top: int, height: int, out: Singles, codes: Bytes
) -> None:
    """`cells` has the inputs from `first` on. If there are `codes`, each group's rows only pass through `out`.

    The few inputs of a group stay in cache whole, so they need no tiles. None is NOTHING, thanks to the margins.
    """
    pitch = out.shape[1]
    for group in range(top // GROUP, (top + height + GROUP - 1) // GROUP):
        row = group * GROUP - top
        start, stop = max(row, 0), min(row + GROUP, height)
        shift = start if len(codes) else 0
        whole = pitch - pitch % RUN if stop - start == GROUP else 0
        for at in range(0, whole, RUN):
            sums = _sums(matrix, group, matrix.inputs, cells, pitch, at - first * pitch)
            for j in range(GROUP):
                store(out, (row + j - shift) * pitch + at, sums[j])
        for at in range(whole, pitch, RUN):
            sums = _sums(matrix, group, matrix.inputs, cells, pitch, at - first * pitch)
            for j in range(GROUP):
                if start <= row + j < stop:
                    store_within(out[row + j - shift], at, sums[j])
        if len(codes):
            for y in range(start, stop):
                write_line(out[y - shift], cells.shape[2], codes[y])


@bare_kernel
def _multiply_columns(rows: Singles, channels: int, stages: tuple[Matrix, ...], count: int, lines: Singles) -> None:
    together, pitch = RUN // channels, rows.shape[1]
    last = pitch // channels - 1
    for top in range(0, len(rows), together):
        height = min(together, len(rows) - top)
        # Pixels move as four floats. Of three channels, the fourth is overwritten next, except after the last pixel.
        for left in range(0, last, STRIP):
            for row in range(height):
                at, to = (top + row) * pitch + left * channels, (left + 1) * RUN + row * channels
                _move_pixels(rows, at, channels, lines, to, RUN, min(STRIP, last - left))
        for lane in range(height * channels):
            lines[0, (last + 1) * RUN + lane] = rows[top + lane // channels, lane % channels - channels]
        for stage in range(count):
            matrix, source, target = stages[stage], lines[stage & 1], lines[1 - (stage & 1)]
            for group in range(len(matrix.inputs)):
                sums = _sums(matrix, group, matrix.inputs, source, RUN, RUN)
                for j in range(GROUP):
                    store(target, (group * GROUP + j + 1) * RUN, sums[j])
        for left in range(0, last, STRIP):
            for row in range(height):
                at, to = (left + 1) * RUN + row * channels, (top + row) * pitch + left * channels
                _move_pixels(lines, (count & 1) * lines.shape[1] + at, RUN, rows, to, channels, min(STRIP, last - left))
        for lane in range(height * channels):
            rows[top + lane // channels, lane % channels - channels] = lines[count & 1, (last + 1) * RUN + lane]


@inline
def _move_pixels(source: Singles, at: int, step: int, target: Singles, to: int, stride: int, count: int) -> None:
    for x in range(count):
        store(target, to + x * stride, load_pixel(source, at + x * step))
