"""Positions, normals and UVs at fragments."""

from typing import NamedTuple

import numpy as np

from ..jit import bare_kernel, inline
from ..lanes import WIDTH, Lanes, convert, fma, four, load_pixel, maximum, sqrt, store
from .arrays import Doubles, Singles
from .planes import mix, planes_of, samples_of, weights
from .pool import Batch, run_end
from .project import Screen
from .soup import MESH, Attribute


class Field(NamedTuple):
    """A vector that varies over each mesh: an attribute, then a transform."""

    attribute: Attribute  # zero on meshes that lack it
    matrices: Doubles  # (meshes, 4, 4), affine
    is_normal: bool  # made unit length, and the face's on meshes that lack it
    positions: Attribute


def interpolate(screen: Screen, batch: Batch, field: Field) -> Singles:
    """(3, n + WIDTH): a row for each component, which is the layout that numpy is fastest on."""
    vectors = np.empty((3, batch.size + WIDTH), np.float32)
    _interpolate(screen, batch, field, vectors)
    return vectors


@inline
def at_corners(screen: Screen, triangle: int, attribute: Attribute, component: int) -> Lanes:
    """One component of an attribute at a triangle's vertices, as float64 lanes: a, b, c, and a again."""
    corners, values = screen.triangles, attribute.values
    shift = attribute.shift[np.uint32(corners[triangle, MESH])]
    a = values[np.uint64(corners[triangle, 0] + shift), component]
    b = values[np.uint64(corners[triangle, 1] + shift), component]
    return convert(four(a, b, values[np.uint64(corners[triangle, 2] + shift), component], a), np.float64)


@inline
def _turn(u: Lanes, v: Lanes) -> Lanes:
    """The component of a face's normal that is across two axes, at each vertex."""
    component = (u[1] - u[0]) * (v[2] - v[0]) - (v[1] - v[0]) * (u[2] - u[0])
    return four(component, component, component, component)


@inline
def _transformed(matrices: Doubles, row: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    factors = load_pixel(matrices, 4 * row)
    return fma(z, factors[2], fma(y, factors[1], fma(x, factors[0], factors[3])))


@inline
def _at_vertices(screen: Screen, triangle: int, field: Field) -> tuple[Lanes, Lanes, Lanes]:
    mesh = screen.triangles[triangle, MESH]
    given = field.attribute.present[np.uint32(mesh)]
    source = field.attribute if given else field.positions
    x, y = at_corners(screen, triangle, source, 0), at_corners(screen, triangle, source, 1)
    z = at_corners(screen, triangle, source, source.values.shape[1] - 1)
    if not given:
        zero = four(0.0, 0.0, 0.0, 0.0)
        x, y, z = (_turn(y, z), _turn(z, x), _turn(x, y)) if field.is_normal else (zero, zero, zero)
    x, y, z = (
        _transformed(field.matrices, 4 * mesh, x, y, z),
        _transformed(field.matrices, 4 * mesh + 1, x, y, z),
        _transformed(field.matrices, 4 * mesh + 2, x, y, z),
    )
    return _unit(x, y, z) if field.is_normal else (x, y, z)


@inline
def _unit(x: Lanes, y: Lanes, z: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    scale = 1.0 / sqrt(maximum(fma(x, x, fma(y, y, z * z)), 1e-300))
    return x * scale, y * scale, z * scale


@bare_kernel
def _interpolate(screen: Screen, batch: Batch, field: Field, vectors: Singles) -> None:
    start, stride = np.int64(0), vectors.shape[1]
    while start < batch.size:
        triangle = np.int64(np.uint32(batch.triangle[start]))
        xs, ys, zs = _at_vertices(screen, triangle, field)
        planes, stop = planes_of(screen, triangle), run_end(batch, start, triangle, triangle + 1)
        for index in range(start, stop, WIDTH):
            column, row = samples_of(batch, index, screen.width)
            second, third = weights(planes, column, row)
            x, y, z = mix(xs, second, third), mix(ys, second, third), mix(zs, second, third)
            if field.is_normal:
                x, y, z = _unit(x, y, z)
            store(vectors, index, x)
            store(vectors, index + stride, y)
            store(vectors, index + 2 * stride, z)
        start = stop
