"""Turning the targets of `verify` into subjects."""

import functools
import itertools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import PasswrightError
from ...formats.pipelines.document import require_file
from ...formats.pipelines.load import Loaded, load_with_files
from ...graph.authorship import is_built_in
from ...graph.pipeline import Pipeline
from ...pass_api.base import Pass
from ...pass_api.conventions.cards import sample_card
from ...pass_api.plugins.registry import Plugins, Registry, installed
from ...pass_api.source import FILE_NAME, read_source
from ...scene.scene import Scene
from ..example import Example
from ..running.runner import explicit
from .against import Against, with_earlier
from .folders import files_in, is_shader, runnable
from .subject import LIBRARY, Subject

COMPOSED = "pipelines"
SHADER_SIZE = (63, 35)  # of a shader file's own frame, unless one is given: odd, so that a pixel is at the very centre


def find_subjects(
    target: Any, scene: Scene | None, plugins: Plugins, time: float, against: Against = None, **loading: Any
) -> tuple[list[Subject], list[str]]:
    """The subjects that `target` stands for, and a note on each registered pass that is left out."""
    if scene is not None and not isinstance(target, Pipeline):
        raise PasswrightError("a scene goes with a Pipeline; give the other arguments of verify by name")
    registry = Registry(plugins)
    if target is None and against:
        raise PasswrightError("against: name the files or passes to compare")
    if target is None:
        subjects, notes = _everything(registry)
        return _among_others(subjects), notes
    read = functools.partial(load_with_files, plugins=plugins, **loading)
    subjects, notes = _named(target, scene, registry, read, time)
    subjects, more = with_earlier(subjects, against, lambda path: _subject(path, None, registry, read, time))
    return _among_others(subjects), notes + more


def _among_others(subjects: list[Subject]) -> list[Subject]:
    return [replace(subject, one_of_many=True) for subject in subjects] if subjects[1:] else subjects


def with_strategies(subjects: list[Subject], strategies: Mapping[str, Any] | None) -> list[Subject]:
    if strategies is None:
        return subjects
    from ..strategies.custom import as_strategies

    given = as_strategies(strategies)
    if "parameters" in given and not any(subject.kind for subject in subjects):
        raise PasswrightError("strategies: 'parameters' goes with a pass; a pipeline keeps its own values")
    return [replace(subject, given={**subject.given, **given}) for subject in subjects]


def _named(
    target: Any, scene: Scene | None, registry: Registry, read: Callable[..., Loaded], time: float
) -> tuple[list[Subject], list[str]]:
    if isinstance(target, tuple) and len(target) == 2 and isinstance(target[1], Scene):
        target, scene = target  # as `load` returns them
    targets = list(target) if isinstance(target, list | tuple | set) else [target]
    if not targets:
        raise PasswrightError("there is nothing to verify: the list is empty")
    # A pass's name is not taken for a folder, such as that of its own package.
    targets = [
        registry[each] if isinstance(each, str) and each in registry and Path(each).is_dir() else each
        for each in targets
    ]
    if not any(map(_is_folder, targets)) and sum(map(_is_path, targets)) < 2:
        return [_subject(each, scene, registry, read, time) for each in targets], []
    named, left_out = runnable((Path(x) for x in targets if _is_path(x) and not _is_folder(x)), registry.conventions)
    subjects = []
    for each in targets:
        if not _is_path(each):
            subjects.append(_subject(each, scene, registry, read, time))
            continue
        if not _is_folder(each):
            require_file(Path(each))
            paths = [Path(each)] * (Path(each) in named)
        else:
            paths, others = runnable(files_in(Path(each), registry.conventions), registry.conventions)
            own = _glsl_of_passes(registry)
            left_out |= others | {path: own[path.resolve()] for path in paths if path.resolve() in own}
            paths = [path for path in paths if path not in left_out]
        for path in paths:
            within = path.relative_to(each) if _is_folder(each) else Path(path.name)
            name = str(path) if any(within.as_posix() == subject.name for subject in subjects) else within.as_posix()
            try:
                found = _subject(path, scene, registry, read, time)
                subjects.append(replace(found, name=name, one_of_many=True, within=within))
            except PasswrightError as error:
                subjects.append(Subject(name, files=frozenset({path}), error=str(error)))
    if not subjects:
        places = ", ".join(repr(os.fspath(each)) for each in targets)
        raise PasswrightError(f"there is nothing to verify in {places}: no pipeline, and no shader with an entry point")
    return subjects, [f"{path} is left out: {reason}" for path, reason in left_out.items()]


def _glsl_of_passes(registry: Registry) -> dict[Path, str]:
    """The files that plugins' passes take their GLSL from, which need those passes' parameters; and what to do."""
    files = {}
    for name, key in itertools.product(registry, ("glsl", "reference_glsl")):
        with suppress(PasswrightError):  # verifying the pass will say what is wrong
            given = getattr(kind := registry[name], key)
            if not is_built_in(kind) and (isinstance(given, Path) or FILE_NAME.fullmatch(given)):
                path = read_source(kind, given, key).files[0].resolve()
                files[path] = f"it is GLSL of the pass {name!r}, which --pass {name} verifies"
    return files


def _is_path(target: Any) -> bool:
    """Whether a target names a file or a folder, and not a pass."""
    if isinstance(target, str) and re.fullmatch(r"[\w-]*", target):
        return Path(target).is_file() or (Path(target).is_dir() and target not in (COMPOSED, LIBRARY, ""))
    return isinstance(target, str | os.PathLike)


def _is_folder(target: Any) -> bool:
    return _is_path(target) and Path(target).is_dir()


def _everything(registry: Registry) -> tuple[list[Subject], list[str]]:
    if registry.failures:
        raise PasswrightError("; ".join(registry.failures.values()))
    # A file plugin is what its author is waiting for, so it goes first.
    kinds = sorted(registry.values(), key=lambda kind: kind.name in installed())
    subjects = [Subject(kind.name, kind) for kind in kinds if not is_a_runner(kind)]
    notes = [f"{kind.name} is left out: it runs what a pipeline file gives it" for kind in kinds if is_a_runner(kind)]
    return [*subjects, _composed(kinds), _library()], notes


def is_a_runner(kind: type[Pass]) -> bool:
    """Whether a pass is nothing by itself: it has no reference, and no example of what it needs, such as a file."""
    return not kind.has_reference() and Subject(kind.name, kind).obstacle is not None


def _composed(kinds: Iterable[type[Pass]]) -> Subject:
    from ..strategies.pipelines import composable

    return Subject(COMPOSED, kinds=composable(kinds))


def _library() -> Subject:
    from .library import library

    return library()


def _subject(target: Any, scene: Scene | None, registry: Registry, read: Callable[..., Loaded], time: float) -> Subject:
    if isinstance(target, Pipeline):
        return Subject("pipeline", own=explicit(Example(target, scene or Scene(), time)))
    if isinstance(target, Pass) or (isinstance(target, type) and issubclass(target, Pass)):
        if not target.name:
            raise PasswrightError('a pass needs a name to be verified; add `name = "..."` to its class')
        return Subject(target.name, target)
    if isinstance(target, str) and not _is_path(target):
        if target == LIBRARY and target not in registry:
            return _library()
        composed = target == COMPOSED and target not in registry
        return _composed(registry.values()) if composed else Subject(target, registry[target])
    if isinstance(target, str | os.PathLike):
        loaded = read(target)
        pipeline = loaded.pipeline
        if is_shader(Path(target), registry.conventions) and pipeline.size is None:
            pipeline = pipeline if pipeline.input not in (None, sample_card(0)) else pipeline.replace(size=SHADER_SIZE)
        own = explicit(Example(pipeline, loaded.scene, time))
        return Subject(Path(target).name, own=own, files=loaded.files, path=Path(target))
    raise PasswrightError(f"can't verify {target!r}: give a pass, its name, a pipeline, or a file's or a folder's path")
