"""Fitting what a camera leaves out, so that the meshes are centred in its view and fill it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.types import Floats
from .area import flattening
from .camera import Camera
from .drawn import ALL, DrawnMeshes
from .extremes import CELLS, extreme_points, merged
from .geometry import Geometry
from .mesh import Mesh
from .moments import moments
from .placement import PLACEMENT, placement
from .transform import box_corners, unit
from .view import Pose, View

MARGIN = 1.08  # round a framed scene
STEERING = ("eye", "target", "direction", "up", "orbit", "fov", "intrinsics")  # the keys that bear on its pose
KEPT_FITS = 8  # a frame may have several cameras, and fitting one that is steered takes dozens of moments
LONGEST_SHADOW = 3.0  # in heights of its caster: to frame all of a lower light's would leave the meshes tiny
UNIT_BOX = box_corners(np.array([[-0.5] * 3, [0.5] * 3]))  # what an empty scene is framed on


class Framing:
    """Everywhere that some meshes' surfaces ever go, and the poses that show it all."""

    def __init__(self, meshes: Iterable[Mesh], drawn: DrawnMeshes = ALL) -> None:
        """`drawn` says what else needs room: legends, and shadows on the ground."""
        self._spare, self._lights = np.reshape(drawn.spare, (2, 2)), drawn.lights
        points = merged(_reach(meshes))
        points = points if len(points) else UNIT_BOX
        low, high = points.min(axis=0), points.max(axis=0)
        self.centre: Floats = (low + high) / 2
        self.size: Floats = high - low
        self._points: Floats = np.subtract(points.T, self.centre[:, None], order="C")
        self._radius = math.sqrt((self._points**2).sum(axis=0).max())
        self._fits: tuple[tuple[Camera, float, Pose | _Standoff], ...] = ()  # the latest first

    @property
    def points(self) -> Floats:
        """(n, 3), with nearly the convex hull of it all."""
        return np.asarray(self._points.T + self.centre)

    def pose(self, camera: Camera, aspect: float, time: float) -> Pose:
        """Where `camera` stands at `time`. One that is steered keeps the greatest distance and height that it needs."""
        known = (fit for one, ratio, fit in self._fits if ratio == aspect and (one is camera or one == camera))
        if (fit := next(known, None)) is None:
            fit = self._fit(camera, aspect)
            self._fits = ((camera, aspect, fit), *self._fits[: KEPT_FITS - 1])
        return fit if isinstance(fit, Pose) else self._placed(camera.at(time), aspect, fit)

    def target(self, camera: Camera, view: View) -> Floats:
        """The point in the middle of the picture that `camera` turns round, which is where it sees the meshes."""
        if camera.target:
            point = np.array(camera.target)
        else:
            aims_at_origin = camera.eye and not (camera.direction or camera.fits_height)
            point = np.zeros(3) if aims_at_origin else self.centre
        eye = -view.view[:3, 3] @ view.view[:3, :3]
        distance = float((eye - point) @ view.view[2, :3])
        if camera.extrinsics or camera.view or (camera.eye and camera.direction):
            distance = self._distance_ahead(eye, view.view[2, :3])
        elif not any(view.frustum.centre) and point is not self.centre:
            return point
        return view.unproject((0, 0), distance)

    def _distance_ahead(self, eye: Floats, back: Floats) -> float:
        """To the meshes' centre; or for an eye among them or past them, to somewhere in front of it."""
        to_centre = float((eye - self.centre) @ back)
        return max(to_centre, (to_centre + self._radius) / 2, self._radius / 16) or 1.0

    def _fit(self, camera: Camera, aspect: float) -> "Pose | _Standoff":
        """The pose of a still camera, or how a steered one stands to its pivot."""
        if tracks := {name: track for name, track in camera.animate.items() if name in STEERING}:
            cameras = (camera.replace(animate={}, **moment) for moment in moments(tracks))
            each = [self._standoff(one, aspect, may_slide=False) for one in cameras]
            return _Standoff((0.0, 0.0), max(one.distance for one in each), max(one.height for one in each))
        may_slide = not (camera.target or camera.extrinsics or camera.view)
        return self._placed(camera, aspect, self._standoff(camera, aspect, may_slide=may_slide))

    def _placed(self, camera: Camera, aspect: float, standoff: "_Standoff") -> Pose:
        pivot, axes, given = self._aim(camera)
        distance, slide = max(standoff.distance, -math.inf if given is None else given), standoff.slide
        if given is None:  # an off-centre lens has the pivot in the middle of its picture, and not on its axis
            frustum = camera.frustum(aspect)
            slide = np.subtract(slide, np.multiply(frustum.centre, distance if frustum.perspective else 1)).tolist()
        return Pose(pivot + np.array([*slide, distance]) @ axes, axes, standoff.height)

    def _aim(self, camera: Camera) -> tuple[Floats, Floats, float | None]:
        """The point that a camera turns round, its axes, and its distance from that point if its keys give one."""
        if pose := camera.given_pose:
            distance = self._distance_ahead(pose.eye, pose.axes[2])
            return pose.eye - distance * pose.axes[2], camera.orbited(pose.axes), distance
        pivot = self.centre if camera.target is None else np.array(camera.target)
        if (back := camera.back) is not None:
            return pivot, camera.axes(back), float((camera.eye - pivot) @ unit(back)) if camera.eye else None
        # Look along z, or along y where z is up; but never at the edge of a flat scene.
        back = np.array([0.0, -1.0, 0.0] if abs(camera.up[2]) > abs(camera.up[1]) else [0.0, 0.0, 1.0])
        flat = self.size <= 1e-6 * self.size.max()
        return pivot, camera.axes(flat.astype(float) if flat.sum() == 1 and not back[flat].any() else back), None

    def _standoff(self, camera: Camera, aspect: float, *, may_slide: bool) -> "_Standoff":
        """If it `may_slide` sideways, the eye centres the meshes' outline."""
        (pivot, axes, given), frustum, (near, far) = self._aim(camera), camera.frustum(aspect), camera.planes
        # Not a matrix product, which wakes BLAS's threads to spin beside the rasterizer's.
        points = np.einsum("ij,jn->in", axes, self._with_shadows(camera, axes))
        if pivot is not self.centre:
            points += (axes @ (self.centre - pivot))[:, None]
        across, z = points[:2], points[2]
        margins, aside = self._window(aspect, may_slide=may_slide)
        if not frustum.perspective:
            low, high = across.min(axis=1), across.max(axis=1)
            middle = (low + high) / 2 * may_slide
            height = 2 * float((margins * np.maximum(high - middle, middle - low) / (aspect, 1)).max()) or 1.0
            distance = z.max() + (2 * self._radius or 1)
            if given is not None:  # an eye among the meshes backs out of them, unless depths are measured from it
                stays = camera.extrinsics or camera.view or (near, far) != (None, None)
                distance = -math.inf if stays else z.max() + (0.1 * self._radius or 1)
            elif camera.projection and near is not None and far is not None:
                distance = (z.min() + z.max() + near + far) / 2
            half = np.array([aspect, 1]) * height / 2 if camera.fits_height else frustum.half
            return _Standoff((middle - aside * half).tolist(), distance, height)
        if given is not None:
            return _Standoff((0.0, 0.0), -math.inf)
        lean = aside * frustum.half
        if any(shear := lean + frustum.centre):  # sheared, an off-centre pyramid is a centred one
            across += shear[:, None] * z
        # A point is in view while |across − eye| ≤ slope · (distance − z), for the slope of each pair of sides.
        slopes = (frustum.half / margins)[:, None]
        first, last = (across - slopes * z).min(axis=1), (across + slopes * z).max(axis=1)
        needed = ((last - first) / 2 if may_slide else np.maximum(last, -first)) / slopes[:, 0]
        gap = max(0.1 * self._radius or 1, MARGIN * near if camera.projection and near else 0)
        distance = max(needed.max(), z.max() + gap)
        middle = (first + last) / 2 * may_slide
        for axis in np.flatnonzero(needed < distance) if may_slide else ():
            middle[axis] = _centred(across[axis], distance - z, middle[axis])
        return _Standoff((middle - lean * distance).tolist(), distance)

    def _with_shadows(self, camera: Camera, axes: Floats) -> Floats:
        """The points, and where each light casts them on a level ground under the lowest."""
        if not self._lights:
            return self._points
        up, points = unit(camera.upright), [self._points]
        heights = np.einsum("j,jn->n", up, self._points)
        heights -= heights.min()
        for vector, kind in self._lights:
            toward = (np.array(vector) @ axes if kind == "view" else np.array(vector))[:, None]
            if kind == "position":
                toward = toward - self.centre[:, None] - self._points
            rise = np.einsum("j,jn->n", up, toward)
            if (rise > 0).all():  # a lamp among the meshes throws their shadows to the horizon on every side
                level = toward - up[:, None] * rise
                step = up[:, None] + level / np.maximum(rise, np.linalg.norm(level, axis=0) / LONGEST_SHADOW)
                points.append(self._points - step * heights)
        return np.hstack(points)

    def _window(self, aspect: float, *, may_slide: bool) -> tuple[Floats, Floats]:
        """The picture's size over that of the part which the meshes fill, and that part's centre, from -1 to 1."""
        spare = np.minimum(self._spare * min(aspect, 1) / (aspect, 1), 0.375)
        before, after = spare if may_slide else 2 * [spare.max(axis=0)]
        return MARGIN / (1 - before - after), before - after


class _Standoff(NamedTuple):
    """Where an eye must be, along its own axes from its pivot."""

    slide: Sequence[float]  # right and up
    distance: float  # the least that will do
    height: float = 1.0  # of an orthographic view


def _centred(across: Floats, depths: Floats, eye: float) -> float:
    """Slide the `eye` along one axis until the outermost points on its two sides are seen at equal angles."""
    for _ in range(16):  # each round moves to a pair that lies further out, and three are usually enough
        seen = (across - eye) / depths
        left, right = seen.argmin(), seen.argmax()
        if abs(seen[left] + seen[right]) <= 1e-4 * (seen[right] - seen[left]):
            break
        eye = (across[left] * depths[right] + across[right] * depths[left]) / (depths[left] + depths[right])
    return eye


def _reach(meshes: Iterable[Mesh]) -> Iterator[Floats]:
    """Sets of points in the world: of each still mesh, and of those that move at each of their moments."""
    moving: dict[object, list[Mesh]] = defaultdict(list)
    for mesh in meshes:
        if mesh.animate.keys().isdisjoint(PLACEMENT):
            yield _outline(mesh.geometry, mesh.transform)
        else:  # the parts of a model move as one
            moving[tuple(mesh.animate.get(name) or getattr(mesh, name) for name in PLACEMENT)].append(mesh)
    for parts in moving.values():
        held = {name: getattr(parts[0], name) for name in PLACEMENT}
        tracks = {name: track for name, track in parts[0].animate.items() if name in PLACEMENT}
        points = merged((_outline(part.geometry, part.matrix or np.eye(4)) for part in parts), CELLS // 2)
        scales = tracks["scale"].values if "scale" in tracks else [held["scale"]]
        if np.count_nonzero(np.abs(scales).max(axis=0) * np.ones(3)) < 2:  # it is never more than a line
            continue
        for moment in moments(tracks):
            yield _transformed(points, placement(**held | moment))


def _outline(geometry: Geometry, matrix: Floats | Sequence[Sequence[float]]) -> Floats:
    flat = flattening(matrix)
    return _transformed(geometry.extremes if flat is None else extreme_points(geometry.drawn_points(flat)), matrix)


def _transformed(points: Floats, matrix: Floats | Sequence[Sequence[float]]) -> Floats:
    rows = np.asarray(matrix)[:3]
    return np.asarray(points @ rows[:, :3].T + rows[:, 3])
