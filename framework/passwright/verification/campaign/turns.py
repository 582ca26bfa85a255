"""A batch's generated examples, some of which take turns at being like real scenes."""

import numpy as np

from ...core.errors import PasswrightError
from ...pass_api.draw import DrawPass
from ...pass_api.image import ImagePass
from ..example import Example
from ..running.configurations import BATCH, ONE_MODEL, OPAQUE_TURNS, ROUND
from ..running.runner import explicit
from ..strategies.typical import decals, deep_model, eight_bit, one_model, opaque, roomy, swatches, with_defaults
from ..subjects.subject import Subject
from .generation import generate

EIGHT_BIT_TURN = 5  # of each round
SWATCHES_TURN = 3  # of each batch
ROOMY_TURN = 14  # of every fourth batch
LAYERED = {9: deep_model, 19: decals}  # by their turns in every other batch: bare frames, by the usual variants


def generated(subject: Subject, seed: int, first: int, count: int) -> list[Example]:
    try:
        examples = generate(subject.examples(), count, f"{seed}/{subject.name}/{first}")
    except PasswrightError as error:
        raise PasswrightError(f"generating examples of {subject.name!r}: {error}") from error
    return [explicit(_typical(example, subject, seed, number)) for number, example in enumerate(examples, first)]


def _typical(example: Example, subject: Subject, seed: int, number: int) -> Example:
    turn = number % ROUND
    if subject.strategies:
        return example
    if number % BATCH == SWATCHES_TURN and any(technique.kind == "surface" for technique in example.pipeline.passes):
        return swatches(example, lambda scenes: generate(scenes, 1, f"{seed}/{number}")[0])
    varies_a_draw = isinstance(subject.technique, type) and issubclass(subject.technique, DrawPass)
    if varies_a_draw and subject.kind and number in ONE_MODEL:
        return one_model(example, subject.kind)
    if varies_a_draw and subject.kind and (layered := LAYERED.get(number % (2 * BATCH))):
        return layered(example, subject.kind, np.random.default_rng([abs(seed), number]))
    if number % (4 * BATCH) == ROOMY_TURN and _filters_a_draw(example, subject):
        return roomy(example, np.random.default_rng([abs(seed), number]))
    if turn not in OPAQUE_TURNS or not example.scene.meshes:
        return eight_bit(example) if turn == EIGHT_BIT_TURN else example
    if turn == OPAQUE_TURNS[0]:
        return opaque(with_defaults(example)) if varies_a_draw else example
    return opaque(example)


def _filters_a_draw(example: Example, subject: Subject) -> bool:
    """Whether it is just a draw and the image pass under test, which suit any scene."""
    first, *rest = example.pipeline.passes or [None]
    is_tested = [type(each) for each in rest] == [subject.technique] and isinstance(rest[0], ImagePass)
    return is_tested and isinstance(first, DrawPass) and first.meshes is None and not example.scene.cameras
