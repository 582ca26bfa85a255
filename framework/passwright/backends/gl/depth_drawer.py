"""The draws that find each sample's nearest fragments, or their depth. depth.py says how ties are let through."""

import weakref
from collections.abc import Sequence

import moderngl

from ...core.variants import Variants
from ...graph.steps import Draw
from ...pass_api.draw import Blend
from ...pass_api.glsl.assembly import builtin
from .coplanar import split_by_depth
from .counting import FragmentCounter
from .depth import BACK, EXACT, LEAST_BACK, TIES_FIRST, DepthUse, has_earlier_depth
from .gpu import Gpu
from .mesh_drawer import DrawCall, MeshDrawer
from .point_culling import without_hidden_points
from .pool import Box
from .resources import Resources
from .screen import own_shader
from .strokes import NOWHERE

NEAREST = Variants("gl.nearest", "depth fetch", "two draws")


class DepthDrawer:
    """For one step in one frame. `occluders` is the frame's depth buffer, if it has one."""

    def __init__(
        self,
        resources: Resources,
        gpu: Gpu,
        step: Draw,
        drawer: MeshDrawer,
        counter: FragmentCounter,
        occluders: moderngl.Texture | None,
    ) -> None:
        self._gpu: Gpu = weakref.proxy(gpu)  # which holds this; a cycle would keep the frame's targets alive
        self._resources, self._step, self._drawer, self._counter = resources, step, drawer, counter
        self._occluders = occluders
        self._earlier = occluders if has_earlier_depth(step) else None

    def copy(self) -> moderngl.Texture:
        """Of the frame's depth buffer."""
        copy = self._gpu.target(dtype="depth32", clear=1 if self._occluders is None else None)
        if self._occluders is not None:
            self._resources.pool.copy_depth(self._occluders, copy)
        return copy

    def draw_nearest(
        self,
        call: DrawCall,
        targets: Sequence[moderngl.Texture],
        blend: Blend,
        buffer: moderngl.Texture,
        *,
        keeps: bool,
    ) -> None:
        """Draw each fragment that is the nearest so far, or tied with it. `buffer` holds the depth so far.

        If the caller `keeps` that, it is lowered to match. Otherwise it is left with anything in it.
        """
        drawer = self._drawer
        split = None
        # Only the nearest fragment may count. A shader that is given a buffer or an image might store the others.
        if call.whole and blend == "replace" and not call.uniforms and not keeps:
            seen = self._resources, self._step, drawer.batches, drawer.view
            split = split_by_depth(*seen, drawer.discards(call.source))
        if split is None:
            return self._draw_by_planes(call, targets, blend, buffer)
        own = self._gpu.target(dtype="depth32", clear=0 if drawer.view.perspective else 1)
        depth = DepthUse(self._earlier, self._earlier is not None, target=own, driver=True)
        if split.coplanar:
            # They settle their ties among themselves, and then hide the others as any triangle does.
            self._draw_by_planes(call._replace(runs=split.coplanar), targets, blend, buffer)
            with self._counter.paused():
                drawer.draw(call._replace(runs=split.coplanar), (), blend, depth)
        drawer.draw(call._replace(runs=split.others), targets, blend, depth)
        return self._gpu.release(own)

    def _draw_by_planes(
        self, call: DrawCall, targets: Sequence[moderngl.Texture], blend: Blend, buffer: moderngl.Texture
    ) -> None:
        drawer = self._drawer
        if drawer.placed and drawer.batches.solid and blend == "replace" and not drawer.discards(call.source):
            seen, lifts = (self._resources, self._gpu, self._step, drawer.view), bool(drawer.supports.textures)
            call = call._replace(runs=without_hidden_points(*seen, call.runs, drawer.placed, lifts=lifts))
        if self._resources.fetches_depth and NEAREST.choose() == "depth fetch":
            drawer.draw(call, targets, blend, DepthUse(target=buffer, value=LEAST_BACK))
        elif blend == "replace":  # then only the last of them counts
            self.draw_depth(call, buffer, BACK)
            drawer.draw(call, targets, blend, DepthUse(buffer, tests=True))
        else:
            before = self.copy()
            self.draw_depth(call, buffer, BACK)
            drawer.draw(call, targets, blend, DepthUse(buffer, target=before, value=TIES_FIRST))
            self._gpu.release(before)

    def draw_depth(self, call: DrawCall, buffer: moderngl.Texture, value: str, *, visible: bool = False) -> None:
        """Lower `buffer` to the least `value` of each sample's fragments, or `visible` ones. `count` doesn't see it."""
        self.find_supports(call.scissor)
        if not self._drawer.discards(call.source):  # then the pass's own GLSL has no say in it
            cutting = self._drawer.batches.cutting
            call = call._replace(source=builtin("depth_only"), defines=(), uniforms={}, surfaces=cutting)
        depth = DepthUse(self._earlier if visible else None, True, target=buffer, value=value, only=True)
        with self._counter.paused():
            self._drawer.draw(call, (), "replace", depth)

    def find_supports(self, scissor: Box | None) -> None:
        """Have ready the surfaces that strokes may lie on."""
        if self._drawer.placed:
            with self._counter.paused():
                self._drawer.supports.find(self._gpu, scissor, self._nearest_surface, self._occluders)

    def _nearest_surface(self, least_alpha: float, box: Box) -> moderngl.Texture:
        gpu, batches = self._gpu, self._drawer.batches
        support, depth = gpu.target(box[2:], clear=NOWHERE), gpu.target(box[2:], dtype="depth32", clear=1)
        runs = batches.runs(range(self._step.first_stroke))
        call = DrawCall(own_shader("support"), (), {"pw_least_alpha": least_alpha}, runs, surfaces=batches.fading)
        if box[2:] != gpu.size:
            inside = 0, 0, box[2], min(box[3], gpu.size[1] - box[1])
            call = call._replace(defines=(("PW_IN_BAND", True),), scissor=inside, first_row=box[1])
        self._drawer.draw(call, (support,), "replace", DepthUse(self._occluders, True, target=depth, value=EXACT))
        gpu.release(depth)
        return support
