"""Moving a distant scene to the origin, so that passes which compare world positions keep their precision."""

from typing import NamedTuple

import numpy as np

from ..pipeline import Pipeline
from ..scene.geometry import DISTANT
from ..scene.scene import Meshes
from ..technique.image import ImagePass
from ..types import Floats


class Centred(NamedTuple):
    pipeline: Pipeline
    meshes: Meshes
    offset: Floats | None = None  # how far the world has moved


def centred(pipeline: Pipeline, meshes: Meshes) -> Centred:
    """The same picture from a world that has been moved, if that helps and every pass allows it."""
    low, high = meshes.corners.min(axis=0), meshes.corners.max(axis=0)
    offset = -(low + high) / 2
    if np.abs(offset).max() <= DISTANT * (high - low).max():
        return Centred(pipeline, meshes)
    moved = [each if isinstance(each, ImagePass) else each.translated(offset) for each in pipeline.passes]
    if None in moved or tuple(moved) == pipeline.passes:
        return Centred(pipeline, meshes)
    meshes = Meshes(mesh.replace(translate=mesh.translate + offset) for mesh in meshes)
    return Centred(pipeline.replace(passes=moved), meshes, offset)
