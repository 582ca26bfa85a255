"""The numbers of an example that steering may turn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...pass_api.base import Pass
from ...scene.picture import Picture
from ..example import Example
from ..strategies.parameters import generated_range
from ..subjects.subject import Subject

LATEST = 100.0  # seconds, as in the generated examples


@dataclass(frozen=True)
class Knob:
    """One number: its value in the example, the range that it may take, and how to give it another."""

    value: float
    low: float
    high: float
    turn: Callable[[Example, float], Example]


def parameter_knobs(example: Example, subject: Subject) -> Iterator[Knob]:
    """Of the pass under test. Values that its user gave, or generated, are left as they are."""
    if not isinstance(kind := subject.technique, type) or subject.strategies.keys() & {"parameters", "examples"}:
        return
    index, technique = next((i, each) for i, each in enumerate(example.pipeline.passes) if type(each) is kind)
    for name, shape in kind.parameters().items():
        value = getattr(technique, name)
        if value is None or shape.kind not in ("float", "int", "vector"):
            continue
        for part, number in enumerate(value) if shape.kind == "vector" else [(None, value)]:
            low, high = generated_range(kind, name, part)
            yield Knob(number, min(low, number), max(high, number), partial(_with_parameter, index, name, part))


def input_knobs(example: Example, subject: Subject) -> Iterator[Knob]:
    """The time, and offsets to the picture's channels and to the meshes' places and colours."""
    given = subject.strategies.keys()
    if "examples" in given:
        return
    yield Knob(example.time, 0, max(LATEST, example.time), lambda each, time: each._replace(time=time))
    if example.pipeline.input is not None and "pictures" not in given:
        yield from (Knob(0, -1, 1, partial(_brightened, channel)) for channel in range(4))
    if example.scene.meshes and "scenes" not in given:
        yield from (Knob(0, -1, 1, partial(_tinted, channel)) for channel in range(4))
        yield from (Knob(0, -1, 1, partial(_moved, axis)) for axis in range(3))


def _with_parameter(index: int, name: str, part: int | None, example: Example, number: float) -> Example:
    passes: list[Pass] = list(example.pipeline.passes)
    old = getattr(passes[index], name)
    number = round(number) if isinstance(old if part is None else old[part], int) else number
    passes[index] = passes[index].replace(**{name: number if part is None else (*old[:part], number, *old[part + 1 :])})
    return example._replace(pipeline=example.pipeline.replace(passes=passes))


def _brightened(channel: int, example: Example, offset: float) -> Example:
    assert example.pipeline.input is not None
    pixels = np.array(example.pipeline.input.pixels)
    np.divide(pixels[..., :3], pixels[..., 3:], out=pixels[..., :3], where=pixels[..., 3:] > 0)
    pixels[..., channel] = (pixels[..., channel] + offset).clip(0, max(1, pixels[..., channel].max()))
    pixels[..., :3] *= pixels[..., 3:]
    return example._replace(pipeline=example.pipeline.replace(input=Picture(pixels)))


def _tinted(channel: int, example: Example, offset: float) -> Example:
    step = offset * np.eye(4)[channel]
    meshes = [mesh.replace(color=(mesh.color + step).clip(0, 1).tolist()) for mesh in example.scene.meshes]
    return example._replace(scene=example.scene.replace(meshes=meshes))


def _moved(axis: int, example: Example, offset: float) -> Example:
    step = offset * np.eye(3)[axis]
    meshes = [mesh.replace(translate=(mesh.translate + step).tolist()) for mesh in example.scene.meshes]
    return example._replace(scene=example.scene.replace(meshes=meshes))
