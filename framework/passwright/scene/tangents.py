"""Tangents from UVs, by MikkTSpace's rules (Mikkelsen, 2008), which glTF asks for and bakers use.

A corner's tangent is the mean of its faces' directions of growing u, each laid into the plane of the vertex's normal
and weighted by its angle there. Corners share it if they have the same position, normal, UV and handedness.
Vectors have their components first, as in `vectors.py`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import sealed
from ..core.types import Floats
from .arrays import DeviceArray, Rate
from .vectors import cross, dot, normalize

_PIECE = 2**12  # triangles whose temporary arrays stay in the cache


def make_tangents(
    positions: Floats, triangles: NDArray[np.int32], normals: Floats | None, uvs: Floats | None, face_normals: Floats
) -> DeviceArray:
    """The bitangent, cross(normal, xyz) × w, is the way that v grows. With no UVs, any way across the normal serves."""
    at_vertices = None if normals is None else normalize(normals.T.astype(np.float64, order="C")).astype(np.float32)
    indices = np.ascontiguousarray(triangles.T, np.intp)
    facing = face_normals.T if at_vertices is None else normalize(at_vertices.take(indices, axis=1).sum(axis=1))
    if uvs is None:
        return _finished(np.zeros_like(facing), facing, np.ones(len(triangles)), "face")
    points, placed = (array.T.astype(np.float64, order="C") for array in (positions, uvs))
    along_u, shares = np.empty(facing.shape, np.float32), np.empty((3, *indices.shape), np.float32)
    winding, mirrors = np.empty(len(triangles)), np.empty(len(triangles), bool)
    for start in range(0, len(triangles), _PIECE):
        piece = slice(start, start + _PIECE)
        corners, (u, v) = (array.take(indices[:, piece], axis=1) for array in (points, placed))
        sides = corners[:, [1, 2, 0]] - corners  # from each corner to the next
        first, second, (u1, u2), (v1, v2) = sides[:, 0], -sides[:, 2], u[1:] - u[0], v[1:] - v[0]
        winding[piece] = turn = np.sign(u1 * v2 - u2 * v1)  # 0 where the UVs have no area, and so give no direction
        along_u[:, piece] = growing = normalize((v2 * first - v1 * second) * turn)
        mirrors[piece] = dot(cross(facing[:, piece], growing), (u1 * second - u2 * first) * turn) < 0
        if at_vertices is not None:
            at_corners, sides = at_vertices.take(indices[:, piece], axis=1), normalize(sides).astype(np.float32)
            ahead, behind = _across(sides, at_corners), _across(-sides[:, [2, 0, 1]], at_corners)
            # Unlike an arc cosine, this keeps a small angle's digits.
            angles = 2 * np.arctan2(*(np.sqrt(dot(each, each)) for each in (ahead - behind, ahead + behind)))
            shares[..., piece] = _across(along_u[:, None, piece], at_corners) * angles
    if normals is None or at_vertices is None:
        return _finished(along_u, facing, 1.0 - 2 * mirrors, "face")

    welded = _first_alike(np.hstack([positions, normals, uvs]))
    vertices = welded.take(indices)
    # A face with no direction of its own follows its neighbours.
    of_mirrored = np.zeros(len(positions), bool)
    of_mirrored[vertices[:, mirrors]] = True
    mirrors = np.where(winding == 0, of_mirrored.take(vertices).all(axis=0), mirrors)
    groups = 2 * vertices + mirrors
    sums = normalize(
        np.array([np.bincount(groups.ravel(), axis.ravel(), 2 * len(positions)) for axis in shares], float)
    )
    if (mirrors == of_mirrored.take(vertices)).all():
        sides = of_mirrored.take(welded)
        return _finished(sums.take(np.asarray(2 * welded + sides), axis=1), at_vertices, 1.0 - 2 * sides, "vertex")
    at_corners = at_vertices.take(triangles.ravel(), axis=1)
    return _finished(sums.take(groups.T.ravel(), axis=1), at_corners, 1.0 - 2 * mirrors.repeat(3), "corner")


def _finished(directions: Floats, normals: Floats, signs: Floats, rate: Rate) -> DeviceArray:
    """Where a direction is zero, x stands in for it, or z where the normal is near x."""
    tangents = _across(directions.astype(np.float64), normals := normalize(normals.astype(np.float64)))
    lacking = dot(tangents, tangents) < 0.5
    axes = np.where(np.abs(normals[0, lacking]) < 0.9, [[1.0], [0.0], [0.0]], [[0.0], [0.0], [-1.0]])
    tangents[:, lacking] = _across(axes, normals[:, lacking])
    return DeviceArray("tangents", sealed(np.vstack([tangents, signs]).T.astype(np.float32, order="C")), rate)


def _first_alike(rows: NDArray[Any]) -> NDArray[np.intp]:
    """For each row of float32s, the index of the first one that is equal."""
    whole = np.ascontiguousarray(rows + np.float32(0)).view(f"V{rows.shape[1] * 4}").ravel()  # -0 becomes 0
    _, first, group = np.unique(whole, return_index=True, return_inverse=True)
    return first.take(group)


def stroke_tangents(positions: NDArray[np.float32], primitives: NDArray[np.int32]) -> DeviceArray:
    """The direction of each segment. A point has the x axis."""
    tangents = np.ones((len(primitives), 4), np.float32)
    along = positions.take(primitives[:, 1], axis=0).astype(np.float64) - positions.take(primitives[:, 0], axis=0)
    tangents[:, :3] = np.where(along.any(axis=1, keepdims=True), normalize(along.T).T, (1, 0, 0))
    return DeviceArray("tangents", sealed(tangents), "face")


def _across(directions: Floats, normals: Floats) -> Floats:
    """Unit and at right angles to the normals, or zero. The directions are unit or zero too."""
    flattened = directions - normals * dot(directions, normals)
    return normalize(flattened, 1e-10)
