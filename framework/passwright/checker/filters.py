"""The ranges of an image pass."""

from typing import NamedTuple

import numpy as np

from ..plan.steps import Filter
from ..technique.calling import blaming, shaped
from ..technique.sampling import pixel_centres
from ..types import Floats
from .images import Inputs, Lean, LeaningImage
from .precision import Precision
from .span import CHAOS, DECIDED, SHORTFALL, TIGHT, UNKNOWN, Span

# A coordinate may err toward just one of these. At a clear pixel, dividing by alpha then gives that neighbour's colour.
NEIGHBOURS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
SEARCHED_PIXELS = 2_000_000  # a search runs the reference on about this many, in 4 to 32 rounds


class Filtered(NamedTuple):
    color: Span
    chaotic: int  # pixels


def filter_ranges(step: Filter, source: Span, inputs: Inputs, precision: Precision, search: bool) -> Filtered:
    """The reference decides wherever it can. A pass's own bounds only carry an uncertain input through it."""
    technique, trial = step.technique, _Trial(step, source, inputs)
    certain = all(span.is_exact for span in (source, *inputs.spans()))
    leans = [Lean(toward, filtering=precision.filtering) for toward in (-1, 1)]
    with blaming(technique):
        stated = None if certain else technique.bounds(trial.image(leans[0]), trial.image(leans[1]), trial.uv)
        results = [trial.run(lean) for lean in (Lean(), *leans)] if stated is None else list(map(trial.fit, stated))
        low, high = np.minimum.reduce(results), np.maximum.reduce(results)
        unknown = np.zeros(low.shape[:2], bool)
        if not certain and stated is None:
            for lean in Lean(-1, glaring=True), Lean(1, glaring=True), Lean(0, np.random.default_rng(1), glaring=True):
                slack = np.maximum(DECIDED, 2 * (high - low))
                unknown |= ~(np.abs(trial.run(lean) - results[0]) <= slack).all(axis=2)
            wide = (high - low > DECIDED * np.maximum(1, np.abs(high))).any(axis=2)
            unknown |= wide & any((span.width() > DECIDED).any() for span in (source, *inputs.spans()))
        chaotic = np.zeros_like(unknown)
        if search:
            random = np.random.default_rng(0)
            rounds = int(np.clip(SEARCHED_PIXELS // unknown.size // 2, 2, 16))
            searches = [Lean(0, random, precision.filtering)] * rounds + [Lean(direction=way) for way in NEIGHBOURS]
            found = np.array([trial.run(lean) for lean in searches])
            least, most = found.min(axis=0), found.max(axis=0)
            if stated is None:
                least, most = np.minimum(low, least), np.maximum(high, most)
            low, high = (
                np.minimum(low, least - SHORTFALL * (most - least)),
                np.maximum(high, most + SHORTFALL * (most - least)),
            )
            chaotic = _scattered(_Trial(step, *_middle(source, inputs)), random, rounds + 2)
        allowance = np.asarray(technique.allowance(trial.image(Lean(1))))
    allowance = allowance[..., None] if allowance.ndim == 2 else allowance
    unknown |= chaotic | ~(np.abs(low) + np.abs(high) < np.finfo(np.float32).max).all(axis=2)
    low, high = low - allowance, high + allowance
    low[unknown], high[unknown] = -UNKNOWN, UNKNOWN
    # A pass may store its work once on the way.
    return Filtered(Span(low, high).padded(precision.arithmetic + 2 * precision.storage), int(chaotic.sum()))


class _Trial:
    """Runs a step's reference with its errors leaning one way or another."""

    def __init__(self, step: Filter, source: Span, inputs: Inputs) -> None:
        self.step, self.source, self.inputs = step, source, inputs
        self.uv = pixel_centres(step.size, dtype=np.float64)

    def image(self, lean: Lean) -> LeaningImage:
        return LeaningImage(self.source, self.inputs, lean)

    def fit(self, result: Floats) -> Floats:
        return shaped(result, (*self.uv.shape[:2], 4)).astype(np.float64, copy=False)

    def run(self, lean: Lean) -> Floats:
        uv = lean.moved(self.uv)
        return self.fit(self.step.technique.reference(self.image(lean), uv))  # type: ignore[attr-defined]


def _middle(source: Span, inputs: Inputs) -> tuple[Span, Inputs]:
    def middle(span: Span) -> Span:
        return Span.exactly((span.low + span.high) / 2)

    named = {name: middle(span) for name, span in inputs.named.items()}
    depth, layers = (span and middle(span) for span in (inputs.depth, inputs.layers))
    return middle(source), Inputs(inputs.time, named, depth, layers, inputs.view)


def _scattered(trial: _Trial, random: np.random.Generator, rounds: int) -> Floats:
    """The pixels that rounding alone sends to many values. One on a threshold goes to only two."""
    found = np.sort([trial.run(Lean(0, random)) for _ in range(rounds)], axis=0)
    scale = np.maximum(1, np.abs(found).max(axis=0))
    steps = np.diff(found, axis=0) / scale
    values = 1 + (steps > TIGHT / 16).sum(axis=0)
    return np.asarray(((steps.sum(axis=0) > CHAOS) & (values > max(2, rounds // 2))).any(axis=2))
