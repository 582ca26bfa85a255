"""An image step."""

import numpy as np

from passwright_reference import threads

from ..errors import PasswrightError
from ..plan.steps import Filter
from ..technique.calling import blaming, shaped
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
    if not technique.has_reference():
        raise PasswrightError(f"pass {technique.name!r} has no reference, so it runs only on a GL device")
    pixels = np.empty(whole, np.float32)

    def run_band(rows: slice) -> bool:
        """Fill in some rows, and say whether the reference gave the whole picture instead."""
        uv = pixel_centres(step.size, rows)
        with blaming(technique):
            result = shaped(technique.reference(image, uv), (*uv.shape[:2], 4), whole)  # type: ignore[attr-defined]
            pixels[slice(None) if result.shape == whole else rows] = result
        return result.shape == whole

    first, *rest = threads.pieces(height, max(1, BAND_PIXELS // width))
    if not run_band(first):
        threads.each(run_band, rest)
    return pixels
