"""Resources other than this frame's colours, as the arrays that ranges are made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.types import Floats, Size
from ...graph.resources import PORTS
from ...pass_api.sampling import Layer
from .interval_image import IntervalImage


class StoredRanges(NamedTuple):
    """An image of the frame before, where only its ranges are known."""

    ranges: IntervalImage
    size: Size


def as_array(port: str, value: Any, size: Size) -> Floats:
    """(height, width, 1); or for layers (layers, height, width, 5), with colour and then depth."""
    if PORTS[port].format != "layers":
        return np.asarray(value[..., None])
    arrays = [np.dstack([layer.pixels, layer.depth]) for layer in value]
    return np.array(arrays, np.float32).reshape(len(arrays), size[1], size[0], 5)


def from_array(port: str, array: Floats, low: Floats) -> Floats | Sequence[Layer]:
    """What a pass reads of values from a range that starts at `low`.

    A depth is from 0 to 1, wherever its range ends. Where nothing is drawn it is exactly 1, which shaders test for.
    """
    if port not in PORTS:  # an output's image
        return array
    depth = np.clip(array[..., -1], low[..., -1] >= 1, 1)
    return depth if PORTS[port].format != "layers" else list(map(Layer, array[..., :4], depth))
