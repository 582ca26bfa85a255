"""Filling the outlines of cut solids with triangles."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from manifold3d import CrossSection, JoinType, triangulate

import passwright as pw

from .outline import Chart, Crossing, loops
from .plane import Plane
from .solids import Solid, find_solids, report_open

# A wall ends at its last kept pixel and a cap at its snapped vertices, which may be 1/256 pixel apart. An opaque cap
# reaches over that gap by this share of its width: enough at 64 pixels across, and a sixteenth of one at 1,024.
OVERHANG = 2.0**-14
SLIVER = 2.0**-20  # a section whose mean thickness is under this share of its width is only rounding


class Cap(pw.Mesh):
    """A section's face."""

    overhang: float = 0.0

    @cached_property
    def world_error(self) -> pw.Floats:
        """Other planes let the cap overhang them too, which seals the crease where two caps meet."""
        return super().world_error + self.overhang


class Section(NamedTuple):
    region: CrossSection
    mesh: pw.Mesh  # the solid's first, whose name and look the cap takes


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
    uncapped = sorted(set(cut).difference(*(solid.parts for solid in solids)))
    report_open([meshes[index] for index in uncapped if heights[index].min() < 0 < heights[index].max()])

    sections = [Section(_region(solid, meshes, chart, within), meshes[solid.parts[0]]) for solid in solids]
    sections = [section for section in sections if not section.region.is_empty()]
    # Overlap shows only if the caps are translucent or differ.
    if color[3] < 1 or tint or len({section.mesh.lit for section in sections}) > 1:
        sections = _smallest_on_top(sections)
    solid_enough = (s for s in sections if s.region.area() > SLIVER * _width(s.region) ** 2)
    return [_cap(section, chart, color, tint) for section in solid_enough]


def _region(solid: Solid, meshes: Sequence[pw.Mesh], chart: Chart, within: Sequence[Plane]) -> CrossSection:
    crossings = Crossing.of_solid([meshes[part] for part in solid.parts], chart)

    def filled(side: int) -> CrossSection:
        outline = loops(np.concatenate([crossing.segments(side) for crossing in crossings]), solid.oriented)
        return (CrossSection.non_zero if solid.oriented else CrossSection.even_odd)(outline)

    region = filled(1)
    if any(crossing.has_face_in_plane() for crossing in crossings):
        region ^= filled(-1)  # that face is drawn itself: only what is solid on both sides was cut
    for plane in within:
        if not region.is_empty():
            region = _kept(region, chart, plane)
    return region


def _kept(region: CrossSection, chart: Chart, plane: Plane) -> CrossSection:
    """The part of a region on the kept side of another plane."""
    centre, reach = np.reshape(region.bounds(), (2, 2)).mean(axis=0), _width(region)
    slope = chart.axes[:2] @ plane.normal
    height, steepness = (chart.origin - plane.point) @ plane.normal + centre @ slope, math.hypot(*slope)
    if abs(height) >= steepness * reach:
        return region if height >= 0 else CrossSection()
    up = slope / steepness
    square = np.array([[0, -1], [2, -1], [2, 1], [0, 1]]) * reach @ [up, (-up[1], up[0])]
    return region ^ CrossSection([square + centre - up * height / steepness])


def _smallest_on_top(sections: list[Section]) -> list[Section]:
    """Where solids overlap, leave the cap to the smaller one, so that a nested part shows."""
    sections = sorted(sections, key=lambda section: -section.region.area())
    boxes = np.reshape([section.region.bounds() for section in sections], (-1, 2, 2))
    parted = []
    for index, (region, mesh) in enumerate(sections):
        later = boxes[index + 1 :]
        for other in np.flatnonzero(((later[:, 0] < boxes[index, 1]) & (later[:, 1] > boxes[index, 0])).all(axis=1)):
            region -= sections[index + 1 + other].region
        parted.append(Section(region, mesh))
    return [section for section in parted if not section.region.is_empty()]


def _cap(section: Section, chart: Chart, color: pw.Vec4, tint: float) -> pw.Mesh:
    region, mesh = section
    overhang = OVERHANG * _width(region) if color[3] == 1 else 0.0  # a translucent one would show it as a dark line
    polygons = (region.offset(overhang, JoinType.Miter) if overhang else region).to_polygons()
    positions = chart.origin + np.concatenate(polygons) @ chart.axes[:2]
    own = np.array(mesh.color[:3])
    if tint and mesh.geometry.colors is not None:
        own *= mesh.geometry.colors[:, :3].mean(axis=0, dtype=np.float64)
    rgb = (1 - tint) * np.array(color[:3]) + tint * own
    fields: dict[str, Any] = {"name": mesh.name, "lit": mesh.lit, "color": (*rgb, color[3]), "overhang": overhang}
    return Cap(geometry=pw.Geometry(positions, triangulate(polygons)), **fields)


def _width(region: CrossSection) -> float:
    left, bottom, right, top = region.bounds()
    return float(max(right - left, top - bottom))
