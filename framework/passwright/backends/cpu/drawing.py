"""A draw step, band by band."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from passwright_reference.pictures import box_reduce
from passwright_reference.raster.arrays import Longs, Singles
from passwright_reference.raster.bands import Band, make_bands
from passwright_reference.raster.cull import DEFERRED
from passwright_reference.raster.fragment_batches import DrawState, draw_band
from passwright_reference.raster.pool import FragmentPool
from passwright_reference.raster.project import project
from passwright_reference.raster.scratch import Scratch, Scratches
from passwright_reference.raster.stacks import Stacks, make_stacks
from passwright_reference.raster.strokes.drawing import StrokeState, draw_strokes
from passwright_reference.raster.strokes.project import bin_strokes
from passwright_reference.raster.target import Target, make_target

from ...core.errors import PasswrightError
from ...core.variants import Variants
from ...graph.input_depth import INPUT_DEPTH, TIE, at_samples
from ...graph.resources import COLOR
from ...graph.steps import Draw
from ...pass_api.calling import blaming, shaped
from ...pass_api.draw import Blending, Stack
from ...pass_api.sampling import Image, Layer
from .fields import Projection
from .images import backdrop_of
from .layers import hiding_depth, join_layers, nearest_depth, over_samples, peel
from .methods import MethodChooser
from .packing import Packed
from .recycling import PixelRecycler
from .shading import Shading
from .strokes import StrokeProjection

if TYPE_CHECKING:
    from .merging import BandResults, DrawShader

UNLIMITED = 2**31 - 1

BLENDING = Variants("cpu.blending", "fused", "by the pass")
SHADING = Variants("cpu.shading", "deferred", "eager")


class Method(NamedTuple):
    """How a draw's fragments become pixels."""

    fused: bool  # by the blending kernel, and not by the pass's reference or its GLSL
    mesh_ranks: Longs | None  # each mesh's place from the top, if it blends mesh by mesh
    limit: int  # on layers
    solid: bool
    reports_cuts: bool
    hides: bool  # whether what is behind an opaque fragment can be forgotten


def choose_method(step: Draw, frame: Image, chooser: MethodChooser) -> Method:
    technique, count = step.technique, len(step.meshes)
    assert frame.inputs.view is not None
    with blaming(technique):
        declared = technique.blending(step.meshes, frame.inputs.view) if count else Blending()
        claim = declared or Blending()
        if claim.order is not None and sorted(claim.order) != list(range(count)):
            raise PasswrightError(f"the order of its blending must name each of the {count} meshes once")
    fused = declared is not None and chooser.takes_short_cuts(technique)
    if fused and count and technique.has_any_reference():
        fused = BLENDING.choose() == "fused"
    by_depth = claim.order is None
    limit = min(max(int(claim.layers), 0), UNLIMITED) if by_depth and claim.layers is not None else UNLIMITED
    reports_cuts = limit < UNLIMITED and not claim.solid
    ranks = None if claim.order is None else np.argsort(claim.order[::-1]).astype(np.int64)
    hides = fused and by_depth and not reports_cuts and "layers" not in step.writes and SHADING.choose() == "deferred"
    return Method(fused, ranks, limit, fused and claim.solid, reports_cuts, hides)


def _shader_of(step: Draw, frame: Image, chooser: MethodChooser) -> "DrawShader | None":
    if (compiled := chooser.glsl(step.technique)) is None:
        return None
    from .merging import DrawShader

    return DrawShader(step, compiled, frame, chooser)


class CpuDraw:
    """One draw step of one frame. Its bands touch different rows of its results, so threads share it freely."""

    def __init__(
        self,
        step: Draw,
        packed: Packed,
        frame: Image,
        inputs: Mapping[str, Any],
        scratch: Scratch,
        chooser: MethodChooser,
    ) -> None:
        """`frame` has the view, the time and the named images. `inputs` are what the step reads, by port."""
        view, method = frame.inputs.view, choose_method(step, frame, chooser)
        assert view is not None
        rules, may_hide = packed.rules(hides=method.hides, solid=method.solid)
        to_clip = np.array([*view.matrix[:2], view.linear_depth, view.matrix[3]]) @ packed.models
        screen = project(packed.shapes.triangle_list, to_clip, packed.slabs(view, step.size), step.size, scratch)
        strokes = StrokeProjection(step, packed, rules[:, DEFERRED], view, scratch) if step.has_strokes else None
        stroke_load = strokes.rows.load_steps if strokes else None
        culled, self._bands = make_bands(screen, rules, step.scale, scratch, stroke_load)
        self._step, self._frame, self._inputs, self._method = step, frame, inputs, method
        self._projection = Projection(packed, view, screen, culled, step.scale, strokes)
        self._shading = Shading(step, self._projection, frame, chooser)
        self._shader = None if method.fused else _shader_of(step, frame, chooser)
        depth = inputs.get("depth_buffer")
        if INPUT_DEPTH in inputs:
            linear = view.from_given_depth(inputs[INPUT_DEPTH][..., :1].astype(np.float64) + TIE)
            depth = at_samples(linear.astype(np.float32), step.size)
        backdrop = backdrop_of(inputs[COLOR], step.size, depth)
        self._state = DrawState(
            screen, packed.materials, backdrop, culled.nearest, may_hide, method.hides, method.solid
        )
        self._strokes = strokes and StrokeState(self._state, strokes.screen, packed.stroke_materials, packed.curved)
        if strokes:
            tops = [*(band.top for band in self._bands), step.size[1]]
            self._stroke_bins = dict(zip(tops, bin_strokes(strokes.rows, tops, scratch), strict=False))

    def run(self, scratches: Scratches, recycler: PixelRecycler, *, reduce: bool) -> dict[str, Any]:
        """What the step writes, by port. With `reduce`, the samples are averaged while their band is still in cache."""
        step, scale = self._step, self._step.scale
        pixels = recycler.pixels(step.output_size if reduce else step.size)
        sizes = {"depth_buffer": step.size, "depth": step.output_size}
        drawn: dict[str, Any] = {port: np.empty(sizes[port][::-1], np.float32) for port in sizes.keys() & step.writes}

        def finish_band(band: Band, scratch: Scratch) -> tuple[int, list[Layer]]:
            rows = band.bottom - band.top
            if reduce:
                samples = scratch.array("samples", rows * step.size[0], _PIXEL)[: rows * step.size[0]]
            else:
                samples = pixels[band.top : band.bottom]
            samples = samples.reshape(rows, -1, 4)
            target = make_target(scratch, band.top, samples)
            results = self._shader.band() if self._shader else None
            surfaces = self._shading.surfaces(results)
            pool, count = draw_band(self._state, band, target, surfaces, scratch)
            if self._strokes:
                bins = self._stroke_bins[band.top]
                pool, count = draw_strokes(self._strokes, bins, target, (pool, count), surfaces, scratch)
            cut_short = self._composite(pool, count, target, scratch, results) if count else 0
            if reduce:
                box_reduce(samples, scale, pixels[band.top // scale : band.bottom // scale])
            self._record_depth(pool, count, target, drawn)
            limit, view, peels = self._method.limit, self._projection.view, "layers" in step.writes
            return cut_short, peel(pool, count, target, scale, limit, view, scratch) if peels else []

        results = scratches.each(finish_band, self._bands)
        if "layers" in step.writes:
            tops = [band.top // scale for band in self._bands]
            drawn["layers"] = join_layers([layers for _, layers in results], tops, step.output_size)
        return drawn | {COLOR: pixels, "cut_short": sum(cut_short for cut_short, _ in results)}

    def _composite(
        self, pool: FragmentPool, count: int, target: Target, scratch: Scratch, results: "BandResults | None"
    ) -> int:
        """Put the pool's fragments on the target, and return how many output pixels were cut short."""
        method, triangles = self._method, pool.triangle[:count]
        ranks: Longs | None = None
        if not method.fused:
            make_stacks(scratch, pool, count, target, None, 0)  # which gives the fragments that tie one depth
            ranks = triangles.astype(np.int64)
        elif method.mesh_ranks is not None:
            ranks = (method.mesh_ranks << 32).take(self._projection.mesh_of(triangles)) - triangles
        stacks = make_stacks(scratch, pool, count, target, ranks, method.limit if method.fused else 0)
        if results:
            results.merge(stacks, pool, target.samples)
        elif not method.fused:
            self._run_reference(stacks, pool, target)
        if not method.reports_cuts:
            return 0
        counts = stacks.counts[: len(target.samples)].reshape(-1, self._step.size[0])
        return int(np.count_nonzero(over_samples(np.maximum, counts, self._step.scale) > method.limit))

    def _run_reference(self, stacks: Stacks, pool: FragmentPool, target: Target) -> None:
        """Once for each count of fragments, on the pixels that have so many."""
        samples = target.samples
        step, projection, counts = self._step, self._projection, stacks.counts[: len(samples)]
        covered = np.flatnonzero(counts)
        counts = counts.take(covered)
        for count in np.flatnonzero(np.bincount(counts)):
            pixels = covered.take(np.flatnonzero(counts == count))
            # Each array lies in memory layer by layer, since numpy is slow along a short axis.
            places = stacks.layer(pixels, np.arange(count)[:, None])
            color = pool.color.take(places, axis=0).swapaxes(0, 1)
            # In float32, window depth can't tell distant fragments apart.
            depth = projection.view.window_depth(pool.depth.take(places).astype(np.float64)).T
            meshes, behind = projection.mesh_of(pool.triangle.take(places)).T, samples.take(pixels, axis=0)
            time, rate = self._frame.time, self._frame.frame_rate
            attribute = partial(projection.stacked, step.technique, pool, places.T, target.top)
            stack = Stack(color, depth, meshes, behind, step.meshes, projection.view, time, None, rate, attribute)
            with blaming(step.technique):
                result = shaped(step.technique.reference(stack), (len(pixels), 4))  # type: ignore[attr-defined]
            samples.view(_WHOLE_PIXEL).put(pixels, np.ascontiguousarray(result, np.float32).view(_WHOLE_PIXEL))

    def _record_depth(self, pool: FragmentPool, count: int, target: Target, drawn: Mapping[str, Singles]) -> None:
        if "depth_buffer" in drawn:
            drawn["depth_buffer"][target.top : target.bottom] = hiding_depth(pool, count, target)
        if "depth" in drawn:
            scale = self._step.scale
            rows = slice(target.top // scale, target.bottom // scale)
            nearest = over_samples(np.minimum, nearest_depth(pool, count, target), scale)
            earlier = self._inputs["depth"][rows] if "depth" in self._inputs else 1
            np.minimum(self._projection.view.window_depth(nearest), earlier, out=drawn["depth"][rows])


_PIXEL = np.dtype((np.float32, 4))
_WHOLE_PIXEL = np.complex128  # one element of the same size, which numpy moves faster than a row of four
