"""Running a batch."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import limits
from ..cache.fingerprint import UnknowableError, code_files, hash_file, hash_values
from ..config.recipe import DEFAULTS, Recipe, several_paths
from ..errors import PasswrightError
from ..files.pictures import WRITABLE, require_writable
from ..naming import make_folder, names_a_folder, refuse_overwriting
from ..workers import Workers, cores
from .items import Item, find_inputs, name_items
from .journal import Journal
from .task import Task

StrPath = str | os.PathLike[str]

MAX_ITEMS = 10_000_000


@dataclass
class BatchReport:
    total: int
    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)  # finished by an earlier run
    failed: dict[Item, str] = field(default_factory=dict)  # with the reason
    workers: Counter[str] = field(default_factory=Counter)  # how many each wrote, by its name and driver

    @property
    def ok(self) -> bool:
        return not self.failed


def batch(
    path: StrPath | None,
    inputs: StrPath | Iterable[StrPath] = (),
    *,
    output: StrPath,
    plugins: Any = (),
    overrides: Mapping[str, Any] | Iterable[str] | None = (),
    size: tuple[int, int] | None = None,
    allow: Iterable[StrPath] | None = (),
    time: float = 0.0,
    frames: int | None = None,
    fps: float | None = None,
    turntable: bool = False,
    quality: int | None = None,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = True,
    progress: Callable[[BatchReport], object] | None = None,
) -> BatchReport:
    """Render the pipeline at `path` for each of `inputs` and each of `frames`, passing over what is already done.

    With no `path`, each input gets the default pipeline of its kind. `output` is a folder, or a name such as
    "out/{stem}.jpg". A mistake that would fail every item raises; an item's own is in the report.
    """
    sources = list(find_inputs(several_paths(inputs)))
    if not sources and (path is None or frames is None):
        raise PasswrightError("there is nothing to render: give pictures or models, or a number of frames")
    if frames is None and (fps is not None or turntable):
        raise PasswrightError("fps and turntable need a number of frames")
    if frames is not None and frames < 1:
        raise PasswrightError(f"the number of frames starts at 1, not {frames}")
    limits.require("items", max(1, len(sources)) * (frames or 1), MAX_ITEMS)
    recipe = Recipe.of(path or DEFAULTS, plugins, overrides=overrides, size=size, allow=allow)
    pattern = _pattern(output)
    items = name_items(sources, frames, pattern, recipe.path.stem)
    refuse_overwriting((item.output for item in items), sources)

    task = Task(recipe, path is None, time, frames, fps, turntable, quality)
    count = None if scheduler else min(cores() if jobs is None else jobs, len(items))
    with Workers(count, scheduler, device=device, plugins=recipe.plugins) as workers:
        settings, shared = _settings(task, items, device)
        refuse_overwriting((item.output for item in items), shared)
        journal = Journal(next(folder for folder in pattern.parents if "{" not in str(folder)))
        report = BatchReport(len(items))
        waiting = []
        for item in items:
            if resume and journal.is_done(item.output, hash_values(settings, item)):
                report.skipped.append(item.output)
            else:
                waiting.append(item)
        _protect_models(workers, task, items, [item.output for item in waiting if _is_foreign(item.output, journal)])
        make_folder(journal.path.parent)
        journal.begin()
        notes: set[str] = set()
        for outcome in workers.map(task.render, waiting):
            if outcome.result is None:
                report.failed[outcome.item] = str(outcome.error)
            else:
                journal.record(outcome.item.output, hash_values(settings, outcome.item), outcome.result.files)
                report.written.append(outcome.item.output)
                report.workers[f"{outcome.worker} on {outcome.device}"] += 1
                for note in sorted(set(outcome.result.notes) - notes):
                    notes.add(note)
                    logging.getLogger("passwright").warning("%s", note)
            if progress:
                progress(report)
    return report


def _pattern(output: StrPath) -> Path:
    path = Path(output).absolute()
    if names_a_folder(output) or ("{" not in path.name and path.suffix.lower() not in WRITABLE):
        return path / "{stem}.png"
    require_writable(path)
    return path


def _settings(task: Task, items: list[Item], device: str) -> tuple[str, set[Path]]:
    """A hash of all that the items share, and the files among it."""
    files, kinds = task.shared(next((item for item in items if not item.is_model), items[0]))
    own = {item.input for item in items}
    try:
        hashes = [hash_file(file) for file in sorted((files - own) | code_files(kinds))]
        return hash_values(task, device, hashes), files
    except UnknowableError:
        return os.urandom(16).hex(), files


def _is_foreign(output: Path, journal: Journal) -> bool:
    return str(output) not in journal.records and output.exists()


def _protect_models(workers: Workers, task: Task, items: list[Item], replaced: list[Path]) -> None:
    """Files that no batch wrote may be the textures of any model in this one, which only reading it can tell."""
    if replaced:
        for outcome in workers.map(task.files_read, {item.input: item for item in items if item.is_model}.values()):
            refuse_overwriting(replaced, outcome.result or ())
