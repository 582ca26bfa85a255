"""The arrays that a geometry may have: how each is checked, and the form in which devices read it."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..core import limits
from ..core.arrays import contents_of, finite_copy, numbers, sealed
from ..core.color import DOUBTED_ABOVE, display_colors, question_8_bit
from ..core.errors import PasswrightError

LARGEST = 1e30  # of an attribute. Files mark gaps with infinity, or with numbers such as 1e37
#: The two mappings of open attributes, and what each has a row for. One array's key is "attributes.NAME".
NAMED: dict[str, "Rate"] = {"attributes": "vertex", "face_attributes": "face"}

#: What an array has a row for. A triangle's three corners are rows 3t to 3t + 2.
Rate = Literal["vertex", "face", "corner"]


class DeviceArray(NamedTuple):
    """An array of a geometry in float32, as `Geometry.device_array(key)` returns it."""

    key: str
    rows: NDArray[np.float32]
    rate: Rate
    centre: tuple[float, ...] | None = None  # what to add to the rows, where float32 would spend its digits on that

    def corner_rows(self, triangles: NDArray[np.int32]) -> NDArray[Any]:
        """The row of each corner of the geometry's `triangles`, as (m, 3)."""
        if self.rate == "vertex":
            return triangles
        return np.arange(triangles.size).reshape(-1, 3) // (3 if self.rate == "face" else 1)


class VertexArray(NamedTuple):
    """An optional array with a row for each vertex."""

    widths: tuple[int, ...]
    description: str
    finish: Callable[[NDArray[np.float32], ArrayLike], NDArray[np.float32]] | None = None  # given the caller's too

    def checked(self, value: ArrayLike, key: str, count: int) -> NDArray[np.float32]:
        rows = checked_rows(value, key, self.widths, count)
        return self.finish(rows, value) if self.finish else rows


def _rows(value: ArrayLike, key: str, widths: tuple[int, ...]) -> NDArray[Any]:
    array = numbers(value, key)
    if array.size == 0:
        return array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        wanted = " or ".join(map(str, widths))
        raise PasswrightError(f"{key} must be rows of {wanted} numbers, but its shape is {array.shape}", (key,))
    limits.require(key, len(array), 3 * limits.TRIANGLES, (key,))
    return array


def checked_rows(
    value: ArrayLike, key: str, widths: tuple[int, ...], count: int | None, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    array = _rows(value, key, widths)
    if count is not None and len(array) != count:
        raise PasswrightError(f"{key} has {len(array)} rows, but positions has {count}", (key,))
    return sealed(finite_copy(array, dtype, key))


def _colors(given: NDArray[np.float32], value: ArrayLike) -> NDArray[np.float32]:
    """Linear RGBA. uint8 is sRGB."""
    count = len(given)
    if getattr(value, "dtype", None) == np.uint8:
        return sealed(display_colors(given.astype(np.uint8)))
    colors = given if given.shape[1] == 4 else np.column_stack([given, np.ones(count, np.float32)])
    if count and colors.max() > DOUBTED_ABOVE:
        brightest = int(colors[:, :3].max(axis=1).argmax())
        try:
            question_8_bit(np.asarray(value).reshape(count, -1)[brightest].tolist(), "8-bit colours must be uint8")
        except ValueError as error:
            raise PasswrightError(f"colors: {error}", ("colors",)) from None
    if count and (colors.min() < 0 or colors[:, 3].max() > 1):
        raise PasswrightError("colors start at 0, and alpha ends at 1; 8-bit colours must be uint8", ("colors",))
    return sealed(colors)


def _normals(normals: NDArray[np.float32], value: ArrayLike) -> NDArray[np.float32]:
    zero = np.einsum("ij,ij->i", normals, normals) == 0
    if zero.any():
        raise PasswrightError(f"normals[{int(zero.argmax())}] is zero, so it has no direction", ("normals",))
    return normals


def _tangents(given: NDArray[np.float32], value: ArrayLike) -> NDArray[np.float32]:
    """As in glTF, w is the sign of the bitangent."""
    if (zero := ~given[:, :3].any(axis=1)).any():
        raise PasswrightError(f"tangents[{int(zero.argmax())}] is zero, so it has no direction", ("tangents",))
    signs = np.where(given[:, 3:] < 0, -1, 1) if given.shape[1] == 4 else np.ones((len(given), 1))
    return sealed(np.hstack([given[:, :3], signs], dtype=np.float32))


def checked_attribute(value: Any, key: str, count: int, *, compact: bool = False) -> NDArray[Any]:
    """(count,) or (count, 2 to 4), in float64. What is masked, infinite or past LARGEST becomes NaN.

    If `compact`, numbers of under 64 bits keep their type.
    """
    group, _, name = key.partition(".")
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, OverflowError):
        raise PasswrightError(
            f"{key} must be numbers, or rows of numbers that have one length", (group, name)
        ) from None
    if array.dtype.kind not in "biuf":
        raise PasswrightError(f"{key} must hold numbers, not {contents_of(array)}", (group, name))
    if array.ndim not in (1, 2) or array.shape[1:] > (4,) or array.shape[1:] == (0,):
        raise PasswrightError(f"{key} must be rows of 1 to 4 numbers, but its shape is {array.shape}", (group, name))
    if len(array) != count:
        other = {"attributes": "positions has", "cell_attributes": "the cells are"}.get(group, "the triangles are")
        raise PasswrightError(f"{key} has {len(array):,} rows, but {other} {count:,}", (group, name))
    masked = np.asarray(getattr(value, "_mask", False))
    stays = compact and array.dtype.char in "bBhHiIf" and not masked.any()
    with np.errstate(all="ignore"):
        copy = np.array(array, array.dtype.char if stays else np.float64, order="C")
    if copy.dtype.kind == "f":
        copy[~(np.abs(copy) <= LARGEST) | masked] = np.nan
    return sealed(copy[:, 0] if copy.shape[1:] == (1,) else copy)


def centred(key: str, values: NDArray[Any], rate: Rate, distant: float) -> DeviceArray:
    """Each component of float64 `values` is measured from its own middle, if that is `distant` spreads from 0."""
    if values.dtype == np.float32 or not len(values):
        return DeviceArray(key, values.astype(np.float32, copy=False), rate)
    axes = np.ascontiguousarray(values.T)
    low, high = np.fmin.reduce(axes, axis=1), np.fmax.reduce(axes, axis=1)
    middle = ((low + high) / 2).astype(np.float32)
    centre = np.where(np.abs(middle) > distant * (high - low), middle, 0)
    rows = sealed((values - centre).astype(np.float32))
    return DeviceArray(key, rows, rate, tuple(centre.tolist()) if centre.any() else None)


#: Geometries, pipeline files, their schema, saving and shrinking all go by this table.
VERTEX_ARRAYS = {
    "colors": VertexArray((4, 3), "For each vertex: linear, with straight alpha.", _colors),
    "uvs": VertexArray((2,), "For each vertex; (0, 0) is the bottom left."),
    "normals": VertexArray((3,), "For each vertex, of any length but 0.", _normals),
    "tangents": VertexArray((4, 3), "For each vertex, as in glTF: the way that u grows, and 1 or -1.", _tangents),
    "emission_uvs": VertexArray((2,), "Where the emission texture doesn't use `uvs`."),
}
