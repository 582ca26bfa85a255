"""An image step."""

import numpy as np

from passwright_reference import threads

from ..plan.steps import Filter
from ..technique.calling import blaming, require_reference, shaped
from ..technique.sampling import Image, pixel_centres
from ..types import Floats

BAND_PIXELS = 2**15  # a reference's temporary arrays then stay in cache


def run_filter(step: Filter, image: Image, *, plain: bool) -> Floats:
    """The pass's result. `plain` runs its reference even if it has a faster way."""
    technique, (width, height) = step.technique, step.size
    whole = height, width, 4
    if not (plain and technique.has_reference()):
        with blaming(technique):
            if (result := technique.render_cpu(image)) is not None:
                return np.ascontiguousarray(shaped(result, whole), np.float32)
    require_reference(technique)

    def reference(rows: slice) -> Floats:
        uv = pixel_centres(step.size, rows)
        with blaming(technique):
            return shaped(technique.reference(image, uv), (*uv.shape[:2], 4), whole)  # type: ignore[attr-defined]

    first, *rest = threads.pieces(height, max(1, BAND_PIXELS // width))
    result = reference(first)
    if result.shape == whole:
        return np.array(result, np.float32, order="C")  # a copy: the pass may keep its array, and a frame never changes
    pixels = np.empty(whole, np.float32)
    pixels[first] = result

    def fill(rows: slice) -> None:
        result = reference(rows)
        pixels[rows] = result[rows] if result.shape == whole else result

    threads.each(fill, rest)
    return pixels
