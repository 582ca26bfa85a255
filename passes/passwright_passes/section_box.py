"""Cutting the scene with the six faces of a box."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

import passwright as pw

from .cutting.base import Cut
from .cutting.extent import bounds
from .cutting.plane import Plane, Point

AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class SectionBox(Cut):
    """Keep what lies inside a box along the world's axes, or else outside it, and any face that lies in its walls."""

    name = "section_box"
    reveals_clear = False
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

    @classmethod
    def defaults_for(cls, meshes: Sequence[pw.Mesh], given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A box with a corner at the model's centre, which opens the model toward +x, +y and +z."""
        if {"low", "high"} <= given.keys():
            return {}
        least, most = bounds(meshes)
        size, centre = most - least, (least + most) / 2
        margin = float(size.max()) or 1.0
        low, high = least - margin, most + margin
        if given.keys() & {"low", "high"}:  # the other corner is out of the way
            with suppress(TypeError, ValueError):  # validation says what is wrong with it
                low = np.minimum(low, np.array(given.get("high", high), float) - margin)
                high = np.maximum(high, np.array(given.get("low", low), float) + margin)
            return {"low": low.tolist(), "high": high.tolist()}
        # An eighth of the model's box may be empty, as for an L; a half never is.
        keep: Literal["inside", "outside"] = "outside" if given.get("keep") == "outside" else "inside"
        for halved in size > size.max() / 1024, np.arange(3) == size.argmax():
            corners = (
                (np.where(halved, centre, low), high) if keep == "outside" else (low, np.where(halved, centre, high))
            )
            box = {"low": corners[0].tolist(), "high": corners[1].tolist()}
            if not SectionBox(keep=keep, **box).notes_on(meshes):
                break
        return box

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
