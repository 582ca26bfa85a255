"""What a draw pass's `render_gl` works with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import moderngl
import numpy as np

from ...core.types import Ints
from ...graph.steps import Draw
from ...pass_api.draw import Blend, DrawPass
from ...pass_api.glsl.assembly import builtin
from ...scene.camera import View
from ...scene.mesh import Mesh
from .batches import DrawBatches
from .counting import FragmentCounter
from .depth import EXACT, DepthUse, depth_uniforms
from .depth_drawer import DepthDrawer
from .gpu import Gpu, Targets, require_apart
from .mesh_drawer import DrawCall, MeshDrawer
from .pass_programs import Glsl, GpuInputs
from .pool import Box
from .resources import Resources
from .screen import own_shader
from .stroke_frame import place_meshes


class GpuLayer(NamedTuple):
    color: moderngl.Texture
    depth: moderngl.Texture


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
        self._batches.table.look_from(view)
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
        self._drawer = MeshDrawer(resources, step, self._programs, self._batches, view)
        self._depth = DepthDrawer(resources, self, step, self._drawer, self._counter, depth_buffer)

    def place_strokes(self) -> None:
        """For the device, before the pass draws: project the lines."""
        if self._step.has_strokes:
            self._drawer.placed = place_meshes(self._resources, self, self._step, self.view, self._batches)

    def bands(self) -> list[Box]:
        """Boxes that cover the frame. A pass that draws them in turn, with a scissor, saves memory in a huge frame."""
        # These would draw the whole frame all the same, or change the depth that the next band's strokes lie on.
        whole = self._step.technique.writes_depth or "depth" in self._step.writes or self.opaque_depth is not None
        return [(0, 0, *self.size)] if whole else self._drawer.supports.bands()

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
        order: Iterable[int | tuple[int, range | Ints]] | None = None,
        scissor: Box | None = None,
        defines: Mapping[str, object] | None = None,
        **uniforms: Any,
    ) -> None:
        """Run the pass's own GLSL, or `source`, for each fragment that the surface passes leave.

        Fragments are tested against the frame's depth buffer, which is written only if the pass has `writes_depth`.
        With `depth="nearest"`, they are drawn as if it had, but the buffer stays as it is. A target of the pass's own
        is tested with ≤ and written. `order` lists the meshes to draw, or `(mesh, triangles)` for a range or array.
        """
        technique, blend = self._step.technique, blend or self._step.technique.blend
        targets = (self.frame,) if into is None else (into,) if isinstance(into, moderngl.Texture) else into
        require_apart(targets, uniforms)
        macros = tuple(defines.items()) if defines else ()
        if (source, macros) not in self._batches.known_sources:
            names = self._programs.own_source(source).outline(macros).mentions
            self._batches.require(self._resources, self._step, names)
            self._batches.known_sources.add((source, macros))
        self._depth.find_supports(scissor)
        call = DrawCall(source, macros, uniforms, self._batches.runs(order), scissor, whole=order is None)
        own = None if isinstance(depth, str) or depth is self._depth_copy else depth
        if depth is None or own is not None:
            return self._drawer.draw(call, targets, blend, DepthUse(self._occluders, target=own))
        if depth == "nearest":
            self._depth.draw_nearest(call, targets, blend, scratch := self._depth.copy(), keeps=False)
            return self.release(scratch)
        if technique.writes_depth and self._occluders is not None:
            if "depth" in self._step.writes:
                self._depth.draw_depth(call, self._kept_depth, EXACT, visible=True)
            if self.opaque_depth is not None:
                self._depth.draw_depth(call, self.opaque_depth, EXACT, visible=True)
            # A later pass may read the buffer, and so may a later draw of this one.
            keeps = "depth_buffer" in self._step.writes or type(technique).render_gl is not DrawPass.render_gl
            return self._depth.draw_nearest(call, targets, blend, self._occluders, keeps=keeps)
        return self._drawer.draw(call, targets, blend, DepthUse(self._occluders, tests=True))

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
            call = DrawCall(source, (), {}, self._batches.runs(None), surfaces=self._batches.fading)
            self._depth.draw_depth(call, self.opaque_depth, EXACT, visible=True)

    def nearest_depth(self, earlier: moderngl.Texture | None) -> moderngl.Texture:
        """For the device: the least window depth of each output pixel's samples, and of `earlier`."""
        if not self._step.technique.writes_depth:  # one that does has had each of its draws recorded
            call = DrawCall(builtin("depth_only"), (), {}, self._batches.runs(None))
            self._depth.draw_depth(call, self._kept_depth, EXACT, visible=True)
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
