"""Finding parameters at which a device's pixels come nearest to the edge of their allowed ranges."""

import math
from collections.abc import Iterator

import numpy as np

from ...backends.ranges.interval_image import TIGHT
from ..check.verdict import Verdict
from ..example import Example
from ..running.configurations import RunConfig
from ..running.runner import Runner
from ..subjects.subject import Subject
from .climbing import FLOOR, climb
from .knobs import parameter_knobs


def toward_edges(runner: Runner, subject: Subject, start: Example, budget: int) -> Iterator[Example]:
    """An example that fails, if an error that was too small to see in `start` grows with the parameters."""

    def score(example: Example) -> float:
        result = runner.run(example, [RunConfig("gl", "frame")])
        return math.inf if result.defect else range_used(result.verdict)

    value, found = climb(start, list(parameter_knobs(start, subject)), score, rounds=1, budget=budget)
    if value == math.inf:
        yield found


def range_used(verdict: Verdict | None) -> float:
    """On average, how far the values with tight ranges are from their middles: 1 is at the edge."""
    if verdict is None or verdict.low is None or verdict.high is None or verdict.actual is None:
        return FLOOR
    with np.errstate(invalid="ignore", over="ignore"):
        width = verdict.high - verdict.low
        tight = (width > 0) & (width <= TIGHT) & np.isfinite(verdict.actual)
        offsets = np.abs(2 * verdict.actual - verdict.low - verdict.high)[tight]
        return float(np.mean(offsets / width[tight])) if tight.any() else FLOOR
