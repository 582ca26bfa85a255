"""Feature edges and wireframes, as real lines."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import Field

import passwright as pw

from ..cutting.base import Cut
from . import lines, plain
from .features import Chosen, Wanted, chosen_edges
from .lines import EdgeLines
from .rims import rim_segments


class Edges(pw.SurfacePass):
    """Add lines along creases, boundaries, silhouettes and the rims of cuts, or along every edge."""

    name = "edges"
    affects_coverage = False

    color: pw.Color = Field((0, 0, 0, 1), description="Of the lines, which are unlit.")
    width: float = Field(1.5, gt=0, le=64, examples=[1, 2, 4], description="Of the lines, in output pixels.")
    angle: float = Field(40, ge=0, le=180, description="Faces whose normals differ by more degrees make a crease.")
    creases: bool = Field(True, description="Draw creases, and edges that have more than two faces.")
    boundaries: bool = Field(True, description="Draw edges that have one face.")
    silhouettes: bool = Field(True, description="Draw where a surface turns away from the camera.")
    rims: bool = Field(True, description="Draw where a cut meets a mesh, and where two caps meet.")
    wireframe: bool = Field(False, description="Draw every edge of every triangle.")

    # It runs on the lines alone, and undoes what earlier passes did to their colour.
    glsl = "void apply(inout Fragment f) { f.color.rgb = color.rgb; }"

    def reference(self, f: pw.Fragments) -> None:
        f.color[:, :3] = self.color[:3]

    @property
    def may_reveal(self) -> bool:
        """A clear mesh shows by its lines."""
        return True

    def translated(self, offset: pw.Floats) -> Self:
        return self

    def annotate(self, meshes: Sequence[pw.Mesh], draw: pw.DrawScope) -> Sequence[pw.Mesh]:
        solid = [mesh for mesh in meshes if len(mesh.geometry.triangles)]
        # Such as `holes`, which must cut the lines as it does their surface.
        reads_uvs = any(each.affects_coverage and "uv" in each.source().mentions for each in draw.surfaces)
        chosen = self._chosen([mesh for mesh in solid if not _is_cap(mesh)], draw)
        return [made for mesh in solid for made in self._lines(mesh, chosen.get(id(mesh)), draw, reads_uvs)]

    def _chosen(self, meshes: Sequence[pw.Mesh], draw: pw.DrawScope) -> dict[int, Chosen]:
        """By each mesh's id."""
        if not meshes or not (self.creases or self.boundaries or self.silhouettes or self.wireframe):
            return {}
        view = draw.view if self.silhouettes and not self.wireframe else None
        wanted = Wanted(self.angle if self.creases else None, view, self.boundaries, self.wireframe)
        return dict(zip(map(id, meshes), chosen_edges(meshes, wanted), strict=True))

    def _lines(self, mesh: pw.Mesh, chosen: Chosen | None, draw: pw.DrawScope, reads_uvs: bool) -> Iterator[pw.Mesh]:
        geometry = mesh.geometry
        with_uvs = reads_uvs and geometry.uvs is not None
        if chosen and len(chosen.whole) + len(chosen.cut):
            yield EdgeLines.on(mesh, lines.of_edges(geometry, chosen, with_uvs=with_uvs), self.color, self.width)
        cuts = [each for each in draw.surfaces if isinstance(each, Cut) and each.selects(mesh)]
        if self.rims and cuts:
            rows = np.c_[geometry.positions, geometry.uvs] if with_uvs else geometry.positions
            if len(segments := rim_segments(mesh, rows, cuts, is_cap=_is_cap(mesh))):
                leeway = float((mesh.world_error - mesh.placement_error).max())
                yield EdgeLines.on(mesh, lines.of_segments(geometry, segments), self.color, self.width, leeway)

    @pw.Law
    def it_finds_the_edges_that_a_plain_search_does(self, trial: "pw.Trial") -> None:
        first = trial.scene.meshes[0]
        vase = pw.Mesh(plain.vase(), rotate=first.rotate, scale=(1, -0.6, 1.5), translate=(0.1, 0.2, -0.3))
        view = trial.scene.view(trial.picture.shape[1::-1])
        added = self.annotate([vase], pw.DrawScope((), lambda: view))
        drawn = [frozenset(map(tuple, ends)) for ends in _segments(added).tolist()]
        assert len(set(drawn)) == len(drawn), "an edge is drawn twice"
        for edge, kinds in plain.kinds_of_edges(vase, self.angle, view).items():
            asked = [value for kind, value in kinds.items() if getattr(self, kind)]
            assert (edge in drawn) == any(asked) or (None in asked and not any(asked)), f"{sorted(edge)} is {kinds}"

    @pw.Law
    def a_corner_cut_from_a_box_has_nine_rims(self, trial: "pw.Trial") -> None:
        box, point = pw.Mesh(pw.shapes.box()), np.array([0.1, 0.2, -0.1])
        cut = pw.make_pass("corner_cut", point=point, cap=self.color)
        rims = self.replace(creases=False, boundaries=False, silhouettes=False, wireframe=False, rims=True)
        added = rims.annotate([box, *cut.contribute([box])], pw.DrawScope((cut,), lambda: None))
        sides = np.ptp(_segments(added), axis=1).sum(axis=0)
        assert np.allclose(sides, 3 * (0.5 - point), atol=1e-3), f"along the axes they come to {sides}"


def _is_cap(mesh: pw.Mesh) -> bool:
    """A cap's border is its solid's rim."""
    return getattr(mesh, "overhang", None) is not None


def _segments(meshes: Sequence[pw.Mesh]) -> pw.Floats:
    return np.concatenate([np.zeros((0, 2, 3)), *(mesh.geometry.positions[mesh.geometry.lines] for mesh in meshes)])
