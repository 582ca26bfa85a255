"""Taking a wedge or a corner out of the scene."""

from itertools import combinations
from typing import Self

import numpy as np
from pydantic import Field, model_validator

import passwright as pw

from .cutting.base import Cut
from .cutting.plane import Normal, Plane, Point


class CornerCut(Cut):
    """Remove only what lies behind all of several planes through one point."""

    name = "corner_cut"
    reveals_clear = False
    normals: list[Normal] = Field(
        [(-1.0, 0.0, 0.0), (0.0, -1.0, 0.0), (0.0, 0.0, -1.0)],
        min_length=1,
        max_length=8,
        description="As for clip_plane, each points to the side that is kept.",
    )
    point: Point = Field((0.0, 0.0, 0.0), description="Where the planes meet.")

    glsl = """
    #include "cutting/plane.glsl"

    void apply(inout Fragment f) {
        for (int i = 0; i < normals_count; i++) {
            if (!is_behind(f, normals[i], point)) return;
        }
        discard;
    }"""

    @model_validator(mode="after")
    def _planes_differ(self) -> Self:
        for a, b in combinations(self.normals, 2):
            if np.linalg.norm(np.cross(a, b)) <= 1e-9 * abs(np.dot(a, b)):
                raise pw.PasswrightError(f"the normals {a} and {b} are parallel, so they make no corner", ("normals",))
        return self

    def reference(self, f: pw.Fragments) -> None:
        f.discard(np.all([plane.behind(f) for plane in self.boundary_planes()], axis=0))

    def boundary_planes(self) -> list[Plane]:
        return [Plane(self.point, normal) for normal in self.normals]

    def keeps_any(self) -> bool:
        return True

    @pw.Law
    def it_keeps_all_that_one_of_its_planes_keeps(self, trial: "pw.Trial") -> None:
        # The plane is moved into its kept side, since two shaders may round a fragment on it either way.
        normal = np.divide(self.normals[-1], np.linalg.norm(self.normals[-1]))
        gap = np.abs([self.point, *trial.scene.meshes.corners]).max() / 20
        one = self.replace(normals=[normal], point=self.point + gap * normal, cap=None)
        trial.require(trial.count(self.replace(cap=None)) >= trial.count(one))
