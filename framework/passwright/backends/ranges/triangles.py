"""A draw's meshes as one list of triangles, in float64."""

import hashlib
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passwright_reference.ranges import coverage, depth, joins, lifting, margins, records, seams, texture, triangles
from passwright_reference.strokes import OPAQUE_SUPPORT

from ...core.arrays import sealed
from ...core.caches import RecentCache
from ...core.types import Bools, Floats, Ints
from ...graph.steps import Draw
from ...pass_api.base import attributes_of
from ...pass_api.fields import MESH_FIELDS, MeshInput
from ...scene.camera import THICKNESS, WIDEST_MARGIN, WIDEST_REACH, View
from ...scene.material import MaterialTexture
from ...scene.mesh import Mesh
from ...scene.sampler import Sampler
from ...scene.strokes import is_curved
from .mesh_values import CornerValues, RangeValue, lengths, unit
from .precision import Precision
from .strokes import set_up_strokes
from .textures import filtered_texture


class CandidateBand(NamedTuple):
    """Pixel p has the fragments from `starts[p]` to `starts[p + 1]`."""

    candidates: NDArray[Any]
    fragments: NDArray[Any]  # as the surface passes leave them
    starts: NDArray[Any]
    results: NDArray[Any]  # the same, or in a draw that is judged by its GLSL, as that leaves them


class RangeTriangles:
    """The primitives of a draw that has some, set up for one view. Attributes are gathered when first read.

    A line or a point has a row of `triangles` that covers nothing, and a record in `strokes`.
    """

    def __init__(self, step: Draw, view: View, order: Ints | None, precision: Precision) -> None:
        self.step, self.view, self.precision = step, view, precision
        self.by_glsl = not step.technique.has_reference()  # whether the draw pass is judged by GLSL
        geometries = [mesh.geometry for mesh in step.meshes]
        counts = np.array([geometry.primitive_count for geometry in geometries])
        firsts = np.cumsum([0] + [len(geometry.local) for geometry in geometries])
        self.first_triangle = np.cumsum(counts) - counts
        self.indices = np.concatenate([g.primitives + first for g, first in zip(geometries, firsts, strict=False)])
        self.meshes = np.array([self._record(index) for index in range(len(counts))], records.MESH)
        if order is not None:
            self.meshes["shift"][order] = np.cumsum(counts[order]) - counts[order] - self.first_triangle[order]
        mesh_of = np.repeat(np.arange(len(counts)), counts)
        leeway = triangles.Leeway(precision.position, precision.depth, precision.setup)
        vertices, errors = self._vertices()
        self.triangles = triangles.set_up(vertices, self.indices, mesh_of, self.meshes, step.size, leeway)
        planes = float(view.near), float(view.far), view.perspective
        shares = THICKNESS, WIDEST_MARGIN, WIDEST_REACH
        self.lens = margins.Lens(
            *planes, *view.reach, precision.depth, view.magnification(step.size), *shares, *precision.tie
        )
        self._measure_faces()
        self._top, self._bottom = self.triangles["top"].copy(), self.triangles["bottom"].copy()
        self.strokes = None
        if step.has_strokes:
            distances = -_transformed(self.world, view.view[2:3])
            placed = np.column_stack([vertices.clip[:, :2], distances, vertices.clip[:, 3]])
            self.strokes = set_up_strokes(step, view, self.lens, precision, placed, errors, self.indices)
            self._stroke_rows = self.strokes.records["top"].copy(), self.strokes.records["bottom"].copy()
        self.textures = RecentCache()  # whose lock keeps two bands from making the same one
        self._values: dict[MeshInput, RangeValue] = {}
        self._by_mesh: dict[object, NDArray[Any]] = {}
        self._uvs: list[CornerValues] = []

    def _record(self, index: int) -> tuple[Any, ...]:
        mesh = self.step.meshes[index]
        # Rows run down the screen, so counter-clockwise faces have negative edge functions.
        front = 1 if mesh.flipped else -1
        culled = {"none": 0, "front": front, "back": -front}[mesh.cull]
        colors, sampler = mesh.geometry.colors, self.step.samplers[index]
        varies = self.by_glsl or colors is not None or sampler is not None or mesh.alpha_mode == "mask"
        color = (*mesh.color[:3], 1.0 if mesh.alpha_mode == "opaque" else mesh.color[3])
        ceiling = max(color[:3]) * (1 if colors is None else colors.max())
        pose = int.from_bytes(hashlib.blake2b(mesh.model.tobytes(), digest_size=8).digest())
        return pose, front, culled, 0, varies or self.step.applies[:, index].any(), color, ceiling

    def _vertices(self) -> tuple[triangles.ClipVertices, Floats]:
        """And their errors on the screen and in distance alone."""
        width, height = self.step.size
        to_window = np.array([[width, 0, 0, width], [0, -height, 0, height], [0, 0, 1, 1], [0, 0, 0, 2]]) / 2
        clips, errors = [], []
        for mesh in self.step.meshes:
            matrix = self.view.matrix @ mesh.model
            clips.append(_transformed(mesh.geometry.local, to_window @ matrix))
            sizes = np.vstack([(np.abs(to_window) @ np.abs(matrix))[:3], np.abs(self.view.view[2] @ mesh.model)])
            errors.append(_transformed(np.abs(mesh.geometry.local), self.precision.transform * sizes))
        moved = np.vstack([(to_window @ self.view.matrix)[:3], self.view.view[2]])[:, :3]
        # A vertex that moves also has another w, which shifts it on screen by up to the frame's size, and in depth.
        moved = np.abs(moved) + np.abs(self.view.matrix[3, :3]) * np.array([[width], [height], [1], [0]])
        error = np.concatenate(errors) + self.precision.vertices.world * moved.sum(axis=1)
        error = np.column_stack([np.maximum(error[:, 0], error[:, 1]), error[:, 2:]])
        return triangles.ClipVertices(np.concatenate(clips), error, self.local.view(np.uint32)), error[:, ::2]

    def _measure_faces(self) -> None:
        """Fill in what the margins of the triangles that may be seen depend on."""
        seen = np.flatnonzero(self.triangles["bottom"] >= 0)
        corners = self.indices.take(seen, axis=0).T
        from_eye = self.world + self.view.view[:3, 3] @ self.view.view[:3, :3]
        a, b, c = from_eye.take(corners, axis=0)
        normals = np.cross(b - a, c - a)
        self.triangles["area"][seen] = lengths(normals)
        self.triangles["reach"][seen] = np.einsum("ni,ni->n", np.abs(unit(normals)), self._reaches.take(seen, axis=0))
        self.triangles["away"][seen] = lengths(from_eye).take(corners).min(axis=0)

    @cached_property
    def _reaches(self) -> Floats:
        """For each triangle, the size of its coordinates along each axis of the world."""
        matrices = (np.column_stack([np.abs(m.model[:3, :3]), m.rounding / THICKNESS]) for m in self.step.meshes)
        reaches = (mesh.geometry.triangle_reach() for mesh in self.step.meshes)  # strokes come last, and have none
        return np.concatenate(list(map(_transformed, reaches, matrices)))

    @cached_property
    def world_errors(self) -> Floats:
        meshes, first = self.step.centred_meshes, self.step.first_stroke
        errors = [mesh.error_within(mesh.geometry.triangle_reach()) for mesh in meshes[:first]]
        errors += [np.tile(mesh.world_error, (mesh.geometry.primitive_count, 1)) for mesh in meshes[first:]]
        return np.concatenate(errors)

    def band(self, rows: slice, wanted: Bools | None = None) -> CandidateBand:
        """The fragments that may exist in some rows, or in their `wanted` samples, before any surface pass."""
        wanted = np.ones((rows.stop - rows.start, self.step.size[0]), bool) if wanted is None else wanted
        chosen = np.flatnonzero((self._top < rows.stop) & (self._bottom >= rows.start))
        candidates, starts = coverage.find_candidates(self.triangles, self.lens, chosen, wanted, rows.start)
        strokes = None
        if self.strokes is not None:
            chosen = np.flatnonzero((self._stroke_rows[0] < rows.stop) & (self._stroke_rows[1] >= rows.start))
            more, more_starts = joins.find_candidates(self.strokes, chosen, wanted, rows.start)
            strokes = more, *joins.gather(self.strokes, self.triangles, self.meshes, more, more_starts)
        room = strokes[2] if strokes else np.zeros_like(starts)
        fragments, starts = seams.gather(self.triangles, self.lens, self.meshes, candidates, starts, room)
        if strokes:
            candidates = joins.interleave((candidates, fragments, starts), strokes)
        return CandidateBand(candidates, fragments, starts, copied(fragments) if self.by_glsl else fragments)

    def lift(
        self, band: CandidateBand, seen: NDArray[Any], buffer: NDArray[Any] | None, top: int = 0, *, solid: bool = False
    ) -> None:
        """Bring the strokes in front of the `seen` fragments, and of the `buffer` from row `top` on, that they lie on.

        In a `solid` draw, a device need not look past the nearest surface.
        """
        if self.strokes is None or (buffer is None and not self.step.first_stroke):
            return
        curved = np.array([is_curved(mesh.geometry) for mesh in self.step.meshes[: self.step.first_stroke]], bool)
        opaque, earlier = (
            np.inf if solid else (1 + OPAQUE_SUPPORT) / 2,
            depth.cleared((0, 0)) if buffer is None else buffer,
        )
        surfaces = lifting.Surfaces(self.triangles, curved, seen, opaque, np.ascontiguousarray(earlier), top)
        for fragments in (band.fragments, band.results) if self.by_glsl else (band.fragments,):
            lifting.lift(self.strokes, surfaces, band.candidates, fragments)

    @cached_property
    def row_loads(self) -> Floats:
        """About the most fragments in each row."""
        rows = self.step.size[1] + 1
        loads = coverage.count_by_row(self.triangles, self.lens, rows).astype(np.float64)
        if self.strokes is not None:
            shown = self.strokes.records[self._stroke_rows[1] >= 0]
            widths = (shown["right"] - shown["left"]) / (shown["bottom"] - shown["top"] + 1) + 2 * shown["radius"]
            loads += np.cumsum(np.bincount(shown["top"], widths, rows) - np.bincount(shown["bottom"] + 1, widths, rows))
        return loads[:-1]

    @cached_property
    def texels(self) -> Ints:
        """For each mesh, those of the largest texture whose filtering its colour may depend on; 0 if there is none."""
        attributes = [each for technique in self.step.surfaces for each in attributes_of(technique).values()]

        def largest(mesh: Mesh) -> int:
            maps = (mesh.material.get(each.name) for each in attributes)
            pictures = [each.picture for each in maps if isinstance(each, MaterialTexture)]
            pictures += filter(None, (mesh.texture, mesh.emission_texture))
            return max((math.prod(picture.size) for picture in pictures), default=0)

        return self.by_mesh(largest)

    def by_mesh(self, value: Callable[[Mesh], Any]) -> NDArray[Any]:
        """`value` must depend on the mesh alone: it is worked out once, however many batches ask."""
        if value.__code__ not in self._by_mesh:
            self._by_mesh[value.__code__] = sealed(np.array([value(mesh) for mesh in self.step.meshes]))
        return self._by_mesh[value.__code__]

    def _by_vertex(self, values: Callable[[Mesh], Floats | None], default: tuple[float, ...]) -> Floats:
        parts = [(values(mesh), len(mesh.geometry.local)) for mesh in self.step.meshes]
        filled = [np.full((count, len(default)), default) if part is None else part for part, count in parts]
        return np.concatenate(filled, dtype=np.float64)

    @cached_property
    def local(self) -> Floats:
        return np.concatenate([mesh.geometry.local for mesh in self.step.meshes])

    @cached_property
    def colors(self) -> Floats:
        return self._by_vertex(lambda mesh: mesh.geometry.colors, (1, 1, 1, 1))

    @cached_property
    def color_range(self) -> tuple[Floats, Floats]:
        return self.colors.min(axis=0), self.colors.max(axis=0)

    def value(self, wanted: MeshInput) -> RangeValue:
        if wanted not in self._values:
            value = RangeValue.gather(wanted, self.step.meshes)
            self._values[wanted] = value._replace(uvs=value.uvs and self.shared_uvs(value.uvs))
        return self._values[wanted]

    def shared_uvs(self, uvs: CornerValues) -> CornerValues:
        """One object for all equal UVs, so that the maps of a material find their points and slopes once."""
        for known in self._uvs:
            if known is uvs or all(map(np.array_equal, known, uvs)):
                return known
        self._uvs.append(uvs)
        return uvs

    @cached_property
    def color_uvs(self) -> CornerValues | None:
        uvs = self.value(MESH_FIELDS["uv"]).arrays
        return uvs and self.shared_uvs(uvs)

    @cached_property
    def world(self) -> Floats:
        return self._by_vertex(lambda mesh: _transformed(mesh.geometry.local, mesh.model[:3]), (0, 0, 0))

    @cached_property
    def in_view(self) -> Floats:
        return _transformed(self.world, self.view.view[:3])

    @cached_property
    def centred_world(self) -> Floats:
        """As the rasterizer measures `f.world`."""
        if self.step.centring is None:
            return self.world
        return np.concatenate([_transformed(mesh.geometry.local, mesh.model[:3]) for mesh in self.step.centred_meshes])

    @cached_property
    def normals(self) -> Floats:
        """In world space and of unit length; zero for a mesh that has none."""

        def turned(mesh: Mesh) -> Floats | None:
            normals = mesh.geometry.normals
            return None if normals is None else unit(normals @ mesh.normal_matrix.T)

        return self._by_vertex(turned, (0, 0, 0))

    def texture(self, sampler: Sampler, channels: tuple[int, int, int] | None) -> texture.FilteredTexture:
        """A colour texture; or three `channels` of a texture of values, under an alpha of 1."""
        whole = self.textures.get(sampler.identity, sampler, lambda: filtered_texture(sampler, self.precision))
        return whole if channels is None else whole._replace(channels=(*channels, texture.SOLID))


def copied(records: NDArray[Any]) -> NDArray[Any]:
    """numpy's own copy goes a field at a time."""
    return records.view(np.uint8).copy().view(records.dtype)


def _transformed(points: Floats, matrix: Floats) -> Floats:
    # Term by term and not by BLAS, whose rounding depends on a row's place: equal vertices must stay equal.
    x, y, z = points.T[:, :, None]
    result: Floats = x * matrix[:, 0] + y * matrix[:, 1] + z * matrix[:, 2] + matrix[:, 3]
    return result
