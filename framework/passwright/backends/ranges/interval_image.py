"""Images whose pixels are intervals, and the widths by which they are graded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passwright_reference import threads
from passwright_reference.jit import read_only
from passwright_reference.ranges import compare

from ...core.types import Bytes, Floats, Size

TIGHT = 1 / 255
#: The widest range that still catches bugs. Mipmapped noise has ranges near 15/255.
DECIDED = 1 / 8
#: A result that rounding alone scatters this widely is chaotic: no two drivers will agree on it.
CHAOS = 4 / 255
#: The ends of a range of which nothing is known. They are finite, so that a pass's own bounds can carry them.
UNKNOWN = 1e9
UNDECIDED_WIDTH = 100  # known ranges are a few units wide at most; this is what is left of UNKNOWN, also after a blur
#: A pixel's grade is how many of these its range is wider than. It takes a quarter of the memory of the width itself.
GRADES = TIGHT, DECIDED, UNDECIDED_WIDTH
FEWEST_PIXELS = 64  # whose shares mean something by themselves; a replayed failure often has one
VALUES_AT_ONCE = 2**18  # of a picture that may have to be copied for a kernel


class Effort(IntEnum):
    """How thoroughly a range is sampled. Each lies within the last, so a value inside any is right."""

    CENTRE = 0  # no error, but for the filtering of large textures
    FILTERED = 1  # the extremes of texture filtering alone
    CORNERS = 2  # the extremes of the errors
    GLANCE = 3  # the start of a search
    SEARCH = 4  # many random errors, and what those fall short by
    CLIMB = 5  # and then, for each of a draw's fragments, ever closer round its peaks and jumps


class IntervalImage(NamedTuple):
    """The least and greatest value of each pixel: float32, (height, width, channels)."""

    low: Floats
    high: Floats

    @classmethod
    def exactly(cls, values: Floats) -> "IntervalImage":
        return cls(values, values)

    @property
    def is_exact(self) -> bool:
        return self.low is self.high

    def map(self, function: Callable[[Floats], Floats]) -> "IntervalImage":
        """Both ends through a function that keeps their order."""
        return (
            IntervalImage.exactly(function(self.low))
            if self.is_exact
            else IntervalImage(function(self.low), function(self.high))
        )

    def where(self, pixels: NDArray[np.bool_], other: "IntervalImage") -> "IntervalImage":
        """These ranges in some `pixels`, and the `other`'s in the rest."""
        return IntervalImage(*(np.where(pixels[..., None], *pair) for pair in zip(self, other, strict=True)))

    def padded(self, share: float) -> "IntervalImage":
        """A wider copy."""
        wider = self.copy()
        wider.pad(share)
        return wider

    def copy(self) -> "IntervalImage":
        return IntervalImage(np.array(self.low, np.float32, order="C"), np.array(self.high, np.float32, order="C"))

    def pad(self, share: float) -> None:
        """Widen a `copy` in place."""
        low, high = (end.reshape(-1, end.shape[-1]) for end in self)
        compare.pad(low, high, share)

    def measure(self, actual: Floats) -> tuple[Floats, Floats]:
        """How far outside its range each pixel of `actual` lies, and how wide that range is: (height, width) each."""
        excess, width = np.empty((2, *actual.shape[:-1]), np.float32)

        def band(rows: slice) -> None:
            found = compare.measure(*(_flat(each[rows]) for each in (actual, *self)))
            excess[rows], width[rows] = (each.reshape(excess[rows].shape) for each in found)

        threads.each(band, _bands(len(actual), actual[:1].size))
        return excess, width

    def grade(self, actual: Floats) -> tuple[Floats, Bytes]:
        """As `measure`, with each range's grade for its width."""
        excess, width = self.measure(actual)
        return excess, _grades(width)

    def width(self) -> Floats:
        return self.measure(self.low)[1]

    def dense(self) -> "IntervalImage":
        return self


@dataclass(eq=False)
class SparseImage:
    """A draw's ranges, stored only for the samples that have fragments. At 32 bytes each, the rest are worth saving."""

    behind: IntervalImage  # each pixel stands for scale × scale samples
    scale: int
    size: Size
    #: By the first and the past-the-last row of each band. The bands cover the image.
    patches: dict[tuple[int, int], compare.Patch] = field(default_factory=dict)
    _dense: IntervalImage | None = None

    @classmethod
    def over(cls, behind: IntervalImage, size: Size, padding: float) -> "SparseImage":
        if behind.low.strides[:2] == behind.high.strides[:2] == (0, 0):  # one colour
            return cls(behind.map(lambda end: end[:1, :1]).padded(padding), max(size), size)
        return cls(behind.padded(padding), size[1] // len(behind.low), size)

    def write(self, rows: slice, patch: compare.Patch) -> None:
        """A band's first patch, which has all its places."""
        self._dense, self.patches[rows.start, rows.stop] = None, patch

    def rewrite(self, rows: slice, patch: compare.Patch) -> None:
        """Replace some of the places of one or more whole bands."""
        self._dense = None
        for (top, end), kept in self.patches.items():
            if rows.start <= top < rows.stop:
                places = patch.places - (top - rows.start) * self.size[0]
                own = slice(*np.searchsorted(places, (0, (end - top) * self.size[0])))
                at = np.searchsorted(kept.places, places[own])
                kept.low[at], kept.high[at] = patch.low[own], patch.high[own]

    def grade(self, actual: Floats) -> tuple[Floats, Bytes]:
        """As `IntervalImage.grade`."""
        excess, grades = np.zeros(self.size[::-1], np.float32), np.empty(self.size[::-1], np.uint8)
        backdrop = compare.BackdropRanges(_flat(self.behind.low), _flat(self.behind.high), self.scale, self.size[0])

        def band(ends: tuple[int, int]) -> None:
            rows = slice(*ends)
            outside, width = np.empty((2, grades[rows].size), np.float32)
            compare.measure_patch(_flat(actual[rows]), self.patches[ends], backdrop, rows.start, outside, width)
            grades[rows].ravel()[:] = _grades(width)
            wrong = np.flatnonzero(outside > 0)  # pages of zeros that are never written take no memory
            excess[rows].ravel()[wrong] = outside[wrong]

        threads.each(band, self.patches)
        return excess, grades

    def dense(self) -> IntervalImage:
        if self._dense is None:
            columns, rows = (np.arange(side) // self.scale for side in self.size)
            low, high = (end.take(columns, axis=1).take(rows, axis=0) for end in self.behind)
            for (top, end), patch in self.patches.items():
                low[top:end].reshape(-1, 4)[patch.places] = patch.low
                high[top:end].reshape(-1, 4)[patch.places] = patch.high
            self._dense = IntervalImage(low, high)
        return self._dense


def _grades(width: Floats) -> Bytes:
    grades = np.full(width.shape, len(GRADES), np.uint8)
    for limit in GRADES:
        grades -= width <= limit
    return grades


def _flat(array: Floats) -> Floats:
    return read_only(array, np.float32).reshape(-1, array.shape[-1])


def _bands(height: int, row: int) -> list[slice]:
    """Of rows that have so many values each."""
    step = max(1, VALUES_AT_ONCE // max(row, 1))
    return [slice(top, top + step) for top in range(0, height, step)]


def averaged(samples: IntervalImage, scale: int, padding: float) -> IntervalImage:
    """The mean of each pixel's samples, `padded`."""
    height, width = (side // scale for side in samples.low.shape[:2])
    low, high = (np.empty((height, width, 4), np.float32) for _ in range(2))

    def band(rows: slice) -> None:
        own = slice(rows.start * scale, rows.stop * scale)
        low[rows], high[rows] = samples.map(lambda end: compare.average(read_only(end[own], np.float32), scale))
        compare.pad(low[rows].reshape(-1, 4), high[rows].reshape(-1, 4), padding)

    threads.each(band, _bands(height, samples.low[:scale].size))
    return IntervalImage(low, high)


def any_sample(mask: NDArray[np.bool_], scale: int) -> NDArray[np.bool_]:
    """The pixels that have a sample in `mask`."""
    rows = np.asarray(mask.reshape(-1, scale, mask.shape[1]).any(axis=1))
    return np.asarray(np.logical_or.reduce([rows[:, column::scale] for column in range(scale)]))


def blocks(array: NDArray[Any], scale: int) -> NDArray[Any]:
    """(height, width, ...) samples as (scale², pixel rows, pixel columns, ...)."""
    return np.stack([array[row::scale, column::scale] for row in range(scale) for column in range(scale)])


def enlarged(array: NDArray[Any], scale: int) -> NDArray[Any]:
    return array if scale == 1 else array.repeat(scale, axis=0).repeat(scale, axis=1)
