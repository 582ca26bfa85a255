"""Where a plane meets the cells that fill a mesh, as tiles that have the cells' values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from manifold3d import CrossSection

import passwright as pw

from ..caching import kept_with
from .contours import contours
from .crossing import Chart
from .nesting import bodies
from .plane import Plane
from .tiles import Tiles, between
from .values import Values
from .weld import Labels, mix, sums

#: By a cell's number of corners, its faces, all wound one way. A triangle repeats a corner.
FACES = {
    4: np.array([[0, 2, 1, 1], [0, 1, 3, 3], [1, 2, 3, 3], [2, 0, 3, 3]]),
    8: np.array([[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]),
}
FLAT = 2.0**-15  # of its size: a face that is warped less leaves no gap that a cap's overhang doesn't cover


class Slice(NamedTuple):
    """A block's cross-section. The tiles' values are its `attributes` side by side, and their sources are its cells."""

    block: pw.CellBlock
    tiles: Tiles
    region: CrossSection  # all that the tiles cover

    def values(self, rows: pw.Floats, cells: Labels) -> Values:
        """For some of the tiles' rows and the cells of triangles made from those."""
        widths = {name: array[0].size for name, array in self.block.attributes.items()}
        columns = np.split(rows, 2 + np.cumsum([0, *widths.values()]), axis=1)[1:-1]
        return {
            "attributes": dict(zip(widths, columns, strict=True)),
            "face_attributes": {name: array[cells] for name, array in self.block.cell_attributes.items()},
        }


def slice_block(
    mesh: pw.Mesh, block: pw.CellBlock, chart: Chart, within: Sequence[Plane]
) -> tuple[Slice, CrossSection] | None:
    """On the kept side of every plane of `within`; and the part of it that is solid on both sides of the plane."""
    linear, shift = chart.from_mesh(mesh)
    heights = block.along(linear[2]) + shift[2]
    slack = chart.plane.slack(mesh.world_error)
    level = (heights >= -slack) & (heights <= slack)
    heights[level] = 0

    def tiled(heights: pw.Floats) -> Slice | None:
        tiles = _fans(mesh.geometry, block, heights, linear[:2], shift[:2])
        for plane in within:
            above = (chart.origin - plane.point) @ plane.normal + tiles.rows[:, :2] @ (chart.axes[:2] @ plane.normal)
            tiles = tiles.clipped(np.where(np.abs(above) > plane.slack(mesh.world_error), above, 0))
        return Slice(block, tiles, bodies([contours(tiles.border(), 0, False)])[0]) if len(tiles.rows) else None

    if not (kept := tiled(heights)):
        return None
    if not level.any():
        return kept, kept.region
    removed = tiled(-heights)  # a face of the mesh that lies in the plane is drawn itself
    return (kept, kept.region ^ removed.region) if removed else None


def _fans(surface: pw.Geometry, block: pw.CellBlock, heights: pw.Floats, linear: pw.Floats, shift: pw.Floats) -> Tiles:
    """Each face of a cell meets the plane in a segment, which makes a triangle with the middle of the cell's section.

    So neighbours agree along their border, and unlike a split into tetrahedra it favours no diagonal.
    """
    beyond = heights > 0
    cells, corners = block.straddling(beyond)
    faces = corners[:, FACES[corners.shape[1]]]
    crossed = beyond[faces].sum(axis=2) % 4 > 0
    faces, cell = faces[crossed], crossed.nonzero()[0]
    faces, face = _unfolded(surface, block, faces, beyond[faces])
    here, following = beyond[faces], np.roll(faces, -1, axis=1)
    enters, leaves = ~here & beyond[following], here & ~beyond[following]
    near, far = np.c_[faces[enters], following[leaves]], np.c_[following[enters], faces[leaves]]
    # A segment has no length if the plane only touches a corner, or if the face has collapsed to an edge.
    real = (near[:, 0] != near[:, 1]) | ((far[:, 0] != far[:, 1]) & (heights[near[:, 0]] != 0))
    near, far, cell = near[real].ravel(), far[real].ravel(), cell[face[enters.any(axis=1)]][real]

    def rows_of(points: Labels) -> pw.Floats:
        places = block.positions_of(points) @ linear.T + shift
        return np.column_stack([places, *(array[points] for array in block.attributes.values())])

    ends = between(rows_of(near), rows_of(far), heights[near] / (heights[near] - heights[far]))
    middles = (sums(cell.repeat(2), ends, len(cells))[cell].T / (2 * np.bincount(cell)[cell])).T
    fans = np.stack([middles, ends[::2], ends[1::2]], axis=1)
    (ax, ay), (bx, by) = (fans[:, 1:, :2] - fans[:, :1, :2]).transpose(1, 2, 0)
    areas = np.bincount(cell, ax * by - ay * bx)[cell]
    fans[areas < 0] = fans[areas < 0, ::-1]
    real = (areas != 0) & (np.bincount(cell)[cell] > 2)
    return Tiles.of(fans[real], cells[cell[real]])


def _unfolded(surface: pw.Geometry, block: pw.CellBlock, faces: Labels, beyond: Any) -> tuple[Labels, Labels]:
    """The faces, with each quad that is warped or crossed twice as two triangles; and which face each came from."""
    a, b, c, d = block.positions_of(faces).swapaxes(0, 1)
    normal, size = np.cross(c - a, d - b), np.linalg.norm(c - a, axis=1) + np.linalg.norm(d - b, axis=1)
    warped = np.abs(((b - a) * normal).sum(axis=1)) > FLAT * size * np.linalg.norm(normal, axis=1)
    split = warped | (beyond != np.roll(beyond, 1, axis=1)).all(axis=1)
    whole, split = np.flatnonzero(~split), np.flatnonzero(split)
    if not len(split):
        return faces, whole
    # A cap must meet the wall, so an outer face folds as the surface does. The two cells of an inner one just agree.
    first, second = (_is_edge(surface, start[split], end[split]) for start, end in ((a, c), (b, d)))
    turned = np.where(first != second, second, faces[split].argmin(axis=1) % 2)
    quads = np.where(turned[:, None], np.roll(faces[split], 1, axis=1), faces[split])
    return np.r_[faces[whole], quads[:, [0, 1, 2, 2]], quads[:, [0, 2, 3, 3]]], np.r_[whole, split, split]


def _is_edge(surface: pw.Geometry, start: pw.Floats, end: pw.Floats) -> Any:
    if _is_edge not in (kept := kept_with(surface)):
        corners = _hashes(surface.positions)[surface.triangles]
        kept[_is_edge] = np.sort(corners + np.roll(corners, 1, axis=1), axis=None)
    edges, wanted = kept[_is_edge], _hashes(start) + _hashes(end)
    return edges.take(edges.searchsorted(wanted), mode="clip") == wanted


def _hashes(points: pw.Floats) -> Any:
    """Of their float32 form, to which a library may have rounded the surface."""
    x, y, z = (points.astype(np.float32) + 0).view(np.uint32).astype(np.uint64).T
    return mix(mix(x << np.uint64(32) | y) ^ z)
