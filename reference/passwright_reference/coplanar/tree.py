"""A bounding volume hierarchy with WIDTH children to a node, built by sorting triangles along a Morton curve."""

from typing import NamedTuple

import numpy as np

from .. import threads
from ..jit import bare_kernel, inline
from ..lanes import WIDTH
from ..raster.arrays import Doubles, Longs, Singles
from ..raster.triangle_list import MESH, TriangleList

Point = tuple[float, float, float]

NORMAL = 3  # the row of a leaf that follows the three corners
LOW, HIGH = 0, 1
PIECE = 2**12  # leaves for one thread to take at a time
CELL_BITS, INDEX_BITS = 11, 29  # of a sort key: for each axis, and for the triangle's number
LARGE = 1 / 8  # the side from which a triangle is kept out of the leaves of small ones, whose boxes it would blow up
#: Each cell's bits, three places apart.
_SPREAD = np.sum([(np.arange(2**CELL_BITS) >> bit & 1) << 3 * bit for bit in range(CELL_BITS)], axis=0)


class Tree(NamedTuple):
    """Entry i of one level of `boxes` is the box round group i of the level below, or else round leaf i."""

    order: Longs  # the triangles' numbers, leaf by leaf
    leaves: Singles  # (leaves, 4, 3, WIDTH): corners and unit normals, which are zero with no area or no triangle
    boxes: Singles  # (groups, 2, 3, WIDTH)
    levels: Longs  # the first group of each, from the leaves up. The last level has one group

    def centres(self) -> Singles:
        """Of each triangle, by its number."""
        centres = np.empty((len(self.order), 3), np.float32)
        centres[self.order] = self.leaves[:, :NORMAL].mean(axis=1).swapaxes(1, 2).reshape(-1, 3)[: len(centres)]
        return centres


def build_tree(triangle_list: TriangleList, models: Doubles) -> Tree:
    """`models` are (meshes, 3, 4), and take every mesh into the cube ±1."""
    count = len(triangle_list.triangles)
    order = np.empty(count, np.int64)
    threads.each(
        lambda part: _sort_keys(triangle_list, models, part.start, part.stop, order),
        threads.pieces(count, PIECE * WIDTH),
    )
    order.sort()
    order &= 2**INDEX_BITS - 1
    leaves = np.empty((-(-count // WIDTH), 4, 3, WIDTH), np.float32)
    boxes = np.empty((len(leaves), 2, 3), np.float32)
    threads.each(
        lambda part: _fill_leaves(triangle_list, models, order, part.start, part.stop, leaves, boxes),
        threads.pieces(len(leaves), PIECE),
    )
    levels = [_grouped(boxes)]
    while len(below := levels[-1]) > 1:
        levels.append(_grouped(np.stack([below[:, LOW].min(axis=-1), below[:, HIGH].max(axis=-1)], axis=1)))
    firsts = np.cumsum([0, *map(len, levels[:-1])], dtype=np.int64)
    return Tree(order, leaves, np.ascontiguousarray(np.concatenate(levels)), firsts)


def _grouped(boxes: Singles) -> Singles:
    """The last group is filled up with boxes that hold nothing."""
    empty = np.tile(np.array([[np.inf], [-np.inf]], np.float32), (-len(boxes) % WIDTH, 1, 3))
    return np.moveaxis(np.concatenate([boxes, empty]).reshape(-1, WIDTH, 2, 3), 1, -1).copy()


@inline
def _corner(triangle_list: TriangleList, models: Doubles, triangle: int, corner: int) -> Point:
    mesh, values = triangle_list.triangles[triangle, MESH], triangle_list.positions.values
    row, m = triangle_list.triangles[triangle, corner] + triangle_list.positions.shift[mesh], models[mesh]
    x, y, z = values[row, 0], values[row, 1], values[row, 2]
    return (
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3],
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3],
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3],
    )


@inline
def _corners(triangle_list: TriangleList, models: Doubles, triangle: int) -> tuple[Point, Point, Point]:
    return (
        _corner(triangle_list, models, triangle, 0),
        _corner(triangle_list, models, triangle, 1),
        _corner(triangle_list, models, triangle, 2),
    )


@bare_kernel
def _sort_keys(triangle_list: TriangleList, models: Doubles, start: int, stop: int, keys: Longs) -> None:
    for triangle in range(start, stop):
        (a, b, c), code, side = _corners(triangle_list, models, triangle), 0, 0.0
        for axis in range(3):
            low, high = min(a[axis], b[axis], c[axis]), max(a[axis], b[axis], c[axis])
            cell = min(max((low + high + 2) * 2 ** (CELL_BITS - 2), 0.0), 2**CELL_BITS - 1.0)
            code, side = code | _SPREAD[int(cell)] << axis, max(side, high - low)
        keys[triangle] = (int(side < LARGE) << 3 * CELL_BITS | code) << INDEX_BITS | triangle


@bare_kernel
def _fill_leaves(
    triangle_list: TriangleList, models: Doubles, order: Longs, start: int, stop: int, leaves: Singles, boxes: Singles
) -> None:
    for leaf in range(start, stop):
        low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
        for lane in range(WIDTH):
            place = leaf * WIDTH + lane
            a, b, c = _corners(triangle_list, models, order[min(place, len(order) - 1)])
            ux, uy, uz, vx, vy, vz = b[0] - a[0], b[1] - a[1], b[2] - a[2], c[0] - a[0], c[1] - a[1], c[2] - a[2]
            normal = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
            length = np.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2)
            scale = 1 / length if length > 0 and place < len(order) else 0.0
            for axis in range(3):
                leaves[leaf, 0, axis, lane], leaves[leaf, 1, axis, lane] = a[axis], b[axis]
                leaves[leaf, 2, axis, lane], leaves[leaf, NORMAL, axis, lane] = c[axis], normal[axis] * scale
            low = min(low[0], a[0], b[0], c[0]), min(low[1], a[1], b[1], c[1]), min(low[2], a[2], b[2], c[2])
            high = max(high[0], a[0], b[0], c[0]), max(high[1], a[1], b[1], c[1]), max(high[2], a[2], b[2], c[2])
        for axis in range(3):
            boxes[leaf, LOW, axis], boxes[leaf, HIGH, axis] = low[axis], high[axis]
