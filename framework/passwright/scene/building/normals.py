"""Normals for files that have none: smooth over gentle edges, and split along sharp ones.

Vectors are held as (3, n), so that each component is one contiguous array.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.types import Floats, Ints
from ..vectors import cross, dot
from .distinct import first_equal

#: Degrees between two faces beyond which their edge is sharp. A 45° chamfer is, and a ten-sided tube is not.
CREASE = 40.0
FLAT = 1 - 1e-6  # the cosine between two normals that are the same
NOISE = 1e-10  # of a model's size: well above the rounding of float64, and far below any detail
BLOCK = 16_384  # triangles whose temporaries fit the cache


class CreaseNormals(NamedTuple):
    normals: Floats  # (k, 3), of unit length
    corners: Ints  # (m, 3): the normal at each corner
    flat: bool  # whether the faces' own normals would do as well


def crease_normals(
    positions: Floats, triangles: Ints, groups: Ints | None = None, crease: float = CREASE
) -> CreaseNormals:
    """Vertices in the same place count as one, so a UV seam doesn't show. Different `groups` share no normal."""
    axes = np.ascontiguousarray(positions.T)
    size = float(np.ptp(axes, axis=1).max())
    points = first_equal(list(without_noise(axes, size))).take(triangles)
    if groups is not None:
        points = first_equal([points.ravel(), groups.repeat(3)]).reshape(-1, 3)
    faces, weights = _faces(axes, triangles, size)
    count = int(points.max()) + 1
    normals = _averages(points.ravel(), faces[:, :, None], weights, count)

    # Where every face is within half the angle of the average, no two are a crease apart. That is most of a scan.
    agreement = _agreement(normals, points, faces)
    creased = np.zeros(count, bool)
    creased[points[agreement < math.cos(math.radians(crease / 2))]] = True
    corners = np.flatnonzero(creased.take(points))
    if len(corners):
        fans = _fans(points, corners, faces, crease)
        own = _averages(fans, faces.take(corners // 3, axis=1), weights.take(corners), int(fans.max()) + 1)
        normals = np.concatenate([normals, own], axis=1)
        points.ravel()[corners] = count + fans
        agreement = _agreement(normals, points, faces)
    return CreaseNormals(np.ascontiguousarray(normals.T), points, bool(agreement.min() > FLAT))


def smooth_normals(positions: Floats, triangles: Ints, places: Ints) -> Floats:
    """One for each vertex, across sharp edges too. Vertices with the same entry in `places` share theirs."""
    axes = np.ascontiguousarray(positions.T)
    faces, weights = _faces(axes, triangles, float(np.ptp(axes, axis=1).max()))
    return _averages(places.take(triangles).ravel(), faces[:, :, None], weights, len(places)).T.take(places, axis=0)


def without_noise(coordinates: Floats, size: float) -> Floats:
    """CAD programs write one corner as 0 in one face and as 1e-17 in the next, which would open a seam."""
    return np.where(np.abs(coordinates) < NOISE * size, 0, coordinates)


def _faces(axes: Floats, triangles: Ints, size: float) -> tuple[Floats, Floats]:
    """Each face's unit normal (zero, if it has no area), and each corner's weight.

    The weight is area times angle: a large flat face stays flat beside a fillet, however it was triangulated.
    """
    axes = axes * 2.0 ** -max(math.frexp(size)[1], -100)  # exact, and float32 then holds the areas of any model
    normals, weights = np.empty((3, len(triangles)), np.float32), np.empty(triangles.shape, np.float32)
    for start in range(0, len(triangles), BLOCK):
        block = slice(start, start + BLOCK)
        a, b, c = (axes.take(corner, axis=1) for corner in triangles[block].T)
        ab, bc, ca = ((end - begin).astype(np.float32) * np.float32(2**20) for begin, end in ((a, b), (b, c), (c, a)))
        normal = cross(ab, bc)
        area = np.sqrt(dot(normal, normal))
        normals[:, block] = normal / np.where(area > 0, area, np.inf)
        for corner, (into, out) in enumerate(((ca, ab), (ab, bc), (bc, ca))):
            weights[block, corner] = area * np.arctan2(area, -dot(into, out))
    return normals, weights


def _averages(bins: Ints, normals: Floats, weights: Floats, count: int) -> Floats:
    terms = np.empty(weights.shape)
    sums: Floats = np.array([np.bincount(bins, np.multiply(axis, weights, terms).ravel(), count) for axis in normals])
    lengths = np.sqrt(dot(sums, sums))
    empty = lengths == 0
    sums[2, empty] = lengths[empty] = 1  # only faces with no area use it
    sums /= lengths
    return sums.astype(np.float32)


def _agreement(normals: Floats, points: Ints, faces: Floats) -> Floats:
    """The cosine between each corner's normal and its face's; 1 where the face has no area."""
    cosines = np.empty(points.shape, np.float32)
    for start in range(0, len(points), BLOCK):
        block = slice(start, start + BLOCK)
        face = faces[:, block]
        unseen = dot(face, face) == 0
        for corner in range(3):
            cosines[block, corner] = dot(normals.take(points[block, corner], axis=1), face) + unseen
    return cosines


def _fans(points: Ints, corners: Ints, faces: Floats, crease: float) -> Ints:
    """Number the fans: the runs of `corners` round a point that no sharp edge parts."""
    count = len(corners)
    face, turn = np.divmod(corners, 3)
    centre = points.take(corners)
    ahead, behind = points.take(3 * face + (turn + 1) % 3), points.take(3 * face + (turn + 2) % 3)
    # The next corner round a point arrives along the edge by which this one leaves.
    following = first_equal([np.tile(centre, 2), np.concatenate([behind, ahead])])[count:]
    labels = np.arange(count)
    following = np.where(following < count, following, labels)
    normal = faces.take(face, axis=1)
    smooth = dot(normal, normal.take(following, axis=1)) >= math.cos(math.radians(crease))
    following = np.where(smooth, following, labels)
    # Doubling the stride takes an open fan to its last corner, and shows a closed one its lowest.
    for _ in range(int(np.bincount(centre).max()).bit_length()):
        labels = np.minimum(labels, labels.take(following))
        following = following.take(following)
    return labels.take(following)
