"""Passes that decide what a fragment is."""

from collections.abc import Sequence
from typing import Any, ClassVar

from ..core.types import Vec3
from ..scene.mesh import Mesh
from .base import DrawNames, MeshNames, Pass
from .fragments import Fragments
from .scope import DrawScope


class SurfacePass(Pass):
    """Changes or discards the fragments of every later draw pass.

    GLSL: `void apply(inout Fragment f)`. Reference: `def reference(self, f: Fragments) -> None`.
    """

    kind = "surface"
    wiring = Pass.wiring | {"meshes", "draws"}

    #: Whether the pass may discard or change alpha. If none does, the CPU shades only what shows.
    affects_coverage: ClassVar[bool] = True
    #: Whether it does nothing but discard below `alpha_cutoff()`. The CPU then does so as it rasterizes.
    only_cuts: ClassVar[bool] = False
    #: Whether it may give alpha to a fragment that had none. If no pass does, clear meshes are not framed.
    reveals_clear: ClassVar[bool] = True
    #: Whether it may discard a fragment, or take all of its alpha. If not, a draw of depth alone may leave it out.
    hides: ClassVar[bool] = True
    #: Whether it chooses the colour to be lit. A setting that adds it to a default pipeline then puts it first.
    precedes_lighting: ClassVar[bool] = False

    meshes: MeshNames = None
    draws: DrawNames = None

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        if vars(cls).keys() & {"reference", "reference_glsl", "glsl"}:  # a base class's claims needn't hold for these
            for claim in {"affects_coverage", "only_cuts", "reveals_clear", "hides", "render_cpu"} - vars(cls).keys():
                setattr(cls, claim, getattr(SurfacePass, claim))

    @property
    def may_reveal(self) -> bool:
        return self.affects_coverage and self.reveals_clear

    @property
    def may_hide(self) -> bool:
        return self.affects_coverage and self.hides

    def selects(self, mesh: Mesh) -> bool:
        """Whether its `meshes` include this one."""
        return self.meshes is None or any(map(mesh.is_named, self.meshes))

    def annotate(self, meshes: Sequence[Mesh], draw: DrawScope) -> Sequence[Mesh]:
        """Like `contribute`, but `meshes` have all that any pass contributed, and are in the scene's own world.

        A pass that overrides it shades only the meshes that it returns. Other passes apply to them by their names.
        """
        return ()

    def affects(self, mesh: Mesh) -> bool:
        """False to leave alone one of the meshes that `meshes` selects, such as one that lacks an attribute."""
        return True

    def spare_margins(self) -> tuple[float, float, float, float]:
        """What a fitted camera leaves free for a legend, in shorter sides of the frame: left, bottom, right and top."""
        return 0.0, 0.0, 0.0, 0.0

    def ground_lights(self) -> Sequence[tuple[Vec3, str]]:
        """The lights whose shadows on a ground a fitted camera also frames, over all of this pass's key frames.

        Each is the direction toward it, with "world" or "view" for its space; or a lamp's place, with "position".
        """
        return ()

    def alpha_cutoff(self) -> float | None:
        """The alpha below which this pass discards, if it has one. Mip levels keep their coverage under it."""
        return None

    def notes_on(self, meshes: Sequence[Mesh]) -> Sequence[str]:
        """Lines for `frame.notes` about what this pass does to `meshes`, the ones that it applies to."""
        return ()

    def leaves_any(self, mesh: Mesh, together: Sequence["SurfacePass"]) -> bool:
        """False if nothing of `mesh` is left by the passes that apply to it `together`, of which this is one."""
        return True

    def render_cpu(self, f: Fragments) -> None:
        """A faster way than the reference, held to the same ranges as the GPU.

        Its arrays are float32, and each component of a vector, such as `f.color[:, 0]`, is contiguous.
        """
        return self.reference(f)  # type: ignore[attr-defined, no-any-return]
