"""The ranges of a draw pass with no `blending()`: its reference is sampled on the possible stacks of fragments."""

import zlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.ranges.blend import RankedFragments

from ...core.types import Bools, Floats, Ints
from ...pass_api.attributes import find_attribute
from ...pass_api.base import attributes_of
from ...pass_api.calling import blaming, shaped
from ...pass_api.draw import Stack
from .images import RangeInputs
from .interval_image import DECIDED, UNKNOWN, IntervalImage
from .probe_tables import CORNERS
from .probing import ProbedFields
from .triangles import RangeTriangles

SEARCH_ROUNDS = 256
#: With more unknowns than this in one pixel (a fragment that may be absent, out of order or of any colour),
#: a search can miss the driver's result. With four, its rounds miss one of the 16 cases with odds of 7 in 10^8.
MOST_UNKNOWNS = 4


def sample_stacks(
    geometry: RangeTriangles,
    candidates: NDArray[Any],
    stacks: RankedFragments,
    inputs: RangeInputs,
    color: IntervalImage,
    searched: Bools | None,
) -> None:
    """Replace `color`, (pixels, 4), by the range of what the pass may make over it."""
    counts = np.diff(stacks.starts)
    pixel_of = np.repeat(np.arange(len(counts)), counts)
    in_submission_order = np.lexsort((stacks.ranks["fragment"], pixel_of))
    order = stacks.ranks["fragment"][in_submission_order]
    fragments, ranges = (
        stacks.fragments[order],
        cache(partial(_attribute_ranges, geometry, candidates, len(stacks.fragments))),
    )
    drawn = np.flatnonzero(counts)
    behind = IntervalImage(color.low.copy(), color.high.copy())

    def results(pixels: Ints, picks: "_Picks") -> Floats:
        chosen = np.isin(pixel_of, pixels)

        @cache
        def attribute(name: str) -> Floats:
            low, high = (end[order[chosen]] for end in ranges(name))
            shares = picks(zlib.crc32(name.encode()) % 3, len(low))[..., None]
            values: Floats = (low + shares * (high - low)).reshape(-1, low.shape[1])
            return values if low.shape[1] > 1 else values[:, 0]

        before = behind.map(lambda end: end[pixels])
        return _run(geometry, fragments[chosen], attribute, counts[pixels], before, inputs, picks)

    found = results(drawn, _Picks(None))
    color.low[drawn], color.high[drawn] = found.min(axis=0), found.max(axis=0)
    if searched is not None:
        wide = (fragments["high"] - fragments["low"])[:, :4].max(axis=1, initial=0) > DECIDED
        unknowns = np.bincount(pixel_of, ~fragments["must"] * 1.0 + wide + stacks.ranks["tied"], len(counts))
        suspects = np.flatnonzero(searched & (counts > 0))
        for pixels in np.array_split(suspects, len(suspects) // 256 + 1):
            found = results(pixels, _Picks(np.random.default_rng(0)))
            least, most = (
                np.minimum(color.low[pixels], found.min(axis=0)),
                np.maximum(color.high[pixels], found.max(axis=0)),
            )
            # Each fragment errs in colour, alpha and depth, and what is behind in the first two.
            extra = geometry.precision.shortfall(3 * int(counts[pixels].max(initial=0)) + 2, SEARCH_ROUNDS)
            color.low[pixels], color.high[pixels] = least - extra * (most - least), most + extra * (most - least)
        color.low[suspects[unknowns[suspects] > MOST_UNKNOWNS]] = np.nan
    unknown = ~np.isfinite(color.low + color.high).all(axis=1)
    color.low[unknown], color.high[unknown] = -UNKNOWN, UNKNOWN


def _attribute_ranges(geometry: RangeTriangles, candidates: NDArray[Any], count: int, name: str) -> IntervalImage:
    """For each of a band's `count` fragments, the range of an attribute over all its candidates."""
    attribute = find_attribute(attributes_of(geometry.step.technique), name)
    found = ProbedFields(geometry, candidates, CORNERS).interval(attribute)
    low, high = (np.full((count, attribute.components), end) for end in (np.inf, -np.inf))
    np.minimum.at(low, candidates["fragment"], found.low)
    np.maximum.at(high, candidates["fragment"], found.high)
    return IntervalImage(low, high)


class _Picks:
    """For each round, how far toward the high end of its range each value goes, in 0..1."""

    def __init__(self, random: np.random.Generator | None) -> None:
        self.random = random
        self.rounds = 8 if random is None else SEARCH_ROUNDS

    def __call__(self, bit: int, count: int) -> Floats:
        """(rounds, count). Before a search, a round moves one kind together, by that bit of the round's number."""
        if self.random is None:
            return np.broadcast_to((np.arange(8.0) // 2**bit % 2)[:, None], (8, count))
        return np.clip(
            self.random.uniform(-1, 2, (self.rounds, count)) + self.random.uniform(-1, 1, (self.rounds, 1)), 0, 1
        )


def _run(
    geometry: RangeTriangles,
    fragments: NDArray[Any],
    attribute: Callable[[str], Floats],
    counts: Ints,
    behind: IntervalImage,
    inputs: RangeInputs,
    picks: _Picks,
) -> Floats:
    """The results, (rounds, pixels, 4), for pixels that each have `counts` of the fragments."""
    total = len(fragments)
    share = np.stack([picks(0, total)] * 3 + [picks(1, total)], axis=-1)
    colors = (fragments["low"][:, :4] * (1 - share) + fragments["high"][:, :4] * share).reshape(-1, 4)
    near, far, error = fragments["near"], fragments["far"], fragments["depth_error"]
    depths = _hashed_between(near, far, fragments["twin"], picks.rounds)
    # A shader reads the depth that its driver interpolates. That is coarser, and differs within one plane.
    read = _hashed_between(near - error, far + error, fragments["shape"], picks.rounds).clip(0, 1)
    present = (fragments["must"] | (picks(2, total) > 0.5)).ravel() & (colors[:, 3] > 0)
    meshes = np.tile(fragments["mesh"], picks.rounds)
    # Where one of several primitives gives a fragment, as at a seam or a joint, it comes in that one's turn:
    # the first's, the last's or one between.
    turns = (fragments["first"] + picks(1, total) * (fragments["last"] - fragments["first"])).ravel()

    share = np.stack([picks(0, len(counts))] * 3 + [picks(1, len(counts))], axis=-1)
    results = (behind.low * (1 - share) + behind.high * share).reshape(-1, 4)
    kept = np.flatnonzero(present)
    sizes = np.bincount(np.repeat(np.arange(len(results)), np.tile(counts, picks.rounds))[kept], minlength=len(results))
    starts = np.cumsum(sizes) - sizes
    technique = geometry.step.technique
    with blaming(technique):
        for size in np.unique(sizes[sizes > 0]).tolist():
            pixels = np.flatnonzero(sizes == size)
            members = kept[starts[pixels, None] + np.arange(size)]
            members = np.take_along_axis(members, turns[members].argsort(axis=1, kind="stable"), axis=1)
            fields = colors[members], read[members], meshes[members], results[pixels]
            moment = inputs.time, depths[members], inputs.frame_rate
            stack = Stack(*fields, geometry.step.meshes, geometry.view, *moment, partial(_rows, attribute, members))
            results[pixels] = shaped(technique.reference(stack), (len(pixels), 4))  # type: ignore[attr-defined]
    return results.reshape(picks.rounds, -1, 4)


def _rows(attribute: Callable[[str], Floats], members: Ints, name: str) -> Floats:
    return attribute(name)[members]


def _hashed_between(low: Floats, high: Floats, hashes: NDArray[np.uint64], rounds: int) -> Floats:
    """A value in each range for each round, flattened. Equal ranges with equal hashes get the very same one."""
    mixed = hashes + np.arange(rounds, dtype=np.uint64)[:, None] * np.uint64(0x9E3779B97F4A7C15)
    for factor in 0xBF58476D1CE4E5B9, 0x94D049BB133111EB:  # without these, some hashes stay at one end in every round
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(factor)
    return np.asarray(low + np.clip((mixed >> np.uint64(40)) / 2**23 - 0.5, 0, 1) * (high - low)).ravel()
