"""An earlier version of a subject, and what it makes of each of the subject's examples."""

import functools
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.errors import PasswrightError
from ...formats.pipelines.save import save
from ...graph.pipeline import Pipeline
from ...pass_api.base import Pass
from ..example import Example
from .git import Checkout

#: The settings of a pipeline, in groups that only make sense together.
_SETTINGS = (("passes",), ("input", "size"), ("samples",), ("background",), ("images",))


@dataclass(frozen=True, eq=False)
class Earlier:
    """`new` and `old` are the two versions of a file, if it has two. `glsl` has the earlier GLSL of passes' classes."""

    new: Example | None = None
    old: Example | None = None
    glsl: Mapping[type[Pass], Path] = field(default_factory=dict)
    files: frozenset[Path] = frozenset()  # that `old` was read from
    checkout: Checkout | None = None

    def of(self, own_scene: bool) -> "Earlier":
        """In a generated example, both versions are given one scene and one picture."""
        if own_scene or self.new is None or self.old is None:
            return self
        pipeline = self.old.pipeline.replace(input=self.new.pipeline.input, size=self.new.pipeline.size)
        return replace(self, old=self.new._replace(pipeline=pipeline))

    def counterpart(self, example: Example) -> Example | None:
        """None if the example has changed something in which the versions differ, as shrinking may."""
        if (found := self._with_old_settings(example)) is None or not self.glsl:
            return found
        passes = [
            _with_glsl(each, self.glsl[type(each)]) if type(each) in self.glsl else each
            for each in found.pipeline.passes
        ]
        return found._replace(pipeline=found.pipeline.replace(passes=passes))

    def save(self, example: Example, path: Path, comment: str, portable: Callable[[Pipeline], Pipeline]) -> list[str]:
        """Write what a replay of `example` needs, and return its options."""
        if (old := self.counterpart(example)) is None:
            return []
        passes = [self._kept(each, path.with_suffix(".data")) for each in old.pipeline.passes]
        save(path, portable(old.pipeline.replace(passes=passes)), old.scene, comment=comment)
        return ["--against", str(path)]

    def _with_old_settings(self, example: Example) -> Example | None:
        if self.new is None or self.old is None:
            return example
        try:
            versions = _varied_like(example, self.new), _varied_like(example, self.old)
        except PasswrightError:  # the earlier version doesn't take one of the values
            return None
        chosen: list[Any] = []
        for given, new, old in zip(*map(_groups, (example, *versions)), strict=True):
            if new != old and given != new:
                return None
            chosen += given if new == old else old
        names = [name for group in _SETTINGS for name in group]
        return Example(Pipeline(**dict(zip(names, chosen, strict=False))), chosen[-1], example.time)

    def _kept(self, technique: Pass, folder: Path) -> Pass:
        """The pass, with its files copied out of the checkout, which ends with this process."""
        if (checkout := self.checkout) is None:
            return technique
        named = {name: value for name, value in vars(technique).items() if isinstance(value, Path)}
        named = {name: value for name, value in named.items() if checkout.holds(value)}
        read = (file for source in technique.sources() for file in source.files)
        files = {file.resolve() for file in (*named.values(), *read) if checkout.holds(file)} if named else set()
        top = checkout.place_of(checkout.top)
        top = top if all(file.is_relative_to(top) for file in files) else checkout.root
        places = {file: folder / checkout.commit[:8] / file.relative_to(top) for file in files}
        for file, place in places.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, place)
        return technique.replace(**{name: places[value.resolve()] for name, value in named.items()})


def _varied_like(example: Example, version: Example) -> Example:
    """`version`, with the example's values for the uniforms that it leaves unset."""
    passes = list(version.pipeline.passes)
    if len(passes) != len(example.pipeline.passes) or not any(each.open_parameters() for each in passes):
        return version
    for index, varied in enumerate(example.pipeline.passes):
        if values := {
            name: getattr(varied, name) for name in varied.model_fields_set & {*passes[index].open_parameters()}
        }:
            passes[index] = passes[index].replace(**values)
    return version._replace(pipeline=version.pipeline.replace(passes=passes))


def _groups(example: Example) -> list[tuple[Any, ...]]:
    return [*(tuple(getattr(example.pipeline, name) for name in group) for group in _SETTINGS), (example.scene,)]


def _with_glsl(technique: Pass, glsl: Path) -> Pass:
    return _older(type(technique), glsl)(**{name: getattr(technique, name) for name in technique.model_fields_set})


@functools.lru_cache(64)
def _older(kind: type[Pass], path: Path) -> type[Pass]:
    """Today's Python with other GLSL, which then is all that says what the pass does."""

    class Older(kind):  # type: ignore[valid-type, misc]
        glsl = path
        reference_glsl = ""

        @classmethod
        def has_reference(cls) -> bool:
            return False

    return Older
