"""Diffuse lighting."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field, field_validator

import passwright as pw

from ..shadows import Lighting, ShadowLight

MAX_LIGHTS = 8
BRIGHTNESS = 0.9  # of a light that is given none: with the default ambient light, it adds up to 1

# A headlight by itself is a soft light from the upper left that wraps round to the far side (half-Lambert), so that a
# box's top, left and right each have their own shade. A narrow beam along the view brightens what faces the eye.
KEY, BEAM_SHARE = np.array([-0.5, 0.866, 0.0]), 0.33
# Beside other lights, which give the shape, it fills in: with a lamp on the camera's axis and one over its shoulder.
AXIS_SHARE, SHOULDER_SHARE = 0.42, 0.68
SHOULDER = np.array([-0.48, 0.64, 0.6])
# By itself, the headlight casts its shadows from there too. They take away this much of it, where it falls straight.
CAST_SHARE = 0.65


class Light(Lighting):
    """Ambient plus directional lights, on both sides of a face; a headlight by default. Adds each mesh's emission."""

    name = "light"
    affects_coverage = False

    ambient: float = Field(0.1, ge=0, le=100, description="The light that reaches every surface.")
    directions: list[pw.Vec3] = Field([], max_length=MAX_LIGHTS, description="Toward each light, in world space.")
    colors: list[pw.Color] = Field([], max_length=MAX_LIGHTS, description="Of each light in turn. Left out: 0.9.")
    headlight: float | None = Field(
        None, ge=0, le=100, description="The light that moves with the camera. Left out: 0.9, or 0 with directions."
    )

    glsl = Path("light.glsl")

    @field_validator("directions")
    @classmethod
    def _point_somewhere(cls, directions: list[pw.Vec3]) -> list[pw.Vec3]:
        if not all(1e-12 <= math.hypot(*direction) <= 1e12 for direction in directions):
            raise ValueError("a direction can't be zero; its length must be from 1e-12 to 1e12")
        return directions

    def source(self) -> pw.Source:
        # llvmpipe pays for a loop once even when it has no turns.
        return pw.Source("#define DIRECTIONAL") + super().source() if self.directions else super().source()

    def shadow_lights(self, scope: pw.PassScope) -> Sequence[ShadowLight]:
        if not self.directions:
            return [ShadowLight(SHOULDER @ scope.view.view[:3, :3])]
        return [ShadowLight(toward, max(color)) for toward, color in zip(self.directions, self._tints, strict=True)]

    def ground_lights(self) -> Sequence[tuple[pw.Vec3, str]]:
        if not self.ground:
            return ()
        return [(toward, "world") for toward in self.directions] or [(tuple(SHOULDER.tolist()), "view")]

    @property
    def _tints(self) -> list[pw.Vec3]:
        return ([color[:3] for color in self.colors] + [(BRIGHTNESS,) * 3] * MAX_LIGHTS)[: len(self.directions)]

    def reference(self, f: pw.Fragments) -> None:
        default = 0.0 if self.directions else BRIGHTNESS
        headlight = default if self.headlight is None else self.headlight
        side, facing = 2.0 * f.front - 1, np.abs(f.view_normal[:, 2])
        if self.directions:
            fill = AXIS_SHARE * facing + SHOULDER_SHARE * np.maximum(side * (f.view_normal @ SHOULDER), 0)
            received = self.ambient + headlight * fill  # channels first, where it has any
            units = np.divide(self.directions, np.linalg.norm(self.directions, axis=1, keepdims=True))
            cosines, tints = np.maximum(side * (units @ f.normal.T), 0), np.array(self._tints).T
            if self.has_shadows:
                for light, cosine in enumerate(cosines):
                    received = received + cosine * tints[:, light, None] * np.transpose(self.shadow(light, f))
            else:
                received = received + tints @ cosines
        else:
            key = (1 + side * (f.view_normal @ KEY)) / 2
            received = self.ambient + headlight * (key + BEAM_SHARE * ((facing**2) ** 2) ** 2)
            if self.has_shadows:
                cast = headlight * CAST_SHARE * np.maximum(side * (f.view_normal @ SHOULDER), 0)
                received = received - cast * (1 - np.transpose(self.shadow(0, f)))
        np.copyto(color := f.color.T[:3], color * received + f.emission.T, where=f.lit)
