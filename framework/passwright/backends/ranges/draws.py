"""The ranges of a draw pass, band by band."""

import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passwright_reference import threads
from passwright_reference.glsl.intervals import Waiver
from passwright_reference.ranges import blend, compare, depth, factors, order

from ...core.types import Bools, Ints
from ...graph.input_depth import INPUT_DEPTH
from ...graph.steps import Draw
from ...pass_api.base import Pass
from ...pass_api.calling import blaming
from ...pass_api.draw import Blending, blend_factors
from ...scene.camera import View
from .drawn import ENDS, BandResult, DrawRanges, cleared_like, keep_nearest, pixel_layers
from .images import RangeInputs
from .interval_image import UNKNOWN, Effort, IntervalImage, SparseImage, any_sample, enlarged
from .precision import Precision
from .probe_tables import CORNERS, FILTERED, GLANCE
from .sampling import shade_band
from .shading import RangeShading
from .stacks import sample_stacks
from .trace import Trace
from .tracing import BandTrace, Tracer
from .triangles import CandidateBand, RangeTriangles, copied

BAND_LOAD = 100_000  # fragments: each band has a cost of its own in Python, and each fragment takes 136 bytes
MOST_SAMPLES = 2**18  # of the bands that are refined together
FEW_MISSES = 4_000  # samples, whose corners cost less than one more comparison of the frame
MOST_GLANCES = 50_000  # samples. With more out of range, the worst are searched at once, since they are likely wrong
_PROBES = {Effort.FILTERED: len(FILTERED), Effort.CORNERS: len(CORNERS), Effort.GLANCE: len(CORNERS) + len(GLANCE)}
_EQUATIONS: dict[object, int] = {"min": factors.MIN, "max": factors.MAX, "replace": factors.REPLACE}


class DrawInputs(NamedTuple):
    behind: IntervalImage
    others: RangeInputs
    previous: DrawRanges | None  # of the draw whose depth it continues


class RangeDraw:
    """One draw step, seen from one view."""

    def __init__(self, step: Draw, view: View, precision: Precision, waivers: Collection[Waiver] = ()) -> None:
        self.step, self.view, self.precision, self.waivers = step, view, precision, waivers
        with blaming(step.technique):
            # It restates the reference. With none, the pass is held to its GLSL and its `blend`.
            self.blending = step.technique.blending(step.meshes, view) if step.technique.has_reference() else None

    @cached_property
    def geometry(self) -> RangeTriangles:
        places = self.blending and self.blending.order
        return RangeTriangles(self.step, self.view, None if places is None else np.asarray(places), self.precision)

    def trim(self) -> None:
        """Free the mip levels, which are large and soon made again."""
        if "geometry" in vars(self):
            self.geometry.textures.clear()

    @property
    def is_sampled(self) -> bool:
        """Whether a search could find more than the corner probes did."""
        return bool(self.step.meshes) and (self.blending is None or bool(self.geometry.meshes["varies"].any()))

    @property
    def _counts_layers(self) -> bool:
        """Whether it keeps its layers, or counts the pixels that have too many. Both take every sample and fragment."""
        blending = self.blending or Blending()
        return "layers" in self.step.writes or (blending.layers is not None and not blending.solid)

    @property
    def can_borrow(self) -> bool:
        """Whether any of its samples can be worked out again alone, and no other draw depends on them."""
        shares_depth = (
            self.step.previous is not None or INPUT_DEPTH in self.step.reads or "depth_buffer" in self.step.writes
        )
        return self.is_sampled and not self._counts_layers and not shares_depth

    def borrowed(self, earlier: DrawRanges, inputs: DrawInputs) -> DrawRanges:
        """The ranges that were worked out on another frame's snapshots, to stand for this frame's least effort.

        Those snapshots were right, so a correct driver may make any value in these ranges. A sample that lies outside
        them gets more effort, on the frame's own `inputs`.
        """
        color = SparseImage.over(inputs.behind, self.step.size, self.precision.arithmetic)
        color.patches = earlier.color.patches
        return replace(earlier, color=color, efforts=np.full_like(earlier.efforts, Effort.CENTRE))

    def next_effort(self, had: Effort, missed: int) -> Effort | None:
        """What is worth trying before a search, for samples that `had` this effort and of which so many `missed`."""
        if had < Effort.FILTERED and missed > FEW_MISSES and self.is_sampled and self.geometry.texels.any():
            return Effort.FILTERED
        if had < Effort.CORNERS:
            return Effort.CORNERS
        glances = self.is_sampled and not self._counts_layers and missed <= MOST_GLANCES
        return Effort.GLANCE if had < Effort.GLANCE and glances else None

    def ranges(
        self, inputs: DrawInputs, least: Effort, efforts: NDArray[np.uint8] | None, known: DrawRanges | None
    ) -> DrawRanges:
        """The ranges with the `least` effort, and more where `efforts` asks for it.

        `known` ranges for the same inputs are refined in place, at only the samples that need it.
        """
        if self._counts_layers:
            if known is None:
                return self._first(inputs, Effort.CORNERS, efforts)
            if efforts is not None and (new := (efforts >= Effort.SEARCH) & (known.efforts < efforts)).any():
                known.efforts[new], scale = efforts[new], self.step.scale
                pixels, searched = any_sample(new, scale), known.efforts >= np.uint8(Effort.SEARCH)
                results = self._draw(known, inputs, Effort.SEARCH, enlarged(pixels, scale), searched)
                known.take_layers(self.step, results, pixels)
            return known
        drawn = known or self._first(inputs, least, None)
        if (efforts is None and known is None) or not (self.is_sampled or inputs.previous):
            return drawn
        behind = np.flatnonzero(drawn.efforts < (np.uint8(least) if efforts is None else efforts))
        asked = np.full(len(behind), least) if efforts is None else efforts.flat[behind]
        for effort in list(Effort)[1:]:
            # Each sample's corners come before its search, so that its unstable fragments are counted once.
            takes = asked >= effort if effort == Effort.CORNERS else asked == effort
            if len(places := behind[takes & (drawn.efforts.flat[behind] < effort)]):
                wanted = np.zeros_like(drawn.touched)
                wanted.flat[places], drawn.efforts.flat[places] = True, effort
                results = self._draw(drawn, inputs, effort, wanted, wanted if effort > Effort.CORNERS else None)
                drawn.unstable += sum(result.unstable for result in results) * (effort == Effort.CORNERS)
        return drawn

    def _first(self, inputs: DrawInputs, effort: Effort, efforts: NDArray[np.uint8] | None) -> DrawRanges:
        step, shape, previous = self.step, self.step.size[::-1], inputs.previous
        buffer = depth.cleared(shape) if "depth_buffer" in step.writes else previous.buffer if previous else None
        nearest = np.ones(shape, ENDS) if "depth" in step.writes else None
        color = SparseImage.over(inputs.behind, step.size, self.precision.arithmetic)
        drawn = DrawRanges(color, np.zeros(shape, bool), np.full(shape, effort, np.uint8), buffer, nearest)
        searched = None if efforts is None else efforts >= np.uint8(Effort.SEARCH)
        if efforts is not None:
            drawn.efforts[searched] = efforts[searched]
        results = self._draw(drawn, inputs, effort, None, searched)
        drawn.unstable = sum(result.unstable for result in results)
        if self._counts_layers:
            drawn.take_layers(step, results, np.ones(step.output_size[::-1], bool))
        return drawn

    def _draw(
        self, drawn: DrawRanges, inputs: DrawInputs, effort: Effort, wanted: Bools | None, searched: Bools | None
    ) -> list[BandResult]:
        """Work out all the samples, or the `wanted` ones again."""
        step, previous, blending = self.step, inputs.previous, self.blending
        tested = previous.buffer if previous else None
        written = [(drawn.buffer, tested)] if "depth_buffer" in step.writes else []
        written += [(drawn.nearest, previous.nearest if previous else None)]
        for own, before in written:
            if own is not None and (before is not None or wanted is not None):
                own[... if wanted is None else wanted] = (
                    cleared_like(own) if before is None else before[... if wanted is None else wanted]
                )
        if not step.meshes:
            drawn.color.write(slice(0, step.size[1]), compare.Patch(np.zeros(0, np.int32), *np.zeros((2, 0, 4), "f4")))
            return []
        shading = self.shading(inputs.others)
        hiding = blending if blending and blending.order is None and not self._counts_layers else None
        if step.has_strokes and hiding and (hiding.solid or tested is not None):
            hiding = None  # a stroke may then lie on a surface behind the nearest

        def fill(rows: slice) -> BandResult:
            band = self.geometry.band(rows, None if wanted is None else wanted[rows])
            counts = np.diff(band.starts)
            places = np.arange(len(counts)) if self._counts_layers else np.flatnonzero(counts > 0)
            band = band._replace(starts=np.append(band.starts[places], band.starts[-1]))
            here = searched if searched is not None and searched[rows].any() else None
            shade = partial(shade_band, band, shading, effort, here, drawn.efforts, hiding)
            # The strokes' depths are known only once the triangles are shaded.
            result = BandResult(rows, unstable=shade(range(step.first_stroke)))
            if step.has_strokes:
                seen = band.fragments
                if tested is not None or self.geometry.by_glsl:
                    seen = copied(seen)
                    seen["must"] &= band.results["must"] | (not step.technique.writes_depth)
                if tested is not None:
                    depth.hide_behind(tested[rows].ravel().take(places), seen, band.starts)
                self.geometry.lift(band, seen, tested, solid=bool(blending and blending.solid))
                result.unstable += shade(range(step.first_stroke, len(step.meshes)))
            if tested is not None:
                for records in (band.fragments, band.results) if self.geometry.by_glsl else (band.fragments,):
                    depth.hide_behind(tested[rows].ravel().take(places), records, band.starts)
            # What `apply` discards still counts toward the frame's depth, unless the pass writes depth itself.
            counted = band.results if step.technique.writes_depth else band.fragments
            for own in (own[rows].ravel() for own, _ in written if own is not None):
                keep_nearest(own, places, counted, band.starts)
            color = _behind(inputs.behind, step.size, rows, places)
            suspects = None if here is None or effort == Effort.GLANCE else here[rows].flat[places]
            touched = self._blend(band, color, inputs.others, suspects, result)
            if wanted is not None and self._counts_layers:
                places = np.flatnonzero(wanted[rows])
                touched, color = touched[places], IntervalImage(color.low[places], color.high[places])
            drawn.touched[rows].ravel()[places] = touched
            compare.pad(*color, self.precision.arithmetic)
            write = drawn.color.write if wanted is None else drawn.color.rewrite
            write(rows, compare.Patch(places.astype(np.int32), *color))
            return result

        return threads.each(fill, self._bands if wanted is None else self._bands_with(wanted, effort))

    def _bands_with(self, wanted: Bools, effort: Effort) -> list[slice]:
        """Neighbours with few `wanted` samples are joined, since each call of a reference has a cost of its own."""
        bands, load = list[slice](), 0
        for rows in self._bands:
            if work := int(np.count_nonzero(wanted[rows])) * _PROBES.get(effort, BAND_LOAD):
                if bands and load + work <= BAND_LOAD and (rows.stop - bands[-1].start) * len(wanted.T) <= MOST_SAMPLES:
                    bands[-1], load = slice(bands[-1].start, rows.stop), load + work
                else:
                    bands, load = [*bands, rows], work
        return bands

    def traces(
        self, inputs: RangeInputs, previous: DrawRanges | None, wanted: Callable[[Pass], bool] = lambda technique: True
    ) -> list[Trace]:
        """What the plain GLSL of each `wanted` pass shows, whether or not the pass has a reference."""
        if not self.step.meshes:
            return []
        tracer = self.tracer(inputs)
        buffer = previous.buffer if previous else None

        def trace(rows: slice) -> list[BandTrace]:
            return tracer.band(self.geometry.band(rows), None if buffer is None else buffer[rows])

        return tracer.traces([seen for band in threads.each(trace, self._bands) for seen in band], wanted)

    def tracer(self, inputs: RangeInputs) -> Tracer:
        return Tracer(self.geometry, self.blending, replace(inputs, view=self.view), self.waivers)

    def shading(self, inputs: RangeInputs) -> RangeShading:
        return RangeShading(self.geometry, replace(inputs, view=self.view), self.waivers)

    @cached_property
    def _bands(self) -> list[slice]:
        """Runs of whole output rows, of about equal work."""
        width, scale = self.step.size[0], self.step.scale
        work = np.cumsum((self.geometry.row_loads + width / 4).reshape(-1, scale).sum(axis=1)) // BAND_LOAD
        cuts = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(work)]
        return [slice(top * scale, end * scale) for top, end in pairwise(cuts)]

    def _blend(
        self,
        band: CandidateBand,
        color: IntervalImage,
        inputs: RangeInputs,
        searched: Bools | None,
        result: BandResult,
    ) -> Bools:
        """Blend the fragments into `color`, (samples, 4), and return the samples that some fragment may reach."""
        blending = self.blending or Blending()
        ranks, starts = order.arrange(band.fragments, band.starts, blending.order is None)
        # Behind a solid fragment nothing shows, so there the limit needs no counting.
        limit = None if blending.solid else blending.layers
        stacks = blend.RankedFragments(
            band.fragments, ranks, starts, min(limit or sys.maxsize, sys.maxsize), blending.solid
        )
        counts, shape = np.diff(starts), (result.rows.stop - result.rows.start, self.step.size[0])
        if self.geometry.by_glsl:
            self._merge(band, color)
        elif self.blending is None:
            sample_stacks(self.geometry, band.candidates, stacks, inputs, color, searched)
        else:
            blend.composite(stacks, self.precision.storage, color.low, color.high)
        if limit:
            masks = blend.surely_cut_short(stacks), counts > stacks.limit
            result.cut = np.array([any_sample(mask.reshape(shape), self.step.scale) for mask in masks])
        if "layers" in self.step.writes:
            count = min(int(counts.max()), blending.layers or sys.maxsize)
            layers = IntervalImage(*blend.layer_ranges(stacks, count, self.precision.stored_depth))
            result.layers = layers.map(lambda end: pixel_layers(end, shape, self.step.scale))
        return counts > 0

    def _merge(self, band: CandidateBand, color: IntervalImage) -> None:
        """Blend the results of the pass's GLSL into `color`, (samples, 4)."""
        technique, on_top = self.step.technique, copied(band.results)
        if technique.writes_depth:
            nearest = depth.cleared((len(color.low),))
            depth.keep_nearest(nearest, on_top, band.starts)
            depth.hide_behind(nearest, on_top, band.starts)
        with blaming(technique):
            codes = [factors.FACTORS.index(name) for name in blend_factors(technique.blend)]
        equation = _EQUATIONS.get(technique.blend, factors.ADD)
        weights = codes[0], codes[1], codes[-2], codes[-1]
        errors = float(self.precision.blending), float(self.precision.storage)
        mode = factors.Mode(equation, weights, bool(technique.writes_depth), *errors, UNKNOWN)
        owners = band.candidates["fragment"].astype(np.int64)
        factors.merge(mode, band.results, band.starts, owners, on_top["must"].copy(), color.low, color.high)


def _behind(image: IntervalImage, size: tuple[int, int], rows: slice, places: Ints) -> IntervalImage:
    """A copy of the ranges behind some of a band's samples, (samples, 4)."""
    if image.low.strides[:2] == image.high.strides[:2] == (0, 0):  # one colour
        return IntervalImage(*(end[0, :1].astype(np.float32).repeat(len(places), axis=0) for end in image))
    (y, x), scale = np.divmod(places, size[0]), size[1] // len(image.low)
    return IntervalImage(*(end[(y + rows.start) // scale, x // scale].astype(np.float32, copy=False) for end in image))
