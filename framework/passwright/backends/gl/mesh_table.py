"""The uniform block of meshes.glsl: a row of matrices and constants for each mesh of a draw."""

from typing import Any

import moderngl
import numpy as np

from ...core.types import Floats, Size
from ...graph.steps import Draw
from ...scene.camera import View
from ...scene.mesh import Mesh
from .context import Context
from .feeds import SLOTS
from .pool import Box

ROW = 256  # bytes of a mesh in the table, which is the coarsest alignment that a driver may ask of a block
OVERHANG = 7, 29, 43, 13  # pixels: left, bottom, right and top
NUDGE = 6.1e-4, 2.33e-4  # pixels, in a ratio that no simple slope has; a third of what snapping moves a vertex


class MeshTable:
    def __init__(self, context: Context, step: Draw) -> None:
        self._models = np.array([mesh.model for mesh in step.meshes]).reshape(-1, 4, 4)
        self._rows = _rows(step.centred_meshes)
        #: The first four numbers of each mesh's other values, for its batch to fill in.
        self.constants: Floats = self._rows[:, 12]
        # A batch's block reaches past its own rows.
        self.buffer: moderngl.Buffer = context.gl.buffer(reserve=(len(self._rows) + SLOTS) * ROW, dynamic=True)
        self.viewport, self._to_viewport = _viewport(context, step.size)
        self._seen_from = b""

    def look_from(self, view: View) -> None:
        """The products are taken in float64, so that a scene far from the origin keeps its digits."""
        from_eye = np.column_stack([np.eye(3), view.view[:3, 3] @ view.view[:3, :3]])
        matrices = np.concatenate([self._to_viewport @ view.matrix, from_eye, -view.view[2:3]])
        if (key := matrices.tobytes()) != self._seen_from and len(self._rows):
            products = matrices @ self._models
            self._rows[:, :4], self._rows[:, 4, :3] = products[:, :4], products[:, 4:7, 3]
            self._rows[:, 14] = products[:, 7]
            self.upload()
            self._seen_from = key

    def upload(self) -> None:
        self.buffer.write(self._rows)

    def bind(self, unit: int, first: int) -> None:
        """For a batch that starts at the mesh `first`."""
        self.buffer.bind_to_uniform_block(unit, offset=first * ROW, size=SLOTS * ROW)


def _viewport(context: Context, size: Size) -> tuple[Box, Floats]:
    """Where meshes are drawn, and the matrix that takes the frame's clip space there.

    softpipe clips at the viewport and doesn't snap, so an edge through a corner of it, such as the diagonal of a quad
    that fills the frame, is split in two ways that leave holes. An uneven overhang moves the corners off such edges.
    It also rounds a shared edge differently for its two triangles, so a nudge moves edges off the pixel centres.
    """
    overhangs = context.is_softpipe and max(size) + sum(OVERHANG) <= context.max_side
    left, bottom, right, top = OVERHANG if overhangs else (0, 0, 0, 0)
    width, height = size[0] + left + right, size[1] + bottom + top
    matrix = np.diag([size[0] / width, size[1] / height, 1, 1])
    across, up = NUDGE if overhangs else (0, 0)
    matrix[:2, 3] = (left - right + 2 * across) / width, (bottom - top + 2 * up) / height
    return (-left, -bottom, width, height), matrix


def _rows(meshes: tuple[Mesh, ...]) -> Any:
    """All but what depends on the camera or the batch."""
    rows = np.zeros((len(meshes), ROW // 16, 4), np.float32)
    if meshes:
        firsts = np.cumsum([0, *(mesh.geometry.primitive_count for mesh in meshes[:-1])])
        rows[:, 5:8] = [mesh.model[:3] for mesh in meshes]
        rows[:, 8:11, :3] = [mesh.normal_matrix for mesh in meshes]
        rows[:, 8:11, 3] = np.transpose([np.arange(len(meshes)), *np.divmod(firsts, 65536)])
        rows[:, 11] = [mesh.color for mesh in meshes]
        rows[:, 13, :3] = [mesh.placement_error for mesh in meshes]
        rows[:, 15, :3] = [mesh.rounding for mesh in meshes]
    return rows
