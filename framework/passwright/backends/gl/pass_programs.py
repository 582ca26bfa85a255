"""One step's programs, and filling them with its parameters and inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import moderngl

from ...core.errors import PasswrightError
from ...graph.steps import Draw, Filter
from ...pass_api.base import Pass
from ...pass_api.glsl import uniforms as parameters
from ...pass_api.glsl.assembly import OWN, Defines, builtin, scoped
from ...pass_api.image import READERS, require_asked_for
from ...pass_api.outputs import is_output
from ...pass_api.source import Source, read_source
from ...scene.camera import View
from ...scene.picture import Picture
from ...scene.stacks import TextureStack
from .programs import GlProgram, SampledTexture
from .resources import Resources

Glsl = str | Path | Source  # text, or a path beside the pass's module


@dataclass(eq=False)
class GpuInputs:
    """What the device gives one step, and the notes that it gets back."""

    uniforms: dict[str, Any]
    named: Mapping[str, moderngl.Texture]
    views: Mapping[str, View]  # of the named images that come from a draw
    notes: list[str]


class PassPrograms:
    """It lasts for one frame, and its `cache` as long as the step."""

    def __init__(self, resources: Resources, step: Draw | Filter, inputs: GpuInputs) -> None:
        self._resources, self._step, self._inputs = resources, step, inputs
        self.cache: dict[object, Any] = resources.derived.get((step,), "programs", dict)
        if not self.cache:  # an upload draws, so it must not happen in the middle of one of the pass's own draws
            for technique in (*getattr(step, "surfaces", ()), step.technique):
                for source in technique.texture_sources().values():
                    self.texture(source)

    def own_source(self, source: Glsl | None) -> Source:
        technique = self._step.technique
        given = technique.source() if source is None else read_source(type(technique), source)
        if not given.text.strip():
            raise PasswrightError("it has no GLSL, so only the 'cpu' device can run it")
        return scoped(type(technique), given, OWN)

    def get(
        self,
        stage: object,
        source: Glsl | None,
        defines: Mapping[str, object] | None,
        make: Callable[[list[Source], Defines], GlProgram],
    ) -> GlProgram:
        macros = tuple(defines.items()) if defines else ()
        key = stage, source, macros
        if (program := self.cache.get(key)) is None:
            own = self.own_source(source)
            names = own.outline(macros).mentions
            reads = [builtin("image")] if any(readers & names for readers in READERS.values()) else []
            program = self.cache[key] = make([*reads, own], macros)
        return program

    def bind(
        self,
        program: GlProgram,
        ours: Mapping[str, Any],
        theirs: Mapping[str, Any],
        passes: Sequence[tuple[Pass, str]] = (),
    ) -> None:
        """Fill a program: parameters first, so that keywords can overrule them."""
        holder = self.cache.setdefault(("values", id(program)), [])
        if not holder:
            holder += self._split(program, passes or [(self._step.technique, OWN)], {*ours, *theirs})
        plain, blocks, images, views = holder
        if program.parameters is not plain:
            program.offer(plain)
            program.parameters = plain
        if blocks or images:
            program.offer(blocks | {name: self._sampler(source) for name, source in images.items()})
        for name, source in views.items():
            view = self._inputs.views[source]
            for technique, prefix in passes:
                if isinstance(self._step, Draw) and name.startswith(prefix):
                    view = self._step.seen_by(technique, view)
            program.offer(parameters.image_matrices(name, view))
        program.offer(self._inputs.uniforms)
        program.offer(ours)
        if theirs:
            stacks = {name: self._sampler(each) for name, each in theirs.items() if isinstance(each, TextureStack)}
            program.give({**theirs, **stacks})
        self.barrier(program)

    def texture(self, source: Picture | str | None) -> moderngl.Texture:
        if isinstance(source, str):
            return self._inputs.named[source]
        return self._resources.textures.clear if source is None else self._resources.textures.picture(source)

    def _sampler(self, source: Picture | TextureStack | str | None) -> moderngl.Texture | SampledTexture:
        if isinstance(source, TextureStack):
            return self._resources.textures.stack(source)
        if not is_output(source):
            return self.texture(source)
        return SampledTexture(self.texture(source), self._resources.textures.sampler("nearest", ("clamp", "clamp")))

    def _split(self, program: GlProgram, passes: Sequence[tuple[Pass, str]], given: set[str]) -> list[dict[str, Any]]:
        """The parameters that a program reads: plain uniforms, blocks, textures, and images that bring a camera."""
        values = {name: value for pair in passes for name, value in parameters.values(*pair).items()}
        bound = {name: values[name] for name in program.units.keys() & values.keys()}
        given |= {*bound, *self._inputs.uniforms, *(OWN + name for name in given)}
        for name in sorted(program.units.keys() - given):
            require_asked_for(name)
            raise PasswrightError(f"nothing was given for {name!r}, which its GLSL reads")
        return [
            {name: value for name, value in values.items() if name not in bound},
            {
                name: self._resources.context.gl.buffer(value)
                for name, value in bound.items()
                if isinstance(value, bytes)
            },
            {name: value for name, value in bound.items() if not isinstance(value, bytes)},
            {name: value for name, value in values.items() if isinstance(value, str) and value in self._inputs.views},
        ]

    def barrier(self, program: GlProgram) -> None:
        """It goes on both sides of a shader's stores: a recycled target may still be being read or cleared."""
        if program.has_side_effects:
            self._resources.context.gl.memory_barrier()
