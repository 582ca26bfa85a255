"""Making a failing example as small and as plain as it can be while it still fails.

This works on the example itself, not on the choices that generated it. So it takes a hundred renders where
Hypothesis takes thousands, and it can also take a user's own model down to one triangle.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from passwright_reference.glsl.diagnostics import Finding

from ...backends.ranges.analysis import key_of
from ...core.errors import PasswrightError
from ...core.value import Value
from ...graph.job import Planner
from ...graph.pipeline import Pipeline
from ...graph.selection import drawn_names
from ...scene.arrays import VERTEX_ARRAYS
from ...scene.camera import Camera
from ...scene.mesh import Mesh
from ...scene.picture import Picture
from ..check.verdict import Verdict
from ..example import Example
from ..strategies.attributes import plainer_attributes
from ..strategies.stacks import plainer_stacks
from .configurations import METHOD
from .runner import Defect, Runner, explicit, witness

SECONDS = 15  # after which the smallest so far will do
VISIBLE_ERROR = 2 / 255
CHEAP_PIXELS = 48 * 48  # pixels
MOST_PARTS = 16  # into which a list is cut, to try it without each

V = TypeVar("V", bound=Value)
#: Simpler examples, the boldest first. Each is made when called, since a validator may refuse it.
Candidates = Iterator[Callable[[], Example]]


def shrink(defect: Defect, runner: Runner) -> Defect:
    """The simplest example found that goes wrong in the same way, in the same configuration."""
    deadline = time.monotonic() + SECONDS
    # Left alone, shrinking drifts to a pixel that is barely wrong, which shows little and may pass on another driver.
    least = min(_excess(defect) / 2, VISIBLE_ERROR)

    visited = [defect.example]  # a default may be a longer list than the one it replaces, so steps can undo each other

    def simpler(step: Callable[[Example], Candidates]) -> Defect | None:
        for make in step(defect.example):
            if time.monotonic() > deadline:
                break
            with contextlib.suppress(PasswrightError):
                candidate = explicit(make())
                found = None if candidate in visited else _again(defect, candidate, runner)
                if found and found.example not in visited and _alike(found, defect) and _excess(found) >= least:
                    visited.append(found.example)
                    return found
        return None

    start = None
    while start is not defect:
        start = defect
        # A large frame is slow to judge. But in a tiny one, almost any other change loses the failure.
        for step in (
            _cheaper_frame,
            _fewer_variants,
            _fixed_camera,
            _fewer_passes,
            _fewer_meshes,
            _fewer_primitives,
            _plainer,
            _rounder,
            _smaller_frame,
        ):
            while found := simpler(step):
                defect = found
    return defect


def _again(defect: Defect, example: Example, runner: Runner) -> Defect | None:
    """What goes wrong with another example in the same configuration. For a finding, only that same one counts."""
    result = runner.run(example, [defect.config])
    if not isinstance(defect.cause, Finding):
        return result.defect
    same = (each for each in result.analysis.findings if key_of(each) == key_of(defect.cause))
    return next((witness(example, defect.config, each) for each in same), None)


def _alike(one: Defect, other: Defect) -> bool:
    return type(one.cause) is type(other.cause) and (one.cause is not None or one.problem == other.problem)


def _excess(defect: Defect) -> float:
    """How far the worst value is outside its range, for a defect that has ranges."""
    fault = defect.cause.fault if isinstance(defect.cause, Verdict) else None
    if fault is None or "depth" in fault.what:
        return VISIBLE_ERROR
    outside = np.maximum(np.subtract(fault.low, fault.value), np.subtract(fault.value, fault.high))
    return float(np.nan_to_num(outside, nan=np.inf).max())


def _fixed_camera(example: Example) -> Candidates:
    """A camera that fits itself to the scene would move as triangles are removed."""
    pipeline, scene, moment = example
    camera = scene.camera.at(moment)
    if scene.meshes and (None in camera.planes or not camera.is_placed):
        try:
            seen = Planner().job(pipeline, scene, time=moment).deformed_scene
        except PasswrightError:  # which may be the very failure
            return
        view = seen.view(pipeline.frame_size, moment, drawn_names(pipeline.passes))
        _, up, back = axes = view.view[:3, :3]
        eye = -view.view[:3, 3] @ axes
        pose = {"eye": eye.tolist(), "target": (eye - back * (view.far - view.near)).tolist(), "up": up.tolist()}
        height = None if view.perspective else view.height_at(0)
        lens: dict[str, Any] = {"fov": camera.fov, "height": height, "near": view.near, "far": view.far}
        if camera.intrinsics or camera.projection:
            lens = {"projection": view.projection}
        yield lambda: example._replace(scene=scene.replace(camera=Camera(**pose, **lens)))


def _fewer_variants(example: Example) -> Candidates:
    forced = list(example.pipeline.variants.items())
    for kept in _subsets(len(forced)):
        yield partial(_with_pipeline, example, variants=dict(forced[index] for index in kept))


def _fewer_passes(example: Example) -> Candidates:
    passes = example.pipeline.passes
    for kept in _subsets(len(passes)):
        yield partial(_with_pipeline, example, passes=[passes[index] for index in kept])
        yield partial(_without_scene, example, [passes[index] for index in kept])


def _cheaper_frame(example: Example) -> Candidates:
    width, height = example.pipeline.frame_size
    if width * height * example.pipeline.samples > CHEAP_PIXELS:
        for part in (part for part in (64, 16, 4) if width * height > CHEAP_PIXELS * part * part / 4):
            single = _with_pipeline(example, samples=1)
            yield partial(_cropped, single, slice(-(-height // part)), slice(-(-width // part)))
        yield from _smaller_frame(example)


def _smaller_frame(example: Example) -> Candidates:
    pipeline = example.pipeline
    width, height = pipeline.frame_size
    if pipeline.samples > 1:
        yield partial(_with_pipeline, example, samples=1)
    windows = [(rows, slice(None)) for rows in _windows(height)] + [(slice(None), part) for part in _windows(width)]
    for rows, columns in [(slice((height + 1) // 2), slice((width + 1) // 2)), *windows]:
        yield partial(_cropped, example, rows, columns)


def _fewer_meshes(example: Example) -> Candidates:
    meshes = example.scene.meshes
    for kept in _subsets(len(meshes)):
        yield partial(_with_meshes, example, [meshes[index] for index in kept])


def _fewer_primitives(example: Example) -> Candidates:
    """Copies of a mesh also lose theirs together, since a tie between them may need the very same vertices."""
    meshes = example.scene.meshes
    for index, mesh in enumerate(meshes):
        copies = [at for at, other in enumerate(meshes) if _is_copy(other, mesh)]
        for kept in _subsets(mesh.geometry.primitive_count):
            yield partial(_with_parts, example, [index], kept)
            if kept and len(copies) > 1 and index == copies[0]:
                yield partial(_with_parts, example, copies, kept)


def _plainer(example: Example) -> Candidates:
    """Each setting back at its default."""
    pipeline, scene, _ = example
    yield lambda: example._replace(time=0.0)
    for name in sorted(pipeline.model_fields_set - {"passes", "size"}):
        yield partial(_with_default, example, name)
    for index, technique in enumerate(pipeline.passes):
        for name in sorted(technique.model_fields_set - {METHOD}):
            yield partial(_with_pass, example, index, _without, name)
        for name in (name for name, shape in technique.parameters().items() if shape.kind == "list"):
            items = getattr(technique, name) or ()
            for kept in _subsets(len(items)):
                yield partial(_with_pass, example, index, _changed, {name: [items[item] for item in kept]})
        for name in (name for name, shape in technique.parameters().items() if shape.stack):
            for stack in plainer_stacks(given) if (given := getattr(technique, name)) else ():
                yield partial(_with_pass, example, index, _changed, {name: stack})
    for index, mesh in enumerate(scene.meshes):
        yield partial(_with_mesh, example, index, _baked)
        for name in sorted(mesh.model_fields_set - {"geometry", "material"}):
            yield partial(_with_mesh, example, index, _without, name)
        for name in sorted(mesh.geometry.arrays().keys() & VERTEX_ARRAYS):
            yield partial(_with_mesh, example, index, _changed, {"geometry": mesh.geometry.replace(**{name: None})})
        for change in plainer_attributes(mesh, pipeline.passes):
            yield partial(_with_mesh, example, index, change)
    if not scene.meshes:
        yield lambda: example._replace(scene=scene.replace(camera=Camera()))


def _rounder(example: Example) -> Candidates:
    pipeline, scene, _ = example
    for digits in (1, 3):
        if pipeline.input is not None:
            yield partial(_with_pipeline, example, input=pipeline.input.pixels.round(digits))
        for index, mesh in enumerate(scene.meshes):
            for name in ("positions", *VERTEX_ARRAYS):
                if (array := getattr(mesh.geometry, name)) is not None:
                    yield partial(_with_mesh, example, index, _changed, {name: array.round(digits) + 0.0})
        for index, technique in enumerate(pipeline.passes):
            for name in sorted(technique.model_fields_set & technique.parameters().keys()):
                yield partial(_with_pass, example, index, _changed, {name: _round(getattr(technique, name), digits)})


def _subsets(count: int) -> Iterator[Sequence[int]]:
    """Indices to keep: none, one half, and then all but ever smaller parts."""
    if count:
        yield []
    parts = 2
    while count > 1 and parts < 2 * min(count, MOST_PARTS):
        for part in np.array_split(np.arange(count), min(parts, count)):
            yield np.delete(np.arange(count), part).tolist()
        parts *= 2


def _windows(length: int) -> list[slice]:
    """Shorter runs of rows or columns."""
    cuts = dict.fromkeys(cut for cut in (length - 1, length // 2, length // 4, 1) if 0 < cut < length)
    return [window for cut in cuts for window in (slice(length - cut), slice(cut, length))]


def _with_pipeline(example: Example, **changes: Any) -> Example:
    return example._replace(pipeline=example.pipeline.replace(**changes))


def _with_default(example: Example, name: str) -> Example:
    pipeline = example.pipeline
    sized: Pipeline = pipeline.replace(size=pipeline.frame_size) if name == "input" else pipeline
    return example._replace(pipeline=_without(sized, name))


def _without_scene(example: Example, passes: Sequence[Any]) -> Example:
    return _with_meshes(_with_pipeline(example, passes=passes), [])


def _with_meshes(example: Example, meshes: Sequence[Mesh]) -> Example:
    return example._replace(scene=example.scene.replace(meshes=meshes))


def _with_mesh(example: Example, index: int, change: Callable[..., Mesh], *arguments: Any) -> Example:
    meshes = list(example.scene.meshes)
    meshes[index] = change(meshes[index], *arguments)
    return _with_meshes(example, meshes)


def _with_pass(example: Example, index: int, change: Callable[..., Any], *arguments: Any) -> Example:
    passes = list(example.pipeline.passes)
    passes[index] = change(passes[index], *arguments)
    return _with_pipeline(example, passes=passes)


def _cropped(example: Example, rows: slice, columns: slice) -> Example:
    pipeline = example.pipeline
    width, height = size = pipeline.frame_size
    if pipeline.input is None:
        return _with_pipeline(example, size=(len(range(width)[columns]), len(range(height)[rows])))
    whole = pipeline.input if pipeline.input.size == size else pipeline.input.resized(size)
    return _with_pipeline(example, size=None, input=Picture(whole.data[rows, columns], data=whole.is_data))


def _changed(value: V, changes: dict[str, Any]) -> V:
    return value.replace(**changes)


def _without(value: V, name: str) -> V:
    return type(value)(**{key: getattr(value, key) for key in value.model_fields_set - {name}})


def _with_parts(example: Example, indices: Sequence[int], kept: Sequence[int]) -> Example:
    """In these meshes, only these triangles, segments and points, and only the vertices that they use."""
    for index in indices:
        geometry = example.scene.meshes[index].geometry.part(kept)
        example = _with_mesh(example, index, _changed, {"geometry": geometry})
    return example


def _is_copy(one: Mesh, other: Mesh) -> bool:
    arrays = ((getattr(mesh.geometry, name) for mesh in (one, other)) for name in ("positions", "primitives"))
    return all(np.array_equal(*pair) for pair in arrays)


def _baked(mesh: Mesh) -> Mesh:
    """With its transform worked into its positions."""
    positions = mesh.geometry.positions @ mesh.transform[:3, :3].T + mesh.transform[:3, 3]
    placement = {"matrix": None, "scale": 1.0, "rotate": (0, 0, 0), "translate": (0, 0, 0)}
    return mesh if np.array_equal(mesh.transform, np.eye(4)) else mesh.replace(positions=positions, **placement)


def _round(value: Any, digits: int) -> Any:
    if isinstance(value, tuple):
        return tuple(_round(item, digits) for item in value)
    return round(value, digits) if isinstance(value, float) else value
