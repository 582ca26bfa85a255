"""What `pbr` reads from a mesh, and which of it a scene needs."""

import functools
from collections.abc import Sequence

import numpy as np

import passwright as pw

_FLAT = {"default": (0.5, 0.5, 1.0), "low": (0.0, 0.0, 0.6)}
_ALWAYS = pw.Attribute("metallic", default=0), pw.Attribute("roughness", default=0.5)
#: Each is compiled in only for a scene that has it. Values are grouped so that few programs serve all models.
FEATURES = {
    "normal_map": (
        pw.Attribute("normal_map", 3, **_FLAT),  # type: ignore[arg-type]
        pw.Attribute("normal_scale", default=1, high=2),
    ),
    "occlusion": (pw.Attribute("occlusion", default=1), pw.Attribute("occlusion_strength", default=1)),
    "specular": (
        pw.Attribute("ior", default=1.5, high=2.5),
        pw.Attribute("specular", default=1),
        pw.Attribute("specular_color", 3, default=1, high=2, color=True),
        pw.Attribute("diffuse", 3, default=1),
        pw.Attribute("glossiness", default=0),
    ),
    "sheen": (pw.Attribute("sheen_color", 3, default=0, color=True), pw.Attribute("sheen_roughness", default=0)),
    "clearcoat": (pw.Attribute("clearcoat", default=0), pw.Attribute("clearcoat_roughness", default=0)),
    "clearcoat_normal_map": (
        pw.Attribute("clearcoat_normal_map", 3, **_FLAT),  # type: ignore[arg-type]
        pw.Attribute("clearcoat_normal_scale", default=1, high=2),
    ),
    "glass": (pw.Attribute("transmission", default=0), pw.Attribute("transmission_in_alpha", default=0, high=0.75)),
}
ALL = {each.name: each for group in (_ALWAYS, *FEATURES.values()) for each in group}
_ABSORBING = "occlusion", "specular_color", "diffuse", "sheen_color", "transmission"


def features_of(meshes: Sequence[pw.Mesh], *, faded: bool) -> frozenset[str]:
    """`faded` is whether another pass may make them translucent."""
    lit = [mesh for mesh in meshes if mesh.lit]
    names = {name for mesh in lit for name in mesh.material}
    for geometry in {id(mesh.geometry): mesh.geometry for mesh in lit}.values():
        names.update(geometry.attributes, geometry.face_attributes)
    if faded or any(mesh.is_translucent for mesh in lit):
        names.add("transmission")
    return frozenset(feature for feature, group in FEATURES.items() if any(each.name in names for each in group))


@functools.cache
def attributes(features: frozenset[str]) -> dict[str, pw.Attribute]:
    groups = _ALWAYS, *(group for feature, group in FEATURES.items() if feature in features)
    return {each.name: each for group in groups for each in group}


@functools.cache
def declarations(features: frozenset[str]) -> str:
    """GLSL with a macro for each feature, an input for each value that is read, and a constant for the others."""
    lines = [f"#define HAS_{feature.upper()}" for feature in sorted(features)]
    for name, attribute in ALL.items():
        kind = "vec3" if attribute.components == 3 else "float"
        default = ", ".join(map(str, np.atleast_1d(attribute.default or 0.0)))
        is_read = name in attributes(features)
        lines.append(f"in {kind} {name};" if is_read else f"const {kind} {name} = {kind}({default});")
    return "\n".join(lines)


def whitened(mesh: pw.Mesh) -> pw.Mesh:
    """Opaque, with the same finish, but absorbing and emitting nothing."""
    removed = dict.fromkeys(_ABSORBING)
    return mesh.replace(
        geometry=mesh.geometry.replace(colors=None, attributes=removed, face_attributes=removed),
        material={name: value for name, value in mesh.material.items() if name not in removed} | {"sheen_color": 1},
        color="white",
        texture=None,
        emission="black",
        lights=(),
        animate={key: track for key, track in mesh.animate.items() if key not in ("color", "emission")},
    )
