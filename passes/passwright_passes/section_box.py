"""Cutting the scene with the six faces of a box."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

import passwright as pw

from .cutting.base import Cut
from .cutting.plane import Plane, Point

AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class SectionBox(Cut):
    """Keep what lies inside a box along the world's axes, or else outside it, and any face that lies in its walls."""

    name = "section_box"
    points = ("low", "high")
    low: Point = Field(description="The corner with the least x, y and z.", examples=[(-1, -1, -1), (0, 0, 0)])
    high: Point = Field(description="The opposite corner.", examples=[(0.125, 0.125, 0.125), (1, 1, 1)])
    keep: Literal["inside", "outside"] = Field("inside", description="Which part stays.")

    glsl = """
    #include "cutting/plane.glsl"

    void apply(inout Fragment f) {
        mat3 kept_side = mat3(keep == keep_inside ? 1.0 : -1.0);
        int walls = 0;
        for (int i = 0; i < 3; i++) {
            walls += int(is_behind(f, kept_side[i], low)) + int(is_behind(f, -kept_side[i], high));
        }
        if (walls >= (keep == keep_inside ? 1 : 6)) discard;
    }"""

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if not np.less(self.low, self.high).all():
            raise pw.PasswrightError(f"high {self.high} must be above low {self.low} along every axis", ("high",))
        return self

    def reference(self, f: pw.Fragments) -> None:
        behind = np.array([wall.behind(f) for wall in self.boundary_planes()])
        f.discard(behind.any(axis=0) if self.keep == "inside" else behind.all(axis=0))

    def boundary_planes(self) -> list[Plane]:
        inward = [wall for axis in AXES for wall in (Plane(self.low, axis), Plane(self.high, axis).opposite())]
        return inward if self.keep == "inside" else [wall.opposite() for wall in inward]

    def keeps_any(self) -> bool:
        return self.keep == "outside"

    @pw.Law
    def every_fragment_is_inside_or_outside(self, trial: "pw.Trial") -> None:
        inside, outside = (self.replace(keep=keep, cap=None) for keep in ("inside", "outside"))
        trial.require(trial.count(inside) + trial.count(outside) >= trial.count())
