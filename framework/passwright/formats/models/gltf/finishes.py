"""What a glTF material says beyond its colour, as a mesh's `metallic`, `roughness` and `material`."""

from typing import Any

from ....core.errors import PasswrightError
from ....core.types import Vec3
from ....scene.material import Channels, MaterialTexture
from .document import GltfMaterial, MapUse, MetallicRoughness, SpecularGlossiness, TextureUse
from .storage import GltfBuffers
from .textures import GltfTextures, Mapping, TextureSlot

LARGEST = 1e6  # of a factor that the specification doesn't bound


class Finish:
    """Reads one material. A value that changes nothing is left out, and so is its texture."""

    def __init__(self, storage: GltfBuffers, textures: GltfTextures, usual: Mapping) -> None:
        """`usual` is the mapping that the mesh's own UVs will have."""
        self._storage, self._textures, self._usual = storage, textures, usual
        self._values: dict[str, Any] = {}
        self._fields: dict[str, Any] = {}
        self.maps: dict[Mapping, str | None] = {}
        self.bumps: Mapping | None = None

    def of(self, material: GltfMaterial, *, diffuse: Vec3 | TextureSlot | None, in_alpha: float) -> dict[str, Any]:
        """`diffuse` multiplies the base colour, and `in_alpha` is the share of transmission that alpha shows."""
        if material.specular_glossiness:
            self._glossy(material.specular_glossiness, diffuse)
        else:
            self._metallic(material)
        self._bump("normal", material.normal_texture)
        if (use := material.occlusion_texture) and use.strength > 0 and (slot := self._slot(use)):
            self._put("occlusion", 1, slot, "r")
            self._values["occlusion_strength"] = _saturate(use.strength)
        if max(material.sheen_color) > 0:
            self._read("sheen_color", tuple(map(_saturate, material.sheen_color)), material.sheen_color_texture)
            self._read("sheen_roughness", _saturate(material.sheen_roughness), material.sheen_roughness_texture, "a")
        if material.clearcoat > 0:
            self._read("clearcoat", _saturate(material.clearcoat), material.clearcoat_texture, "r")
            self._read("clearcoat_roughness", _saturate(material.coat_roughness), material.coat_roughness_texture, "g")
            self._bump("clearcoat_normal", material.coat_normal_texture)
        if in_alpha:
            self._read("transmission", _saturate(material.transmission), material.transmission_texture, "r")
            self._values["transmission_in_alpha"] = in_alpha
        return self._fields | {"material": self._values}

    def _metallic(self, material: GltfMaterial) -> None:
        base = material.pbr_metallic_roughness or MetallicRoughness()
        self._fields |= {"metallic": _saturate(base.metallic), "roughness": _saturate(base.roughness)}
        self._read("metallic", _saturate(base.metallic), base.finish, "b")
        self._read("roughness", _saturate(base.roughness), base.finish, "g")
        if material.ior != 1.5:
            self._values["ior"] = _positive(material.ior)
        if material.specular != 1 or material.specular_texture:
            self._read("specular", _saturate(material.specular), material.specular_texture, "a")
        if material.specular_color != (1, 1, 1) or material.specular_color_texture:
            tint = tuple(map(_positive, material.specular_color))
            self._read("specular_color", tint, material.specular_color_texture)

    def _glossy(self, base: SpecularGlossiness, diffuse: Vec3 | TextureSlot | None) -> None:
        """With an IOR of 0, the specular colour is all of F0, as KHR_materials_specular says."""
        slot, glossiness = self._slot(base.finish), _saturate(base.glossiness)
        self._fields["metallic"] = 0
        if base.specular is None and slot is None:  # a plain colour, and not the white mirror of the defaults
            self._fields["roughness"] = 1 - glossiness if "glossiness" in base.model_fields_set else 1
            return
        self._fields["roughness"] = 1 if slot else 1 - glossiness
        self._values["ior"] = 0
        self._put("specular_color", tuple(map(_saturate, base.specular or (1, 1, 1))), slot, color=True)
        if slot:
            self._put("glossiness", glossiness, slot, "a")
        if isinstance(diffuse, TextureSlot):
            self._put("diffuse", 1, diffuse)
        elif diffuse:
            self._values["diffuse"] = diffuse

    def _bump(self, name: str, use: MapUse | None) -> None:
        if use and use.scale and (slot := self._slot(use)):
            self._put(f"{name}_map", 1, slot)
            self._values[f"{name}_scale"] = min(max(use.scale, -LARGEST), LARGEST)
            self.bumps = self.bumps or slot.mapping

    def _read(self, name: str, factor: Any, use: TextureUse | None, channel: Channels | None = None) -> None:
        """One channel holds an amount, and three a colour."""
        self._put(name, factor, self._slot(use) if factor else None, channel, color=channel is None)

    def _put(
        self, name: str, factor: Any, slot: TextureSlot | None, channel: Channels | None = None, *, color: bool = False
    ) -> None:
        if slot is None:
            self._values[name] = factor
            return
        uvs = self.maps.setdefault(slot.mapping, None if slot.mapping == self._usual else f"uvs_{len(self.maps) + 1}")
        given = {"channel": channel, "uvs": uvs, "color": color or None}
        stated = {key: value for key, value in given.items() if value}
        self._values[name] = MaterialTexture(slot.picture, factor=factor, wrap=slot.wrap, **stated)
        self._fields.setdefault("filter", slot.filter)

    def _slot(self, use: TextureUse | None) -> TextureSlot | None:
        try:
            return self._textures.slot(use)
        except PasswrightError as error:  # the model has its shape and its colours without it
            self._storage.source.leave_out(f"a material's map ({error})")
            return None


def _saturate(value: float) -> float:
    return min(max(value, 0), 1)


def _positive(value: float) -> float:
    return min(max(value, 0), LARGEST)
