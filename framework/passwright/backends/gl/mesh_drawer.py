"""Issuing a draw's calls to OpenGL: the state, and the program of each batch."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

import moderngl

from ...core import limits
from ...core.errors import PasswrightError
from ...core.variants import Variants
from ...graph.steps import Draw
from ...pass_api.calling import blaming
from ...pass_api.draw import Blend
from ...pass_api.glsl.assembly import OWN, Defines, builtin, draw_shaders, scoped, surface_prefix
from ...pass_api.source import Source
from ...scene.camera import View
from . import native
from .batches import SMALL_FRAME, DrawBatch, DrawBatches, ProgramKey, Run
from .blending import set_blend
from .depth import CONSTANTS, DepthUse
from .pass_programs import Glsl, PassPrograms
from .pool import Box, bind
from .programs import GlProgram
from .resources import Resources
from .stroke_frame import Supports

# A software driver's threads draw nothing until a flush. With one now and then, they draw while this one transforms.
FLUSH_INDICES = 24_000
# softpipe counts gl_VertexID from the start again after so many vertices of one call, and strokes have nothing else.
SOFTPIPE_VERTICES = 4095
SAMPLES_PER_TRIANGLE = 4  # of the frame, from which carrying uniforms saves fragments more than it costs vertices

DEPTH_TEST = Variants("gl.depth_test", "before derivatives", "after derivatives")
UNIFORMS = Variants("gl.uniforms", "read", "carried")


class DrawCall(NamedTuple):
    """What a pass asked to have drawn."""

    source: Glsl | None
    defines: Defines
    uniforms: Mapping[str, Any]
    runs: list[Run]
    scissor: Box | None = None
    first_row: int = 0  # of the frame, where the targets hold only a band of it
    #: For the device's own GLSL: how many of the step's first surface passes can change what it makes.
    surfaces: int | None = None
    whole: bool = False  # whether the runs are known to be all of the step's, in its order


class MeshDrawer:
    """For one step in one frame."""

    def __init__(
        self, resources: Resources, step: Draw, programs: PassPrograms, batches: DrawBatches, view: View
    ) -> None:
        self._resources, self._step, self._programs = resources, step, programs
        self.batches, self.view = batches, view
        self.supports = Supports(resources, step, view, batches.support_alphas)
        #: This frame's uniforms for each mesh of strokes.
        self.placed: dict[int, dict[str, Any]] = {}

    def discards(self, source: Glsl | None) -> bool:
        if (key := ("discards", source)) not in self._programs.cache:
            self._programs.cache[key] = "discard" in self._programs.own_source(source).mentions
        return bool(self._programs.cache[key])

    def draw(self, call: DrawCall, targets: Sequence[moderngl.Texture], blend: Blend, depth: DepthUse) -> None:
        gl, calls = self._resources.context.gl, self._resources.context.native
        framebuffer = self._resources.pool.framebuffer(targets, depth.target, self._step.size)
        framebuffer.depth_mask = depth.target is not None
        gl.depth_func = ">=" if depth.driver and self.view.perspective else "<="
        x, y, width, height = self.batches.table.viewport
        bind(framebuffer, call.scissor, (x, y - call.first_row, width, height))
        flags = set_blend(gl, blend) | (0 if depth.target is None else moderngl.DEPTH_TEST)
        for switch in native.OWN_CLIPPING:
            gl.enable_direct(switch)
        if depth.driver:
            calls.clip_control(*native.ZERO_TO_ONE_CLIPPING)
        try:
            self._issue(call, flags, depth)
        finally:
            if depth.driver:
                calls.clip_control(*native.USUAL_CLIPPING)
            for switch in native.OWN_CLIPPING:
                gl.disable_direct(switch)

    def _issue(self, call: DrawCall, flags: int, depth: DepthUse) -> None:
        context, table = self._resources.context, self.batches.table
        gl = context.gl
        program: Any = None
        last: Any = None
        waiting = 0
        for batch, start, end in call.runs:
            if batch is not last:
                if last is None or batch.variant != last.variant:
                    program = self._use(batch, call, depth)
                elif batch.first in self.placed:
                    program.offer(batch.uniforms | self.placed[batch.first])
                elif batch.uniforms != last.uniforms:
                    program.offer(batch.uniforms)
                if last is None or (batch.front_face, batch.cull) != (last.front_face, last.cull):
                    gl.enable_only(flags | moderngl.CULL_FACE * (batch.cull != "none"))
                    gl.front_face, gl.cull_face = batch.front_face, "front" if batch.cull == "front" else "back"
                table.bind(program.units["pw_table"], batch.first)
                last = batch
            array = batch.vertices.array(program, batch.vectors)
            most = self._longest_call(batch)
            for first in range(start, end, most):
                array.render(moderngl.TRIANGLES, count := min(most, end - first), first=first)
                waiting += count
                if waiting >= FLUSH_INDICES and context.software:
                    context.native.flush()
                    waiting = 0
        if program:
            self._programs.barrier(program)

    def _longest_call(self, batch: DrawBatch) -> int:
        """In indices. Strokes come in no order, so each flush among them would have the driver load every tile."""
        context = self._resources.context
        if batch.first in self.placed:
            return SOFTPIPE_VERTICES if context.is_softpipe else sys.maxsize
        return FLUSH_INDICES if context.software else sys.maxsize

    def _use(self, batch: DrawBatch, call: DrawCall, depth: DepthUse) -> GlProgram:
        variant, placed = batch.key(call.surfaces), self.placed.get(batch.first)
        key = call.source, call.defines, depth.defines(), len(self.supports.textures), variant
        if (program := self._programs.cache.get(key)) is None:
            program = self._programs.cache[key] = self._program_for(call, depth, variant, placed is not None)
        passes = [(self._step.surfaces[index], surface_prefix(index)) for index in variant.surfaces]
        ours = {
            "pw_table": self.batches.table.buffer,
            "pw_occluders": depth.occluders or self._resources.textures.no_depth,
            "pw_has_occluders": depth.occluders is not None,
            **batch.uniforms,
        }
        ours |= {"pw_first_row": call.first_row} if placed is None else placed | self.supports.uniforms
        self._programs.bind(program, ours, call.uniforms, [(self._step.technique, OWN), *passes])
        return program

    def _program_for(self, call: DrawCall, depth: DepthUse, variant: ProgramKey, strokes: bool) -> GlProgram:
        # The device's own GLSL goes without the pass's parameters, so that every pass shares its programs.
        own = self._programs.own_source(call.source) if call.surfaces is None else cast(Source, call.source)

        carries = not strokes and not depth.driver and self._carries_uniforms()

        def defines(general: bool) -> Defines:
            supports = "PW_SUPPORTS", "pw_supports" if general else len(self.supports.textures)
            return (*call.defines, *depth.defines(general), *[supports] * strokes)

        variant = variant._replace(defines=(*variant.defines, *[("PW_CARRIES_UNIFORMS", 1)] * carries))
        if variant.general:
            with suppress(PasswrightError):  # its spare samplers may be too many. Any other error comes again
                return self._compile(own, defines(True), variant)
        return self._compile(own, defines(False), variant)

    def _carries_uniforms(self) -> bool:
        """Whether to hand fragments the commonest uniforms as flat varyings, where those are faster to read."""
        samples = self._step.size[0] * self._step.size[1]
        triangles = sum(len(mesh.geometry.triangles) for mesh in self._step.meshes)
        pays = self._resources.context.gathers_uniforms and samples > max(SMALL_FRAME, SAMPLES_PER_TRIANGLE * triangles)
        return UNIFORMS.choose("carried" if pays else "read") == "carried"

    def _compile(self, own: Source, defines: Defines, variant: ProgramKey) -> GlProgram:
        surfaces = []
        for index in variant.surfaces:
            with blaming(surface := self._step.surfaces[index]):
                surfaces.append((index, scoped(type(surface), surface.source(), surface_prefix(index))))
        try:
            return self._link(own, surfaces, defines, variant)
        except PasswrightError:
            # They share one shader, so each is tried alone to find whose fault it is.
            for index, source in surfaces:
                with blaming(self._step.surfaces[index]):
                    self._link(
                        builtin("depth_only"), [(index, source)], (*DepthUse().defines(), ("PW_SUPPORTS", 0)), variant
                    )
            shapes = [shape for index, _ in surfaces for shape in self._step.surfaces[index].parameters().values()]
            lists = sum(shape.kind == "list" for shape in shapes)
            limits.require("list parameters in the surface passes of one mesh", lists, self._most_lists)
            raise

    @property
    def _most_lists(self) -> int:
        """Each is a uniform block. One more holds the meshes."""
        return int(self._resources.context.info["GL_MAX_FRAGMENT_UNIFORM_BLOCKS"]) - 1

    def _link(
        self, own: Source, surfaces: list[tuple[int, Source]], defines: Defines, variant: ProgramKey
    ) -> GlProgram:
        early = self._resources.context.software and DEPTH_TEST.choose() == "before derivatives"
        vertex, fragment = draw_shaders(
            own, tuple(surfaces), (*variant.defines, *CONSTANTS, ("PW_SOFTWARE", early)), defines, self._step.centred
        )
        return self._resources.programs.get(fragment, vertex)
