"""Searching for an image pass's extremes, before one of its pixels is called wrong.

Where the reference is smooth, random errors and their shortfall bound it. Where it jumps, as at a tie or in a hash, the
samples may miss the value that a driver takes. Then the pass's GLSL bounds the pixel, if it agrees with the reference.
Otherwise the samples go on until they find nothing new, and if they never do, the pixel is allowed the largest jump
that was seen anywhere in the frame.
"""

from dataclasses import replace

import numpy as np

from ...core.types import Bools, Floats
from .images import Perturbation
from .interval_image import CHAOS, TIGHT, IntervalImage
from .precision import Precision
from .proofs import Proof
from .references import PerturbedReference

# A coordinate may err toward just one of these. At a clear pixel, dividing by alpha then gives that neighbour's colour.
NEIGHBOURS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
ROUNDS, MOST_BATCHES = 16, 8
BUDGET = 1_000_000  # pixels times rounds, past which a batch is shorter, and later ones fewer
JUMP = 16  # times an input's error: a result that moves farther is taken to have jumped
#: An error that is large enough to break a near tie moves a smooth result too, and so may hide a jump up to this size.
#: Where the GLSL has a tie, so much of its range is taken on trust.
UNSEEN = 2 * TIGHT


def search(reference: PerturbedReference, known: IntervalImage, bounded: bool) -> tuple[IntervalImage, Bools]:
    """`known` widened, and the chaotic pixels. `bounded` says that `known` is the pass's own `bounds()`."""
    precision, random = reference.inputs.precision, np.random.default_rng(0)
    rounds = int(np.clip(BUDGET // reference.uv[..., 0].size, 4, ROUNDS))
    least, most = hull(reference, [Perturbation(precision, 0, random, filtered=True)] * rounds)
    # One error for each lookup, or for each of 3×3 pixels that it may read directly, and one for each other channel.
    extra = precision.shortfall((reference.taps or 9) + 3, rounds) * (most - least)
    beside = hull(reference, [Perturbation(precision, direction=way) for way in NEIGHBOURS])
    color = union(known, IntervalImage(least - extra, most + extra), beside)
    if bounded:
        return color, np.zeros(least.shape[:2], bool)
    jumps, chaotic = _across_jumps(reference, random, rounds)
    return union(color, jumps), chaotic


def search_only(reference: PerturbedReference, known: IntervalImage, nominal: Floats, suspects: Bools) -> IntervalImage:
    """`known` widened at a few pixels, where that needs no search of the whole picture.

    It does where the reference makes nothing but whole rows, unlike its `nominal` result, and where it is chaotic.
    """
    few = PerturbedReference(reference.step, reference.source, reference.inputs, suspects)
    try:
        if not np.array_equal(few.run(Perturbation(few.inputs.precision))[:, 0], nominal[suspects]):
            return known
    except Exception:
        return known
    found, chaotic = search(few, known.map(lambda end: end[suspects][:, None]), bounded=False)
    if not chaotic.any():
        known.low[suspects], known.high[suspects] = (end[:, 0] for end in found)
    return known


def _across_jumps(
    reference: PerturbedReference, random: np.random.Generator, rounds: int
) -> tuple[IntervalImage, Bools]:
    """The range that rounding alone gives a result on exact inputs, and the pixels that it sends to many values."""
    uncertain, reference = reference, reference.at(0.5)
    precision, proof = reference.inputs.precision, reference.prove()
    nominal = reference.run(Perturbation(precision))
    found = np.sort([reference.run(Perturbation(precision, 0, random)) for _ in range(rounds + 2)], axis=0)
    color, chaotic = IntervalImage(np.minimum(found[0], nominal), np.maximum(found[-1], nominal)), _is_chaotic(found)
    jumped, proved = _grew(IntervalImage.exactly(nominal), color, precision), np.zeros_like(chaotic)
    if proof is None:
        # Nothing says how the shader's own sums round before it compares them, so its inputs get that allowance too.
        precision = replace(precision, rounding=precision.arithmetic)
        color = union(color, hull(reference, [Perturbation(precision, 0, random)] * rounds))
        jumped |= _grew(IntervalImage.exactly(nominal), color, precision)
    else:
        proved, shared = _shared_jumps(reference, proof, nominal, jumped, random)
        if proved.any():
            whole = proof if uncertain.is_certain else uncertain.prove() or proof
            reach = np.where(shared[..., None], np.inf, UNSEEN * np.maximum(1, np.abs(nominal)))
            with np.errstate(invalid="ignore"):  # where it is unknown, and so not `proved`
                low = whole.color.low + np.fmax(nominal - reach - proof.color.low, 0)
                high = whole.color.high - np.fmax(proof.color.high - nominal - reach, 0)
            color = union(color, IntervalImage(low, high).map(lambda end: np.where(proved[..., None], end, nominal)))
    growing = jumped & ~proved
    for _ in range(int(np.clip(BUDGET // ROUNDS // jumped.size, 2, MOST_BATCHES))):
        if not growing.any():
            break
        before, color = color, union(color, hull(reference, [Perturbation(precision, 0, random)] * ROUNDS))
        growing = _grew(before, color, precision) & ~proved
        jumped |= growing
    if growing.any():
        distances = np.fmax(color.high - nominal, nominal - color.low)[jumped]
        reach = np.where(np.isfinite(distances), distances, 0).max(axis=0) * (jumped & ~proved)[..., None]
        color = union(color, IntervalImage(nominal - reach, nominal + reach))
    return color, chaotic


def _shared_jumps(
    reference: PerturbedReference, proof: Proof, nominal: Floats, jumped: Bools, random: np.random.Generator
) -> tuple[Bools, Bools]:
    """The pixels where the GLSL may jump round the reference's value, and those where the reference is seen to.

    A range that rounding alone has made wide is no excuse, since that shader loses precision. Nor is a tie or a hash of
    the shader's own. But its sums of squares may cancel, and so tie where the reference only nearly does.
    """
    low, high = proof.color.padded(reference.inputs.precision.arithmetic)
    agrees = ((low <= nominal) & (nominal <= high)).all(axis=2) & ~proof.unknown & proof.uncertain
    agrees &= jumped | ~proof.chaotic
    coarse, shared = replace(reference.inputs.precision, rounding=TIGHT / JUMP), jumped  # which shows those near ties
    wide = agrees & (proof.color.width() > UNSEEN)
    for _ in range(2 * ROUNDS):
        if not (pending := wide & ~shared).any():
            break
        moved = IntervalImage.exactly(reference.run(Perturbation(coarse, 0, random, lifts_black=True)))
        shared = shared | (pending & _grew(IntervalImage.exactly(nominal), moved, coarse))
    return np.asarray(agrees), shared


def hull(reference: PerturbedReference, perturbations: list[Perturbation]) -> IntervalImage:
    color = IntervalImage.exactly(reference.run(perturbations[0]))
    for perturbation in perturbations[1:]:
        color = union(color, IntervalImage.exactly(reference.run(perturbation)))
    return color


def union(first: IntervalImage, *others: IntervalImage) -> IntervalImage:
    low, high = first
    for other in others:
        low, high = np.minimum(low, other.low), np.maximum(high, other.high)
    return IntervalImage(low, high)


def _grew(before: IntervalImage, after: IntervalImage, precision: Precision) -> Bools:
    """The pixels whose range has grown by a jump."""
    step = max(precision.arithmetic, JUMP * precision.rounding) * np.maximum(1, np.abs(before.high))
    return np.asarray((np.maximum(before.low - after.low, after.high - before.high) > step).any(axis=2))


def _is_chaotic(found: Floats) -> Bools:
    """From each pixel's results in order. One on a threshold has only two values, and one at a tie a few."""
    steps = np.diff(found, axis=0) / np.maximum(1, np.abs(found).max(axis=0))
    values = 1 + (steps > TIGHT / 16).sum(axis=0)
    return np.asarray(((steps.sum(axis=0) > CHAOS) & (values > max(4, len(found) // 2))).any(axis=2))
