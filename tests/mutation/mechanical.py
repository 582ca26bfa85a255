"""How many mechanical mutants of our GLSL `verify` kills with its default settings.

python tests/mutation/mechanical.py [--sample N] [--seed S] [--only TEXT] [--frames N] [--seconds S] [--jobs N]

A mutant counts if it changes a real frame by over 2/255. Each runs in a worker that a time limit ends, since a mutated
loop may never. It prints its tally as it goes, and when it is stopped. It exits with 1 if under 98% are killed.
"""

import argparse
import contextlib
import functools
import os
import pickle
import random
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from hypothesis import Phase, settings

import passwright as pw

sys.path.insert(0, str(Path(__file__).parents[1]))

from measuring.glsl_coverage import GlslCoverage
from measuring.shaders import short
from mutation.operators import LineEdit, edits_of
from mutation.pictures import differ, real_frames, seen
from mutation.planting import Mutant
from passwright.backends.gl.programs import Programs
from passwright.backends.workers import Workers
from passwright.verification.campaign import batches
from passwright.verification.campaign.search import EXAMPLES
from passwright.verification.running.runner import Runner
from passwright.verification.subjects.finding import find_subjects
from passwright.verification.tally import ExampleSeed

GOAL = 0.98
UNSHRUNK = settings(phases=[phase for phase in Phase if phase != Phase.shrink], database=None)  # it changes no status
OWNER = 6  # times as much of a hunt goes to the pass whose file has the mutant as to any other
IDLE = 15  # times a limit, on the wall clock: for a worker that is stuck without using the processor


class Limits(NamedTuple):
    """In seconds of processor time."""

    frame: float = 8  # for a real frame, which takes a second or two if its shaders are new to the driver
    step: float = 20  # for one render of an example and its check
    hunt: float = 40  # after which a mutant counts as a survivor, though the rest of the campaign might kill it


LIMITS = Limits()


class Candidate(NamedTuple):
    edit: LineEdit
    frames: list  # that run its line: each a pass's name, a pipeline and a scene


class Task(NamedTuple):
    edit: LineEdit
    frames: list  # their files, which a worker reads only once
    last_words: Path  # the file with the outcome, should the worker die
    limits: Limits


def candidates(frames, seed, only="", most=None):
    """All the mutants of the lines that `frames` run, in a random order, each with at `most` so many of the frames.

    Those are chosen at random, and listed from the one with the least GLSL to compile.
    """
    shown, edits, sizes, get = defaultdict(list), {}, {}, Programs.get

    def noting(programs, *shaders, **keywords):
        used.update(shader for shader in shaders[:2] if isinstance(shader, pw.Source))
        return get(programs, *shaders, **keywords)

    with (coverage := GlslCoverage(every_time=True)).renderer() as gl, mock.patch.object(Programs, "get", noting):
        for frame in frames:
            used = set()
            gl.device.resources.screen._own.clear()
            seen(gl, *frame[1:])
            edits |= {shader: set(edits_of(shader)) for shader in used - edits.keys()}
            sizes[id(frame)] = sum(len(shader.text) for shader in used)
            ran = {None, *coverage.collect()}
            for edit in {edit for shader in used for edit, statement in edits[shader] if statement in ran}:
                shown[edit].append(frame)
    order, rng = sorted(edit for edit in shown if only in str(edit)), random.Random(seed)
    rng.shuffle(order)
    chosen = (rng.sample(shown[edit], len(shown[edit]))[:most] for edit in order)
    return list(map(Candidate, order, (sorted(each, key=lambda frame: sizes[id(frame)]) for each in chosen)))


def try_mutant(worker, task):
    """Its outcome, and the details. A worker that dies is given its task again, and then only says where it was."""
    if task.last_words.exists():
        return pickle.loads(task.last_words.read_bytes())
    subjects, frames = _subjects(), [_frame(worker, file) for file in task.frames]
    with Mutant("", "", task.edit).planted(), pw.Renderer("gl") as gl:
        for name, pipeline, scene, right in frames:
            with _limited(task, task.limits.frame, "hangs or crashes a real frame", name):
                try:
                    if pixels := differ(seen(gl, pipeline, scene), right):
                        break
                except pw.PasswrightError:
                    return "doesn't run", ""
        else:
            return "changes nothing", ""
        shown = f"{pixels} pixels of a {name} frame"
        is_killed, last = _hunt(gl, task, _campaign(subjects, task.edit.file, pipeline), shown)
    if not is_killed:
        return "survived", f"as far as {_place(last)}; {shown}"
    if _fails_anyway(worker, last.subject, last.first, last.count, last.old):
        return "breaks this script", f"{_place(last)} fails with no mutant too"
    return "killed", f"by {_place(last)}; {shown}"


def _hunt(gl, task, campaign, shown):
    """Whether some batch failed, and the last one that ran."""
    started, runner = time.process_time(), Runner(gl)
    runner.observe = lambda _: _restart_timers(task.limits.step)
    for batch in campaign:
        with _limited(task, task.limits.step, "killed", f"it hangs or crashes {_place(batch)}; {shown}"):
            if _fails(runner, batch):
                return True, batch
        if time.process_time() - started > task.limits.hunt:
            break
    return False, batch


def _place(batch):
    number = None if batch.only is None else batch.first + batch.only
    return f"{batch.subject.name}, {replace(batch, old=None).place(number)}"


@functools.cache
def _fails_anyway(worker, subject, first, count, old):
    """A false alarm would seem to kill every mutant that came to it."""
    batch = batches.ExampleBatch(subject, 0, first, count, phases=tuple(UNSHRUNK.phases), old=old)
    return _fails(Runner(worker.renderer), batch)


@functools.cache
def _subjects():
    """By name. This also loads the kernels, before any time limit."""
    pw.verify("library", examples=0)
    return {subject.name: subject for subject in find_subjects(None, None, (), 0.0)[0]}


@functools.cache
def _frame(worker, file):
    """With its right picture, which the first worker to need it leaves for the others."""
    name, pipeline, scene = pickle.loads(file.read_bytes())
    if not (right := file.with_suffix(".right")).exists():
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(pickle.dumps(seen(worker.renderer, pipeline, scene)))
        partial.replace(right)
    return name, pipeline, scene, pickle.loads(right.read_bytes())


def _campaign(subjects, file, pipeline):
    """The default campaign. The subjects that are likely to fail come first, and share the time."""
    drawn = [each.name for each in pipeline.passes if each.name in subjects]
    if Path(file).is_relative_to(Path(pw.__file__).parent):
        owners = ["library"]
    else:  # a folder that is no pass, such as `shadows`, serves the frame's own passes
        owners = [name for name in Path(short(file)).with_suffix("").parts if name in subjects] or drawn
    likely = {name: OWNER if name in owners else 1 for name in (*owners, *drawn, "library", "pipelines")}
    for shares in likely, {name: 1 for name in subjects if name not in likely}:
        waiting = {name: _one_by_one(subjects[name]) for name in shares}
        spent = {name: 1 / share for name, share in shares.items()}  # so an owner has the first few seconds to itself
        while waiting:
            name, started = min(waiting, key=spent.__getitem__), time.process_time()
            if batch := next(waiting[name], None):
                yield batch
            else:
                del waiting[name]
            spent[name] += (time.process_time() - started) / shares[name]


def _one_by_one(subject):
    """Its examples as `verify` runs them. Half way, the first batch comes again whole, for those that it steers to."""
    whole = batches.batches_of(subject, EXAMPLES, 0, tuple(UNSHRUNK.phases), ())
    yield from (batch for batch in whole if batch.first is None)
    for batch in (batch for batch in whole if batch.first is not None):
        for index in range(batch.count):
            yield replace(batch, old=ExampleSeed(batch.seed, batch.first, batch.count, index))
        if batch.first == EXAMPLES // 2:
            yield next(each for each in whole if each.steers)


def _fails(runner, batch):
    """Without the time that describing a failure takes, or generating the same examples for each mutant."""
    skipped = {"describe_failure": mock.DEFAULT, "_makes_a_difference": mock.DEFAULT}
    with mock.patch.multiple(batches, _examples=_examples, **skipped):
        try:
            tally = batches.run_batch(runner, batch)
        except pw.PasswrightError:
            return True
    return bool(tally.failure or tally.witnesses)


def _examples(batch):
    return _generated(batch.subject, batch.first, batch.count)


@functools.cache
def _generated(subject, first, count, generate=batches._examples):
    return generate(batches.ExampleBatch(subject, 0, first, count))


def _restart_timers(seconds):
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * IDLE)


@contextlib.contextmanager
def _limited(task, seconds, *outcome):
    task.last_words.write_bytes(pickle.dumps(outcome))
    _restart_timers(seconds)
    try:
        yield
    finally:
        _restart_timers(0)


def measure(found, sample, jobs=1, hunt=LIMITS.hunt):
    """The count of each outcome, once `sample` mutants have counted and the ones under way are done."""
    counts, files, started = Counter(), {}, time.monotonic()

    def tasks(folder):
        for number, (edit, frames) in enumerate(found):
            if counts["killed"] + counts["survived"] >= sample:
                return
            for frame in (frame for frame in frames if id(frame) not in files):
                files[id(frame)] = folder / f"frame-{len(files)}"
                files[id(frame)].write_bytes(pickle.dumps(frame))
            yield Task(edit, [files[id(each)] for each in frames], folder / str(number), LIMITS._replace(hunt=hunt))

    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as folder,
        Workers(jobs, device="gl", apart=True) as workers,
    ):
        for done in workers.map(try_mutant, tasks(Path(folder))):
            outcome, details = done.result or ("breaks this script", done.error)
            counts[outcome] += 1
            if details:
                tally = f"{time.monotonic() - started:4.0f} s, {_share(counts)}"
                print(f"{tally}: {outcome} ({details}); {done.item.edit}", flush=True)
    return counts


def _share(counts):
    return f"{counts['killed']} of {counts['killed'] + counts['survived']} killed"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sample", type=int, default=100, help="how many mutants that count")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the mutants with this text in their file's name or their line")
    parser.add_argument("--frames", type=int, default=8, help="the most that a mutant is tried on; 0 for all")
    parser.add_argument("--seconds", type=float, default=LIMITS.hunt, help="of the campaign, to call it a survivor")
    parser.add_argument("--jobs", type=int, help="left out, one for each core")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    found = candidates(real_frames(), arguments.seed, arguments.only, arguments.frames or None)
    print(f"{len(found):,} mutants to sample from", flush=True)
    counts = measure(found, arguments.sample, arguments.jobs, arguments.seconds)
    print(f"{_share(counts)};", ", ".join(f"{name}: {count}" for name, count in sorted(counts.items())))
    is_enough = counts["killed"] >= GOAL * (counts["killed"] + counts["survived"]) > 0
    return 0 if is_enough and not counts["breaks this script"] else 1


if __name__ == "__main__":
    from mutation import mechanical  # so that workers find its functions by name

    sys.exit(mechanical.main())
