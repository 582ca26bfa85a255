"""The range of a blended pixel, and of each of its layers.

Laying a fragment over a colour is linear in each of its inputs, so its extremes are at the ends of their ranges. Of
two fragments, putting the brighter in front gives more by a₁·a₂·(c₁ − c₂). So where the order is open, sorting by
colour gives the extremes over every order without trying each.
"""

from typing import Any, NamedTuple

import numpy as np

from ..jit import bare_kernel, inline, kernel, outline
from ..lanes import prefetch
from .records import AHEAD, ALPHA, PREMULTIPLIED, Array


class RankedFragments(NamedTuple):
    """A band's fragments in order. Pixel p has the ranks from `starts[p]` to `starts[p + 1]`."""

    fragments: Array
    ranks: Array
    starts: Array
    limit: int  # on the layers that are blended
    solid: bool  # whether every alpha counts as 1


@inline
def _greatest_color(fragment: Any, channel: int, sign: int) -> float:
    """The greatest of sign × a straight channel. With a sign of −1 the same code finds lower bounds."""
    if channel == ALPHA:
        return float(sign)
    return float(fragment.high[channel] if sign > 0 else -fragment.low[channel])


@inline
def _over(stacks: RankedFragments, rank: Any, channel: int, sign: int, behind: float, alone: bool) -> float:
    """The greatest of sign × a channel, with one more fragment in front."""
    fragment = stacks.fragments[rank.fragment]
    result = color = _greatest_color(fragment, channel, sign)
    if not stacks.solid:
        thin, dense = fragment.low[ALPHA], fragment.high[ALPHA]
        result = behind + (dense if color > behind else thin) * (color - behind)
        if alone and channel != ALPHA:  # tighter where colour and alpha vary against each other
            own = fragment.high[PREMULTIPLIED + channel] if sign > 0 else -fragment.low[PREMULTIPLIED + channel]
            result = min(result, own + (1 - (thin if behind > 0 else dense)) * behind)
    return result if fragment.must and rank.most < stacks.limit else max(result, behind)


@outline
def _over_any_order(stacks: RankedFragments, begin: int, end: int, channel: int, sign: int, behind: float) -> float:
    done = (-np.inf, -1)
    for _ in range(begin, end):
        darkest = (np.inf, begin)
        for index in range(begin, end):
            entry = (_greatest_color(stacks.fragments[stacks.ranks[index].fragment], channel, sign), index)
            darkest = entry if done < entry < darkest else darkest
        done = darkest
        behind = _over(stacks, stacks.ranks[done[1]], channel, sign, behind, False)
    return behind


@bare_kernel
def composite(stacks: RankedFragments, storage: float, low: Array, high: Array) -> None:
    """Lay each pixel's fragments over its range, (pixels, 4). Each blend may lose `storage` of its result."""
    ranks = stacks.ranks
    for pixel in range(len(low)):
        end = stacks.starts[pixel + 1]
        while end > stacks.starts[pixel]:
            begin = end - 1
            prefetch(stacks.fragments, ranks[min(begin + AHEAD, len(ranks) - 1)].fragment)
            while ranks[begin].tied:
                begin -= 1
            for channel in range(4 if ranks[begin].least < stacks.limit else 0):
                least, most = -float(low[pixel, channel]), float(high[pixel, channel])
                if end - begin == 1:
                    least = _over(stacks, ranks[begin], channel, -1, least, True)
                    most = _over(stacks, ranks[begin], channel, 1, most, True)
                else:
                    least = _over_any_order(stacks, begin, end, channel, -1, least)
                    most = _over_any_order(stacks, begin, end, channel, 1, most)
                lost = storage * (end - begin) * max(abs(least), abs(most))
                low[pixel, channel], high[pixel, channel] = -least - lost, most + lost
            end = begin


@kernel
def layer_ranges(stacks: RankedFragments, count: int, depth_error: float) -> tuple[Array, Array]:
    """The low and high of the first `count` layers, (count, pixels, 5): premultiplied colour, then depth."""
    pixels = len(stacks.starts) - 1
    low, high = np.full((count, pixels, 5), np.inf, np.float32), np.full((count, pixels, 5), -np.inf, np.float32)
    for pixel in range(pixels):
        surely = 0
        for rank in stacks.ranks[stacks.starts[pixel] : stacks.starts[pixel + 1]]:
            fragment = stacks.fragments[rank.fragment]
            surely += fragment.must
            for layer in range(rank.least, min(rank.most + 1, count)):
                for k in range(5):
                    channel = ALPHA if k >= ALPHA else k if stacks.solid else PREMULTIPLIED + k
                    least, most = float(fragment.low[channel]), float(fragment.high[channel])
                    if k > ALPHA:
                        least, most = fragment.near - depth_error, fragment.far + depth_error
                    elif k == ALPHA and stacks.solid:
                        least = most = 1.0
                    low[layer, pixel, k] = min(low[layer, pixel, k], least)
                    high[layer, pixel, k] = max(high[layer, pixel, k], most)
        for layer in range(surely, count):
            for k in range(5):
                empty = 1.0 if k > ALPHA else 0.0
                low[layer, pixel, k], high[layer, pixel, k] = (
                    min(low[layer, pixel, k], empty),
                    max(high[layer, pixel, k], empty),
                )
    return low, high


@kernel
def surely_cut_short(stacks: RankedFragments) -> Array:
    """The pixels where a fragment that would have shown must lie past the limit on layers."""
    cut = np.zeros(len(stacks.starts) - 1, np.bool_)
    for pixel in range(len(cut)):
        surely, hidden = 0, False
        for rank in stacks.ranks[stacks.starts[pixel] : stacks.starts[pixel + 1]]:
            fragment = stacks.fragments[rank.fragment]
            surely += fragment.must
            hidden |= rank.least < stacks.limit and fragment.high[ALPHA] >= 1
        cut[pixel] = surely > stacks.limit and not hidden
    return cut
