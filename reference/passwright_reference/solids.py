"""Which meshes are solids whose back faces can't be seen from outside.

Being closed is not enough: a closed surface that passes through itself shows its back. But if every face also looks
away from one point, as on any convex solid, the surface bounds a sum of tetrahedra. A ray enters before it leaves.
"""

import numpy as np

from .jit import bare_kernel, inline
from .raster.arrays import Bools, Doubles, Ints
from .raster.triangle_list import TriangleList

_ODD = 0x2545F4914F6CDD1D  # a multiplier that mixes 64 bits well
_MINUS_ZERO = -(2**31)


def find_star_shaped(triangle_list: TriangleList, centres: Doubles) -> Bools:
    """For each mesh: whether it is closed, and runs anticlockwise round its one of `centres`, seen from outside."""
    found = np.empty(len(centres), bool)
    _test_meshes(triangle_list, triangle_list.positions.values.view(np.int32), centres, found)
    return found


@bare_kernel
def _test_meshes(triangle_list: TriangleList, bits: Ints, centres: Doubles, found: Bools) -> None:
    """An edge's hash cancels that of the opposite edge, so a closed mesh's add up to 0. Seams need no welding."""
    values, firsts = triangle_list.positions.values, triangle_list.first_triangle
    for mesh in range(len(found)):
        shift, centre, balance, outward = triangle_list.positions.shift[mesh], centres[mesh], 0, True
        for triangle in range(firsts[mesh], firsts[mesh + 1]):
            corners = triangle_list.triangles[triangle]
            a, b, c = corners[0] + shift, corners[1] + shift, corners[2] + shift
            x, y, z = np.float64(values[a, 0]), np.float64(values[a, 1]), np.float64(values[a, 2])
            ux, uy, uz = values[b, 0] - x, values[b, 1] - y, values[b, 2] - z
            vx, vy, vz = values[c, 0] - x, values[c, 1] - y, values[c, 2] - z
            x, y, z = x - centre[0], y - centre[1], z - centre[2]
            if x * (uy * vz - uz * vy) + y * (uz * vx - ux * vz) + z * (ux * vy - uy * vx) < 0:
                outward = False
                break
            p, q, r = _position_hash(bits, a), _position_hash(bits, b), _position_hash(bits, c)
            balance += _edge_hash(p, q) + _edge_hash(q, r) + _edge_hash(r, p)
        found[mesh] = outward and balance == 0


@inline
def _position_hash(bits: Ints, row: int) -> int:
    total = 1
    for axis in range(3):
        total = _mixed(total + (0 if bits[row, axis] == _MINUS_ZERO else bits[row, axis]))
    return total


@inline
def _edge_hash(start: int, end: int) -> int:
    return _mixed(start * _ODD + end) - _mixed(end * _ODD + start)


@inline
def _mixed(value: int) -> int:
    value = (value ^ value >> 32 & 0xFFFFFFFF) * _ODD
    return (value ^ value >> 29 & 0x7FFFFFFFF) * _ODD
