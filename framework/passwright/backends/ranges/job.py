"""What the ranges of one job share, whichever frame is judged."""

import math
from collections.abc import Callable, Collection

from passwright_reference.glsl.intervals import Waiver

from ...graph.job import Job
from ...graph.plan import Plan
from ...graph.steps import Draw, Filter, Step
from ...pass_api.base import Pass
from ...pass_api.calling import blaming
from ...pass_api.glsl.plain import judging_program, why_not_plain
from .drawn import DrawRanges
from .draws import RangeDraw
from .interval_image import IntervalImage
from .precision import Precision
from .proofs import Proof, is_provable
from .waivers import line_waivers, rules_in

HEAVY_STEPS = 2**23  # samples in all of a plan's steps


def techniques(step: Step) -> list[Pass]:
    """The passes that a step runs."""
    if isinstance(step, Draw):
        return [
            *(surface for surface, row in zip(step.surfaces, step.applies, strict=True) if row.any()),
            step.technique,
        ]
    return [step.technique] if isinstance(step, Filter) else []


def has_ranges(step: Step) -> bool:
    """Whether references, or else the passes' own GLSL, say what a step may make."""
    if isinstance(step, Draw):
        return all(each.has_reference() or judging_program(each) for each in techniques(step))
    return all(each.has_reference() for each in techniques(step)) or (isinstance(step, Filter) and is_provable(step))


def has_heavy_steps(plan: Plan) -> bool:
    """Whether a frame's snapshots and their ranges take so much memory that what can be made again is freed."""
    return sum(math.prod(step.size) for step in plan.steps.values()) > HEAVY_STEPS


def why_no_ranges(step: Step) -> str:
    reasons = {each.name: why_not_plain(each) for each in techniques(step) if not each.has_any_reference()}
    return "; ".join(f"{name!r} has no reference{f', and {why}' if why else ''}" for name, why in reasons.items())


class RangeJob:
    """What stays the same for every frame of one job."""

    def __init__(
        self,
        job: Job,
        precision: Precision,
        waivers: Collection[Waiver] = (),
        is_traced: Callable[[Pass], bool] = lambda technique: True,
    ) -> None:
        self.job, self.precision, self.is_traced = job, precision, is_traced
        self.waivers = frozenset(waivers)
        for technique in (each for step in job.plan.steps.values() for each in techniques(step) if is_traced(each)):
            with blaming(technique):
                self.waivers = self.waivers.union(*map(line_waivers, technique.sources()))
        self.waived = rules_in(self.waivers)
        # By step: the images that it last read, and its proof on them.
        self.proofs: dict[int, tuple[list[IntervalImage], Proof | None]] = {}
        draws = {index: step for index, step in job.plan.steps.items() if isinstance(step, Draw)}
        self.draws = {index: RangeDraw(step, job.view(step), precision, self.waivers) for index, step in draws.items()}
        self.drawn: dict[int, DrawRanges] = {}

    def of(self, job: Job) -> "RangeJob":
        """Another job, under the same rules."""
        return RangeJob(job, self.precision, self.waivers, self.is_traced)

    def is_judgeable(self, index: int) -> bool:
        """Whether a step has ranges, and so do the draws whose depth it is tested against."""
        step = self.job.plan.steps[index]
        earlier = step.previous if isinstance(step, Draw) else None
        return has_ranges(step) and (earlier is None or self.is_judgeable(earlier))
