"""Joining passes' GLSL and our own into whole shaders."""

import functools
import re
from pathlib import Path

from passwright_reference.glsl.frontend.lexer import integer
from passwright_reference.glsl.frontend.outline import renames

from ...core.errors import PasswrightError
from ..attributes import declared_in, without_inputs
from ..base import Pass
from ..fields import STRUCT
from ..outputs import glsl_readers
from ..source import Source
from ..vertex import VERTEX_STRUCT
from .uniforms import declare
from .unseen import refuse_unseen

Defines = tuple[tuple[str, object], ...]
#: In a draw that measures `f.world` from its own origin, whether each of its surface passes sees it so. Else empty.
Centred = tuple[bool, ...]

OWN = "pw_0_"  # the prefix of the running pass's parameters; the surface passes before it count up from 1
DRIVER_DEPTH = "PW_DRIVER_DEPTH", True  # the one of a draw's `defines` that its vertex shader gets too
PREFIXES = re.compile(r"\bpw_\d+(?:fn)?_")

# Free names in GLSL 3.30 and keywords in 4.30. A surface pass must compile under whichever a draw asks for.
_LATER_KEYWORDS = ("buffer", "coherent", "patch", "precise", "readonly", "resource", "restrict", "sample", "shared")
DERIVATIVES = {name + grain for name in ("dFdx", "dFdy", "fwidth") for grain in ("", "Fine", "Coarse")}
_STORES = "buffer", "imageStore", "imageAtomic", "atomic"  # what the words begin with that write beside the outputs
_MESH_VERTEX = "meshes", "mesh_inputs", "turning", "mesh_vertex"
_STROKE_VERTEX = "strokes", "stroke_vertex"
_STROKE_FRAGMENT = "turning", "strokes", "joins", "lifting", "stroke_fragment"


@functools.cache
def builtin(name: str) -> Source:
    if name == "vertex":
        return Source(VERTEX_STRUCT)
    source = Source.read(Path(__file__).with_name("library") / f"{name}.glsl")
    if name == "image":
        return source + Source("\n".join(glsl_readers(source.outline().callables)))
    return Source(STRUCT) + source if name == "fragment" else source


def surface_prefix(index: int) -> str:
    return f"pw_{index + 1}_"


@functools.lru_cache(512)
def scoped(kind: type[Pass], source: Source, prefix: str) -> Source:
    """A pass's GLSL behind the declarations of its parameters, which get a prefix so that they hide nothing.

    Several surface passes share a shader, so all else that one declares gets a prefix too, and its macros end with it.
    """
    refuse_unseen(kind, source)
    own, lexed = source.outline(), source.lexed()
    declared = own.globals - {"Fragment"}
    lines = {
        key: line for name, shape in kind.parameters().items() for key, line in declare(name, shape, prefix).items()
    }
    private = prefix != OWN
    if private and "apply" not in own.callables:
        raise PasswrightError("its GLSL must define void apply(inout Fragment f)")
    inputs = () if kind.kind == "image" else declared_in(source)
    variables = {name: prefix + name for name in [*lines, *inputs, *([*declared, *_LATER_KEYWORDS] if private else [])]}
    callables = {name: f"{prefix[:-1]}fn_{name}" for name in own.callables if private}
    head = "\n".join(line for name, line in lines.items() if name not in declared)
    tail = "\n".join(f"#undef {variables.get(name, name)}" for name in sorted(own.macros) if private)
    blanks = dict.fromkeys(lexed.comments, " ")  # drivers differ on what a comment may hold
    return Source(head) + source.edited(blanks | renames(lexed, variables, callables)) + Source(tail)


@functools.lru_cache(512)
def shader(parts: tuple[Source, ...], defines: Defines = (), version: int = 330) -> Source:
    """The parts in order, under the highest version that any of them asks for."""
    asked = [[token.text for token in line[2:]] for part in parts for line in part.directives("version")]
    versions = [integer(words[0]) or 0 for words in asked if words and words[1:] in ([], ["core"])]
    head = [
        f"#version {max([version, *versions])} core",
        *(line for part in parts if part.directives("extension") for line in part.outline(defines).extensions),
        *(f"#define {name} {int(value) if isinstance(value, bool) else value}" for name, value in defines),
    ]
    return functools.reduce(Source.__add__, map(_without_hoisted, parts), Source("\n".join(head)))


def _without_hoisted(part: Source) -> Source:
    lines = part.directives("version") + part.directives("extension")
    return part.edited({token: "" for line in lines for token in line})


@functools.lru_cache(512)
def draw_shaders(
    own: Source, surfaces: tuple[tuple[int, Source], ...], features: Defines, defines: Defines, centred: Centred = ()
) -> tuple[Source, Source]:
    """The vertex and fragment shaders of a draw. `surfaces` are scoped, and come with their place among the step's."""
    passes = map(without_inputs, [*surface_sources(surfaces, centred), own])
    strokes = "PW_SHAPE" in dict(features)
    library = "common", "meshes", "fragment", "depth", *(_STROKE_FRAGMENT if strokes else ())
    parts = (*map(builtin, library), *passes, builtin("draw_main"))
    if ("PW_FETCHES_DEPTH", True) in defines:
        parts = builtin("fetch_depth"), *parts
    if ("PW_IN_BAND", True) in defines:
        parts = builtin("band"), *parts
    calls = calling(own, surfaces, centred, defines, switched="PW_SWITCHES" in dict(features))
    fragment = shader(parts, (*features, *defines, *calls))
    parts = tuple(map(builtin, _STROKE_VERTEX if strokes else _MESH_VERTEX))
    features = (*features, ("PW_VERTEX", 1), *{DRIVER_DEPTH}.intersection(defines))
    return shader(parts, features, version_of(fragment)), fragment


def surface_sources(surfaces: tuple[tuple[int, Source], ...], centred: Centred) -> list[Source]:
    """A pass that sees the world from the draw's origin also gets the view matrix for that."""
    if not centred:
        return [source for _, source in surfaces]
    before, after = Source("#define pw_view_matrix pw_centred_view_matrix"), Source("#undef pw_view_matrix")
    return [builtin("centring"), *(before + source + after if centred[index] else source for index, source in surfaces)]


def _surface_calls(indices: list[int], centred: Centred, switched: bool) -> str:
    calls, at_centre = [], bool(centred)
    for place, index in enumerate(indices):
        if centred and centred[index] != at_centre:
            at_centre = centred[index]
            calls.append("pw_to_centre(f);" if at_centre else "pw_to_scene(f);")
        calls.append(f"if (pw_is_on({place})) " * switched + f"{surface_prefix(index)[:-1]}fn_apply(f);")
    return " ".join(calls + ["pw_to_scene(f);"] * at_centre)


def calling(
    own: Source,
    surfaces: tuple[tuple[int, Source], ...],
    centred: Centred,
    defines: Defines = (),
    *,
    switched: bool = False,
) -> Defines:
    """How draw_main.glsl calls the passes. A draw that stores anything must not run for a fragment that is dropped."""
    outline = own.outline(defines)
    stores = any(name.startswith(_STORES) for name in outline.mentions)
    return (
        ("PW_SURFACES", _surface_calls([index for index, _ in surfaces], centred, switched)),
        ("PW_RETURNS", any((function.result, function.name) == ("vec4", "apply") for function in outline.functions)),
        ("PW_SURFACES_DIFFERENTIATE", any(source.mentions & DERIVATIVES for _, source in surfaces)),
        ("PW_DRAW_DIFFERENTIATES", bool(outline.mentions & DERIVATIVES) and not stores),
    )


def version_of(whole: Source) -> int:
    return int(whole.text[len("#version ") :][:3])
