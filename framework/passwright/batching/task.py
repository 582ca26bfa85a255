"""What a worker does with one item."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..config.recipe import DEFAULTS, Recipe, completed
from ..errors import PasswrightError
from ..files.naming import make_folder
from ..files.overwriting import refuse_overwriting, watching_reads
from ..types import Bytes
from ..workers import Worker
from .companions import companions
from .items import Item
from .journal import Stamps, stamps

if TYPE_CHECKING:
    from ..animation import Timeline
    from ..config.load import Loaded

PICTURE_PIPELINE = DEFAULTS / "picture.toml"


class Made(NamedTuple):
    files: Stamps  # of the output, and of what only this item read
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Task:
    """What the items of a batch share."""

    recipe: Recipe
    by_default: bool  # whether each input gets the default pipeline of its kind
    time: float
    frames: int | None
    fps: float | None
    turntable: bool
    quality: int | None
    bits: int | None

    def recipe_for(self, item: Item) -> Recipe:
        """Pictures are given to the renderer, so one load serves them all. A model is part of the scene."""
        if item.input is None:
            return self.recipe
        if item.is_model:
            return replace(self.recipe, path=item.input) if self.by_default else replace(self.recipe, input=item.input)
        size = None if self.recipe.keeps_aspect else self.recipe.size
        path = PICTURE_PIPELINE if self.by_default else self.recipe.path
        return replace(self.recipe, path=path, input=_stand_in(), size=size)

    def shared(self, item: Item) -> tuple[set[Path], set[type]]:
        """The files and the classes of pass that items like this one need. Mistakes in the pipeline show here."""
        from ..config.load import load_passes

        files: set[Path] = set()
        if item.is_model:  # whose own faults must fail that item alone
            passes = load_passes(self.recipe_for(item), files)
        else:
            loaded = self.recipe_for(item).load(files)
            self._timeline(loaded)
            passes = loaded.pipeline.passes
        return files, set(map(type, passes))

    @watching_reads()
    def render(self, worker: Worker, item: Item) -> Made:
        from ..config.document import require_file
        from ..scene.picture import Picture

        read = stamps([item.input] if item.input else [])
        which = item.input if item.is_model else item.input is None
        if worker.kept.get("which") != which:
            loaded = self.recipe_for(item).load()
            timeline = self._timeline(loaded)
            scene = timeline.turning(loaded.scene) if self.turntable else loaded.scene
            worker.kept.update(which=which, loaded=(loaded, scene, timeline, stamps(loaded.files)))
        loaded, scene, timeline, files = worker.kept["loaded"]
        pipeline, inputs = loaded.pipeline, {}
        if item.input and not item.is_model:
            require_file(item.input)
            inputs["input"] = picture = Picture(item.input)
            if self.recipe.size and self.recipe.keeps_aspect:
                pipeline = pipeline.replace(size=completed(self.recipe.size, pipeline.size or picture.size))
        frame = worker.renderer.render(pipeline, scene, time=timeline.time(item.frame or 0), inputs=inputs)
        refuse_overwriting([item.output], loaded.files)
        make_folder(item.output.parent)
        frame.save(item.output, quality=self.quality, bits=self.bits)
        short = ("some pixels had more layers than the limit, and were cut short",) if frame.cut_short else ()
        subject = f"{item.input}: " if item.is_model else ""
        notes = (*frame.extras.notes, *(subject + note for note in frame.extras.pass_notes), *short)
        return Made((files if item.is_model else {}) | read | stamps([item.output]), notes)

    def files_read(self, worker: Worker, item: Item) -> set[Path]:
        """The files that a model needs, as far as it can be read."""
        files = companions(item.input, self.recipe.allow) if item.input else set()
        with suppress(PasswrightError):
            self.recipe_for(item).load(files)
        return files

    def _timeline(self, loaded: "Loaded") -> "Timeline":
        from ..animation import Timeline

        return Timeline.of(
            loaded.pipeline,
            loaded.scene,
            start=self.time,
            frames=self.frames or 1,
            fps=self.fps,
            turntable=self.turntable,
        )


def _stand_in() -> Bytes:
    """The picture with which a pipeline is loaded before its real inputs come."""
    return np.zeros((256, 256, 4), np.uint8)
