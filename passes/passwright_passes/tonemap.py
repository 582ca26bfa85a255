"""Tone mapping from HDR to the range of a display."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field

import passwright as pw

from .formulas import Interval, Values, bound, evaluate, monotone, saturate, straight


def _aces(light: pw.Floats) -> pw.Floats:
    """Krzysztof Narkowicz's fit to the ACES film curve. At 0.6 of the light, it has that curve's own exposure."""
    x = 0.6 * light
    return (2.51 * x**2 + 0.03 * x) / (2.43 * x**2 + 0.59 * x + 0.14)


def pbr_neutral(light: Values) -> Values:
    """Khronos's PBR Neutral, on channels that come first. It keeps hue, and takes off the 4% that a dielectric adds."""
    fresnel, knee, desaturation = 0.04, 0.76, 0.15

    def offset(darkest: pw.Floats) -> pw.Floats:
        return np.where(darkest <= 2 * fresnel, darkest - darkest**2 / (4 * fresnel), fresnel)

    def compressed(peak: pw.Floats) -> pw.Floats:
        return 1 - (1 - knee) ** 2 / (peak + 1 - 2 * knee)

    def saturation(peak: pw.Floats) -> pw.Floats:
        return 1 / (desaturation * (peak - compressed(peak)) + 1)

    light = light - monotone(offset, np.minimum(np.minimum(light[0], light[1]), light[2]))
    peak = np.maximum(np.maximum(light[0], light[1]), np.maximum(light[2], knee))
    gain = monotone(lambda p: compressed(p) / p * saturation(p), peak)
    return light * gain + monotone(lambda p: compressed(p) * (1 - saturation(p)), peak)


#: Those that take each channel by itself.
CURVES: dict[str, Callable[[pw.Floats], pw.Floats]] = {
    "aces": _aces,
    "reinhard": lambda light: light / (1 + light),
    "exponential": lambda light: -np.expm1(-light),
    "clip": lambda light: light,
}


class Tonemap(pw.ImagePass):
    """Bring each colour channel into 0..1 along a curve, so that highlights roll off instead of clipping."""

    name = "tonemap"
    curve: Literal["aces", "reinhard", "exponential", "clip", "neutral"] = Field(
        "aces", description="The shape of the roll-off."
    )
    exposure: float = Field(0, ge=-16, le=16, examples=[-3, 0, 3], description="In stops: each doubles the light.")

    glsl = """
    #include "pbr_neutral.glsl"
    vec4 apply(sampler2D image, vec2 uv) {
        vec4 pixel = texelFetch(image, ivec2(uv * pw_size), 0);
        vec3 x = clamp(pixel.rgb / max(pixel.a, 1e-6) * exp2(exposure), 0.0, 1e6);
        if (curve == curve_aces) x = x * (0.9036 * x + 0.018) / (x * (0.8748 * x + 0.354) + 0.14);
        else if (curve == curve_reinhard) x /= x + 1.0;
        else if (curve == curve_exponential) x = 1.0 - exp(-min(x, 80.0));
        else if (curve == curve_neutral) x = max(pbr_neutral(x), 0.0);
        return vec4(min(x, 1.0) * pixel.a, pixel.a);
    }"""

    def reference(self, image: pw.Image, uv: pw.Floats) -> pw.Floats:
        return evaluate(self._map, image.pixels)

    def bounds(self, low: pw.Image, high: pw.Image, uv: pw.Floats) -> tuple[pw.Floats, pw.Floats]:
        return bound(self._map, Interval(low.pixels, high.pixels))

    def _map(self, picture: Values) -> tuple[Values, Values]:
        light = monotone(lambda color: (color * 2**self.exposure).clip(0, 1e6), straight(picture))
        shown = pbr_neutral(light) if self.curve == "neutral" else monotone(CURVES[self.curve], light)
        return saturate(shown) * picture[3], picture[3]

    @pw.Law
    def keeps_alpha_and_stays_within_white(self, trial: "pw.Trial") -> None:
        mapped = trial.filter(self)
        trial.same(mapped[..., 3:], trial.picture[..., 3:])
        trial.same(np.maximum(mapped[..., :3], mapped[..., 3:]), mapped[..., 3:].clip(min=0))
