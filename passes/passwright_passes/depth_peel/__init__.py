"""Exact order-independent transparency."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

import passwright as pw

from . import peel
from .bounds import TooDeepError
from .lists import LENGTH, Lists
from .sheets import Sheets, TextureUnitsError

NEAREST = "vec4 apply(Fragment f) { return vec4(f.color.rgb, 1.0); }"
OPAQUE_SCENE = pw.Variants("depth_peel.opaque", "nearest", "layers")  # a depth buffer sorts several times as fast
METHOD = pw.Variants("depth_peel.method", "lists", "sheets", "peel")
FEW_LAYERS = 4  # so few are peeled in less time than it takes to keep them all in sheets


class DepthPeel(pw.DrawPass):
    """Blend every pixel's fragments in true depth order."""

    name = "depth_peel"
    makes_layers = True

    layers: int | None = Field(
        None, ge=1, examples=[1, 2, 4, 6], description="Blend only the nearest so many. Left out: all."
    )
    method: Literal["auto", "peel", "lists"] = Field(
        "auto", description="'peel' draws once for each layer; 'lists' draws once in all, and needs OpenGL 4.3."
    )

    def render_gl(self, gpu: "pw.GpuDrawing") -> None:
        one_layer = gpu.solid and self.layers is None and not gpu.wants_layers
        if self.method == "auto" and one_layer and OPAQUE_SCENE.choose() == "nearest":
            return gpu.draw(NEAREST, blend="replace", depth="nearest")
        method = self._method(gpu)
        if method == "sheets":
            with contextlib.suppress(TooDeepError, TextureUnitsError):
                return Sheets(gpu, self.layers).render()
        elif method == "lists":
            try:
                return Lists(gpu, self.layers).render()
            except TooDeepError:
                if LENGTH.choose() == "any":  # or else the variant asked for it
                    gpu.note("depth_peel: a pixel has more fragments than this driver's lists take, so 'peel' was used")
        return peel.render(gpu, self.layers)

    def _method(self, gpu: "pw.GpuDrawing") -> str:
        if self.method == "peel":
            return "peel"
        has_lists, sheets = gpu.version >= 430, [] if gpu.wants_layers else ["sheets"]
        if has_lists:
            return METHOD.choose(among=["lists", *sheets])
        if self.method == "lists":
            gpu.note("depth_peel: method 'lists' needs OpenGL 4.3, so 'peel' was used")
            return "peel"
        few = self.layers is not None and self.layers <= FEW_LAYERS
        return METHOD.choose("sheets" if sheets and not few else "peel", among=[*sheets, "peel"])

    def reference(self, stack: pw.Stack) -> pw.Floats:
        nearest = slice(-self.layers if self.layers else 0, None)
        return stack.over(stack.reordered(stack.far_to_near()[:, nearest]))

    def blending(self, meshes: Sequence[pw.Mesh], view: pw.View) -> pw.Blending:
        return pw.Blending(layers=self.layers)

    @pw.Law
    def mesh_order_does_not_matter_where_depths_differ(self, trial: "pw.Trial") -> None:
        height, width = trial.picture.shape[:2]
        # A camera is fitted to a sample of a large scene's vertices, which depends on their order.
        view = trial.scene.view((width, height))
        scene = trial.scene.replace(camera=pw.Camera(view=view.view, projection=view.projection))
        layers = trial.draw(self.replace(layers=None), scene=scene, keep=("layers",)).layers
        apart = np.ones((height, width), bool)
        for nearer, farther in itertools.pairwise(layers):
            # Fragments that tie have one depth, and then order decides.
            apart &= (farther.pixels[..., 3] == 0) | (farther.depth - nearer.depth > 2.0**-21)
        backwards = scene.replace(meshes=scene.meshes[::-1])
        trial.same(trial.draw(self, scene=backwards).pixels, trial.draw(self, scene=scene).pixels, where=apart)
