"""Where the scene is seen from."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from .. import limits
from ..errors import PasswrightError
from ..track import Animated
from ..types import Floats, Vec2, Vec3
from .transform import cross, rotation, unit

# A fitted near plane, as a share of the far one: below NEAREST it is fitted mesh by mesh, and it stops at DEEPEST.
NEAREST, DEEPEST = 1e-3, 1e-7
INSIDE = 2e-4  # the same as a share of one mesh's depth, when the eye is inside that mesh's box


class Pose(NamedTuple):
    """Where a camera stands, and which way it faces."""

    eye: Floats
    axes: Floats  # rows: right, up and back


@dataclass(frozen=True, eq=False)
class View:
    """A camera worked out for one scene and one aspect ratio. Matrices are float64, 4×4."""

    view: Floats  # world to view space, which looks down −z
    projection: Floats  # view space to OpenGL clip space
    near: float
    far: float
    perspective: bool

    @cached_property
    def matrix(self) -> Floats:
        """World to clip space."""
        return self.projection @ self.view

    def translated(self, offset: Floats) -> "View":
        """The same view of a world moved by `offset`."""
        view = self.view.copy()
        view[:3, 3] -= view[:3, :3] @ offset
        return replace(self, view=view)

    def distance(self, depth: Floats) -> Floats:
        """From window depth, 0 at `near` and 1 at `far`, to the distance along the view direction."""
        if self.perspective:
            return self.near * self.far / (self.far * (1 - depth) + self.near * depth)
        return self.near + depth * (self.far - self.near)


class Camera(Animated):
    """A perspective or orthographic camera. Whatever is left out is fitted to the scene."""

    eye: Vec3 | None = Field(default=None, description="Left out: far enough back to frame the whole scene.")
    target: Vec3 | None = Field(default=None, description="Left out: the origin, or with no eye the scene's centre.")
    up: Vec3 = Field(default=(0.0, 1.0, 0.0), description="The direction that is up in the picture.")
    fov: float | None = Field(default=None, ge=1e-3, lt=180, description="Vertical, in degrees. Left out: 50.")
    height: float | None = Field(default=None, ge=1 / limits.MAGNITUDE, description="Makes the view orthographic.")
    near: float | None = Field(default=None, description="Left out: just before the scene.")
    far: float | None = Field(default=None, description="Left out: just behind the scene.")
    orbit: Vec2 = Field(default=(0.0, 0.0), description="Degrees to swing the eye round the target: right, then up.")

    def __init__(self, eye: Any = None, target: Any = None, **fields: Any) -> None:
        super().__init__(
            **{key: value for key, value in [("eye", eye), ("target", target)] if value is not None}, **fields
        )

    @model_validator(mode="after")
    def _can_see(self) -> Self:
        for key in ("eye", "target", "up", "height", "near", "far"):
            if np.abs(getattr(self, key) or 0).max() > limits.MAGNITUDE:
                raise PasswrightError(f"{key} must be within ±{limits.MAGNITUDE:g}", (key,))
        if self.fov is not None and self.height is not None:
            raise PasswrightError("give fov for a perspective view or height for a flat one, not both", ("height",))
        for key in ("near", "far"):
            if self.height is None and getattr(self, key) is not None and getattr(self, key) <= 0:
                raise PasswrightError(f"{key} must be above 0 in a perspective view", (key,))
        if self.near is not None and self.far is not None and self.near >= self.far:
            raise PasswrightError(f"near ({self.near:g}) must be less than far ({self.far:g})", ("near",))
        if not any(self.up):
            raise PasswrightError("up is zero, so it has no direction", ("up",))
        if self.eye is not None:
            back = np.subtract(self.eye, self.target or (0.0, 0.0, 0.0))
            if not back.any():
                raise PasswrightError("eye and target are the same point", ("eye",))
            if math.hypot(*cross(unit(self.up), unit(back))) < 1e-9:
                raise PasswrightError("up lies along the view from eye to target; give another up", ("up",))
        return self

    @property
    def slope(self) -> float:
        """The tangent of half the vertical field of view."""
        return math.tan(math.radians(self.fov or 50) / 2)

    def view(self, aspect: float, corners: Floats, pose: Pose | None = None) -> View:
        """Fit `near` and `far` to the (n, 3) `corners` of the scene's meshes. A camera with no eye needs a `pose`."""
        half = self.slope
        eye, axes = pose or self._pose()
        view = np.eye(4)
        view[:3, :3], view[:3, 3] = axes, -axes @ eye
        near, far = self._depth_range(corners, eye, axes[2], half * math.hypot(aspect, 1))
        projection = np.zeros((4, 4))
        if self.height is None:
            projection[0, 0], projection[1, 1], projection[3, 2] = 1 / (half * aspect), 1 / half, -1
            projection[2, 2:] = (far + near) / (near - far), 2 * far * near / (near - far)
        else:
            projection[0, 0], projection[1, 1], projection[3, 3] = (
                2 / (self.height * aspect),
                2 / self.height,
                1,
            )
            projection[2, 2:] = 2 / (near - far), (far + near) / (near - far)
        return View(view, projection, near, far, self.height is None)

    def axes(self, back: Floats) -> Floats:
        """Rows: right, up and back, after the orbit."""
        back = unit(back)
        right = cross(unit(self.up), back)
        right = unit(right) if right.any() else np.roll(back, -1)
        axes = np.array([right, cross(back, right), back])
        if any(self.orbit):
            axes = axes @ (rotation(self.up, self.orbit[0]) @ rotation(right, -self.orbit[1])).T
        return axes

    def _pose(self) -> Pose:
        assert self.eye is not None
        target = np.array(self.target or (0.0, 0.0, 0.0))
        axes = self.axes(self.eye - target)
        return Pose(target + axes[2] * math.dist(self.eye, target) if any(self.orbit) else np.array(self.eye), axes)

    def _depth_range(self, corners: Floats, eye: Floats, back: Floats, spread: float) -> tuple[float, float]:
        """`spread` is the tangent of the angle to a corner of the view."""
        if self.near is not None and self.far is not None:
            return self.near, self.far
        distances = eye @ back - _along(back[None], corners)[0]
        nearest, farthest = float(distances.min()), float(distances.max())
        slack = 0.02 * max(farthest - nearest, float(np.abs(corners[-1] - corners[0]).max())) or 1.0
        slack = max(slack, 1e-3 * abs(farthest))
        far = max(farthest, self.near or 0) + slack if self.far is None else self.far
        near = min(nearest, far) - slack
        if self.height is not None:
            near = max(near, min(0, far - slack))
        elif near < NEAREST * far:
            clearance = _clearance((corners - eye).reshape(-1, 8, 3), distances.reshape(-1, 8), spread)
            near = min(max(0.9 * clearance, DEEPEST * far), far / 2)
        return near if self.near is None else self.near, far


def _along(axes: Floats, points: Floats) -> Floats:
    """(axes, points). Not a matrix product, which wakes BLAS's threads to spin beside the rasterizer's."""
    return np.asarray(np.einsum("ij,nj->in", axes, points))


def _clearance(boxes: Floats, distances: Floats, spread: float) -> float:
    """How far along the view nothing can be seen, from each mesh's eight corners as seen from the eye."""
    ahead = distances.max(axis=1) > 0
    boxes, distances = boxes[ahead], distances[ahead]
    gaps = np.maximum(np.maximum(boxes.min(axis=1), -boxes.max(axis=1)), 0)
    known = np.maximum(distances.min(axis=1), np.sqrt((gaps * gaps).sum(axis=1) / (1 + spread * spread)))
    return float(np.where(known > 0, known, INSIDE * distances.max(axis=1)).min(initial=np.inf))
