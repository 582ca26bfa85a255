"""A draw's meshes, grouped into as few draw calls as keep their order."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from passwright_reference.strokes import OPAQUE_SUPPORT

from ...core.errors import PasswrightError
from ...core.types import Floats, Ints
from ...core.variants import Variants
from ...graph.steps import Draw
from ...pass_api.base import Pass, attributes_of
from ...pass_api.fields import MESH_FIELDS, MeshInput
from ...pass_api.glsl.assembly import OWN, Defines, surface_prefix
from ...scene.geometry import Geometry
from ...scene.mesh import Mesh
from ...scene.sampler import MeshValue
from ...scene.strokes import is_curved, shape_of
from .feeds import SLOTS, Feed, PackedVector, Stream, lay_out
from .mesh_table import MeshTable
from .resources import Resources
from .strokes import STROKE_CONSTANTS, SomePoints, StrokeTable, stroke_uniforms
from .surface_lists import SurfaceList, surface_lists
from .vertices import VertexBuffers

SMALL_FRAME = 2**16  # samples
FAINT = 1e-30  # an alpha below this may be 0 in float32
ALONE = 512  # triangles from which a mesh is worth a draw call of its own
# With so many, a batch of one mesh gets a program for one. That compiles faster, as it gathers nothing from the table.
MANY_VALUES = 7
_NORMALS = frozenset({"normal", "view_normal", "tangent"})  # the fields that need the vertices' normals
_STROKE_NORMALS = _NORMALS | {"face_normal"}  # a line or a point has no face to take one from
_OPTIONAL = _STROKE_NORMALS | MESH_FIELDS.keys()  # all the fields that a program has only if its passes read them

BATCHING = Variants("gl.batching", "together", "alone")
PROGRAM = Variants("gl.program", "general", "specialised")
TABLE = Variants("gl.slots", "all", "two")


class ProgramKey(NamedTuple):
    """What decides a batch's program."""

    defines: Defines
    surfaces: tuple[int, ...]
    general: bool  # whether uniforms stand in for the macros that would specialise it


@dataclass(frozen=True, eq=False)
class DrawBatch:
    """Neighbouring meshes that differ only in what the table holds."""

    first: int
    count: int
    vertices: VertexBuffers | StrokeTable | SomePoints
    vectors: tuple[PackedVector, ...]  # of its vertex buffers, beside the built-in ones
    variant: ProgramKey
    bare: Defines  # in place of the variant's, for a program that reads no more than the mesh's own alpha
    uniforms: dict[str, Any]
    front_face: str
    cull: str

    def key(self, surfaces: int | None) -> ProgramKey:
        """For a draw in which only so many of the step's first surface passes have a say, or else all."""
        if surfaces is None:
            return self.variant
        kept = tuple(index for index in self.variant.surfaces if index < surfaces)
        return ProgramKey(self.variant.defines if kept else self.bare, kept, self.variant.general)


Run = tuple[DrawBatch, int, int]  # one draw call: its batch, and its range of indices


class DrawBatches:
    """It lasts as long as its step, so from frame to frame only the table changes, and only if the camera does."""

    def __init__(self, resources: Resources, step: Draw) -> None:
        self.table = MeshTable(resources.context, step)
        #: The other sources of the draw pass that `require` has been told about.
        self.known_sources: set[object] = set()
        self._group(resources, step, step.technique.source().mentions & _OPTIONAL)
        self._meshes = step.meshes
        #: How many of the first surface passes it takes to know a fragment's alpha; and whether there is a fragment.
        self.fading = _up_to_last(surface.affects_coverage for surface in step.surfaces)
        self.cutting = _up_to_last(surface.may_hide or surface.may_reveal for surface in step.surfaces)
        self.triangle_count = sum(len(mesh.geometry.triangles) for mesh in step.meshes)
        keeps_alpha = all(surface.only_cuts or not surface.affects_coverage for surface in step.surfaces)
        solid = list(map(_is_solid, step.meshes, self.of_mesh))
        self.solid = keeps_alpha and all(solid)
        #: Strokes may lie on the nearest surface, and on the nearest opaque one. This has the least alpha of each.
        self.support_alphas = [0.0] if step.has_strokes and step.first_stroke else []
        if self.support_alphas and not (keeps_alpha and all(solid[: step.first_stroke])):
            may_be_opaque = not keeps_alpha or any(map(_may_be_opaque, step.meshes[: step.first_stroke]))
            self.support_alphas += [OPAQUE_SUPPORT] * may_be_opaque

    def require(self, resources: Resources, step: Draw, names: frozenset[str]) -> None:
        """Regroup if other GLSL of the draw pass has the names of more fields."""
        if (more := names & _OPTIONAL) - self._drawn_fields:
            self._group(resources, step, self._drawn_fields | more)
            self.table.upload()

    def _group(self, resources: Resources, step: Draw, drawn_fields: frozenset[str]) -> None:
        self._drawn_fields = drawn_fields
        self.batches: list[DrawBatch] = []
        mentions = [surface.source().mentions & _OPTIONAL for surface in step.surfaces]
        attributes = [_attributes(surface, surface_prefix(index)) for index, surface in enumerate(step.surfaces)]
        lists = surface_lists(step.applies, np.array(list(map(bool, attributes)), bool))
        attributes.append(_attributes(step.technique, OWN))
        for _, run in itertools.groupby(range(len(step.meshes)), step.applies.T.tolist().__getitem__):
            indices = list(run)
            fields = drawn_fields.union(["uv"], *itertools.compress(mentions, step.applies[:, indices[0]]))
            inputs: dict[str, MeshInput] = {f"f.{name}": each for name, each in MESH_FIELDS.items() if name in fields}
            for declared in itertools.compress(attributes, [*step.applies[:, indices[0]], True]):
                inputs |= declared
            meshes = step.meshes[indices[0] : indices[-1] + 1]
            values = dict(
                zip(indices, zip(*(map(each.of, meshes) for each in inputs.values()), strict=True), strict=True)
            )
            looks = {index: _look(step, index, values[index]) for index in indices}
            for look, alike in itertools.groupby(indices, looks.__getitem__):
                members, size = list(alike), 1 if look[0] else 2 if TABLE.choose() == "two" else SLOTS
                for start in range(0, len(members), size):
                    first, own = members[start], [values[index] for index in members[start : start + size]]
                    normals = fields & (_STROKE_NORMALS if first >= step.first_stroke else _NORMALS)
                    batch = _batch(resources, step, first, lists[first], inputs, own, bool(normals))
                    batch.uniforms.update(_constants(resources, own, self.table.constants[first : first + len(own)]))
                    self.batches.append(batch)
        #: Each mesh's batch.
        self.of_mesh = [batch for batch in self.batches for _ in range(batch.count)]

    @cached_property
    def centres(self) -> Floats:
        return np.array([mesh.centre for mesh in self._meshes]).reshape(-1, 3)

    def runs(self, order: Iterable[int | tuple[int, range | Ints]] | None) -> list[Run]:
        """The batch and the range of indices of each draw call, for some meshes or else for all."""
        if order is None:
            return [(batch, 0, batch.vertices.starts[-1]) for batch in self.batches]
        runs: list[Run] = []
        for item in order:
            index, triangles = item if isinstance(item, tuple) else (int(item), None)
            batch = self.of_mesh[index]
            start, end = batch.vertices.starts[index - batch.first : index - batch.first + 2]
            count = 0 if triangles is None else len(self._meshes[index].geometry.triangles)
            if isinstance(triangles, np.ndarray):
                if not triangles.size:
                    continue
                listed = triangles.ndim == 1 and triangles.dtype.kind in "iu"
                if not listed or not 0 <= triangles.min() <= triangles.max() < count:
                    raise PasswrightError(f"order: {triangles} is not a list of the {count} triangles of mesh {index}")
                assert isinstance(batch.vertices, VertexBuffers)
                batch = replace(batch, vertices=batch.vertices.only(triangles.astype(np.intp) + start // 3))
                start, end = batch.vertices.starts
            elif triangles is not None:
                if triangles.step != 1 or not 0 <= triangles.start <= triangles.stop <= count:
                    raise PasswrightError(f"order: {triangles} is not a run of the {count} triangles of mesh {index}")
                start, end = start + 3 * triangles.start, start + 3 * triangles.stop
            if runs and runs[-1][0] is batch and runs[-1][2] == start:
                start = runs.pop()[1]
            runs.append((batch, start, end))
        return runs


def _up_to_last(flags: Iterable[bool]) -> int:
    return max((count for count, flag in enumerate(flags, 1) if flag), default=0)


def _attributes(technique: Pass, prefix: str) -> dict[str, MeshInput]:
    return {prefix + name: attribute for name, attribute in attributes_of(technique).items()}


def _look(step: Draw, index: int, values: Sequence[MeshValue]) -> tuple[object, ...]:
    """Meshes can share a draw call if this is equal. First comes whether the mesh is drawn alone all the same."""
    mesh = step.meshes[index]
    geometry = mesh.geometry
    return (
        _is_alone(geometry),
        (geometry.colors is None, geometry.normals is None),
        (mesh.flipped, mesh.cull, mesh.lit, mesh.alpha_mode, mesh.alpha_cutoff),
        (sampler := step.samplers[index]) and sampler.identity,
        # What decides each value's `Feed`, which is slower to make.
        [
            (c is None, a and (a.key, a.rate), s and (s.identity, s.channel, uv and (uv.key, uv.rate)))
            for c, a, s, uv in values
        ],
        mesh.color[3] < FAINT,
        step.has_strokes and is_curved(geometry),
    )


def _is_solid(mesh: Mesh, batch: DrawBatch) -> bool:
    plain = mesh.color[3] == 1 and mesh.texture is None and batch.vertices.color_range[0][3] == 1
    return plain or mesh.alpha_mode != "blend"


def _may_be_opaque(mesh: Mesh) -> bool:
    return mesh.alpha_mode != "blend" or mesh.color[3] >= OPAQUE_SUPPORT


def _is_alone(geometry: Geometry) -> bool:
    if not len(geometry.triangles):
        return True
    large = max(len(geometry.triangles), len(geometry.local) // 3) >= ALONE
    return BATCHING.choose("alone" if large else "together") == "alone"


def _batch(
    resources: Resources,
    step: Draw,
    first: int,
    passes: SurfaceList,
    inputs: Mapping[str, MeshInput],
    values: Sequence[Sequence[MeshValue]],
    reads_normals: bool,
) -> DrawBatch:
    """`inputs` are by the GLSL variable that each fills, and `values` has them for each mesh of the batch."""
    mesh, geometry, count = step.meshes[first], step.meshes[first].geometry, len(values)
    textures = {value.sampler.identity: value.sampler for value in values[0] if value.sampler}
    samplers = {"pw_texture": step.samplers[first]} | {f"pw_texture_{i}": s for i, s in enumerate(textures.values())}
    uniforms = {
        "pw_lit": mesh.lit,
        "pw_has_normals": geometry.normals is not None,
        "pw_handedness": -1.0 if mesh.flipped else 1.0,
        "pw_alpha_mode": (mesh.alpha_mode != "blend", min(mesh.alpha_cutoff, 2) if mesh.alpha_mode == "mask" else -1),
        "pw_curved": step.has_strokes and is_curved(geometry),
        **{name: resources.textures.sampled(sampler) for name, sampler in samplers.items() if sampler},
        **passes.uniforms,
    }
    surfaces = passes.surfaces
    even = geometry.colors is None and mesh.texture is None and mesh.color[3] >= FAINT and mesh.alpha_mode != "mask"
    strokes = first >= step.first_stroke
    general = _is_general(step, geometry, strokes)
    single = _is_alone(geometry) or (count == 1 and len(inputs) >= MANY_VALUES)
    feeds = dict(zip(inputs, map(Feed.of, inputs.values(), values[0]), strict=True))
    numbers: dict[object, int] = {identity: number for number, identity in enumerate(textures)}
    feeds = {name: feed._replace(texture=numbers.get(feed.texture)) for name, feed in feeds.items()}
    if general:
        uniforms.setdefault("pw_texture", resources.textures.white)
        feeds["f.uv"] = feeds["f.uv"]._replace(stream=Stream("uvs", 2, "vertex"))
    layout = lay_out(tuple(feeds.items()), single)
    colors = general or geometry.colors is not None
    normals = reads_normals and (general or geometry.normals is not None)
    common: Defines = (
        ("PW_MAY_VANISH", general or not even or any(step.surfaces[index].affects_coverage for index in surfaces)),
        ("PW_SLOTS", 1 if single else SLOTS),
        ("PW_COLORS", colors),
        ("PW_TEXTURE", "pw_texture" in uniforms),
    )
    defines = (
        *common,
        ("PW_NORMALS", "pw_has_normals" if general and normals else normals),
        *layout.defines,
        *passes.defines,
    )
    vertices: VertexBuffers | StrokeTable
    if strokes:
        columns = layout.vectors, colors, normals
        vertices = resources.derived.get(
            (geometry,), columns, lambda: StrokeTable(resources.context, geometry, *columns)
        )
        uniforms |= stroke_uniforms(step, first, vertices)
        shape = "pw_shape" if general else shape_of(mesh)
        bare = defines = (*defines, ("PW_SHAPE", shape), *vertices.defines, *STROKE_CONSTANTS)
    else:
        vertices = resources.vertices([mesh.geometry for mesh in step.meshes[first : first + count]])
        # The UVs come first in any layout, so the same vertex buffers and table serve.
        bare = (*common, ("PW_NORMALS", False), *lay_out((("f.uv", feeds["f.uv"]),), single).defines)
    uniforms["pw_color_low"], uniforms["pw_color_high"] = vertices.color_range
    key, front = ProgramKey(defines, surfaces, general), "cw" if mesh.flipped and not strokes else "ccw"
    return DrawBatch(first, count, vertices, layout.vectors, key, bare, uniforms, front, mesh.cull)


def _is_general(step: Draw, geometry: Geometry, strokes: bool) -> bool:
    """Whether it gets the program that serves for any colours, texture, normals, shape and occluders.

    For a small mesh in a small frame, compiling costs far more than drawing. What the mesh lacks is white or 0.
    """
    small = step.size[0] * step.size[1] <= SMALL_FRAME and geometry.primitive_count < ALONE
    return (strokes or not _is_alone(geometry)) and PROGRAM.choose("general" if small else "specialised") == "general"


def _constants(resources: Resources, values: Sequence[Sequence[MeshValue]], in_table: Floats) -> dict[str, Any]:
    """Put each mesh's first four constants `in_table`. Return the block that holds the others, if there are any."""
    numbers = np.array([[number for value in own for number in value.constant or ()] for own in values], np.float32)
    count = numbers.shape[1]
    in_table[:, :count] = numbers[:, :4]
    if count <= 4:
        return {}
    block = np.zeros((SLOTS, (count - 1) // 4 * 4), np.float32)
    block[: len(numbers), : count - 4] = numbers[:, 4:]
    return {"pw_constants": resources.context.gl.buffer(block)}
