"""Cutting the scene with one plane."""

from typing import Literal, Self

import numpy as np
from pydantic import Field

import passwright as pw

from .cutting.base import Cut
from .cutting.plane import Normal, Plane, Point


class ClipPlane(Cut):
    """Keep what lies on the side that the normal points to, and any face that lies in the plane."""

    name = "clip_plane"
    reveals_clear = False
    normal: Normal = Field(description="Points to the side that is kept; of any length but 0.")
    point: Point = Field((0.0, 0.0, 0.0), description="Any point of the plane.")
    mode: Literal["discard", "alpha"] = Field("discard", description="Discard the rest, or zero its alpha.")

    glsl = """
    #include "cutting/plane.glsl"

    void apply(inout Fragment f) {
        if (!is_behind(f, normal, point)) return;
        if (mode == mode_discard) discard;
        f.color.a = 0.0;
    }"""

    def reference(self, f: pw.Fragments) -> None:
        behind = Plane(self.point, self.normal).behind(f)
        if self.mode == "discard":
            f.discard(behind)
        else:
            f.color[behind, 3] = 0

    def boundary_planes(self) -> list[Plane]:
        return [Plane(self.point, self.normal)]

    def translated(self, offset: pw.Floats) -> Self:
        # The point may be anywhere in the plane, and the one nearest the new origin rounds least.
        normal = np.array(self.normal)
        return self.replace(point=normal * ((self.point + offset) @ normal / (normal @ normal)))

    @pw.Law
    def opposite_planes_partition_the_fragments_off_the_plane(self, trial: "pw.Trial") -> None:
        def kept(gap: float) -> pw.Floats:
            sides = np.outer([1, -1], self.normal) / np.linalg.norm(self.normal)
            halves = (self.replace(normal=side, point=self.point + gap * side, cap=None, meshes=None) for side in sides)
            return np.asarray(sum(map(trial.count, halves)))

        # What lies in the plane is on both sides, so none is lost; with the planes apart, none is counted twice.
        whole, gap = trial.count(), np.abs([self.point, *trial.scene.meshes.corners]).max() / 20
        trial.require((kept(0) >= whole) & (kept(gap) <= whole))
