"""A mesh's attributes and material at its vertices."""

import numpy as np
from numpy.typing import NDArray

from ...core.types import Floats
from ...pass_api.fields import MeshInput
from ...scene.arrays import DeviceArray
from ...scene.geometry import Geometry
from ...scene.mesh import Mesh
from ...scene.sampler import Sampler

_PADDING = {"repeat": "wrap", "clamp": "edge", "mirror": "symmetric"}


def at_vertices(wanted: MeshInput, mesh: Mesh) -> NDArray[np.float32]:
    """(vertices, components). A texture is read at full size, and a vertex has the mean of its faces' values."""
    value, geometry = wanted.of(mesh), mesh.geometry
    found = np.zeros((len(geometry.local), wanted.components)) + (value.constant or 0)
    if value.sampler is not None:
        uvs = np.zeros((1, 2)) if value.uvs is None else _by_vertex(value.uvs, geometry)
        found *= _sampled(value.sampler, uvs)[:, value.sampler.channel :][:, : wanted.components]
    if value.array is not None:
        found += _by_vertex(value.array, geometry)
    return found.astype(np.float32)


def _by_vertex(array: DeviceArray, geometry: Geometry) -> Floats:
    if array.rate == "vertex":
        return array.rows
    vertices, count = geometry.triangles.ravel(), len(geometry.local)
    corners = array.rows.take(array.corner_rows(geometry.triangles).ravel(), axis=0)
    sums = np.column_stack([np.bincount(vertices, column, count) for column in corners.T])
    return np.asarray(sums / np.maximum(np.bincount(vertices, minlength=count), 1)[:, None])


def _sampled(sampler: Sampler, uvs: Floats) -> Floats:
    from passwright_reference.pictures import sample_picture

    texels, points = sampler.levels[0], uvs.astype(np.float64)
    for axis, wrap in enumerate(sampler.wrap):
        size, along = texels.shape[1 - axis], points[:, axis]
        along = along % 1 if wrap == "repeat" else 1 - np.abs(along % 2 - 1) if wrap == "mirror" else along.clip(0, 1)
        along = np.minimum(np.floor(along * size), size - 1) + 0.5 if sampler.magnifies_nearest else along * size
        # A border of one texel, filled as the wrap would fill it, lets a clamping sampler do the rest.
        border = [(1, 1) if each == 1 - axis else (0, 0) for each in range(3)]
        texels, points[:, axis] = np.pad(texels, border, _PADDING[wrap]), (along + 1) / (size + 2)  # type: ignore[call-overload]
    return sample_picture(texels, points)
