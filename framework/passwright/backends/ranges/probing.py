"""A fragment's fields at its probes: points of its error box, each with a choice of rounding errors."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.jit import read_only
from passwright_reference.ranges import probes

from ...core.types import Bools, Floats, Ints
from ...graph.resources import COLOR as COLOR_PORT
from ...pass_api.attributes import Attribute
from ...pass_api.fields import MESH_FIELDS, MeshInput
from ...scene.mesh import Mesh
from ...scene.sampler import Sampler
from ...scene.strokes import reach_of
from .interval_image import IntervalImage
from .lookups import Lookups
from .mesh_values import CornerValues, lengths, unit
from .normals import corner_normals
from .probe_tables import COLOR, DEPTH, NORMAL, OFFSET, SEARCH, SLOPE, TEXEL, UV, WORLD, independent, with_zeros
from .quads import extrapolating
from .stroke_probes import StrokeProbes
from .triangles import RangeTriangles


class ProbedFields:
    """Each field of `Fragments`, as (probes, candidates, ...).

    Corners and their errors are worked out for each of `_primitives`, and `_places` leads from a candidate to those.
    Vectors are stored component by component, since numpy is slow along a short last axis.
    """

    def __init__(
        self, geometry: RangeTriangles, candidates: NDArray[Any], table: Floats, *, extrapolated: bool = False
    ) -> None:
        """`extrapolated` candidates fill up quads, so they may lie outside their triangles."""
        self._geometry, self._candidates, self._table, self._extrapolated = geometry, candidates, table, extrapolated
        self._precision, self._attributes = geometry.precision, dict[Attribute, Floats]()
        self._primitives, self._places = probes.primitives_of(candidates)
        self._primitive_mesh = geometry.triangles["mesh"][self._primitives]
        self._mesh = self._primitive_mesh.take(self._places)
        self._vertices = geometry.indices.take(self._primitives, axis=0)
        self._lookups: dict[int, Lookups] = {}  # by the identity of their UVs
        placed = extrapolating(geometry.triangles, candidates) if extrapolated else (geometry.triangles, candidates)
        self._weights, self.slivers = probes.place_probes(*placed, table[:, OFFSET].copy())
        self._strokes = np.flatnonzero(self._mesh >= geometry.step.first_stroke)
        if len(self._strokes):
            self._on_strokes = StrokeProbes(geometry, candidates.take(self._strokes), table)
            self._weights[:, self._strokes], self.slivers[self._strokes] = self._on_strokes.weights, False

    def centre(self, name: str | Attribute) -> IntervalImage:
        """A field at the first probe, (candidates, components)."""
        return IntervalImage.exactly(self._components(name)[0])

    def interval(self, name: str | Attribute) -> IntervalImage:
        """A field's range, for GLSL. That makes its own roundings, so what is exact on every device loses its nudge."""
        values = self._components(name)
        low, high = values.min(axis=0), values.max(axis=0)
        if name == "color":
            meshes = self._geometry.step.meshes
            flat = np.array([m.geometry.colors is None and m.texture is None for m in meshes])[self._mesh, None]
            exact = flat & ((np.arange(4) < 3) | self._of_mesh(lambda mesh: mesh.alpha_mode == "blend")[:, None])
            color = self._of_mesh(lambda mesh: mesh.color)
            high[:, 3] = np.minimum(high[:, 3], np.maximum(low[:, 3], 1))
            return IntervalImage(np.where(exact, color, low), np.where(exact, color, high))
        if name == "normal" and not any(self._precision.vertices):
            return IntervalImage(np.where(self._across, 0, low), np.where(self._across, 0, high))
        if name == "pixel" and self._geometry.step.scale.bit_count() == 1:
            return IntervalImage.exactly((self.cell[0] + 0.5) / self._geometry.step.scale)
        return IntervalImage(low, high)

    def field(self, name: str | Attribute) -> NDArray[Any]:
        if not isinstance(name, str) and name not in self._attributes:
            # Textures are counted apart, since their errors are far the largest.
            *before, textured = (any(self._geometry.value(each).samplers) for each in (*self._attributes, name))
            self._attributes[name] = self.mesh_value(name, independent(self._table, before.count(textured)))
        values: NDArray[Any] = getattr(self, name) if isinstance(name, str) else self._attributes[name]
        return with_zeros(values) if self._table is SEARCH and values.dtype.kind == "f" else values

    def _components(self, name: str | Attribute) -> Floats:
        return np.atleast_3d(self.field(name)).astype(np.float64)

    @cached_property
    def _across(self) -> Bools:
        """The components of each normal that are sums of zeros."""
        a, b, c = self._geometry.local[self._vertices.T]
        u, v = b != a, c != a
        faces = (u[:, [1, 2, 0]] & v[:, [2, 0, 1]]) | (u[:, [2, 0, 1]] & v[:, [1, 2, 0]])
        used = self._of_mesh(lambda m: np.zeros(3, bool) if m.geometry.normals is None else m.geometry.normals.any(0))
        used = np.where(used.any(axis=1, keepdims=True), used, faces[self._places])
        terms = self._of_mesh(lambda mesh: mesh.normal_matrix != 0) & used[:, None]
        used[self._strokes] = False
        return np.asarray(~terms.any(axis=2) & used.any(axis=1, keepdims=True))

    def _corners(self, attribute: Floats) -> Floats:
        return attribute.take(self._vertices, axis=0)

    def _between(self, corners: Floats, columns: slice, errors: Floats | None = None) -> Floats:
        errors = self._precision.interpolation * probes.largest(corners) if errors is None else errors
        if any(leeway := self._precision.vertices):  # tangents share the columns of colours
            widths = {WORLD.start: 3**0.5 * leeway.world, NORMAL.start: leeway.normal, UV.start: leeway.uv}
            errors = errors + widths.get(columns.start, max(leeway.color, leeway.tangent, leeway.normal))
        return self._interpolated(corners, errors, self._table[:, columns])

    def _interpolated(self, corners: Floats, errors: Floats, nudges: Floats) -> Floats:
        return probes.interpolate(self._weights, self._places, corners, errors, nudges.copy()).transpose(1, 2, 0)

    def _each(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[None].repeat(len(self._table), axis=0)

    def _repeated(self, by_mesh: Floats) -> Floats:
        """A new array, with the (meshes, components) values at every probe."""
        return probes.by_mesh(read_only(by_mesh, np.float64), self._mesh, len(self._table)).transpose(1, 2, 0)

    def _of_mesh(self, value: Callable[[Mesh], Any]) -> NDArray[Any]:
        return _take(self._geometry.by_mesh(value), self._mesh)

    def _textured(
        self,
        colors: Floats,
        samplers: tuple[Sampler | None, ...],
        uvs: CornerValues | None,
        table: Floats | None = None,
    ) -> Floats:
        """`colors` times each mesh's texture: of colours, or given a `table` of its own, of values."""
        present = np.flatnonzero(np.bincount(self._primitive_mesh)).tolist() if any(samplers) else []
        textured = {index: sampler for index in present if (sampler := samplers[index])}
        if not textured:
            return colors
        if id(uvs) not in self._lookups:
            corners = np.zeros((len(self._primitives), 3, 2)) if uvs is None else uvs.of(self._primitives)
            points = np.ascontiguousarray(self._between(corners, UV))
            self._lookups[id(uvs)] = Lookups(
                self._geometry, self._candidates, self._mesh, self._places, corners, points
            )
        lookups, planes = self._lookups[id(uvs)], np.ascontiguousarray(colors.transpose(2, 0, 1))
        picks = (self._table if table is None else table)[:, TEXEL]
        for index, sampler in textured.items():
            lookups.multiply(planes, index, sampler, picks, is_color=table is None)
        return planes.transpose(1, 2, 0)

    @cached_property
    def color(self) -> Floats:
        geometry = self._geometry
        colors: Floats = self._repeated(geometry.by_mesh(lambda mesh: mesh.color))
        colors *= self._vertex_colors()
        if any(geometry.step.samplers):
            colors = self._textured(colors, geometry.step.samplers, geometry.color_uvs)
        if any(mesh.alpha_mode != "blend" for mesh in geometry.step.meshes):
            cutoffs = self._of_mesh(lambda mesh: mesh.alpha_cutoff if mesh.alpha_mode == "mask" else 0.0)
            blends = self._of_mesh(lambda mesh: mesh.alpha_mode == "blend")
            colors[..., 3] = np.where(blends, colors[..., 3], colors[..., 3] >= cutoffs)
        return colors

    def _vertex_colors(self) -> Floats:
        """GL clamps them to the range of their batch, which holds the triangle's and lies within the draw's."""
        error = self._precision.interpolation
        if all(mesh.geometry.colors is None for mesh in self._geometry.step.meshes):
            return np.asarray(1 + error * self._table[:, None, COLOR])
        corners = self._corners(self._geometry.colors)
        colors = self._between(corners, COLOR)
        if self._extrapolated:
            clamps = self._table[:, DEPTH] > 0
            least, most = corners.min(axis=1)[self._places], corners.max(axis=1)[self._places]
            colors[clamps] = colors[clamps].clip(least * (1 - error), most * (1 + error))
        if self.slivers.any():
            least, most = self._geometry.color_range
            colors[:, self.slivers] = colors[:, self.slivers].clip(least * (1 - error), most * (1 + error))
        return np.asarray(np.maximum(colors, 0, out=colors))

    def __getattr__(self, name: str) -> Floats:
        if name not in MESH_FIELDS:
            raise AttributeError(name)
        return vars(self).setdefault(name, self.mesh_value(MESH_FIELDS[name], self._table))  # type: ignore[no-any-return]

    def mesh_value(self, wanted: MeshInput, table: Floats) -> Floats:
        value, count = self._geometry.value(wanted), wanted.components
        values = self._textured(self._repeated(value.constants), value.samplers, value.uvs, table)
        if value.arrays is not None:
            corners, columns = value.arrays.of(self._primitives), UV if count <= 2 else COLOR
            errors = self._precision.interpolation * probes.largest(corners)
            if wanted.transform:
                errors = np.full_like(errors, self._precision.interpolation * 2)
            varies = value.interpolated[self._primitive_mesh, None] | bool(wanted.transform)
            if isinstance(wanted, Attribute):  # which no vertex pass changes
                values += self._interpolated(corners, errors * varies, table[:, columns])
            else:
                values += self._between(corners, columns, errors * varies)
            # Adding a constant rounds once more, which is all that is left of a face's value or of a distant one.
            if value.constants.any():
                rounds = np.take(value.constants.any(axis=1), self._primitive_mesh)[:, None] & corners.any(axis=1)
                values = np.where(_take(rounds, self._places), np.float32(values), values)
        if wanted.transform:
            directions, normals = values[..., :3], self._direction
            if wanted.transform == "tangent":
                directions = directions - normals * (normals * directions).sum(axis=2, keepdims=True)
                values[..., 3] = np.where(values[..., 3] < 0, -1, 1)
            values[..., :3] = self._rounded(unit(directions))
        return values if count > 1 else values[..., 0]

    @cached_property
    def world_error(self) -> Floats:
        rounded = self._geometry.world_errors.take(self._primitives, axis=0).T.take(self._places, axis=1)
        share = (self._table[:, SLOPE, None] + 1) / 2  # the CPU has none of it
        return np.asarray(rounded[:, None] + share * (self._error_by_slope() if share.any() else 0)).transpose(1, 2, 0)

    def _error_by_slope(self) -> Floats:
        corners = self._corners(self._geometry.centred_world)
        _, steepest = probes.slopes(self._geometry.triangles, self._candidates, self._places, corners)
        sloped = lengths(steepest[:, 0] + steepest[:, 1]) * self._precision.slope * max(self._geometry.step.size)
        sloped = np.minimum(sloped, probes.largest(corners).max(axis=1).take(self._places))
        sloped[self._strokes] = 0
        return np.asarray(sloped)

    @cached_property
    def world(self) -> Floats:
        # Half, so that a pass that allows for the whole error has a certain result.
        corners = self._corners(self._geometry.centred_world)
        exact = self._between(corners, WORLD, np.zeros((len(corners), 3)))
        if len(self._strokes):
            exact[:, self._strokes] += self._on_strokes.outward @ self._geometry.view.view[:3, :3]
        return exact + self.world_error * self._table[:, None, WORLD] / 2

    @cached_property
    def view(self) -> Floats:
        corners = self._corners(self._geometry.in_view)
        errors = probes.largest(corners) @ np.full((3, 3), self._precision.interpolation)
        if not len(self._strokes):
            return self._between(corners, WORLD, errors)
        # No slack in a stroke's place on the screen covers the rounding of a mesh whose origin is far from the eye.
        meshes = self._primitive_mesh
        reach = np.where(meshes >= self._geometry.step.first_stroke, self._geometry.by_mesh(reach_of)[meshes], 0)
        errors += self._precision.interpolation * reach[:, None]
        positions = self._between(corners, WORLD, errors)
        positions[:, self._strokes] += self._on_strokes.outward
        return positions

    @cached_property
    def normal(self) -> Floats:
        return self._rounded(self._direction)

    @cached_property
    def view_normal(self) -> Floats:
        return self._rounded(np.tensordot(self._geometry.view.view[:3, :3], self._direction, (1, 2)).transpose(1, 2, 0))

    def _rounded(self, directions: Floats) -> Floats:
        """Normalising hides a nudge along a vector, but a unit vector in float32 is a few roundings long or short."""
        nudges = self._table[:, DEPTH, None, None]
        return directions * (1 + self._precision.interpolation / 2 * nudges) if nudges.any() else directions

    @cached_property
    def face_normal(self) -> Floats:
        return self._rounded(self._directions(of_faces=True))

    @cached_property
    def _direction(self) -> Floats:
        return self._directions(of_faces=False)

    def _directions(self, *, of_faces: bool) -> Floats:
        corners, errors = corner_normals(self._geometry, self._primitives, of_faces=of_faces)
        if (zero := np.isnan(corners)).any():  # a device makes any direction of a zero vector, or leaves it zero
            corners[zero], errors[zero.any(axis=1)] = 0, 2
        directions = self._between(corners, NORMAL, errors)
        probes.normalize(directions.transpose(2, 0, 1))
        if len(self._strokes):
            directions[:, self._strokes[self._on_strokes.spheres]] = self._on_strokes.sphere_normals()
        return np.nan_to_num(directions) if zero.any() else directions

    @cached_property
    def depth(self) -> Floats:
        triangles = self._geometry.triangles.take(self._candidates["triangle"])
        offsets, plane = self._table[:, OFFSET].T[:, :, None] * triangles["drift"] + 0.5, triangles["depth"].T
        with np.errstate(all="ignore"):
            depth = plane[0] * (self._candidates["x"] + offsets[0]) + plane[1] * (self._candidates["y"] + offsets[1])
            depth += plane[2] + self._table[:, DEPTH, None] * triangles["depth_error"]
        if len(self._strokes):
            depth[:, self._strokes] = self._on_strokes.depth()
        return np.asarray(depth.clip(0, 1))

    @cached_property
    def cell(self) -> Ints:
        return self._each(
            np.column_stack([self._candidates["x"], self._geometry.step.size[1] - 1 - self._candidates["y"]])
        )

    @cached_property
    def pixel(self) -> Floats:
        # Exact for one sample. The nudge stands for the first rounding of whatever a shader does with it.
        return (
            (self.cell + 0.5) / self._geometry.step.scale * (1 + self._precision.coordinate * self._table[:, None, UV])
        )

    @cached_property
    def front(self) -> Bools:
        winding = self._geometry.triangles["winding"][self._primitives]
        either = self._table[:, NORMAL.start, None] > 0  # snapping can turn a thin triangle over
        front = np.where(winding == 0, either, winding == self._geometry.meshes["front"][self._primitive_mesh])
        front = front.take(self._places, axis=1)
        front[:, self._strokes] = True
        return front

    @cached_property
    def mesh(self) -> Ints:
        return self._each(self._mesh)

    @cached_property
    def triangle(self) -> Ints:
        return self._each(self._candidates["triangle"])

    @cached_property
    def frag_coord(self) -> Floats:
        inverse_w = -1 / self.view[..., 2] if self._geometry.view.perspective else np.ones_like(self.depth)
        return np.dstack([self.cell + 0.5, self.depth, inverse_w])

    @cached_property
    def linear_depth(self) -> Floats:
        view = self._geometry.view
        linear = np.clip((-self.view[..., 2] - view.near) / (view.far - view.near), 0, 1)
        if len(self._strokes) and (self._geometry.step.first_stroke or self._geometry.step.reads.keys() - {COLOR_PORT}):
            linear[np.ix_(self._table[:, DEPTH] < 0, self._strokes)] = 0  # it may be lifted, by any amount
        return np.asarray(linear)

    @cached_property
    def lit(self) -> Bools:
        return self._each(self._of_mesh(lambda mesh: mesh.lit))


def _take(values: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """Stored component by component."""
    return values.T.take(rows, axis=-1).T
