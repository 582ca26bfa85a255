"""Functions of vectors and matrices."""

import functools
import math
import operator
from itertools import product

from ...diagnostics import Rule
from ...ir import Op
from ..dialect import ALWAYS, V120, V140, V150
from ..scalars import Scalar, dot, total
from .table import Vector, componentwise, define


def _length(v: Vector) -> Scalar:
    """Mesa squares even a scalar, which may then underflow or overflow."""
    return dot(v, v).apply(Op.SQRT)


define("length", "float: F")(lambda v: [_length(v)])
define("distance", "float: F, F")(lambda a, b: [_length(list(map(operator.sub, a, b)))])
define("dot", "float: F, F")(lambda a, b: [dot(a, b)])
define("cross", "vec3: vec3, vec3")(lambda a, b: [a[i - 2] * b[i - 1] - b[i - 2] * a[i - 1] for i in range(3)])
define("faceforward", "F: F, F, F")(lambda n, i, reference: [(dot(reference, i) < 0).select(x, -x) for x in n])
define("reflect", "F: F, F")(lambda i, n: [x - 2 * dot(n, i) * y for x, y in zip(i, n, strict=True)])


@define("normalize", "F: F")
def _normalize(v: Vector) -> Vector:
    square = dot(v, v)
    problem, fix = "normalize(v) is undefined for a zero vector", "use v * inversesqrt(max(dot(v, v), 1e-20))"
    if len(v) == 1:
        return [v[0].apply(Op.SIGN).undefined(v[0].zero(), problem, fix, v=v[0])]
    shown = {f"v.{letter}": x for letter, x in zip("xyzw", v, strict=False)}
    scale = square.apply(Op.INVERSE_SQRT).undefined(square.zero(), problem, fix, Rule.DOMAIN, **shown)
    return [x * scale for x in v]


@define("refract", "F: F, F, float")
def _refract(i: Vector, n: Vector, ratio: Vector) -> Vector:
    [eta], cosine = ratio, dot(n, i)
    k = 1 - eta * eta * (1 - cosine * cosine)
    along = eta * cosine + k.max(0).apply(Op.SQRT)
    return [(k < 0).select(0, eta * x - along * y) for x, y in zip(i, n, strict=True)]


def _columns(matrix: Vector) -> list[Vector]:
    size = math.isqrt(len(matrix))
    return [matrix[start : start + size] for start in range(0, len(matrix), size)]


def _minor(columns: list[Vector], column: int, row: int) -> Scalar:
    rest = [cells[:row] + cells[row + 1 :] for number, cells in enumerate(columns) if number != column]
    return -_determinant(rest) if (column + row) % 2 else _determinant(rest)


def _determinant(columns: list[Vector]) -> Scalar:
    if len(columns) == 1:
        return columns[0][0]
    return total(cell * _minor(columns, 0, row) for row, cell in enumerate(columns[0]))


define("determinant", {"float: mat2; float: mat3; float: mat4": V150})(lambda m: [_determinant(_columns(m))])


@define("inverse", {"mat2: mat2; mat3: mat3; mat4: mat4": V140})
def _inverse(matrix: Vector) -> Vector:
    columns = _columns(matrix)
    determinant = _determinant(columns)
    problem, fix = "inverse(m) is undefined for a singular matrix", "test determinant(m) first"
    divisor = determinant.undefined(determinant.zero(), problem, fix, determinant=determinant)
    return [_minor(columns, row, column) / divisor for column, row in product(range(len(columns)), repeat=2)]


def _transpose(rows: int, matrix: Vector) -> Vector:
    return [cell for row in range(rows) for cell in matrix[row::rows]]


for _across, _down in product((2, 3, 4), repeat=2):
    _mat = f"mat{_across}x{_down}"
    componentwise("matrixCompMult", {f"{_mat}: {_mat}, {_mat}": ALWAYS if _across == _down else V120})(operator.mul)
    define("outerProduct", {f"{_mat}: vec{_down}, vec{_across}": V120})(lambda c, r: [x * y for y in r for x in c])
    define("transpose", {f"mat{_down}x{_across}: {_mat}": V120})(functools.partial(_transpose, _down))
