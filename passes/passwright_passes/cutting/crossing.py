"""Where a plane meets a surface, as line segments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw

from .plane import Plane
from .shells import topology
from .solids import Solid
from .tiles import between
from .weld import Labels, Mask


class Chart(NamedTuple):
    """A plane's coordinate frame: two axes in it, and the height toward its kept side."""

    plane: Plane  # with a unit normal
    origin: pw.Floats
    axes: pw.Floats  # three unit rows; the first two turn counter-clockwise as seen from the removed side

    @classmethod
    def of(cls, plane: Plane, near: pw.Floats) -> "Chart":
        """The frame whose origin is close to `near`, which keeps coordinates small and precise."""
        normal = np.divide(plane.normal, math.hypot(*plane.normal))
        across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
        across /= math.hypot(*across)
        axes = np.array([across, np.cross(across, normal), normal])
        origin = plane.point + (near - plane.point) @ axes[:2].T @ axes[:2]
        return cls(Plane(plane.point, tuple(normal.tolist())), origin, axes)

    def from_mesh(self, mesh: pw.Mesh) -> tuple[pw.Floats, pw.Floats]:
        """The 3×3 matrix and the shift that take the mesh's positions into this frame."""
        return self.axes @ mesh.transform[:3, :3], self.axes @ (mesh.transform[:3, 3] - self.origin)


class CrossedFaces(NamedTuple):
    """Each one's segment has two ends, which are a `share` of the way from a `near` vertex to a `far` one."""

    faces: Labels
    near: Labels  # (n, 2), like the others
    far: Labels
    share: pw.Floats

    def at_ends(self, values: pw.Floats) -> pw.Floats:
        return between(values[self.near], values[self.far], self.share)


class Crossing:
    """The intersection of one mesh with one plane."""

    def __init__(self, mesh: pw.Mesh, chart: Chart, counted: Mask | None) -> None:
        """`counted` says which of the mesh's shells to cut, if not all."""
        self.mesh, self._counted = mesh, counted
        self._linear, self._shift = chart.from_mesh(mesh)
        self._height = mesh.geometry.positions @ self._linear[2] + self._shift[2]

    @classmethod
    def of_solid(cls, solid: Solid, meshes: Sequence[pw.Mesh], chart: Chart) -> list["Crossing"]:
        """One for each part, all agreeing on which vertices lie in the plane."""
        crossings = [cls(meshes[part], chart, counted) for part, counted in solid.parts.items()]
        slack = float(chart.plane.slack(np.array([meshes[part].world_error for part in solid.parts]).min(axis=0)))
        offsets = np.abs(np.concatenate([crossing._height for crossing in crossings]))
        # The two sides of a seam may differ by a rounding, so draw the line where no vertices are.
        doubtful = np.sort(np.r_[slack / 2, offsets[(offsets > slack / 2) & (offsets < slack)], slack])
        limit = doubtful[np.diff(doubtful).argmax()]
        for crossing in crossings:
            crossing._height[np.abs(crossing._height) <= limit] = 0
        return crossings

    def has_edge_in_plane(self) -> bool:
        level = self._height == 0
        return bool(level.any() and (self._corners(level) >= 2).any())

    def segments(self, side: int) -> pw.Floats:
        """(n, 2, 2): each face's piece of the outline, just off the plane on the kept (1) or removed (−1) side.

        They run counter-clockwise round a solid whose faces point outward.
        """
        segments = self.ends(self.crossed(side))
        return segments[:, ::-1] if self.mesh.flipped == (side > 0) else segments

    def ends(self, crossed: CrossedFaces) -> pw.Floats:
        """(n, 2, 2), in the chart."""
        points = crossed.at_ends(self.mesh.geometry.positions).reshape(-1, 3)
        return np.asarray(points @ self._linear[:2].T + self._shift[:2]).reshape(-1, 2, 2)

    def crossed(self, side: int) -> CrossedFaces:
        beyond = self._height > 0 if side > 0 else self._height < 0
        count = self._corners(beyond)
        crossed = np.flatnonzero((count == 1) | (count == 2))
        shells, fronts = topology(self.mesh.geometry)
        if fronts is not None:
            crossed = crossed[fronts[crossed]]
        if shells and self._counted is not None:
            crossed = crossed[self._counted[shells.of_face[crossed]]]
        faces = self.mesh.geometry.triangles[crossed]
        here, following = beyond[faces], np.roll(faces, -1, axis=1)
        enters, leaves = ~here & beyond[following], here & ~beyond[following]
        # Both faces of an edge work from its near end to its far end, so they find the very same point.
        near, far = np.c_[faces[enters], following[leaves]], np.c_[following[enters], faces[leaves]]
        return CrossedFaces(crossed, near, far, self._height[near] / (self._height[near] - self._height[far]))

    def _corners(self, marked: Mask) -> NDArray[np.uint8]:
        """How many of each face's corners are marked."""
        a, b, c = marked.view(np.uint8).take(self.mesh.geometry.triangles).T
        return np.asarray(a + b + c)
