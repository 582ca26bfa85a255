"""A geometry with its look and its place in the world."""

import copy
import math
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..core import limits
from ..core.arrays import sealed
from ..core.color import Color
from ..core.errors import PasswrightError, suggest
from ..core.track import Animated
from ..core.types import Bools, Floats, Vec3, Vec4
from . import rounding
from .area import FEW, flattening, has_area
from .arrays import DeviceArray
from .geometry import Geometry
from .lights import PunctualLight
from .material import MaterialField, MaterialTexture, MaterialValue, Wrap, with_factors
from .picture import PictureField
from .placement import Turn, placement
from .primitives import question_triangles
from .sampler import MIPMAPPED, WITHOUT_LEVELS, Filter, MeshValue, Sampler
from .transform import box_corners, cross

# Sixteen float32 roundings: the vertex, its matrix, their product and the interpolation, twice over.
WORLD_ERROR = 2.0**-20


class Mesh(Animated):
    """Something to draw. Give `positions`, `triangles` and the other arrays of a `Geometry`, or `geometry`."""

    geometry: Geometry
    name: str = Field(default="", description="What `meshes = [...]` selects. 'car' also selects 'car/wheel'.")
    color: Color = Field(default=(1.0, 1.0, 1.0, 1.0), description="Multiplies the vertex colours and the texture.")
    texture: PictureField | None = Field(default=None, description="A picture, placed by the UVs.")
    filter: Filter = Field(default="mipmap", description="How textures are sampled.")
    wrap: Wrap | tuple[Wrap, Wrap] = Field(default="repeat", description="Past UV 0..1: for both axes, or [u, v].")
    cull: Literal["none", "back", "front"] = Field(default="none", description="Which faces to leave out.")
    inside_out: bool = Field(default=False, description="Reverse the winding and the normals.")
    line_width: float = Field(default=1.5, gt=0, le=limits.WIDTH, description="Of its lines, in output pixels.")
    point_size: float = Field(default=4.0, gt=0, le=limits.WIDTH, description="Its points' diameter, in output pixels.")
    point_shape: Literal["disc", "sphere"] = Field(default="disc", description="A sphere has true depth and normals.")
    alpha_mode: Literal["blend", "opaque", "mask"] = Field(default="blend", description="As in glTF.")
    alpha_cutoff: float = Field(default=0.5, ge=0, description="Under 'mask', alpha below this is 0 and the rest 1.")
    lit: bool = Field(default=True, description="Whether lighting passes shade this mesh.")
    emission: Color = Field(default=(0.0, 0.0, 0.0, 1.0), description="Light that lighting passes add.")
    emission_texture: PictureField | None = Field(default=None, description="Multiplies the emission.")
    emission_wrap: Wrap | tuple[Wrap, Wrap] = Field(default="repeat", description="`wrap` for the emission texture.")
    metallic: float | None = Field(default=None, ge=0, le=1, description="As in glTF: 0 is a dielectric, 1 a metal.")
    roughness: float | None = Field(default=None, ge=0, le=1, description="As in glTF: 0 is polished, 1 matte.")
    lights: tuple[PunctualLight, ...] = Field(default=(), description="That it carries, placed like its positions.")
    material: MaterialField = Field(
        default={}, description="Numbers, vectors and pictures by name, for passes to read."
    )
    active_attribute: str | None = Field(default=None, description="The one to colour by, where a pass names none.")
    matrix: tuple[Vec4, Vec4, Vec4, Vec4] | None = Field(default=None, description="Rows; applied before `scale`.")
    scale: float | Vec3 = Field(default=1.0, description="Applied before `rotate`.")
    rotate: Vec3 | Turn = Field(default=(0.0, 0.0, 0.0), description="Degrees about x, y and z in turn, or an axis.")
    translate: Vec3 = Field(default=(0.0, 0.0, 0.0), description="Applied last.")

    def __init__(self, positions: Any = None, triangles: Any = None, *, smooth: Any = None, **fields: Any) -> None:
        """`smooth` works out normals that are smooth but for creases: over 40°, or over that number. False is flat."""
        try:
            if isinstance(positions, Geometry):
                fields["geometry"], positions = positions, None
            elif isinstance(positions, str | os.PathLike):
                raise PasswrightError(f"it takes no file; use pw.read_model({os.fspath(positions)!r}).meshes")
            elif positions is not None and not isinstance(positions, np.ndarray | list | tuple):
                from .building.foreign import foreign_fields, is_foreign

                if is_foreign(positions):
                    fields, positions, triangles = foreign_fields(positions, triangles=triangles, **fields), None, None
            fields |= {"positions": positions, "triangles": triangles}
            arrays = {key: value for key in Geometry.KEYS if (value := fields.pop(key, None)) is not None}
            if arrays and "geometry" in fields:
                fields["geometry"] = fields["geometry"].replace(**arrays)
            elif "positions" in arrays:
                fields["geometry"] = Geometry(**arrays)
                question_triangles(arrays, fields["geometry"].positions, self._subject(fields))
            elif "geometry" not in fields:
                raise PasswrightError("give positions, or a geometry from pw.shapes or pw.read_model", ("positions",))
            if smooth is not None and isinstance(fields["geometry"], Geometry):
                from .building.surface import smoothed

                fields["geometry"] = smoothed(fields["geometry"], smooth)
        except PasswrightError as error:
            raise PasswrightError(f"{self._subject(fields)}: {error}", error.key) from None
        super().__init__(**fields)

    @classmethod
    def _subject(cls, fields: dict[str, Any]) -> str:
        return f"mesh {fields['name']!r}" if fields.get("name") else "mesh"

    @classmethod
    def _keys(cls) -> list[str]:
        return [*cls.model_fields, *Geometry.KEYS, "smooth"]

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if self.matrix is not None and self.matrix[3] != (0, 0, 0, 1):
            raise PasswrightError("the last row of matrix must be [0, 0, 0, 1]", ("matrix",))
        with np.errstate(all="ignore"):
            if not max(np.abs(self.transform).max(), np.abs(self.corners).max()) <= limits.MAGNITUDE:
                raise ValueError(f"its transform takes it past ±{limits.MAGNITUDE:g}")
        return self

    @model_validator(mode="after")
    def _has_the_uvs_of_its_textures(self) -> Self:
        for name, value in self.material.items():
            if isinstance(value, MaterialTexture) and value.uvs is not None:
                named = self.geometry.face_attributes | self.geometry.attributes
                pairs = [key for key, array in named.items() if array.shape[1:] == (2,)]
                if value.uvs not in pairs:
                    problem = f"uvs = {value.uvs!r} is no attribute of two components; {suggest(value.uvs, pairs)}"
                    raise PasswrightError(f"material.{name}: {problem}", ("material", name))
        return self

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """The arrays read back under the names that they were given by."""
            return getattr(self.geometry, name) if name in Geometry.KEYS else super().__getattr__(name)

    @property
    def parts(self) -> tuple["Mesh", ...]:
        """As a draw takes it: a mesh for its triangles, one for its lines and one for its points, if it has them."""
        return (self,) if len(self.geometry.triangles) == self.geometry.primitive_count else self._parts

    @cached_property
    def _parts(self) -> tuple["Mesh", ...]:
        full_size = {"filter": WITHOUT_LEVELS.get(self.filter, self.filter), "cull": "none"}
        return tuple(self.replace(geometry=g, **({} if len(g.triangles) else full_size)) for g in self.geometry.parts)

    def is_named(self, name: str) -> bool:
        """Whether `name` is this mesh's name, or any run of its parts between slashes."""
        return f"/{name}/" in f"/{self.name}/"

    @property
    def ignores_alpha(self) -> bool:
        """Whether every fragment is solid, so that even the colour of a clear texel shows."""
        return self.alpha_mode == "opaque" or (self.alpha_mode == "mask" and self.alpha_cutoff == 0)

    @cached_property
    def is_translucent(self) -> bool:
        """Whether it is blended, and its own alpha is below 1 anywhere."""
        colors, texture = self.geometry.colors, self.texture
        return self.alpha_mode == "blend" and bool(
            self.color[3] < 1
            or (colors is not None and (colors[:, 3] < 1).any())
            or (texture and not texture.is_opaque)
        )

    @cached_property
    def material_values(self) -> dict[str, MaterialValue]:
        """What passes read: `material`, with `metallic` and `roughness`."""
        return with_factors(self.material, metallic=self.metallic, roughness=self.roughness)

    @cached_property
    def transform(self) -> Floats:
        """From `geometry.positions` to the world, 4×4."""
        transform = placement(self.scale, self.rotate, self.translate)
        return sealed(transform if self.matrix is None else transform @ self.matrix)

    @cached_property
    def model(self) -> Floats:
        """From `geometry.local` to the world, 4×4. Multiply it by the view in float64, before rounding."""
        model = self.transform.copy()
        model[:3, 3] += model[:3, :3] @ self.geometry.origin
        return sealed(model)

    @cached_property
    def flipped(self) -> bool:
        """Whether the front faces are the clockwise ones: a mirror reverses the winding, as in glTF."""
        x, y, z = self.transform[:3, :3].T
        return bool(cross(x, y) @ z < 0) != self.inside_out

    @cached_property
    def normal_matrix(self) -> Floats:
        """From a vertex normal, or a face's (b − a) × (c − a), to a world normal of some length, 3×3."""
        x, y, z = self.transform[:3, :3].T
        cofactors = np.array([cross(y, z), cross(z, x), cross(x, y)]).T
        return sealed(np.ascontiguousarray(cofactors / (np.abs(cofactors).max() or 1) * (1 - 2 * self.flipped)))

    @cached_property
    def corners(self) -> Floats:
        """The geometry's bounding box in the world, as eight corners."""
        return sealed(box_corners(self.geometry.bounds) @ self.transform[:3, :3].T + self.transform[:3, 3])

    def has_area(self, triangles: NDArray[np.int32]) -> Bools:
        """Which of these rows of `geometry.triangles` can cover a pixel, being neither a line nor a point."""
        return has_area(self.geometry.positions, triangles, flattening(self.transform))

    @cached_property
    def has_any_area(self) -> bool:
        """Whether it can cover a pixel."""
        triangles = self.geometry.triangles
        if len(triangles) < self.geometry.primitive_count:
            return True
        return bool(self.has_area(triangles[:: len(triangles) // FEW + 1]).any() or self.has_area(triangles).any())

    def drawn_points(self) -> Floats:
        """The vertices of lines, points and the triangles that have area, in the world, as (3, n)."""
        points = self.geometry.drawn_points(flattening(self.transform))
        return np.asarray(self.transform[:3, :3] @ points.T + self.transform[:3, 3:])

    @cached_property
    def centre(self) -> Floats:
        """The middle of that box. Meshes turned about one point have exactly the same one."""
        middle: Floats = self.transform[:3, :3] @ self.geometry.middle + self.transform[:3, 3]
        return sealed(middle)

    @cached_property
    def placement_error(self) -> Floats:
        """The part of `error_within` that all the mesh's points share."""
        return sealed(WORLD_ERROR * np.abs(self.model[:3, 3]))

    def error_within(self, reach: Floats) -> Floats:
        """How far float32 may move a point along each world axis, if its local coordinates are within ±`reach`."""
        turned: Floats = np.einsum("ij,...j->...i", WORLD_ERROR * np.abs(self.model[:3, :3]), reach)
        return turned + self.placement_error

    @cached_property
    def world_error(self) -> Floats:
        """The same for any point of this mesh."""
        return sealed(self.error_within(np.abs(self.geometry.bounds - self.geometry.origin).max(axis=0)))

    @cached_property
    def rounding(self) -> Floats:
        """How far a file's rounding may have moved the vertices along each world axis. It thickens the triangles."""
        moved = np.abs(self.transform[:3, :3]) @ self.geometry.rounding
        if self.matrix is not None:
            moved += np.abs(self.scale).max() * rounding.of_translation(np.array(self.matrix)[:3, 3]).max()
        return sealed(
            np.minimum(moved, rounding.MOST * math.dist(self.corners[0], self.corners[-1])) if moved.any() else moved
        )

    @cached_property
    def view_height(self) -> float:
        """In `contribute`: about how tall the view is, in world units, if it shows only a small part of the scene."""
        return math.inf

    def seen_closely(self, view_height: float) -> Self:
        other = copy.copy(self)
        vars(other)["view_height"] = view_height
        return other

    def sampler(self, cutoff: float | None) -> Sampler | None:
        """The colour texture, given the alpha cutoff that surface passes declare for this mesh."""
        if self.texture is None:
            return None
        opaque, mipmap = self.ignores_alpha, self.filter in MIPMAPPED
        cutoff = self.alpha_cutoff if self.alpha_mode == "mask" else cutoff
        # The cutoff meets the texture's alpha times the mesh's.
        cuts = cutoff is not None and 0 < cutoff <= self.color[3] and mipmap and not opaque
        level = cutoff / self.color[3] if cutoff and cuts else None
        return Sampler(self.texture.levels(mipmap=mipmap, opaque=opaque, cutoff=level), self.filter, _uv(self.wrap))

    def attribute_array(self, name: str, prefix: str = "") -> DeviceArray | None:
        """Its vertices' attribute of that name, or else its faces'."""
        read = self.geometry.device_array
        return read(f"{prefix}attributes.{name}") or read(f"{prefix}face_attributes.{name}")

    def textured(self, texture: MaterialTexture, factor: tuple[float, ...], *, color: bool, origin: float) -> MeshValue:
        """A texture of its material, times `factor` and less `origin`. `color` counts if the texture doesn't say."""
        srgb, mipmap = color if texture.color is None else texture.color, self.filter in MIPMAPPED
        rescale = (factor * 4 if texture.channel else factor, origin) if origin else None
        levels = texture.picture.channel_levels(mipmap=mipmap, srgb=srgb, rescale=rescale)
        uvs = self.geometry.device_array("uvs") if texture.uvs is None else self.attribute_array(texture.uvs, "uvs:")
        sampler = Sampler(levels, self.filter, _uv(texture.wrap or self.wrap), "rgba".index(texture.channel or "r"))
        return MeshValue((1.0,) * len(factor) if origin else factor, None, sampler, uvs)

    def emitted(self) -> MeshValue:
        if self.emission_texture is None:
            return MeshValue(self.emission[:3])
        levels = self.emission_texture.levels(mipmap=self.filter in MIPMAPPED, opaque=True, cutoff=None)
        uvs = self.geometry.device_array("emission_uvs") or self.geometry.device_array("uvs")
        return MeshValue(self.emission[:3], None, Sampler(levels, self.filter, _uv(self.emission_wrap)), uvs)


def _uv(wrap: Wrap | tuple[Wrap, Wrap]) -> tuple[Wrap, Wrap]:
    return (wrap, wrap) if isinstance(wrap, str) else wrap
