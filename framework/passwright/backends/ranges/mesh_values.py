"""A mesh value, such as the emission, for all a draw's meshes in float64."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.types import Bools, Floats, Ints
from ...pass_api.fields import FIELDS, MeshInput, Transform
from ...scene.arrays import DeviceArray
from ...scene.mesh import Mesh
from ...scene.sampler import Sampler


class CornerValues(NamedTuple):
    """One array of each mesh, end to end. It is zero where a mesh has none."""

    rows: Floats
    corners: Ints  # the rows of each triangle's corners

    @classmethod
    def gather(cls, arrays: Sequence[DeviceArray | None], meshes: Sequence[Mesh], wanted: MeshInput) -> "CornerValues":
        rows: list[Floats] = [np.zeros((1, wanted.components))]
        index, count = [], 1
        for array, mesh in zip(arrays, meshes, strict=True):
            triangles = mesh.geometry.primitives
            index.append(np.zeros_like(triangles) if array is None else array.corner_rows(triangles) + count)
            if array is not None:
                rows.append(_in_the_world(array.rows, mesh, wanted.transform))
                count += len(array.rows)
        return cls(np.concatenate(rows, dtype=np.float64), np.concatenate(index))

    def of(self, triangles: Ints) -> Floats:
        """(triangles, 3, components)."""
        return self.rows.take(self.corners.take(triangles, axis=0), axis=0)


class RangeValue(NamedTuple):
    constants: Floats  # (meshes, components), as float32 holds them
    arrays: CornerValues | None
    interpolated: Bools  # (meshes,): a face's own value reaches its fragments exactly
    samplers: tuple[Sampler | None, ...]
    uvs: CornerValues | None

    @classmethod
    def gather(cls, wanted: MeshInput, meshes: Sequence[Mesh]) -> "RangeValue":
        constants, arrays, samplers, uvs = zip(*map(wanted.of, meshes), strict=True)
        return cls(
            np.array([each or (0,) * wanted.components for each in constants], np.float32).astype(np.float64),
            CornerValues.gather(arrays, meshes, wanted) if any(arrays) else None,
            np.array([array is not None and array.rate != "face" for array in arrays]),
            samplers,
            CornerValues.gather(uvs, meshes, FIELDS["uv"]) if any(uvs) else None,
        )


def _in_the_world(rows: Floats, mesh: Mesh, transform: Transform) -> Floats:
    if transform == "tangent":
        return np.column_stack([unit(rows[:, :3] @ mesh.model[:3, :3].T), rows[:, 3] * (-1 if mesh.flipped else 1)])
    return unit(rows @ mesh.normal_matrix.T) if transform == "normal" else rows


def unit(vectors: Floats) -> Floats:
    """NaN where a vector is zero: then any direction may come of it."""
    with np.errstate(all="ignore"):
        result: Floats = vectors / lengths(vectors)[..., None]
    return result


def lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))
