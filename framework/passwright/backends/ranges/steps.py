"""The ranges of every step of a job."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from passwright_reference.glsl.diagnostics import Finding, Rule
from passwright_reference.glsl.intervals.watch import Wanted, WatchedValue

from ...core.errors import PasswrightError
from ...core.types import Bools, Size
from ...graph.executor import StepInputs, run_step
from ...graph.frame import Snapshot
from ...graph.input_depth import INPUT_DEPTH
from ...graph.output_passes import ResolveNearest
from ...graph.resources import COLOR, Resource
from ...graph.steps import Draw, Fill, Filter, LoadImage, Reduce, Step
from ...scene.picture import Picture
from .analysis import key_of
from .drawn import DrawRanges, nearest_depth
from .draws import DrawInputs, RangeDraw
from .exact_values import leaky_pixels, with_exact_ties, with_exact_values
from .filters import filter_ranges, proved_ranges, resolved_ranges
from .hashes import with_hashes
from .images import RangeInputs
from .input_depth import from_input_depth
from .interval_image import UNKNOWN, Effort, IntervalImage, SparseImage, averaged, blocks, enlarged
from .job import RangeJob, has_heavy_steps, techniques
from .proofs import Proof, prove, watch_pixel
from .references import PerturbedReference
from .resources import StoredRanges, as_array
from .stand_ins import by_references, is_stand_in, only_findings
from .trace import Trace, naming


@dataclass(frozen=True, eq=False)
class StepRanges:
    """What one step may make."""

    allowed: IntervalImage | SparseImage
    drawn: DrawRanges | None = None
    unstable: int = 0
    proof: Proof | None = None  # that `color` came from, for a pass with no reference
    unvouched: int = 0  # pixels whose wide range is that of the GLSL's own hash, and not the reference's
    leaky: int = 0  # see `leaky_pixels`

    @property
    def color(self) -> IntervalImage:
        return self.allowed.dense()


@dataclass(eq=False)
class Search:
    """The effort that one frame's check has asked for: the `least` everywhere, and more in places."""

    least: Effort = Effort.CORNERS
    samples: dict[Size, NDArray[np.uint8]] = field(default_factory=dict)  # of the draws of each size
    filters: dict[int, Effort] = field(default_factory=dict)
    suspects: dict[int, Bools] = field(default_factory=dict)  # of a filter, which are searched before all its pixels
    #: By step, the ranges of the draws on this frame's snapshots, which more effort refines.
    drawn: dict[int, DrawRanges] = field(default_factory=dict)


def _is_same(one: IntervalImage, other: IntervalImage) -> bool:
    return one.is_exact == other.is_exact and all(map(np.array_equal, one, other))


class Ranges:
    """The executor's operations on ranges. Steps run on demand, since a check stops at the first that is wrong.

    Each starts from the `snapshots` before it, or with none from the ranges before it.
    """

    def __init__(self, range_job: RangeJob, snapshots: Mapping[int, Snapshot] | None, search: Search) -> None:
        self.range_job, self.job, self.precision = range_job, range_job.job, range_job.precision
        self.snapshots, self.search = snapshots, search
        self._allowed: dict[int, StepRanges] = {}
        self._released: dict[int, Bools] = {}  # the samples that those draws touched
        self._proofs: dict[int, Proof | None] = {}
        self._traces: dict[int, list[Trace]] = {}

    def __getitem__(self, index: int) -> StepRanges:
        if index not in self._allowed:
            step = self.job.plan.steps[index]
            self._allowed[index] = run_step(self, self.job, step, StepInputs.of(step, self._read))
        return self._allowed[index]

    def proof(self, index: int) -> Proof | None:
        """An image pass's findings, chaos and reached lines on its input, whether or not it has a reference."""
        step = self.job.plan.steps[index]
        if index not in self._proofs and isinstance(step, Filter):
            source, inputs = self._for_glsl(step.source), self.inputs(step)
            read, (before, proof) = [source, *inputs.intervals()], self.range_job.proofs.get(index, ([], None))
            if len(read) != len(before) or not all(map(_is_same, read, before)):
                proof = prove(step, source, inputs, self.range_job.waivers)
            self.range_job.proofs[index], self._proofs[index] = (read, proof), proof
        return self._proofs.get(index)

    def traces(self, index: int) -> list[Trace]:
        """What the GLSL of each of a step's traced passes shows."""
        if index not in self._traces:
            step = self.job.plan.steps[index]
            self._traces[index] = (
                self._trace(index, step) if any(map(self.range_job.is_traced, techniques(step))) else []
            )
        return self._traces[index]

    def watch(self, index: int, x: int, y: int, wanted: Wanted) -> Iterator[tuple[str, list[WatchedValue]]]:
        """Each run of a step's GLSL at one sample: what it is for, and the values of its variables."""
        step = self.job.plan.steps[index]
        if isinstance(step, Filter):
            given = self._for_glsl(step.source), self.inputs(step), self.range_job.waivers
            yield step.technique.name, watch_pixel(step, *given, x, y, wanted)
        elif isinstance(step, Draw) and step.meshes:
            for mesh, triangle, values in self.range_job.draws[index].tracer(self.inputs(step)).watch(x, y, wanted):
                name = step.meshes[mesh].name
                yield f"mesh {repr(name) if name else mesh}, triangle {triangle}", values

    def _trace(self, index: int, step: Step) -> list[Trace]:
        if isinstance(step, Draw):
            if step.previous is not None and not self.range_job.is_judgeable(step.previous):
                return []  # there is no telling which fragments are hidden
            previous = self.before(step)
            traces = self.range_job.draws[index].traces(self.inputs(step), previous, self.range_job.is_traced)
            if stated := by_references(step):
                draw = RangeDraw(stated, self.job.view(step), self.precision, self.range_job.waivers)
                traces += map(only_findings, draw.traces(self.inputs(step), previous, is_stand_in))
            return traces
        if not isinstance(step, Filter) or (proof := self.proof(index)) is None:
            return []
        findings = naming(step.technique, proof.findings + self._at_both_ends(step, proof))
        return [Trace(findings, proof.reached, proof.lines, proof.chaotic, proof.doubts, proof.cost)]

    def _at_both_ends(self, step: Filter, proof: Proof) -> tuple[Finding, ...]:
        """An uncertain input is no witness by itself. But a finding is real if its least and greatest both show it."""
        source, inputs = self._for_glsl(step.source), self.inputs(step)
        if (
            all(interval.is_exact for interval in (source, *inputs.intervals()))
            or not (proof.unknown | proof.chaotic).any()
        ):
            return ()

        def at(end: int) -> tuple[Finding, ...]:
            def pick(interval: IntervalImage) -> IntervalImage:
                return IntervalImage.exactly(
                    np.where(np.abs(interval[end]) < UNKNOWN / 2, interval[end], np.float32(0.5))
                )

            exact = prove(step, pick(source), inputs.map(pick), self.range_job.waivers)
            return exact.findings if exact else ()

        least = at(0)
        greatest = set(map(key_of, at(1))) if least else ()
        return tuple(finding for finding in least if key_of(finding) in greatest)

    def _with_glsl(self, step: Filter, allowed: StepRanges, effort: Effort) -> StepRanges:
        """A reference's ranges, with what only the pass's GLSL shows: its exact values, and its hashes."""
        proof = self.proof(step.index) if self.range_job.is_traced(step.technique) else None
        if proof is None:
            return allowed
        reference = PerturbedReference(step, self._image(step.source), self.inputs(step))
        color = with_exact_values(reference, proof, allowed.color, effort, self.search.suspects.get(step.index))
        if effort == Effort.SEARCH and reference.is_certain:
            color = with_exact_ties(reference, proof, color)
        allowed = replace(allowed, allowed=color, leaky=leaky_pixels(reference, proof, color))
        is_hash = Rule.CHAOS in self.range_job.waived or any(finding.rule == Rule.CHAOS for finding in proof.findings)
        if not (is_hash and proof.chaotic.any()):  # a few pixels on a horizon are no hash
            return allowed
        color, unvouched = with_hashes(reference, proof, color)
        return replace(allowed, allowed=color, unvouched=unvouched)

    def forget(self, index: int) -> None:
        """Work out a step again, with the effort now asked for. Draws share their depth, so they go together."""
        for each in self.range_job.draws if index in self.range_job.draws else (index,):
            self._allowed.pop(each, None)

    def release(self, index: int) -> None:
        """Free a step's ranges, which no later step reads if there are snapshots. They would be worked out again."""
        if index == self.job.plan.result or index not in self._allowed:
            return
        if (drawn := self._allowed[index].drawn) is not None:
            continued = any(draw.step.previous == index for draw in self.range_job.draws.values())
            serves_next_device = index in self.range_job.drawn and not self.job.plan.steps[index].output
            if continued or serves_next_device or drawn.cut is not None or not has_heavy_steps(self.job.plan):
                return
            self._released[index] = drawn.touched
        for kept in self._allowed, self.search.drawn, self.range_job.drawn:
            kept.pop(index, None)

    def touched(self, index: int) -> Bools:
        return self._released[index] if index in self._released else self.drawn(index).touched

    def cut_short(self, index: int) -> tuple[int, int]:
        """A draw that counts its layers is never released."""
        return (0, 0) if index in self._released else self.drawn(index).cut_short

    def fill(self, step: Fill) -> StepRanges:
        color = self._rounded(self._given(step).map(lambda end: end[:1, :1])).color
        return StepRanges(color.map(lambda end: np.broadcast_to(end, (*step.size[::-1], 4))))

    def load(self, step: LoadImage, picture: Any) -> StepRanges:
        return self._rounded(self._given(step))

    def reduce(self, step: Reduce, inputs: StepInputs[Any]) -> StepRanges:
        return StepRanges(averaged(inputs.ports[COLOR], step.scale, self.precision.rounding + self.precision.storage))

    def filter(self, step: Filter, inputs: StepInputs[Any]) -> StepRanges:
        given = inputs.ports[COLOR], self.inputs(step, inputs), self.search.filters.get(step.index, self.search.least)
        if isinstance(step.technique, ResolveNearest) and self.snapshots is not None and given[2] == Effort.CENTRE:
            return StepRanges(resolved_ranges(step, *given[:2]))
        if proof := None if step.technique.has_reference() else self.proof(step.index):
            color, chaotic = proved_ranges(step, proof, *given)
            leaky = (
                0
                if step.technique.reference_source()
                else leaky_pixels(PerturbedReference(step, *given[:2]), proof, color)
            )
            return StepRanges(color, unstable=chaotic, proof=proof, leaky=leaky)
        color, chaotic = filter_ranges(step, *given, self.search.suspects.get(step.index))
        return self._with_glsl(step, StepRanges(color, unstable=chaotic), given[2])

    def draw(self, step: Draw, inputs: StepInputs[Any]) -> StepRanges:
        # A first draw over a plain background has the same ranges whichever device is being judged.
        alone = isinstance(self.job.plan.steps[step.source], Fill) and step.previous is None and not step.named
        known = self.range_job.drawn if alone else self.search.drawn if self.snapshots is not None else {}
        given = DrawInputs(inputs.ports[COLOR], self.inputs(step, inputs), self.before(step))
        draw, efforts = self.range_job.draws[step.index], (self.search.least, self.search.samples.get(step.size))
        lends = not alone and self.snapshots is not None and self.search.least == Effort.CENTRE and draw.can_borrow
        if lends and step.index not in known and (earlier := self.range_job.drawn.get(step.index)):
            known[step.index] = draw.borrowed(earlier, given)
        drawn = known[step.index] = draw.ranges(given, *efforts, known.get(step.index))
        if lends:
            self.range_job.drawn[step.index] = drawn
        return StepRanges(drawn.color, drawn, drawn.unstable)

    def before(self, step: Draw) -> DrawRanges | None:
        """The depth that a draw starts from: what the draw before it left, or else the input depth."""
        if step.previous is not None:
            return self.drawn(step.previous)
        if INPUT_DEPTH not in step.reads:
            return None
        given = self._given(self.job.plan.steps[step.reads[INPUT_DEPTH].step])
        return from_input_depth(given, step.size, self.job.view(step), self.precision)

    def drawn(self, index: int) -> DrawRanges:
        drawn = self[index].drawn
        assert drawn is not None
        return drawn

    def _rounded(self, image: IntervalImage) -> StepRanges:
        """After one conversion or one mean in float32."""
        return StepRanges(image.padded(self.precision.rounding + self.precision.storage))

    def _given(self, step: Step) -> IntervalImage:
        if isinstance(step, Fill):
            return IntervalImage.exactly(
                np.broadcast_to(np.array(step.color, np.float32), (step.size[1], step.size[0], 4))
            )
        assert isinstance(step, LoadImage)
        picture = self.job.picture(step)
        if step.label in self.job.plan.carried:
            return picture.ranges if isinstance(picture, StoredRanges) else IntervalImage.exactly(picture.pixels())
        if not isinstance(picture, Picture):
            raise PasswrightError(f"inputs: the checker can't read the texture {step.label!r}; give it as an array")
        return IntervalImage.exactly(picture.pixels)

    def _image(self, index: int) -> IntervalImage:
        """What a later step reads of an earlier one."""
        step = self.job.plan.steps[index]
        if self.snapshots is not None and not isinstance(step, Fill):
            return IntervalImage.exactly(self.snapshots[index].pixels)
        return (
            self._given(step)
            if isinstance(step, Fill | LoadImage) and not self.precision.storage
            else self[index].color
        )

    def _for_glsl(self, index: int) -> IntervalImage:
        """`_image`, without the allowance for arithmetic where it would make a comparison or a division undecided.

        What no fragment touched is still exactly clear or white. And a range that reaches below 0 by that allowance
        alone starts at 0: a driver that does go negative there makes a NaN of pow, which is in no range.
        """
        if (interval := self._image(index)).is_exact:
            return interval
        zero, one, allowance = self._is_exactly(index, 0), self._is_exactly(index, 1), 1.02 * self.precision.arithmetic
        low = np.where(one, 1, np.where(zero | ((interval.low < 0) & (interval.low >= -allowance)), 0, interval.low))
        return IntervalImage(low, np.where(zero | one, low, np.maximum(low, interval.high)))

    def _is_exactly(self, index: int, value: Literal[0, 1]) -> Bools:
        """The channels of a step's pixels that have this value on any driver."""
        step = self.job.plan.steps[index]
        if isinstance(step, Draw):
            behind, touched = self._is_exactly(step.source, value), self.drawn(index).touched
            return np.asarray(enlarged(behind, len(touched) // len(behind)) & ~touched[..., None])
        if isinstance(step, Reduce) and (value == 0 or step.scale.bit_count() == 1):  # a ninth is inexact
            return np.asarray(blocks(self._is_exactly(step.source, value), step.scale).all(axis=0))
        if isinstance(step, Filter | Reduce):
            return np.zeros((*step.size[::-1], 4), bool)
        low, high = self._given(step)
        return np.asarray((low == value) & (high == value))

    def _read(self, resource: Resource) -> Any:
        """What a step reads through a port. A depth buffer comes with the ranges of the draw before."""
        index, port = resource
        if port in (COLOR, "depth_buffer"):
            return self._image(index) if port == COLOR else None
        step = self.range_job.draws[index].step
        if self.snapshots and port in (seen := self.snapshots[index].resources):
            return IntervalImage.exactly(as_array(port, seen[port], step.output_size))
        return nearest_depth(step, self.drawn(index), self.precision) if port == "depth" else self.drawn(index).layers

    def inputs(self, step: Draw | Filter, read: StepInputs[Any] | None = None) -> RangeInputs:
        read = read or StepInputs.of(step, self._read)
        job, is_filter = self.job, isinstance(step, Filter)
        resources = {port: image for port, image in read.ports.items() if port != COLOR and is_filter}
        measured, view, views = is_filter and self.snapshots is not None, job.view(step), job.views(step)
        return RangeInputs(self.precision, job.time, read.named, resources, view, measured, views, job.frame_rate)
