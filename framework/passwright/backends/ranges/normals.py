"""The normals at the corners of primitives, and how far float32 may move them."""

import numpy as np

from ...core.types import Floats, Ints
from .mesh_values import unit
from .stroke_probes import facing
from .triangles import RangeTriangles


def corner_normals(geometry: RangeTriangles, primitives: Ints, *, of_faces: bool) -> tuple[Floats, Floats]:
    """(primitives, 3, 3), and their errors, (primitives, 3). A normal is NaN where it comes from a zero vector.

    They are the vertices' own, unless a mesh has none or those `of_faces` are asked for. A stroke has no face.
    """
    precision, vertices = geometry.precision, geometry.indices.take(primitives, axis=0)
    meshes, corners = geometry.triangles["mesh"][primitives], geometry.normals.take(vertices, axis=0)
    errors = np.full((len(corners), 3), precision.interpolation * 2)  # for a matrix and a normalisation too
    bare = geometry.by_mesh(lambda mesh: mesh.geometry.normals is None)[meshes]
    is_stroke = meshes >= geometry.step.first_stroke
    if len(strokes := np.flatnonzero(bare & is_stroke)):
        normals, turned = facing(geometry, primitives[strokes])
        corners[strokes] = normals[:, None]
        errors[strokes] += turned[:, None]
    if len(faces := np.flatnonzero((bare | of_faces) & ~is_stroke)):
        a, b, c = geometry.local[vertices[faces].T].astype(np.float64)
        matrices = geometry.by_mesh(lambda mesh: mesh.normal_matrix)[meshes[faces]]
        turned = np.einsum("nij,nj->ni", matrices, np.cross(b - a, c - a))
        corners[faces] = unit(turned)[:, None]
        with np.errstate(all="ignore"):  # in float32, the cross product of a thin triangle cancels
            sides = np.linalg.norm([b - a, c - a, turned], axis=2)
            errors[faces] *= np.maximum(1, sides[0] * sides[1] / sides[2] / 4)[:, None]
            if moved := precision.vertices.world:  # a corner that moves tilts the face by that over its height
                a, b, c = geometry.world[vertices[faces].T]
                perimeter = np.linalg.norm([b - a, c - b, a - c], axis=2).sum(axis=0)
                tilt = 3**0.5 * moved * perimeter / np.linalg.norm(np.cross(b - a, c - a), axis=1)
                errors[faces] += np.fmin(tilt, 2)[:, None]
    return corners, errors
