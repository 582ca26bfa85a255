"""Joining passes' GLSL and our own into whole shaders."""

import functools
import re
from pathlib import Path

from ..errors import PasswrightError
from ..technique import tokens
from ..technique.base import Pass
from ..technique.source import Source
from .parameters import declare

Defines = tuple[tuple[str, object], ...]

OWN = "pw_0_"  # the prefix of the running pass's parameters; the surface passes before it count up from 1
PREFIXES = re.compile(r"\bpw_\d+(?:fn)?_")

# Free names in GLSL 3.30 and keywords in 4.30. A surface pass must compile under whichever a draw asks for.
_LATER_KEYWORDS = ("buffer", "coherent", "patch", "precise", "readonly", "resource", "restrict", "sample", "shared")
_FEATURE_FIELDS = {"PW_NORMALS": "normal", "PW_EMISSION_TEXTURE": "emission"}
_HOISTED = re.compile(r"^[ \t]*#[ \t]*(version|extension)\b.*", re.MULTILINE)


@functools.cache
def builtin(name: str) -> Source:
    return Source.read(Path(__file__).with_name("shaders") / f"{name}.glsl")


def surface_prefix(index: int) -> str:
    return f"pw_{index + 1}_"


@functools.lru_cache(512)
def scoped(kind: type[Pass], source: Source, prefix: str) -> Source:
    """A pass's GLSL behind the declarations of its parameters, which get a prefix so that they hide nothing.

    Several surface passes share a shader, so all else that one declares gets a prefix too, and its macros end with it.
    """
    code = tokens.without_comments(source.text)
    own = tokens.declarations(code)
    lines = {
        key: line for name, shape in kind.parameters().items() for key, line in declare(name, shape, prefix).items()
    }
    private = prefix != OWN
    if private and "apply" not in own.callables:
        raise PasswrightError("its GLSL must define void apply(inout Fragment f)")
    variables = {name: prefix + name for name in [*lines, *([*own.variables, *_LATER_KEYWORDS] if private else [])]}
    callables = {name: f"{prefix[:-1]}fn_{name}" for name in own.callables if private}
    head = "\n".join(line for name, line in lines.items() if name not in own.variables)
    tail = "\n".join(f"#undef {variables.get(name, name)}" for name in sorted(own.macros) if private)
    return Source(head) + Source(tokens.renamed(code, variables, callables), source.origins) + Source(tail)


@functools.lru_cache(512)
def shader(parts: tuple[Source, ...], defines: Defines = (), version: int = 330) -> Source:
    """The parts in order, under the highest version that any of them asks for."""
    body = functools.reduce(Source.__add__, parts)
    hoisted = [found[0].strip() for found in _HOISTED.finditer(body.text)]
    asked = [int(found[1]) for line in hoisted if (found := re.fullmatch(r"#\s*version\s+(\d+)(\s+core)?", line))]
    head = [
        f"#version {max([version, *asked])} core",
        *(line for line in hoisted if "extension" in line),
        *(f"#define {name} {int(value) if isinstance(value, bool) else value}" for name, value in defines),
    ]
    return Source("\n".join(head)) + Source(_HOISTED.sub("", body.text), body.origins)


@functools.lru_cache(512)
def draw_shaders(
    own: Source, surfaces: tuple[tuple[int, Source], ...], features: Defines, defines: Defines
) -> tuple[Source, Source]:
    """The vertex and fragment shaders of a draw. `surfaces` are scoped, and come with their place among the step's."""
    passes = [*(source for _, source in surfaces), own]
    # A feature that no pass reads would only make another program to compile.
    unread = [name for name, field in _FEATURE_FIELDS.items() if not any(field in source.text for source in passes)]
    features = tuple((name, name not in unread and value) for name, value in features)
    calls = " ".join(f"{surface_prefix(index)[:-1]}fn_apply(f);" for index, _ in surfaces)
    returns = re.search(r"\bvec4\s+apply\s*\(", own.text) is not None
    parts = builtin("common"), builtin("meshes"), builtin("fragment"), *passes, builtin("draw_main")
    fragment = shader(parts, (*features, *defines, ("PW_SURFACES", calls), ("PW_RETURNS", returns)))
    vertex = shader((builtin("meshes"), builtin("mesh_vertex")), (*features, ("PW_VERTEX", 1)), version_of(fragment))
    return vertex, fragment


def version_of(whole: Source) -> int:
    return int(whole.text[len("#version ") :][:3])
