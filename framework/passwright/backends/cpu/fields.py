"""The fields of a batch of fragments, each worked out only if a reference reads it."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.lanes import WIDTH
from passwright_reference.raster.arrays import Doubles, Ints, Singles
from passwright_reference.raster.cull import CullResults
from passwright_reference.raster.interpolate import Varying, interpolate
from passwright_reference.raster.pool import FragmentBatch, FragmentPool
from passwright_reference.raster.project import ScreenTriangles
from passwright_reference.raster.strokes.fields import StrokeBatch

from ...core.errors import PasswrightError
from ...pass_api.attributes import Attribute, find_attribute
from ...pass_api.base import Pass, attributes_of
from ...pass_api.fields import MESH_FIELDS, MeshInput
from ...scene.camera import View
from .packing import Packed
from .strokes import STROKE_FIELDS, StrokeProjection
from .values import PackedValue, finish_tangents, mesh_of


class Projection:
    """A draw's meshes in front of its camera: what all its batches share."""

    def __init__(
        self,
        packed: Packed,
        view: View,
        screen: ScreenTriangles,
        culled: CullResults,
        scale: int,
        strokes: StrokeProjection | None,
    ) -> None:
        self.strokes = strokes
        self.packed, self.view, self.screen, self.culled, self.scale = packed, view, screen, culled, scale
        self._varyings: dict[str, Varying] = {}

    def varying(self, name: str) -> Varying:
        """How to interpolate "world", "view", "normal", "view_normal" or "face_normal"."""
        if name not in self._varyings:
            positions, is_normal = self.packed.shapes.triangle_list.positions, name.endswith("normal")
            matrices: Doubles = self.packed.normal_matrices if is_normal else self.packed.models
            matrices = self.packed.world_models if name == "world" else matrices
            arrays = self.packed.shapes.array("normals") if is_normal else positions
            if name == "face_normal":  # which is what a mesh with no normals gets
                arrays = positions._replace(rate=np.zeros_like(positions.rate))
            matrices = self.view.view @ matrices if name.startswith("view") else matrices
            self._varyings[name] = Varying(arrays, matrices, is_normal, positions, 0)
        return self._varyings[name]

    def located(self, batch: FragmentBatch) -> StrokeBatch | None:
        """None for a batch of triangles."""
        return self.strokes.locate(batch) if self.strokes and self.strokes.holds(batch) else None

    def pack_maps(self, passes: Iterable[Pass]) -> None:
        """Make the levels of the textures that they read now, on all cores. In a band, the others would only wait."""
        for technique in passes if self.packed.maps else ():
            for attribute in attributes_of(technique).values():
                if attribute.name in self.packed.maps:
                    self._packed_value(attribute, strokes=False)

    def _packed_value(self, wanted: MeshInput, *, strokes: bool) -> PackedValue:
        packed = self.packed
        shapes = (strokes and packed.stroke_shapes) or packed.shapes
        return packed.values.get((wanted, not strokes), None, lambda: PackedValue(wanted, packed, shapes))

    def values(
        self, wanted: MeshInput, batch: FragmentBatch, located: StrokeBatch | None, shared: dict[Hashable, Any]
    ) -> Singles:
        """A new array, (n,) or (n, components), which is stored component by component. `shared` is the batch's."""
        packed, strokes = self.packed, self.strokes
        value = self._packed_value(wanted, strokes=bool(located))
        meshes = partial(self.mesh_of, batch.triangle[: batch.size])
        values = value.on_strokes(located, meshes) if located else value.at(self.screen, batch, shared)
        if wanted.transform == "tangent":
            if located and strokes:
                normals = strokes.field("normal", located).T
            else:
                normals = interpolate(self.screen, batch, self.varying("normal"))
            finish_tangents(values, normals, packed.flipped.take(meshes()))
        return values.T if len(values) > 1 else values[0]

    def stacked(self, technique: Pass, pool: FragmentPool, places: Ints, top: int, name: str) -> Singles:
        """`Stack.attribute`, for the fragments at `places` in the pool of the band that starts at the row `top`."""
        attribute = find_attribute(attributes_of(technique), name)
        values = np.empty(places.shape + (attribute.components,) * (attribute.components > 1), np.float32)
        of_triangles = pool.triangle.take(places) < len(self.screen.triangles)
        for chosen in filter(np.any, (of_triangles, ~of_triangles)):
            own = places[chosen]
            padded = (np.pad(a.take(own), (0, 2 * WIDTH), constant_values=-1) for a in (pool.pixel, pool.triangle))
            batch = FragmentBatch(next(padded), next(padded), len(own), top)
            values[chosen] = self.values(attribute, batch, self.located(batch), {})
        return values

    def mesh_of(self, numbers: Ints) -> Ints:
        """From the numbers of triangles and strokes in a pool."""
        if self.strokes is None or not (of_strokes := numbers >= self.strokes.first).any():
            return mesh_of(self.screen, numbers)
        meshes = self.strokes.mesh_of(np.maximum(numbers, self.strokes.first))
        meshes[~of_strokes] = mesh_of(self.screen, numbers[~of_strokes])
        return meshes


class Fields:
    """Makes the arrays of `Fragments` for one batch. Vectors are stored component by component."""

    def __init__(self, projection: Projection, batch: FragmentBatch, depth: Singles, colors: Singles) -> None:
        self._projection, self._batch, self._depth, self._colors = projection, batch, depth, colors
        self._packed = projection.packed
        self._current = True
        self._shared: dict[Hashable, Any] = {}
        self._on_strokes: StrokeBatch | None = None

    def __call__(self, name: str | Attribute) -> NDArray[Any]:
        if not self._current:
            what = f"f.{name}" if isinstance(name, str) else name
            raise PasswrightError(f"{what} was read after its reference returned; keep a copy of the array")
        projection, size = self._projection, self._batch.size
        if not isinstance(name, str) or name in MESH_FIELDS:
            wanted = MESH_FIELDS[name] if isinstance(name, str) else name
            return projection.values(wanted, self._batch, self._located, self._shared)
        if projection.strokes and name in STROKE_FIELDS and self._located:
            return projection.strokes.field(name, self._located)
        match name:
            case "color":
                return self._colors.T
            case "front":
                return projection.culled.front.view(bool).take(self._batch.triangle[:size])
            case "depth":
                return np.array(projection.view.window_depth(self._depth))
            case "linear_depth":  # by which it is sorted: for a stroke, after it is lifted in front of its surface
                return self._depth.clip(0, 1)
            case "mesh":
                return self._mesh()
            case "lit":
                return np.ones(size, bool) if self._packed.all_lit else self._packed.lit.take(self._mesh())
            case "world_error":
                return self._packed.world_error.take(self._batch.triangle[:size], axis=1).T
            case "cell":
                return self._cell()
            case "pixel":
                return (self._cell().astype(np.float32) + 0.5) / projection.scale
        return interpolate(projection.screen, self._batch, projection.varying(name)).T

    def expire(self) -> None:
        """The batch's memory is about to be reused, so no kernel may read it again."""
        self._current = False

    @property
    def _located(self) -> StrokeBatch | None:
        self._on_strokes = self._on_strokes or self._projection.located(self._batch)
        return self._on_strokes

    def _mesh(self) -> Ints:
        return self._projection.mesh_of(self._batch.triangle[: self._batch.size])

    def _cell(self) -> Ints:
        screen, pixel = self._projection.screen, self._batch.pixel[: self._batch.size]
        row = pixel // screen.width
        return np.array([pixel - row * screen.width, screen.height - 1 - self._batch.top - row], np.int32).T
