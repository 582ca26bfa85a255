"""The base of the passes that cut with planes."""

from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field

import passwright as pw

from .plane import Plane


class Cut(pw.SurfacePass):
    """Keeps one side of its planes, and may cap the solids that they pass through."""

    points: ClassVar[tuple[str, ...]] = ("point",)  # the parameters that are places in the world

    cap: pw.Color | None = Field(None, description="Fill the cut through each closed mesh with this colour.")
    cap_tint: float = Field(0, ge=0, le=1, description="How far each cap's colour moves toward its mesh's.")

    def boundary_planes(self) -> Sequence[Plane]:
        """Each with its normal toward what is kept."""
        raise NotImplementedError

    def keeps_any(self) -> bool:
        """Whether it is enough to be in front of one plane, instead of all."""
        return False

    def translated(self, offset: pw.Floats) -> Self:
        return self.replace(**{name: getattr(self, name) + offset for name in self.points})

    def contribute(self, meshes: Sequence[pw.Mesh]) -> Sequence[pw.Mesh]:
        if self.cap is None:
            return ()
        from .caps import make_caps

        planes = self.boundary_planes()
        # A plane borders what is kept only where the others leave the choice to it.
        limits = [plane.opposite() if self.keeps_any() else plane for plane in planes]
        return [
            cap
            for index, plane in enumerate(planes)
            for cap in make_caps(meshes, plane, limits[:index] + limits[index + 1 :], self.cap, self.cap_tint)
        ]
