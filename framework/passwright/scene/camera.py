"""Where the scene is seen from."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from .. import limits
from ..errors import PasswrightError
from ..track import Animated
from ..types import Floats, Vec2, Vec3
from .transform import cross, rotation, unit

MARGIN = 1.08  # round a framed scene
NEAREST = 1e-3  # a fitted near plane, as a share of the far one, when the eye is inside the scene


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

    def view(self, aspect: float, corners: Floats, extent: Floats | None = None) -> View:
        """Fit what was left out to the (n, 3) `corners` of the scene's meshes.

        With the `extent` of a moving scene, frame the sphere round it, so that the framing holds still.
        """
        half = math.tan(math.radians(self.fov or 50) / 2)
        if self.eye is None:
            eye, axes = self._framing(half, aspect, corners if extent is None else extent, extent is not None)
        else:
            target = np.array(self.target or (0.0, 0.0, 0.0))
            axes = self._axes(self.eye - target)
            eye = target + axes[2] * math.dist(self.eye, target) if any(self.orbit) else np.array(self.eye)
        view = np.eye(4)
        view[:3, :3], view[:3, 3] = axes, -axes @ eye
        near, far = self._depth_range(corners @ -axes[2] - view[2, 3], corners)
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

    def _axes(self, back: Floats) -> Floats:
        """Rows: right, up and back, after the orbit."""
        back = unit(back)
        right = cross(unit(self.up), back)
        right = unit(right) if right.any() else np.roll(back, -1)
        axes = np.array([right, cross(back, right), back])
        if any(self.orbit):
            axes = axes @ (rotation(self.up, self.orbit[0]) @ rotation(right, -self.orbit[1])).T
        return axes

    def _framing(self, half: float, aspect: float, points: Floats, as_sphere: bool) -> tuple[Floats, Floats]:
        low, high = points.min(axis=0), points.max(axis=0)
        target = (low + high) / 2 if self.target is None else np.array(self.target)
        # Look along z, or along y where z is up; but never at the edge of a flat scene.
        back = np.array([0.0, -1.0, 0.0] if abs(self.up[2]) > abs(self.up[1]) else [0.0, 0.0, 1.0])
        flat = high - low <= 1e-6 * (high - low).max()
        if flat.sum() == 1 and not back[flat].any():
            back = flat.astype(float)
        axes = self._axes(back)
        x, y, z = ((points - target) @ axes.T).T
        radius = float(np.sqrt(x * x + y * y + z * z).max())
        if as_sphere or self.height is not None:
            distance = radius / math.sin(math.atan(half * min(aspect, 1)))
        else:
            distance = 0.0
            for axis, along, slope in (axes[0], x, half * aspect / MARGIN), (axes[1], y, half / MARGIN):
                # Where the two sides of the view, drawn tight round the scene, cross the target's plane.
                first, last = float((along - slope * z).min()), float((along + slope * z).max())
                shift = (first + last) / 2 if self.target is None else 0.0
                target, distance = target + shift * axis, max(distance, (last - shift) / slope, (shift - first) / slope)
        return target + axes[2] * (max(distance, z.max() + 0.1 * radius) or 1), axes

    def _depth_range(self, distances: Floats, corners: Floats) -> tuple[float, float]:
        if self.near is not None and self.far is not None:
            return self.near, self.far
        nearest, farthest = float(distances.min()), float(distances.max())
        slack = 0.02 * max(farthest - nearest, float(np.abs(corners[-1] - corners[0]).max())) or 1.0
        slack = max(slack, 1e-3 * abs(farthest))
        far = max(farthest, self.near or 0) + slack if self.far is None else self.far
        least = min(0, far - slack) if self.height is not None else NEAREST * far
        near = max(min(nearest, far) - slack, least) if self.near is None else self.near
        return near, far
