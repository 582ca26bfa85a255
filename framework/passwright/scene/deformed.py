"""Geometry as vertex passes leave it."""

import functools
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import sealed
from ..core.caches import IdentityCache
from ..core.types import Floats
from .arrays import VERTEX_ARRAYS, DeviceArray
from .building.distinct import in_use
from .geometry import DISTANT, Geometry

_SHARED = "triangles", "lines", "points", "_named"
_USED = IdentityCache()  # the vertices that each geometry's primitives use


class DeformedGeometry(Geometry):
    """A new one may be made for each frame. So it shares the arrays that didn't change, and validates none again."""

    rest: Geometry  # as the scene has it
    _exact: Callable[[], Floats]

    @classmethod
    def of(cls, before: Geometry, **arrays: NDArray[Any] | None) -> Self:
        """`before`, with other arrays than its positions, which must be valid."""
        made = cls.__new__(cls)
        kept = {key: vars(before)[key] for key in (*_SHARED, *VERTEX_ARRAYS, *before._named)}
        changed = {key: None if array is None else _sealed(array) for key, array in arrays.items()}
        rest = before.rest if isinstance(before, DeformedGeometry) else before
        vars(made).update(kept | changed, rest=rest, cell_blocks=before.cell_blocks, _exact=lambda: before.positions)
        vars(made).update({name: getattr(before, name) for name in ("local", "origin", "bounds", "middle", "rounding")})
        return made

    def place(self, exact: Callable[[], Floats], single: NDArray[np.float32] | None) -> None:
        """While it is being made: its positions in float32, if that will do to draw them, and on demand `exact`."""
        values = vars(self)
        for name in "local", "origin", "bounds", "middle", "rounding":
            del values[name]
        values.update(_exact=exact, cell_blocks=())  # vertex passes move only the surface
        if single is not None:
            bounds = self.bounds_of(single)
            if np.abs(bounds.mean(axis=0)).max() <= DISTANT * np.ptp(bounds, axis=0).max():
                values.update(local=_sealed(single), origin=sealed(np.zeros(3)), bounds=sealed(bounds))

    def bounds_of(self, points: Floats) -> Floats:
        """The box round those of `points`, which has a row for each vertex, that are in use."""
        used = _USED.get((self.rest,), None, lambda: in_use(self.rest.primitives, len(points))[0])
        axes = np.ascontiguousarray((points if len(used) == len(points) else points[used]).T)
        return np.array([axes.min(axis=1), axes.max(axis=1)], np.float64)

    @cached_property
    def positions(self) -> NDArray[np.float64]:  # type: ignore[override]
        return _sealed(self._exact())

    @cached_property
    def bounds(self) -> Floats:
        return sealed(self.bounds_of(self.positions))

    def arrays(self) -> dict[str, Any]:
        return {"positions": self.positions} | super().arrays()

    def device_array(self, key: str) -> DeviceArray | None:
        name = key.removeprefix("uvs:")
        unchanged = name not in ("face_normals", "tangents") and vars(self).get(name) is vars(self.rest).get(name)
        return self.rest.device_array(key) if unchanged else super().device_array(key)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as a plain geometry."""
        return functools.partial(Geometry, **self.arrays(), cell_blocks=self.cell_blocks), ()

    def __copy__(self) -> Self:
        other = type(self).__new__(type(self))
        vars(other).update(vars(self))
        return other


def _sealed(array: NDArray[Any]) -> NDArray[Any]:
    """An array that is sealed already keeps its identity, by which devices know it."""
    return sealed(np.ascontiguousarray(array)) if array.flags.writeable or not array.flags.c_contiguous else array
