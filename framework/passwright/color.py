"""Colours as users write them, and the sRGB transfer curve."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BeforeValidator

from . import limits
from .types import Floats, Vec3, Vec4


def srgb_to_linear(encoded: ArrayLike) -> Floats:
    value = np.asarray(encoded)
    curve = ((np.maximum(value, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(value <= 0.04045, value / 12.92, curve))


def linear_to_srgb(linear: ArrayLike) -> Floats:
    value = np.asarray(linear)
    curve = 1.055 * np.maximum(value, 0.0031308) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(value <= 0.0031308, value * 12.92, curve))


def premultiplied(color: Vec4) -> Vec4:
    red, green, blue, alpha = color
    return red * alpha, green * alpha, blue * alpha, alpha


def _from_text(text: str) -> Vec4:
    from PIL import ImageColor

    if text.strip().lower() == "transparent":
        return 0.0, 0.0, 0.0, 0.0
    try:
        channels = np.array(ImageColor.getcolor(text.strip(), "RGBA")) / 255
    except ValueError:
        raise ValueError(f"{text!r} is not '#rrggbb', '#rrggbbaa' or a CSS colour name") from None
    red, green, blue = srgb_to_linear(channels[:3]).tolist()
    return red, green, blue, float(channels[3])


def _four_channels(value: Any) -> Any:
    if isinstance(value, str):
        return _from_text(value)
    if not isinstance(value, list | tuple | np.ndarray) or len(value) not in (3, 4):
        raise ValueError("a colour is 3 or 4 numbers, '#rrggbb', '#rrggbbaa' or a CSS colour name")
    return (*value, 1.0)[:4]


def _in_range(color: Vec4) -> Vec4:
    if min(color) < 0 or color[3] > 1 or max(color) > limits.MAGNITUDE:
        raise ValueError("channels start at 0, and alpha ends at 1; write 8-bit colours as '#rrggbbaa'")
    return color


#: Marks a parameter as a colour, as against any other four numbers.
PARSES_COLOR = BeforeValidator(_four_channels, json_schema_input_type=str | Vec3 | Vec4)

#: Linear RGB with straight alpha. Text is sRGB, and is converted on the way in.
Color = Annotated[Vec4, PARSES_COLOR, AfterValidator(_in_range)]
