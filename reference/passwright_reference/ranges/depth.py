"""The depth buffer as a range."""

import numpy as np

from ..jit import inline, kernel
from .margins import in_one_plane, share_plane
from .records import DEPTH, Array


def cleared(shape: tuple[int, ...]) -> Array:
    """A buffer of DEPTH records that hides nothing."""
    return np.full(shape, np.array((1.0, 1.0, 0, 1.0, np.inf, -np.inf, 0), DEPTH))


@kernel
def hide_behind(buffer: Array, fragments: Array, starts: Array) -> None:
    """Apply the depth test. What lies in the plane that wrote a depth passes, however uncertain that depth is."""
    for pixel in range(len(buffer)):
        stored = buffer[pixel]
        for fragment in fragments[starts[pixel] : starts[pixel + 1]]:
            fragment.may &= fragment.near <= stored.far
            tied = fragment.twin == stored.twin or in_one_plane(fragment, stored)
            fragment.must &= fragment.far <= (stored.others if tied else stored.near)


@inline
def _farthest_on_top(fragments: Array) -> float:
    """The greatest depth that one pixel's fragments may leave: that of any which may tie with the nearest."""
    nearest = 1.0
    for fragment in fragments:
        nearest = min(nearest, fragment.far) if fragment.may and fragment.must else nearest
    farthest = nearest
    for fragment in fragments:
        farthest = max(farthest, fragment.far) if fragment.may and fragment.near <= nearest else farthest
    return farthest


@kernel
def keep_nearest(buffer: Array, fragments: Array, starts: Array) -> None:
    """Write the fragments into the buffer."""
    for pixel in range(len(buffer)):
        stored = buffer[pixel]
        stored.far = min(stored.far, _farthest_on_top(fragments[starts[pixel] : starts[pixel + 1]]))
        for fragment in fragments[starts[pixel] : starts[pixel + 1]]:
            if not fragment.may:
                continue
            if fragment.twin != stored.twin and in_one_plane(fragment, stored):
                share_plane(stored, fragment)
                stored.twin = 0
            elif fragment.twin != stored.twin:
                stored.others = min(stored.others, max(fragment.near, stored.near))
                if fragment.near < stored.near:
                    stored.twin, stored.tie_near, stored.tie_far = fragment.twin, fragment.tie_near, fragment.tie_far
                    stored.slope[0], stored.slope[1] = fragment.slope[0], fragment.slope[1]
            stored.near = min(stored.near, fragment.near)
