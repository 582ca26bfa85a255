"""What `pbr` should do, in the glTF specification's own terms. Arrays are (n, 1) or (n, 3), in float64.

They are stored column by column, since numpy is several times slower along a short last axis.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import passwright as pw

from ..light import BRIGHTNESS
from ..tonemap import pbr_neutral
from . import material
from .environment import LEVELS, tiles

GRAZING = 1e-3  # the least cosine between a normal and the view
OPPOSED = 0.05  # radians from straight behind a fragment, within which a light has less highlight
SMOOTHEST = 0.045  # for punctual lights, whose highlight on a perfect mirror has no size
SMOOTHEST_SHEEN = 0.07
COAT_F0 = 0.04
FAINT_PANE = 0.1  # the alpha below which a blended surface's reflections fade with it
MATTE, GLOSSY = 0.9, 0.6  # the roughness at which its alpha is all coverage, and that at which it is all clarity
CLEAREST = 0.99


#: The pass, once it is expanded. To name its class would make an import circle.
Lighting: TypeAlias = Any


class ShadingPoint(NamedTuple):
    normal: pw.Floats
    view: pw.Floats
    metallic: pw.Floats
    roughness: pw.Floats
    diffuse: pw.Floats
    metal_f0: pw.Floats
    dielectric_f0: pw.Floats
    specular: pw.Floats
    sheen: pw.Floats
    sheen_roughness: pw.Floats


class Reflected(NamedTuple):
    """Light that leaves toward the eye."""

    body: pw.Floats  # diffuse, from metal, and sheen
    gloss: pw.Floats  # from the dielectric's surface


def shade(technique: Lighting, f: pw.Fragments) -> None:
    def read(name: str, high: float = 1.0, low: float = 0.0) -> pw.Floats:
        given = f.attribute(name) if name in technique.attributes() else [material.ALL[name].default]
        values = np.asarray(given, np.float64).reshape(-1, material.ALL[name].components)
        return (values[:1] if (values == values[0]).all() else values).clip(low, high)  # one row costs nothing later

    def normal(prefix: str) -> pw.Floats:
        shading: pw.Floats = f.normal.astype(np.float64)
        if f"{prefix}_map" in technique.features:
            x, y, z = (2 * read(f"{prefix}_map") - 1).T[..., None]
            tangent, sign, scale = f.tangent[:, :3], f.tangent[:, 3:], read(f"{prefix}_scale", np.inf, -np.inf)
            shading = unit(scale * (x * tangent + y * sign * cross(shading, tangent)) + z * shading)
        return shading if f.front.all() else shading * np.where(f.front[:, None], 1.0, -1.0)

    base, alpha = f.color[:, :3].astype(np.float64), f.color[:, 3:].astype(np.float64)
    toward_eye = unit(-f.view.astype(np.float64)) if f.camera.perspective else np.array([[0.0, 0.0, 1.0]])
    roughness, transmission, ior = read("roughness") * (1 - read("glossiness")), read("transmission"), read("ior", 1e6)
    # One alpha serves all three channels, so the grey part of the tint lets through, and the rest shows as colour.
    tint = base.clip(0, 1)
    clear = tint.mean(axis=1, keepdims=True) * (1 - roughness / 2)
    s = ShadingPoint(
        normal=normal("normal"),
        view=(f.camera.view[:3, :3].T @ toward_eye.T).T,
        metallic=read("metallic"),
        roughness=roughness,
        diffuse=base * read("diffuse", np.inf),
        metal_f0=tint,
        dielectric_f0=np.minimum(((ior - 1) / (ior + 1)) ** 2 * _if_grey(read("specular_color", np.inf)), 1),
        specular=read("specular"),
        sheen=read("sheen_color"),
        sheen_roughness=read("sheen_roughness"),
    )
    if transmission.any():
        s = s._replace(diffuse=lerp(s.diffuse, np.maximum(base - clear, 0), transmission))
    ambient = Ambient(technique, f)
    occlusion = lerp(np.ones(1), read("occlusion"), read("occlusion_strength"))
    (body, gloss), reflectance, under_sheen = _from_environment(s, ambient)
    body, gloss = body * occlusion, gloss * occlusion
    coated = "clearcoat" in technique.features
    coat_normal, coat_roughness = normal("clearcoat_normal") if coated else s.normal, read("clearcoat_roughness")
    coat = ambient.reflected(coat_normal, s.view, coat_roughness) * occlusion if coated else np.zeros(1)
    for index, (toward, unshaded) in enumerate(_punctual_lights(technique, f)):
        direct, illuminance = _brdf(s, toward, ambient), _if_grey(unshaded) * technique.shadow(index, f)
        received = np.multiply(illuminance, np.maximum(dot(s.normal, toward), 0), order="F")
        body, gloss = body + direct.body * received, gloss + direct.gloss * received
        if coated:
            received = illuminance * np.maximum(dot(coat_normal, toward), 0)
            coat = coat + _ggx(coat_normal, s.view, toward, coat_roughness) * received
    body, coating = body + f.emission, np.zeros((1, 1))
    if coated:
        coating = read("clearcoat") * schlick(np.array(COAT_F0), facing(coat_normal, s.view))
        body, gloss = body * (1 - coating), lerp(gloss, coat, coating)

    color = body + gloss
    if "glass" in technique.features:
        uncovered = (1 - s.metallic) * under_sheen * (1 - coating)
        solid = (alpha / np.maximum(1 - read("transmission_in_alpha") * transmission * (1 - s.metallic), 0.01)).clip(
            0, 1
        )
        pane = (1 - solid) * np.minimum(solid / FAINT_PANE, 1) * ((MATTE - roughness) / (MATTE - GLOSSY)).clip(0, 1)
        through = np.minimum(uncovered * (1 - reflectance) * transmission * clear, CLEAREST)
        alpha = solid * (1 - through) + pane * (uncovered * reflectance + coating)
        alpha = np.maximum(alpha, (solid + pane) * np.minimum(peak(gloss), 1))
        color = (solid * color + pane * gloss) / np.maximum(alpha, 1e-12)
    if technique.tonemap:
        color = pbr_neutral(color.T.clip(0, 1e6)).T
    for channel, value in zip(f.color.T, (*color.T, alpha[:, 0]), strict=True):
        np.copyto(channel, value, where=f.lit)


def _if_grey(colors: pw.Floats) -> pw.Floats:
    """One channel for all three, of a single grey."""
    return colors[:, :1] if len(colors) == 1 and (colors == colors[0, 0]).all() else colors


def _punctual_lights(technique: Lighting, f: pw.Fragments) -> Iterator[tuple[pw.Floats, pw.Floats]]:
    """For each light in turn, the way to it, and the illuminance that arrives from there."""
    colors: Sequence[Any] = [*technique.colors, *[(BRIGHTNESS,) * 3] * len(technique.directions)]
    for direction, color in zip(technique.directions, colors, strict=False):
        yield unit(np.array([direction])), np.pi * np.array([color[:3]])
    for light in technique.lights:
        axis, illuminance = unit(np.array([light.direction])), light.intensity * np.array([light.color[:3]])
        if light.type == "directional":
            yield -axis, illuminance
            continue
        offset = light.position - f.world.astype(np.float64)
        distance = np.maximum(np.linalg.norm(offset, axis=1, keepdims=True), 1e-6)
        illuminance = illuminance * (1 - np.minimum(distance / (light.range or np.inf), 1) ** 4) / distance**2
        if light.type == "spot":
            inner, outer = np.cos(np.radians([light.inner_angle, light.outer_angle]))
            illuminance *= ((dot(-offset / distance, axis) - outer) / max(inner - outer, 0.001)).clip(0, 1) ** 2
        yield offset / distance, illuminance


def _brdf(s: ShadingPoint, toward: pw.Floats, ambient: "Ambient") -> Reflected:
    half = unit(toward + s.view)
    lobe, vh = _ggx(s.normal, s.view, toward, s.roughness), dot(s.view, half)
    fresnel = s.specular * schlick(s.dielectric_f0, vh)
    body, gloss = (1 - s.metallic) / np.pi * (1 - peak(fresnel)) * s.diffuse, (1 - s.metallic) * lobe * fresnel
    if s.metallic.any():
        body = body + s.metallic * lobe * schlick(s.metal_f0, vh)
    if not s.sheen.any():
        return Reflected(body, gloss)
    nl, nv = facing(s.normal, toward), facing(s.normal, s.view)
    taken = np.maximum(*(ambient.albedo(cosine, s.sheen_roughness)[2] for cosine in (nl, nv)))
    sheen, under = charlie(_sine_squared(s.normal, half), nl, nv, s.sheen_roughness), 1 - peak(s.sheen) * taken
    return Reflected(body * under + s.sheen * sheen * _unopposed(s.view, toward), gloss * under)


def _ggx(normal: pw.Floats, view: pw.Floats, toward: pw.Floats, roughness: pw.Floats) -> pw.Floats:
    """The distribution times the height-correlated visibility."""
    a2, half = (np.maximum(roughness, SMOOTHEST) ** 2) ** 2, unit(toward + view)
    nl, nv = facing(normal, toward), facing(normal, view)
    distribution = a2 / (np.pi * lerp(a2, np.ones(1), _sine_squared(normal, half)) ** 2)
    visibility = 0.5 / (nv * np.sqrt(a2 + (1 - a2) * nl**2) + nl * np.sqrt(a2 + (1 - a2) * nv**2))
    return np.asarray(distribution * visibility * _unopposed(view, toward))


def _unopposed(view: pw.Floats, toward: pw.Floats) -> pw.Floats:
    """Opposite directions have no half vector, so highlights fade out on the way there."""
    between = view + toward
    return np.asarray(np.minimum(dot(between, between) / OPPOSED**2, 1))


def charlie(sine_squared: pw.Floats, nl: pw.Floats, nv: pw.Floats, roughness: pw.Floats) -> pw.Floats:
    """The sheen of Conty and Kulla (2017), from the squared sine between the normal and the half vector."""
    alpha = np.maximum(roughness, SMOOTHEST_SHEEN) ** 2
    rough, smooth = (21.5473, 3.82987, 0.19823, -1.9776, -4.32054), (25.3245, 3.32435, 0.16801, -1.27393, -4.85967)
    a, b, c, d, e = (one + (other - one) * (1 - alpha) ** 2 for one, other in zip(rough, smooth, strict=True))

    def fit(x: Any) -> Any:
        return a / (1 + b * x**c) + d * x + e

    def shadowing(x: pw.Floats) -> pw.Floats:
        return np.asarray(np.exp(np.where(x < 0.5, fit(x), 2 * fit(0.5) - fit(np.maximum(1 - x, GRAZING)))))

    distribution = (2 + 1 / alpha) * np.maximum(sine_squared, 1e-6) ** (0.5 / alpha) / (2 * np.pi)
    return np.asarray(distribution / ((1 + shadowing(nl) + shadowing(nv)) * 4 * nl * nv))


class Ambient:
    """The prefiltered environment, and the table of what each lobe reflects of it."""

    def __init__(self, technique: Lighting, f: pw.Fragments) -> None:
        self._atlas, self._table = f.read(technique.radiance_atlas), f.read(technique.albedo_table)
        self._angle, self._intensity = np.radians(technique.environment_rotation), technique.environment_intensity

    def albedo(self, cosine: pw.Floats, roughness: pw.Floats) -> pw.Floats:
        """(3, n, 1)."""
        place, side = np.hstack(np.broadcast_arrays(np.sqrt(cosine), roughness)), self._table.size[0]
        return np.ascontiguousarray(self._table.sample((place * (side - 1) + 0.5) / side).T[:3, :, None], np.float64)

    def radiance(self, direction: pw.Floats, *levels: Any) -> Iterator[pw.Floats]:
        """From one direction, at each level in turn."""
        (across, y, ahead), cos, sin = direction.T, np.cos(self._angle), np.sin(self._angle)
        flat = np.array([cos * across - sin * ahead, sin * across + cos * ahead])
        size = np.abs(flat)
        length = np.maximum(size[0] + size[1] + np.abs(y), 1e-9)
        flat = np.where(y < 0, np.copysign(length - size[::-1], flat + 0.0), flat) / (2 * length) + 0.5
        (width, height), place = self._atlas.size, np.empty((len(direction), 2))
        for level in levels:
            row, side = np.array([*tiles(width)], float).T.take(np.ravel(level), axis=1)
            place[:, 0] = flat[0] * ((side - 1) / width) + 0.5 / width
            place[:, 1] = flat[1] * ((side - 1) / height) + (row + 0.5) / height
            yield np.multiply(self._atlas.sample(place).T[:3], np.float64(self._intensity), order="C").T

    def reflected(self, normal: pw.Floats, view: pw.Floats, roughness: pw.Floats) -> pw.Floats:
        """A rough lobe leans from the mirror's direction toward the normal."""
        direction = lerp(2 * dot(normal, view) * normal - view, normal, roughness**2)
        level = np.minimum(np.nan_to_num(roughness) * (LEVELS - 1), LEVELS - 2).astype(int)
        below, above = self.radiance(direction, level, level + 1)
        return lerp(below, above, roughness * (LEVELS - 1) - level)


def _from_environment(s: ShadingPoint, ambient: Ambient) -> tuple[Reflected, pw.Floats, pw.Floats]:
    """Also the share that the dielectric's surface reflects, and the share that passes the sheen.

    Light that bounces between microfacets comes back as Fdez-Agüera (2019) sums it, so a white surface loses none.
    """
    nv = facing(s.normal, s.view)
    scale, bias, _ = ambient.albedo(nv, s.roughness)
    mirrored, [diffused] = ambient.reflected(s.normal, s.view, s.roughness), ambient.radiance(s.normal, LEVELS - 1)

    def specular(f0: pw.Floats) -> tuple[pw.Floats, pw.Floats]:
        once, again = f0 * scale + bias, (f0 + (1 - f0) / 21) * (1 - scale - bias)
        share = once / (1 - again)
        return once * mirrored + share * again * diffused, share

    gloss, share = (s.specular * each for each in specular(s.dielectric_f0))
    reflectance = peak(share)
    body, gloss = (1 - s.metallic) * (1 - reflectance) * s.diffuse * diffused, (1 - s.metallic) * gloss
    if s.metallic.any():
        body = body + s.metallic * specular(s.metal_f0)[0]
    if not s.sheen.any():
        return Reflected(body, gloss), reflectance, np.ones((1, 1))
    sheen = s.sheen * ambient.albedo(nv, s.sheen_roughness)[2]
    under = 1 - peak(sheen)
    return Reflected(body * under + sheen * diffused, gloss * under), reflectance, under


def schlick(f0: pw.Floats, cosine: pw.Floats) -> pw.Floats:
    edge = 1 - cosine.clip(0, 1)
    return np.asarray(f0 + (1 - f0) * ((edge**2) ** 2 * edge))  # numpy's general power is slow


def facing(normal: pw.Floats, direction: pw.Floats) -> pw.Floats:
    return dot(normal, direction).clip(GRAZING, 1)


def _sine_squared(a: pw.Floats, b: pw.Floats) -> pw.Floats:
    """Not 1 − cos², in which float32's error in a normal's length would swamp a narrow highlight."""
    across = cross(a, b)
    return np.minimum(dot(across, across), 1)


def lerp(a: pw.Floats, b: pw.Floats, share: pw.Floats) -> pw.Floats:
    return a + (b - a) * share


def peak(colors: pw.Floats) -> pw.Floats:
    return np.asarray(np.asfortranarray(colors).max(axis=1, keepdims=True))


def dot(a: pw.Floats, b: pw.Floats) -> pw.Floats:
    return np.asarray(np.einsum("...i,...i->...", a, b)[:, None])


def cross(a: pw.Floats, b: pw.Floats) -> pw.Floats:
    (ax, ay, az), (bx, by, bz) = a.T, b.T
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]).T


def unit(vectors: pw.Floats) -> pw.Floats:
    return vectors / np.sqrt(np.maximum(dot(vectors, vectors), 1e-30))
