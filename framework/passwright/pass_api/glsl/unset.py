"""Refusing GLSL that reads a uniform to which nothing gives a value."""

from passwright_reference.glsl.frontend.typenames import holds
from passwright_reference.glsl.types import SamplerType

from ...core.errors import CompileError
from ..base import Pass
from ..image import ImagePass
from .program import pass_program
from .unseen import has_own_render_gl


def refuse_unset(technique: Pass) -> None:
    """It would be zero on every device, so not even `verify` would tell. An empty sampler is refused as it is bound."""
    kind = type(technique)
    gives_more = getattr(kind, "glsl_inputs", ImagePass.glsl_inputs) is not ImagePass.glsl_inputs
    if gives_more or kind.parameter_table or has_own_render_gl(kind):
        return
    for source in (source for source in technique.sources() if "uniform" in source.mentions):
        try:
            uniforms = pass_program(technique, source).program.uniforms
        except CompileError:  # the device reports it, unless only a driver can compile this
            continue
        for name, variable in uniforms.items():
            if not (name.startswith(("pw_", "gl_")) or variable.initial or holds(variable.type, SamplerType)):
                advice = "give the pass a field of that name, or the uniform an initializer"
                raise CompileError(f"{variable.position}: nothing sets the uniform {name!r}; {advice}")
