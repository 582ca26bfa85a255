"""What colour each blend mode gives where a layer and the frame overlap."""

from collections.abc import Callable
from typing import Literal

import numpy as np

import passwright as pw

from ..formulas import Values, monotone, saturate, straight

Mode = Literal[
    "normal", "add", "subtract", "multiply", "darken", "lighten", "difference", "screen", "exclusion",
    "overlay", "hard_light", "soft_light", "color_dodge", "color_burn",
]  # fmt: skip


def overlap_color(mode: Mode, layer: Values, frame: Values) -> Values:
    """The blend of the two straight colours, times both alphas.

    The modes that mean something above white need no division, so they keep light that is bright or has no alpha.
    """
    if mode == "multiply":
        return layer[:3] * frame[:3]
    if mode in WITHIN_WHITE:
        return layer[3] * frame[3] * monotone(WITHIN_WHITE[mode], saturate(straight(layer)), saturate(straight(frame)))
    above, below = layer[:3] * frame[3], frame[:3] * layer[3]
    if mode in ("screen", "exclusion"):
        # What lies above white is added, or two bright lights would make a darker one.
        product = np.minimum(layer[:3], layer[3]) * np.minimum(frame[:3], frame[3])
        return above + below - (product if mode == "screen" else 2 * product)
    return ANY_LIGHT[mode](above, below)


def _hard_light(above: pw.Floats, below: pw.Floats) -> pw.Floats:
    return np.where(above <= 0.5, 2 * above * below, 1 - 2 * (1 - above) * (1 - below))


def _soft_light(above: pw.Floats, below: pw.Floats) -> pw.Floats:
    lightest = np.where(below <= 0.25, ((16 * below - 12) * below + 4) * below, np.sqrt(below))
    return below + (2 * above - 1) * np.where(above <= 0.5, below * (1 - below), lightest - below)


def _color_dodge(above: pw.Floats, below: pw.Floats) -> pw.Floats:
    # The definition jumps from 0 to 1 at white over black. A least divisor makes that a slope that rounding can't tip.
    return np.minimum(1, below / np.maximum(1 - above, 1 / 4096))


ANY_LIGHT: dict[Mode, Callable[[Values, Values], Values]] = {
    "add": lambda above, below: above + below,
    "subtract": lambda above, below: np.maximum(below - above, 0),
    "darken": np.minimum,
    "lighten": np.maximum,
    "difference": lambda above, below: np.maximum(above, below) - np.minimum(above, below),
}

# Each of these rises with both of its colours, which are from 0 to 1.
WITHIN_WHITE: dict[Mode, Callable[[pw.Floats, pw.Floats], pw.Floats]] = {
    "overlay": lambda above, below: _hard_light(below, above),
    "hard_light": _hard_light,
    "soft_light": _soft_light,
    "color_dodge": _color_dodge,
    "color_burn": lambda above, below: 1 - _color_dodge(1 - above, 1 - below),
}
