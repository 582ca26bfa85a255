"""Triangles, lines and points, and their vertex attributes."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import ArrayValue, sealed
from ..core.errors import PasswrightError, suggest
from ..core.types import Floats
from . import rounding
from .area import without_strays
from .arrays import (
    NAMED,
    VERTEX_ARRAYS,
    DeviceArray,
    Rate,
    centred,
    checked_attribute,
    checked_rows,
)
from .cell_block import CellBlock, flattened_blocks
from .extremes import extreme_points
from .primitives import INDEX_KEYS, KINDS, checked_primitives
from .tangents import make_tangents, stroke_tangents

DISTANT = 16  # times its own size from the origin, at which a thing has lost four of float32's 24 bits
PIECE = 2**13  # triangles whose temporary arrays stay in the cache
RUN = 256  # primitives that share a box in `run_bounds`
_OF_PRIMITIVES = "primitives", "digest", "extremes", "run_bounds", "_without_strays", "_uses_all", "_device_arrays"


class Geometry(ArrayValue):
    """Validated, read-only copies of a mesh's arrays. Meshes that share one share it on the device too."""

    KEYS = ("positions", *INDEX_KEYS, *VERTEX_ARRAYS, *NAMED)

    positions: NDArray[np.float64]  # (n, 3)
    triangles: NDArray[np.int32]  # (m, 3), every index below n
    lines: NDArray[np.int32]  # (k, 2), with the segments of `polylines` last
    points: NDArray[np.int32]  # (p,)
    colors: NDArray[np.float32] | None  # (n, 4), linear, straight alpha
    uvs: NDArray[np.float32] | None  # (n, 2); a mesh with none has (0, 0) everywhere
    normals: NDArray[np.float32] | None  # (n, 3), of any length but 0; a mesh with none uses its faces'
    tangents: NDArray[np.float32] | None  # (n, 4); a mesh with none has them worked out from its UVs
    cell_blocks: tuple[CellBlock, ...] = ()  # what fills it, if it is the surface of a volume
    _named: tuple[str, ...]  # the keys of its open attributes

    def __init__(self, positions: ArrayLike, triangles: ArrayLike | None = None, **arrays: Any) -> None:
        """`arrays` are the other `KEYS`, and `cell_blocks`. With no indices, every three positions make a triangle."""
        blocks = arrays.pop("cell_blocks", None) or ()
        if not (isinstance(blocks, list | tuple) and all(isinstance(block, CellBlock) for block in blocks)):
            raise PasswrightError("cell_blocks is a list of pw.CellBlock", ("cell_blocks",))
        vars(self)["cell_blocks"] = tuple(block for block in blocks if block.attributes or block.cell_attributes)
        arrays = _flattened(arrays) | {"triangles": triangles}
        named = sorted(key for key, array in arrays.items() if is_attribute(key) and array is not None)
        for key in (key for key in arrays if key not in self.KEYS and not is_attribute(key)):
            raise PasswrightError(f"a geometry has no array {key!r}; {suggest(key, self.KEYS)}", (key,))
        points = checked_rows(positions, "positions", (3,), None, np.float64)
        vars(self).update(checked_primitives(arrays, len(points)), positions=points, _named=tuple(named))
        for key, kind in VERTEX_ARRAYS.items():
            vars(self)[key] = None if (given := arrays.get(key)) is None else kind.checked(given, key, len(points))
        for key in named:
            vars(self)[key] = checked_attribute(arrays[key], key, len(self.triangles if _of_faces(key) else points))

    @property
    def attributes(self) -> dict[str, Floats]:
        """Named values for each vertex, as (n,) or (n, 2 to 4). They may be NaN."""
        return {key.partition(".")[2]: vars(self)[key] for key in self._named if not _of_faces(key)}

    @property
    def face_attributes(self) -> dict[str, Floats]:
        """The same for each triangle."""
        return {key.partition(".")[2]: vars(self)[key] for key in self._named if _of_faces(key)}

    def arrays(self) -> dict[str, Any]:
        """All but its cells, as the constructor takes them. An attribute's key is such as "attributes.heat"."""
        others = (key for key in ("lines", "points") if len(vars(self)[key]))
        keys = "positions", "triangles", *others, *VERTEX_ARRAYS, *self._named
        return {key: array for key in keys if (array := vars(self)[key]) is not None}

    def _arrays(self) -> tuple[NDArray[Any] | None, ...]:
        arrays = self.arrays() | flattened_blocks(self.cell_blocks)
        return np.frombuffer("\n".join(arrays).encode(), np.uint8), *arrays.values()

    def replace(self, **changes: Any) -> "Geometry":
        """Attributes are changed name by name, and None removes an array. Cells keep only what still fits."""
        kept = {key: array for key, array in self.arrays().items() if changes.get(key.partition(".")[0], 0) is not None}
        if changes.get("polylines") is not None:
            kept.pop("lines", None)
        changes = _flattened(changes)
        if "positions" not in changes:
            stale = {key.partition(".")[2] for key in self._named if key in changes or key not in kept}
            kept["cell_blocks"] = [block.without(stale) for block in self.cell_blocks]
        return Geometry(**kept | changes)

    def part(self, chosen: ArrayLike) -> "Geometry":
        """The `primitives` with these indices, and only the vertices that they use."""
        picked = np.arange(self.primitive_count)[np.asarray(chosen, np.intp)]
        used, corners = np.unique(self.primitives[picked], return_inverse=True)
        kind = np.searchsorted(np.cumsum([len(self.triangles), len(self.lines)]), picked, side="right")
        triangles, lines, points = (corners.reshape(-1, 3)[kind == each] for each in range(3))
        rows = {key: array for key, array in self.arrays().items() if key not in INDEX_KEYS}
        rows = {key: array[picked[kind == 0] if _of_faces(key) else used] for key, array in rows.items()}
        return Geometry(triangles=triangles, lines=lines[:, :2], points=points[:, 0], **rows)

    @property
    def primitive_count(self) -> int:
        """Its triangles, segments and points."""
        return len(self.triangles) + len(self.lines) + len(self.points)

    @cached_property
    def primitives(self) -> NDArray[np.int32]:
        """Three vertices for each triangle, then for each segment and point, which repeat their last."""
        if len(self.triangles) == self.primitive_count:
            return self.triangles
        rows = np.empty((self.primitive_count, 3), np.int32)
        triangles, lines, points = np.split(rows, np.cumsum([len(self.triangles), len(self.lines)]))
        triangles[:] = self.triangles
        for corner in range(3):
            lines[:, corner], points[:, corner] = self.lines[:, min(corner, 1)], self.points
        return sealed(rows)

    @property
    def parts(self) -> tuple["Geometry", ...]:
        """Its triangles, its lines and its points, each by themselves. They keep its vertices and its bounds."""
        if len(self.triangles) == self.primitive_count:
            return (self,)
        if "_parts" not in vars(self):
            vars(self)["_parts"] = tuple(self._only(key) for key in KINDS if len(vars(self)[key]))
        return vars(self)["_parts"]  # type: ignore[no-any-return]

    def _only(self, kind: str) -> "Geometry":
        shared = {name: getattr(self, name) for name in ("bounds", "middle", "origin", "local", "rounding")}
        part, faces = copy.copy(self), [key for key in self._named if _of_faces(key) and kind != "triangles"]
        for name in *faces, *_OF_PRIMITIVES:
            vars(part).pop(name, None)
        vars(part).update(shared, _named=tuple(key for key in self._named if key not in faces))
        vars(part).update({key: vars(self)[key][:0] for key in KINDS if key != kind})
        return part

    def __repr__(self) -> str:
        others = "".join(f", {count:,} {key}" for key in ("lines", "points") if (count := len(vars(self)[key])))
        return f"<Geometry: {len(self.positions):,} vertices, {len(self.triangles):,} triangles{others}>"

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and highest corner, as (2, 3), of the vertices that are in use."""
        if not self.primitive_count:
            return sealed(np.zeros((2, 3)))
        axes = np.ascontiguousarray(self._in_use(self.triangles).T)
        return sealed(np.array([axes.min(axis=1), axes.max(axis=1)]))

    @cached_property
    def middle(self) -> Floats:
        """The point by which it is sorted."""
        return sealed(np.asarray(self.bounds.mean(axis=0)))

    @cached_property
    def extremes(self) -> Floats:
        """Enough of the vertices that are drawn to give the outline from any side."""
        return sealed(extreme_points(self.drawn_points()))

    def drawn_points(self, flattening: Floats | None = None) -> Floats:
        """The vertices of lines, of points, and of the triangles that have area after a `flattening` 3×3 matrix."""
        if flattening is None:
            drawn = self._without_strays
        else:
            drawn = without_strays(self.positions, self.triangles, self.bounds, flattening)
        return self._in_use(drawn)

    @cached_property
    def _without_strays(self) -> NDArray[np.int32]:
        return without_strays(self.positions, self.triangles, self.bounds, None)

    @cached_property
    def run_bounds(self) -> Floats:
        """`bounds` for each RUN of primitives, as (2, runs, 3)."""
        starts = np.arange(0, self.primitives.size, 3 * RUN)
        corners = (axis.take(self.primitives.ravel()) for axis in self.positions.T)
        ends = [(np.minimum.reduceat(axis, starts), np.maximum.reduceat(axis, starts)) for axis in corners]
        return sealed(np.ascontiguousarray(np.moveaxis(np.array(ends), 0, 2)))

    def triangle_reach(self) -> NDArray[np.float32]:
        """The largest size of each of the `local` coordinates of each triangle, as (m, 3)."""
        sizes = np.abs(self.local)
        a, b, c = (sizes.take(corner, axis=0) for corner in self.triangles.T)
        return np.asarray(np.maximum(np.maximum(a, b, out=a), c, out=a))

    def face_normals(self) -> NDArray[np.float32]:
        """Unit, or zero with no area. They are found in float64, since a thin triangle's cross product cancels."""
        axes, normals = self.local.T.astype(np.float64, order="C"), np.empty(self.triangles.shape, np.float32)
        for start in range(0, len(normals), PIECE):
            a, b, c = (axes.take(corner, axis=1) for corner in self.triangles[start : start + PIECE].T)
            (ux, uy, uz), (vx, vy, vz) = b - a, c - a
            piece = np.array([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx])
            lengths = np.sqrt(np.einsum("in,in->n", piece, piece))
            normals[start : start + PIECE] = (piece / np.where(lengths > 0, lengths, 1)).T
        return normals

    def device_array(self, key: str) -> DeviceArray | None:
        """One of its `arrays`, or "face_normals", as devices read it. It is made once.

        "tangents" are worked out if it has none. With "uvs:" before its key, an array is never centred.
        """
        made: dict[str, DeviceArray | None] = vars(self).setdefault("_device_arrays", {})
        if key not in made:
            name = key.removeprefix("uvs:")
            if name == "face_normals":
                made[key] = DeviceArray(key, sealed(self.face_normals()), "face")
            elif name == "tangents" and self.tangents is None and not len(self.triangles):
                made[key] = stroke_tangents(self.local, self.primitives)
            elif name == "tangents" and self.tangents is None:
                made[key] = make_tangents(self.local, self.triangles, self.normals, self.uvs, self.face_normals())
            elif (values := vars(self).get(name)) is not None:
                rows = values[:, None] if values.ndim == 1 else values
                made[key] = centred(key, rows if name == key else rows.astype(np.float32), _rate(name), DISTANT)
        return made.get(key)

    def _in_use(self, triangles: NDArray[np.int32]) -> Floats:
        """The positions of its lines, its points, and these of its triangles."""
        if len(triangles) == len(self.triangles) and vars(self).get("_uses_all"):
            return self.positions
        used = np.zeros(len(self.positions), bool)
        used[triangles] = used[self.lines] = used[self.points] = True
        if not used.all():
            return self.positions[used]
        vars(self)["_uses_all"] = True  # which is slow to find out, and usual
        return self.positions

    @cached_property
    def origin(self) -> Floats:
        """What `local` is measured from: zero, unless float32 would spend its digits on the way there."""
        centre, extent = self.bounds.mean(axis=0), np.ptp(self.bounds, axis=0).max()
        return sealed(np.array(centre if np.abs(centre).max() > DISTANT * extent else np.zeros(3)))

    @cached_property
    def rounding(self) -> Floats:
        """How far the file that they came from may have moved the positions, along each axis."""
        return sealed(rounding.of_positions(self.positions, self.origin))

    def measured_from(self, origin: ArrayLike) -> "Geometry":
        """The same arrays with another `origin`, round which `local` has its digits."""
        other = copy.copy(self)
        for name in "local", "rounding", "_parts":
            vars(other).pop(name, None)
        vars(other)["origin"] = sealed(np.array(origin, np.float64))
        return other

    @cached_property
    def local(self) -> NDArray[np.float32]:
        """The positions that devices draw: float32, measured from `origin`."""
        return sealed((self.positions - self.origin if self.origin.any() else self.positions).astype(np.float32))


def is_attribute(key: str) -> bool:
    """Whether it is the key of one open attribute."""
    group, dot, _ = key.partition(".")
    return bool(dot) and group in NAMED


def _rate(key: str) -> Rate:
    return NAMED.get(key.partition(".")[0], "vertex")


def _of_faces(key: str) -> bool:
    return _rate(key) == "face"


def _flattened(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """With a key for each attribute, in place of the two mappings."""
    flat = {key: array for key, array in arrays.items() if key not in NAMED}
    for group in (group for group in NAMED if arrays.get(group) is not None):
        if not isinstance(arrays[group], Mapping):
            raise PasswrightError(f"{group} takes arrays by name, such as {{heat = [...]}}", (group,))
        for name, array in arrays[group].items():
            if not (isinstance(name, str) and name and name.isprintable()):
                raise PasswrightError(f"{group}: a name is printable text, not {name!r}", (group,))
            flat[f"{group}.{name}"] = array
    return flat
