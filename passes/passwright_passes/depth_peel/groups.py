"""Dealing a draw's meshes into groups whose members don't overlap on the screen, so that each is few layers deep."""

import itertools
import weakref
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw

from .bounds import screen_bounds

TILE = 8  # samples; as in atlas.glsl
MOST_GROUPS = 64  # a bit of a mask each
MOST_PIECES = 2048  # with more, the draw calls that groups split cost more than they save
FEW_MESHES, FEW_VERTICES = 256, 4096  # so few are projected one by one, for bounds that are tighter than a box's
LEAST_PART, MOST_PARTS = 128, 256  # triangles in a part that is worth a draw call, and the parts of one mesh

GROUPS = pw.Variants("depth_peel.groups", "meshes", "one", "parts")

Tiles = NDArray[np.intp]  # each as row × columns + column
Drawn = int | tuple[int, range]  # a mesh, or a run of its triangles


class Piece(NamedTuple):
    drawn: Drawn
    tiles: tuple[slice, slice]  # the rows and columns that it may cover


Part = tuple[range, pw.Floats]  # triangles, and the corners of their bounding box

_CORNERS = np.array(list(itertools.product((False, True), repeat=3)))
_known_parts: weakref.WeakKeyDictionary[pw.Geometry, list[Part]] = weakref.WeakKeyDictionary()


def find_groups(gpu: "pw.GpuDrawing") -> list[list[Piece]]:
    """Each piece that is in view joins the first group that has room for it. A group is in the order of submission."""
    variant = GROUPS.choose()
    pieces = _pieces(gpu, forced=variant == "parts") if gpu.meshes else []
    if variant == "one" or len(pieces) > MOST_PIECES:
        return [pieces] if pieces else []
    taken = np.zeros([-(-length // TILE) for length in gpu.size[::-1]], np.uint64)
    groups: dict[int, list[Piece]] = {}
    for index, piece in enumerate(pieces):
        mask = int(np.bitwise_or.reduce(taken[piece.tiles], axis=None))
        free = (~mask & mask + 1).bit_length() - 1
        group = free if free < MOST_GROUPS else index % MOST_GROUPS
        taken[piece.tiles] |= np.uint64(1 << group)
        groups.setdefault(group, []).append(piece)
    return list(groups.values())


def _pieces(gpu: "pw.GpuDrawing", *, forced: bool) -> list[Piece]:
    found: list[tuple[Drawn, pw.Floats, pw.Mesh]] = []
    few = len(gpu.meshes) <= FEW_MESHES
    for index, mesh in enumerate(gpu.meshes):
        geometry = mesh.geometry
        if few and not forced and geometry not in _known_parts:
            _known_parts[geometry] = _parts(geometry, LEAST_PART)
        if parts := _parts(geometry, 1) if forced else _known_parts[geometry] if few else []:
            found += [((index, triangles), _in_world(mesh, corners), mesh) for triangles, corners in parts]
        elif few and len(geometry.positions) <= FEW_VERTICES:
            found.append((index, _in_world(mesh, geometry.positions), mesh))
        else:
            found.append((index, mesh.corners, mesh))
    drawn, hulls, meshes = zip(*found, strict=True)
    low, high = (corner[:, :2].clip(0, gpu.size) / TILE for corner in screen_bounds(gpu, hulls, meshes))
    bounds = np.column_stack([np.floor(low), np.ceil(high)]).astype(int).tolist()
    return [
        Piece(each, np.s_[y0:y1, x0:x1])
        for each, (x0, y0, x1, y1) in zip(drawn, bounds, strict=True)
        if x0 < x1 and y0 < y1
    ]


def _in_world(mesh: pw.Mesh, points: pw.Floats) -> pw.Floats:
    return points @ mesh.transform[:3, :3].T + mesh.transform[:3, 3]


def _parts(geometry: pw.Geometry, least: int) -> list[Part]:
    """The solids that were joined end to end to make a mesh, each with vertices of its own; or none."""
    a, b, c = geometry.triangles.T
    before = np.maximum.accumulate(np.maximum(np.maximum(a, b), c))
    after = np.minimum.accumulate(np.minimum(np.minimum(a, b), c)[::-1])[::-1]
    starts = np.append(0, np.flatnonzero(before[:-1] < after[1:]) + 1)
    if not 1 < len(starts) <= min(MOST_PARTS, len(a) // least):
        return []
    low, high = (each.reduceat(geometry.positions, after[starts]) for each in (np.minimum, np.maximum))
    ranges = itertools.starmap(range, itertools.pairwise([*starts.tolist(), len(a)]))
    return list(zip(ranges, np.where(_CORNERS, high[:, None], low[:, None]), strict=True))
