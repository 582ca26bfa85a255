"""Shading a band's candidates from the front, in rounds, so that what proves to be hidden is never shaded.

The first round takes each pixel's nearest fragment, and each later one twice as many as the last.
"""

from typing import Any, NamedTuple

import numpy as np

from ..jit import bare_kernel, inline, kernel
from ..lanes import prefetch
from .records import AHEAD, ALPHA, CANDIDATE, Array

OPAQUE = 1 - 2.0**-19  # an alpha of 1 after its nudge: what it lets through is a fiftieth of the arithmetic allowance

# A candidate that waits for its round, with its fragment's nearest depth.
WAITING = np.dtype([("near", "f8"), ("candidate", "i4"), ("pixel", "i4"), ("round", "i4")], align=True)


class Hiders(NamedTuple):
    """Which fragments hide what is behind them."""

    meshes: int  # only those of the first so many
    solid: bool  # whether every alpha counts as 1


@kernel
def of_meshes(triangles: Array, candidates: Array, chosen: Array) -> Array:
    """The candidates of the meshes in the mask `chosen`."""
    found, count = np.empty(len(candidates), CANDIDATE), 0
    for index in range(len(candidates)):
        found[count] = candidates[index]
        count += chosen[triangles[candidates[index].triangle].mesh]
    return found[:count]


@inline
def _hidden_from(fragment: Any, hiders: Hiders) -> float:
    is_sure = fragment.may and fragment.must and fragment.mesh < hiders.meshes
    return float(fragment.far) if is_sure and (hiders.solid or fragment.low[ALPHA] >= OPAQUE) else np.inf


@kernel
def queue(fragments: Array, starts: Array, candidates: Array, unshaded: Array, hiders: Hiders) -> tuple[Array, Array]:
    """A WAITING record for each candidate of the `unshaded` meshes, and the depth from which each pixel is hidden."""
    waiting, hidden_from = np.empty(len(candidates), WAITING), np.full(len(starts) - 1, np.inf)
    nears, pixel = np.empty(len(fragments)), -1
    for index in range(len(candidates)):
        own = candidates[index].fragment
        if own >= starts[pixel + 1]:
            while own >= starts[pixel + 1]:
                pixel += 1
            for other in range(starts[pixel], starts[pixel + 1]):
                prefetch(fragments, other + AHEAD)
                fragment = fragments[other]
                nears[other] = fragment.near if unshaded[fragment.mesh] else np.inf
                if not unshaded[fragment.mesh]:
                    hidden_from[pixel] = min(hidden_from[pixel], _hidden_from(fragment, hiders))
        place, number = 1, 0
        for other in range(starts[pixel], starts[pixel + 1]):
            place += (nears[other] < nears[own]) | ((nears[other] == nears[own]) & (other < own))
        while place := place >> 1:
            number += 1
        each = waiting[index]
        each.near, each.candidate, each.pixel, each.round = nears[own], index, pixel, number
    return waiting, hidden_from


@kernel
def take_round(candidates: Array, waiting: Array, hidden_from: Array, number: int) -> tuple[Array, Array, Array]:
    """The candidates of a round that can still show, their pixels, and what is left of `waiting`."""
    batch, pixels, taken, left = np.empty(len(waiting), CANDIDATE), np.empty(len(waiting), np.int32), 0, 0
    for index in range(len(waiting)):
        each = waiting[index]
        if each.near > hidden_from[each.pixel]:
            continue
        if each.round == number:
            batch[taken], pixels[taken], taken = candidates[each.candidate], each.pixel, taken + 1
        else:
            waiting[left], left = each, left + 1
    return batch[:taken], pixels[:taken], waiting[:left]


@bare_kernel
def cover(hidden_from: Array, fragments: Array, batch: Array, pixels: Array, hiders: Hiders) -> None:
    """Hide what lies behind the opaque fragments of a batch that has been shaded."""
    for index in range(len(batch)):
        prefetch(fragments, batch[min(index + AHEAD, len(batch) - 1)].fragment)
        depth = _hidden_from(fragments[batch[index].fragment], hiders)
        hidden_from[pixels[index]] = min(hidden_from[pixels[index]], depth)
