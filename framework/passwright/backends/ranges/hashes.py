"""The ranges of an image pass whose GLSL has a chaotic hash, and whose reference is in Python.

No two implementations agree on a hash, and a reference can't be opened to widen its own. So the range there is the
GLSL's, if that holds the reference's value. A wide one would hold it by chance, unless the reference is as noisy.
"""

from dataclasses import replace

import numpy as np

from .filters import filter_ranges
from .images import Perturbation
from .interval_image import DECIDED, Effort, IntervalImage
from .proofs import Proof
from .references import PerturbedReference
from .search import hull

DRAWS = 16  # of a uniform hash, which span under half of its range in one pixel of 4,000


def with_hashes(reference: PerturbedReference, proof: Proof, allowed: IntervalImage) -> tuple[IntervalImage, int]:
    """`allowed` with the GLSL's range in the hashed pixels, and how many of those the reference doesn't vouch for."""
    precision = reference.inputs.precision
    near, _ = filter_ranges(reference.step, reference.source, reference.inputs, Effort.CORNERS)
    own = proof.color.padded(precision.arithmetic + 2 * precision.storage)
    agree = (near.low <= own.high) & (own.low <= near.high)
    widest = np.minimum(near.low, own.low), np.maximum(near.high, own.high)
    ends = (np.where(agree, *pair) for pair in zip(widest, near, strict=True))
    color = IntervalImage(*ends).where(proof.chaotic, allowed)
    if (unvouched := proof.chaotic & (own.width() > DECIDED)).any():
        stirred = Perturbation(replace(precision, rounding=precision.arithmetic), 0, np.random.default_rng(0))
        unvouched &= own.width() > 2 * hull(reference, [stirred] * DRAWS).width()
    return color, int(np.count_nonzero(unvouched))
