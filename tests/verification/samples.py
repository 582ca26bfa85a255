"""Third-party passes, right and wrong."""

import numpy as np
from pydantic import Field

import passwright as pw


class Vignette(pw.ImagePass):
    """Darken toward the corners."""

    name = "vignette"
    strength: float = Field(0.5, ge=0, le=1)

    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        vec4 c = texture(image, uv);
        return vec4(c.rgb * (1.0 - strength * length(uv - 0.5)), c.a);
    }"""

    def reference(self, image, uv):
        c = image.sample(uv)
        c[..., :3] *= 1 - self.strength * np.linalg.norm(uv - 0.5, axis=-1, keepdims=True)
        return c


class Waterline(pw.SurfacePass):
    """Remove everything above a height."""

    name = "waterline"
    level: float = Field(0, ge=-1, le=1)

    glsl = "void apply(inout Fragment f) { if (f.world.y > level) discard; }"

    def reference(self, f):
        f.discard(f.world[:, 1] > self.level)


class OffCentre(Vignette):
    name = "off_centre"
    glsl = Vignette.glsl.replace("uv - 0.5", "uv - 0.49")


class HighWater(Waterline):
    name = "high_water"
    glsl = Waterline.glsl.replace("> level", "> level + 0.02")


class Unjudged(pw.ImagePass):
    name = "unjudged"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv).bgra; }"


@pw.hookimpl
def passwright_passes():
    return [Vignette, Waterline, OffCentre, HighWater, Unjudged]
