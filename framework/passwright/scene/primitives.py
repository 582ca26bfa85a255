"""The index arrays that make triangles, segments and points of a geometry's positions."""

import logging
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core import limits
from ..core.arrays import numbers, sealed
from ..core.errors import PasswrightError

Indices = NDArray[np.int32]

#: The keys that give them. `polylines` is only another way to write `lines`.
INDEX_KEYS = ("triangles", "lines", "polylines", "points")
KINDS = ("triangles", "lines", "points")
EVERY_POINT = "all"
FEWEST_IN_A_CLOUD = 300  # positions. Fewer may well be separate triangles


def checked_primitives(given: dict[str, Any], count: int) -> dict[str, Indices]:
    """The `triangles`, `lines` and `points` of `count` positions. With none given, each three make a triangle."""
    triangles, lines, polylines, points = map(given.get, INDEX_KEYS)
    if all(given.get(key) is None for key in INDEX_KEYS):
        if count % 3:
            problem = (
                f'with no triangles, positions must come in threes; there are {count}. For dots, set points = "all"'
            )
            raise PasswrightError(problem, ("triangles",))
        triangles = np.arange(count, dtype=np.int32).reshape(-1, 3)
    if isinstance(points, str):
        if points != EVERY_POINT:
            raise PasswrightError(f'points must be a list of indices, or "all", not {points!r}', ("points",))
        points = np.arange(count, dtype=np.int32)
    segments = checked_indices(lines, "lines", (2,), count)
    if polylines is not None:
        segments = sealed(np.concatenate([segments, _segments(polylines, count)]))
        limits.require("lines", len(segments), limits.TRIANGLES, ("polylines",))
    return {
        "triangles": checked_indices(triangles, "triangles", (3,), count),
        "lines": segments,
        "points": checked_indices(points, "points", (), count),
    }


def question_triangles(given: Collection[str], positions: NDArray[np.float64], subject: str) -> None:
    """Log a note if positions that became triangles by default look like a cloud. A surface repeats its corners."""
    if len(positions) < FEWEST_IN_A_CLOUD or any(key in given for key in INDEX_KEYS):
        return
    for probe in positions[:: len(positions) // 8 + 1]:
        if np.count_nonzero((positions[positions[:, 0] == probe[0]] == probe).all(axis=1)) > 1:
            return
    problem = f"each three of its {len(positions):,} positions make a triangle, but those share no corners"
    logging.getLogger("passwright").warning('%s: %s; for dots, set points = "all", or give triangles', subject, problem)


def checked_indices(value: ArrayLike | None, key: str, row: tuple[int, ...], count: int, label: str = "") -> Indices:
    """A private copy, with the shape (n, *row)."""
    array, label = numbers(() if value is None else value, key), label or key
    if array.size == 0:
        return sealed(np.zeros((0, *row), np.int32))
    if array.ndim == 0 or array.shape[1:] != row:
        wanted = f"rows of {row[0]} numbers" if row else "a list of indices into positions"
        hint = "; for longer runs, use polylines" if key == "lines" and array.shape[1:] > row else ""
        raise PasswrightError(f"{label} must be {wanted}, but its shape is {array.shape}{hint}", (key,))
    limits.require(key, len(array), limits.TRIANGLES, (key,))
    array = np.array(array, order="C")
    if array.dtype.kind == "f" and (array != np.floor(array)).any():
        raise PasswrightError(f"{label} must hold whole numbers", (key,))
    if array.min() < 0 or array.max() >= count:
        at = int(((array < 0) | (array >= count)).reshape(len(array), -1).any(axis=1).argmax())
        problem = f"{label}[{at}] = {array[at].tolist()} has an index out of range for {count} positions"
        raise PasswrightError(problem, (key,))
    return sealed(array.astype(np.int32, copy=False))


def _segments(polylines: Any, count: int) -> Indices:
    if not isinstance(polylines, Iterable) or isinstance(polylines, str) or getattr(polylines, "ndim", 1) == 0:
        raise PasswrightError("polylines must be lists of indices, such as [[0, 1, 2], [3, 4]]", ("polylines",))
    runs = [checked_indices(run, "polylines", (), count, f"polylines[{index}]") for index, run in enumerate(polylines)]
    empty = np.zeros(0, np.int32)
    starts, ends = np.concatenate([empty, *(r[:-1] for r in runs)]), np.concatenate([empty, *(r[1:] for r in runs)])
    return np.column_stack([starts, ends])
