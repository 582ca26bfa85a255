"""From a `[[mesh]]` table to meshes."""

from typing import Any

import numpy as np

from ...core.track import Track
from ...scene.arrays import NAMED
from ...scene.geometry import Geometry
from ...scene.mesh import Mesh
from ...scene.picture import Picture
from ...scene.placement import PLACEMENT
from .assets import Assets
from .table import Table

SOURCES = ("file", "shape", "arrays", "positions")
LOADER_KEYS = ("file", "materials", "allow", "shape", "subdivisions", "arrays")
MESH_KEYS = tuple(name for name in Mesh.model_fields if name != "geometry")
LOOK = ("color", "texture", "alpha_mode", "lit", "emission", "emission_texture", "metallic", "roughness", "material")
_NOTHING = Geometry(np.zeros((0, 3)))


def build_meshes(table: Table, assets: Assets) -> list[Mesh]:
    subject = f"mesh {table.values['name']!r}: " if table.values.get("name") else "mesh: "
    table.allow_only((*LOADER_KEYS, *Geometry.KEYS, *MESH_KEYS, "smooth"), subject)
    source = _source(table, subject)
    fields = {key: value for key, value in table.values.items() if key not in LOADER_KEYS}
    fields |= {key: assets.picture(table, key) for key in ("texture", "emission_texture") if key in fields}
    fields |= {group: assets.attributes(table, group) for group in NAMED if group in fields}
    if "material" in fields:
        fields["material"] = assets.material(table)
    with table.blamed():
        if source == "file":
            material = fields.pop("material", {})  # its textures may name the parts' attributes
            smooth = fields.pop("smooth", None)
            whole = Mesh(geometry=_NOTHING, smooth=smooth, **fields)
            materials = table.values.get("materials", True)
            if not isinstance(materials, bool):
                raise table.error(f"{subject}materials should be true or false", "materials")
            parts = assets.model(table).meshes
            parts = parts if smooth is None else tuple(part.replace(smooth=smooth) for part in parts)
            placed = [_within(whole, part if materials else _plain(part), set(fields)) for part in parts]
            # A part's own `metallic` or `roughness` would outrank the table's material.
            outranked = dict.fromkeys(material.keys() & {"metallic", "roughness"} - fields.keys())
            return (
                [part.replace(material=part.material | material, **outranked) for part in placed]
                if material
                else placed
            )
        if source != "positions":
            fields["geometry"] = assets.shape(table) if source == "shape" else assets.arrays(table)
        return [Mesh(**fields)]


def _source(table: Table, subject: str) -> str:
    """The one key that says where the triangles come from."""
    given = [key for key in SOURCES if key in table.values]

    if not given:
        raise table.error(f"{subject}give file, shape or positions")
    if len(given) > 1:
        raise table.error(f"{subject}give {given[0]} or {given[1]}, not both", given[1])
    needs = {"subdivisions": ["shape", "file"], "materials": ["file"], "allow": ["file"]}
    needs |= {key: list(SOURCES[1:]) for key in (*Geometry.KEYS, "lights")}
    for key, sources in needs.items():
        if key in table.values and given[0] not in sources:
            raise table.error(f"{subject}{key} doesn't go with {given[0]}", key)
    return given[0]


def _plain(part: Mesh) -> Mesh:
    """A part without the look that its file gave it."""
    defaults = {key: Mesh.model_fields[key].default for key in LOOK}
    geometry = part.geometry if part.geometry.colors is None else part.geometry.replace(colors=None)
    return part.replace(geometry=geometry, **defaults)


def _within(whole: Mesh, part: Mesh, given: set[str]) -> Mesh:
    """One part of a model, under the `given` keys of its table, which `whole` has validated."""
    from ..models import NEUTRAL

    if not given:
        return part
    given = given | whole.animate.keys()
    changes: dict[str, Any] = {key: getattr(whole, key) for key in given}
    changes["name"] = "/".join(name for name in (whole.name, part.name) if name)
    changes["inside_out"] = whole.inside_out != part.inside_out
    if given & {"matrix", *PLACEMENT}:
        changes["matrix"] = (part.transform if whole.matrix is None else whole.matrix @ part.transform).tolist()
        changes |= {key: getattr(whole, key) for key in PLACEMENT}
    if given & {"color", "texture"} and part.color == NEUTRAL:  # the grey of a part that has no look of its own
        part = part.replace(color=(1, 1, 1, 1))
    if "color" in given:
        changes |= _tinted(whole, part, given)
    return part.replace(**changes)


def _tinted(whole: Mesh, part: Mesh, given: set[str]) -> dict[str, Any]:
    """The changes that multiply a part's colour by the table's."""
    track = whole.animate.get("color")
    tints = [whole.at(time).color for time in track.times] if track else [whole.color]
    own, changes = np.array(part.color), dict[str, Any]()
    if "alpha_mode" not in given and part.alpha_mode != "blend" and min(tint[3] for tint in tints) < 1:
        # The part would ignore the alpha that was asked for. Blend it, without waking the alpha that it ignored.
        changes["alpha_mode"] = "blend"
        if part.ignores_alpha:
            own[3] = 1
            changes |= {key: value for key, value in _without_alpha(part).items() if key not in given}
    changes["color"] = (own * whole.color).tolist()
    if track:
        tinted: Track = track.replace(values=(own * tints).tolist())
        changes["animate"] = whole.animate | {"color": tinted}
    return changes


def _without_alpha(part: Mesh) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    colors, texture = part.geometry.colors, part.texture
    if colors is not None and (colors[:, 3] < 1).any():
        changes["geometry"] = part.geometry.replace(colors=colors[:, :3])
    if texture is not None and texture.data[..., 3].min() < (255 if texture.data.dtype == np.uint8 else 1):
        changes["texture"] = Picture(texture.levels(mipmap=False, opaque=True, cutoff=None)[0])
    return changes
