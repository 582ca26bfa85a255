"""The ranges of a draw pass, band by band."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passwright_reference import threads
from passwright_reference.ranges import blend, compare, coverage, depth, order, probes, seams

from ..plan.steps import Draw
from ..scene.camera import View
from ..technique.calling import blaming
from ..technique.draw import Blending
from ..technique.fragments import KEPT
from ..technique.sampling import Image
from ..types import Bools, Floats
from .images import Inputs, Lean, LeaningImage
from .precision import Precision
from .probing import CENTRE, FIRST_LOOK, NUDGED, SEARCH, Probed, probe
from .soup import Soup
from .span import CHAOS, DECIDED, SHORTFALL, UNKNOWN, Span, blocks, enlarged
from .stacks import sample_stacks

BAND_LOAD = 60_000  # fragments: a band's records stay near the cache
PROBES_AT_ONCE = 40_000


@dataclass(eq=False)
class Drawn:
    """What a draw may leave. `buffer` and `nearest` hold DEPTH records, one for each sample."""

    color: Span
    touched: Bools
    buffer: NDArray[Any] | None
    nearest: NDArray[Any] | None
    layers: Span | None = None  # (layers, output height, output width, 5)
    cut_short: tuple[int, int] = (0, 0)
    unstable: int = 0  # fragments whose fate rounding alone changes


@dataclass
class _Tally:
    """What a band adds to a `Drawn`, beside its rows."""

    rows: slice
    layers: Span | None = None
    cut_short: tuple[int, int] = (0, 0)
    unstable: int = 0


class Band(NamedTuple):
    """Pixel p has the fragments from `starts[p]` to `starts[p + 1]`."""

    candidates: NDArray[Any]
    fragments: NDArray[Any]
    starts: NDArray[Any]


class Drawing:
    """One draw step, seen from one view."""

    def __init__(self, step: Draw, view: View, precision: Precision) -> None:
        self.step, self.view, self.precision = step, view, precision
        with blaming(step.technique):
            self.blending = step.technique.blending(step.meshes, view)

    @cached_property
    def soup(self) -> Soup:
        places = self.blending and self.blending.order
        return Soup(self.step, self.view, None if places is None else np.asarray(places), self.precision)

    @property
    def is_sampled(self) -> bool:
        """Whether a search could find more than the first look did."""
        return bool(self.step.meshes) and (self.blending is None or bool(self.soup.meshes["varies"].any()))

    def ranges(self, behind: Span, inputs: Inputs, previous: Drawn | None, searched: Bools | None) -> Drawn:
        """The ranges over `behind`, looking harder at the samples that are `searched`."""
        step, (width, height) = self.step, self.step.size
        scale = height // len(behind.low)
        color = Span(*(np.array(enlarged(end, scale), np.float32, order="C") for end in behind))
        tested, nearest = (previous.buffer, previous.nearest) if previous else (None, None)
        writes = step.technique.writes_depth and step.keep_buffer
        drawn = Drawn(color, np.zeros((height, width), bool), self._copy(tested) if writes else tested, None)
        drawn.nearest = self._copy(nearest) if step.keep_depth else None
        frame = self.frame(inputs)

        def fill(rows: slice) -> _Tally:
            band, unstable = self._shaded(rows, frame, searched)
            if tested is not None:
                depth.hide_behind(tested[rows].ravel(), band.fragments, band.starts)
            for buffer in (drawn.buffer if writes else None, drawn.nearest):
                if buffer is not None:
                    depth.keep_nearest(buffer[rows].ravel(), band.fragments, band.starts)
            tally = self._blend(band, rows, drawn, inputs.time, searched)
            tally.unstable = unstable
            return tally

        tallies = threads.each(fill, self._bands()) if step.meshes else []
        drawn.unstable = sum(tally.unstable for tally in tallies)
        drawn.cut_short = sum(t.cut_short[0] for t in tallies), sum(t.cut_short[1] for t in tallies)
        drawn.layers = self._layers(tallies) if step.keep_layers else None
        if any(not span.is_exact and (span.width() > DECIDED).any() for span in inputs.named.values()):
            color.low[drawn.touched], color.high[drawn.touched] = -UNKNOWN, UNKNOWN
        compare.pad(color.low.reshape(-1, 4), color.high.reshape(-1, 4), self.precision.arithmetic)
        return drawn

    def frame(self, inputs: Inputs) -> Image:
        """What lends surface references their time and textures."""
        blank = Span.exactly(np.zeros((1, 1, 4), np.float32))
        return LeaningImage(blank, inputs, Lean(0, _Dice(), self.precision.filtering))

    def band(self, rows: slice) -> Band:
        """The fragments that may exist in some rows, before any surface pass."""
        soup = self.soup
        chosen = soup.in_rows(rows.start, rows.stop)
        candidates, starts = coverage.cover(soup.triangles, soup.lens, chosen, self.step.size[0], rows.start, rows.stop)
        return Band(candidates, *seams.gather(soup.triangles, soup.lens, soup.meshes, candidates, starts))

    def widen(self, band: Band, candidates: NDArray[Any], table: Floats, frame: Image) -> Probed:
        """Probe some of a band's candidates, and grow their fragments' ranges."""
        found = probe(self.soup, candidates, table, frame)
        kept = found.discarded_by == KEPT
        probes.widen(band.fragments, self.soup.meshes, candidates, found.colors, kept, found.slivers)
        return found

    def _copy(self, buffer: NDArray[Any] | None) -> NDArray[Any]:
        return depth.cleared(self.step.size[::-1]) if buffer is None else buffer.copy()

    def _bands(self) -> list[slice]:
        """Runs of whole output rows, of about equal work."""
        width, scale = self.step.size[0], self.step.scale
        work = np.cumsum((self.soup.row_loads + width / 4).reshape(-1, scale).sum(axis=1)) // BAND_LOAD
        cuts = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(work)]
        return [slice(top * scale, end * scale) for top, end in pairwise(cuts)]

    def _shaded(self, rows: slice, frame: Image, searched: Bools | None) -> tuple[Band, int]:
        band, soup, unstable = self.band(rows), self.soup, 0
        varies = soup.meshes["varies"]
        if not varies.any():
            return band, 0
        varied = band.candidates
        if not varies.all():
            varied = varied[varies[soup.triangles["mesh"][varied["triangle"]]]]
        for part in (part for wave in self._waves(band, varied, rows, searched) for part in _parts(wave, FIRST_LOOK)):
            found = self.widen(band, part, FIRST_LOOK, frame)
            seen = found.colors[:2] * (found.discarded_by[:2] == KEPT)[..., None]
            unstable += int((np.abs(seen[NUDGED] - seen[CENTRE]) > CHAOS).any(axis=1).sum())
        if searched is not None:
            suspects = varied[searched[varied["y"], varied["x"]]]
            for part in _parts(suspects, SEARCH):
                self.widen(band, part, SEARCH, frame)
            probes.stretch(band.fragments, np.unique(suspects["fragment"]).astype(np.int64), SHORTFALL)
        return band, unstable

    def _waves(self, band: Band, varied: NDArray[Any], rows: slice, searched: Bools | None) -> Iterator[NDArray[Any]]:
        """The candidates to probe, nearest first, so that what proves to be hidden is left out."""
        blending = self.blending
        # Layers, a count of them and other orders all involve hidden fragments, and a search may uncover them.
        counts = blending is None or self.step.keep_layers or (blending.layers is not None and not blending.solid)
        hides = blending and blending.order is None and not counts and (searched is None or not searched[rows].any())
        if not (blending and hides) or len(varied) * len(FIRST_LOOK) <= PROBES_AT_ONCE:
            yield varied
            return
        pending, count = self.soup.meshes["varies"][band.fragments["mesh"]], 1
        while pending.any():
            yield varied[
                depth.next_wave(band.fragments, band.starts, pending, blending.solid, count)[varied["fragment"]]
            ]
            count *= 2

    def _blend(self, band: Band, rows: slice, drawn: Drawn, time: float, searched: Bools | None) -> _Tally:
        blending, tally = self.blending or Blending(), _Tally(rows)
        ranks, starts = order.arrange(band.fragments, band.starts, blending.order is None)
        # Behind a solid fragment nothing shows, so there the limit needs no counting.
        limit = None if blending.solid else blending.layers
        stacks = blend.Stacks(band.fragments, ranks, starts, min(limit or sys.maxsize, sys.maxsize), blending.solid)
        counts = np.diff(starts).reshape(-1, self.step.size[0])
        drawn.touched[rows] = counts > 0
        color = drawn.color.map(lambda end: end[rows].reshape(-1, 4))
        if self.blending is None:
            sample_stacks(self.soup, stacks, time, color, None if searched is None else searched[rows].ravel())
        else:
            blend.composite(stacks, self.precision.storage, color.low, color.high)
        if limit:
            masks = blend.surely_cut_short(stacks).reshape(counts.shape), counts > stacks.limit
            surely, possibly = (int(blocks(mask, self.step.scale).any(axis=0).sum()) for mask in masks)
            tally.cut_short = surely, possibly
        if self.step.keep_layers:
            count = min(int(counts.max()), blending.layers or sys.maxsize)
            tally.layers = Span(*blend.layer_ranges(stacks, count)).map(lambda end: self._reduced(end, counts.shape))
        return tally

    def _reduced(self, layers: Floats, shape: tuple[int, ...]) -> Floats:
        """(layers, samples, 5) to (layers, rows, columns, 5): each pixel's mean colour and least depth."""
        samples = blocks(np.moveaxis(layers.reshape(len(layers), *shape, 5), 0, 2), self.step.scale)
        return np.moveaxis(np.concatenate([samples[..., :4].mean(axis=0), samples[..., 4:].min(axis=0)], axis=-1), 2, 0)

    def _layers(self, tallies: list[_Tally]) -> Span:
        bands = [(tally.rows, tally.layers) for tally in tallies if tally.layers is not None]
        count, scale = max((len(span.low) for _, span in bands), default=0), self.step.scale
        layers = Span(empty_layers(count, self.step.output_size), empty_layers(count, self.step.output_size))
        for rows, span in bands:
            for whole, part in zip(layers, span, strict=True):
                whole[: len(part), rows.start // scale : rows.stop // scale] = part
        return layers


def empty_layers(count: int, size: tuple[int, int]) -> Floats:
    return np.full((count, size[1], size[0], 5), (0, 0, 0, 0, 1), np.float32)


def _parts(candidates: NDArray[Any], table: Floats) -> list[NDArray[Any]]:
    size = PROBES_AT_ONCE // len(table)
    return [candidates[start : start + size] for start in range(0, len(candidates), size)]


class _Dice:
    """Random numbers that depend only on their shape, so that the order of threads changes no range."""

    def uniform(self, low: float, high: float, size: tuple[int, ...]) -> Floats:
        return np.random.default_rng(0).uniform(low, high, size)
