"""Dividing a draw's triangles into those that need depth from their planes, and those that the driver's depth orders.

Plane depth keeps decals whole, but costs a vertex for each triangle and the early depth test. The driver's depth is off
only by what snapping moves a vertex, a small part of a sample. That shows only where two triangles overlap in nearly
one plane, so all the others can have it. Their order is then free, and those that can't be seen may be left out.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.caches import RecentCache
from ...core.types import Bools, Floats, Size
from ...core.variants import Variants
from ...graph.steps import Draw
from ...scene.camera import THICKNESS, View
from ...scene.clearance import Sight
from ...scene.mesh import Mesh
from ...scene.transform import box_corners
from .batches import DrawBatch, DrawBatches, Run
from .resources import Resources
from .vertices import VertexBuffers

DEPTH = Variants("gl.depth", "planes", "driver")
ORDER = Variants("gl.order", "as given", "near to far")
BACKS = Variants("gl.back_faces", "culled", "drawn")

# The search takes about as long as a software driver saves in one frame, and far longer than a GPU takes to draw.
LEAST_SAMPLES, LEAST_TRIANGLES = 2**18, 2**11  # below which loading its kernels and one more program don't pay
MOST_TRIANGLES = 2**22  # it holds 80 bytes for each
MOST_COPLANAR = 1 / 3  # of the triangles, since these are drawn once more
SORTED_SAMPLES = 32  # for each triangle, from which rejecting fragments early gains more than the vertex cache loses

# Both are in samples. Triangles that tie are at most 4 × THICKEST apart, and snapping moves each by less than 1/256.
GAP = 1 / 8  # from which two parallel triangles are surely in the right order
THICKEST = 1 / 64  # half a triangle's slab. Any thicker, and it would tie with planes that the search doesn't pair


class DepthSplit(NamedTuple):
    coplanar: list[Run]  # in the draw's order
    others: list[Run]  # in any


class _Findings(NamedTuple):
    coplanar: Bools  # by triangle number
    centres: Floats | None
    solid: Bools  # by mesh: whether its front faces hide its back ones


def split_by_depth(
    resources: Resources, step: Draw, batches: DrawBatches, view: View, discards: bool
) -> DepthSplit | None:
    """None if all of the triangles should have depth from their planes. `discards` is about the draw's own GLSL."""
    count, samples, context = batches.triangle_count, step.size[0] * step.size[1], resources.context
    if step.has_strokes or not 0 < count <= MOST_TRIANGLES or not context.has_clip_control:
        return None
    pays = context.software and samples >= LEAST_SAMPLES and count >= LEAST_TRIANGLES
    if DEPTH.choose("driver" if pays else "planes") == "planes":
        return None
    splitter = resources.derived.get((step,), "splitter", lambda: _Splitter(resources, step.meshes))
    if (gap := splitter.gap(view, step.size)) is None:
        return None
    sorts = ORDER.choose("near to far" if count * SORTED_SAMPLES <= samples else "as given") == "near to far"
    culls = not discards and splitter.is_all_ahead(view) and BACKS.choose() == "culled"
    split = splitter.split(batches.batches, gap, view if sorts else None, culls)
    return None if pays and sum(end for _, _, end in split.coplanar) > MOST_COPLANAR * 3 * count else split


class _Splitter:
    """It works in a cube ±1 round the meshes. The cube turns with the first, so a turntable is searched only once."""

    def __init__(self, resources: Resources, meshes: tuple[Mesh, ...]) -> None:
        self._meshes, self._geometries = meshes, [mesh.geometry for mesh in meshes]
        self._boxes = np.array([mesh.corners for mesh in meshes])
        models = np.array([mesh.model[:3] for mesh in meshes])
        axes, sheared = np.linalg.qr(models[0, :, :3])
        self._axes = axes * np.where(np.diag(sheared) < 0, -1, 1)
        corners = np.einsum("mci,ij->mcj", self._boxes, self._axes)
        bounds = np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])
        self._corners, self._radius = box_corners(bounds) @ self._axes.T, np.ptp(bounds, axis=0).max() / 2 or 1.0
        self._models = np.einsum("ij,mik->mjk", self._axes, models)
        self._models[..., 3] -= bounds.mean(axis=0)
        self._models /= self._radius

        local = np.array([geometry.bounds - geometry.origin for geometry in self._geometries])
        self._middles, sizes = local.mean(axis=1), np.abs(local).max(axis=1)
        reach = np.linalg.norm(np.einsum("mij,mj->mi", np.abs(models[..., :3]), sizes), axis=1).max()
        rounding = np.linalg.norm([mesh.rounding for mesh in meshes], axis=1).max()
        self._thickness = THICKNESS * max(reach, self._radius) + rounding  # and more by the distance from the eye
        # Equal for meshes that lie the same way to each other, to well within float32's precision.
        self._pose = np.rint(self._models * np.insert(sizes, 3, 1, axis=1)[:, None] * 2**28).astype(np.int64).tobytes()
        self._findings = resources.derived.get(self._geometries, "coplanar", lambda: RecentCache(size=4))
        self._splits = RecentCache(size=1)

    def gap(self, view: View, size: Size) -> float | None:
        """GAP in the cube, rounded up so that it seldom changes. None if float32 is too coarse for the samples."""
        ahead = -(self._corners @ view.view[2, :3] + view.view[2, 3])
        nearest, farthest = np.clip([ahead.min(), ahead.max()], view.near, view.far).tolist()
        if view.perspective and not self._is_fine(view, size, nearest):  # a floor may pass the eye out of sight
            sight = Sight(-view.view[:3, 3] @ view.view[:3, :3], view.view[:3, :3], view.frustum)
            nearest = min(max(nearest, sight.clearance(self._meshes, self._boxes, enough=0)), farthest)
        if not (self._is_fine(view, size, nearest) and self._is_fine(view, size, farthest)):
            return None
        gap = GAP * max(_sample_sides(view, size, farthest)) / self._radius
        return math.ldexp(1, math.frexp(min(gap, 4))[1])

    def _is_fine(self, view: View, size: Size, distance: float) -> bool:
        seen = view.reach[0] + view.reach[1] * (distance - view.near) / (view.far - view.near)
        return bool(self._thickness + THICKNESS * seen <= THICKEST * min(_sample_sides(view, size, distance)))

    def is_all_ahead(self, view: View) -> bool:
        """Whether the near plane cuts no mesh open."""
        return bool(np.einsum("mci,i->mc", self._boxes, view.view[2, :3]).max() + view.view[2, 3] < -view.near)

    def split(self, batches: list[DrawBatch], gap: float, sorted_for: View | None, culls: bool) -> DepthSplit:
        # A coarse direction sorts well enough, and then the same index buffers serve many frames.
        forward = None if sorted_for is None else tuple(np.rint(-2 * sorted_for.view[2, :3] @ self._axes).tolist())
        how = gap, forward, culls
        return self._splits.get((id(batches), *how), batches, lambda: self._split(batches, *how))

    def _split(
        self, batches: list[DrawBatch], gap: float, forward: tuple[float, ...] | None, culls: bool
    ) -> DepthSplit:
        sorts = forward is not None
        found = self._findings.get((self._pose, gap, sorts), None, lambda: self._search(gap, sorts))
        depths = None if found.centres is None else np.einsum("ni,i->n", found.centres, np.array(forward))
        coplanar: list[Run] = []
        others: list[tuple[float, Run]] = []
        end = 0
        for batch in batches:
            start, end = end, end + batch.vertices.starts[-1] // 3
            if (flags := found.coplanar[start:end]).any():
                coplanar.append(_run(batch, np.flatnonzero(flags)))
            if flags.all():
                continue
            if culls and self._hides_backs(batch, found.solid):
                batch = replace(batch, cull="back")
            if depths is None:
                others.append((0, _run(batch, np.flatnonzero(~flags))))
            else:
                order = np.argsort(depths[start:end], kind="stable")
                others.append((depths[start:end].mean(), _run(batch, order[~flags[order]])))
        return DepthSplit(coplanar, [run for _, run in sorted(others, key=lambda each: each[0])])

    def _hides_backs(self, batch: DrawBatch, solid: Bools) -> bool:
        members = slice(batch.first, batch.first + batch.count)
        if batch.cull != "none" or dict(batch.variant.defines)["PW_MAY_VANISH"] or not solid[members].all():
            return False
        return not any(mesh.inside_out for mesh in self._meshes[members])

    def _search(self, gap: float, sorts: bool) -> _Findings:
        # Here, since drawing on OpenGL needs no numba otherwise.
        from passwright_reference.coplanar.overlap import find_coplanar
        from passwright_reference.coplanar.tree import build_tree
        from passwright_reference.raster.triangle_list import make_triangle_list
        from passwright_reference.solids import find_star_shaped

        triangles = make_triangle_list(self._geometries)
        tree = build_tree(triangles, np.ascontiguousarray(self._models))
        solid = find_star_shaped(triangles, self._middles)
        return _Findings(find_coplanar(tree, gap), tree.centres() if sorts else None, solid)


def _sample_sides(view: View, size: Size, distance: float) -> list[float]:
    scale = 2 * (distance if view.perspective else 1)
    return [scale * half / samples for half, samples in zip(view.frustum.half, size, strict=True)]


def _run(batch: DrawBatch, triangles: NDArray[np.intp]) -> Run:
    assert isinstance(batch.vertices, VertexBuffers)
    if 3 * len(triangles) < batch.vertices.starts[-1] or (np.diff(triangles) < 0).any():
        batch = replace(batch, vertices=batch.vertices.only(triangles))
    return batch, 0, 3 * len(triangles)
