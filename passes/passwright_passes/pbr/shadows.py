"""What `pbr` needs for shadows: its glass, and an environment's main light."""

import math
import weakref
from collections.abc import Mapping

import numpy as np

import passwright as pw

from ..shadows import Caster, ShadowLight
from . import material
from .environment import polar_angles

TRANSMITTED = 0.9  # by each face of clear glass; it reflects the rest
MAIN_CONE = math.radians(15)  # round an environment's brightest direction, within which light counts as its main one
MAIN_SHARE = 0.02  # of all its light, below which it has none
ROWS = 256  # of the picture that is searched, at most

_split: "weakref.WeakKeyDictionary[pw.Picture, tuple[pw.Picture, pw.Floats, pw.Floats] | None]"
_split = weakref.WeakKeyDictionary()


class GlassCaster(Caster):
    """Beside what its alpha lets by, a material passes its `transmission`, in its own colour."""

    reveals_clear = False
    hides = False
    glsl = """
    #include "../shadows/casting.glsl"
    in float transmission;
    in float transmission_in_alpha;
    in float metallic;

    void apply(inout Fragment f) {
        vec3 color = clamp(f.color.rgb, 0.0, 1.0);
        float transmits = f.lit ? clamp(transmission, 0.0, 1.0) * (1.0 - clamp(metallic, 0.0, 1.0)) : 0.0;
        float alpha = clamp(f.color.a / max(1.0 - clamp(transmission_in_alpha, 0.0, 1.0) * transmits, 0.01), 0.0, 1.0);
        cast_shadow(f, min(passed_by(color, alpha) + 0.9 * alpha * transmits * color, 1.0));
    }"""

    def attributes(self) -> Mapping[str, pw.Attribute]:
        return {name: material.ALL[name] for name in ("transmission", "transmission_in_alpha", "metallic")}

    def passed(self, f: pw.Fragments, color: pw.Floats, alpha: pw.Floats) -> pw.Floats:
        transmission, in_alpha, metallic = (f.attribute(name).clip(0, 1)[:, None] for name in self.attributes())
        transmits = f.lit[:, None] * transmission * (1 - metallic)
        alpha = np.minimum(alpha / np.maximum(1 - in_alpha * transmits, 0.01), 1)
        return np.asarray(np.minimum(super().passed(f, color, alpha) + TRANSMITTED * alpha * transmits * color, 1))


def as_shadow_light(light: pw.PunctualLight, focus: pw.Floats) -> ShadowLight:
    toward, strength = np.negative(light.direction), light.intensity * max(light.color[:3]) / math.pi
    if light.type == "directional":
        return ShadowLight(toward, strength)
    cone = math.radians(light.outer_angle) if light.type == "spot" else math.pi
    return ShadowLight(toward, strength / max(math.dist(light.position, focus), 1e-6) ** 2, light.position, cone)


def split_main_light(picture: pw.Picture) -> tuple[pw.Picture, pw.Floats, pw.Floats] | None:
    """An environment less its main light, the way toward that, and its illuminance. None if it is evenly lit."""
    if picture not in _split:
        _split[picture] = _without_main_light(picture)
    return _split[picture]


def _without_main_light(picture: pw.Picture) -> tuple[pw.Picture, pw.Floats, pw.Floats] | None:
    rows = min(max(picture.size[1], 32), ROWS)
    radiance = np.maximum(picture.resized((2 * rows, rows)).pixels[..., :3], 0).astype(np.float64)
    polar, around = np.meshgrid(polar_angles(rows), polar_angles(2 * rows) * 2 - np.pi, indexing="ij")
    directions = np.dstack([np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)])
    areas, brightness = np.sin(polar) * (np.pi / rows) ** 2, radiance.mean(axis=2)
    total = float((brightness * areas).sum())
    # What stands out is what is over twice the mean. Its strongest patch is found on a coarse grid.
    excess = np.maximum(brightness - 2 * total / (4 * np.pi), 0)
    patches = (np.arange(rows) * 16 // rows)[:, None] * 32 + np.arange(2 * rows) * 16 // rows
    chosen = patches == np.bincount(patches.ravel(), (excess * areas).ravel()).argmax()
    for _ in range(3):
        toward = np.einsum("rc,rci->i", chosen * excess * areas, directions)
        toward /= np.linalg.norm(toward) or 1
        chosen = np.einsum("rci,i->rc", directions, toward) > math.cos(MAIN_CONE)
    if not (chosen * excess * areas).sum() > MAIN_SHARE * total:
        return None
    main = radiance * (chosen * excess / np.maximum(brightness, 1e-30))[..., None]
    rest = np.maximum(radiance - main, 0).astype(np.float32)
    return pw.Picture(rest), toward, np.einsum("rc,rci->i", areas, main)
