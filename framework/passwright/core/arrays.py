"""Validating, copying and freezing users' arrays."""

import hashlib
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import limits
from .errors import PasswrightError

Array = TypeVar("Array", bound=NDArray[Any])


def sealed(array: Array) -> Array:
    """A view that numpy refuses to make writeable again. The caller gives up `array`."""
    array.flags.writeable = False
    return np.asarray(array.data.toreadonly()) if array.size else array  # type: ignore[return-value]


def numbers(value: ArrayLike, key: str) -> NDArray[Any]:
    """`value` as an array of real numbers, not yet copied."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, OverflowError):
        raise PasswrightError(f"{key} must be rows of numbers, all of one length", (key,)) from None
    if array.dtype.kind not in "iuf":
        raise PasswrightError(f"{key} must hold numbers, not {contents_of(array)}", (key,))
    return array


def contents_of(array: NDArray[Any]) -> str:
    """What a message calls its type."""
    return "text" if array.dtype.kind in "SUT" else array.dtype.name


def finite_copy(array: NDArray[Any], dtype: DTypeLike, key: str) -> NDArray[Any]:
    """A private copy, checked after copying so that no other thread can change what was checked."""
    with np.errstate(over="ignore", invalid="ignore"):
        copy = np.array(array, dtype=dtype, order="C")
    if copy.size and not (copy.min() >= -limits.MAGNITUDE and copy.max() <= limits.MAGNITUDE):
        where = tuple(np.argwhere(~(np.abs(copy) <= limits.MAGNITUDE))[0].tolist())
        problem = f"{key}{list(where)} is {array[where]}; values must be finite and within ±{limits.MAGNITUDE:g}"
        raise PasswrightError(problem, (key,))
    return copy


class ArrayValue:
    """An immutable holder of arrays that compares by content."""

    def _arrays(self) -> tuple[NDArray[Any] | None, ...]:
        raise NotImplementedError

    @cached_property
    def digest(self) -> str:
        """A hash of the content."""
        hasher = hashlib.sha256()
        for array in self._arrays():
            hasher.update(b"-" if array is None else f"{array.dtype}{array.shape}".encode())
            hasher.update(b"" if array is None else array.data)
        return hasher.hexdigest()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, type(self)) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(tuple(None if array is None else array.shape for array in self._arrays()))

    def __setattr__(self, name: str, value: object) -> None:
        raise PasswrightError(f"a {type(self).__name__} never changes: make a new one to change {name}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({k: sealed(v) if isinstance(v, np.ndarray) else v for k, v in state.items()})
