"""A luminance threshold, as in the bright pass of a bloom."""

from typing import Literal

from pydantic import Field

import passwright as pw

from .formulas import Interval, Values, bound, evaluate, saturate, straight


class Threshold(pw.ImagePass):
    """Keep what is at least as bright as a level, or turn the frame to black and white by it."""

    name = "threshold"
    level: float = Field(0.8, ge=0, le=65504, examples=[0, 0.5, 1, 2], description="A luminance, in linear light.")
    softness: float = Field(
        0, ge=0, le=65504, examples=[0, 0.1, 1], description="How far below the level a pixel fades to nothing."
    )
    mode: Literal["keep", "binary"] = Field(
        "keep", description="'keep' makes darker pixels transparent; 'binary' makes them black and the rest white."
    )

    # Even a hard cut is a very short ramp, which ends below the level so that rounding can't lose a pixel at it.
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        vec4 pixel = texelFetch(image, ivec2(uv * pw_size), 0);
        float luminance = dot(pixel.rgb, vec3(0.2126, 0.7152, 0.0722)) / max(pixel.a, 1e-6);
        float lack = level * (1.0 - 2e-6) - luminance;
        float kept = 1.0 - clamp(lack / max(softness, 1e-6), 0.0, 1.0);
        return mode == mode_keep ? pixel * kept : vec4(vec3(kept * pixel.a), pixel.a);
    }"""

    def reference(self, image: pw.Image, uv: pw.Floats) -> pw.Floats:
        return evaluate(self._cut, image.pixels)

    def bounds(self, low: pw.Image, high: pw.Image, uv: pw.Floats) -> tuple[pw.Floats, pw.Floats]:
        return bound(self._cut, Interval(low.pixels, high.pixels))

    def _cut(self, picture: Values) -> tuple[Values, Values]:
        color, alpha = straight(picture), picture[3]
        luminance = 0.2126 * color[0] + 0.7152 * color[1] + 0.0722 * color[2]
        kept = saturate(1 + (luminance - self.level * (1 - 2e-6)) / max(self.softness, 1e-6))
        if self.mode == "keep":
            return picture[:3] * kept, alpha * kept
        return picture[[3, 3, 3]] * kept, alpha
