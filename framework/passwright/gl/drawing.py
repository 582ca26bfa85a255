"""What a draw pass's `render_gl` works with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import moderngl
import numpy as np

from .. import limits
from ..errors import PasswrightError
from ..plan.steps import Draw
from ..scene.camera import View
from ..scene.mesh import Mesh
from ..technique.calling import blaming
from ..technique.draw import Blend
from ..technique.source import Source
from .assembly import OWN, Defines, builtin, draw_shaders, scoped, surface_prefix
from .batches import ROW, SLOTS, Batch, Batches, Variant
from .blending import set_blend
from .gpu import Glsl, Gpu, Surroundings, Targets, require_apart
from .pool import Box, bind
from .programs import Program
from .resources import Resources

# A software driver's threads draw nothing until a flush. With one now and then, they draw while this one transforms.
FLUSH_INDICES = 24_000


class GpuLayer(NamedTuple):
    color: moderngl.Texture
    depth: moderngl.Texture


class GpuDrawing(Gpu):
    """A `Gpu` that can also draw the meshes through their surface passes. `size` counts samples, not output pixels."""

    _step: Draw

    def __init__(
        self,
        resources: Resources,
        step: Draw,
        around: Surroundings,
        view: View,
        frame: Callable[[], moderngl.Texture],
        depth_buffer: moderngl.Texture | None,
    ) -> None:
        super().__init__(resources, step, around)
        self._frame = frame
        self._batches = resources.derived.get((step,), "batches", lambda: Batches(resources, step))
        self._batches.look_from(view)
        self.view = view
        self.meshes: Sequence[Mesh] = step.meshes
        #: What the draws that write depth left, or None if there were none.
        self.depth_buffer = depth_buffer
        #: Whether every fragment that the surface passes leave is known to have alpha 1.
        self.solid = self._batches.solid
        #: Whether anyone will read this pass's layers.
        self.wants_layers = step.keep_layers
        self.layers: list[GpuLayer] = []
        self.cut_short = 0

    @cached_property
    def frame(self) -> moderngl.Texture:
        """The frame so far. What it holds when `render_gl` returns is the result."""
        return self._hold(self._frame())

    def draw(
        self,
        source: Glsl | None = None,
        /,
        *,
        into: Targets | None = None,
        blend: Blend | None = None,
        depth: moderngl.Texture | Literal["frame"] | None = "frame",
        order: Iterable[int] | None = None,
        scissor: Box | None = None,
        defines: Mapping[str, object] | None = None,
        **uniforms: Any,
    ) -> None:
        """Run the pass's own GLSL, or `source`, for each fragment that the surface passes leave.

        Fragments are tested with ≤ against `depth`. The frame's depth buffer is written only if the pass has
        `writes_depth`, and a target of the pass's own always. `order` lists the meshes to draw.
        """
        technique, gl = self._step.technique, self.context
        targets = (self.frame,) if into is None else (into,) if isinstance(into, moderngl.Texture) else into
        require_apart(targets, uniforms)
        buffer = self.depth_buffer if isinstance(depth, str) else depth
        framebuffer = self._resources.pool.framebuffer(targets, buffer, self.size)
        framebuffer.depth_mask = technique.writes_depth or not isinstance(depth, str)
        bind(framebuffer, scissor, self._batches.viewport)
        flags = set_blend(gl, blend or technique.blend) | (0 if buffer is None else moderngl.DEPTH_TEST)
        gl.depth_func = "<="
        self._draw_meshes(source, tuple(defines.items()) if defines else (), uniforms, flags, order)

    def far_to_near(self) -> list[int]:
        """The meshes' indices by the depth of their bounding boxes' centres. Of two at one depth, the later is last."""
        depths = (self._batches.centres * self.view.view[2, :3]).sum(axis=1)
        return np.argsort(depths, kind="stable").tolist()  # type: ignore[no-any-return]

    def count(self, draws: Iterable[Callable[[], object]]) -> list[int]:
        """Call each of `draws`, and return how many fragments each one wrote. It waits for the GPU, once."""
        queries = []
        for index, draw in enumerate(draws):
            with (query := self._resources.query(index)):
                draw()
            queries.append(query)
        return [query.samples for query in queries]

    def add_layer(self, color: moderngl.Texture, depth: moderngl.Texture) -> None:
        """Hand over a copy of the next layer: premultiplied, and with its depth, or 1, in red."""
        convert, scale, size = self._resources.screen.convert, self._step.scale, self._step.output_size
        mean = convert("mean", self.target(size), (("SCALE", scale),), image=color)
        self.layers.append(GpuLayer(mean, self.least(depth)))

    def report_cut_short(self, counts: moderngl.Texture, limit: float = 0) -> None:
        """Say which samples had more fragments than were blended: those where red is above `limit`."""
        screen, scratch = self._resources.screen, self.target(self._step.output_size, components=1, dtype="f1")
        program = screen.own_program("flagged")
        program.offer({"image": counts, "scale": self._step.scale, "threshold": limit})
        [self.cut_short] = self.count([lambda: screen.draw(program, (scratch,))])

    def least(self, depth: moderngl.Texture, earlier: moderngl.Texture | None = None) -> moderngl.Texture:
        """For the device: the least of each output pixel's samples, and of `earlier`."""
        defines = ("SCALE", self._step.scale), ("EARLIER", earlier is not None)
        into = self.target(self._step.output_size, components=1)
        return self._resources.screen.convert("least", into, defines, image=depth, earlier=earlier or depth)

    def _draw_meshes(
        self,
        source: Glsl | None,
        defines: Defines,
        uniforms: Mapping[str, Any],
        flags: int,
        order: Iterable[int] | None,
    ) -> None:
        gl, table = self.context, self._batches.table
        program: Any = None
        last: Any = None
        waiting = 0
        for batch, start, end in self._runs(order):
            if batch is not last:
                if last is None or batch.variant != last.variant:
                    program = self._use(batch, source, defines, uniforms)
                elif batch.uniforms != last.uniforms:
                    program.offer(batch.uniforms)
                if last is None or (batch.front_face, batch.cull) != (last.front_face, last.cull):
                    gl.enable_only(flags | moderngl.CULL_FACE * (batch.cull != "none"))
                    gl.front_face, gl.cull_face = batch.front_face, "front" if batch.cull == "front" else "back"
                table.bind_to_uniform_block(program.units["pw_table"], offset=batch.first * ROW, size=SLOTS * ROW)
                last = batch
            batch.vertices.array(program).render(moderngl.TRIANGLES, end - start, first=start)
            waiting += end - start
            if waiting >= FLUSH_INDICES and self.software:
                self._resources.context.native.flush()
                waiting = 0
        if program:
            self._after(program)

    def _runs(self, order: Iterable[int] | None) -> list[tuple[Batch, int, int]]:
        """The batch and the range of indices of each draw call."""
        if order is None:
            return [(batch, 0, batch.vertices.starts[-1]) for batch in self._batches.batches]
        runs: list[tuple[Batch, int, int]] = []
        for index in map(int, order):
            batch = self._batches.of_mesh[index]
            start, end = batch.vertices.starts[index - batch.first : index - batch.first + 2]
            if runs and runs[-1][0] is batch and runs[-1][2] == start:
                start = runs.pop()[1]
            runs.append((batch, start, end))
        return runs

    def _use(self, batch: Batch, source: Glsl | None, defines: Defines, uniforms: Mapping[str, Any]) -> Program:
        key = source, defines, batch.variant
        if (program := self._programs.get(key)) is None:
            program = self._programs[key] = self._compile(self._own_source(source), defines, batch.variant)
        passes = [(self._step.surfaces[index], surface_prefix(index)) for index in batch.variant.surfaces]
        ours = {"pw_table": self._batches.table, **batch.uniforms}
        self._bind(program, ours, uniforms, [(self._step.technique, OWN), *passes])
        return program

    def _compile(self, own: Source, defines: Defines, variant: Variant) -> Program:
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
                    self._link(builtin("depth_only"), [(index, source)], (), variant)
            lists = sum(source.text.count("_pw_block") for _, source in surfaces)
            limits.require("list parameters in the surface passes of one mesh", lists, self._most_lists)
            raise

    @property
    def _most_lists(self) -> int:
        """Each is a uniform block. One more holds the meshes."""
        return int(self._resources.context.info["GL_MAX_FRAGMENT_UNIFORM_BLOCKS"]) - 1

    def _link(self, own: Source, surfaces: list[tuple[int, Source]], defines: Defines, variant: Variant) -> Program:
        vertex, fragment = draw_shaders(own, tuple(surfaces), variant.defines, defines)
        return self._resources.programs.get(fragment, vertex)
