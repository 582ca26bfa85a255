"""A draw's lines and points, for the checker."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.ranges import margins, strokes
from passwright_reference.strokes import NUDGE

from ...core.types import Floats
from ...graph.steps import Draw
from ...scene.camera import View
from ...scene.strokes import links_of, radius_of, reach_of, shape_of
from .precision import Precision


def set_up_strokes(
    step: Draw,
    view: View,
    lens: margins.Lens,
    precision: Precision,
    vertices: Floats,
    errors: Floats,
    indices: NDArray[Any],
) -> strokes.Strokes:
    """`vertices` have x·w, y·w, the distance and w. `indices` are those of all the draw's primitives."""
    meshes = step.meshes[step.first_stroke :]
    counts = [mesh.geometry.primitive_count for mesh in meshes]
    records, start = np.zeros(sum(counts), strokes.STROKE), 0
    for index, (mesh, count) in enumerate(zip(meshes, counts, strict=True), step.first_stroke):
        own = records[start : start + count]
        own["mesh"], own["shape"] = index, shape_of(mesh)
        own["radius"], own["reach"] = radius_of(mesh, step.scale), reach_of(mesh)
        if len(mesh.geometry.lines):
            own["links"] = links_of(mesh.geometry) + np.int64(4 * start)
        start += count
    first, sample = len(indices) - len(records), view.height_at(1) / step.size[1]
    found = strokes.Strokes(records, first, lens, sample, step.stroke_reach, precision.rounding)
    vertices[:, :2] += vertices[:, 3:] * NUDGE
    strokes.set_up(found, vertices, errors * precision.stroke_transform, indices[first:], step.size)
    return found
