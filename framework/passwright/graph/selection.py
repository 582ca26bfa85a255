"""Which meshes a draw draws, and which surface passes apply to each."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from ..core.errors import PasswrightError, suggest
from ..core.types import Bools, Vec3
from ..pass_api.base import Pass
from ..pass_api.calling import blaming
from ..pass_api.draw import DrawPass
from ..pass_api.scope import DrawScope
from ..pass_api.surface import SurfacePass
from ..pass_api.vertex import VertexPass
from ..scene.camera import View
from ..scene.drawn import ALL, DrawnMeshes, Names
from ..scene.mesh import Mesh
from .centring import ORIGIN, shifted, translated


def check_mesh_names(technique: Pass, meshes: Sequence[Mesh]) -> None:
    for name in getattr(technique, "meshes", None) or ():
        if not any(mesh.is_named(name) for mesh in meshes):
            known = [part for mesh in meshes for part in (mesh.name, *mesh.name.split("/")) if part]
            advice = suggest(name, known) if known or not meshes else "none has a name, so give one its `name`"
            raise PasswrightError(f"meshes: no mesh is named {name!r}; {advice}", ("meshes",))


def check_draw_names(place: int, passes: Sequence[tuple[int, Pass]]) -> None:
    """Those that the pass at this place is limited to."""
    for name in passes[place][1].wired("draws") or ():
        outputs = {each.output: at for at, (_, each) in enumerate(passes) if isinstance(each, DrawPass) and each.output}
        if name not in outputs:
            raise PasswrightError(f"draws: no draw has the output {name!r}; {suggest(name, outputs)}", ("draws",))
        if outputs[name] < place:
            raise PasswrightError(f"draws: {name!r} is drawn before this pass; move the pass before it", ("draws",))


def annotates(technique: Pass) -> bool:
    return isinstance(technique, SurfacePass) and type(technique).annotate is not SurfacePass.annotate


def select(
    draw: DrawPass,
    surfaces: Sequence[SurfacePass],
    meshes: Sequence[Mesh],
    origin: Vec3,
    view: Callable[[], View | None],
) -> tuple[tuple[Mesh, ...], Bools, tuple[int, ...]]:
    """The meshes to draw, with contributed ones last; a (surfaces, meshes) table of what applies; and their ids.

    Each has one kind of primitive, and lines and points come after all triangles.
    """
    ids = [index for index, mesh in enumerate(meshes) if mesh.geometry.primitive_count and covers(draw, mesh)]
    chosen = [meshes[index] for index in ids]
    drawn = [(mesh, -1) for mesh in chosen]
    contributors: list[SurfacePass | DrawPass] = [*surfaces, draw]
    offset, near = np.negative(origin), None
    for index, technique in enumerate(contributors):
        # A pass that follows the move to `origin` makes its meshes there, where its fragments are too.
        moved = translated(technique, offset) if origin != ORIGIN and technique is not draw else None
        if moved is not None and type(moved).contribute is not Pass.contribute:
            near = near or shifted(chosen, offset)
        with blaming(technique):
            if moved is not None and near:
                added = shifted(moved.contribute([mesh for mesh in near if covers(moved, mesh)]), -offset) or ()
            else:
                added = tuple(technique.contribute([mesh for mesh in chosen if covers(technique, mesh)]))
            drawn += [(mesh, index) for mesh in added if mesh.geometry.primitive_count]
    whole, scope = [mesh for mesh, _ in drawn], DrawScope(tuple(surfaces), view)
    adds = list(map(annotates, surfaces))
    for row, surface in compress(enumerate(surfaces), adds):
        with blaming(surface):
            added = tuple(surface.annotate(list(filter(surface.selects, whole)), scope))
            drawn += [(mesh, row) for mesh in added if mesh.geometry.primitive_count]
    applies = []
    for row, surface in enumerate(surfaces):
        with blaming(surface):
            own = [maker == row if adds[row] else maker != row and covers(surface, mesh) for mesh, maker in drawn]
            applies.append([is_own and surface.affects(mesh) for is_own, (mesh, _) in zip(own, drawn, strict=True)])
    ids += _origins([mesh for mesh, _ in drawn[len(ids) :]], [*chosen, *(near or ())], ids * 2)
    table = np.array(applies, bool).reshape(len(surfaces), len(drawn))
    parts = [(part, place) for place, (mesh, _) in enumerate(drawn) for part in mesh.parts]
    parts.sort(key=lambda each: not len(each[0].geometry.triangles))
    places = [place for _, place in parts]
    return tuple(part for part, _ in parts), table.take(places, axis=1), tuple(ids[place] for place in places)


def _origins(added: Sequence[Mesh], meshes: Sequence[Mesh], ids: Sequence[int]) -> list[int]:
    """For each added mesh, the id of its `made_from`, or else of the only mesh with its geometry or name, or -1."""

    def marks(mesh: Mesh) -> tuple[object, ...]:
        return id(getattr(mesh, "made_from", None) or mesh), id(mesh.geometry), mesh.name or None

    known: dict[object, int] = {}
    for index, mesh in zip(ids, meshes if added else (), strict=False):
        for mark in filter(None, marks(mesh)):
            known[mark] = index if known.get(mark, index) == index else -1
    return [next((known[mark] for mark in marks(mesh) if known.get(mark, -1) >= 0), -1) for mesh in added]


def drawn_names(
    passes: Sequence[Pass], camera: str | None = None, written: Sequence[Pass] | None = None
) -> DrawnMeshes:
    """The names of the meshes that some draw with this camera draws, and of those that show even if they are clear.

    `written` are the passes with their tracks, if `passes` are those of one moment, so that the framing holds still.
    """
    draws = [each for each in passes if isinstance(each, DrawPass) and each.wired("camera") == camera]
    revealing = [technique for technique in passes if isinstance(technique, SurfacePass) and technique.may_reveal]
    margins = [each.spare_margins() for each in passes if isinstance(each, SurfacePass) and camera is None]
    left, bottom, right, top = (max(each) for each in zip(ALL.spare, *margins, strict=True))
    lighting = [each for each in written or passes if isinstance(each, SurfacePass) and camera is None]
    lights = tuple(((x, y, z), kind) for each in lighting for (x, y, z), kind in each.ground_lights())
    return DrawnMeshes(_names(draws) if draws else None, _names(revealing), camera, (left, bottom, right, top), lights)


def _names(passes: Sequence[SurfacePass | DrawPass]) -> Names:
    chosen = [technique.meshes for technique in passes]
    return None if None in chosen else frozenset(name for names in chosen for name in names or ())


def covers(technique: VertexPass | SurfacePass | DrawPass, mesh: Mesh) -> bool:
    return technique.meshes is None or any(mesh.is_named(name) for name in technique.meshes)
