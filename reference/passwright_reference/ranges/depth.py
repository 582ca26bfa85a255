"""The depth buffer as a range."""

import numpy as np

from ..jit import kernel
from .records import DEPTH, Array


def cleared(shape: tuple[int, ...]) -> Array:
    """A buffer of DEPTH records that hides nothing."""
    return np.full(shape, np.array((1.0, 1.0, 0, 1.0), DEPTH))


@kernel
def hide_behind(buffer: Array, fragments: Array, starts: Array) -> None:
    """Apply the ≤ test. The triangle that wrote a depth passes against it, however uncertain that depth is."""
    for pixel in range(len(buffer)):
        stored = buffer[pixel]
        for fragment in fragments[starts[pixel] : starts[pixel + 1]]:
            fragment.may &= fragment.near <= stored.far
            fragment.must &= fragment.far <= (stored.others if fragment.twin == stored.twin else stored.near)


@kernel
def keep_nearest(buffer: Array, fragments: Array, starts: Array) -> None:
    """Write the fragments into the buffer."""
    for pixel in range(len(buffer)):
        stored = buffer[pixel]
        for fragment in fragments[starts[pixel] : starts[pixel + 1]]:
            if not fragment.may:
                continue
            if fragment.must:
                stored.far = min(stored.far, fragment.far)
            if fragment.twin != stored.twin:
                stored.others = min(stored.others, max(fragment.near, stored.near))
            if fragment.near < stored.near:
                stored.near, stored.twin = fragment.near, fragment.twin
