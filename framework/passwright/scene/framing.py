"""Placing a camera that has no eye, so that the scene fills its view."""

import math

import numpy as np

from ..types import Floats
from .camera import Camera, Pose

MARGIN = 1.08  # round a framed scene


def framing(camera: Camera, aspect: float, points: Floats, as_sphere: bool) -> Pose:
    half = camera.slope
    low, high = points.min(axis=0), points.max(axis=0)
    target = (low + high) / 2 if camera.target is None else np.array(camera.target)
    # Look along z, or along y where z is up; but never at the edge of a flat scene.
    back = np.array([0.0, -1.0, 0.0] if abs(camera.up[2]) > abs(camera.up[1]) else [0.0, 0.0, 1.0])
    flat = high - low <= 1e-6 * (high - low).max()
    if flat.sum() == 1 and not back[flat].any():
        back = flat.astype(float)
    axes = camera.axes(back)
    x, y, z = np.einsum("ij,nj->in", axes, points - target)
    radius = float(np.sqrt(x * x + y * y + z * z).max())
    if as_sphere or camera.height is not None:
        distance = radius / math.sin(math.atan(half * min(aspect, 1)))
    else:
        distance = 0.0
        for axis, along, slope in (axes[0], x, half * aspect / MARGIN), (axes[1], y, half / MARGIN):
            # Where the two sides of the view, drawn tight round the scene, cross the target's plane.
            first, last = float((along - slope * z).min()), float((along + slope * z).max())
            shift = (first + last) / 2 if camera.target is None else 0.0
            target, distance = target + shift * axis, max(distance, (last - shift) / slope, (shift - first) / slope)
    return Pose(target + axes[2] * (max(distance, z.max() + 0.1 * radius) or 1), axes)
