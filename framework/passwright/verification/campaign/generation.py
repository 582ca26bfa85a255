"""Drawing examples from a strategy so that a seed alone decides them.

Hypothesis's own backend starts with tiny examples, repeats parts of earlier ones, and mixes in constants from
whichever modules are loaded, which it caches in the working directory. A campaign wants even coverage, the same
examples in any process, and no files. So it uses a backend that makes each choice evenly, from a seeded generator.
"""

import contextlib
import math
import sys
from contextvars import ContextVar
from random import Random
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from ...core.errors import PasswrightError
from ..strategies.choices import refusals

T = TypeVar("T")

SPECIAL = 0.2  # the share of floats that are a bound, 0, ±1 or NaN
WIDEST = 1e6  # of a range that is covered evenly. In a wider one, each order of magnitude is as likely as the next.
LONGEST = 8  # items past the fewest, in a string

_random: ContextVar[Random] = ContextVar("random")


class EvenProvider(PrimitiveProvider):
    """Makes each of the five kinds of choice that every Hypothesis strategy is built from."""

    def draw_boolean(self, p: float = 0.5) -> bool:
        return _random.get().random() < p

    def draw_integer(self, min_value: int | None = None, max_value: int | None = None, **_: Any) -> int:
        random = _random.get()
        if min_value is not None and max_value is not None:
            return random.randint(min_value, max_value)
        size = random.getrandbits(random.choice((2, 4, 8, 16, 32)))
        if min_value is None:
            return random.choice((size, -size)) if max_value is None else max_value - size
        return min_value + size

    def draw_float(
        self,
        *,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float,
    ) -> float:
        random = _random.get()
        if random.random() < SPECIAL:
            value = random.choice([min_value, max_value, 0.0, 1.0, -1.0, *[math.nan] * allow_nan])
        elif max_value - min_value <= WIDEST:
            value = random.uniform(min_value, max_value)
        else:
            nearest = min(max(0.0, min_value), max_value)
            signs = [sign for sign, end in ((-1, min_value), (1, max_value)) if end != nearest] or [0]
            value = nearest + random.choice(signs) * 10 ** random.uniform(-3, math.log10(WIDEST))
        if math.isnan(value):
            return value if allow_nan else min_value
        value = 0.0 if abs(value) < max(smallest_nonzero_magnitude, sys.float_info.min) else value
        return min_value if value <= min_value else max_value if value >= max_value else value

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = sys.maxsize) -> str:
        random, count = _random.get(), len(intervals)
        reach = [min(count, 128), count]  # the first are ASCII, which most text is
        length = _length(min_size, max_size) if count else 0
        return "".join(chr(intervals[random.randrange(random.choice(reach))]) for _ in range(length))

    def draw_bytes(self, min_size: int = 0, max_size: int = sys.maxsize) -> bytes:
        return _random.get().randbytes(_length(min_size, max_size))


AVAILABLE_PROVIDERS["passwright"] = f"{__name__}.EvenProvider"


def _length(least: int, most: int) -> int:
    return _random.get().randint(least, min(most, least + LONGEST))


def generate(strategy: st.SearchStrategy[T], count: int, seed: str) -> list[T]:
    """`count` values. A longer run with the same seed starts with the same ones."""
    values: list[T] = []
    simplest: list[T] = []  # Hypothesis opens with this, without asking the backend
    random = Random(seed)
    unused = random.getstate()

    @settings(
        backend="passwright",
        max_examples=count + 1,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def collect(value: T) -> None:
        (simplest if random.getstate() == unused else values).append(value)

    _random.set(random)
    refused: list[str] = []
    refusals.set(refused)
    try:
        with contextlib.suppress(Unsatisfiable):
            collect()
    except PasswrightError:
        raise
    except Exception as error:
        raise PasswrightError(f"a strategy raised {type(error).__name__}: {error}") from error
    if not values and random.getstate() == unused:  # the strategy has only one value
        values = simplest[:1] * count
    if not values:
        raise PasswrightError(refused[-1] if refused else "its strategy drew no value")
    return values[:count]
