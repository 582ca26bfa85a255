"""The depth buffer's ranges before the first draw, where a depth is given."""

import numpy as np

from passwright_reference.ranges import depth

from ...core.types import Size
from ...graph.input_depth import TIE, at_samples
from ...scene.view import View
from .drawn import DrawRanges
from .interval_image import IntervalImage, SparseImage
from .precision import Precision


def from_input_depth(given: IntervalImage, size: Size, view: View, precision: Precision) -> DrawRanges:
    """As if a draw had left it, and touched no colour. A device converts it to linear depth, which rounds."""
    buffer, window = depth.cleared(size[::-1]), at_samples(given.low, size).astype(np.float64) + TIE
    for field, sign in ("near", -1), ("others", -1), ("far", 1):
        ends = window + sign * precision.stored_depth
        if view.given_ratio is not None:  # both depths are affine in 1 / distance, and 0 at the near plane
            ends *= (1 - view.given_ratio) / (1 - view.near / view.far)
        buffer[field] = np.where(window < 1, np.minimum(ends, 1), 1)
    touched = np.zeros(size[::-1], bool)
    return DrawRanges(SparseImage(given, 1, size), touched, touched.astype(np.uint8), buffer, None)
