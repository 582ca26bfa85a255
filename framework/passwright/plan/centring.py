"""Moving a distant view to the origin, so that passes which compare world positions keep their precision.

The move depends on nothing but the scene and the camera, so every device and the checker make the same one.
"""

import math

import numpy as np

from ..errors import PasswrightError
from ..pipeline import Pipeline
from ..scene.camera import View
from ..scene.geometry import DISTANT
from ..scene.scene import Meshes, Names, Scene
from ..technique.image import ImagePass
from ..types import Floats, Vec3

ORIGIN = (0.0, 0.0, 0.0)


class World:
    """A pipeline and its meshes at one moment, which can be moved together."""

    def __init__(self, pipeline: Pipeline, meshes: Meshes, drawn: Names) -> None:
        self.pipeline, self.meshes, self.drawn = pipeline, meshes, drawn
        drawing = [each for each in pipeline.passes if not isinstance(each, ImagePass)]
        moved = [each.translated(np.zeros(3)) for each in drawing]
        # A move is possible if every pass can follow it, and of use if any has to.
        self._movable = None not in moved and any(new is not old for new, old in zip(moved, drawing, strict=True))

    def origin(self, scene: Scene, aspect: float, time: float) -> Vec3:
        """The point to move to the origin. It stays the same while the camera moves a little."""
        if not self._movable:
            return ORIGIN
        boxes = self.meshes.corners.reshape(-1, 8, 3)
        centre, size = _centre_and_size(boxes)
        origin = centre if np.abs(centre).max() > DISTANT * size else np.zeros(3)
        target = scene.camera.at(time).target
        if target is None:
            target = ORIGIN if scene.camera.eye is not None else tuple(scene.meshes.framing(self.drawn).centre)
        focus, height = _focus(scene.view(aspect, time, self.drawn), np.array(target), boxes)
        if 0 < DISTANT * height < np.abs(focus - origin).max():
            # The nearest point of a grid, and then the middle of the meshes that lie round it.
            spacing = 2.0 ** math.floor(math.log2(DISTANT * height * 0.75))
            origin = np.round(focus / spacing) * spacing
            if (near := np.abs(boxes - origin).max(axis=(1, 2)) <= spacing).any():
                origin = _centre_and_size(boxes[near])[0]
        x, y, z = origin.tolist()
        return x, y, z

    def about(self, origin: Vec3) -> tuple[Pipeline, Meshes, Floats | None]:
        """The same picture from a world that has `origin` at its middle, and how far that world has moved."""
        unmoved = self.pipeline, self.meshes, None
        if origin == ORIGIN:
            return unmoved
        offset = np.negative(origin)
        try:
            passes = [each if isinstance(each, ImagePass) else each.translated(offset) for each in self.pipeline.passes]
            meshes = Meshes(mesh.replace(translate=mesh.translate + offset) for mesh in self.meshes)
            return self.pipeline.replace(passes=passes), meshes, offset
        except PasswrightError:  # something on the far side of the world would go out of range
            return unmoved


def _centre_and_size(boxes: Floats) -> tuple[Floats, float]:
    points = np.ascontiguousarray(boxes.reshape(-1, 3).T)
    low, high = points.min(axis=1), points.max(axis=1)
    return (low + high) / 2, float((high - low).max())


def _focus(view: View, target: Floats, boxes: Floats) -> tuple[Floats, float]:
    """Where the camera looks, and the height of its view there.

    That is its target, unless the target only gives a direction and the meshes in view are elsewhere along it.
    """
    axes, shift = view.view[:3, :3], view.view[:3, 3]
    # Not a matrix product, which wakes BLAS's threads to spin beside the rasterizer's.
    x, y, z = np.einsum("ij,ncj->icn", axes, boxes) + shift[:, None, None]
    depths, scale = -z, view.projection.diagonal()
    w = depths if view.perspective else 1.0
    outside = [x * scale[0] > w, x * scale[0] < -w, y * scale[1] > w, y * scale[1] < -w, depths <= 0]
    seen = depths[:, ~np.all(outside, axis=1).any(axis=0)]
    depth = aimed = -float(axes[2] @ target + shift[2])
    if seen.size:
        first, last = seen.min(axis=0), seen.max(axis=0)
        if view.perspective:  # the nearest mesh is seen in the most detail; one beside the eye counts by its length
            depth = min(aimed, float(np.maximum(last, last - first).min()))
        else:
            within = np.clip(aimed, first, last)
            depth = float(within[np.abs(within - aimed).argmin()])
    return target + (aimed - depth) * axes[2], 2 * (depth if view.perspective else 1) / float(scale[1])
