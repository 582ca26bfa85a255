"""Round numbers to mark on a scale, and how to write them."""

import math
from decimal import Decimal
from typing import NamedTuple

STEPS = (1, 2, Decimal("2.5"), 5, 10)
MOST_DIGITS = 6  # of a label. Past that, the digits that all labels share are written once
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Ticks(NamedTuple):
    labels: dict[float, str]  # by value
    minor: tuple[float, ...] = ()
    offset: Decimal = Decimal(0)  # that was taken from each value
    exponent: int = 0  # of the power of ten by which it was then divided

    def heading(self, title: str) -> str:
        """What the labels are, such as "time − 1700000000 (×10⁻⁴)"."""
        if self.offset:
            title = f"{title or 'value'} {'−' if self.offset > 0 else '+'} {abs(self.offset).normalize():f}"
        return f"{title} (×{_power(self.exponent)})".strip() if self.exponent else title


def linear_ticks(low: float, high: float, most: int) -> Ticks:
    """At most `most` + 1 multiples of one round step, and at least two."""
    if not high > low:
        only = Decimal(f"{low:.{MOST_DIGITS}g}")
        scale = _scale(only)
        return Ticks({low: _minus(f"{round(only.scaleb(-scale), MOST_DIGITS).normalize():zf}")}, exponent=scale)
    start, end = Decimal(repr(low)), Decimal(repr(high))
    power = Decimal(10) ** ((end - start) / most).adjusted()
    step = next(each * power for each in STEPS if each * power * most >= (end - start) * Decimal("0.999")).normalize()
    slack = (end - start) / 100_000  # so that float32 data which ends at 0.99999994 gets its 1
    values = [k * step for k in range(math.ceil((start - slack) / step), math.floor((end + slack) / step) + 1)]
    if len(values) < 2:
        return linear_ticks(low, high, most + 1)
    last = int(step.as_tuple().exponent)  # the place of a label's last digit
    offset = Decimal(0)
    if max(map(abs, values)).adjusted() - last >= MOST_DIGITS:
        whole = Decimal(10) ** ((end - start).adjusted() + 1)
        offset = int(min(values, key=abs) / whole) * whole
    scale = _scale(max(abs(value - offset) for value in values))
    labels = {float(v): _minus(f"{(v - offset).scaleb(-scale):z.{max(scale - last, 0)}f}") for v in values}
    return Ticks(labels, (), offset, scale)


def log_ticks(low: float, high: float, most: int) -> Ticks:
    """Powers of ten; over a short range, 2 and 5 times those too; and over a shorter one, linear ticks."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)

    def within(*factors: int) -> dict[float, tuple[int, int]]:
        found = {float(f"{factor}e{decade}"): (factor, decade) for decade in decades for factor in factors}
        return {value: parts for value, parts in found.items() if low * (1 - 1e-6) <= value <= high * (1 + 1e-6)}

    major, stride = within(1), 1
    if len(major) < 3 and len(within(1, 2, 5)) <= most + 1:
        major = within(1, 2, 5)
    if (len(major) < 3 and high < 10 * low) or len(major) < 2:
        return linear_ticks(low, high, most)
    if len(major) > most + 1:
        stride = math.ceil(len(major) / (most + 1))
        major = {value: parts for value, parts in major.items() if parts[1] % stride == 0}
    plain = all(-3 <= decade <= 3 for _, decade in major.values())
    labels = {
        value: f"{value:g}" if plain else f"{factor}×" * (factor > 1) + _power(decade)
        for value, (factor, decade) in major.items()
    }
    minor = within(*range(1, 10)) if stride == 1 else within(1)
    return Ticks(labels, tuple(value for value in minor if value not in major))


def _scale(largest: Decimal) -> int:
    """The power of ten to move from the labels to the heading."""
    exponent = largest.adjusted()
    return exponent if exponent >= MOST_DIGITS - 1 or exponent < -3 else 0


def _power(exponent: int) -> str:
    return "10" + str(exponent).translate(_RAISED)


def _minus(number: str) -> str:
    return number.replace("-", "−")
