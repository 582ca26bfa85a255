"""Which of a pixel's fragments are surely in front of which."""

import numpy as np

from ..jit import kernel
from ..lanes import prefetch
from .records import AHEAD, Array

# A fragment that may survive, in its pixel's order from the front.
RANK = np.dtype(
    [
        ("fragment", "i4"),
        ("least", "i4"),  # fragments that are surely in front of it
        ("most", "i4"),  # fragments that may be
        ("tied", "?"),  # whether it may change places with the ones just before it
    ],
    align=True,
)


@kernel
def arrange(fragments: Array, starts: Array, by_depth: bool) -> tuple[Array, Array]:
    """The RANKs of a band and their starts by pixel: in depth order, or else the latest place in front."""
    ranks = np.empty(len(fragments), RANK)
    rank_starts = np.zeros(len(starts), np.int64)
    deepest = 0
    for pixel in range(len(starts) - 1):
        deepest = max(deepest, starts[pixel + 1] - starts[pixel])
    keys, order = np.empty(deepest), np.empty(deepest, np.int64)
    made = 0
    for pixel in range(len(starts) - 1):
        count = 0
        # Backwards, so that of twins, whose keys are equal, the later comes first.
        for index in range(starts[pixel + 1] - 1, starts[pixel] - 1, -1):
            prefetch(fragments, index + AHEAD)
            if fragments[index].may:
                key, slot = fragments[index].near if by_depth else -fragments[index].last, count
                while slot and keys[slot - 1] > key:
                    keys[slot], order[slot] = keys[slot - 1], order[slot - 1]
                    slot -= 1
                keys[slot], order[slot] = key, index
                count += 1
        begin = surely = 0
        while begin < count:
            # A run of fragments whose ranges overlap. Its order is open, unless they all lie in one plane.
            end, reach, twins = begin, -np.inf, by_depth
            while end < count and (end == begin or keys[end] <= reach):
                fragment = fragments[order[end]]
                reach = max(reach, fragment.far if by_depth else -fragment.first)
                if end > begin:
                    before = fragments[order[end - 1]]
                    twins &= fragment.twin == before.twin and fragment.last < before.first
                end += 1
            in_front = surely
            for slot in range(begin, end):
                rank = ranks[made + slot]
                rank.fragment, rank.tied = order[slot], slot > begin and not twins
                rank.least, rank.most = (surely, slot) if twins else (in_front, end - 1)
                surely += fragments[order[slot]].must
            begin = end
        made += count
        rank_starts[pixel + 1] = made
    return ranks[:made], rank_starts


@kernel
def uncovered(fragments: Array, starts: Array, opaque: Array, by_depth: bool, limit: int) -> Array:
    """A mask of the fragments that surely have none of the `opaque` ones on top of them, and under `limit` others."""
    shows = np.zeros(len(fragments), np.bool_)
    for pixel in range(len(starts) - 1):
        for index in range(starts[pixel], starts[pixel + 1]):
            one, above = fragments[index], 0
            for rival in range(starts[pixel], starts[pixel + 1]):
                other = fragments[rival]
                later = other.last > one.first
                on_top = other.near <= one.far and (later or other.twin != one.twin) if by_depth else later
                if other.may and on_top and rival != index:
                    above = limit if opaque[rival] else above + 1
                if above >= limit:
                    break
            shows[index] = above < limit
    return shows
