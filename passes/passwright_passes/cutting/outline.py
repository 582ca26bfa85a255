"""Where a plane meets a surface, as closed loops."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import passwright as pw

from .plane import Plane
from .weld import Labels, near_labels


class Chart(NamedTuple):
    """Coordinates on a plane: two along it, and the height toward its kept side."""

    plane: Plane  # with a unit normal
    origin: pw.Floats
    axes: pw.Floats  # three unit rows; the first two turn counter-clockwise as seen from the removed side

    @classmethod
    def of(cls, plane: Plane, near: pw.Floats) -> "Chart":
        """With its origin by the point `near`, so that no digits go on getting there."""
        normal = np.divide(plane.normal, math.hypot(*plane.normal))
        across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
        across /= math.hypot(*across)
        axes = np.array([across, np.cross(across, normal), normal])
        origin = plane.point + (near - plane.point) @ axes[:2].T @ axes[:2]
        return cls(Plane(plane.point, tuple(normal.tolist())), origin, axes)


class Crossing:
    """One mesh against one plane."""

    def __init__(self, mesh: pw.Mesh, chart: Chart) -> None:
        self._mesh = mesh
        self._linear = chart.axes @ mesh.transform[:3, :3]
        self._shift = chart.axes @ (mesh.transform[:3, 3] - chart.origin)
        self._height = mesh.geometry.positions @ self._linear[2] + self._shift[2]

    @classmethod
    def of_solid(cls, parts: Sequence[pw.Mesh], chart: Chart) -> list["Crossing"]:
        """One for each part, all agreeing on which vertices lie in the plane."""
        crossings = [cls(part, chart) for part in parts]
        slack = float(chart.plane.slack(np.array([part.world_error for part in parts]).min(axis=0)))
        offsets = np.abs(np.concatenate([crossing._height for crossing in crossings]))
        # The two sides of a seam may differ by a rounding, so draw the line where no vertices are.
        doubtful = np.sort(np.r_[slack / 2, offsets[(offsets > slack / 2) & (offsets < slack)], slack])
        limit = doubtful[np.diff(doubtful).argmax()]
        for crossing in crossings:
            crossing._height[np.abs(crossing._height) <= limit] = 0
        return crossings

    def has_face_in_plane(self) -> bool:
        level = self._height == 0
        return bool(level.any() and (self._corners(level) == 3).any())

    def segments(self, side: int) -> pw.Floats:
        """(n, 2, 2): each face's piece of the outline, just off the plane on the kept (1) or removed (−1) side."""
        beyond = self._height > 0 if side > 0 else self._height < 0
        count = self._corners(beyond)
        faces = self._mesh.geometry.triangles[np.flatnonzero((count == 1) | (count == 2))]
        here, following = beyond[faces], np.roll(faces, -1, axis=1)
        enters, leaves = ~here & beyond[following], here & ~beyond[following]
        # Both faces of an edge work from its near end to its far end, so they find the very same point.
        near, far = np.c_[faces[enters], following[leaves]], np.c_[following[enters], faces[leaves]]
        share = self._height[near] / (self._height[near] - self._height[far])
        positions = self._mesh.geometry.positions
        points = positions[near] + share[..., None] * (positions[far] - positions[near])
        segments: pw.Floats = (points.reshape(-1, 3) @ self._linear[:2].T + self._shift[:2]).reshape(-1, 2, 2)
        return segments[:, ::-1] if self._mesh.flipped else segments

    def _corners(self, marked: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """How many of each face's corners are marked."""
        a, b, c = marked.view(np.uint8).take(self._mesh.geometry.triangles).T
        return np.asarray(a + b + c)


def loops(segments: pw.Floats, oriented: bool) -> list[pw.Floats]:
    """Chain segments end to start or, if they aren't `oriented`, by either end. Ends are numbered 2i and 2i + 1."""
    if not len(segments):
        return []
    points = segments.reshape(-1, 2)
    mates = _mates(points, oriented).tolist()
    found, seen = [], [False] * len(segments)
    for first in range(len(segments)):
        loop, end = [], 2 * first
        while not seen[end // 2]:
            seen[end // 2] = True
            loop.append(end)
            end = mates[end ^ 1]
        if len(loop) > 2:
            found.append(points[loop])
    return found


def _mates(points: pw.Floats, oriented: bool) -> Labels:
    """For each end, the one that it joins."""
    labels = near_labels(points)
    order = labels.argsort(kind="stable")
    # Of the ends that meet at a point, the nth of one kind joins the nth of the other.
    kind = (order if oriented else np.arange(len(order))) % 2
    ends = [order[kind == 0], order[kind == 1]]
    keys = [labels[own] << 32 | np.arange(len(own)) - labels[own].searchsorted(labels[own]) for own in ends]
    _, first, second = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    mates = np.full(len(points), -1)
    mates[ends[0][first]], mates[ends[1][second]] = ends[1][second], ends[0][first]

    # A seam that was rounded differently on its two sides leaves gaps, and each is bridged the shortest way.
    loose = np.flatnonzero(mates < 0)
    while len(loose):
        end, loose = loose[0], loose[1:]
        others = loose[loose % 2 != end % 2] if oriented else loose
        mate = others[np.abs(points[others] - points[end]).sum(axis=1).argmin()]
        mates[end], mates[mate], loose = mate, end, loose[loose != mate]
    return mates
