"""The outline on the CPU. Few samples hold an edge, so most pixels are only copied."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw
from passwright_reference import threads
from passwright_reference.jit import bare_kernel, inline, read_only
from passwright_reference.lanes import fma, load_pixel, store

Singles = NDArray[np.float32]

PIECE = 2**16  # samples for one thread to take at a time


class Marking(NamedTuple):
    """What makes a sample an edge."""

    empty_from: float  # distance
    gap: float
    creases: bool
    cosine: float  # between normals, up to which a crease gets a full line
    fade: float
    side: tuple[float, float, float]


class Pen(NamedTuple):
    bell: Singles  # for the samples of a pixel and of its neighbours on either side
    inner: float  # the sums of bells from which a pixel is all line, and none
    outer: float
    color: Singles  # with alpha 1
    opacity: float


def find_edges(distances: pw.Floats, normals: pw.Floats, marking: Marking) -> Singles:
    """The length of edge in each sample, from the images of those two outputs."""
    height, width, _ = distances.shape
    edges, outputs = np.empty((height, width), np.float32), [read_only(x, np.float32) for x in (distances, normals)]
    pieces = threads.pieces(height, math.ceil(PIECE / width))
    threads.each(lambda rows: _find_edges(outputs[0], outputs[1], marking, rows.start, edges[rows]), pieces)
    return edges


def draw_lines(picture: pw.Bands, edges: Singles, pen: Pen) -> pw.Bands:
    def fill(rows: slice, out: Singles) -> None:
        out[...] = picture.rows(rows)
        _draw_lines(edges, pen, rows.start, np.empty(edges.shape[1], np.float32), out)

    return pw.Bands(picture.size, fill)


@inline
def _saturate(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def _break(distances: Singles, marking: Marking, y: int, x: int, down: int, across: int) -> float:
    """How surely a sample is on the near side of a break along one axis; 1 if it is empty."""
    height, width, _ = distances.shape
    if distances[y, x, 0] >= marking.empty_from:
        return 1.0
    if not (down <= y < height - down and across <= x < width - across):
        return 0.0
    before, after = distances[y - down, x - across, 0], distances[y + down, x + across, 0]
    if max(before, after) >= marking.empty_from:
        return 1.0
    here = max(distances[y, x, 0], 1e-18)
    return _saturate(2 * (2 - here / max(before, 1e-18) - here / max(after, 1e-18)) / marking.gap - 1)


@inline
def _edge(distances: Singles, normals: Singles, marking: Marking, y: int, x: int, down: int, across: int) -> float:
    height, width, _ = distances.shape
    found = _break(distances, marking, y, x, down, across)
    for way in range(-1, 2 if marking.creases else -1, 2):
        row, column = y + way * down, x + way * across
        if 0 <= row < height and 0 <= column < width:
            here, there = load_pixel(normals, 4 * (y * width + x)), load_pixel(normals, 4 * (row * width + column))
            both, apart = here * there, here - there
            sharp = (marking.cosine - abs(both[0] + both[1] + both[2])) / marking.fade + 1
            if sharp > 0:
                side = 0.5 + apart[0] * marking.side[0] + apart[1] * marking.side[1] + apart[2] * marking.side[2]
                free = 1 - _break(distances, marking, row, column, down, across)
                found = max(found, min(sharp, 1.0) * _saturate(side) * free)
    return found


@bare_kernel
def _find_edges(distances: Singles, normals: Singles, marking: Marking, top: int, edges: Singles) -> None:
    for y in range(top, top + len(edges)):
        for x in range(edges.shape[1]):
            squares = 0.0
            if distances[y, x, 0] < marking.empty_from:
                squares = _edge(distances, normals, marking, y, x, 0, 1) ** 2
                squares += _edge(distances, normals, marking, y, x, 1, 0) ** 2
            edges[y - top, x] = math.sqrt(squares) if squares else 0.0


@bare_kernel
def _draw_lines(edges: Singles, pen: Pen, top: int, sums: Singles, pixels: Singles) -> None:
    """On the rows from `top` on. `sums` is room for one row of edges, spread down the columns."""
    (height, width), taps = edges.shape, len(pen.bell)
    scale = width // pixels.shape[1]
    reach = (taps - scale) // 2
    for y in range(len(pixels)):
        for x in range(width):
            sums[x] = 0
        for k in range(taps):
            row, weight = edges[min(max((top + y) * scale - reach + k, 0), height - 1)], pen.bell[k]
            for x in range(width):
                sums[x] += weight * row[x]
        done = 0  # pixels
        for marked in range(width):
            if sums[marked] > 0:
                stop = min((marked + reach) // scale + 1, pixels.shape[1])
                for x in range(max(done, (marked - reach) // scale), stop):
                    level = 0.0
                    for k in range(taps):
                        level += pen.bell[k] * sums[min(max(x * scale - reach + k, 0), width - 1)]
                    share = pen.opacity * _saturate((level - pen.outer) / (pen.inner - pen.outer))
                    at = 4 * (y * pixels.shape[1] + x)
                    store(pixels, at, fma(load_pixel(pixels, at), 1 - share, load_pixel(pen.color, 0) * share))
                done = stop
