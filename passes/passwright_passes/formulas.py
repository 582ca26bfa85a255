"""Per-pixel arithmetic that is written once and serves as a pass's `reference` and as its `bounds`.

A formula takes each picture channels first, so that `picture[:3]` is its colour and `picture[3]` its alpha, and
returns a colour and an alpha. Given arrays it gives values; given `Interval`s it gives all the values that may result.
"""

import itertools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import passwright as pw
from passwright_reference.threads import each, pieces

Values: TypeAlias = Any  # an array, a number or an Interval
Formula = Callable[..., tuple[Values, Values]]

#: Colour is divided by at least this much alpha. What is fainter can't be seen.
FAINTEST = 1e-6

_BAND = 2**14  # pixels: a band and its temporaries stay in a core's own cache


class Interval(np.lib.mixins.NDArrayOperatorsMixin):
    """Interval arithmetic on arrays: +, −, ×, division by a positive, `np.minimum` and `np.maximum`."""

    def __init__(self, low: pw.Floats, high: pw.Floats) -> None:
        self.low, self.high = low, high

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.low[index], self.high[index])

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Values) -> Values:
        return monotone(ufunc, *operands)


def monotone(function: Callable[..., Any], *operands: Values) -> Values:
    """Apply a function that only rises or only falls in each operand, and so has its extremes at the corners."""
    if not any(isinstance(operand, Interval) for operand in operands):
        return function(*operands)
    ends = [(operand.low, operand.high) if isinstance(operand, Interval) else (operand,) for operand in operands]
    corners = [function(*corner) for corner in itertools.product(*ends)]
    return Interval(np.minimum.reduce(corners), np.maximum.reduce(corners))


def saturate(values: Values) -> Values:
    """Clamped to 0..1."""
    return monotone(lambda array: np.clip(array, 0, 1), values)


def straight(picture: Values) -> Values:
    """A picture's colour, divided by its alpha."""
    return picture[:3] / np.maximum(picture[3], FAINTEST)


def in_bands(work: Callable[[slice], object], height: int, width: int) -> None:
    """Call `work` on each band of rows, on all cores."""
    each(work, pieces(height, max(1, _BAND // width)))


def evaluate(formula: Formula, *pictures: pw.Floats) -> pw.Floats:
    """Apply a formula to (height, width, channels) pictures."""
    result = np.empty_like(pictures[0], order="C")

    def band(rows: slice) -> None:
        _store(result[rows], *formula(*(_planes(picture[rows]) for picture in pictures)))

    in_bands(band, *result.shape[:2])
    return result


def bound(formula: Formula, *pictures: Interval) -> tuple[pw.Floats, pw.Floats]:
    """The lower and upper bounds of a formula, over all pictures within these intervals."""
    low, high = np.empty_like(pictures[0].low, order="C"), np.empty_like(pictures[0].low, order="C")

    def band(rows: slice) -> None:
        color, alpha = formula(*(Interval(_planes(one.low[rows]), _planes(one.high[rows])) for one in pictures))
        _store(low[rows], color.low, alpha.low)
        _store(high[rows], color.high, alpha.high)

    in_bands(band, *low.shape[:2])
    return low, high


def _planes(pixels: pw.Floats) -> pw.Floats:
    # numpy is several times as fast on whole planes as on rows of three or four channels.
    return np.ascontiguousarray(pixels.transpose(2, 0, 1))


def _store(pixels: pw.Floats, color: pw.Floats, alpha: pw.Floats) -> None:
    for channel, plane in enumerate((*color, alpha)):
        pixels[..., channel] = plane
