"""A draw step, band by band."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from passwright_reference.pictures import box_reduce
from passwright_reference.raster.arrays import Longs, Singles
from passwright_reference.raster.bands import LOAD, Band, make_bands
from passwright_reference.raster.pool import Pool, depth_of, make_target
from passwright_reference.raster.project import project
from passwright_reference.raster.scratch import Scratch, Scratches
from passwright_reference.raster.stacks import Stacks, blend, make_stacks

from ..errors import PasswrightError
from ..frame import Layer
from ..plan.steps import Draw
from ..scene.camera import View
from ..technique.calling import blaming, require_reference, shaped
from ..technique.draw import Blending, Stack
from ..technique.sampling import Image
from .fields import Projection
from .images import Source, lay_out
from .packing import Packed
from .shading import Shader, Way

UNLIMITED = 2**31 - 1


@dataclass(eq=False)
class Drawn:
    """What a draw leaves beside its picture."""

    buffer: Singles | None = None  # for each sample, the depth that later draws test against
    depth: Singles | None = None  # for each output pixel, the nearest of any draw so far
    layers: tuple[Layer, ...] | None = None
    cut_short: int = 0


class Shown(NamedTuple):
    """A band's fragments that are still to be blended. Some may be behind the cover."""

    pool: Pool
    size: int
    cover: Longs


class Drawing:
    """One draw step of one frame. Its bands touch different rows of its results, so threads share it freely."""

    def __init__(
        self, step: Draw, packed: Packed, view: View, frame: Image, before: Drawn, scratch: Scratch, *, plain: bool
    ) -> None:
        """`plain` runs the pass's reference even if it has a `blending`."""
        self._step, self._view, self._time, self._before = step, view, frame.time, before
        with blaming(step.technique):
            self._blending = step.technique.blending(step.meshes, view) if step.meshes else Blending()
            self._mesh_ranks = _ranks(self._blending, len(step.meshes))
        self._fused = None if plain and step.technique.has_reference() else self._blending
        if self._fused is None:
            require_reference(step.technique)
        claim = self._blending or Blending()
        self._limit = UNLIMITED if claim.layers is None or claim.order is not None else min(claim.layers, UNLIMITED)
        self._reports_cuts = self._limit < UNLIMITED and not claim.solid
        solid = self._fused is not None and self._fused.solid
        by_depth = self._fused is not None and self._fused.order is None
        hides = by_depth and not self._reports_cuts and not step.keep_layers

        rules = packed.rules(hides=hides, solid=solid)
        screen = project(packed.shapes.soup, view.matrix @ packed.models, step.size, scratch)
        survey, self._bands = make_bands(screen, rules, step.scale, scratch)
        self._projection = Projection(packed, view, screen, survey, step.scale)
        self._shader = Shader(
            step, self._projection, frame, Way(plain, hides, solid, bool((rules[:, LOAD] % 100).any()))
        )

    def run(self, source: Source, scratches: Scratches, *, reduce: bool) -> tuple[Singles, Drawn]:
        """Draw over `source`. With `reduce`, the samples are averaged while their band is still in cache."""
        step, before = self._step, self._before
        width, height = step.output_size if reduce else step.size
        pixels = np.empty((height, width, 4), np.float32)
        writes = step.keep_buffer and step.technique.writes_depth
        drawn = Drawn(
            buffer=np.empty(step.size[::-1], np.float32) if writes else before.buffer,
            depth=np.empty(step.output_size[::-1], np.float32) if step.keep_depth else None,
        )

        def draw_band(band: Band, scratch: Scratch) -> tuple[int, list[Layer]]:
            rows, shape = slice(band.top, band.bottom), (band.bottom - band.top, step.size[0], 4)
            size = shape[0] * shape[1]
            samples = scratch.array("samples", size, (np.float32, 4))[:size].reshape(shape) if reduce else pixels[rows]
            lay_out(source, step.size, rows, samples)
            target = make_target(scratch, band.top, samples, None if before.buffer is None else before.buffer[rows])
            shown = Shown(*self._shader.run(band, target, scratch), target.cover)
            cut_short = 0
            if shown.size:
                stacks = self._composite(shown, target.samples, scratch)
                cut_short = self._count_cut_short(stacks, size) if self._reports_cuts else 0
            if reduce:
                box_reduce(samples, step.scale, pixels[band.top // step.scale : band.bottom // step.scale])
            if writes or step.keep_depth:
                self._record_depth(shown, rows, drawn)
            return cut_short, self._peel(shown, size, scratch) if step.keep_layers else []

        results = scratches.each(draw_band, self._bands)
        drawn.cut_short = sum(cut_short for cut_short, _ in results)
        if step.keep_layers:
            drawn.layers = self._join([layers for _, layers in results])
        return pixels, drawn

    def _composite(self, shown: Shown, samples: Singles, scratch: Scratch) -> Stacks:
        pool, triangles = shown.pool, shown.pool.triangle[: shown.size]
        ranks: Longs | None = None
        if self._fused is None:
            ranks = -triangles.astype(np.int64)
        elif self._mesh_ranks is not None:
            ranks = self._mesh_ranks.take(self._projection.mesh_of(triangles)) << 32 | triangles
        stacks = make_stacks(scratch, pool, shown.size, shown.cover, ranks)
        if self._fused is not None:
            blend(stacks, pool, self._limit, samples)
            return stacks
        counts, technique = stacks.counts[: len(samples)], self._step.technique
        for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
            pixels = np.flatnonzero(counts == count)
            places = stacks.layer(pixels[:, None], np.arange(count))
            color, depth = pool.color.take(places, axis=0), pool.depth.take(places)
            meshes, behind = self._projection.mesh_of(triangles.take(places)), samples.take(pixels, axis=0)
            stack = Stack(color, depth, meshes, behind, self._step.meshes, self._view, self._time)
            with blaming(technique):
                samples[pixels] = shaped(technique.reference(stack), (len(pixels), 4))  # type: ignore[attr-defined]
        return stacks

    def _record_depth(self, shown: Shown, rows: slice, drawn: Drawn) -> None:
        before, scale = self._before, self._step.scale
        nearest = depth_of(shown.cover).reshape(-1, self._step.size[0])
        np.minimum.at(nearest.reshape(-1), shown.pool.pixel[: shown.size], shown.pool.depth[: shown.size])
        if drawn.buffer is not None and drawn.buffer is not before.buffer:
            np.minimum(nearest, 1 if before.buffer is None else before.buffer[rows], out=drawn.buffer[rows])
        if drawn.depth is not None:
            rows = slice(rows.start // scale, rows.stop // scale)
            earlier = 1 if before.depth is None else before.depth[rows]
            np.minimum(self._over_samples(np.minimum, nearest), earlier, out=drawn.depth[rows])

    def _count_cut_short(self, stacks: Stacks, size: int) -> int:
        return int(np.count_nonzero(self._over_samples(np.maximum, stacks.counts[:size]) > self._limit))

    def _peel(self, shown: Shown, size: int, scratch: Scratch) -> list[Layer]:
        """The band's layers, nearest first."""
        stacks = make_stacks(scratch, shown.pool, shown.size, shown.cover, None)
        counts, layers = stacks.counts[:size], []
        for index in range(min(int(counts.max()), self._limit)):
            pixels = np.flatnonzero(counts > index)
            places = stacks.layer(pixels, index)
            colors, depth = np.zeros((size, 4), np.float32), np.ones(size, np.float32)
            straight = shown.pool.color.take(places, axis=0)
            straight[:, :3] *= straight[:, 3:]
            colors[pixels], depth[pixels] = straight, shown.pool.depth.take(places)
            means = box_reduce(colors.reshape(-1, self._step.size[0], 4), self._step.scale)
            layers.append(Layer(means, self._over_samples(np.minimum, depth)))
        return layers

    def _join(self, bands: list[list[Layer]]) -> tuple[Layer, ...]:
        (width, height), scale, layers = self._step.output_size, self._step.scale, []
        for parts in zip_longest(*bands):
            layer = Layer(np.zeros((height, width, 4), np.float32), np.ones((height, width), np.float32))
            for band, part in zip(self._bands, parts, strict=True):
                if part is not None:
                    rows = slice(band.top // scale, band.bottom // scale)
                    layer.pixels[rows], layer.depth[rows] = part
            layers.append(layer)
        return tuple(layers)

    def _over_samples(self, choose: Callable[..., Any], values: Any) -> Any:
        """One of each output pixel's samples, from whole rows of them."""
        scale = self._step.scale
        samples = values.reshape(-1, self._step.size[0])
        return functools.reduce(choose, (samples[y::scale, x::scale] for y in range(scale) for x in range(scale)))


def _ranks(blending: Blending | None, meshes: int) -> Longs | None:
    """Each mesh's place from the bottom, if the blend goes mesh by mesh."""
    if blending is None or blending.order is None:
        return None
    if sorted(blending.order) != list(range(meshes)):
        raise PasswrightError(f"the order of its blending must name each of the {meshes} meshes once")
    return np.argsort(blending.order).astype(np.int64)
