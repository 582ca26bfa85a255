"""Doors and windows, cut by UV."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

import passwright as pw


def _low_corner_first(rect: pw.Vec4) -> pw.Vec4:
    u0, v0, u1, v1 = np.clip(rect, -1e30, 1e30).tolist()  # float32 must hold it
    return min(u0, u1), min(v0, v1), max(u0, u1), max(v0, v1)


class Holes(pw.SurfacePass):
    """Discard where the mesh's UV is strictly inside any rectangle."""

    name = "holes"
    reveals_clear = False
    rects: list[Annotated[pw.Vec4, AfterValidator(_low_corner_first)]] = Field(
        [],
        max_length=512,
        description="Each is [u0, v0, u1, v1]: two opposite corners.",
        examples=[[(0, 0, 1, 1)], [(0.25, 0.25, 0.75, 0.75)]],
    )

    glsl = """
    void apply(inout Fragment f) {
        for (int i = 0; i < rects_count; i++) {
            vec4 rect = rects[i];
            if (f.uv.x > rect.x && f.uv.x < rect.z && f.uv.y > rect.y && f.uv.y < rect.w) discard;
        }
    }"""

    def reference(self, f: pw.Fragments) -> None:
        u, v = np.ascontiguousarray(f.uv.T)
        rects = np.array(self.rects, u.dtype).reshape(-1, 4)
        # A batch is a thin band of the picture, so most rectangles miss it altogether.
        misses = (rects[:, :2] >= (u.max(), v.max())) | (rects[:, 2:] <= (u.min(), v.min()))
        inside = np.zeros(len(f), bool)
        for u0, v0, u1, v1 in rects[~misses.any(axis=1)]:
            inside |= (u > u0) & (u < u1) & (v > v0) & (v < v1)
        f.discard(inside)

    @pw.Law
    def the_order_of_the_rectangles_does_not_matter(self, trial: "pw.Trial") -> None:
        trial.require(trial.count(self) == trial.count(self.replace(rects=self.rects[::-1])))
