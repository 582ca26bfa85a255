"""Where meshes are, as a cut needs to know it."""

from collections.abc import Sequence

import numpy as np

import passwright as pw

from .plane import Plane

SAMPLE = 64  # triangles of a large mesh that are tried first, which nearly always settles it


def bounds(meshes: Sequence[pw.Mesh]) -> pw.Floats:
    """The lowest and highest corner, (2, 3), of the meshes' triangles; of a unit cube if there are none."""
    ends = []
    for mesh in meshes:
        if len(mesh.geometry.triangles):
            used = np.bincount(mesh.geometry.triangles.ravel(), minlength=len(mesh.geometry.positions)) > 0
            points = mesh.transform[:3, :3] @ mesh.geometry.positions[used].T + mesh.transform[:3, 3:]
            ends += [points.min(axis=1), points.max(axis=1)]
    return np.array([np.min(ends, axis=0), np.max(ends, axis=0)]) if ends else np.outer([-0.5, 0.5], np.ones(3))


def reaches(meshes: Sequence[pw.Mesh], planes: Sequence[Plane], *, walls: bool) -> bool:
    """Whether any area of the meshes lies in front of all the planes. With `walls`, a face in a plane counts."""
    points, normals = np.array(planes).swapaxes(0, 1)
    levels = (points * normals).sum(axis=1)
    for mesh in meshes:
        slack = np.array([plane.slack(mesh.world_error) for plane in planes])
        if ((mesh.corners @ normals.T - levels).max(axis=0) < -slack).any():
            continue
        linear, shift = normals @ mesh.transform[:3, :3], normals @ mesh.transform[:3, 3] - levels
        positions, triangles = mesh.geometry.positions, mesh.geometry.triangles
        sample = positions[triangles[:: len(triangles) // SAMPLE + 1]] @ linear.T + shift
        if (sample > slack).all(axis=2).any():
            return True
        heights = linear @ positions.T + shift[:, None]
        heights[np.abs(heights) <= slack[:, None]] = 0
        for height in heights:
            a, b, c = (height >= 0 if walls else height > 0).take(triangles).T
            triangles = triangles[a | b | c]
        if _any_left(heights.T[triangles], walls):
            return True
    return False


def _any_left(faces: pw.Floats, walls: bool) -> bool:
    """Clip triangles, given as (n, 3, planes) heights of their corners, by each plane in turn."""
    if (faces > 0).all(axis=2).any():
        return True
    for plane in range(faces.shape[2]):
        # With the corners in falling order of height, a triangle keeps its first one or two, or all.
        faces = np.take_along_axis(faces, (-faces[:, :, plane, None]).argsort(axis=1), axis=1)
        top, middle, bottom = faces[:, :, plane].T
        whole = faces[(bottom >= 0) & ((top > 0) | walls)]
        a, b, c = faces[(top > 0) & (middle <= 0) & (bottom < 0)].swapaxes(0, 1)
        tips = np.stack([a, _meeting(a, b, plane), _meeting(a, c, plane)], axis=1)
        a, b, c = faces[(middle > 0) & (bottom < 0)].swapaxes(0, 1)
        ac, bc = _meeting(a, c, plane), _meeting(b, c, plane)
        faces = np.concatenate([whole, tips, np.stack([a, b, bc], axis=1), np.stack([a, bc, ac], axis=1)])
    return bool(len(faces))


def _meeting(start: pw.Floats, end: pw.Floats, plane: int) -> pw.Floats:
    """Where edges meet a plane."""
    share = start[:, plane] / (start[:, plane] - end[:, plane])
    return np.asarray(start + share[:, None] * (end - start))
