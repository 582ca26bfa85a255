"""Transparency by drawing whole meshes in order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import passwright as pw


class Sorted(pw.DrawPass):
    """Blend whole meshes from farthest to nearest, by the centres of their bounding boxes."""

    name = "sorted"

    glsl = "vec4 apply(Fragment f) { return vec4(f.color.rgb * f.color.a, f.color.a); }"

    def render_gl(self, gpu: "pw.GpuDrawing") -> None:
        gpu.draw(order=gpu.far_to_near())

    def reference(self, stack: pw.Stack) -> pw.Floats:
        turn = np.argsort(far_to_near(stack.meshes, stack.view))
        return stack.over(stack.reordered(np.argsort(turn[stack.mesh], axis=1, kind="stable")))

    def blending(self, meshes: Sequence[pw.Mesh], view: pw.View) -> pw.Blending:
        return pw.Blending(order=far_to_near(meshes, view))


def far_to_near(meshes: Sequence[pw.Mesh], view: pw.View) -> NDArray[np.intp]:
    """The meshes' indices. Of two at one depth, the later stays later, and so lies on top."""
    centres = np.array([mesh.centre for mesh in meshes]).reshape(-1, 3)
    return np.argsort((centres * view.view[2, :3]).sum(axis=1), kind="stable")
