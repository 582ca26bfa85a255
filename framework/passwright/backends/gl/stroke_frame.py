"""What one frame of a draw works out for its lines and points, before its pass draws anything."""

from collections.abc import Callable, Sequence
from typing import Any

import moderngl

from passwright_reference.strokes import SPHERE

from ...core.variants import Variants
from ...graph.steps import Draw
from ...scene.camera import View
from ...scene.strokes import shape_of
from .batches import DrawBatches
from .depth import depth_uniforms, has_earlier_depth
from .gpu import Gpu
from .pool import Box
from .resources import Resources
from .strokes import STROKE_CONSTANTS, StrokeTable, project

MOST_SAMPLES = 3 * 2**21  # of all the supports together, on a software driver: 100 MB of main memory
EXTENT = Variants("gl.supports", "whole frame", "bands")


def place_meshes(resources: Resources, gpu: Gpu, step: Draw, view: View, batches: DrawBatches) -> dict[int, Any]:
    """This frame's uniforms for each mesh of strokes, by its place in the draw."""
    placed, viewport = {}, batches.table.viewport
    for index, batch in enumerate(batches.of_mesh[step.first_stroke :], step.first_stroke):
        assert isinstance(batch.vertices, StrokeTable)
        placed[index] = project(resources, gpu, step, index, batch.vertices, view) | {"pw_viewport": viewport}
    return placed


class Supports:
    """The surfaces that a draw's strokes may lie on, as lifting.glsl reads them. Each takes 16 bytes for a sample.

    They are found when first needed: for the whole frame, or for one band at a time if the pass draws in `bands`.
    """

    def __init__(self, resources: Resources, step: Draw, view: View, alphas: Sequence[float]) -> None:
        """`alphas` has the least alpha of each surface that comes from the draw's own meshes."""
        self._resources, self._step, self._view = resources, step, view
        lifted = any(shape_of(mesh) != SPHERE for mesh in step.meshes[step.first_stroke :])
        self._alphas = alphas if lifted else []
        self._on_earlier = lifted and has_earlier_depth(step)
        self._bands: list[Box] = []
        self._found: Box | None = None
        self.textures: list[moderngl.Texture] = []

    @property
    def uniforms(self) -> dict[str, Any]:
        """A general program has all three samplers, however many it reads."""
        bound = 3 * (self.textures or [self._resources.textures.white.texture])
        samplers = {f"pw_support_{index}": bound[index] for index in range(3)}
        return samplers | {"pw_supports": len(self.textures), "pw_first_row": self._found[1] if self._found else 0}

    def bands(self) -> list[Box]:
        """Cut the frame into bands of one height, of which the last may overhang. Each draws the surfaces again."""
        (width, height), surfaces = self._step.size, len(self._alphas) + self._on_earlier
        count = -(-width * height * surfaces // MOST_SAMPLES) if self._resources.context.software else 1
        if not surfaces or EXTENT.choose("bands" if count > 1 else "whole frame") == "whole frame":
            return [(0, 0, width, height)]
        rows = 2 * -(-height // (2 * max(count, 2)))  # even, so that derivatives come from the frame's own quads
        self._bands = [(0, first, width, rows) for first in range(0, height, rows)]
        return [(0, first, width, min(rows, height - first)) for _, first, _, _ in self._bands]

    def find(
        self,
        gpu: Gpu,
        scissor: Box | None,
        nearest_surface: Callable[[float, Box], moderngl.Texture],
        occluders: moderngl.Texture | None,
    ) -> None:
        """Have `textures` ready for a draw within `scissor`."""
        whole = 0, 0, *self._step.size
        _, first, _, rows = scissor or whole
        box = next((band for band in self._bands if band[1] <= first and first + rows <= band[1] + band[3]), whole)
        if self._found in (box, whole):
            return
        gpu.release(*self.textures)
        supports = [nearest_surface(alpha, box) for alpha in self._alphas]
        if self._on_earlier and occluders is not None:
            into = gpu.target(box[2:])
            uniforms = {"image": occluders, "first_row": box[1], **depth_uniforms(self._view)}
            supports.append(self._resources.screen.convert("earlier_support", into, STROKE_CONSTANTS, **uniforms))
        self._found, self.textures = box, supports
