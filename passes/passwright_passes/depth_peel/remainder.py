"""What of a group has to be drawn again, as the tiles that have more fragments grow fewer.

Most of a concave mesh is one front face and one back face deep. A software driver takes as long over a triangle whose
fragments are all discarded as over any other, so there only the triangles over deeper tiles are drawn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw

from .bounds import triangle_bounds
from .groups import MOST_PIECES, TILE, Drawn, Piece, Tiles

TILE_COST, LEAST_COST = 8, 1024  # in triangles: of drawing over one tile, and of a piece that is worth culling

REDRAW = pw.Variants("depth_peel.redraw", "by size", "pieces", "triangles")

Indices = NDArray[np.intp]
Chosen = tuple[int, Indices]  # a mesh, and some of its triangles


class Rectangles(NamedTuple):
    """The tiles that each of some pieces or triangles may cover."""

    numbers: Indices
    corners: Indices  # (4, n) places in a summed-area table: two opposite corners, then the other two

    def over(self, table: NDArray[np.int32]) -> "Rectangles":
        a, b, c, d = table.take(self.corners)
        kept = np.flatnonzero(a + b > c + d)
        return Rectangles(self.numbers.take(kept), self.corners.take(kept, axis=1))


class Remainder:
    """Each call's tiles are among those of the call before."""

    def __init__(self, gpu: "pw.GpuDrawing", group: list[Piece], grid: tuple[int, int]) -> None:
        self._gpu, self._group, self._grid = gpu, group, grid
        bounds = [(columns.start, rows.start, columns.stop, rows.stop) for _, (rows, columns) in group]
        self._pieces = self._rectangles(range(len(group)), *np.array(bounds, np.intp).T)
        self._triangles: dict[int, Rectangles] = {}  # by piece

    def pieces_over(self, tiles: Tiles) -> list[Drawn]:
        return [self._group[number].drawn for number in self._pieces_over(self._summed_areas(tiles))]

    def triangles_over(self, tiles: Tiles) -> list[Drawn | Chosen]:
        """Likewise, with only some triangles of the pieces for which that pays."""
        table, variant = self._summed_areas(tiles), REDRAW.choose()
        if variant == "pieces" or (variant == "by size" and not self._gpu.software):
            return [self._group[number].drawn for number in self._pieces_over(table)]
        least = LEAST_COST if variant == "by size" else 0
        return [self._culled(number, table, least) for number in self._pieces_over(table)]

    def _pieces_over(self, table: NDArray[np.int32]) -> list[int]:
        if len(self._group) <= MOST_PIECES:
            self._pieces = self._pieces.over(table)
        return self._pieces.numbers.tolist()  # type: ignore[no-any-return]

    def _culled(self, number: int, table: NDArray[np.int32], least: int) -> Drawn | Chosen:
        gpu, (drawn, (rows, columns)) = self._gpu, self._group[number]
        index, run = (drawn, range(len(gpu.meshes[drawn].geometry.triangles))) if isinstance(drawn, int) else drawn
        if number not in self._triangles:
            if not run or len(run) + TILE_COST * (rows.stop - rows.start) * (columns.stop - columns.start) < least:
                return drawn
            low, high = (corner.clip(0, gpu.size).T / TILE for corner in triangle_bounds(gpu, gpu.meshes[index], run))
            self._triangles[number] = self._rectangles(run, *low.astype(np.intp), *np.ceil(high).astype(np.intp))
        left = self._triangles[number] = self._triangles[number].over(table)
        return index, left.numbers

    def _rectangles(self, numbers: range, x0: Indices, y0: Indices, x1: Indices, y1: Indices) -> Rectangles:
        bottom, top = y0 * (self._grid[1] + 1), y1 * (self._grid[1] + 1)
        corners = np.array([bottom + x0, top + x1, bottom + x1, top + x0])
        return Rectangles(np.arange(numbers.start, numbers.stop), corners)

    def _summed_areas(self, tiles: Tiles) -> NDArray[np.int32]:
        """How many of the tiles lie below and to the left of each corner of the grid."""
        rows, columns = np.divmod(tiles, self._grid[1])
        table = np.zeros((self._grid[0] + 1, self._grid[1] + 1), np.int32)
        table[rows + 1, columns + 1] = 1
        return table.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
