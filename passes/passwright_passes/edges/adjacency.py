"""Which faces meet at each edge of a geometry, however its vertices are split and its faces wound."""

from typing import NamedTuple

import numpy as np

import passwright as pw

from ..caching import kept_with
from ..cutting.weld import Labels, Mask, edge_keys, mix, same_labels, weld_ends

# A face has no normal of its own if its height is under both these shares: of its length, and of the coordinates.
SLIVER, ROUNDING = 2.0**-10, 2.0**-22
PIECE = 2**14  # faces whose temporary arrays stay in the cache


class Pairing(NamedTuple):
    """Edges, each as one half-edge. Number 3t + k runs from corner k of triangle t to its next corner."""

    first: Labels  # the edges that have two faces
    second: Labels
    opposed: Mask  # whether the two run opposite ways, as they do where the faces are wound alike
    lone: Labels  # those with one face
    branching: Labels  # and with more than two


class Adjacency(NamedTuple):
    places: Labels  # for each vertex, the first at the same position
    edges: Pairing
    faces: Labels  # (2, pairs): the triangles of `first` and `second`
    planes: pw.Floats  # (4, triangles): each unit normal, or zero, and its distance from the geometry's `origin`


def adjacency(geometry: pw.Geometry) -> Adjacency:
    if Adjacency not in (kept := kept_with(geometry)):
        labels = same_labels(geometry.positions)
        firsts = np.empty(len(labels), np.int64)
        firsts[labels[::-1]] = np.arange(len(labels))[::-1]
        places = firsts.take(labels)
        # The frames of a vertex pass's animation share their triangles, and mostly their seams.
        shared = kept_with(geometry.triangles)
        if Pairing not in shared or not np.array_equal(shared[Pairing][0], places):
            shared[Pairing] = places, _by_position(places.take(geometry.triangles))
        edges = _across_cracks(shared[Pairing][1], geometry)
        faces = np.array([edges.first, edges.second]) // 3
        kept[Adjacency] = Adjacency(places, edges, faces, _planes(geometry, edges))
    found: Adjacency = kept[Adjacency]
    return found


def ends_of(halves: Labels, triangles: np.ndarray) -> Labels:
    """The two vertices of each half-edge."""
    following = halves + np.where(halves % 3 == 2, -2, 1)
    return np.column_stack([triangles.take(halves), triangles.take(following)]).astype(np.int64)


def _by_position(corners: Labels) -> Pairing:
    """A face that is given twice, as in a two-sided export, counts once."""
    a, b, c = corners.T
    real = np.flatnonzero((a != b) & (b != c) & (c != a))
    x, y, z = mix(np.arange(corners.max() + 1, dtype=np.uint64) + np.uint64(1)).take(corners).T
    names = (x + y + z).take(real)
    if not np.diff(np.sort(names)).all():
        real = np.sort(real[np.unique(names, return_index=True)[1]])
    if len(real) == len(corners):
        return paired(None, corners.ravel(), corners[:, [1, 2, 0]].ravel())
    corners = corners.take(real, axis=0)
    return paired((3 * real[:, None] + np.arange(3)).ravel(), corners.ravel(), corners[:, [1, 2, 0]].ravel())


def paired(halves: Labels | None, start: Labels, end: Labels) -> Pairing:
    """`halves` are the numbers of these half-edges, if not 0, 1, 2 and so on."""
    keys = edge_keys(start, end)
    order = keys.argsort()
    keys = keys.take(order)
    heads = np.flatnonzero(np.r_[len(keys) > 0, keys[1:] != keys[:-1]])
    counts = np.diff(heads, append=len(keys))
    pairs = heads[counts == 2]
    first, second = order.take(pairs), order.take(pairs + 1)
    first, second = np.minimum(first, second), np.maximum(first, second)  # the sort's order of ties is the machine's
    opposed = start.take(first) != start.take(second)
    lone = order.take(heads[counts == 1])
    branching = np.minimum.reduceat(order, heads)[counts > 2] if (counts > 2).any() else lone[:0]
    if halves is not None:
        first, second, lone, branching = (halves.take(each) for each in (first, second, lone, branching))
    return Pairing(first, second, opposed, lone, branching)


def _across_cracks(edges: Pairing, geometry: pw.Geometry) -> Pairing:
    """Also join the two sides of a seam whose positions differ by a rounding."""
    if not len(edges.lone):
        return edges
    start, end = weld_ends(geometry.positions.take(ends_of(edges.lone, geometry.triangles), axis=0)).T
    more = paired(edges.lone[start != end], start[start != end], end[start != end])
    first, second, opposed = (np.r_[edges[index], more[index]] for index in range(3))
    return Pairing(first, second, opposed, more.lone, np.r_[edges.branching, more.branching])


def _planes(geometry: pw.Geometry, edges: Pairing) -> pw.Floats:
    """A sliver takes the plane of the face across its longest side, so that it neither makes a crease nor hides one."""
    axes, count = np.ascontiguousarray((geometry.positions - geometry.origin).T), len(geometry.triangles)
    noise = ROUNDING * np.abs(geometry.bounds - geometry.bounds.mean(axis=0)).max()
    planes, longest = np.empty((4, count)), []
    for start in range(0, count, PIECE):
        a, b, c = (axes.take(corner, axis=1) for corner in geometry.triangles[start : start + PIECE].T)
        sides = np.array([b - a, c - b, a - c])
        (ux, uy, uz), (vx, vy, vz) = sides[:2]
        normal = np.array([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx])
        area, lengths = np.sqrt(np.einsum("in,in->n", normal, normal)), np.einsum("kin,kin->kn", sides, sides)
        length = np.sqrt(lengths.max(axis=0))
        thin = np.flatnonzero(area <= length * np.minimum(SLIVER * length, noise))
        area[thin] = np.inf
        planes[:3, start : start + PIECE] = normal = normal / area
        planes[3, start : start + PIECE] = np.einsum("in,in->n", normal, a)
        longest.append(3 * (start + thin) + lengths[:, thin].argmax(axis=0))
    if len(halves := np.concatenate(longest)):
        other, sign = np.arange(3 * count), np.ones(3 * count, np.int8)
        other[edges.first], other[edges.second] = edges.second, edges.first
        sign[edges.first] = sign[edges.second] = np.where(edges.opposed, 1, -1)
        for _ in range(4):  # slivers may lie side by side
            planes[:, halves // 3] = planes[:, other[halves] // 3] * sign[halves]
    return planes
