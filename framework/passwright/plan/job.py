"""One frame's worth of work."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

from ..errors import PasswrightError, suggest
from ..pipeline import Pipeline
from ..scene.camera import View
from ..scene.picture import as_picture
from ..scene.scene import Meshes, Names, Scene
from ..types import Floats, Size
from .centring import centred
from .selection import drawn_names
from .steps import Plan
from .wiring import START, make_plan

KEEPABLE = frozenset({"depth", "layers", "steps", "timings"})
EMPTY_SCENE = Scene()


@dataclass(frozen=True, eq=False)
class Job:
    """A plan, and what may change from frame to frame without changing it."""

    plan: Plan
    scene: Scene
    time: float
    inputs: Mapping[str, Any]  # each a Picture or a moderngl.Texture
    keep: frozenset[str]
    offset: Floats | None = None  # from the scene's world to the plan's
    drawn: Names = None  # the meshes to frame
    _views: dict[Size, View] = field(default_factory=dict)

    def view(self, size: Size) -> View:
        """The camera for a draw of this size."""
        if size not in self._views:
            view = self.scene.view(size[0] / size[1], self.time, self.drawn)
            self._views[size] = view if self.offset is None else view.translated(self.offset)
        return self._views[size]


class _Planned(NamedTuple):
    pipeline: Pipeline
    meshes: Meshes
    rest: object
    plan: Plan
    offset: Floats | None
    drawn: Names


class Planner:
    """Makes jobs, and keeps the last plan for as long as only the camera, the time or the inputs change."""

    def __init__(self) -> None:
        self._last: _Planned | None = None

    def job(
        self,
        pipeline: Pipeline,
        scene: Scene | None = None,
        *,
        time: float = 0.0,
        inputs: Mapping[str, Any] | None = None,
        keep: Collection[str] = (),
    ) -> Job:
        scene = EMPTY_SCENE if scene is None else scene
        if not isinstance(pipeline, Pipeline) or not isinstance(scene, Scene):
            given = f"{type(pipeline).__name__} and {type(scene).__name__}"
            raise PasswrightError(f"give a Pipeline and a Scene, in that order, not {given}")
        if not isinstance(time, Real) or not math.isfinite(time):
            raise PasswrightError(f"time must be a finite number of seconds, not {time!r}")
        kept = frozenset([keep] if isinstance(keep, str) else keep)
        for name in kept - KEEPABLE:
            raise PasswrightError(f"can't keep {name!r}; {suggest(name, KEEPABLE)}")
        images = {name: image if hasattr(image, "glo") else as_picture(image) for name, image in (inputs or {}).items()}
        if hasattr(start := images.get(START), "resized") and pipeline.size not in (None, start.size):
            images[START] = start.resized(pipeline.size)
        pipeline, meshes = pipeline.at(time), scene.meshes.at(time)
        sizes = {name: tuple(image.size) for name, image in images.items()}
        last = self._last
        if last is None or last.pipeline is not pipeline or last.meshes is not meshes or last.rest != (sizes, kept):
            world = centred(pipeline, meshes)
            plan = make_plan(world.pipeline, world.meshes, sizes, kept)
            drawn = drawn_names(pipeline.passes)
            last = self._last = _Planned(pipeline, meshes, (sizes, kept), plan, world.offset, drawn)
        return Job(last.plan, scene, float(time), images, kept, last.offset, last.drawn)
