"""Where the probes of lines and points fall, and the fields in which those differ from triangles."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.ranges import strokes
from passwright_reference.strokes import LEAN

from ...core.types import Floats, Ints
from .mesh_values import lengths, unit
from .probe_tables import DEPTH, NORMAL, OFFSET, WORLD
from .triangles import RangeTriangles


class StrokeProbes:
    """For some candidates, which are all of strokes. Arrays are (probes, candidates, ...)."""

    def __init__(self, geometry: RangeTriangles, candidates: NDArray[Any], table: Floats) -> None:
        assert geometry.strokes is not None
        self._geometry, self._precision, self._table = geometry, geometry.precision, table
        self._places = strokes.place_probes(geometry.strokes, candidates, table[:, OFFSET].copy())
        shares = self._places[..., 0]
        self.weights = np.dstack([1 - shares, shares, 0 * shares])
        self.spheres = self._places[0, :, 2] > 0

    @cached_property
    def outward(self) -> Floats:
        """From the centre of a sphere to its surface, in view space, and otherwise zero."""
        radii, normals = self._places[..., 2:3], self._places[..., 3:]
        outward: Floats = radii * (normals + self._precision.interpolation * self._table[:, None, WORLD])
        return outward

    def sphere_normals(self) -> Floats:
        outward = self._places.compress(self.spheres, axis=1)[..., 3:] @ self._geometry.view.view[:3, :3]
        return unit(outward + 2 * self._precision.interpolation * self._table[:, None, NORMAL])

    def depth(self) -> Floats:
        view = self._geometry.view
        linear = np.clip((self._places[..., 1] - view.near) / (view.far - view.near), 0, 1)
        return view.window_depth(linear) * (1 + self._precision.stored_depth * self._table[:, DEPTH, None])


def facing(geometry: RangeTriangles, primitives: Ints) -> tuple[Floats, Floats]:
    """The normals of lines and discs that have none of their own, not yet unit; and what turning them adds."""
    precision, back = geometry.precision, geometry.view.view[2, :3]
    first, second, _ = geometry.local.take(geometry.indices.take(primitives, axis=0).T, axis=0).astype(np.float64)
    matrices = geometry.by_mesh(lambda mesh: mesh.model[:3, :3]).take(geometry.triangles["mesh"][primitives], axis=0)
    spans, sizes = (np.einsum("nij,nj->ni", f(matrices), f(second - first)) for f in (np.asarray, np.abs))
    along = np.nan_to_num(unit(spans))
    with np.errstate(all="ignore"):
        moved = 2 * precision.interpolation * lengths(sizes) + 4 * precision.vertices.world
        turned = np.where(sizes.any(axis=1), np.minimum(moved / lengths(spans), 2), 0)
    return LEAN * back - along * (along @ back)[:, None], turned
