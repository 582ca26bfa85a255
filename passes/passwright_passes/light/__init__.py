"""Diffuse lighting."""

import math
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from pydantic import Field, field_validator

import passwright as pw

MAX_LIGHTS = 8
BRIGHTNESS = 0.85  # of a light that is given none: with the default ambient light, it adds up to 1

# A lamp on the camera's axis leaves nothing dark, but shows little shape. A second, off the axis, shows it.
AXIS_SHARE, SHOULDER_SHARE = 0.6, 0.5
SHOULDER = (-0.48, 0.64, 0.6)


class Light(pw.SurfacePass):
    """Ambient plus directional lights, on both sides of a face; a headlight by default. Adds each mesh's emission."""

    name = "light"
    affects_coverage = False

    ambient: float = Field(0.15, ge=0, le=100, description="The light that reaches every surface.")
    directions: list[pw.Vec3] = Field([], max_length=MAX_LIGHTS, description="Toward each light, in world space.")
    colors: list[pw.Color] = Field([], max_length=MAX_LIGHTS, description="Of each light in turn. Left out: 0.85.")
    headlight: float | None = Field(
        None, ge=0, le=100, description="The light that moves with the camera. Left out: 0.85, or 0 with directions."
    )

    glsl = Path("light.glsl")

    @field_validator("directions")
    @classmethod
    def _point_somewhere(cls, directions: list[pw.Vec3]) -> list[pw.Vec3]:
        if not all(1e-12 <= math.hypot(*direction) <= 1e12 for direction in directions):
            raise ValueError("a direction can't be zero; its length must be from 1e-12 to 1e12")
        return directions

    def reference(self, f: pw.Fragments) -> None:
        side = (2 * f.front - 1).astype(f.color.dtype)

        def facing(normals: pw.Floats, direction: pw.Vec3) -> pw.Floats:
            toward = (np.array(direction) / math.hypot(*direction)).astype(normals.dtype)
            return np.maximum(side * np.einsum("ij,j->i", normals, toward), 0)

        received = np.full((3, len(f)), self.ambient, f.color.dtype)
        if headlight := BRIGHTNESS * (not self.directions) if self.headlight is None else self.headlight:
            lamps = AXIS_SHARE * np.abs(f.view_normal[:, 2]) + SHOULDER_SHARE * facing(f.view_normal, SHOULDER)
            received += headlight * lamps
        for direction, color in zip(self.directions, chain(self.colors, repeat((BRIGHTNESS,) * 4)), strict=False):
            received += np.array(color[:3], received.dtype)[:, None] * facing(f.normal, direction)
        np.copyto(f.color[:, :3], f.color[:, :3] * received.T + f.emission, where=f.lit[:, None])
