"""Comparing an image from a device with its ranges."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from passwright_reference.jit import read_only
from passwright_reference.ranges import compare

from ...backends.ranges.drawn import DrawRanges, empty_layers, nearest_depth
from ...backends.ranges.interval_image import GRADES, IntervalImage, SparseImage
from ...backends.ranges.precision import Precision
from ...backends.ranges.resources import as_array
from ...core.color import srgb_to_linear
from ...core.types import Bools, Bytes, Floats
from ...graph.steps import Draw


@dataclass(frozen=True, eq=False)
class ImageComparison:
    """One image, (height, width, channels), and its ranges."""

    what: str
    actual: Floats
    allowed: IntervalImage | SparseImage

    @cached_property
    def _measures(self) -> tuple[Floats, Bytes]:
        return self.allowed.grade(self.actual)

    @property
    def excess(self) -> Floats:
        return self._measures[0]

    def wider_than(self, limit: float) -> Bools:
        """The pixels whose range is wider than one of GRADES."""
        return self._measures[1] > GRADES.index(limit)

    def summary(self) -> "ComparisonSummary":
        """All that an accepted image adds to a verdict, in a fortieth of the memory."""
        worst = np.broadcast_to(self.excess.max(), self.excess.shape)
        return ComparisonSummary(self.what, self.actual, IntervalImage.exactly(self.actual), worst, self._measures[1])


@dataclass(frozen=True, eq=False)
class ComparisonSummary(ImageComparison):
    """It has lost its ranges, and gives every pixel the `worst` excess."""

    worst: Floats
    grades: Bytes

    @cached_property
    def _measures(self) -> tuple[Floats, Bytes]:
        return self.worst, self.grades


@dataclass(frozen=True, eq=False)
class EncodedComparison(ImageComparison):
    """A frame that was stored as sRGB with straight alpha, so clipped to 0..1 and rounded."""

    stored: Bytes
    error: float  # in steps

    @classmethod
    def of(cls, stored: Bytes, allowed: IntervalImage, precision: Precision) -> "EncodedComparison":
        top = np.iinfo(stored.dtype).max
        actual = srgb_to_linear(np.arange(top + 1) / top).astype(np.float32).take(stored)
        actual[..., 3] = 1
        actual *= stored[..., 3:] / np.float32(top)
        return cls("colour", actual, allowed, stored, precision.encoding)

    @cached_property
    def excess(self) -> Floats:
        top = np.iinfo(self.stored.dtype).max
        decoded = srgb_to_linear(np.clip((np.arange(top + 1)[:, None] + (-self.error, self.error)) / top, 0, 1))
        low, high = (read_only(end, np.float32).reshape(-1, 4) for end in self.allowed.dense())
        codes = read_only(self.stored, np.uint16).reshape(-1, 4)
        excess = compare.measure_encoded(codes, low, high, read_only(decoded, np.float64), float(self.error))
        return excess.reshape(self.stored.shape[:2])


def depth_and_layers(
    step: Draw, drawn: DrawRanges, kept: Mapping[str, Any], precision: Precision
) -> Iterator[ImageComparison]:
    """Comparisons of the depth and layers that a device kept of a draw."""
    depth, layers = kept.get("depth"), kept.get("layers")
    if depth is not None and drawn.nearest is not None:
        yield ImageComparison("depth", depth[..., None], nearest_depth(step, drawn, precision))
    if layers is None or drawn.layers is None:
        return
    count = max(len(layers), len(drawn.layers.low))

    def filled(array: Floats) -> Floats:
        return np.concatenate([array, empty_layers(count - len(array), step.output_size)])

    actual, allowed = filled(as_array("layers", layers, step.output_size)), drawn.layers.map(filled)
    colors = allowed.map(lambda end: end[..., :4]).padded(precision.arithmetic + precision.storage)
    depths = allowed.map(lambda end: end[..., 4:]).padded(2.0**-24)  # the ranges themselves are float32
    # Only the layers that are out of range get a comparison of their own.
    excess = colors.measure(actual[..., :4])[0] + depths.measure(actual[..., 4:])[0]
    for index in np.flatnonzero(excess.any(axis=(1, 2))).tolist():
        yield ImageComparison(
            f"layer {index}", actual[index, ..., :4], IntervalImage(colors.low[index], colors.high[index])
        )
        yield ImageComparison(
            f"layer {index} depth", actual[index, ..., 4:], IntervalImage(depths.low[index], depths.high[index])
        )
