"""The fields of a fragment, in one table.

A field that comes from the mesh needs nothing but its row. From that, each backend makes its own vertex buffers,
varyings, interpolation or probes. A field with no `source` is one that each rasterizer works out for itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from ..scene.mesh import Mesh
from ..scene.sampler import MeshValue
from .attributes import Attribute

#: How a mesh's transform changes an array. A "normal" goes to world space, and has unit length. So does the xyz of a
#: "tangent", which ends up at right angles to the fragment's normal; its w is ±1, and changes sign on a flipped mesh.
Transform = Literal["normal", "tangent"] | None


class MeshInput(Protocol):
    """Up to four numbers that each mesh gives its fragments."""

    @property
    def components(self) -> int: ...
    @property
    def transform(self) -> Transform: ...
    def of(self, mesh: Mesh) -> MeshValue: ...
    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class FragmentField:
    name: str
    type: str  # in GLSL
    source: Callable[[Mesh], MeshValue] | Attribute | None = None
    transform: Transform = None

    @property
    def components(self) -> int:
        return int(self.type[-1]) if "vec" in self.type else 1

    def of(self, mesh: Mesh) -> MeshValue:
        assert self.source is not None
        return self.source(mesh) if callable(self.source) else self.source.of(mesh)


def array(key: str) -> Callable[[Mesh], MeshValue]:
    """One of `Geometry.device_array`'s. It is zero on a mesh that lacks it."""

    def source(mesh: Mesh) -> MeshValue:
        found = mesh.geometry.device_array(key)
        return MeshValue(found and found.centre, found)

    return source


_ROWS = (
    FragmentField("color", "vec4"),  # linear, with straight alpha
    FragmentField("uv", "vec2", array("uvs")),
    FragmentField("world", "vec3"),
    FragmentField("world_error", "vec3"),  # how far float32 may have moved `world` off its triangle
    FragmentField("view", "vec3"),  # the position in view space
    FragmentField("normal", "vec3"),  # unit, in world space, and the same on both sides of a face
    FragmentField("view_normal", "vec3"),
    FragmentField("face_normal", "vec3"),  # like `normal`, but of the flat triangle
    FragmentField("tangent", "vec4", array("tangents"), "tangent"),
    FragmentField("front", "bool"),
    FragmentField("pixel", "vec2"),  # in output pixels from the bottom left; centres are at halves
    FragmentField("cell", "ivec2"),  # the sample's whole coordinates from the bottom left
    FragmentField("depth", "float"),  # 0 at the near plane and 1 at the far one; changing it moves nothing
    FragmentField("mesh", "int"),  # the mesh's place among those drawn
    FragmentField("lit", "bool"),
    FragmentField("emission", "vec3", Mesh.emitted),
)
FIELDS = {field.name: field for field in _ROWS}
MESH_FIELDS = {field.name: field for field in _ROWS if field.source}
STRUCT = "struct Fragment { " + " ".join(f"{field.type} {field.name};" for field in _ROWS) + " };"
