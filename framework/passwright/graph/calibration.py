"""Cameras that are calibrated for a picture: keeping their view when its size changes."""

from ..core.types import Size
from ..pass_api.draw import DrawPass
from ..scene.scene import Scene
from .pipeline import Pipeline


def calibrated(scene: Scene, pipeline: Pipeline, size: Size) -> Scene:
    """With intrinsics and projections tied to a frame of `size`, but for those of draws with a size of their own."""
    draws = (each for each in pipeline.passes if isinstance(each, DrawPass))
    own = {draw.wired("camera") for draw in draws if draw.wired("size")}
    cameras = {name: camera if name in own else camera.calibrated(size) for name, camera in scene.cameras.items()}
    return scene.replace(camera=scene.camera.calibrated(size), cameras=cameras)
