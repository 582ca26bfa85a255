"""Where faces meet without sharing an edge: at T-junctions, and between the meshes that a model is split into.

Each side of such a seam is an edge of one face. Those are cut at the vertices that lie on them, and the pieces paired.
"""

import weakref
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import passwright as pw

from ..caching import kept_with
from ..cutting.solids import CRACK
from ..cutting.weld import Labels, Mask, components, weld_ends
from .adjacency import Adjacency, adjacency, ends_of, paired

STRAIGHT = 2.0**-8  # of an edge's length: how far off it a rounded vertex may lie, if that is also within CRACK
DEEPEST = 8  # pieces for each edge of a line, on average. Edges nested deeper are no seam, and would cost their square
_ASKEW = np.array([0.36, 0.48, 0.8]) ** 1.5  # unlike any axis or diagonal, so it tells directions apart


class Seams(NamedTuple):
    """Pieces of the half-edges of some geometries."""

    owners: Labels  # the geometry of each
    halves: Labels
    spans: pw.Floats  # (n, 2): from 0 at the half-edge's start to 1 at its end
    found: Adjacency  # in which each piece is both a half-edge and a face, measured from the first geometry's origin
    borders: list[Labels]  # of each geometry, the half-edges that meet nothing


def seams(geometries: Sequence[pw.Geometry]) -> Seams:
    """The geometries are in one space, and each has edges of one face."""
    kept, key = kept_with(geometries[0]), (Seams, len(geometries))
    if key not in kept or any(known() is not each for known, each in zip(kept[key][0], geometries, strict=True)):
        kept[key] = [weakref.ref(each) for each in geometries], _find(geometries)
    found: Seams = kept[key][1]
    return found


def _find(geometries: Sequence[pw.Geometry]) -> Seams:
    lone = [adjacency(each).edges.lone for each in geometries]
    counts = [len(own) for own in lone]
    owners, halves = np.repeat(np.arange(len(lone)), counts), np.concatenate(lone)
    corners = np.concatenate([g.positions[ends_of(own, g.triangles)] for g, own in zip(geometries, lone, strict=True)])
    ends = weld_ends(corners)
    points = np.empty((ends.max() + 1, 3))
    points[ends] = corners - geometries[0].origin
    gap = CRACK * float(np.ptp(points, axis=0).max())
    edges, spans, stops = _pieces(points, ends, owners << 32 | halves // 3, gap)

    # An edge that is whole and has no partner stays a border.
    pairing = paired(None, *stops.T)
    alone = np.zeros(len(edges), bool)
    alone[pairing.lone] = True
    whole = alone & (np.bincount(edges)[edges] == 1)
    is_border = np.bincount(edges[whole], minlength=len(halves)) > 0
    # Between two roundings of one corner lies a piece that would show as a dot.
    lengths = np.linalg.norm(points[stops[:, 1]] - points[stops[:, 0]], axis=1)
    speck = alone & (lengths < gap) & (spans[:, 1] - spans[:, 0] < STRAIGHT)
    edges, spans, stops = (each[~whole & ~speck] for each in (edges, spans, stops))

    pairing = paired(None, *stops.T)
    planes = np.hstack([_planes(g, own, geometries[0].origin) for g, own in zip(geometries, lone, strict=True)])
    found = Adjacency(stops, pairing, np.array([pairing.first, pairing.second]), planes[:, edges])
    borders = [own[chosen] for own, chosen in zip(lone, np.split(is_border, np.cumsum(counts)[:-1]), strict=True)]
    return Seams(owners[edges], halves[edges], spans, found, borders)


def _planes(geometry: pw.Geometry, halves: Labels, origin: pw.Floats) -> pw.Floats:
    planes = adjacency(geometry).planes[:, halves // 3]
    planes[3] += np.einsum("i,in->n", geometry.origin - origin, planes[:3])
    return planes


def _pieces(points: pw.Floats, ends: Labels, faces: Labels, gap: float) -> tuple[Labels, pw.Floats, Labels]:
    """For each piece: its edge, its span along that, and the points at its two ends."""
    real = np.flatnonzero(ends[:, 0] != ends[:, 1])
    edge, point = _along_one_line(points, ends[real], faces[real], gap)
    start, end = points[ends[real[edge]].T]
    along, offset = end - start, points[point] - start
    share = np.einsum("ni,ni->n", offset, along) / np.einsum("ni,ni->n", along, along)
    cuts = (share > 0) & (share < 1) & _in_line(along, offset, gap)
    edges = np.r_[real, real[edge[cuts]], real]
    shares = np.r_[np.zeros(len(real)), share[cuts], np.ones(len(real))]
    stops = np.r_[ends[real, 0], point[cuts], ends[real, 1]]
    order = np.lexsort((shares, edges))
    same = np.diff(edges[order]) == 0
    pairs = np.column_stack([order[:-1][same], order[1:][same]])
    return edges[pairs[:, 0]], shares[pairs], stops[pairs]


def _along_one_line(points: pw.Floats, ends: Labels, faces: Labels, gap: float) -> tuple[Labels, Labels]:
    """Pairs of an edge and a point that may lie inside it.

    Edges that leave one point in line belong to one line. It has a seam if two of them leave it the same way.
    """
    at = ends.ravel()
    rays = points[ends[:, ::-1].ravel()] - points[at]
    lengths = np.sqrt(np.einsum("ni,ni->n", rays, rays))
    order = np.argsort(at + np.abs(np.einsum("ni,i->n", rays, _ASKEW)) / lengths)
    near = [np.array([order[:-step], order[step:]]) for step in (1, 2, 3)]
    one, other = np.hstack([pair[:, at[pair[0]] == at[pair[1]]] for pair in near])
    linked = _in_line(rays[one], rays[other], gap)
    one, other = one[linked], other[linked]
    overlaps = (np.einsum("ni,ni->n", rays[one], rays[other]) > 0) & (at[one ^ 1] != at[other ^ 1])
    overlaps &= faces[one // 2] != faces[other // 2]  # the sides of a needle are no seam
    if not overlaps.any():
        return at[:0], at[:0]
    line = components(one // 2, other // 2, len(ends))
    edges = np.flatnonzero(np.isin(line, line[one[overlaps] // 2]))

    # Rank each line's points along it. An edge holds those that are ranked between its ends.
    stops, stop = np.unique(line[edges, None] << 32 | ends[edges], return_inverse=True)
    of_line, point = stops >> 32, stops & 0xFFFFFFFF
    order = np.lexsort((np.einsum("ni,ni->n", points[point], rays[2 * of_line]), of_line))
    first, last = np.sort(order.argsort()[stop.reshape(-1, 2)], axis=1).T
    inside = last - first - 1
    inside[(np.bincount(line[edges], inside + 1) > DEEPEST * np.bincount(line[edges]))[line[edges]]] = 0
    ranks = np.arange(inside.sum()) + np.repeat(last - np.cumsum(inside), inside)
    return edges.repeat(inside), point[order[ranks]]


def _in_line(one: pw.Floats, other: pw.Floats, gap: float) -> Mask:
    """Whether the shorter of two vectors from one point ends on the longer one's line."""
    longer = np.sqrt(np.maximum(np.einsum("ni,ni->n", one, one), np.einsum("ni,ni->n", other, other)))
    return np.asarray(np.linalg.norm(np.cross(one, other), axis=1) <= longer * np.minimum(gap, STRAIGHT * longer))
