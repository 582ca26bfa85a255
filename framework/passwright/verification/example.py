"""The arguments of one render."""

from typing import NamedTuple

from ..graph.pipeline import Pipeline
from ..scene.scene import Scene


class Example(NamedTuple):
    """The arguments of one render."""

    pipeline: Pipeline
    scene: Scene
    time: float = 0.0

    @property
    def triangles(self) -> int:
        return sum(len(mesh.geometry.triangles) for mesh in self.scene.meshes)

    @property
    def primitives(self) -> dict[str, int]:
        """How many it has of each kind that it has."""
        keys = {"triangle": "triangles", "segment": "lines", "point": "points"}
        counts = {kind: sum(len(getattr(m.geometry, key)) for m in self.scene.meshes) for kind, key in keys.items()}
        return {kind: count for kind, count in counts.items() if count}
