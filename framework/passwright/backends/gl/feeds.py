"""The GLSL that takes a batch's mesh values to its fragments.

OpenGL 3.3 has few vertex attributes, varyings and samplers, so numbers are packed four to a vector, and an array or a
texture that several values use is passed once.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core import limits
from ...pass_api.attributes import TYPES
from ...pass_api.fields import MESH_FIELDS, MeshInput, Transform
from ...pass_api.glsl.assembly import Defines
from ...scene.arrays import DeviceArray, Rate
from ...scene.sampler import MeshValue

FIRST_LOCATION = 7  # mesh_inputs.glsl has those before it
SLOTS = 64  # meshes in a batch: rows of 256 bytes in the smallest uniform block that OpenGL allows
# What OpenGL 3.3's least limits leave: 16 vertex attributes, 16 samplers and 16 KiB in a uniform block.
MOST_VECTORS, MOST_TEXTURES, MOST_CONSTANTS = 16 - FIRST_LOCATION, 12, 64
_AT_VERTEX = {None: "{}", "normal": "pw_turned({})", "tangent": "pw_turned_tangent({})"}
_AT_FRAGMENT = {None: "{}", "normal": "pw_direction({})", "tangent": "pw_tangent_frame({})"}


class Stream(NamedTuple):
    """An array that passes through the vertex shader."""

    key: str  # for `Geometry.device_array`
    components: int
    rate: Rate
    transform: Transform = None

    @classmethod
    def of(cls, array: DeviceArray | None, components: int, transform: Transform = None) -> "Stream | None":
        return None if array is None else cls(array.key, components, array.rate, transform)


class Feed(NamedTuple):
    """Which parts a `MeshValue` has."""

    components: int
    has_constant: bool
    stream: Stream | None
    texture: object  # its sampler's identity, or None
    uvs: Stream | None
    channel: int = 0

    @classmethod
    def of(cls, wanted: MeshInput, value: MeshValue) -> "Feed":
        constant, array, sampler, uvs = value
        stream = Stream.of(array, wanted.components, wanted.transform)
        texture, channel = (sampler.identity, sampler.channel) if sampler else (None, 0)
        return cls(wanted.components, constant is not None, stream, texture, Stream.of(uvs, 2), channel)


class PackedVector(NamedTuple):
    """One vertex attribute, and the varying that it becomes: up to four components of streams."""

    name: str
    scalars: tuple[tuple[Stream, int], ...]


class FeedLayout(NamedTuple):
    defines: Defines
    vectors: tuple[PackedVector, ...]


@functools.lru_cache(512)
def lay_out(feeds: tuple[tuple[str, Feed], ...], alone: bool) -> FeedLayout:
    """`feeds` come with the GLSL variables that they fill, and their textures are numbered from 0.

    Constants are read in order: four from the table of meshes, and the rest from the block `pw_constants`.
    """
    streams = list(dict.fromkeys(each for _, feed in feeds for each in (feed.stream, feed.uvs) if each))
    vectors = [*_vectors("smooth", [s for s in streams if s.rate != "face"])]
    vectors += _vectors("flat", [s for s in streams if s.rate == "face"])
    places = {each: f"{v.name}.{'xyzw'[i]}" for v in vectors for i, each in enumerate(v.scalars)}

    def read(prefix: str, stream: Stream | None) -> str:
        return _vector([prefix + places[stream, i] for i in range(stream.components)]) if stream else "vec2(0.0)"

    count = sum(feed.components for _, feed in feeds if feed.has_constant)
    rows = (count - 1) // 4
    first = "" if alone else f"{rows} * pw_v_slot + "
    sources = ["pw_mesh_constants", *(f"pw_more[{first}{row}]" for row in range(rows))]
    constants = (f"{source}.{axis}" for source in sources for axis in "xyzw")
    fill = {f"f.{name}": f"{field.type}(0.0)" for name, field in MESH_FIELDS.items()}
    for variable, feed in feeds:
        terms = [_vector([next(constants) for _ in range(feed.components)])] if feed.has_constant else []
        if feed.texture is not None:
            channels = "xyzw"[feed.channel :][: feed.components]
            terms[0] += f" * texture(pw_texture_{feed.texture}, {read('pw_v_', feed.uvs)}).{channels}"
        if feed.stream:
            terms.append(_AT_FRAGMENT[feed.stream.transform].format(read("pw_v_", feed.stream)))
        fill[variable] = " + ".join(terms) or _vector(["0.0"] * feed.components)

    uniforms = sorted({f"uniform sampler2D pw_texture_{f.texture};" for _, f in feeds if f.texture is not None})
    varying = sum(len(vector.scalars) if vector is vectors[-1] else 4 for vector in vectors)
    limits.require("numbers in the arrays that passes read from one mesh", varying, 4 * MOST_VECTORS)
    limits.require("textures that passes read from one material", len(uniforms), MOST_TEXTURES)
    limits.require("numbers in the attributes that passes read from one mesh", count, MOST_CONSTANTS)
    uniforms += [f"{[*TYPES][feed.components - 1]} {name};" for name, feed in feeds if not name.startswith("f.")]
    attributes = [f"layout(location = {i}) in vec4 pw_{v.name};" for i, v in enumerate(vectors, FIRST_LOCATION)]
    varyings = [f"PW_{'FLAT' if v.name.startswith('flat') else 'VARYING'} vec4 pw_v_{v.name};" for v in vectors]
    passing = [f"pw_v_{v.name} = pw_{v.name};" for v in vectors]
    for stream in filter(lambda stream: stream.transform, streams):
        placed = _AT_VERTEX[stream.transform].format(read("pw_", stream))
        passing += [f"pw_v_{places[stream, i]} = {placed}[{i}];" for i in range(stream.components)]
    if rows > 0:
        uniforms.append(f"layout(std140) uniform pw_constants {{ vec4 pw_more[{rows * (1 if alone else SLOTS)}]; }};")
    if rows > 0 and not alone:
        varyings.append("PW_FLAT int pw_v_slot;")
        passing.append("pw_v_slot = pw_slot;")
    macros = {"UNIFORMS": uniforms, "ATTRIBUTES": attributes, "VARYINGS": varyings, "VERTEX": passing}
    macros["FIELDS"] = [f"{variable} = {value};" for variable, value in fill.items()]
    return FeedLayout(tuple((f"PW_FEED_{name}", " ".join(lines)) for name, lines in macros.items()), tuple(vectors))


def _vectors(qualifier: str, streams: Sequence[Stream]) -> Iterator[PackedVector]:
    scalars = [(stream, component) for stream in streams for component in range(stream.components)]
    for start in range(0, len(scalars), 4):
        yield PackedVector(f"{qualifier}{start // 4}", tuple(scalars[start : start + 4]))


def _vector(scalars: Sequence[str]) -> str:
    return scalars[0] if len(scalars) == 1 else f"vec{len(scalars)}({', '.join(scalars)})"
