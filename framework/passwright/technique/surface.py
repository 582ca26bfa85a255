"""Passes that decide what a fragment is."""

from typing import ClassVar

from .base import MeshNames, Pass


class SurfacePass(Pass):
    """Changes or discards the fragments of every later draw pass.

    GLSL: `void apply(inout Fragment f)`. Reference: `def reference(self, f: Fragments) -> None`.
    """

    kind = "surface"
    wiring = Pass.wiring | {"meshes"}

    #: Whether the pass may discard or change alpha. If none does, the CPU shades only what shows.
    affects_coverage: ClassVar[bool] = True

    meshes: MeshNames = None

    def alpha_cutoff(self) -> float | None:
        """The alpha below which this pass discards, if it has one. Mip levels keep their coverage under it."""
        return None
