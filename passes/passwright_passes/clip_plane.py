"""Cutting the scene with one plane."""

from typing import Literal

from pydantic import Field

import passwright as pw

from .cutting.plane import Normal, Plane, Point


class ClipPlane(pw.SurfacePass):
    """Keep what lies on the side that the normal points to, and any face that lies in the plane."""

    name = "clip_plane"
    normal: Normal = Field(description="Points to the side that is kept; of any length but 0.")
    point: Point = Field((0.0, 0.0, 0.0), description="Any point of the plane.")
    mode: Literal["discard", "alpha"] = Field("discard", description="Discard the rest, or zero its alpha.")

    glsl = """
    void apply(inout Fragment f) {
        float slack = dot(f.world_error + abs(point) / 1048576.0, abs(normal));
        if (dot(f.world - point, normal) >= -slack) return;
        if (mode == mode_discard) discard;
        f.color.a = 0.0;
    }"""

    def reference(self, f: pw.Fragments) -> None:
        behind = Plane(self.normal, self.point).behind(f)
        if self.mode == "discard":
            f.discard(behind)
        else:
            f.color[behind, 3] = 0
