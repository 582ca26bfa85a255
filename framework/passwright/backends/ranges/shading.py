"""Shading candidate fragments: Python references run at each probe, and GLSL on the interval that the probes span.

GLSL returns an interval. The probes are then spread across it, for any reference that comes after.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passwright_reference.glsl.intervals import Evaluation, Waiver

from ...core.arrays import sealed
from ...core.errors import PasswrightError
from ...core.types import Bools, Floats, Ints
from ...graph.output_passes import WriteOutput
from ...pass_api.attributes import Attribute
from ...pass_api.base import Pass
from ...pass_api.fragments import KEPT, Fragments, Recentring, shade
from ...pass_api.glsl.plain import judging_program
from .bounding import BLANK, RangeShader
from .images import Perturbation, ProbedFrame, RangeInputs
from .interval_image import UNKNOWN, IntervalImage
from .output_values import output_writer
from .probe_tables import OFFSET, ONE_WAY, TEXEL, is_first_guess
from .probing import ProbedFields
from .quads import quads_of
from .triangles import RangeTriangles

#: The columns that place each component in its range. In any table, they give alpha both ends against each colour's.
SPREAD = [TEXEL.start, OFFSET.start + 1, TEXEL.start + 2, OFFSET.start]
UNUSED = IntervalImage.exactly(np.zeros((1, 1)))
LEAST_ALPHA = float(np.finfo(np.float32).tiny)  # of a fragment that a draw's GLSL is run for


class Results(NamedTuple):
    """What a draw's GLSL returns for each candidate, and whether the candidate gets that far and isn't discarded."""

    low: Floats
    high: Floats
    may: Bools
    must: Bools


@dataclass(frozen=True, eq=False)
class Probed:
    colors: Floats  # (probes, candidates, 4), straight
    discarded_by: Ints  # (probes, candidates)
    slivers: Bools  # (candidates,)
    may_discard: Bools  # (candidates,): GLSL may discard it, although no probe shows that
    results: Results | None


class RangeShading:
    """The passes of one draw, with their inputs."""

    def __init__(self, geometry: RangeTriangles, inputs: RangeInputs, waivers: Collection[Waiver]) -> None:
        step = geometry.step

        def shader(technique: Pass) -> RangeShader | None:
            if technique.has_reference():
                return None
            if (compiled := judging_program(technique)) is None:
                raise PasswrightError(f"pass {technique.name!r} has neither a reference nor GLSL that the CPU can run")
            return RangeShader.of(technique, compiled, step, inputs, waivers)

        self.geometry, self._inputs = geometry, inputs
        self.frame = ProbedFrame(BLANK, inputs, Perturbation(geometry.precision, 0, _FixedRandom(), filtered=True))
        # To tell chaos from a threshold, errors must all go one way, and so sampling must add no random ones.
        # Nor may it at the centre alone, which is there to match the device's value at the first try.
        self.steady_frame = ProbedFrame(BLANK, inputs, Perturbation(geometry.precision))
        self.may_read_nan = not all(image.is_exact for image in inputs.named.values())
        self.surfaces = [
            shader(each) if row.any() else None for each, row in zip(step.surfaces, step.applies, strict=True)
        ]
        self.draw = shader(step.technique) if geometry.by_glsl else None
        self._quads = any(each.needs_quads for each in (*self.surfaces, self.draw) if each)

    @cached_property
    def output_writers(self) -> dict[int, Callable[[Fragments], None]]:
        """By the place of each surface pass that writes an output."""
        step, surfaces = self.geometry.step, enumerate(self.geometry.step.surfaces)
        return {i: output_writer(each, step, self._inputs) for i, each in surfaces if isinstance(each, WriteOutput)}

    def probe(self, candidates: NDArray[Any], table: Floats) -> Probed:
        """What the passes make of each candidate, at each row of `table`."""
        if not self._quads:
            return _Batch(self, ProbedFields(self.geometry, candidates, table), table).run()
        lanes, rows = quads_of(candidates, self.geometry.step.size)
        found = _Batch(self, ProbedFields(self.geometry, lanes, table, extrapolated=True), table).run()
        results = found.results and Results._make(array[rows] for array in found.results)
        return Probed(
            found.colors[:, rows], found.discarded_by[:, rows], found.slivers[rows], found.may_discard[rows], results
        )


class _Batch:
    """Runs the passes on one batch of candidates."""

    def __init__(self, shading: RangeShading, fields: ProbedFields, table: Floats) -> None:
        self._shading, self._fields, self._shape = shading, fields, (len(table), len(fields.slivers))
        self._frame = shading.steady_frame if is_first_guess(table) or table is ONE_WAY else shading.frame
        self._writers = shading.output_writers if is_first_guess(table) else {}
        self._shares = (table[:, None, SPREAD] + 1) / 2
        # By field: its last known range, and the values that its probes had then.
        self._known: dict[str, tuple[Floats, IntervalImage]] = {}
        self._may_discard = np.zeros(self._shape[1], bool)
        self._undefined = self._may_discard.copy()  # some field may be undefined
        self._unknown = self._may_discard.copy()  # nothing is known of it

    def run(self) -> Probed:
        shading, step = self._shading, self._shading.geometry.step

        def field(name: str | Attribute) -> NDArray[Any]:
            values = self._fields.field(name)
            return values.reshape(-1, *values.shape[2:]).copy(order="F")  # numpy is slow along a short last axis

        f = Fragments(self._shape[0] * self._shape[1], field, self._frame)
        watched = any(shading.surfaces) or shading.may_read_nan
        runners = [self._runner(index) for index in range(len(step.surfaces))] if watched else ()
        recentring = None
        if step.centring is not None:
            rounding = (2 * self._shares[..., :3] - 1).repeat(self._shape[1], axis=1).reshape(-1, 3)
            recentring = Recentring(step.centring.origin, step.centred, rounding)
        shade(f, step.surfaces, step.applies, runners, recentring)
        colors, discarded_by = f.color.reshape(*self._shape, 4), f.discarded_by.reshape(self._shape)
        results = self._results(shading.draw, f) if shading.draw else None
        if (self._undefined | self._unknown).any():
            unknown = np.isnan(self._interval(f, np.arange(self._shape[1]), "color").low) | self._unknown[:, None]
            anything = np.dstack([UNKNOWN * (2 * self._shares[..., :3] - 1), self._shares[..., 3]])
            colors = np.where(unknown, anything, colors)
            discarded_by[:, self._unknown] = KEPT
            self._may_discard |= unknown[:, 3]
        return Probed(colors, discarded_by, self._fields.slivers, self._may_discard, results)

    def _runner(self, index: int) -> Callable[[Fragments], object]:
        step, shader = self._shading.geometry.step, self._shading.surfaces[index]
        chosen = np.flatnonzero(step.applies[index][self._fields.mesh[0]])
        writer = self._writers.get(index)

        def by_reference(f: Fragments) -> None:
            self._give_up(f, chosen, self._undefined[chosen])  # there is no telling what it makes of an undefined value
            try:
                (writer or step.surfaces[index].reference)(f)  # type: ignore[attr-defined]
            except (ValueError, IndexError):  # from making an index of an `UncertainImage`
                if not self._shading.may_read_nan:
                    raise
                self._give_up(f, chosen, np.True_)
            if self._shading.may_read_nan:
                self._give_up(f, chosen, np.isnan(f.color).any(axis=1).reshape(self._shape[0], -1).any(axis=0))

        return by_reference if shader is None or writer else partial(self._by_glsl, shader, chosen)

    def _kept(self, f: Fragments) -> Bools:
        return np.asarray(f.discarded_by.reshape(self._shape[0], -1) == KEPT)

    def _give_up(self, f: Fragments, chosen: Ints, mask: Bools | np.bool_) -> None:
        self._unknown[chosen] |= mask & self._kept(f).any(axis=0)

    def _interval(self, f: Fragments, chosen: Ints, name: str) -> IntervalImage:
        """A field's range now. Where a reference has changed it, the device's own value is a few roundings away."""
        if name not in self._known:
            unshaded = self._fields.field(name).reshape(*self._shape, -1).astype(np.float64)
            self._known[name] = unshaded, IntervalImage(*map(np.copy, self._fields.interval(name)))
        (before, known), now = self._known[name], getattr(f, name).reshape(self._shape[0], len(chosen), -1)
        same, low, high = (now == before[:, chosen]).all(axis=0), known.low[chosen], known.high[chosen]
        if same.all():
            return IntervalImage(low, high)
        least, most = now.min(axis=0), now.max(axis=0)
        if now.dtype.kind == "f":
            slack = np.where((least == 1) & (most == 1), 0, self._shading.geometry.precision.rounding)
            least, most = least - slack * np.abs(least), most + slack * np.abs(most)
        return IntervalImage(np.where(same, low, least), np.where(same, high, most))

    def _evaluate(
        self, shader: RangeShader, f: Fragments, chosen: Ints, intervals: dict[str, IntervalImage]
    ) -> Evaluation:
        if shader.needs_quads:
            unreliable = ~self._kept(f).all(axis=0) | (self._may_discard | self._unknown | self._fields.slivers)[chosen]
            self._give_up(f, chosen, unreliable.reshape(-1, 4).any(axis=1).repeat(4))
        return shader.run(
            len(chosen),
            lambda name: intervals.get(name, UNUSED),
            lambda name: self._fields.interval(name).map(lambda end: end[chosen]),
        )

    def _by_glsl(self, shader: RangeShader, chosen: Ints, f: Fragments) -> None:
        layout, (argument,) = shader.layout, shader.compiled.arguments
        # A field that is only handed back matters if it is wide, since that brings on affine forms. One probe never is.
        read = layout.used if self._shape[0] == 1 else layout.read
        intervals = {name: self._interval(f, chosen, name) for name in read | layout.written}
        found = self._evaluate(shader, f, chosen, intervals)
        self._may_discard[chosen] |= found.may_discard
        if argument in found.low:
            low, high = found.low[argument], found.high[argument]
            self._give_up(f, chosen, ~np.isfinite(low).any(axis=1))
            for name in layout.written:
                after = IntervalImage(low[:, layout.scalars[name]], high[:, layout.scalars[name]])
                changed = (
                    (after.low != intervals[name].low) | (after.high != intervals[name].high)
                ) & ~found.must_discard[:, None]
                self._write(
                    f,
                    chosen,
                    name,
                    IntervalImage(*(np.where(changed, *ends) for ends in zip(after, intervals[name], strict=True))),
                    changed,
                )
        f.discard(np.tile(found.must_discard, self._shape[0]))

    def _write(self, f: Fragments, chosen: Ints, name: str, interval: IntervalImage, changed: Bools) -> None:
        """Give a field a new range, and spread its probes over that where it has `changed`."""
        field, unknown = getattr(f, name), ~(np.isfinite(interval.low) & np.isfinite(interval.high))
        low, high = (np.where(unknown, 0, end) for end in interval)
        share = self._shares[..., : low.shape[1]]
        values = low + share * (high - low)
        if field.dtype.kind == "f":  # the nudge stands for a later reference's own rounding
            values += np.abs(values) * (self._shading.geometry.precision.rounding * (2 * share - 1))
        else:
            values = np.rint(values)
            self._give_up(f, chosen, unknown.any(axis=1))
        values = np.where(changed, values, field.reshape(values.shape))
        field[...] = values.reshape(field.shape)
        before, known = self._known[name]
        before[:, chosen] = values
        known.low[chosen], known.high[chosen] = (
            np.where(unknown & (field.dtype.kind == "f"), np.nan, end) for end in (low, high)
        )
        self._undefined[chosen] |= unknown.any(axis=1)

    def _results(self, shader: RangeShader, f: Fragments) -> Results:
        """As draw_main.glsl calls `apply`. If that takes derivatives, it also runs where alpha is 0."""
        everyone, layout = np.arange(self._shape[1]), shader.layout
        intervals = {name: self._interval(f, everyone, name) for name in layout.read | layout.written | {"color"}}
        intervals |= {name: self._fields.interval(name) for name in intervals.keys() & {"depth", "cell"}}
        thin, dense = (end[:, 3].copy() for end in intervals["color"])
        for end in intervals["color"]:
            end[:, 3] = np.clip(end[:, 3], -np.inf if shader.needs_quads else LEAST_ALPHA, 1)
        found, kept = self._evaluate(shader, f, everyone, intervals), self._kept(f)
        low, high = found.low["return"], found.high["return"]
        slivers = self._fields.slivers  # their probes are too far apart to tell whether they survive
        lost = self._unknown | (~np.isfinite(low).any(axis=1) & kept.any(axis=0) & ~(dense <= 0))
        unknown = ~(np.isfinite(low) & np.isfinite(high)) | lost[:, None]
        return Results(
            np.where(unknown, -UNKNOWN, low),
            np.where(unknown, UNKNOWN, high),
            lost | ((slivers | (kept.any(axis=0) & ~(dense <= 0))) & ~found.must_discard),
            ~lost & ~slivers & kept.all(axis=0) & (thin > 0) & ~found.may_discard & ~self._may_discard,
        )


class _FixedRandom:
    """Random numbers that depend only on their shape, so that the order of threads changes no range."""

    def uniform(self, low: float, high: float, size: tuple[int, ...]) -> Floats:
        count = math.prod(size)
        return np.asarray(_uniform(low, high, count.bit_length())[:count].reshape(size))


@lru_cache(8)
def _uniform(low: float, high: float, bits: int) -> Floats:
    """Of any length, they begin alike."""
    values: Floats = np.random.default_rng(0).uniform(low, high, 2**bits)
    return sealed(values)
