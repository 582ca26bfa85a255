"""The scale, turn and move that place a mesh."""

import numpy as np
from pydantic import field_validator

from ..core.types import Floats, Vec3
from ..core.value import Value
from .transform import rotation

PLACEMENT = ("scale", "rotate", "translate")


class Turn(Value):
    """A rotation about an axis."""

    axis: Vec3
    degrees: float

    @field_validator("axis")
    @classmethod
    def _has_direction(cls, axis: Vec3) -> Vec3:
        if not any(axis):
            raise ValueError("a zero axis has no direction")
        return axis


def placement(scale: float | Vec3, rotate: Vec3 | Turn, translate: Vec3) -> Floats:
    """The 4×4 matrix that scales, then turns, then moves."""
    linear: Floats = np.eye(3) * scale
    if isinstance(rotate, Turn):
        linear = rotation(rotate.axis, rotate.degrees) @ linear
    else:
        for axis, degrees in zip(((1, 0, 0), (0, 1, 0), (0, 0, 1)), rotate, strict=True):
            linear = rotation(axis, degrees) @ linear if degrees else linear
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, translate
    return matrix
