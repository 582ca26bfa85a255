"""What the ranges of a draw hold, and how its bands' layers become the frame's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.ranges import depth

from ...core.types import Bools, Floats, Ints
from ...graph.steps import Draw
from .interval_image import IntervalImage, SparseImage, blocks
from .precision import Precision

#: What is left of a DEPTH record where nothing is tested against it.
ENDS = np.dtype([("near", "f8"), ("far", "f8")])


@dataclass
class BandResult:
    """One band's layers and counts, as in `DrawRanges`."""

    rows: slice
    layers: IntervalImage | None = None
    cut: Bools | None = None
    unstable: int = 0


@dataclass(eq=False)
class DrawRanges:
    """What a draw may leave. For each sample, `buffer` holds a DEPTH record, and `nearest` its ENDS."""

    color: SparseImage
    touched: Bools
    efforts: NDArray[np.uint8]  # the `Effort` of each sample
    buffer: NDArray[Any] | None
    nearest: NDArray[Any] | None
    layers: IntervalImage | None = None  # (layers, output height, output width, 5)
    cut: Bools | None = None  # (2, output height, output width): whether layers are surely, and possibly, cut short
    unstable: int = 0  # fragments that rounding alone changes visibly

    @property
    def cut_short(self) -> tuple[int, int]:
        """The least and greatest number of pixels that are."""
        return (0, 0) if self.cut is None else (int(self.cut[0].sum()), int(self.cut[1].sum()))

    def take_layers(self, step: Draw, results: list[BandResult], pixels: Bools) -> None:
        """Take the layers of some `pixels` from the bands, and whether those are cut short."""
        size, scale = step.output_size, step.scale
        self.cut = np.zeros((2, *pixels.shape), bool) if self.cut is None else self.cut
        if "layers" in step.writes:
            before = self.layers or IntervalImage.exactly(empty_layers(0, size))
            count = max(len(each.low) for each in (before, *(result.layers for result in results)) if each)
            self.layers = IntervalImage(empty_layers(count, size), empty_layers(count, size))
            for whole, part in zip(self.layers, before, strict=True):
                np.copyto(whole[: len(part)], part, where=~pixels[..., None])
        for result in results:
            rows = slice(result.rows.start // scale, result.rows.stop // scale)
            if result.cut is not None:
                np.copyto(self.cut[:, rows], result.cut, where=pixels[rows])
            for whole, part in zip(self.layers or (), result.layers or (), strict=False):
                np.copyto(whole[: len(part), rows], part, where=pixels[rows, :, None])


def nearest_depth(step: Draw, drawn: DrawRanges, precision: Precision) -> IntervalImage:
    assert drawn.nearest is not None  # the plan asked for it
    ends = (blocks(drawn.nearest[end], step.scale).min(axis=0)[..., None] for end in ("near", "far"))
    exact = IntervalImage(*ends)
    low, high = exact.padded(precision.stored_depth)
    return IntervalImage(np.where(exact.low >= 1, np.float32(1), low), high)  # nothing rounds where nothing is drawn


def empty_layers(count: int, size: tuple[int, int]) -> Floats:
    return np.full((count, size[1], size[0], 5), (0, 0, 0, 0, 1), np.float32)


def pixel_layers(layers: Floats, shape: tuple[int, ...], scale: int) -> Floats:
    """(layers, samples, 5) to (layers, rows, columns, 5): each pixel's mean colour and least depth."""
    samples = blocks(np.moveaxis(layers.reshape(len(layers), *shape, 5), 0, 2), scale)
    return np.moveaxis(np.concatenate([samples[..., :4].mean(axis=0), samples[..., 4:].min(axis=0)], axis=-1), 2, 0)


def cleared_like(buffer: NDArray[Any]) -> NDArray[Any]:
    """One record that hides nothing."""
    return np.ones((), ENDS) if buffer.dtype == ENDS else depth.cleared(())


def keep_nearest(buffer: NDArray[Any], places: Ints, fragments: NDArray[Any], starts: Ints) -> None:
    """Write the fragments into some `places` of a flat array of DEPTH records, or of their ENDS."""
    if buffer.dtype != ENDS:
        depth.keep_nearest(stored := buffer.take(places), fragments, starts)
        buffer.put(places, stored)
        return
    stored = depth.cleared((len(places),))
    stored["near"], stored["far"] = buffer["near"][places], buffer["far"][places]
    depth.keep_nearest(stored, fragments, starts)
    buffer["near"][places], buffer["far"][places] = stored["near"], stored["far"]
