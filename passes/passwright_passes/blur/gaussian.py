"""A blur's parameters, once `radius` has been turned into `sigma`."""

from typing import Literal, NamedTuple

Edge = Literal["clamp", "mirror", "wrap", "transparent"]


class Gaussian(NamedTuple):
    """Weights exp(−k²/2σ²) at the multiples k of `step`, summing to 1, along each axis in turn."""

    sigma: float
    step: int
    edge: Edge
