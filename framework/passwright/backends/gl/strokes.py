"""Lines and points: the tables that their shaders read, and each frame's projection of the segments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference import strokes as rules

from ...core import limits
from ...core.types import Floats, Size
from ...graph.steps import Draw
from ...pass_api.glsl.assembly import Defines, builtin
from ...scene.camera import View
from ...scene.geometry import Geometry
from ...scene.strokes import links_of, radius_of, reach_of, shape_of
from .context import Context
from .depth import depth_uniforms
from .feeds import PackedVector
from .gpu import Gpu
from .programs import GlProgram
from .resources import Resources
from .screen import own_shader
from .vertices import color_range

TABLE_WIDTH = 8192  # texels
NOWHERE = 2.0**100  # the place of a segment that is out of view, and the distance of a surface that isn't there
_SHARED = (
    *("LINE", "SPHERE", "SMALLEST_SPHERE", "END_ON", "LEAN", "JOIN_REACH", "JOIN_STEPS"),
    *("CLEAR_SURFACE", "CLEAR_STROKE", "CLEAR_SLOPE", "BEND"),
)
STROKE_CONSTANTS: Defines = (
    ("PW_TABLE_WIDTH", TABLE_WIDTH),
    ("PW_NOWHERE", NOWHERE),
    *((f"PW_{name}", getattr(rules, name)) for name in _SHARED),
)


class StrokeTable:
    """A geometry's vertices in a texture: a row for each point, or for each end of each segment.

    A row has the position, with the end's link; the colour and the normal, if the program reads them; and `vectors`.
    """

    def __init__(
        self, context: Context, geometry: Geometry, vectors: tuple[PackedVector, ...], colors: bool, normals: bool
    ) -> None:
        self.count, ends = geometry.primitive_count, 2 if len(geometry.lines) else 1
        self.starts = [0, 3 * self.count]
        vertices = geometry.lines.ravel() if ends == 2 else geometry.points
        self.stride = 1 + colors + normals + len(vectors)
        size = table_size(context, len(vertices) * self.stride)
        texels = np.zeros((size[0] * size[1], 4), np.float32)
        rows = texels[: len(vertices) * self.stride].reshape(-1, self.stride, 4)
        rows[:, 0, :3] = geometry.local.take(vertices, axis=0)
        self.branches = False
        if ends == 2:
            links = rows.view(np.int32)[:, 0, 3] = links_of(geometry).ravel()
            self.branches = bool((links & 1).any())
        if colors:
            rows[:, 1] = 1 if geometry.colors is None else geometry.colors.take(vertices, axis=0)
        if normals and geometry.normals is not None:
            rows[:, 1 + colors, :3] = geometry.normals.take(vertices, axis=0)
        self.color_range = color_range([geometry])
        fetches = []
        for column, vector in enumerate(vectors, self.stride - len(vectors)):
            fetches.append((vector.name, column))
            for place, (stream, component) in enumerate(vector.scalars):
                if (array := geometry.device_array(stream.key)) is not None:
                    values = array.rows[:, component]
                    rows[:, column, place] = values.repeat(ends) if array.rate == "face" else values.take(vertices)
        self.texture = context.gl.texture(size, 4, texels, dtype="i4")
        self.defines: Defines = (
            ("PW_STRIDE", self.stride),
            ("PW_NORMAL_COLUMN", 1 + colors),
            ("PW_FEED_STROKE", _feed(fetches)),
        )
        self.gl = context.gl

    def array(self, program: GlProgram, vectors: tuple[PackedVector, ...]) -> Any:
        if program.full_screen is None:
            program.full_screen = self.gl.vertex_array(program.linked, [])
        return program.full_screen


class SomePoints:
    """Those of a table's points that have these indices."""

    def __init__(self, table: StrokeTable, points: NDArray[np.int32]) -> None:
        self._gl, self.color_range, self.starts = table.gl, table.color_range, [0, 3 * len(points)]
        self._corners = 3 * points[:, None] + np.arange(3, dtype=np.int32)

    def array(self, program: GlProgram, vectors: tuple[PackedVector, ...]) -> Any:
        return self._gl.vertex_array(program.linked, [], self._gl.buffer(self._corners))


def _feed(fetches: list[tuple[str, int]]) -> str:
    """GLSL that does for each end what a vertex shader would, and interpolates the results."""
    first = [f"vec4 pw_{name} = pw_vertex(first, {column});" for name, column in fetches]
    second = [f"vec4 at_first_{name} = pw_v_{name}; pw_{name} = pw_vertex(second, {at});" for name, at in fetches]
    between = [f"pw_v_{name} = pw_between(at_first_{name}, pw_v_{name}, share);" for name, _ in fetches]
    return " ".join([*first, "PW_FEED_VERTEX", *second, "PW_FEED_VERTEX", *between])


def table_size(context: Context, texels: int) -> Size:
    limits.require("the texels of one mesh's lines or points on this driver", texels, TABLE_WIDTH * context.max_side)
    # An odd width, since llvmpipe compiles a program again for a texture whose side is a power of two.
    return min(max(texels, 3) | 1, TABLE_WIDTH), -(-texels // TABLE_WIDTH)


def stroke_uniforms(step: Draw, index: int, table: StrokeTable) -> dict[str, Any]:
    """Those that don't depend on the camera."""
    mesh = step.meshes[index]
    return {
        "pw_vertices": table.texture,
        "pw_segments": table.texture,  # a stand-in for points. Lines get theirs from `project`
        "pw_shape": shape_of(mesh),
        "pw_radius": radius_of(mesh, step.scale),
        "pw_searches": 4 if table.branches else 2,
        "pw_stroke_reach": (reach_of(mesh), step.stroke_reach),
        "pw_stroke_error": tuple(step.centred_meshes[index].world_error.tolist()),
    }


def project(resources: Resources, gpu: Gpu, step: Draw, index: int, table: StrokeTable, view: View) -> dict[str, Any]:
    """The uniforms that place one mesh's strokes in this frame."""
    mesh = step.meshes[index]
    uniforms: dict[str, Any] = {"pw_to_samples": _to_samples(view, step.size) @ mesh.model}
    if shape_of(mesh) == rules.LINE:
        into = gpu.target(table_size(resources.context, 3 * table.count), dtype="i4")
        parts, defines = [builtin("strokes"), own_shader("project_segments")], (("PW_STRIDE", table.stride),)
        program = resources.screen.fragment_program(parts, (*STROKE_CONSTANTS, *defines))
        own = {"pw_vertices": table.texture, "pw_radius": radius_of(mesh, step.scale), "count": table.count}
        program.offer(uniforms | own | depth_uniforms(view) | {"target_size": step.size})
        resources.screen.draw(program, (into,))
        uniforms["pw_segments"] = into
    return uniforms


def _to_samples(view: View, size: Size) -> Floats:
    (x, y, _, w), (right, down) = view.matrix, rules.NUDGE
    return np.array([(x + w) * size[0] / 2 + right * w, (y + w) * size[1] / 2 - down * w, -view.view[2], w])
