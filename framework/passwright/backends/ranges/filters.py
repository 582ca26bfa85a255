"""The ranges of an image pass."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...core.types import Bools, Floats
from ...graph.steps import Filter
from ...pass_api.calling import blaming
from ...pass_api.image import ImagePass
from .images import Perturbation, RangeInputs
from .interval_image import DECIDED, TIGHT, UNKNOWN, Effort, IntervalImage, blocks
from .proofs import Proof
from .references import PerturbedReference
from .search import search, search_only


class FilterRanges(NamedTuple):
    color: IntervalImage
    chaotic: int  # pixels


def proved_ranges(
    step: Filter, proof: Proof, source: IntervalImage, inputs: RangeInputs, effort: Effort
) -> FilterRanges:
    """The ranges of a pass that has no reference in Python, from its GLSL."""
    reference, (low, high) = PerturbedReference(step, source, inputs), proof.color
    if effort == Effort.SEARCH and step.technique.reference_source() is not None:
        # On exact inputs, the reference and the pass each break an exact tie one way. A rounding away, either is right.
        def nudged(interval: IntervalImage) -> IntervalImage:
            error = np.float32(inputs.precision.rounding)
            return IntervalImage(
                interval.low - error * np.abs(interval.low), interval.high + error * np.abs(interval.high)
            )

        if near := PerturbedReference(step, nudged(source), inputs.map(nudged)).prove():
            tied = (near.uncertain & ~near.unknown & ~near.chaotic)[..., None]
            low, high = (
                np.where(tied, np.fmin(low, near.color.low), low),
                np.where(tied, np.fmax(high, near.color.high), high),
            )
    return FilterRanges(_with_allowances(reference, low, high, proof.unknown), int(proof.chaotic.sum()))


def resolved_ranges(step: Filter, source: IntervalImage, inputs: RangeInputs) -> IntervalImage:
    """The ranges of a `ResolveNearest` on exact inputs, of which it only picks one. Its GLSL is far slower."""
    (distances,), scale = inputs.named.values(), len(source.low) // step.size[1]
    nearest = blocks(distances.low[::-1, :, 0], scale).argmin(axis=0)[::-1]  # of equals, the first from the bottom left
    rows, columns = np.indices(nearest.shape, sparse=True)
    chosen = source.low[(rows + 1) * scale - 1 - nearest // scale, columns * scale + nearest % scale]
    return _with_allowances(PerturbedReference(step, source, inputs), chosen, chosen, np.zeros(nearest.shape, bool))


def filter_ranges(
    step: Filter, source: IntervalImage, inputs: RangeInputs, effort: Effort, suspects: Bools | None = None
) -> FilterRanges:
    """The reference decides wherever it can. A pass's bounds, or its GLSL, only carry an uncertain input through it.

    On certain inputs, the `suspects` are searched even at the effort of the corners.
    """
    technique, reference, precision = step.technique, PerturbedReference(step, source, inputs), inputs.precision
    unknown, chaotic, stated = np.zeros(step.size[::-1], bool), 0, None
    with blaming(technique):
        if not reference.is_certain:
            ends = (reference.image(Perturbation(precision, toward, filtered=True)) for toward in (-1, 1))
            stated = technique.bounds(next(ends), next(ends), reference.uv)
        if effort == Effort.CENTRE and reference.is_certain:
            low = high = reference.run(Perturbation(precision))
        else:
            results = reference.extremes() if stated is None else list(map(reference.fit, stated))
            low, high = np.minimum.reduce(results), np.maximum.reduce(results)
            if not reference.is_certain and stated is None:
                carried, least, most = _propagate_by_glsl(reference, low, high)
                if not carried.all():
                    unknown = ~carried & _depends_on_wide_input(reference, results[0], low, high)
                low, high = least, most
            elif reference.is_certain and effort == Effort.CORNERS and suspects is not None:
                low, high = search_only(reference, IntervalImage(low, high), results[0], suspects)
        if effort == Effort.SEARCH:
            (low, high), scattered = search(reference, IntervalImage(low, high), stated is not None)
            chaotic = int(scattered.sum())
    return FilterRanges(_with_allowances(reference, low, high, unknown), chaotic)


def _with_allowances(reference: PerturbedReference, low: Floats, high: Floats, unknown: Bools) -> IntervalImage:
    precision, technique = reference.inputs.precision, reference.step.technique
    with blaming(technique):
        color = IntervalImage(low, high).copy()
        if type(technique).allowance is not ImagePass.allowance:
            allowance = np.asarray(
                technique.allowance(reference.image(Perturbation(precision, not reference.is_certain)))
            )
            allowance = allowance[..., None] if allowance.ndim == 2 else allowance
            color.low[...], color.high[...] = low - allowance, high + allowance
        if not (finite := np.isfinite(color.high - color.low)).all():
            unknown = unknown | ~finite.all(axis=2)
    color.low[unknown], color.high[unknown] = -UNKNOWN, UNKNOWN
    # A pass may store its work once on the way.
    color.pad(precision.arithmetic + 2 * precision.storage)
    return color


def _propagate_by_glsl(reference: PerturbedReference, low: Floats, high: Floats) -> tuple[Bools, Floats, Floats]:
    """The pixels to which the pass's GLSL can carry its uncertain input, and the reference's range widened there.

    The GLSL is what is being tested. So it says only how far the input's uncertainty can move a result, and only where
    it agrees with the reference at the middle and both ends of that input. If it disagrees at most pixels it is plainly
    wrong, and its spread around the reference's value serves to show that.
    """
    whole = reference.prove()
    if whole is None or whole.unknown.all():
        return np.zeros(low.shape[:2], bool), low, high
    carried, least, most = ~whole.unknown & ~whole.chaotic, low, high
    differs = np.zeros_like(carried)
    for part in 0.5, 0, 1:
        asked = carried.copy() if part == 0.5 else carried & (whole.color.width() > TIGHT)
        if not asked.any():
            break
        exact = reference.at(part)
        proof, results = exact.prove(asked), exact.extremes()
        assert proof is not None
        below, above = np.minimum.reduce(results), np.maximum.reduce(results)
        allowed = proof.color.padded(reference.inputs.precision.arithmetic)
        carried &= ~asked | (~proof.unknown & ((below <= allowed.high) & (allowed.low <= above)).all(axis=2))
        if part == 0.5:
            least, most = below - (proof.color.low - whole.color.low), above + (whole.color.high - proof.color.high)
            differs = asked & ~proof.unknown & ~carried
    if 2 * np.count_nonzero(differs) > differs.size:
        carried = carried | differs
    mask = carried[..., None]
    return carried, np.where(mask, np.fmin(low, least), low), np.where(mask, np.fmax(high, most), high)


def _depends_on_wide_input(reference: PerturbedReference, result: Floats, low: Floats, high: Floats) -> Bools:
    """The pixels that depend on a wide range of input, of which a few samples say too little."""
    unknown, precision = np.zeros(low.shape[:2], bool), reference.inputs.precision
    for perturbation in (
        Perturbation(precision, -1, outliers=True),
        Perturbation(precision, 1, outliers=True),
        Perturbation(precision, 0, np.random.default_rng(1), outliers=True),
    ):
        unknown |= ~(np.abs(reference.run(perturbation) - result) <= np.maximum(DECIDED, 2 * (high - low))).all(axis=2)
    if any((interval.width() > DECIDED).any() for interval in (reference.source, *reference.inputs.intervals())):
        # A bilateral filter ignores an outlier, but not a value near its centre's. NaN reaches all that read it.
        def tainted(interval: IntervalImage) -> IntervalImage:
            wide = (interval.width() > DECIDED)[..., None]
            return IntervalImage.exactly(np.where(wide, np.float32(np.nan), (interval.low + interval.high) / 2))

        marked = PerturbedReference(reference.step, tainted(reference.source), reference.inputs)
        with suppress(ValueError, IndexError):  # from a reference that makes an index of a colour
            unknown |= np.isnan(marked.run(Perturbation(precision))).any(axis=2)
        unknown |= (high - low > DECIDED * np.maximum(1, np.abs(high))).any(axis=2)
    return unknown
