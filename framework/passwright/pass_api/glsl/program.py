"""A pass's GLSL in the typed form, for the CPU and the checker. It is the same text that OpenGL is given."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from passwright_reference.glsl import frontend, ir
from passwright_reference.glsl.diagnostics import GlslError

from ...core.errors import CompileError
from ...scene.picture import Picture
from ...scene.stacks import TextureStack
from ..base import Pass
from ..source import Source
from .assembly import OWN, PREFIXES, Centred, builtin, calling, scoped, shader, surface_prefix, surface_sources
from .layout import Layout, layout_of
from .locations import is_ours, place_in_authors_code, relocated
from .uniforms import flat_values

_FRAGMENT = ("common", "meshes", "fragment", "depth_inputs")
_LIBRARIES = {
    "image": ("common", "screen", "image"),
    "surface": _FRAGMENT,
    "draw": _FRAGMENT,
    "vertex": ("common", "vertex"),
}
_ONE_MESH = (("PW_SLOTS", 1), ("PW_NORMALS", 0))
_FORMS = {
    "vertex": ("void apply(inout Vertex v)", ["void", "Vertex"]),
    "image": ("vec4 apply(sampler2D image, vec2 uv)", ["vec4", "sampler2D", "vec2"]),
    "surface": ("void apply(inout Fragment f)", ["void", "Fragment"]),
    "draw": ("vec4 apply(Fragment f)", ["vec4", "Fragment"]),
}


@dataclass(frozen=True, eq=False)
class PassProgram:
    """`program` is the pass's `apply`.

    Its caller gives it the `pw_` uniforms of the library that `program.uniforms` lists, such as `pw_time` and
    `pw_target_size`, and the inputs that `program.inputs` lists beside the arguments, such as `gl_FragCoord`.
    """

    shader: "frontend.Shader"  # quoted, or the type checker would load with this module
    program: ir.Program
    arguments: tuple[str, ...]  # what the author called the parameters of `apply`, and so its inputs

    @functools.cached_property
    def layout(self) -> Layout:
        """Of the one argument of a pass that takes a `Fragment` or a `Vertex`."""
        return layout_of(self.program, *self.arguments)

    def uniforms(self, technique: Pass) -> dict[str, NDArray[Any]]:
        """The scalars of each parameter that the program reads, by uniform. Textures are left out."""
        return {name: value for name, value in flat_values(technique, OWN).items() if name in self.program.uniforms}

    def textures(self, technique: Pass) -> dict[str, Picture | str | None]:
        """Each texture parameter that the program reads, by uniform: a picture, an image's name, or None."""
        samplers = {OWN + name: source for name, source in technique.samplers().items()}
        return {name: source for name, source in samplers.items() if name in self.program.uniforms}

    def stacks(self, technique: Pass) -> dict[str, TextureStack]:
        """Likewise its 3D textures and cube maps."""
        return {OWN + name: stack for name, stack in technique.stacks().items() if OWN + name in self.program.uniforms}


def pass_program(technique: Pass, source: Source | None = None) -> PassProgram:
    """The pass's GLSL, or another `source` with the same parameters. Raises CompileError."""
    compiled = _compiled(type(technique), source or technique.source())
    if isinstance(compiled, GlslError):
        raise CompileError(PREFIXES.sub("", str(compiled))) from compiled
    return compiled


def reference_program(technique: Pass) -> PassProgram | None:
    """Its `reference_glsl`, if it has one. One that the CPU can't run is an error."""
    if (source := technique.reference_source()) is None:
        return None
    try:
        compiled = pass_program(technique, source)
    except CompileError as error:
        raise CompileError(f"pass {technique.name!r}: its reference doesn't compile: {error}") from None
    return compiled


def fused_program(surfaces: Mapping[int, Pass], draw: Pass | None, centred: Centred = ()) -> PassProgram:
    """Surface passes, by their places in a draw, and then its `apply`, as one `vec4 pw_trace(Fragment f)`.

    With no `draw` it returns the fragment's colour. Each pass's uniforms have the prefix that they have in OpenGL.
    """
    parts = tuple((index, scoped(type(each), each.source(), surface_prefix(index))) for index, each in surfaces.items())
    return _fused(parts, Source("") if draw is None else scoped(type(draw), draw.source(), OWN), centred)


@functools.lru_cache(256)
def _fused(surfaces: tuple[tuple[int, Source], ...], own: Source, centred: Centred) -> PassProgram:
    parts = *map(builtin, _FRAGMENT), *surface_sources(surfaces, centred), own, builtin("trace_main")
    whole = shader(parts, (*_ONE_MESH, *calling(own, surfaces, centred)))
    try:
        compiled = frontend.compile_shader(whole.text, origins=whole.origins)
        return PassProgram(compiled, place_in_authors_code(compiled.program("pw_trace")), ("f",))
    except GlslError as error:
        raise CompileError(PREFIXES.sub("", str(_of_the_author(error, whole)))) from None


@functools.lru_cache(256)
def _compiled(kind: type[Pass], source: Source) -> PassProgram | GlslError:
    whole = shader((*map(builtin, _LIBRARIES[kind.kind]), scoped(kind, source, OWN)), _ONE_MESH)
    written, wanted = _FORMS[kind.kind]
    try:
        compiled = frontend.compile_shader(whole.text, origins=whole.origins)
        for function in compiled.overloads("apply"):
            types = [parameter.type for parameter in function.parameters]
            if [frontend.spell(type) for type in (function.result, *types)] == wanted:
                names = tuple(variable.name for variable in function.variables)
                program = place_in_authors_code(compiled.program("apply", types))
                return PassProgram(compiled, replace(program, findings=source.findings + program.findings), names)
        first = next((place for place in source.origins if not is_ours(place)), source.origin(0))
        return GlslError(f"the GLSL must define {written}", first)
    except GlslError as error:
        return _of_the_author(error.with_traceback(None), whole)


def _of_the_author(error: GlslError, whole: Source) -> GlslError:
    moved = relocated(error.problem, whole) if is_ours(error.position) else None
    return GlslError(*moved) if moved else error
