"""The solid cells of PyVista's grids."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ...core.types import Ints
from ..cell_block import AXES, CellBlock
from ..geometry import Geometry

_TETRAHEDRON = 10
#: By VTK's type, a cell's points as the corners of a hexahedron: a tetrahedron, voxel, hexahedron, wedge and pyramid.
_AS_HEXAHEDRON = {
    _TETRAHEDRON: (0, 1, 2, 2, 3, 3, 3, 3),
    11: (0, 1, 3, 2, 4, 5, 7, 6),
    12: (0, 1, 2, 3, 4, 5, 6, 7),
    13: (0, 1, 2, 2, 3, 4, 5, 5),
    14: (0, 1, 2, 3, 4, 4, 4, 4),
}
#: The types that have no volume: empty cells, points, lines and faces, of any order.
_FLAT = (*range(10), 21, 22, 23, 28, 30, 34, 35, 36, 68, 69, 70, 75, 76, 77)
_GHOSTS = "vtkGhostType"
_UNSEEN = 1 | 32  # its flags for a cell that another piece owns, and for a hidden one


def with_cells(surface: Geometry, dataset: Any) -> Geometry:
    """With the data set's cells, if it has solid ones, and they have values that its `surface` has."""
    of_points, of_cells = surface.attributes, surface.face_attributes
    if not (len(surface.triangles) and (of_points or of_cells)) or min(getattr(dataset, "dimensions", [2])) < 2:
        return surface
    return surface.replace(cell_blocks=_blocks(dataset, of_points, of_cells))


def _blocks(dataset: Any, of_points: Collection[str], of_cells: Collection[str]) -> list[CellBlock]:
    def block(grid: Any, cells: Ints | slice, **shape: Any) -> CellBlock:
        attributes = {name: grid.point_data[name] for name in of_points}
        cell_attributes = {name: np.asarray(grid.cell_data[name])[cells] for name in of_cells}
        return CellBlock(**shape, attributes=attributes, cell_attributes=cell_attributes)

    def listed(grid: Any) -> list[CellBlock]:
        cells, corners = _linear_cells(grid)
        return [block(grid, cells, positions=grid.points, corners=corners)] if len(cells) else []

    is_lattice = hasattr(dataset, "spacing") or hasattr(dataset, "GetXCoordinates")
    if is_lattice and _GHOSTS not in dataset.cell_data and _GHOSTS not in dataset.point_data:
        return [block(dataset, slice(None), **_axes(dataset))]
    grid = dataset if hasattr(dataset, "celltypes") else dataset.cast_to_unstructured_grid()
    # Polyhedra and curved cells are left to VTK, which splits them into tetrahedra.
    others = np.flatnonzero(~np.isin(grid.celltypes, [*_FLAT, *_AS_HEXAHEDRON]))
    return listed(grid) + (listed(grid.extract_cells(others).triangulate()) if len(others) else [])


def _axes(lattice: Any) -> dict[str, Any]:
    """From the points along three edges, which have its origin, spacing and direction worked in."""
    strides = np.cumprod([1, *lattice.dimensions[:2]]).tolist()
    x, y, z = (
        np.array([lattice.GetPoint(step * stride) for step in range(count)])
        for count, stride in zip(lattice.dimensions, strides, strict=True)
    )
    return dict(zip(AXES, (x, y - x[0], z - x[0]), strict=True))


def _linear_cells(grid: Any) -> tuple[Ints, Any]:
    """The indices of those that are shown, and their corners."""
    types, points = np.asarray(grid.celltypes), np.asarray(grid.cell_connectivity)
    shown = np.isin(types, list(_AS_HEXAHEDRON))
    if _GHOSTS in grid.cell_data:
        shown &= np.asarray(grid.cell_data[_GHOSTS]) & _UNSEEN == 0
    cells = np.flatnonzero(shown)
    types, starts = types[cells], np.asarray(grid.cell_offsets if hasattr(grid, "cell_offsets") else grid.offset)[cells]
    kinds = np.flatnonzero(np.bincount(types)).tolist()
    orders = {_TETRAHEDRON: (0, 1, 2, 3)} if kinds == [_TETRAHEDRON] else _AS_HEXAHEDRON
    if len(kinds) == 1 and len(cells) == len(shown):  # which is usual, and much faster
        return cells, points.astype(np.int32).reshape(len(cells), -1).take(orders[kinds[0]], axis=1)
    corners = np.empty((len(cells), len(orders[_TETRAHEDRON])), np.int32)
    for kind in kinds:
        corners[types == kind] = points[starts[types == kind, None] + orders[kind]]
    return cells, corners
