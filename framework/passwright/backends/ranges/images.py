"""The images that a reference or a shader is given while its ranges are worked out."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from passwright_reference import threads
from passwright_reference.ranges.texture import sample_image

from ...core.types import Floats, Size
from ...pass_api.outputs import OUTPUTS, is_output
from ...pass_api.sampling import DEFAULT_FPS, Image, PassInputs
from ...pass_api.stack_sampling import LookupErrors
from ...scene.camera import View
from ...scene.picture import Picture
from .interval_image import DECIDED, IntervalImage
from .precision import Precision
from .resources import from_array

OUTLIER = 1e3
#: The random numbers that the reads of an uncertain image take in turn. With a prime, no two probes get the same.
SHARES = 4099
SNAP = 4  # coordinate errors: those of `uv` and of the read, and as much again for a reference that scales `uv`
MOST_AT_ONCE = 2**18  # values that are perturbed together, each with several float64 temporaries


@dataclass(frozen=True, eq=False)
class RangeInputs:
    """Everything that a pass may read beside its own input, as ranges."""

    precision: Precision
    time: float
    named: Mapping[str, IntervalImage] = field(default_factory=dict)
    resources: Mapping[str, IntervalImage] = field(default_factory=dict)  # by port, shaped as `as_array` does
    view: View | None = None
    measured: bool = False  # these and the input are what the device really had, to the last bit
    views: Mapping[str, View] = field(default_factory=dict)  # of the named images that come from a draw
    frame_rate: float = DEFAULT_FPS
    leaks: bool = True  # whether a coordinate's error lets its neighbours into a read at a texel's centre

    def intervals(self) -> list[IntervalImage]:
        return [*self.named.values(), *self.resources.values()]

    def map(self, function: Callable[[IntervalImage], IntervalImage]) -> "RangeInputs":
        named, resources = ({key: function(each[key]) for key in each} for each in (self.named, self.resources))
        return replace(self, named=named, resources=resources)

    def pass_inputs(self, pick: Callable[[IntervalImage], Floats]) -> PassInputs:
        """With one value from each range of the resources."""
        resources = {port: from_array(port, pick(each), each.low) for port, each in self.resources.items()}
        return PassInputs(self.time, {}, resources, self.view, self.views, self.frame_rate)


class RandomGenerator(Protocol):
    def uniform(self, low: float, high: float, size: tuple[int, ...], /) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Perturbation:
    """One choice of all the allowed errors: each is `toward` (−1..1) of its bound, or is drawn from `random`."""

    precision: Precision
    toward: float = 0.0
    random: RandomGenerator | None = None
    filtered: bool = False  # whether texture filtering errs too
    outliers: bool = False  # put huge values where a range is wide, to see which results depend on those
    lifts_black: bool = False  # whether each read of a colour that is exactly 0 is a random trace above it
    direction: tuple[int, int] | None = None  # of every coordinate's error, in place of `toward`

    def moved(self, uv: Floats) -> Floats:
        """Coordinates with their rounding error, in float64."""
        return np.asarray(
            uv + self.precision.coordinate * np.asarray(self.direction or self.pick(uv.shape)), np.float64, order="C"
        )

    def pick(self, shape: tuple[int, ...]) -> Floats | float:
        """Half of the random picks are at the ends."""
        return self.toward if self.random is None else np.clip(self.random.uniform(-2, 2, shape), -1, 1)

    def read(self, colors: Floats) -> Floats:
        """`colors`, (..., 4), as one read returns them."""
        if self.lifts_black and self.random:
            traces = self.random.uniform(0, self.precision.rounding, colors[..., :3].shape)
            colors[..., :3] += (colors[..., :3] == 0) * traces
        return colors

    def leaves(self, interval: IntervalImage) -> bool:
        """Whether its values stay as they are."""
        return interval.is_exact and self.random is None and not self.toward

    def within(self, interval: IntervalImage) -> Floats:
        """float64 values in the interval, or a rounding away."""
        if interval.low.size <= MOST_AT_ONCE:
            return self._within(interval)
        values = np.empty(interval.low.shape)
        for rows in threads.pieces(len(values), max(1, MOST_AT_ONCE // values[0].size)):
            values[rows] = self._within(interval.map(itemgetter(rows)))
        return values

    def _within(self, interval: IntervalImage) -> Floats:
        values = interval.low.astype(np.float64)
        if self.leaves(interval):
            return values
        pick = self.pick(values.shape)
        if not interval.is_exact:
            values += (interval.high - values) * ((pick + 1) / 2)
        if self.outliers and not interval.is_exact:
            values = np.where(interval.width()[..., None] > DECIDED, OUTLIER * pick, values)
        return values + np.abs(values) * (self.precision.rounding * pick)


class PerturbedImage(Image):
    """An image whose texels, filtering, depth and layers all err as `perturbation` says."""

    def __init__(self, interval: IntervalImage, inputs: RangeInputs, perturbation: Perturbation) -> None:
        # Exact texels stay in float32 for as long as they are only fetched, as those of a large shadow atlas are.
        self._texels = Image(interval.low if perturbation.leaves(interval) else perturbation.within(interval))
        super().__init__(self._texels.pixels, inputs.pass_inputs(perturbation.within))
        self._inputs, self._perturbation = inputs, perturbation
        self._read: dict[object, Image] = {}
        self._reading = threading.Lock()  # or each thread of a draw would make a copy of its own
        self._lookups = 0

    @cached_property
    def pixels(self) -> Floats:
        return Image(self._texels.pixels.astype(np.float64, copy=False)).pixels

    @property
    def size(self) -> Size:
        return self._texels.size

    @property
    def lookups(self) -> int:
        """How many points have been sampled or fetched, in it and in the images read through it."""
        return self._lookups + sum(image.lookups for image in self._read.values() if isinstance(image, PerturbedImage))

    def fetch(self, pixel: ArrayLike) -> Floats:
        self._lookups += np.size(pixel) // 2
        return self._perturbation.read(self._texels.fetch(pixel).astype(np.float64, copy=False))

    @property
    def fetched(self) -> Floats:
        return self._texels.pixels

    def sample(self, uv: ArrayLike) -> Floats:
        points = np.asarray(uv, np.float64)
        if points.shape[-1:] != (2,):
            raise ValueError(f"sample takes (..., 2) coordinates, not {points.shape}")
        self._lookups += points.size // 2
        flat = self._perturbation.moved(points.reshape(-1, 2))
        picks, pixels = self._perturbation.pick((len(flat), 4)), np.ascontiguousarray(self.pixels)
        error = self._perturbation.precision.filtering * self._perturbation.filtered
        errors = np.full((len(flat), 4), picks, np.float64) if error else np.empty((0, 4))
        snap = 0.0 if self._inputs.leaks else SNAP * self._perturbation.precision.coordinate
        return self._perturbation.read(sample_image(pixels, flat, error, errors, snap).reshape(*points.shape[:-1], 4))

    def _lookup_errors(self) -> LookupErrors:
        errs, precision = self._perturbation, self._perturbation.precision
        return LookupErrors(errs.pick, precision.coordinate, precision.filtering / 2 * errs.filtered)

    def _named(self, source: Picture | str) -> Image:
        key = source if isinstance(source, str) else id(source)
        with self._reading:
            if key not in self._read:
                self._read[key] = self._perturbed(source)
            return self._read[key]

    def _perturbed(self, source: Picture | str) -> Image:
        interval = self._inputs.named[source] if isinstance(source, str) else IntervalImage.exactly(source.pixels)
        if isinstance(source, str) and is_output(source):
            return PerturbedOutput(interval, self.inputs, self._perturbation, OUTPUTS[source.split(":")[-2]].whole)
        return PerturbedImage(interval, self._inputs, self._perturbation)


class ProbedFrame(PerturbedImage):
    """What a surface reference reads its images through. It runs once for all the probes of a batch."""

    def _perturbed(self, source: Picture | str) -> Image:
        if not isinstance(source, str) or is_output(source) or self._inputs.named[source].is_exact:
            return super()._perturbed(source)
        return UncertainImage(self._inputs.named[source], self._inputs, self._perturbation)


class UncertainImage(Image):
    """An earlier step's image that is known only by its ranges. Each read takes a value of its own from those.

    A few probes can't cover a wide range. That reads as one of its ends, which shows both sides of a threshold, or else
    as NaN, which leaves without a range just the fragments that depend on it.
    """

    def __init__(self, interval: IntervalImage, inputs: RangeInputs, perturbation: Perturbation) -> None:
        middle = np.where(interval.width()[..., None] > DECIDED, np.float32(np.nan), (interval.low + interval.high) / 2)
        super().__init__(middle, inputs.pass_inputs(perturbation.within))
        self._interval, self._inputs, self._perturbation = interval, inputs, perturbation

    fetched = None

    @cached_property
    def _filtered_ends(self) -> list[PerturbedImage]:
        return [PerturbedImage(IntervalImage.exactly(end), self._inputs, self._perturbation) for end in self._interval]

    def fetch(self, pixel: ArrayLike) -> Floats:
        return self._between(*(Image(end).fetch(pixel) for end in self._interval))

    def sample(self, uv: ArrayLike) -> Floats:
        return self._between(*(end.sample(uv) for end in self._filtered_ends))

    def _between(self, low: Floats, high: Floats) -> Floats:
        share = np.resize((self._perturbation.pick((SHARES,)) + 1) / 2, low.shape)
        wide = high - low > DECIDED * np.maximum(1, np.maximum(-low, high))
        return np.where(wide & (share > 0) & (share < 1), np.nan, low * (1 - share) + high * share)


class PerturbedOutput(Image):
    """An output's image, which is not filtered. Each read takes a value of its own from the texel's range.

    So the probes of one fragment meet both ends of it, as at a shadow's edge, where the texel may be empty or not.
    """

    def __init__(self, interval: IntervalImage, inputs: PassInputs, perturbation: Perturbation, whole: bool) -> None:
        super().__init__(interval.low if interval.is_exact else perturbation.within(interval), inputs)
        self._interval, self._perturbation = interval, perturbation
        self._whole = np.array([whole] * 3 + [True])  # the channels that hold integers

    fetched = None

    def sample(self, uv: ArrayLike) -> Floats:
        perturbation, cells = self._perturbation, self._perturbation.moved(np.asarray(uv, np.float64)) * self.size
        # A driver holds a texel's coordinates to as many bits as a filter's weights.
        slack = perturbation.precision.filtering * perturbation.filtered
        return self.fetch(cells + slack * perturbation.pick(cells.shape))

    def fetch(self, pixel: ArrayLike) -> Floats:
        values = self._perturbation.within(self._interval.map(lambda end: Image(end).fetch(pixel)))
        return np.where(self._whole, np.rint(values), values)


class EndImage(Image):
    """An image whose texels, depth and layers are all at one `end` of their ranges: 0 for low, or 1 for high."""

    def __init__(self, interval: IntervalImage, inputs: RangeInputs, end: int) -> None:
        pixels = interval[end]
        if (
            interval.is_exact and not inputs.measured
        ):  # a GPU decodes a picture with a pow, which is exact only at 0 and 1
            nudged = np.minimum(pixels * np.float32(1 + (2 * end - 1) * inputs.precision.rounding), 1)
            pixels = np.where((pixels > 0) & (pixels < 1), nudged, pixels)
        super().__init__(pixels, inputs.pass_inputs(lambda interval: interval[end]))
        self._inputs, self._end = inputs, end

    def _named(self, source: Picture | str) -> Image:
        if isinstance(source, str):
            return EndImage(self._inputs.named[source], self._inputs, self._end)
        as_given = not source.is_srgb8
        return EndImage(IntervalImage.exactly(source.pixels), replace(self._inputs, measured=as_given), self._end)
