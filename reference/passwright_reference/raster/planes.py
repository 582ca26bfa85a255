"""Perspective-correct barycentric weights, straight from homogeneous coordinates (Olano and Greer, 1997).

With each vertex as the vector (x, y, w), a vertex's weight at the sample s = (x, y, 1) is proportional to the
triple product of s and the other two. That holds for vertices behind the eye too. The vertices are not snapped
here, so triangles in one plane agree on its depth, whatever their corners.
"""

from typing import NamedTuple

import numpy as np

from ..jit import inline
from ..lanes import Lanes, convert, cross, floor, fma, load, load_pixel, maximum, minimum, where
from .pool import Batch
from .project import Screen

# Snapping lets in samples just outside a triangle. Further out than this, it is a sliver: don't extrapolate.
OVERHANG = 0.125


class Planes(NamedTuple):
    """Linear functions of the sample, each as lanes (per x, per y, unused, constant)."""

    second: Lanes  # the second vertex's weight, times `total`
    third: Lanes
    total: Lanes
    depth: Lanes


@inline
def planes_of(screen: Screen, triangle: int) -> Planes:
    a = load_pixel(screen.points, 4 * screen.triangles[triangle, 0])
    ab = load_pixel(screen.points, 4 * screen.triangles[triangle, 1]) - a
    ac = load_pixel(screen.points, 4 * screen.triangles[triangle, 2]) - a
    second, third, total = cross(ac, a), cross(a, ab), cross(ab, ac)
    terms = total * a
    depth = fma(third, ac[2], fma(second, ab[2], total * a[2])) / (terms[0] + terms[1] + terms[3])
    return Planes(second, third, total, depth)


@inline
def evaluate(plane: Lanes, x: Lanes, y: Lanes) -> Lanes:
    return fma(x, plane[0], fma(y, plane[1], plane[3]))


@inline
def samples_of(batch: Batch, index: int, width: int) -> tuple[Lanes, Lanes]:
    """The x and y of the fragments from `index` on."""
    pixel = convert(load(batch.pixel, index), np.float64)
    row = floor((pixel + 0.5) * (1 / width))
    return pixel - row * width, row + batch.top


@inline
def extrapolated(planes: Planes, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """The second and third vertices' weights anywhere."""
    scale = 1.0 / evaluate(planes.total, x, y)
    return evaluate(planes.second, x, y) * scale, evaluate(planes.third, x, y) * scale


@inline
def weights(planes: Planes, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """The same at samples that the triangle covers. They are always finite."""
    second, third = extrapolated(planes, x, y)
    close = (second >= -OVERHANG) & (third >= -OVERHANG) & (second + third <= 1 + OVERHANG)
    second = where(close, second, minimum(maximum(second, 0.0), 1.0))
    return second, where(close, third, minimum(maximum(third, 0.0), 1.0 - second))


@inline
def mix(values: Lanes, second: Lanes, third: Lanes) -> Lanes:
    """Interpolate three vertices' values. If they are equal, the result is exactly that."""
    return fma(third, values[2] - values[0], fma(second, values[1] - values[0], values[0]))
