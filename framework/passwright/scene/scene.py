"""Meshes and a camera."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainValidator

from .. import limits
from ..types import Floats
from ..value import Value
from .camera import Camera, View
from .framing import framing
from .mesh import Mesh
from .transform import box_corners

MOMENTS = 25  # at which a moving scene is measured for framing


class Meshes(tuple[Mesh, ...]):
    """A scene's meshes. Scenes that differ only in their camera share one, with all that is cached on it."""

    @cached_property
    def corners(self) -> Floats:
        """The corners, (n, 3), of the box round each mesh that has triangles."""
        boxes = [mesh.corners for mesh in self if len(mesh.geometry.triangles)]
        return np.concatenate(boxes or [box_corners(np.array([[-0.5] * 3, [0.5] * 3]))])

    @cached_property
    def duration(self) -> float:
        return max((mesh.duration for mesh in self), default=0.0)

    @cached_property
    def moves(self) -> bool:
        return any(mesh.animate for mesh in self)

    @cached_property
    def extent(self) -> Floats:
        """`corners` over the whole animation."""
        times = np.linspace(0, self.duration, MOMENTS if self.moves else 1).tolist()
        return np.concatenate([self.at(time).corners for time in times])

    def at(self, time: float) -> "Meshes":
        return Meshes(mesh.at(time) for mesh in self) if self.moves else self


def _meshes(given: Any) -> Meshes:
    if isinstance(given, Meshes):
        return given
    if isinstance(given, Mesh) or hasattr(given, "faces"):
        given = [given]
    if not isinstance(given, Iterable) or isinstance(given, str):
        raise ValueError("should be a list of meshes")
    meshes = Meshes(mesh if isinstance(mesh, Mesh) else Mesh(mesh) for mesh in given)
    limits.require("triangles", sum(len(mesh.geometry.triangles) for mesh in meshes), limits.TRIANGLES, ("mesh",))
    return meshes


class Scene(Value):
    """What the draw passes draw. Of fragments at equal depth, the later mesh lies on top."""

    meshes: Annotated[Meshes, PlainValidator(_meshes)] = Meshes()
    camera: Camera = Field(default_factory=Camera)

    def __init__(self, meshes: Any = (), camera: Camera | None = None, **fields: Any) -> None:
        super().__init__(meshes=meshes, camera=camera or Camera(), **fields)

    @property
    def duration(self) -> float:
        """The time of the last key frame."""
        return max(self.meshes.duration, self.camera.duration)

    def view(self, aspect: float, time: float = 0.0) -> View:
        camera, corners = self.camera.at(time), self.meshes.at(time).corners
        if camera.eye is not None:
            return camera.view(aspect, corners)
        moving = bool(self.meshes.moves or self.camera.animate)
        return camera.view(aspect, corners, framing(camera, aspect, self.meshes.extent, moving))
