"""Running a plan on a backend: the order of steps, the lifetimes of resources, and what the frame keeps."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from ..core.arrays import sealed
from ..pass_api.sampling import output_values
from .frame import Extras, Frame, Snapshot, Storage
from .job import Job
from .resources import COLOR, PORTS, TOTALS, Resource
from .steps import Draw, Fill, Filter, LoadImage, Reduce, Step

LARGE_FILL = 2**18  # pixels, from which the snapshot of one colour keeps a single row

Made = TypeVar("Made", covariant=True)
Held = TypeVar("Held")


@dataclass(eq=False, slots=True)
class StepInputs(Generic[Held]):
    """The resources that a step reads, in its backend's own form."""

    ports: dict[str, Held]
    named: dict[str, Held]
    writable: frozenset[str] = frozenset()  # the ports that nothing reads afterwards

    @classmethod
    def of(cls, step: Step, fetch: Callable[[Resource], Held]) -> "StepInputs[Held]":
        inputs = cls({}, {})
        for port, resource in step.reads.items():
            inputs.ports[port] = fetch(resource)
        for name, index in step.named.items():
            inputs.named[name] = fetch(Resource(index))
        return inputs


class Operations(Protocol[Made]):
    """One for each kind of step."""

    def fill(self, step: Fill) -> Made: ...
    def load(self, step: LoadImage, picture: Any) -> Made: ...
    def draw(self, step: Draw, inputs: StepInputs[Any]) -> Made: ...
    def reduce(self, step: Reduce, inputs: StepInputs[Any]) -> Made: ...
    def filter(self, step: Filter, inputs: StepInputs[Any]) -> Made: ...


class Backend(Operations[Mapping[str, Any]], Protocol):
    """A device at work on one job. Each operation returns what its step `writes`, by port."""

    notes: list[str]

    def read(self, port: str, value: Any) -> Any:
        """A resource in main memory."""

    def release(self, value: Any) -> None:
        """Nothing will read it again."""

    def store(self, image: Any) -> Storage:
        """An image that outlives the job."""

    def wait(self) -> None:
        """Until the steps so far are finished."""


def run_step(operations: Operations[Made], job: Job, step: Step, inputs: StepInputs[Any]) -> Made:
    if isinstance(step, Filter):
        return operations.filter(step, inputs)
    if isinstance(step, Draw):
        return operations.draw(step, inputs)
    if isinstance(step, Reduce):
        return operations.reduce(step, inputs)
    if isinstance(step, Fill):
        return operations.fill(step)
    assert isinstance(step, LoadImage)
    return operations.load(step, job.picture(step))


def execute(job: Job, backend: Backend) -> Frame:
    plan, totals = job.plan, dict.fromkeys(TOTALS, 0)
    values: dict[tuple[int, str], Any] = {}
    snapshots: dict[int, Snapshot] | None = {} if "steps" in job.keep else None
    timings: dict[int, float] | None = {} if "timings" in job.keep else None
    reuse = job.reuse(type(backend))
    for index, step in plan.steps.items():
        if index in reuse.skipped:
            continue
        start, (ending, writable) = time.perf_counter(), plan.last_reads[index]
        if (image := reuse.found.get(index)) is not None:
            made = backend.load(LoadImage(index=index, label=step.label, size=step.size, picture=step.label), image)
        else:
            inputs = StepInputs.of(step, values.__getitem__)
            inputs.writable = writable
            made = run_step(backend, job, step, inputs)
            if index in reuse.wanted:
                job.kept_images.keep(reuse.wanted[index], backend.store(made[COLOR]))
        for port, value in made.items():
            if port in totals:
                totals[port] += value
            else:
                values[index, port] = value
        if timings is not None:
            backend.wait()
            timings[index] = time.perf_counter() - start
        if snapshots is not None:
            arrays = {port: backend.read(port, value) for port, value in made.items() if PORTS[port].resolve}
            pixels = arrays.pop(COLOR)
            if isinstance(step, Fill) and math.prod(step.size) > LARGE_FILL and (pixels == pixels[0]).all():
                pixels = np.broadcast_to(pixels[0].copy(), pixels.shape)
            snapshots[index] = Snapshot(step.label, pixels, arrays)
        for resource in ending:
            if resource in values:  # its step may have been skipped
                backend.release(values.pop(resource))
    kept = {name: _kept(name, backend.read(port, values[index, port])) for name, (index, port) in plan.kept.items()}
    stored = {index: backend.store(values[index, COLOR]) for index in {plan.result, *plan.carried.values()}}
    for value in values.values():
        backend.release(value)
    carried = {name: stored[index] for name, index in plan.carried.items()}
    notes = tuple(dict.fromkeys([*(job.deformed.notes if job.deformed else ()), *backend.notes]))
    vertices = job.deformed.outputs if job.deformed else None
    return Frame(
        stored[plan.result], Extras(totals | kept, snapshots, timings, notes, carried=carried, vertices=vertices)
    )


def _kept(name: str, value: Any) -> Any:
    return value if name in PORTS else sealed(output_values(name, value))
