"""The cells that fill a solid, with their values. Nothing draws them: they are what a cut finds inside."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import ArrayValue, numbers
from ..core.errors import PasswrightError, suggest
from ..core.types import Bools, Floats, Ints
from .arrays import checked_attribute, checked_rows
from .primitives import checked_indices

AXES = ("x", "y", "z")
GROUPS = ("attributes", "cell_attributes")
PREFIX = "cell_blocks."  # in an .npz, an array's key is such as "cell_blocks.0.attributes.heat"

#: A hexahedron's corners in VTK's order: round the bottom, and then round the top.
_CORNERS = (0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)


class CellBlock(ArrayValue):
    """Give `positions` and `corners`: rows of 4 indices for tetrahedra, or of 8 for hexahedra, which may repeat some.

    Or give a lattice, which stores nothing for each cell: its point (i, j, k) is at x[i] + y[j] + z[k], and i counts
    fastest. `attributes` have a row for each point, and `cell_attributes` for each cell.
    """

    def __init__(self, **arrays: Any) -> None:
        for group in GROUPS:
            if not isinstance(named := arrays.pop(group, {}), Mapping):
                raise PasswrightError(f"{group} takes arrays by name, such as {{heat = [...]}}", (group,))
            arrays |= {f"{group}.{name}": array for name, array in named.items()}
        shape = AXES if "x" in arrays else ("positions", "corners")
        for key in (key for key in shape if key not in arrays):
            raise PasswrightError(f"a cell block needs positions and corners, or x, y and z; it has no {key}", (key,))
        own = {key: checked_rows(arrays.pop(key), key, (3,), None, np.float64) for key in shape if key != "corners"}
        if "positions" in own:
            corners = numbers(arrays.pop("corners"), "corners")
            row = (4,) if corners.shape[1:] == (4,) else (8,)
            own["corners"] = checked_indices(corners, "corners", row, len(own["positions"]))
        elif min(map(len, own.values())) < 2:
            raise PasswrightError("a lattice has at least two rows in each of x, y and z")
        vars(self).update(own, _keys=(*own, *sorted(arrays)))
        points = math.prod(self._sides) if self._sides else len(own["positions"])
        cells = math.prod(side - 1 for side in self._sides) if self._sides else len(own["corners"])
        for key, array in arrays.items():
            group, _, name = key.partition(".")
            if not (name and group in GROUPS):
                raise PasswrightError(f"a cell block has no array {key!r}; {suggest(key, [*shape, *GROUPS])}", (key,))
            vars(self)[key] = checked_attribute(array, key, points if group == "attributes" else cells, compact=True)

    @property
    def attributes(self) -> dict[str, NDArray[Any]]:
        """Named values for each point, as (n,) or (n, 2 to 4), in the type that they were given in."""
        return self._group("attributes")

    @property
    def cell_attributes(self) -> dict[str, NDArray[Any]]:
        """The same for each cell."""
        return self._group("cell_attributes")

    def _group(self, group: str) -> dict[str, NDArray[Any]]:
        return {key.partition(".")[2]: array for key, array in self.arrays().items() if key.startswith(f"{group}.")}

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that it has, as the constructor takes them."""
        return {key: vars(self)[key] for key in vars(self)["_keys"]}

    def _arrays(self) -> tuple[NDArray[Any] | None, ...]:
        arrays = self.arrays()
        return np.frombuffer("\n".join(arrays).encode(), np.uint8), *arrays.values()

    @cached_property
    def _sides(self) -> tuple[int, ...]:
        """A lattice's points along z, y and x, which is the shape of its arrays. Empty for listed cells."""
        return tuple(len(vars(self)[axis]) for axis in AXES[::-1] if axis in vars(self))

    def along(self, direction: Floats) -> Floats:
        """Each point's dot product with `direction`."""
        if not self._sides:
            return np.asarray(vars(self)["positions"] @ direction)
        x, y, z = (vars(self)[axis] @ direction for axis in AXES)
        return np.asarray((z[:, None, None] + y[:, None] + x).ravel())

    def positions_of(self, points: Ints) -> Floats:
        """For indices of any shape."""
        if not self._sides:
            return np.asarray(vars(self)["positions"][points])
        k, j, i = np.unravel_index(points, self._sides)
        return np.asarray(vars(self)["z"][k] + vars(self)["y"][j] + vars(self)["x"][i])

    def straddling(self, marked: Bools) -> tuple[Ints, Ints]:
        """The cells that have both marked and unmarked points, and their corners as (n, 4) or (n, 8)."""
        flags = marked.view(np.uint8)
        if not self._sides:
            corners = vars(self)["corners"]
            count = sum(flags.take(corner) for corner in corners.T)
            cells = np.flatnonzero(count % corners.shape[1])
            return cells, corners[cells].astype(np.intp)
        count = flags.reshape(self._sides)
        count = count[1:] + count[:-1]
        count = count[:, 1:] + count[:, :-1]
        count = count[:, :, 1:] + count[:, :, :-1]
        cells = np.flatnonzero(count & 7)
        first = np.ravel_multi_index(np.unravel_index(cells, count.shape), self._sides)
        return cells, first[:, None] + np.ravel_multi_index(tuple(np.transpose(_CORNERS)[::-1]), self._sides)

    def transformed(self, matrix: Floats) -> "CellBlock":
        """Moved by a 4×4 matrix."""
        if (matrix == np.eye(4)).all():
            return self
        keys = AXES if self._sides else ("positions",)
        moved = {key: vars(self)[key] @ matrix[:3, :3].T for key in keys}
        return CellBlock(**self.arrays() | moved | {keys[0]: moved[keys[0]] + matrix[:3, 3]})

    def without(self, names: set[str]) -> "CellBlock":
        """With no attribute of these names."""
        kept = tuple(key for key in self.arrays() if key.partition(".")[2] not in names)
        if len(kept) == len(self.arrays()):
            return self
        other = CellBlock.__new__(CellBlock)
        vars(other).update({key: vars(self)[key] for key in kept}, _keys=kept)
        return other


def flattened_blocks(blocks: Sequence[CellBlock]) -> dict[str, NDArray[Any]]:
    """Their arrays, with the keys that they have in an .npz."""
    return {f"{PREFIX}{i}.{key}": array for i, block in enumerate(blocks) for key, array in block.arrays().items()}


def with_blocks_gathered(arrays: Mapping[str, ArrayLike]) -> dict[str, Any]:
    """The arrays of an .npz, as `Geometry` takes them."""
    tables: dict[str, dict[str, ArrayLike]] = {}
    for key in (key for key in arrays if key.startswith(PREFIX)):
        block, _, name = key.removeprefix(PREFIX).partition(".")
        tables.setdefault(block, {})[name] = arrays[key]
    others = {key: array for key, array in arrays.items() if not key.startswith(PREFIX)}
    return others | {"cell_blocks": [CellBlock(**table) for table in tables.values()]}
