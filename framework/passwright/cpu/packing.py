"""A draw's meshes as the rasterizer's arrays. Each part is made when first needed, and kept while it is current."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from passwright_reference.raster.arrays import Bools, Doubles, Records, Singles
from passwright_reference.raster.bands import RULE
from passwright_reference.raster.paint import ALPHA_MODES, MATERIAL, OPAQUE, Palette
from passwright_reference.raster.soup import Attribute, make_attribute, make_soup
from passwright_reference.raster.texture import NO_TEXTURE, TEXTURE, WRAPS, make_atlas

from ..plan.steps import Draw
from ..scene.geometry import Geometry
from ..scene.mesh import Mesh, Sampler

Kept = TypeVar("Kept")

SURELY = 1e-4  # a margin on alpha that rounding in interpolation can't use up
LIKELY_SHADED = 0.25  # of the fragments of a mesh that may hide others


class Recent(Generic[Kept]):
    """What was made from some objects, for as long as each frame that draws uses it."""

    def __init__(self) -> None:
        self._now: dict[Hashable, tuple[object, Kept]] = {}
        self._before: dict[Hashable, tuple[object, Kept]] = {}

    def get(self, sources: Sequence[object], make: Callable[[], Kept]) -> Kept:
        key = tuple(map(id, sources))  # the entry holds the sources, so that their ids aren't reused
        if key not in self._now:
            self._now[key] = self._before.get(key) or (sources, make())
        return self._now[key][1]

    def age(self) -> None:
        if self._now:
            self._now, self._before = {}, self._now


class Shapes:
    """The meshes' geometry, which outlasts changes to their transforms and colours."""

    def __init__(self, geometries: Sequence[Geometry]) -> None:
        self._geometries = geometries
        self._attributes: dict[str, Attribute] = {}
        self.soup = make_soup(geometries)

    def attribute(self, *names: str) -> Attribute:
        """For each mesh, the first of the named arrays that it has."""
        if names[0] not in self._attributes:
            found = ((getattr(geometry, name) for name in names) for geometry in self._geometries)
            arrays = [next((array for array in choices if array is not None), None) for choices in found]
            self._attributes[names[0]] = make_attribute(arrays, self.soup.first_vertex)
        return self._attributes[names[0]]

    @cached_property
    def least_alpha(self) -> Doubles:
        """Of each mesh's vertex colours."""
        distinct = {id(geometry): geometry.colors for geometry in self._geometries}
        least = {key: 1.0 if colors is None else colors[:, 3].min() for key, colors in distinct.items()}
        return np.array([least[id(geometry)] for geometry in self._geometries], np.float64)


class Textures:
    """The levels of some samplers, in one atlas."""

    def __init__(self, chains: Sequence[Sequence[Singles]]) -> None:
        self.atlas = make_atlas(chains)
        self._first = dict(zip(map(id, chains), np.cumsum([0, *map(len, chains)]).tolist(), strict=False))
        self._least = {id(chain): min(float(level[..., 3].min()) for level in chain) for chain in chains}

    def record(self, sampler: Sampler | None) -> tuple[int, ...]:
        if sampler is None:
            return NO_TEXTURE
        height, width, _ = sampler.levels[0].shape
        wrap_u, wrap_v = (WRAPS[wrap] for wrap in sampler.wrap)
        first = self._first[id(sampler.levels)]
        return first, len(sampler.levels), width, height, sampler.filter == "nearest", wrap_u, wrap_v

    def least_alpha(self, sampler: Sampler | None) -> float:
        return 1.0 if sampler is None else self._least[id(sampler.levels)]


class Packed:
    """The meshes of a draw, with their look."""

    def __init__(self, meshes: Sequence[Mesh], samplers: Sequence[Sampler | None], kept: Recent[Any]) -> None:
        self._meshes = meshes
        geometries = [mesh.geometry for mesh in meshes]
        self.shapes: Shapes = kept.get(geometries, lambda: Shapes(geometries))
        self.models: Doubles = np.array([mesh.model for mesh in meshes]).reshape(-1, 4, 4)
        self._rules = np.array([(m.flipped, m.cull == "front", m.cull == "back", False, 1) for m in meshes], RULE)

        textures = _textures(samplers, kept)
        materials = np.array([(*m.color, m.alpha_cutoff, ALPHA_MODES[m.alpha_mode]) for m in meshes], MATERIAL)
        records = np.array([textures.record(sampler) for sampler in samplers], TEXTURE)
        uvs = self.shapes.attribute("uvs") if any(samplers) else self.shapes.attribute("colors")
        self.palette = Palette(materials, records, textures.atlas, self.shapes.attribute("colors"), uvs)

        least = materials["alpha"] * self.shapes.least_alpha * [textures.least_alpha(sampler) for sampler in samplers]
        blends = materials["mode"] == ALPHA_MODES["blend"]
        forced = (materials["mode"] == OPAQUE) | (least >= materials["cutoff"] + SURELY)
        self._least_alpha = np.where(blends, least, forced)
        self._may_be_opaque = ~blends | (materials["alpha"] == 1)
        self._kept = kept

    def rules(self, step: Draw, *, hides: bool, solid: bool) -> Records:
        """How to draw each mesh. `hides` says whether what is behind an opaque fragment can be left out."""
        rules = self._rules.copy()
        if hides:
            changed = step.applies[[surface.affects_coverage for surface in step.surfaces]].any(axis=0)
            rules["deferred"] = (self._least_alpha >= (SURELY if solid else 1)) & ~changed
            rules["load"][solid | self._may_be_opaque] = LIKELY_SHADED
            rules["load"][rules["deferred"]] = 0
        return rules

    @cached_property
    def emission(self) -> Palette:
        meshes, samplers = self._meshes, [mesh.emission_sampler() for mesh in self._meshes]
        textures = _textures(samplers, self._kept)
        return Palette(
            np.array([(*mesh.emission, 0, OPAQUE) for mesh in meshes], MATERIAL),
            np.array([textures.record(sampler) for sampler in samplers], TEXTURE),
            textures.atlas,
            self.palette.colors._replace(present=np.zeros(len(meshes), bool)),
            self.shapes.attribute("emission_uvs", "uvs") if any(samplers) else self.palette.uvs,
        )

    @cached_property
    def normal_matrices(self) -> Doubles:
        """To world space, as (meshes, 4, 4) with no translation."""
        matrices = np.zeros((len(self._meshes), 4, 4))
        matrices[:, :3, :3] = [mesh.normal_matrix for mesh in self._meshes]
        return matrices

    @cached_property
    def lit(self) -> Bools:
        return np.array([mesh.lit for mesh in self._meshes], bool)

    @cached_property
    def world_error(self) -> Singles:
        return np.array([mesh.world_error for mesh in self._meshes], np.float32)


def pack(step: Draw, kept: Recent[Any]) -> Packed:
    """The same object for as long as the step's meshes are the same."""
    packed: Packed = kept.get((step.meshes, step.samplers), lambda: Packed(step.meshes, step.samplers, kept))
    return packed


def _textures(samplers: Sequence[Sampler | None], kept: Recent[Any]) -> Textures:
    chains = list({id(sampler.levels): sampler.levels for sampler in samplers if sampler}.values())
    textures: Textures = kept.get((Textures, *chains), lambda: Textures(chains))
    return textures
