"""Exact order-independent transparency."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

import passwright as pw


class DepthPeel(pw.DrawPass):
    """Blend every pixel's fragments in true depth order."""

    name = "depth_peel"
    makes_layers = True

    layers: int | None = Field(None, ge=1, description="Blend only the nearest so many. Left out: all.")
    method: Literal["auto", "peel", "lists"] = Field(
        "auto", description="'peel' draws once for each layer; 'lists' draws once in all, and needs OpenGL 4.3."
    )

    def reference(self, stack: pw.Stack) -> pw.Floats:
        nearest = slice(-self.layers if self.layers else 0, None)
        return stack.over(stack.reordered(stack.far_to_near()[:, nearest]))

    def blending(self, meshes: Sequence[pw.Mesh], view: pw.View) -> pw.Blending:
        return pw.Blending(layers=self.layers)
