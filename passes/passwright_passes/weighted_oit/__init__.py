"""Weighted blended order-independent transparency, after McGuire and Bavoil."""

from pathlib import Path

import numpy as np
from pydantic import Field

import passwright as pw

ADD_COLOR_MULTIPLY_ALPHA = ("one", "one", "zero", "one_minus_src_alpha")


class WeightedOit(pw.DrawPass):
    """Approximate transparency in one draw: coverage is exact, and colour is a mean that favours near fragments."""

    name = "weighted_oit"

    falloff: float = Field(6, ge=0, le=16, description="How many times a weight halves from the near plane to the far.")

    glsl = Path("accumulate.glsl")

    def render_gl(self, gpu: "pw.GpuDrawing") -> None:
        colors, weights = gpu.target(clear=(0, 0, 0, 1)), gpu.target(components=1, clear=0)
        gpu.draw(into=(colors, weights), blend=ADD_COLOR_MULTIPLY_ALPHA, near=gpu.view.near, far=gpu.view.far)
        gpu.run(Path("average.glsl"), gpu.frame, blend="over", colors=colors, weights=weights)

    def reference(self, stack: pw.Stack) -> pw.Floats:
        rgb, alpha = stack.color[..., :3], stack.color[..., 3:]
        way = (stack.distance - stack.view.near) / (stack.view.far - stack.view.near)
        weight = alpha * 0.5 ** (self.falloff * way[..., None])
        mean = (rgb * weight).sum(axis=1) / np.maximum(weight.sum(axis=1), 1e-30)
        coverage = 1 - (1 - alpha).prod(axis=1)
        return stack.over(np.concatenate([mean, coverage], axis=1)[:, None].astype(rgb.dtype))
