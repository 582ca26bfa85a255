"""A draw's meshes as the rasterizer's arrays. Each part is made when first needed, and kept while it is current."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from passwright_reference.raster.arrays import Bools, Doubles, Ints, Records, Singles
from passwright_reference.raster.cull import CULL, DEFERRED, LOAD
from passwright_reference.raster.depth import Slabs, measure_faces
from passwright_reference.raster.shade import ALPHA_MODES, BLEND, MATERIAL, OPAQUE, MaterialTable
from passwright_reference.raster.strokes.project import STYLE
from passwright_reference.raster.texture import NO_TEXTURE, TEXTURE, WRAPS, Chain, make_atlas
from passwright_reference.raster.triangle_list import (
    PER_CORNER,
    PER_FACE,
    PER_VERTEX,
    MeshArrays,
    join_arrays,
    make_triangle_list,
)

from ...core.caches import RecentCache
from ...core.types import Size
from ...graph.steps import Draw
from ...scene.arrays import DeviceArray
from ...scene.camera import THICKNESS, WIDEST_MARGIN, WIDEST_REACH, View
from ...scene.geometry import Geometry
from ...scene.material import MaterialTexture
from ...scene.sampler import Sampler
from ...scene.strokes import is_curved, links_of, radius_of, reach_of, shape_of

RATES = {"vertex": PER_VERTEX, "face": PER_FACE, "corner": PER_CORNER}
SURELY = 1e-4  # a margin on alpha that rounding in interpolation can't use up
MOST_VALUES = 128  # kept for one draw: an animated parameter may ask for a new attribute in each frame
LIKELY_STORED = 5  # per cent of the fragments of a mesh that may hide others
_EMPTY = Geometry(np.zeros((0, 3)))


class _Listed(NamedTuple):
    local: Singles
    triangles: Ints


class Shapes:
    """The meshes' geometry, which outlasts changes to their transforms and colours.

    It has either the triangles or the `strokes`, whose rows of three vertices repeat their last. The rest are empty.
    """

    def __init__(self, geometries: Sequence[Geometry], strokes: bool) -> None:
        self._held = geometries  # so that no others get their ids
        self._geometries = [each if (len(each.triangles) == 0) == strokes else _EMPTY for each in geometries]
        self._joined: dict[Hashable, MeshArrays] = {}
        self.triangle_list = make_triangle_list([_Listed(each.local, each.primitives) for each in self._geometries])

    @cached_property
    def links(self) -> Ints:
        return np.concatenate([_EMPTY.lines, *(links_of(each) for each in self._geometries if len(each.lines))])

    def array(self, key: str) -> MeshArrays:
        """Each geometry's array of that name."""
        if key not in self._joined:
            self._joined[key] = self.joined([geometry.device_array(key) for geometry in self._geometries])
        return self._joined[key]

    def joined(self, arrays: Sequence[DeviceArray | None]) -> MeshArrays:
        """One array or none of each geometry."""
        arrays = [None if each is _EMPTY else array for each, array in zip(self._geometries, arrays, strict=True)]
        if (key := tuple(array and array.key for array in arrays)) not in self._joined:
            rows, rates = [array and array.rows for array in arrays], [RATES[a.rate] if a else 0 for a in arrays]
            firsts = self.triangle_list.first_vertex, self.triangle_list.first_triangle
            self._joined[key] = join_arrays(rows, *firsts, rates)
        return self._joined[key]

    @cached_property
    def least_alpha(self) -> Doubles:
        """Of each mesh's vertex colours."""
        distinct = {id(geometry): geometry.colors for geometry in self._geometries}
        least = {key: 1.0 if colors is None else colors[:, 3].min() for key, colors in distinct.items()}
        return np.array([least[id(geometry)] for geometry in self._geometries], np.float64)


class TextureAtlas:
    """The levels of some samplers, in one atlas."""

    def __init__(self, samplers: Sequence[Sampler]) -> None:
        self._samplers = samplers  # so that no other levels get their ids
        chains = [Chain(levels.sizes, levels.write, WRAPS[u], WRAPS[v]) for levels, _, (u, v), _ in samplers]
        self.atlas, views = make_atlas(chains)
        self._levels = {id(sampler.levels): levels for sampler, levels in zip(samplers, views, strict=True)}
        firsts = np.cumsum([0, *(len(sampler.levels) for sampler in samplers)]).tolist()
        self._first = dict(zip(map(_identity, samplers), firsts, strict=False))
        self._least: dict[int, float] = {}

    def records(self, samplers: Sequence[Sampler | None]) -> Records:
        return np.array([self._record(sampler) for sampler in samplers], TEXTURE)

    def _record(self, sampler: Sampler | None) -> tuple[int, ...]:
        if sampler is None:
            return NO_TEXTURE
        width, height = sampler.levels.sizes[0]
        wrap_u, wrap_v = (WRAPS[wrap] for wrap in sampler.wrap)
        first = self._first[_identity(sampler)]
        return first, len(sampler.levels), width, height, sampler.magnifies_nearest, wrap_u, wrap_v

    def least_alpha(self, sampler: Sampler | None) -> float:
        if sampler is None:
            return 1.0
        if (key := id(sampler.levels)) not in self._least:
            self._least[key] = min(float(level[..., 3].min()) for level in self._levels[key])
        return self._least[key]


class Packed:
    """The meshes of a draw, with their look."""

    def __init__(self, step: Draw, parts: "Parts", *, plain: bool) -> None:
        meshes, samplers, self.meshes = step.meshes, step.samplers, step.meshes
        cuts = _cuts(step, plain=plain)
        self.to_run: Bools = ~cuts  # the surface passes that the rasterizer's own alpha test doesn't stand in for
        self.applies: Bools = step.applies[self.to_run]
        geometries, self._first_stroke = [mesh.geometry for mesh in meshes], step.first_stroke
        self.shapes = parts.shapes(geometries, strokes=False)
        self.stroke_shapes = parts.shapes(geometries, strokes=True) if step.has_strokes else None
        self._styles: dict[int, Records] = {}
        self.models: Doubles = np.array([mesh.model for mesh in meshes], np.float64).reshape(-1, 4, 4)
        self.centred_meshes = step.centred_meshes
        self._rules = np.array([(m.flipped, CULL[m.cull], 0, 100) for m in meshes], np.int32).reshape(-1, 4)

        textures = self._textures = parts.textures(samplers)  # held, for later frames to find
        materials = _materials(step, cuts)
        blends, records = materials["mode"] == BLEND, textures.records(samplers)

        def table(shapes: Shapes) -> MaterialTable:
            colors = shapes.array("colors")
            uvs = shapes.array("uvs") if any(samplers) else colors  # unread, so not worth packing
            needs_finish = bool(((colors.rate > 0) | ~blends | (materials["least"] > 0)).any())
            return MaterialTable(materials, records, textures.atlas, uvs, colors, needs_finish, True)

        self.materials = table(self.shapes)
        factors = self.shapes.least_alpha * [textures.least_alpha(sampler) for sampler in samplers]
        if self.stroke_shapes:
            self.stroke_materials = table(self.stroke_shapes)
            factors *= self.stroke_shapes.least_alpha
        affecting = np.array([surface.affects_coverage for surface in step.surfaces], bool) & self.to_run
        self._least_alpha = np.where(step.applies[affecting].any(axis=0), 0, _least_alpha(materials, factors))
        self._may_be_opaque = ~blends | (materials["alpha"] == 1)
        self._hiding_rules: dict[bool, tuple[Ints, bool]] = {}
        self.parts = parts
        #: Each `PackedValue`, once some pass has read it.
        self.values = RecentCache(size=MOST_VALUES)
        entries = (entry for mesh in meshes[: step.first_stroke] for entry in mesh.material.items())
        self.maps = {name for name, value in entries if isinstance(value, MaterialTexture)}  # of triangles

    def rules(self, *, hides: bool, solid: bool) -> tuple[Ints, bool]:
        """How to draw each mesh, and whether any that isn't deferred may hide others.

        `hides` says whether what is behind an opaque fragment can be left out.
        """
        if not hides:
            return self._rules, False
        if solid not in self._hiding_rules:
            rules, may_hide = self._rules.copy(), solid | self._may_be_opaque
            deferred = self._least_alpha >= (SURELY if solid else 1)
            rules[may_hide, LOAD] = LIKELY_STORED
            rules[deferred, DEFERRED], rules[deferred, LOAD] = 1, 0
            self._hiding_rules[solid] = rules, bool((may_hide & ~deferred).any())
        return self._hiding_rules[solid]

    def styles(self, scale: int) -> Records:
        """A STYLE for each mesh, with `scale` samples across a pixel. None is deferred yet."""
        if scale not in self._styles:
            styles, strokes = np.zeros(len(self.meshes), STYLE), self.meshes[self._first_stroke :]
            links = np.cumsum([0, *(len(mesh.geometry.lines) for mesh in strokes)]).tolist()
            styles[self._first_stroke :] = [
                (radius_of(mesh, scale), reach_of(mesh), link, shape_of(mesh), 0)
                for mesh, link in zip(strokes, links, strict=False)
            ]
            self._styles[scale] = styles
        return self._styles[scale]

    @cached_property
    def curved(self) -> Bools:
        return np.array([is_curved(mesh.geometry) for mesh in self.meshes[: self._first_stroke]], bool)

    @cached_property
    def normal_matrices(self) -> Doubles:
        """To world space, as (meshes, 4, 4) with no translation."""
        matrices = np.zeros((len(self.meshes), 4, 4))
        matrices[:, :3, :3] = [mesh.normal_matrix for mesh in self.meshes]
        return matrices

    @cached_property
    def flipped(self) -> Bools:
        return np.array([mesh.flipped for mesh in self.meshes], bool)

    @cached_property
    def lit(self) -> Bools:
        return np.array([mesh.lit for mesh in self.meshes], bool)

    @cached_property
    def all_lit(self) -> bool:
        return bool(self.lit.all())

    @cached_property
    def world_models(self) -> Doubles:
        """To `f.world`, as the rasterizer measures it."""
        return np.array([mesh.model for mesh in self.centred_meshes], np.float64).reshape(-1, 4, 4)

    @cached_property
    def world_error(self) -> Singles:
        """For each triangle, as (3, triangles)."""
        errors = [mesh.error_within(mesh.geometry.triangle_reach()).T for mesh in self.centred_meshes]
        return np.ascontiguousarray(np.concatenate(errors, axis=1), np.float32)

    def slabs(self, view: View, size: Size) -> Slabs:
        """The triangles' thickness, for a draw of `size` samples."""
        per_unit, (base, growth) = 1 / (view.far - view.near), view.reach
        shares = THICKNESS, WIDEST_MARGIN, WIDEST_REACH
        return Slabs(self._faces, per_unit, base * per_unit, growth * per_unit, view.magnification(size), *shares)

    @cached_property
    def _faces(self) -> Singles:
        rounding = np.array([mesh.rounding for mesh in self.meshes], np.float64).reshape(-1, 3)
        return measure_faces(self.shapes.triangle_list, self.models, rounding / THICKNESS)


class Parts:
    """Finds the shapes and textures that some Packed still holds, so that a moved mesh costs no copying."""

    def __init__(self) -> None:
        self._shapes: WeakValueDictionary[Hashable, Shapes] = WeakValueDictionary()
        self._textures: WeakValueDictionary[Hashable, TextureAtlas] = WeakValueDictionary()

    def shapes(self, geometries: Sequence[Geometry], *, strokes: bool) -> Shapes:
        key = strokes, *map(id, geometries)
        return self._shapes.get(key) or self._shapes.setdefault(key, Shapes(geometries, strokes))

    def textures(self, samplers: Sequence[Sampler | None]) -> TextureAtlas:
        distinct = {_identity(sampler): sampler for sampler in samplers if sampler}
        key = frozenset(distinct)
        return self._textures.get(key) or self._textures.setdefault(key, TextureAtlas(list(distinct.values())))


class Packer:
    """Gives the same Packed for as long as a draw's meshes and their surface passes are the same."""

    def __init__(self) -> None:
        self.recent = RecentCache(frames=2)  # so that two scenes can take turns
        self._parts = Parts()

    def pack(self, step: Draw, *, plain: bool) -> Packed:
        cutoffs = ((type(surface), surface.alpha_cutoff()) for surface in step.surfaces)
        key = tuple(map(id, step.centred_meshes)), step.applies.tobytes(), *cutoffs
        return self.recent.get(key, step, lambda: Packed(step, self._parts, plain=plain))


def _cuts(step: Draw, *, plain: bool) -> Bools:
    """Which surface passes can be done by making the fragments that they would discard clear from the start."""
    alone = all(surface.only_cuts or not surface.affects_coverage for surface in step.surfaces)
    return np.array([surface.only_cuts and alone and not plain for surface in step.surfaces], bool)


def _materials(step: Draw, cuts: Bools) -> Records:
    materials = np.array([(*m.color, m.alpha_cutoff, ALPHA_MODES[m.alpha_mode], 0) for m in step.meshes], MATERIAL)
    for surface, row in compress(zip(step.surfaces, step.applies, strict=True), cuts):
        np.maximum(materials["least"], (surface.alpha_cutoff() or 0.0) * row, out=materials["least"])
    return materials


def _least_alpha(materials: Records, factors: Doubles) -> Doubles:
    """The least alpha of each mesh's fragments, from the least that its vertices and texture multiply it by."""
    least = materials["alpha"] * factors
    made_opaque = (materials["mode"] == OPAQUE) | (least >= materials["cutoff"] + SURELY)
    least = np.where(materials["mode"] == BLEND, least, made_opaque)
    return np.where((least == 1) | (least >= materials["least"] + SURELY), least, 0) * (materials["least"] <= 1)


def _identity(sampler: Sampler) -> Hashable:
    return id(sampler.levels), sampler.wrap
