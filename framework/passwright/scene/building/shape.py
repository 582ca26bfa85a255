"""One object of another library, in the form that they all can be put in."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import PasswrightError
from ...core.types import Ints
from ..arrays import checked_attribute
from ..geometry import Geometry
from ..primitives import INDEX_KEYS
from .cells import lines_or_points
from .normals import CREASE
from .surface import Surface, checked_positions

Fields = dict[str, Any]  # of a `Mesh`


@dataclass
class ForeignShape:
    """Its arrays have a `Geometry`'s keys. The object's cells, such as polygons, may each make several primitives."""

    arrays: dict[str, Any]  # for each vertex
    primitives: dict[str, tuple[Ints, Ints]]  # "triangles", "lines" and "points", each with the cell that it is from
    of_cells: dict[str, NDArray[Any]] = field(default_factory=dict)  # "colors", in linear RGBA, and "attributes.NAME"

    def geometries(self, given: Fields) -> list[Geometry]:
        """One for each kind of primitive. The arrays that are `given` win."""
        own, of_cells = dict(self.arrays), dict(self.of_cells)
        indices = {key: rows for key, (rows, _) in self.primitives.items()}
        if given.keys() & {"positions", *INDEX_KEYS}:
            own = {key: array for key, array in own.items() if not key.startswith("attributes.")}
        if given.keys() & set(INDEX_KEYS):
            indices, of_cells = {}, {}
        used = np.concatenate([np.zeros(0, int), *(rows.ravel() for rows in indices.values())])
        if len(used) and used.min() >= 0 and used.max() < len(own["positions"]):
            own["positions"] = checked_positions(own["positions"], lambda row: f"vertex {row}", used)
        normals = own.pop("normals", None)  # which may be zero
        whole = Geometry(**own | indices | given)
        arrays = {key: array for key, array in whole.arrays().items() if key not in INDEX_KEYS}
        normals = arrays.pop("normals", normals)
        of_cells = {key: rows for key, rows in of_cells.items() if key not in arrays}
        found = []
        if len(whole.triangles):
            surface = Surface(arrays["positions"], whole.triangles)
            for key, array in arrays.items():
                surface.attach(key, array)
            for key, rows in of_cells.items():
                rows = rows[self.primitives["triangles"][1]]
                if key == "colors":
                    surface.attach_to_faces(key, rows)
                else:
                    surface.face_arrays.setdefault(f"face_{key}", rows)
            surface.shade(normals if normals is None or "normals" in given else _fitting(normals, whole))
            found.append(surface.geometry())
        arrays = {key: array for key, array in arrays.items() if not key.startswith("face_")}
        arrays |= {} if normals is None else {"normals": normals}
        for key, cells in ("lines", whole.lines), ("points", whole.points[:, None]):
            if len(cells):
                found.append(lines_or_points(cells, arrays, of_cells, self.primitives[key][1] if of_cells else None))
        return found


def _fitting(normals: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    """With zero, which is worked out afresh, for each normal that is a crease's angle or more from one of its faces.

    An object has one normal for each point, even on a sharp edge, where it would smear the shading of every face.
    """
    faces, fitting = geometry.face_normals(), np.array(normals, np.float32)
    least = math.cos(math.radians(CREASE)) * np.sqrt(np.einsum("ij,ij->i", fitting, fitting))
    has_area, astray = faces.any(axis=1), np.zeros(len(fitting), bool)
    for corner in geometry.triangles.T:
        along = np.einsum("ij,ij->i", fitting.take(corner, axis=0), faces)
        astray[corner[has_area & (along <= least.take(corner))]] = True
    fitting[astray] = 0
    return fitting


def attributes(named: Mapping[str, Any], count: int) -> dict[str, NDArray[Any]]:
    """Those that are 1 to 4 numbers for each of `count` rows."""
    fitting = [(count,), *((count, width) for width in range(1, 5))]
    return {
        f"attributes.{name}": checked_attribute(array, f"attributes.{name}", count)
        for name, array in named.items()
        if hasattr(array, "dtype") and array.dtype.kind in "biuf" and array.shape in fitting
        if name and str(name).isprintable()
    }


def require_no_arrays(given: Fields) -> None:
    for key in given:
        raise PasswrightError(f"{key} doesn't go with an object of several parts; put it on each part", (key,))
