"""Turning knobs so that a score rises, by Hypothesis's `target()`.

Its optimiser starts from the example that it finds in its database, and generates nothing at random. So a climb is
the same in any process.
"""

import contextlib
import math
from collections.abc import Callable, Sequence

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings, target
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase, choices_to_bytes
from hypothesis.errors import Unsatisfiable

from ...core.errors import ContextLostError, PasswrightError
from ..example import Example
from .knobs import Knob

FLOOR = -1e30  # the score of an example that is invalid, or that says nothing
REACH = 8  # steps each way, in one round
ZOOM = 4  # how much finer each round's steps are

#: Infinity ends the climb.
Score = Callable[[Example], float]


class _Over(BaseException):
    """Ends a climb. Hypothesis would take an `Exception` for a failure, and run it again."""


class _Start(InMemoryExampleDatabase):
    """Gives one example, for the first key that it is asked for."""

    def __init__(self, choices: Sequence[int]) -> None:
        super().__init__()
        self._left = [choices_to_bytes(choices)]

    def fetch(self, key: bytes) -> list[bytes]:
        found, self._left = self._left, []
        return found


def climb(start: Example, knobs: Sequence[Knob], score: Score, *, rounds: int, budget: int) -> tuple[float, Example]:
    """The best example within `budget` tries, and its score. Each round takes finer steps than the one before."""
    knobs = [knob for knob in knobs if knob.high > knob.low]
    values, best = [knob.value for knob in knobs], (FLOOR, start)

    def attempt(turned: Sequence[float]) -> float:
        nonlocal values, best, budget
        turns = [(knob, value) for knob, value in zip(knobs, turned, strict=True) if value != knob.value]
        found, budget = scored(start, turns, score), budget - 1
        if found[0] > best[0]:
            values, best = list(turned), found
        if found[0] == math.inf or budget <= 0:
            raise _Over
        return found[0]

    with contextlib.suppress(_Over):
        for number in range(rounds if knobs else 0):
            steps = [(knob.high - knob.low) / REACH / ZOOM**number for knob in knobs]
            _optimise(list(zip(knobs, values, steps, strict=True)), attempt)
    return best


def _optimise(axes: Sequence[tuple[Knob, float, float]], attempt: Callable[[Sequence[float]], float]) -> None:
    """One round, on a grid: each knob has its value to start from, and its step."""
    ranges = [
        st.integers(max(math.floor((knob.low - at) / step), -REACH), min(math.ceil((knob.high - at) / step), REACH))
        for knob, at, step in axes
    ]

    @settings(
        backend="hypothesis",
        database=_Start([0] * len(axes)),
        derandomize=False,
        phases=[Phase.reuse, Phase.target],
        max_examples=(REACH + 4) * len(axes),
        deadline=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @seed(0)
    @given(st.tuples(*ranges))
    def step_to(moves: tuple[int, ...]) -> None:
        places = zip(axes, moves, strict=True)
        target(attempt([min(max(at + step * move, knob.low), knob.high) for (knob, at, step), move in places]))

    with contextlib.suppress(Unsatisfiable):
        step_to()


def scored(example: Example, turns: Sequence[tuple[Knob, float]], score: Score) -> tuple[float, Example]:
    """The example with other values for some knobs, and its score."""
    try:
        for knob, value in turns:
            example = knob.turn(example, value)
        return score(example), example
    except ContextLostError:
        raise
    except PasswrightError:  # such as from a validator
        return FLOOR, example
