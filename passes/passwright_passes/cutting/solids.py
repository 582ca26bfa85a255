"""Which meshes enclose something, alone or together. Nothing here depends on the plane, so it is kept."""

import functools
import logging
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

import passwright as pw

from .weld import Labels, near_labels, same_labels


class Solid(NamedTuple):
    """The meshes, by index, that make one closed surface."""

    parts: tuple[int, ...]
    oriented: bool = True  # whether neighbouring faces agree on which side is out


@dataclass(eq=False)
class _Border:
    """The edges of a geometry that no other face runs back along."""

    edges: pw.Floats  # (n, 2, 3)
    reported: set[str] = field(default_factory=set)


class _Sheet(NamedTuple):
    """A border in its place."""

    border: _Border
    transform: bytes
    flipped: bool

    def edges(self) -> pw.Floats:
        transform = np.frombuffer(self.transform).reshape(4, 4)
        edges = (self.border.edges.reshape(-1, 3) @ transform[:3, :3].T + transform[:3, 3]).reshape(-1, 2, 3)
        return edges[:, ::-1] if self.flipped else edges


_borders: dict[int, _Border] = {}  # by id: geometries compare by content, which costs as much as a border


def find_solids(meshes: Sequence[pw.Mesh], wanted: set[int]) -> list[Solid]:
    """The solids that the `wanted` meshes are part of."""
    solids = [Solid((index,)) for index in wanted if not len(_border(meshes[index].geometry).edges)]
    if len(solids) < len(wanted):
        sheets = {
            index: _Sheet(border, mesh.transform.tobytes(), mesh.flipped)
            for index, mesh in enumerate(meshes)
            if len((border := _border(mesh.geometry)).edges)
        }
        indices = list(sheets)
        joined = (Solid(tuple(indices[i] for i in parts), oriented) for parts, oriented in _join(*sheets.values()))
        solids += [solid for solid in joined if not wanted.isdisjoint(solid.parts)]
    return sorted(solids)


def report_open(meshes: Sequence[pw.Mesh]) -> None:
    """Say that these meshes get no cap, once for each, however many planes and frames cut it."""
    names: dict[str, None] = {}
    for mesh in meshes:
        if mesh.name not in (reported := _border(mesh.geometry).reported):
            reported.add(mesh.name)
            names[repr(mesh.name) if mesh.name else f"a mesh of {len(mesh.geometry.triangles):,} triangles"] = None
    if names:
        logging.getLogger("passwright").warning("not closed, so cut with no cap: %s", ", ".join(names))


def _border(geometry: pw.Geometry) -> _Border:
    if id(geometry) not in _borders:
        _borders[id(geometry)] = _Border(_unmatched_edges(geometry))
        weakref.finalize(geometry, _borders.pop, id(geometry), None)
    return _borders[id(geometry)]


def _unmatched_edges(geometry: pw.Geometry) -> pw.Floats:
    labels = same_labels(geometry.positions)
    start = labels[geometry.triangles]
    end = np.roll(start, -1, axis=1)
    forward, backward = np.sort(start << 32 | end, axis=None), np.sort(end << 32 | start, axis=None)
    if np.array_equal(forward, backward):
        return np.empty((0, 2, 3))
    # The nth copy of an edge is unmatched if fewer than n run the other way.
    copy = np.arange(len(forward)) - forward.searchsorted(forward)
    unmatched = forward[backward.searchsorted(forward) + copy >= backward.searchsorted(forward, "right")]
    vertex = np.empty(len(labels), np.int64)
    vertex[labels] = np.arange(len(labels))
    return geometry.positions[vertex[np.c_[unmatched >> 32, unmatched & 0xFFFFFFFF]]]


@functools.lru_cache(maxsize=4)
def _join(*sheets: _Sheet) -> list[Solid]:
    """The sets of sheets whose borders meet all the way round: a model split by material, or a rounded seam."""
    edges = [sheet.edges() for sheet in sheets]
    owner = np.repeat(np.arange(len(sheets)), [len(own) for own in edges])
    start, end = near_labels(np.concatenate(edges).reshape(-1, 3)).reshape(-1, 2).T
    real = start != end
    owner, direction = owner[real], np.sign(end - start)[real]
    edge = np.unique((np.minimum(start, end) << 32 | np.maximum(start, end))[real], return_inverse=True)[1]

    # A sheet with an edge that meets nothing is open, and so is no help in closing the ones that it touches.
    while (lonely := np.bincount(edge)[edge] == 1).any():
        rest = ~np.isin(owner, owner[lonely])
        owner, direction, edge = owner[rest], direction[rest], edge[rest]

    group = _connected(owner, edge, len(sheets))
    odd = set(group[owner[np.bincount(edge)[edge] % 2 == 1]].tolist())
    unbalanced = set(group[owner[np.bincount(edge, direction)[edge] != 0]].tolist())
    closed = sorted(set(group[owner].tolist()) - odd)
    return [Solid(tuple(np.flatnonzero(group == first).tolist()), first not in unbalanced) for first in closed]


def _connected(owner: Labels, edge: Labels, count: int) -> Labels:
    """For each sheet, the first one that it is linked to through shared edges."""
    group = np.arange(count)
    while True:
        least = np.full(edge.max(initial=0) + 1, count)
        np.minimum.at(least, edge, group[owner])
        if (least[edge] == group[owner]).all():
            return group
        np.minimum.at(group, owner, least[edge])
        group = group[group]
