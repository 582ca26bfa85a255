"""The edges of a mesh that are worth drawing, as half-edges."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

import passwright as pw

from ..caching import kept_with
from ..cutting.weld import Labels, Mask
from .adjacency import Adjacency, adjacency
from .seams import seams

TIE = 1e-6  # of a cosine: faces that meet at just the angle, or are seen just edge-on, are all treated alike


class Wanted(NamedTuple):
    angle: float | None  # with none there are no creases
    view: pw.View | None  # with none there are no silhouettes
    boundaries: bool
    wireframe: bool


class Chosen(NamedTuple):
    whole: Labels  # half-edges
    cut: Labels  # those of which a piece is drawn
    spans: pw.Floats  # (n, 2): each of those pieces, from 0 to 1 along its half-edge


def creases(found: Adjacency, mesh: pw.Mesh, degrees: float) -> Mask:
    """Which of the edges that have two faces are sharper than this in the world."""
    cofactors = _cofactors(mesh)
    metric = cofactors.T @ cofactors
    metric = (metric / (metric.trace() / 3 or 1)).round(9) + 0.0  # the identity, unless the scale changes angles
    kept, key = kept_with(found.planes), (metric.tobytes(), degrees)
    if kept.get(creases, (None,))[0] != key:
        normals = found.planes[:3]
        if not np.array_equal(metric, np.eye(3)):
            normals = np.einsum("ij,jn->in", cofactors, normals)
            normals /= np.maximum(np.sqrt(np.einsum("in,in->n", normals, normals)), np.finfo(float).tiny)
        one, other = found.faces
        cosine = sum(axis.take(one) * axis.take(other) for axis in normals.astype(np.float32))
        sharp = np.where(found.edges.opposed, cosine, -cosine) < math.cos(math.radians(degrees)) - TIE
        has_normal = normals.any(axis=0)
        kept[creases] = key, sharp if has_normal.all() else sharp & has_normal.take(one) & has_normal.take(other)
    sharp_edges: Mask = kept[creases][1]
    return sharp_edges


def silhouettes(found: Adjacency, mesh: pw.Mesh, view: pw.View) -> Mask:
    """Which of the same edges have both their faces to one side, as the camera sees them."""
    cofactors = _cofactors(mesh)
    # The eye in the mesh's own space, in homogeneous coordinates, which need no inverse.
    eye = np.r_[view.view[2, :3] @ cofactors, 0]
    if view.perspective:
        position = -view.view[:3, 3] @ view.view[:3, :3] - mesh.model[:3, 3]
        eye = np.r_[position @ cofactors, -cofactors[:, 0] @ mesh.transform[:3, 0]]
    facing = np.einsum("i,in->n", eye, found.planes)
    tie, (one, other) = TIE * np.linalg.norm(eye[:3]), found.faces
    front = facing > tie
    beyond = front.take(other)
    if not found.edges.opposed.all():
        beyond = np.where(found.edges.opposed, beyond, (facing < -tie).take(other))
    return np.asarray(front.take(one) != beyond)


def chosen_edges(meshes: Sequence[pw.Mesh], wanted: Wanted) -> list[Chosen]:
    """For each mesh."""
    inner = [_of_several_faces(adjacency(mesh.geometry), mesh, wanted) for mesh in meshes]
    chosen = [Chosen(halves, halves[:0], np.zeros((0, 2))) for halves in inner]
    for group in _open_together(meshes, apart=wanted.boundaries):
        joined, with_lone = seams([meshes[index].geometry for index in group]), wanted.boundaries or wanted.wireframe
        pieces = _of_several_faces(joined.found, meshes[group[0]], wanted) if len(joined.halves) else joined.halves
        pieces = np.sort(np.r_[pieces, joined.found.edges.lone] if with_lone else pieces)
        by_owner = np.split(pieces, joined.owners[pieces].searchsorted(np.arange(1, len(group))))
        for index, own, border in zip(group, by_owner, joined.borders, strict=True):
            whole = np.r_[inner[index], border] if with_lone else inner[index]
            chosen[index] = Chosen(whole, joined.halves[own], joined.spans[own])
    return chosen


def _open_together(meshes: Sequence[pw.Mesh], *, apart: bool) -> Iterator[list[int]]:
    """The open meshes, by index, in groups that may be one surface: those placed alike, as a model's parts are.

    Where boundaries are drawn they stay `apart`, since each one's outline then shows anyway.
    """
    groups: dict[bytes, dict[int, int]] = {}
    for index, mesh in enumerate(meshes):
        if len(adjacency(mesh.geometry).edges.lone):
            group = {} if apart else groups.setdefault(mesh.transform.tobytes(), {})
            if apart or group.setdefault(id(mesh.geometry), index) != index:  # a second copy is no neighbour
                yield [index]
    yield from (list(group.values()) for group in groups.values())


def _of_several_faces(found: Adjacency, mesh: pw.Mesh, wanted: Wanted) -> Labels:
    edges, angle = found.edges, wanted.angle
    if wanted.wireframe:
        return np.concatenate([edges.first, edges.branching])
    chosen = np.zeros(len(edges.first), bool) if angle is None else creases(found, mesh, angle)
    if wanted.view is not None:
        chosen = chosen | silhouettes(found, mesh, wanted.view)
    return np.concatenate([edges.first[chosen], *[edges.branching] * (angle is not None)])


def _cofactors(mesh: pw.Mesh) -> pw.Floats:
    """The matrix that takes normals to the world."""
    columns = mesh.transform[:3, :3].T
    return np.asarray(np.cross(columns[[1, 2, 0]], columns[[2, 0, 1]]).T)
