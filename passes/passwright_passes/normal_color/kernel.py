"""The CPU's fast path: numpy spends most of the reference's time on the sRGB curve."""

from typing import Any

from passwright_reference.jit import bare_kernel, inline
from passwright_reference.lanes import WIDTH, Lanes, fma, load_within, maximum, minimum, sqrt, store_within, where

# t^0.8 over the curved part of sRGB, highest power first. The curve is then right within 1e-6.
POWER = (-0.10434413, 0.4970288, -1.0216026, 1.2106048, -0.99069534, 1.3767204, 0.032285567)


@inline
def _linear(component: Lanes) -> Lanes:
    encoded = fma(component, 0.5, 0.5)
    base = maximum(fma(encoded, 1 / 1.055, 0.055 / 1.055), 0.0)
    root = sqrt(base)
    power = root * 0.0
    for coefficient in POWER:
        power = fma(power, root, coefficient)
    return where(encoded <= 0.04045, encoded * (1 / 12.92), base * base * power)


@bare_kernel
def colorize(normal: Any, color: Any) -> None:
    """Each argument is a tuple of float32 rows, one for each component."""
    for i in range(0, len(color[0]), WIDTH):
        z = load_within(normal[2], i)
        sign = where(z > 0, 1.0, where(z < 0, -1.0, z))
        for component in range(3):
            store_within(color[component], i, _linear(load_within(normal[component], i) * sign))
        store_within(color[3], i, minimum(1.2 - z * sign, 1.0))
