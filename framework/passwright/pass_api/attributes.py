"""The open attributes that a pass reads from meshes."""

import functools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from passwright_reference.glsl.frontend.lexer import Token, directive

from ..core.errors import PasswrightError, suggest
from ..scene.material import MaterialTexture
from ..scene.mesh import Mesh
from ..scene.sampler import MeshValue
from .source import Source

TYPES = {"float": 1, "vec2": 2, "vec3": 3, "vec4": 4}
_OURS = re.compile(r"gl_|pw_(?!\d)")  # a pass's own names get a prefix with a number
_PRECISIONS = ("highp", "mediump", "lowp")


@dataclass(frozen=True)
class Attribute:
    """What a pass reads by name: on each mesh, the vertex attribute, the face attribute or the material's value."""

    name: str
    components: int = 1
    _: KW_ONLY
    default: float | tuple[float, ...] | None = None  # on a mesh that has none. With no default, some mesh must
    low: float | tuple[float, ...] = 0.0  # `verify` generates values from `low` to `high`
    high: float | tuple[float, ...] = 1.0
    nan: bool = False  # whether `verify` also generates NaN
    origin: float = 0.0  # subtracted before the value is rounded to float32
    color: bool = False  # whether a texture of it is sRGB, unless that says otherwise

    transform: ClassVar[None] = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.components not in range(1, 5):
            raise PasswrightError(f"an Attribute has a name and 1 to 4 components, not {self.name, self.components}")
        for key in "default", "low", "high":
            if (given := getattr(self, key)) is not None:
                values = tuple(map(float, given)) if np.ndim(given) else (float(given),) * self.components
                if len(values) != self.components or not (key == "default" or math.isfinite(sum(values))):
                    raise PasswrightError(f"{self}: {key} = {given!r} should be 1 or {self.components} finite numbers")
                object.__setattr__(self, key, values if self.components > 1 else values[0])
        if np.greater(self.low, self.high).any():
            raise PasswrightError(f"{self}: low = {self.low} is above high = {self.high}")

    def __str__(self) -> str:
        return f"the attribute {self.name!r}"

    def of(self, mesh: Mesh) -> MeshValue:
        if array := mesh.attribute_array(self.name):
            self._require(array.rows.shape[1], mesh)
            return MeshValue(self._moved(array.centre or 0.0), array)
        value = mesh.material_values.get(self.name, self.default or 0.0)
        if isinstance(value, MaterialTexture):
            if value.channel:
                self._require(1, mesh)
            return mesh.textured(value, self._fitted(value.factor, mesh), color=self.color, origin=self.origin)
        return MeshValue(self._moved(self._fitted(value, mesh)))

    def _fitted(self, value: float | tuple[float, ...], mesh: Mesh) -> tuple[float, ...]:
        """One number stands for every component, and three for a colour with alpha 1."""
        if not isinstance(value, tuple):
            return (value,) * self.components
        value = (*value, 1.0) if (len(value), self.components) == (3, 4) else value
        self._require(len(value), mesh)
        return value

    def _moved(self, value: float | tuple[float, ...]) -> tuple[float, ...]:
        return tuple(each - self.origin for each in (value if isinstance(value, tuple) else (value,) * self.components))

    def _require(self, components: int, mesh: Mesh) -> None:
        if components != self.components:
            where = f"the mesh {mesh.name!r}" if mesh.name else "a mesh"
            wanted, found = ([*TYPES][count - 1] for count in (self.components, components))
            raise PasswrightError(f"it reads {self} as a {wanted}, but on {where} that is a {found}")

    def require_on(self, meshes: Sequence[Mesh]) -> None:
        """Refuse a name that none of a scene's meshes has, unless there is a default."""
        if self.default is None and meshes and not any(self.name in names_on(mesh) for mesh in meshes):
            known = dict.fromkeys(name for mesh in meshes for name in names_on(mesh))
            advice = suggest(self.name, known) if known else "give one `attributes`, `face_attributes` or `material`"
            if not advice.startswith("did you mean"):
                advice += ". An attribute has 1 to 4 numbers, so give a wider array, such as a tensor, by its columns"
            raise PasswrightError(f"no mesh has {self}; {advice}")


def names_on(mesh: Mesh) -> list[str]:
    return [*mesh.geometry.attributes, *mesh.geometry.face_attributes, *mesh.material_values]


def find_attribute(declared: Mapping[str, Attribute], name: str) -> Attribute:
    """By its name in the GLSL, or else by its name on the meshes."""
    if found := declared.get(name) or next((each for each in declared.values() if each.name == name), None):
        return found
    advice = suggest(name, declared) if declared else f"write `in float {name};` in its GLSL, or override attributes()"
    raise PasswrightError(f"it declares no attribute {name!r}; {advice}")


class InputDeclaration(NamedTuple):
    """Such as `in float heat, pressure;`."""

    tokens: tuple[Token, ...]
    names: tuple[str, ...]
    components: int


@functools.lru_cache(512)
def input_declarations(source: Source) -> tuple[InputDeclaration, ...]:
    """Those outside functions, whichever way each #if goes."""
    found = []
    for tokens in _global_statements(source) if re.search(r"\bin\b", source.text) else ():
        words = [token.text for token in tokens if token.text not in _PRECISIONS]
        if "in" not in words or "(" in words[words.index("in") :] or "=" in words[words.index("in") :]:
            continue
        kind, *rest = words[words.index("in") + 1 :]
        if not rest or _OURS.match(rest[0]):
            continue
        if words[0] != "in" or kind not in TYPES or set(rest[1::2]) - {",", ";"}:
            place = tokens[0].position
            raise PasswrightError(f"{place.file}:{place.line}: an attribute is a plain `in float`, vec2, vec3 or vec4")
        found.append(InputDeclaration(tuple(tokens), tuple(rest[::2]), TYPES[kind]))
    return tuple(found)


def declared_in(source: Source) -> dict[str, int]:
    """The components of each attribute that some GLSL declares."""
    return {name: each.components for each in input_declarations(source) for name in each.names}


def without_inputs(source: Source) -> Source:
    """For OpenGL, where the framework declares and fills them."""
    tokens = {token: "" for each in input_declarations(source) for token in each.tokens}
    return source.edited(tokens) if tokens else source


def _global_statements(source: Source) -> Iterator[list[Token]]:
    """The tokens outside all brackets, and the outermost brackets, up to each semicolon."""
    statement: list[Token] = []
    depth = 0
    for token in (token for line in source.lexed().lines if directive(line) is None for token in line):
        depth -= token.text in (")", "]", "}")
        if depth <= 0:
            statement.append(token)
            if token.text == ";":
                yield statement
            statement = [] if token.text in (";", "}") else statement
        depth += token.text in ("(", "[", "{")
