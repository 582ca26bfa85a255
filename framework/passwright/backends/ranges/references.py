"""Running an image pass's Python reference with the errors that a driver may make."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference import threads

from ...core.errors import PasswrightError
from ...core.types import Bools, Floats
from ...graph.steps import Filter
from ...pass_api.calling import shaped
from ...pass_api.sampling import pixel_centres
from .images import Perturbation, PerturbedImage, RangeInputs
from .interval_image import IntervalImage
from .proofs import Proof, prove

#: A reference may keep many float64 arrays, so it makes a picture of more than LARGE pixels in BANDS. They are few,
#: since some references work on their whole input in each call.
LARGE, BANDS = 2**18, 8


class PerturbedReference:
    """Runs a step's reference on perturbed inputs. Given `only` some pixels, each picture is one column of those."""

    def __init__(self, step: Filter, source: IntervalImage, inputs: RangeInputs, only: Bools | None = None) -> None:
        self.step, self.source, self.inputs, self.only = step, source, inputs, only
        self.taps = 0  # the texture lookups for each pixel, in the last run

    @cached_property
    def uv(self) -> Floats:
        return self._chosen(pixel_centres(self.step.size, dtype=np.float64))

    def _chosen(self, picture: NDArray[Any]) -> NDArray[Any]:
        return picture if self.only is None else picture[self.only][:, None]

    @property
    def is_certain(self) -> bool:
        return all(interval.is_exact for interval in (self.source, *self.inputs.intervals()))

    def image(self, perturbation: Perturbation) -> PerturbedImage:
        return PerturbedImage(self.source, self.inputs, perturbation)

    def fit(self, result: Floats) -> Floats:
        return shaped(result, (*self.uv.shape[:2], 4)).astype(np.float64, copy=False)

    def run(self, perturbation: Perturbation) -> Floats:
        image = self.image(perturbation)
        pixels, whole = math.prod(self.uv.shape[:2]), (*self.uv.shape[:2], 4)

        def band(uv: Floats) -> Floats:
            with np.errstate(over="ignore"):  # the ends of an unknown range are huge
                result = self.step.technique.reference(image, perturbation.moved(uv))  # type: ignore[attr-defined]
            return shaped(result, (*uv.shape[:2], 4), whole)

        # Random errors are drawn for the whole image at once.
        first, *rest = np.array_split(self.uv, BANDS if pixels > LARGE and perturbation.random is None else 1)
        made = band(first)
        if made.shape != whole:  # a reference may make all the rows, whichever it is asked for
            made = np.concatenate([made, *threads.each(band, filter(len, rest))])
        self.taps = math.ceil(image.lookups / pixels)
        return self.fit(made)

    def extremes(self) -> list[Floats]:
        """The result with no error, and with all of them one way and then the other."""
        precision = self.inputs.precision
        return [
            self.run(Perturbation(precision)),
            *(self.run(Perturbation(precision, toward, filtered=True)) for toward in (-1, 1)),
        ]

    def at(self, part: float) -> "PerturbedReference":
        """With every input exactly this far through its range."""

        def pick(interval: IntervalImage) -> IntervalImage:
            return (
                interval
                if interval.is_exact
                else IntervalImage.exactly(interval.low * (1 - part) + interval.high * part)
            )

        return PerturbedReference(self.step, pick(self.source), self.inputs.map(pick), self.only)

    def prove(self, where: Bools | None = None) -> Proof | None:
        """The ranges of the pass's GLSL on the same inputs. None if only a driver can run it."""
        try:
            proof = prove(self.step, self.source, self.inputs, where=where if self.only is None else self.only)
        except PasswrightError:
            return None
        if proof is None:
            return None
        masks: dict[str, Any] = {
            name: self._chosen(getattr(proof, name)) for name in ("unknown", "chaotic", "uncertain")
        }
        return replace(proof, color=proof.color.map(self._chosen), **masks)
