"""Leaving out the opaque points that others hide. A software driver takes far longer to set one up than to test it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from passwright_reference.strokes import DISC, LINE, SPHERE

from ...core.variants import Variants
from ...graph.steps import Draw
from ...pass_api.glsl.assembly import builtin
from ...scene.camera import THICKNESS, View
from ...scene.strokes import radius_of, shape_of
from .batches import DrawBatch, Run
from .depth import depth_uniforms
from .gpu import Gpu
from .resources import Resources
from .screen import own_shader
from .strokes import STROKE_CONSTANTS, SomePoints, StrokeTable

POINTS = Variants("gl.points", "all", "culled")

GROUP = 64 * 16  # the points of one work group, as in cull_points.glsl
WIDEST = 16  # the radius in samples past which a point isn't tested
MOST_KEPT = 2**24  # of one mesh; with more, it is drawn whole
MARGINS = 8  # that two points must be apart by: their own two, and room for rounding


def without_hidden_points(
    resources: Resources, gpu: Gpu, step: Draw, view: View, runs: list[Run], placed: Mapping[int, Any], *, lifts: bool
) -> list[Run]:
    """For a draw of solid meshes in which only the nearest fragment counts. Discs that may be lifted all stay."""
    skipped = (LINE, DISC) if lifts else (LINE,)
    batches = [b for b, _, _ in runs if b.first in placed and shape_of(step.meshes[b.first]) not in skipped]
    batches = [batch for batch in batches if radius_of(step.meshes[batch.first], step.scale) <= WIDEST]
    count = sum(step.meshes[batch.first].geometry.primitive_count for batch in batches)
    dense = gpu.software and count > step.output_size[0] * step.output_size[1] // 4
    if not batches or gpu.version < 430 or POINTS.choose("culled" if dense else "all") == "all":
        return runs
    growth = view.reach[1] / (view.far - view.near)
    slack = MARGINS * THICKNESS * np.array([view.reach[0] + growth * abs(view.near) + step.stroke_reach, growth])
    depths = gpu.target(components=1, dtype="u4", clear=0x7F000000)
    shared = {"depths": depths, "target_size": step.size, "slack": slack, **depth_uniforms(view)}

    def sweep(batch: DrawBatch, lists: bool) -> DrawBatch:
        mesh, table = step.meshes[batch.first], batch.vertices
        assert isinstance(table, StrokeTable)
        defines = ("PW_STRIDE", table.stride), ("LISTS", lists), ("MOST_SAMPLES", (2 * WIDEST + 2) ** 2)
        parts = [builtin("strokes"), own_shader("cull_points")]
        program = resources.screen.compute_program(parts, (*STROKE_CONSTANTS, *defines))
        radius = radius_of(mesh, step.scale) * view.height_at(1) / step.size[1] * (shape_of(mesh) == SPHERE)
        capacity, groups = min(table.count, MOST_KEPT), -(-table.count // GROUP)
        kept = gpu.buffer(4 * (capacity + 2))
        kept.write(bytes(4))
        own = {"count": table.count, "capacity": capacity, "sphere_radius": radius, "Kept": kept}
        program.offer(batch.uniforms | placed[batch.first] | shared | own)
        resources.screen.dispatch(program, (min(groups, 1024), -(-groups // 1024)))
        if lists and (found := int(np.frombuffer(kept.read(4), np.uint32)[0])) <= capacity:
            points = np.frombuffer(kept.read(4 * found + 4), np.int32)[1:]
            batch = replace(batch, vertices=SomePoints(table, np.sort(points)))
        gpu.release(kept)
        return batch

    for batch in batches:
        sweep(batch, False)
    culled = {batch.first: sweep(batch, True) for batch in batches}
    gpu.release(depths)
    runs = [(own, 0, own.vertices.starts[-1]) if (own := culled.get(run[0].first)) else run for run in runs]
    return [run for run in runs if run[2]]
