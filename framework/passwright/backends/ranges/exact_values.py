"""Where a Python reference jumps at a value that a picture holds exactly, such as `alpha == 0` or `floor(4 * white)`.

Its samples there take both sides: each texel is nudged, and a read at a texel's centre leaks a trace of its neighbours.
That would leave whole backgrounds and outlines undecided. The pass's GLSL says whether a driver can go both ways.
"""

from dataclasses import replace

import numpy as np

from ...core.types import Bools, Floats
from ...pass_api.image import ImagePass
from .filters import filter_ranges
from .images import Perturbation
from .interval_image import DECIDED, FEWEST_PIXELS, TIGHT, Effort, IntervalImage
from .proofs import Proof, prove
from .references import PerturbedReference
from .search import BUDGET, ROUNDS, hull, union

TIE_BREAKS = 8  # random nudges, of which some break all but one tie in 256
MOST_TIE_BREAKS = 128  # that look for one side of a tie. Among nine sides, they miss it once in three million times
FEW_TIES = 16  # of more, some would show within the first ROUNDS


def with_exact_values(
    reference: PerturbedReference, proof: Proof, allowed: IntervalImage, effort: Effort, suspects: Bools | None
) -> IntervalImage:
    """`allowed`, narrowed in the pixels that every driver makes alike."""
    kind, precision = type(reference.step.technique), reference.inputs.precision
    if kind.render_cpu is not ImagePass.render_cpu or kind.allowance is not ImagePass.allowance:
        return allowed  # something other than its GLSL and its reference is held to these ranges
    sure = (allowed.width() > TIGHT) & ~proof.unknown & ~proof.chaotic & (proof.color.width() <= TIGHT / 2)
    if not sure.any():
        return allowed
    sealed, padding = _without_leaks(reference), precision.arithmetic + 2 * precision.storage
    nominal, own = sealed.at(0.5).run(Perturbation(precision)), proof.color.padded(padding)
    agrees = sure & ((own.low <= nominal) & (nominal <= own.high)).all(axis=2)
    near = IntervalImage.exactly(nominal).padded(padding)
    low = np.maximum(allowed.low, np.minimum(own.low, near.low))
    high = np.minimum(allowed.high, np.maximum(own.high, near.high))
    allowed = IntervalImage(low, high).where(agrees, allowed)
    # The other side of a tie is right too. But a leak that this GLSL can't have is no excuse.
    if reference.is_certain and (differs := sure & ~agrees & ~proof.uncertain).any():
        leakless, _ = filter_ranges(sealed.step, sealed.source, sealed.inputs, effort, suspects)
        allowed = leakless.where(differs, allowed)
    return allowed


def with_exact_ties(reference: PerturbedReference, proof: Proof, allowed: IntervalImage) -> IntervalImage:
    """`allowed` with the GLSL's value where that is another side of a tie among black texels, or among empty depths.

    No error moves those, so they are moved here, all one way and each by its own amount. A comparison with a constant
    then has the same outcome every time, and excuses nothing. Only one among the values themselves varies.
    """
    images = reference.source, *reference.inputs.named.values()
    if "depth" not in reference.inputs.resources and not any(map(_has_black, images)):
        return allowed
    precision, random = reference.inputs.precision, np.random.default_rng(0)
    own = proof.color.padded(precision.arithmetic + 2 * precision.storage)
    gap = np.maximum(allowed.low - own.low, own.high - allowed.high).max(axis=2)
    pending = (gap > precision.arithmetic) & ~proof.unknown & ~proof.chaotic
    (matched, varies), first = np.zeros((2, *gap.shape), bool), None
    for turn in range(int(np.clip(BUDGET * ROUNDS // gap.size, ROUNDS, MOST_TIE_BREAKS))):
        is_plain_error = turn == ROUNDS and pending.sum() > FEW_TIES and not (matched & varies).any()
        if is_plain_error or not pending.any():
            break
        result = _with_ties_broken(reference, random)
        first = result if first is None else first
        matched |= pending & ((own.low <= result) & (result <= own.high)).all(axis=2)
        varies |= np.abs(result - first).max(axis=2) > gap / 2
        pending &= ~(matched & varies)
    return union(allowed, own).where(matched & varies, allowed)


def _has_black(image: IntervalImage) -> bool:
    return not image.low[..., :3].all()


def _with_ties_broken(reference: PerturbedReference, random: np.random.Generator) -> Floats:
    precision, resources = reference.inputs.precision, dict(reference.inputs.resources)
    if depth := resources.get("depth"):
        nearer = random.uniform(4, 16, depth.low.shape) * precision.rounding  # by more than a nudge can undo
        resources["depth"] = IntervalImage.exactly(depth.low - (depth.low == 1) * nearer)
    inputs = replace(reference.inputs, resources=resources, leaks=False)
    lifted = Perturbation(precision, 0, random, lifts_black=True)
    return PerturbedReference(reference.step, reference.source, inputs).run(lifted)


def leaky_pixels(reference: PerturbedReference, proof: Proof, allowed: IntervalImage) -> int:
    """How many pixels are undecided for a leak alone, if they are most of those that the pass changes; or else 0.

    A thin outline is a small share of its frame, and would pass although each driver draws another.
    """
    step, source, inputs = reference.step, reference.source, reference.inputs
    if not reference.is_certain or np.count_nonzero(leaky := allowed.width() > DECIDED) < FEWEST_PIXELS:
        return 0
    leaky &= (proof.color.width() > DECIDED) & ~proof.unknown & ~proof.chaotic
    settled = ~leaky & (_differ(allowed.low, source.low) | _differ(allowed.high, source.low))

    def is_most() -> bool:
        return int(leaky.sum()) >= max(FEWEST_PIXELS, int(settled.sum()))

    if is_most() and (fetched := prove(step, source, inputs, where=leaky, unfiltered=True)):
        leaky &= ~fetched.unknown & (fetched.color.width() <= TIGHT)
    if is_most() and step.technique.has_reference():  # either side of its ties is right
        coarse = replace(inputs.precision, rounding=inputs.precision.arithmetic)
        stirred = Perturbation(coarse, 0, np.random.default_rng(0))
        leaky &= hull(_without_leaks(reference), [stirred] * TIE_BREAKS).width() <= DECIDED
    return int(np.count_nonzero(leaky)) if is_most() else 0


def _without_leaks(reference: PerturbedReference) -> PerturbedReference:
    return PerturbedReference(reference.step, reference.source, replace(reference.inputs, leaks=False))


def _differ(result: Floats, source: Floats) -> Bools:
    same_size = result.shape == source.shape
    return np.asarray((np.abs(result - source) > TIGHT).any(axis=2)) if same_size else np.ones(result.shape[:2], bool)
