"""Running many examples of many subjects, here or on workers."""

import contextlib
import functools
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from ...backends.ranges.analysis import Key
from ...backends.ranges.precision import Precision, as_precision
from ...backends.ranges.waivers import Waive, as_rules
from ...backends.renderer import Renderer
from ...core.arguments import several
from ...core.errors import PasswrightError
from ...core.naming import make_folder
from ...pass_api.plugins.registry import Plugins
from ...scene.scene import Scene
from ..reports.folder import ReportFolder
from ..results import Report, Result, conclude
from ..subjects.against import Against
from ..subjects.finding import find_subjects, with_strategies
from ..subjects.subject import Subject
from ..tally import ExampleSeed, Tally
from .batches import ExampleBatch, batches_of
from .database import Database
from .search import EXAMPLES, SearchSettings
from .workers import RunOptions, run_batches

if TYPE_CHECKING:
    import hypothesis


def verify(
    target: Any = None,
    scene: Scene | None = None,
    *,
    examples: int | None = None,
    seed: int = 0,
    plugins: Plugins = (),
    device: Renderer | str = "gl",
    precision: Precision | str = "default",
    time: float = 0.0,
    against: Against = None,
    waive: Waive = (),
    require_reference: bool = False,
    report: str | os.PathLike[str] | None = None,
    failures: str | os.PathLike[str] | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    strategies: Mapping[str, Any] | None = None,
    settings: "hypothesis.settings | None" = None,
    database: "Database | EllipsisType" = ...,
    timeout: float | None = None,
    isolate: bool = True,
) -> Report:
    """Hold passes to their references and laws, on `examples` generated scenes each.

    `target` is a pass (its name, its class or an instance), a `Pipeline` with its `scene`, the path of a shader
    file, a pipeline file or a folder, or a list of those. Left out, it is every registered pass, and pipelines
    composed from them.
    `against` makes an earlier version the reference: a file, a folder of them, or "git:REV".
    `strategies` are Hypothesis's, for "parameters", "pictures", "scenes" or whole "examples".
    Hypothesis's `settings`, by default its current profile, give the phases and the `database` of old failures.
    Your own passes run in another process unless `isolate` is false. Each call to one may take `timeout` seconds.
    `waive` names the rules whose findings are accepted. With `require_reference`, `portable` is not enough.
    The folder `report` gets the reports and the shrunk failures. The folder `failures` gets the same, but only if
    something fails. With neither, a failure goes to the folder of the running pytest test, or to a temporary one.
    """
    plugins = several(plugins)
    subjects, notes = find_subjects(target, scene, plugins, time, against)
    subjects = with_strategies(subjects, strategies)
    search = SearchSettings.of(settings, database, timeout, isolate, examples)
    folder = Path(failures) if failures else None
    campaign = Campaign(
        subjects,
        search.examples(examples),
        seed,
        precision,
        plugins,
        notes,
        folder,
        as_rules(waive),
        require_reference,
        search,
        search.budget(examples),
    )
    if report is not None:
        make_folder(campaign.keep_in(Path(report)))
    return campaign.run(device, jobs, scheduler)


@dataclass
class Campaign:
    """Subjects, and how to test them."""

    subjects: Sequence[Subject]
    examples: int = EXAMPLES
    seed: int = 0
    precision: Precision | str = "default"
    plugins: Sequence[Any] = ()
    notes: Sequence[str] = ()
    folder: Path | None = None  # for failures and reports
    waive: frozenset[str] = frozenset()
    require_reference: bool = False
    search: SearchSettings = field(default_factory=SearchSettings.of)
    budget: int | None = None  # for each batch of a file's examples
    always_report: bool = False
    on_examples: Callable[[int], object] = field(default=lambda count: None)
    on_result: Callable[[Result], object] = field(default=lambda result: None)

    def __post_init__(self) -> None:
        as_precision(self.precision)
        self.inputs = {file for subject in self.subjects for file in subject.files}
        self.inputs |= {Path(plugin) for plugin in self.plugins if isinstance(plugin, str | os.PathLike)}
        least = 0 if all(subject.own or subject.error for subject in self.subjects) else 1
        if not isinstance(self.examples, int) or self.examples < least:
            raise PasswrightError(f"examples must be a whole number from {least} up, not {self.examples!r}")

    def keep_in(self, folder: Path) -> Path:
        """Write the reports to `folder`, even if everything passes."""
        self.folder, self.always_report = folder, True
        return folder

    @functools.cached_property
    def reports(self) -> ReportFolder:
        return ReportFolder(self.folder, self.inputs, self._replay_options())

    @functools.cached_property
    def batches(self) -> list[ExampleBatch]:
        phases, old = self.search.phases, self.search.old_failures
        parts = (batches_of(x, self.examples, self.seed, phases, old.of(x), self.budget) for x in self.subjects)
        return [batch for part in parts for batch in part]

    def run(self, device: Renderer | str = "gl", jobs: int | None = 1, scheduler: str | None = None) -> Report:
        """`jobs` is a number of processes, or None for one on each core."""
        self.reports.protect()
        progress, drivers = _Progress(self), dict[str, str]()
        options = RunOptions(self.precision, self.waive, self.search.timeout, self.search.isolate)
        outcomes = run_batches(progress.wanted(), options, device, jobs, scheduler, progress.freed)
        with contextlib.closing(outcomes):
            for batch, tally, worker, driver in outcomes:
                drivers |= {worker: driver} if driver else {}
                progress.record(batch, tally)
                if progress.is_running_on:
                    break
        progress.announce()
        report = Report(progress.results, self.seed, drivers, [*self.notes, *sorted(progress.notes)])
        self.reports.finish(report, self.always_report)
        return report

    def _replay_options(self) -> list[str]:
        options = []
        if isinstance(self.precision, str) and self.precision != "default":
            options.append(("--precision", self.precision))
        options += [("--waive", str(rule)) for rule in sorted(self.waive)]
        options += [("--timeout", f"{self.search.timeout:g}")] if self.search.timeout else []
        return [word for option in options for word in option]


class _Progress:
    """Turns batches that finish in any order into the results that one process would have had."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.results: list[Result] = []
        self.notes: set[str] = set()
        self._tallies: dict[tuple[Subject, int | None, ExampleSeed | None], Tally] = {}
        self._over: set[Subject] = set()
        self._running = 0  # batches
        self._taken: set[ExampleBatch] = set()  # those that a worker is still on
        self._witnessed: dict[Subject, set[Key]] = {subject: set() for subject in campaign.subjects}
        self._batches: dict[Subject, list[ExampleBatch]] = {subject: [] for subject in campaign.subjects}
        for batch in campaign.batches:
            self._batches[batch.subject].append(batch)

    @property
    def is_running_on(self) -> bool:
        """Whether workers are still busy, and perhaps hung, with batches that no result needs."""
        return self._running > 0 and len(self.results) == len(self.campaign.subjects)

    def wanted(self) -> Iterator[ExampleBatch]:
        """A worker keeps to one subject while there are others, since each worker compiles its shaders anew."""
        waiting = {subject: deque(batches) for subject, batches in self._batches.items() if batches}
        while waiting:
            busy = {batch.subject for batch in self._taken}
            subject = next((each for each in waiting if each not in busy), next(iter(waiting)))
            batch = waiting[subject].popleft()
            if not waiting[subject]:
                del waiting[subject]
            if subject in self._over:
                self.campaign.on_examples(batch.count)
            else:
                self._running += 1
                self._taken.add(batch := replace(batch, witnessed=frozenset(self._witnessed[subject])))
                yield batch

    def freed(self, batch: ExampleBatch) -> None:
        self._taken.discard(batch)

    def record(self, batch: ExampleBatch, tally: Tally) -> None:
        self._running -= 1
        self.freed(batch)
        if batch.old and not tally.recipes:
            self.campaign.search.old_failures.forget(batch.subject, batch.old)
            tally = Tally(notes=tally.notes, error=tally.error)  # so that a green report depends on the seed alone
        self._tallies[batch.subject, batch.first, batch.old] = tally
        self._witnessed[batch.subject].update(tally.witnesses)
        self.notes |= tally.notes
        if tally.is_over:
            self._over.add(batch.subject)
        self.campaign.on_examples(batch.count)
        self.announce()

    def announce(self) -> None:
        """Conclude each subject, in order, once it has all its batches or those up to its first failure."""
        for subject in self.campaign.subjects[len(self.results) :]:
            generated, own = Tally(), None
            for batch in self._batches[subject]:
                if (tally := self._tallies.get((subject, batch.first, batch.old))) is None:
                    return
                if batch.first is None:
                    own = tally
                else:
                    generated.add(tally)
                if tally.is_over:
                    break
            for recipe in generated.recipes:
                self.campaign.search.old_failures.remember(subject, recipe)
            self.results.append(result := conclude(subject, generated, own, self.campaign.require_reference))
            self.campaign.reports.save(subject, result)
            self.campaign.on_result(result)
