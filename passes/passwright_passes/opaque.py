"""The depth-buffered draw."""

from collections.abc import Sequence

import numpy as np

import passwright as pw


class Opaque(pw.DrawPass):
    """Draw the nearest fragment of each pixel, with its straight colour and alpha 1."""

    name = "opaque"
    writes_depth = True
    blend = "replace"

    glsl = "vec4 apply(Fragment f) { return vec4(f.color.rgb, 1.0); }"

    def reference(self, stack: pw.Stack) -> pw.Floats:
        nearest = stack.reordered(stack.far_to_near())[:, -1]
        return np.concatenate([nearest[:, :3], np.ones_like(nearest[:, 3:])], axis=1)

    def blending(self, meshes: Sequence[pw.Mesh], view: pw.View) -> pw.Blending:
        return pw.Blending(solid=True)
