"""Many vectors at once, held as (3, ...): numpy is several times as fast on whole components as on rows of three."""

import numpy as np

from ..core.types import Floats


def dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def cross(a: Floats, b: Floats) -> Floats:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def normalize(vectors: Floats, least_squared: float = 0.0) -> Floats:
    """Of length 1, or zero where the squared length is at most `least_squared`."""
    squares = dot(vectors, vectors)
    return np.asarray(vectors / np.sqrt(np.where(squares > least_squared, squares, np.inf)))
