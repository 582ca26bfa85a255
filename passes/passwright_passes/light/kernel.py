"""The CPU's fast path: one sweep over the fragments, where the reference makes twenty."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passwright_reference.jit import bare_kernel, inline
from passwright_reference.lanes import WIDTH, Lanes, fma, load_within, maximum, splat, store_within, where

Row = NDArray[np.floating[Any]]
Rows = tuple[Row, Row, Row]


class Surface(NamedTuple):
    """The fragments, with a row for each component."""

    color: Rows
    emission: Rows
    view_normal: Rows
    normal: Rows
    front: NDArray[np.int8]
    lit: NDArray[np.int8]


class Lighting(NamedTuple):
    ambient: float
    wrap: float  # what the headlight's off-axis lamp gives to a face that is edge-on to it
    off_axis: Row  # (3,), toward that lamp, and as long as it is strong
    axis: float  # the strength of the broad lamp on the camera's axis
    beam: float  # and of the narrow one
    directions: Row  # (lights, 3), unit
    colors: Row  # (lights, 3)


@inline
def _facing(normal: Rows, i: int, side: Lanes, toward: Any, wrap: float) -> Lanes:
    x, y, z = load_within(normal[0], i), load_within(normal[1], i), load_within(normal[2], i)
    return maximum(fma(x, toward[0], fma(y, toward[1], z * toward[2])) * side + wrap, 0.0)


@bare_kernel
def illuminate(surface: Surface, lighting: Lighting) -> None:
    for i in range(0, len(surface.lit), WIDTH):
        side = where(load_within(surface.front, i) != 0, 1.0, splat(np.float32(-1)))
        z = load_within(surface.view_normal[2], i)
        fourth = (z * z) * (z * z)
        red = _facing(surface.view_normal, i, side, lighting.off_axis, lighting.wrap) + lighting.ambient
        red = green = blue = fma(maximum(z, 0.0 - z), lighting.axis, fma(fourth * fourth, lighting.beam, red))
        for light in range(len(lighting.directions)):
            amount, tint = _facing(surface.normal, i, side, lighting.directions[light], 0.0), lighting.colors[light]
            red, green, blue = fma(amount, tint[0], red), fma(amount, tint[1], green), fma(amount, tint[2], blue)
        lit = load_within(surface.lit, i) != 0
        _receive(surface.color[0], surface.emission[0], i, red, lit)
        _receive(surface.color[1], surface.emission[1], i, green, lit)
        _receive(surface.color[2], surface.emission[2], i, blue, lit)


@inline
def _receive(color: Row, emission: Row, i: int, received: Lanes, lit: Lanes) -> None:
    own = load_within(color, i)
    store_within(color, i, where(lit, fma(own, received, load_within(emission, i)), own))
