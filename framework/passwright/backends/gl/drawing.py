"""What a draw pass's `render_gl` works with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, NamedTuple, cast

import moderngl
import numpy as np

from ...core import limits
from ...core.errors import PasswrightError
from ...core.variants import Variants
from ...graph.input_depth import INPUT_DEPTH
from ...graph.steps import Draw
from ...pass_api.calling import blaming
from ...pass_api.draw import Blend
from ...pass_api.glsl.assembly import OWN, Defines, builtin, draw_shaders, scoped, surface_prefix
from ...pass_api.source import Source
from ...scene.camera import View
from ...scene.mesh import Mesh
from . import native
from .batches import ROW, DrawBatch, DrawBatches, ProgramKey
from .blending import set_blend
from .counting import FragmentCounter
from .depth import BACK, CONSTANTS, EXACT, LEAST_BACK, TIES_FIRST, DepthUse, depth_uniforms
from .feeds import SLOTS
from .gpu import Glsl, Gpu, GpuInputs, Targets, require_apart
from .point_culling import without_hidden_points
from .pool import Box, bind
from .programs import GlProgram
from .resources import Resources
from .screen import own_shader
from .stroke_frame import Supports, place_meshes
from .strokes import NOWHERE

# A software driver's threads draw nothing until a flush. With one now and then, they draw while this one transforms.
FLUSH_INDICES = 24_000
# softpipe counts gl_VertexID from the start again after so many vertices of one call, and strokes have nothing else.
SOFTPIPE_VERTICES = 4095

NEAREST = Variants("gl.nearest", "depth fetch", "two draws")
DEPTH_TEST = Variants("gl.depth_test", "before derivatives", "after derivatives")


class GpuLayer(NamedTuple):
    color: moderngl.Texture
    depth: moderngl.Texture


class _Call(NamedTuple):
    """What a pass asked to have drawn."""

    source: Glsl | None
    defines: Defines
    uniforms: Mapping[str, Any]
    runs: list[tuple[DrawBatch, int, int]]
    scissor: Box | None = None
    first_row: int = 0  # of the frame, where the targets hold only a band of it
    #: For the device's own GLSL: how many of the step's first surface passes can change what it makes.
    surfaces: int | None = None


class FrameSource(NamedTuple):
    """Ways to get the image that a draw starts from."""

    take: Callable[[], moderngl.Texture]  # in a pooled target of the draw's size, which may be the image's own
    copy: Callable[[], moderngl.Texture]  # in a new one
    view: Callable[[Gpu], moderngl.Texture]  # as it is stored


class GpuDrawing(Gpu):
    """A `Gpu` that can also draw the meshes through their surface passes. `size` counts samples, not output pixels."""

    _step: Draw
    _depth_copy: moderngl.Texture | None = None
    #: For the device: a depth buffer to lower to each opaque fragment's depth.
    opaque_depth: moderngl.Texture | None = None

    def __init__(
        self,
        resources: Resources,
        step: Draw,
        inputs: GpuInputs,
        view: View,
        source: FrameSource,
        depth_buffer: moderngl.Texture | None,
    ) -> None:
        super().__init__(resources, step, inputs)
        self._source = source
        self._batches = resources.derived.get((step,), "batches", lambda: DrawBatches(resources, step))
        self._batches.look_from(view)
        self.view = view
        self.meshes: Sequence[Mesh] = step.meshes
        self._occluders = depth_buffer
        self._counter = FragmentCounter(resources.query)
        #: Whether every fragment that the surface passes leave is known to have alpha 1.
        self.solid = self._batches.solid
        #: Whether anyone will read this pass's layers.
        self.wants_layers = "layers" in step.writes
        self.layers: list[GpuLayer] = []
        self.cut_short = 0
        #: The samples across one output pixel.
        self.scale = step.scale
        self._splits_strokes = "softpipe" in resources.context.description
        self._supports = Supports(resources, step, view, self._batches.support_alphas)
        self._placed: dict[int, dict[str, Any]] = {}  # this frame's uniforms for each mesh of strokes

    def place_strokes(self) -> None:
        """For the device, before the pass draws: project the lines."""
        if self._step.has_strokes:
            self._placed = place_meshes(self._resources, self, self._step, self.view, self._batches)

    def bands(self) -> list[Box]:
        """Boxes that cover the frame. A pass that draws them in turn, with a scissor, saves memory in a huge frame."""
        # These would draw the whole frame all the same, or change the depth that the next band's strokes lie on.
        whole = self._step.technique.writes_depth or "depth" in self._step.writes or self.opaque_depth is not None
        return [(0, 0, *self.size)] if whole else self._supports.bands()

    def _find_supports(self, scissor: Box | None) -> None:
        if self._placed:
            with self._counter.paused():
                self._supports.find(self, scissor, self._nearest_surface, self._occluders)

    def _nearest_surface(self, least_alpha: float, box: Box) -> moderngl.Texture:
        support, depth = self.target(box[2:], clear=NOWHERE), self.target(box[2:], dtype="depth32", clear=1)
        runs = self._batches.runs(range(self._step.first_stroke))
        call = _Call(own_shader("support"), (), {"pw_least_alpha": least_alpha}, runs, surfaces=self._batches.fading)
        if box[2:] != self.size:
            inside = 0, 0, box[2], min(box[3], self.size[1] - box[1])
            call = call._replace(defines=(("PW_IN_BAND", True),), scissor=inside, first_row=box[1])
        self._draw_meshes(call, (support,), "replace", DepthUse(self._occluders, True, target=depth, value=EXACT))
        self.release(depth)
        return support

    @cached_property
    def frame(self) -> moderngl.Texture:
        """The frame so far. What it holds when `render_gl` returns is the result."""
        return self._hold(self._source.take())

    @cached_property
    def backdrop(self) -> moderngl.Texture:
        """What `frame` starts as, only to read. One texel may stand for a pixel's samples, or for the whole frame.

        At the frame's own size it may be `frame` itself.
        """
        return self._source.view(self)

    def copy_of_backdrop(self) -> moderngl.Texture:
        """In a target of the frame's size."""
        return self._hold(self._source.copy())

    @property
    def depth_buffer(self) -> moderngl.Texture | None:
        """A copy of the window depth that the draws which write depth have left, or None if there were none."""
        if self._occluders is None:
            return None
        self._depth_copy = self._least(self._occluders, 1, linear=True)
        return self._depth_copy

    def draw(
        self,
        source: Glsl | None = None,
        /,
        *,
        into: Targets | None = None,
        blend: Blend | None = None,
        depth: moderngl.Texture | Literal["frame", "nearest"] | None = "frame",
        order: Iterable[int | tuple[int, range]] | None = None,
        scissor: Box | None = None,
        defines: Mapping[str, object] | None = None,
        **uniforms: Any,
    ) -> None:
        """Run the pass's own GLSL, or `source`, for each fragment that the surface passes leave.

        Fragments are tested against the frame's depth buffer, which is written only if the pass has `writes_depth`.
        With `depth="nearest"`, they are drawn as if it had, but the buffer stays as it is. A target of the pass's own
        is tested with ≤ and written. `order` lists the meshes to draw, or `(mesh, range)` for some of its triangles.
        """
        technique, blend = self._step.technique, blend or self._step.technique.blend
        targets = (self.frame,) if into is None else (into,) if isinstance(into, moderngl.Texture) else into
        require_apart(targets, uniforms)
        macros = tuple(defines.items()) if defines else ()
        if (source, macros) not in self._batches.known_sources:
            self._batches.require(self._resources, self._step, self._own_source(source).outline(macros).mentions)
            self._batches.known_sources.add((source, macros))
        self._find_supports(scissor)
        call = _Call(source, macros, uniforms, self._batches.runs(order), scissor)
        own = None if isinstance(depth, str) or depth is self._depth_copy else depth
        if depth is None or own is not None:
            return self._draw_meshes(call, targets, blend, DepthUse(self._occluders, target=own))
        if depth == "nearest":
            self._draw_nearest(call, targets, blend, scratch := self._copy_of_occluders())
            return self.release(scratch)
        if technique.writes_depth and self._occluders is not None:
            if "depth" in self._step.writes:
                self._draw_depth(call, self._kept_depth, EXACT, visible=True)
            if self.opaque_depth is not None:
                self._draw_depth(call, self.opaque_depth, EXACT, visible=True)
            return self._draw_nearest(call, targets, blend, self._occluders)
        return self._draw_meshes(call, targets, blend, DepthUse(self._occluders, tests=True))

    def far_to_near(self) -> list[int]:
        """The meshes' indices by the depth of their bounding boxes' centres. Of two at one depth, the later is last."""
        depths = (self._batches.centres * self.view.view[2, :3]).sum(axis=1)
        return np.argsort(depths, kind="stable").tolist()  # type: ignore[no-any-return]

    def count(self, draws: Iterable[Callable[[], object]]) -> list[int]:
        """Call each of `draws`, and return how many fragments each one wrote. It waits for the GPU, once."""
        return self._counter.count(draws)

    def add_layer(self, color: moderngl.Texture, depth: moderngl.Texture) -> None:
        """Hand over a copy of the next layer: premultiplied, and with its depth, or 1, in red."""
        convert, scale, size = self._resources.screen.convert, self._step.scale, self._step.output_size
        mean = convert("mean", self.target(size), (("SCALE", scale),), image=color)
        self.layers.append(GpuLayer(mean, self._least(depth, scale)))

    def report_cut_short(self, counts: moderngl.Texture, limit: float = 0) -> None:
        """Say which samples had more fragments than were blended: those where red is above `limit`."""
        screen, scratch = self._resources.screen, self.target(self._step.output_size, components=1, dtype="f1")
        program = screen.own_program("flagged")
        program.offer({"image": counts, "scale": self._step.scale, "threshold": limit})
        [self.cut_short] = self.count([lambda: screen.draw(program, (scratch,))])

    def record_opaque(self) -> None:
        """For the device. A pass that writes depth has had each of its draws recorded."""
        if self.opaque_depth is not None and not self._step.technique.writes_depth:
            source = builtin("depth_only") if self.solid else own_shader("opaque_only")
            call = _Call(source, (), {}, self._batches.runs(None), surfaces=self._batches.fading)
            self._draw_depth(call, self.opaque_depth, EXACT, visible=True)

    def nearest_depth(self, earlier: moderngl.Texture | None) -> moderngl.Texture:
        """For the device: the least window depth of each output pixel's samples, and of `earlier`."""
        if not self._step.technique.writes_depth:  # one that does has had each of its draws recorded
            call = _Call(builtin("depth_only"), (), {}, self._batches.runs(None))
            self._draw_depth(call, self._kept_depth, EXACT, visible=True)
        return self._least(self._kept_depth, self._step.scale, earlier, linear=True)

    @cached_property
    def _kept_depth(self) -> moderngl.Texture:
        return self.target(dtype="depth32", clear=1)

    def _least(
        self, depth: moderngl.Texture, scale: int, earlier: moderngl.Texture | None = None, *, linear: bool = False
    ) -> moderngl.Texture:
        defines = ("SCALE", scale), ("EARLIER", earlier is not None), ("LINEAR", linear)
        into = self.target((self.size[0] // scale, self.size[1] // scale), components=1)
        images = {"image": depth, "earlier": earlier or depth}
        return self._resources.screen.convert("least", into, defines, **images, **depth_uniforms(self.view))

    def _copy_of_occluders(self) -> moderngl.Texture:
        copy = self.target(dtype="depth32", clear=1 if self._occluders is None else None)
        if self._occluders is not None:
            self._resources.pool.copy_depth(self._occluders, copy)
        return copy

    def _draw_nearest(
        self, call: _Call, targets: Sequence[moderngl.Texture], blend: Blend, buffer: moderngl.Texture
    ) -> None:
        """Draw each fragment that is the nearest so far, or tied with it, and lower `buffer` to match."""
        if self._placed and self.solid and blend == "replace" and not self._discards(call.source):
            seen, lifts = (self._resources, self, self._step, self.view), bool(self._supports.textures)
            call = call._replace(runs=without_hidden_points(*seen, call.runs, self._placed, lifts=lifts))
        if self._resources.fetches_depth and NEAREST.choose() == "depth fetch":
            self._draw_meshes(call, targets, blend, DepthUse(target=buffer, value=LEAST_BACK))
        elif blend == "replace":  # then only the last of them counts
            self._draw_depth(call, buffer, BACK)
            self._draw_meshes(call, targets, blend, DepthUse(buffer, tests=True))
        else:
            before = self._copy_of_occluders()
            self._draw_depth(call, buffer, BACK)
            self._draw_meshes(call, targets, blend, DepthUse(buffer, target=before, value=TIES_FIRST))
            self.release(before)

    def _draw_depth(self, call: _Call, buffer: moderngl.Texture, value: str, *, visible: bool = False) -> None:
        """Lower `buffer` to the least `value` of each sample's fragments, or `visible` ones. `count` doesn't see it."""
        self._find_supports(call.scissor)
        if not self._discards(call.source):  # then the pass's own GLSL has no say in it
            call = call._replace(source=builtin("depth_only"), defines=(), uniforms={}, surfaces=self._batches.cutting)
        occluders = self._occluders if visible and self._step.reads.keys() & {INPUT_DEPTH, "depth_buffer"} else None
        with self._counter.paused():
            self._draw_meshes(call, (), "replace", DepthUse(occluders, True, target=buffer, value=value, only=True))

    def _discards(self, source: Glsl | None) -> bool:
        if (key := ("discards", source)) not in self._programs:
            self._programs[key] = "discard" in self._own_source(source).mentions
        return bool(self._programs[key])

    def _draw_meshes(self, call: _Call, targets: Sequence[moderngl.Texture], blend: Blend, depth: DepthUse) -> None:
        gl = self.context
        framebuffer = self._resources.pool.framebuffer(targets, depth.target, self.size)
        framebuffer.depth_mask, gl.depth_func = depth.target is not None, "<="
        x, y, width, height = self._batches.viewport
        bind(framebuffer, call.scissor, (x, y - call.first_row, width, height))
        flags = set_blend(gl, blend) | (0 if depth.target is None else moderngl.DEPTH_TEST)
        for switch in native.OWN_CLIPPING:
            gl.enable_direct(switch)
        try:
            self._issue(call, flags, depth)
        finally:
            for switch in native.OWN_CLIPPING:
                gl.disable_direct(switch)

    def _issue(self, call: _Call, flags: int, depth: DepthUse) -> None:
        gl, table = self.context, self._batches.table
        program: Any = None
        last: Any = None
        waiting = 0
        for batch, start, end in call.runs:
            if batch is not last:
                if last is None or batch.variant != last.variant:
                    program = self._use(batch, call, depth)
                elif batch.first in self._placed:
                    program.offer(batch.uniforms | self._placed[batch.first])
                elif batch.uniforms != last.uniforms:
                    program.offer(batch.uniforms)
                if last is None or (batch.front_face, batch.cull) != (last.front_face, last.cull):
                    gl.enable_only(flags | moderngl.CULL_FACE * (batch.cull != "none"))
                    gl.front_face, gl.cull_face = batch.front_face, "front" if batch.cull == "front" else "back"
                table.bind_to_uniform_block(program.units["pw_table"], offset=batch.first * ROW, size=SLOTS * ROW)
                last = batch
            array = batch.vertices.array(program, batch.vectors)
            most = SOFTPIPE_VERTICES if self._splits_strokes and batch.first in self._placed else max(end - start, 1)
            for first in range(start, end, most):
                array.render(moderngl.TRIANGLES, min(most, end - first), first=first)
            waiting += end - start
            if waiting >= FLUSH_INDICES and self.software:
                self._resources.context.native.flush()
                waiting = 0
        if program:
            self._barrier(program)

    def _use(self, batch: DrawBatch, call: _Call, depth: DepthUse) -> GlProgram:
        variant, placed = batch.key(call.surfaces), self._placed.get(batch.first)
        key = call.source, call.defines, depth.defines(), len(self._supports.textures), variant
        if (program := self._programs.get(key)) is None:
            program = self._programs[key] = self._program_for(call, depth, variant, placed is not None)
        passes = [(self._step.surfaces[index], surface_prefix(index)) for index in variant.surfaces]
        ours = {
            "pw_table": self._batches.table,
            "pw_occluders": depth.occluders or self._resources.textures.no_depth,
            "pw_has_occluders": depth.occluders is not None,
            **batch.uniforms,
        }
        ours |= {"pw_first_row": call.first_row} if placed is None else placed | self._supports.uniforms
        self._bind(program, ours, call.uniforms, [(self._step.technique, OWN), *passes])
        return program

    def _program_for(self, call: _Call, depth: DepthUse, variant: ProgramKey, strokes: bool) -> GlProgram:
        # The device's own GLSL goes without the pass's parameters, so that every pass shares its programs.
        own = self._own_source(call.source) if call.surfaces is None else cast(Source, call.source)

        def defines(general: bool) -> Defines:
            supports = "PW_SUPPORTS", "pw_supports" if general else len(self._supports.textures)
            return (*call.defines, *depth.defines(general), *[supports] * strokes)

        if variant.general:
            with suppress(PasswrightError):  # its spare samplers may be too many. Any other error comes again
                return self._compile(own, defines(True), variant)
        return self._compile(own, defines(False), variant)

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
        early = self.software and DEPTH_TEST.choose() == "before derivatives"
        vertex, fragment = draw_shaders(
            own, tuple(surfaces), (*variant.defines, *CONSTANTS, ("PW_SOFTWARE", early)), defines, self._step.centred
        )
        return self._resources.programs.get(fragment, vertex)
