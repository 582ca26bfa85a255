"""Faces of any number of corners, convex or not, as triangles."""

from typing import NamedTuple

import numpy as np

from ...core import limits
from ...core.types import Floats, Ints
from ..vectors import cross, dot

CORNERS = 2**16  # of one face: ear clipping takes quadratic time at worst


class Triangulation(NamedTuple):
    corners: Ints | None  # (m, 3), places in the list of every face's corners; None if the faces were triangles
    faces: Ints  # (m,), the face that each triangle came from; rising

    def pick(self, per_corner: Ints) -> Ints:
        """An index that has an entry for each corner of each face, as (m, 3)."""
        return per_corner.reshape(-1, 3) if self.corners is None else per_corner.take(self.corners)


def runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of the given lengths laid end to end: the run of each item, and its place within that."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts).take(run)


def triangulate(positions: Floats, vertices: Ints, sizes: Ints) -> Triangulation:
    """`vertices` lists each face's corners in turn, and `sizes` says how many. Under three make no triangle."""
    counts = np.maximum(sizes - 2, 0)
    limits.require("triangles", int(counts.sum()), limits.TRIANGLES)
    if (sizes == 3).all():
        return Triangulation(None, np.arange(len(sizes)))
    limits.require("corners of one face", int(sizes.max()), CORNERS)
    starts, first_triangle = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    faces, step = runs(counts)
    hub = starts.take(faces)
    corners = np.column_stack([hub, hub + step + 1, hub + step + 2])
    axes = np.ascontiguousarray(positions.T)

    quads = np.flatnonzero(sizes == 4)
    a, b, c, d = (axes.take(vertices.take(starts.take(quads) + corner), axis=1) for corner in range(4))
    diagonal = c - a
    dented = quads[dot(cross(b - a, diagonal), cross(diagonal, d - a)) < 0]  # that diagonal lies outside
    corners[first_triangle[dented]] = starts[dented, None] + (0, 1, 3)
    corners[first_triangle[dented] + 1] = starts[dented, None] + (1, 2, 3)

    large = np.flatnonzero(sizes > 4)
    for face, outline in _concave(axes, vertices, starts[large], sizes[large]):
        ears = _ears(outline) + starts[large[face]]
        rows = corners[first_triangle[large[face]] :][: counts[large[face]]]
        rows[: len(ears)], rows[len(ears) :] = ears, -1
    kept = corners[:, 0] >= 0
    return Triangulation(corners, faces) if kept.all() else Triangulation(corners[kept], faces[kept])


def _concave(axes: Floats, vertices: Ints, starts: Ints, sizes: Ints) -> list[tuple[int, Floats]]:
    """The faces that a fan would get wrong, each with its outline in a plane, running counter-clockwise."""
    if not len(sizes):
        return []
    face, turn = runs(sizes)
    firsts = np.cumsum(sizes) - sizes
    points = axes.take(vertices.take(starts.take(face) + turn), axis=1).astype(np.float64)
    points -= points.take(firsts.take(face), axis=1)
    following = firsts.take(face) + (turn + 1) % sizes.take(face)
    edges = points.take(following, axis=1) - points
    fan = cross(points, edges)
    normals = np.add.reduceat(fan, firsts, axis=1)
    normal = normals.take(face, axis=1)
    # The second test finds a dent that a repeated corner hides from the first.
    backward = (dot(cross(edges, edges.take(following, axis=1)), normal) < 0) | (dot(fan, normal) < 0)
    facing = np.abs(normals).argmax(axis=0)
    sign = np.where(normals[facing, np.arange(len(sizes))] < 0, -1, 1)
    each = np.arange(len(face))
    outlines = np.column_stack([points[((facing + way * sign) % 3).take(face), each] for way in (1, -1)])
    return [
        (k, outlines[firsts[k] : firsts[k] + sizes[k]]) for k in np.flatnonzero(np.bincount(face[backward])).tolist()
    ]


def _ears(outline: Floats) -> Ints:
    from mapbox_earcut import triangulate_float64

    # Its triangles run counter-clockwise, as the outline does.
    ears = triangulate_float64(np.asarray(outline, np.float64), np.array([len(outline)], np.uint32))
    return np.asarray(ears, np.intp).reshape(-1, 3)[: len(outline) - 2]
