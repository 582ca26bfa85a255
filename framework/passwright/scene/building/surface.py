"""From arrays as files index them to a `Geometry`, which has one index for all of a vertex's attributes."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core import limits
from ...core.errors import PasswrightError
from ...core.types import Floats, Ints
from ..geometry import Geometry
from ..primitives import INDEX_KEYS
from .distinct import distinct, first_equal, in_use
from .normals import CREASE, crease_normals


def checked_positions(positions: Floats, place: Callable[[int], str], used: Ints | None = None) -> Floats:
    """Refuse a position that can't be drawn. Scanners mark gaps with NaN, so one that isn't `used` may pass."""
    if not positions.size or (positions.min() >= -limits.MAGNITUDE and positions.max() <= limits.MAGNITUDE):
        return positions
    good = np.abs(positions).max(axis=1) <= limits.MAGNITUDE
    bad = np.flatnonzero(~good) if used is None else used[~good[used]]
    if len(bad):
        problem = f"the position {positions[bad[0]].tolist()} must be finite and within ±{limits.MAGNITUDE:g}"
        raise PasswrightError(f"{place(int(bad[0]))}: {problem}")
    return np.where(good[:, None], positions, positions[good.argmax()] if good.any() else 0)


def usable_uvs(uvs: Floats) -> Floats:
    """Exporters write NaN for a face that was never unwrapped."""
    return np.where(np.abs(uvs) <= limits.MAGNITUDE, uvs, 0)


class Surface:
    """Triangles that gain attributes one by one. Positions are finite, and every index is in range."""

    def __init__(self, positions: Floats, triangles: Ints) -> None:
        self.triangles = triangles
        self.arrays: dict[str, NDArray[Any]] = {"positions": positions}
        self.face_arrays: dict[str, NDArray[Any]] = {}  # with a row for each triangle
        self._given = triangles
        self._count = len(positions)

    @classmethod
    def of(cls, geometry: Geometry) -> "Surface":
        """Its triangles, with all its arrays."""
        surface = cls(geometry.positions, geometry.triangles)
        for key, array in geometry.arrays().items():
            if key not in INDEX_KEYS:
                surface.attach(key, array)
        return surface

    def whole(self, geometry: Geometry) -> dict[str, Any]:
        """The arrays of a surface that was made `of` this geometry, with its lines and points again."""
        others = {key: array for key, array in geometry.arrays().items() if key in INDEX_KEYS}
        return others | {"triangles": self.triangles} | self.arrays | self.face_arrays

    def attach(self, key: str, values: NDArray[Any], index: Ints | None = None) -> None:
        """Add an attribute: for each original vertex, or for each corner through `index`, (m, 3).

        A vertex whose corners disagree is copied, and the copies go after the others. A face attribute stays as it is.
        """
        count = len(self.arrays["positions"])
        if key.startswith("face_attributes."):
            self.face_arrays[key] = values
            return
        if index is None and count == self._count:
            self.arrays[key] = values
            return
        vertices, wanted = self.triangles.ravel(), (self._given if index is None else index).ravel()
        chosen = np.zeros(count, np.intp)
        chosen[vertices] = wanted
        odd = np.flatnonzero(chosen.take(vertices) != wanted)
        if len(odd):
            first, copy = distinct([vertices.take(odd), wanted.take(odd)])
            originals = vertices.take(odd[first])
            self.arrays = {k: np.concatenate([v, v.take(originals, axis=0)]) for k, v in self.arrays.items()}
            chosen = np.concatenate([chosen, wanted.take(odd[first])])
            vertices = vertices.astype(np.intp)
            vertices[odd] = count + copy
            self.triangles = vertices.reshape(-1, 3)
        self.arrays[key] = values.take(chosen, axis=0)

    def attach_to_faces(self, key: str, values: NDArray[Any]) -> None:
        """Add an attribute that has a row for each triangle."""
        self.attach(key, values, first_equal(list(values.T)).repeat(3))

    def shade(self, normals: Floats | None = None, index: Ints | None = None, groups: Ints | None = None) -> None:
        """Attach the file's normals, and work out those that are missing, zero or not finite."""
        if not len(self.triangles):
            return
        if normals is None:
            made = crease_normals(self.arrays["positions"], self.triangles, groups)
            if not made.flat:
                self.attach("normals", made.normals, made.corners)
            return
        normals = normals.astype(np.float32, copy=False)
        squares = np.einsum("ij,ij->i", normals, normals)
        sound = (squares > 1e-30) & (squares < 1e30)
        if not sound.all():
            index = self._given if index is None else index
            kept = sound.take(index)
            if not kept.any():
                self.shade(groups=groups)
                return
            if not kept.all():
                made = crease_normals(self.arrays["positions"], self.triangles, groups)
                index = np.where(kept, index, len(normals) + made.corners)
                normals = np.concatenate([normals, made.normals])
        self.attach("normals", normals, index)

    def geometry(self, chosen: Ints | slice = slice(None)) -> Geometry:
        """The `chosen` triangles, with only the vertices that they use."""
        count = len(self.arrays["positions"])
        used, triangles = in_use(self.triangles[chosen], count)
        arrays = self.arrays if len(used) == count else {k: v.take(used, axis=0) for k, v in self.arrays.items()}
        return Geometry(triangles=triangles, **arrays, **{key: rows[chosen] for key, rows in self.face_arrays.items()})


def smoothed(geometry: Geometry, crease: bool | float) -> Geometry:
    """With the normals that a file without any gets: smooth, but for edges sharper than `crease` degrees.

    False leaves it none, so it is shaded flat.
    """
    if not (isinstance(crease, Real | np.bool_) and 0 <= crease <= 180):
        raise PasswrightError(f"smooth = {crease!r}: should be true, false, or degrees from 0 to 180", ("smooth",))
    is_switch = isinstance(crease, bool | np.bool_)
    if not len(geometry.triangles):
        return geometry
    if is_switch and not crease:
        return geometry if geometry.normals is None else geometry.replace(normals=None)
    surface = Surface.of(geometry)
    surface.arrays.pop("normals", None)
    made = crease_normals(geometry.positions, geometry.triangles, crease=CREASE if is_switch else float(crease))
    if not made.flat:
        surface.attach("normals", made.normals, made.corners)
    return Geometry(**surface.whole(geometry), cell_blocks=geometry.cell_blocks)
