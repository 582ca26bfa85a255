"""Filling the outlines of cut solids with triangles."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from manifold3d import CrossSection, JoinType, triangulate

import passwright as pw

from .contours import contours, has_area, union, width
from .crossing import Chart, Crossing
from .nesting import bodies
from .plane import Plane
from .slicing import Slice, slice_block
from .solids import Solid, find_solids, report_open
from .tiles import rectangle
from .values import Outline, Values, cap_material

# A wall ends at its last kept pixel and a cap at its snapped vertices, which may be 1/256 pixel apart. An opaque cap
# reaches over that gap by this share of its width, or of the view's height in a close-up: enough at 64 pixels across,
# and a sixteenth of one at 1,024.
OVERHANG = 2.0**-14


class Cap(pw.Mesh):
    """The mesh that fills a cross-section."""

    overhang: float = 0.0
    made_from: pw.Mesh | None = None  # whose id it has

    @cached_property
    def placement_error(self) -> pw.Floats:
        """Other planes let the cap overhang them too, which seals the crease where two caps meet."""
        return super().placement_error + self.overhang


class Section(NamedTuple):
    region: CrossSection
    mesh: pw.Mesh  # the solid's first, whose name and look the cap takes
    outline: Outline | None  # with the values that only the surface has
    cells: Slice | None = None

    def rank(self) -> float:
        """Its area. Cells know what is inside, so they go before a surface of the same size."""
        return float(self.region.area()) * (0.99 if self.cells else 1)


def make_caps(
    meshes: Sequence[pw.Mesh], plane: Plane, within: Sequence[Plane], color: pw.Vec4, tint: float
) -> list[pw.Mesh]:
    """A cap for each solid that `plane` cuts, on the kept side of every plane of `within`."""
    corners = np.array([mesh.corners for mesh in meshes]).reshape(-1, 8, 3)
    heights = (corners - plane.point) @ plane.normal
    cut = np.flatnonzero((heights.min(axis=1) <= 0) & (heights.max(axis=1) >= 0)).tolist()
    if not cut:
        return []
    chart = Chart.of(plane, corners[cut].mean(axis=(0, 1)))
    solids = find_solids(meshes, set(cut))
    crossings = [Crossing.of_solid(solid, meshes, chart) for solid in solids]
    grazing = [any(part.has_edge_in_plane() for part in parts) for parts in crossings]

    def filled(side: int) -> tuple[list[CrossSection], set[int]]:
        """Each solid's section just off the plane, and the meshes that aren't open there."""
        outlines = [np.concatenate([part.segments(side) for part in parts]) for parts in crossings]
        found = list(map(contours, outlines, (solid.widest_gap for solid in solids), grazing))
        closed = (solid for solid, own, outline in zip(solids, found, outlines, strict=True) if own or not outline.size)
        return bodies(found), {part for solid in closed for part in solid.parts}

    regions, closed = filled(1)
    if any(grazing):
        # A face in the plane is drawn itself, and a ridge only touches it: what was cut is solid on both sides.
        regions = [kept ^ removed for kept, removed in zip(regions, filled(-1)[0], strict=True)]
    sliced = {i: _sliced(meshes, i, chart, within) for i in cut if meshes[i].geometry.cell_blocks}
    closed |= sliced.keys()
    report_open([meshes[i] for i in cut if i not in closed and heights[i].min() < 0 < heights[i].max()])

    for other in within:
        regions = [region if region.is_empty() else _kept(region, chart, other) for region in regions]
    sections = [section for own in sliced.values() for section in own]
    for region, solid, parts in zip(regions, solids, crossings, strict=True):
        if cells := [section.region for part in solid.parts for section in sliced.get(part, ())]:
            region = _apart_from(region, union(cells))
        if not region.is_empty():
            sections.append(Section(region, parts[0].mesh, Outline.of(parts, set())))
    # Overlap shows only if the caps are translucent or differ.
    has_values = any(section.cells or section.outline for section in sections)
    if color[3] < 1 or tint or has_values or len({section.mesh.lit for section in sections}) > 1:
        sections = _smallest_on_top(sections)
    pieces = (section._replace(region=piece) for section in sections for piece in _pieces(section.region))
    return [_cap(piece, chart, color, tint) for piece in pieces if has_area(piece.region)]


def _sliced(meshes: Sequence[pw.Mesh], index: int, chart: Chart, within: Sequence[Plane]) -> list[Section]:
    """A section for each block of one mesh's cells."""
    mesh, sections = meshes[index], []
    surface = Crossing.of_solid(Solid({index: None}), meshes, chart)
    for block in mesh.geometry.cell_blocks:
        if (found := slice_block(mesh, block, chart, within)) and not found[1].is_empty():
            outline = Outline.of(surface, {*block.attributes, *block.cell_attributes})
            sections.append(Section(found[1], mesh, outline, found[0]))
    return sections


def _apart_from(region: CrossSection, cells: CrossSection) -> CrossSection:
    """The pieces of a surface's section that aren't those of its cells: one mesh may hold a grid and other solids."""
    return union([piece for piece in region.decompose() if (piece ^ cells).area() < piece.area() / 2])


def _pieces(region: CrossSection) -> list[CrossSection]:
    """Split distant parts into separate caps, since the overhang grows with the size of a cap."""
    return list(region.decompose()) if region.area() < (256 * OVERHANG * width(region)) ** 2 else [region]


def _kept(region: CrossSection, chart: Chart, plane: Plane) -> CrossSection:
    """The part of a region on the kept side of another plane."""
    centre, reach = np.reshape(region.bounds(), (2, 2)).mean(axis=0), width(region)
    slope = chart.axes[:2] @ plane.normal
    height, steepness = (chart.origin - plane.point) @ plane.normal + centre @ slope, math.hypot(*slope)
    if abs(height) >= steepness * reach:
        return region if height >= 0 else CrossSection()
    up = slope / steepness
    square = np.array([[0, -1], [2, -1], [2, 1], [0, 1]]) * reach @ [up, (-up[1], up[0])]
    return region ^ CrossSection([square + centre - up * height / steepness])


def _smallest_on_top(sections: list[Section]) -> list[Section]:
    """Where solids overlap, leave the cap to the smaller one, so that a nested part shows."""
    sections = sorted(sections, key=lambda section: -section.rank())
    boxes = np.reshape([section.region.bounds() for section in sections], (-1, 2, 2))
    parted = []
    for index, section in enumerate(sections):
        region, later = section.region, boxes[index + 1 :]
        for other in np.flatnonzero(((later[:, 0] < boxes[index, 1]) & (later[:, 1] > boxes[index, 0])).all(axis=1)):
            region -= sections[index + 1 + other].region
        parted.append(section._replace(region=region))
    return [section for section in parted if not section.region.is_empty()]


def _from_cells(section: Section, overhang: float) -> tuple[pw.Floats, Any, Values]:
    """A cap's points in the chart, its triangles, and its attributes."""
    region, _, outline, cells = section
    assert cells
    tiles = cells.tiles
    if hidden := [piece for piece in (cells.region - region).decompose() if has_area(piece)]:
        low, high = np.reshape(cells.region.bounds(), (2, 2))
        tiles = tiles.within(CrossSection([rectangle(2 * low - high, 2 * high - low)]) - union(hidden))
    rows = (tiles.grown(overhang) if overhang and len(tiles.rows) else tiles).rows
    points, (triangles, sources) = rows[:, :2], tiles.triangles()
    values = cells.values(rows, sources)
    if outline:
        others = outline.values(points, outline.nearest(points[triangles].mean(axis=1)))
        values = {group: others[group] | own for group, own in values.items()}
    return points, triangles, values


def _from_outline(section: Section, overhang: float) -> tuple[pw.Floats, Any, Values]:
    region = section.region.offset(overhang, JoinType.Miter) if overhang else section.region
    if not section.outline:
        polygons = region.to_polygons()
        return np.concatenate(polygons), triangulate(polygons), {}
    points, triangles, segments = section.outline.fill(region)
    values, geometry = section.outline.values(points, segments), section.mesh.geometry
    if getattr(geometry, "rest", geometry).cell_blocks and not geometry.cell_blocks:
        # A vertex pass has moved the surface away from its cells, and the outline's values would pass for theirs.
        values = {group: {name: array * np.nan for name, array in own.items()} for group, own in values.items()}
    return points, triangles, values


def _cap(section: Section, chart: Chart, color: pw.Vec4, tint: float) -> pw.Mesh:
    region, mesh = section.region, section.mesh
    # A translucent one would show it as a dark line.
    overhang = OVERHANG * min(width(region), mesh.view_height) if color[3] == 1 else 0.0
    points, triangles, values = (_from_cells if section.cells else _from_outline)(section, overhang)
    positions = chart.origin + points @ chart.axes[:2]
    own = np.array(mesh.color[:3])
    if tint and mesh.geometry.colors is not None:
        own *= mesh.geometry.colors[:, :3].mean(axis=0, dtype=np.float64)
    rgb = (1 - tint) * np.array(color[:3]) + tint * own
    fields: dict[str, Any] = {"name": mesh.name, "lit": mesh.lit, "color": (*rgb, color[3]), "overhang": overhang}
    geometry = pw.Geometry(positions, triangles, **values)
    if mesh.view_height < width(region):  # the solid is measured from near what is in view, and so must its cap be
        geometry = geometry.measured_from(np.clip(mesh.model[:3, 3], *geometry.bounds))
    return Cap(geometry=geometry, made_from=mesh, material=cap_material(mesh), **fields)
