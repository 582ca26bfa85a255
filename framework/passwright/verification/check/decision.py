"""Turning a frame's comparisons into a verdict."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from passwright_reference.glsl.diagnostics import Finding, Position

from ...backends.ranges.interval_image import DECIDED, FEWEST_PIXELS, TIGHT, UNDECIDED_WIDTH
from ...backends.ranges.job import techniques
from ...core.types import Bools
from ...graph.authorship import is_built_in
from ...graph.steps import Draw, Filter, Step
from .comparison import ImageComparison
from .verdict import Fault, Verdict

#: Shares of the drawn pixels past which a frame can't pass: those that have no range or that rounding scatters, and
#: those whose range is wider than DECIDED.
MOST_UNKNOWN, MOST_WIDE = 0.1, 0.5
MOST_UNSTABLE = (
    0.25  # of a step's pixels, past which it is chaotic. A built-in pass has about 1%, and a hash nearly all.
)

UNCERTAIN = "their inputs are uncertain, or so near the end of a function's domain that rounding may cross it"
WIDE = "no range there is narrow enough to show a bug, as on an edge, a threshold, a sliver or a fine texture"
FLOAT_LOOP = "counts with a float: if that lands on its limit, rounding decides how often it turns; count with an int"
OWN_GLSL_ONLY = "waivers leave most of its pixels so open that a wrong picture would pass"
LEAKS = (
    "`texture` at a texel's centre may take a trace of the texels beside it, which changes them, so drivers will "
    "disagree; read with `texelFetch`, or compare with a margin such as 0.001"
)
NOT_PORTABLE = "rounding alone scatters the result, so it is not portable"


@dataclass(frozen=True, eq=False)
class StepComparison:
    """One image of the step at `index`, compared with its ranges."""

    index: int
    steps: list[Step]  # those that may be at fault if it is wrong
    image: ImageComparison
    touched: Bools | bool = False  # the pixels that count as drawn
    #: For each step that has any, the pixels or fragments that rounding alone changes visibly, and how many it drew.
    unstable: Mapping[Step, tuple[int, int]] = field(default_factory=dict)
    excused: Bools = np.False_  # type: ignore[assignment]  # the pixels that a waiver leaves open
    unvouched: Mapping[Step, int] = field(default_factory=dict)  # the pixels whose hash no reference bounds
    meshes: Bools | None = None  # the pixels that meshes cover, where an image pass has touched them all
    leaky: Mapping[Step, int] = field(default_factory=dict)  # the pixels that a filtered read's leak leaves undecided

    @property
    def label(self) -> str:
        names = [[technique.name for technique in techniques(step)] or [step.label] for step in self.steps]
        return " + ".join(dict.fromkeys(name for step in names for name in step))

    @property
    def chaotic(self) -> list[Step]:
        """The steps that no two drivers will agree on."""
        return [step for step, (count, drawn) in self.unstable.items() if count > MOST_UNSTABLE * drawn]

    def count(self, mask: Bools | None = None, region: Bools | None = None) -> int:
        """The pixels of `mask` that are drawn, or in `region`, and that no waiver leaves open."""
        counted = self.touched if region is None else region
        if counted is False:
            return 0
        for other in (mask, ~self.excused if self.excused.ndim else None):
            counted = counted if other is None else other if counted is True else counted & other
        return self.image.excess.size if counted is True else int(np.count_nonzero(counted))


def accept(
    comparisons: list[StepComparison], doubts: Callable[[StepComparison], Iterable[Finding]] = lambda _: ()
) -> Verdict:
    """No pixel is surely wrong. That is a pass, unless too many are undecided, which `doubts` may explain."""
    colors = [compared for compared in comparisons if compared.image.what == "colour"]
    verdict = replace(_counted(comparisons, colors[-1].image), meshless=_is_meshless(comparisons))
    for compared in colors:
        if compared.touched is not False and (reason := _why_undecided(compared, doubts)):
            return replace(verdict, status="inconclusive", reason=reason)
    undecided = verdict.drawn - verdict.decided
    outcome = f"no pixel is out of range, and {undecided:,} are undecided" if undecided else "every pixel is in range"
    if verdict.drawn:
        outcome += f"; {verdict.tightness:.1%} of {verdict.drawn:,} drawn have a range within 1/255"
    waived = f"; waivers leave {verdict.excused:,} open" if verdict.excused else ""
    if label := next(filter(None, map(_left_open, colors)), None):
        beyond = f"{label}: {OWN_GLSL_ONLY}"
        return replace(verdict, status="portable", reason=f"{outcome}{waived}; {beyond}", caveat=beyond)
    return replace(verdict, reason=f"{outcome}{waived}")


def _is_meshless(comparisons: list[StepComparison]) -> bool:
    """By the main camera's draws if it has any, since a shadow map may be full while the picture is empty."""
    draws = [(step, compared) for compared in comparisons for step in compared.steps if isinstance(step, Draw)]
    counted = [(step, compared) for step, compared in draws if compared.touched is not False]
    main = [(step, compared) for step, compared in counted if step.viewpoint and step.viewpoint.camera is None]
    masks = [compared.touched if compared.meshes is None else compared.meshes for _, compared in main or counted]
    return not any(map(np.any, masks)) if masks else not draws


def _left_open(compared: StepComparison) -> str | None:
    """The passes in which waivers keep most of the drawn pixels from being held to any reference."""
    if compared.touched is False or not compared.excused.any():
        return None
    for step, count in compared.unvouched.items():
        if count > MOST_WIDE * max(math.prod(step.size), FEWEST_PIXELS):
            return suspects(step)
    drawn = np.broadcast_to(compared.touched, compared.excused.shape)
    undefined = drawn & compared.excused & compared.image.wider_than(UNDECIDED_WIDTH)
    is_open = np.count_nonzero(undefined) > MOST_WIDE * max(int(np.count_nonzero(drawn)), FEWEST_PIXELS)
    return compared.label if is_open else None


def _why_undecided(compared: StepComparison, doubts: Callable[[StepComparison], Iterable[Finding]]) -> str | None:
    for step, (count, drawn) in compared.unstable.items():
        # A draw's count includes the hidden fragments and the slivers, and its probes do bound a hash.
        if count > MOST_UNKNOWN * drawn if isinstance(step, Filter) else compared.image.excess.any():
            return f"{suspects(step)}: {min(count, drawn):,} of {drawn:,} drawn pixels are undecided: {NOT_PORTABLE}"
    for step, count in compared.leaky.items():
        return f"{suspects(step)}: most of the pixels that it changes, {count:,}, are undecided: {LEAKS}"
    if not (wide := compared.image.wider_than(DECIDED)).any():
        return None
    unknown = compared.image.wider_than(UNDECIDED_WIDTH)
    for region in (None, *([] if compared.meshes is None else [compared.meshes])):
        drawn = int(np.count_nonzero(np.broadcast_to(compared.touched if region is None else region, wide.shape)))
        for mask, most, cause in (unknown, MOST_UNKNOWN, UNCERTAIN), (wide, MOST_WIDE, WIDE):
            if (count := compared.count(mask, region)) > most * drawn:
                label = compared.label
                if compared.chaotic:
                    label, cause = suspects(compared.chaotic[0]), NOT_PORTABLE
                elif first := next(iter(doubts(compared)), None):
                    cause = f"{first.file}:{first.line} may have no defined result: {first.problem}; {first.fix}"
                elif loop := next(_float_loops(compared.steps), None):
                    cause += f". {loop} {FLOAT_LOOP}"
                return f"{label}: {count:,} of {drawn:,} drawn pixels are undecided: {cause}"
    return None


def _float_loops(steps: list[Step]) -> Iterator[Position]:
    """In the passes whose ranges come from their GLSL. Those follow a loop both with and without a doubtful turn."""
    passes = (each for step in steps for each in techniques(step) if not each.has_reference())
    for line in (line for each in passes for source in each.sources() for line in source.lexed().lines):
        if "for ( float " in " ".join(token.text for token in line):
            yield line[0].position


def suspects(step: Step) -> str:
    """The passes of a step that may be chaotic. A built-in one with a reference is known not to be."""
    passes = techniques(step)
    others = [each for each in passes if not (is_built_in(type(each)) and each.has_reference())]
    return " + ".join(dict.fromkeys(each.name for each in others or passes))


def reject(comparisons: list[StepComparison], searched: Bools) -> Verdict:
    """The last comparison failed in a pixel that was `searched`."""
    compared = comparisons[-1]
    image, step = compared.image, compared.steps[-1]
    y, x = map(int, np.unravel_index(np.where(searched, image.excess, 0).argmax(), searched.shape))
    scale = step.scale if isinstance(step, Draw) and searched.shape == step.size[::-1] else 1
    value, low, high = (tuple(array[y, x].tolist()) for array in (image.actual, *image.allowed.dense()))
    technique = techniques(step)[-1] if len(compared.steps) == 1 and techniques(step) else None
    fault = Fault(compared.label, technique, image.what, x, y, value, low, high, scale)
    reason = f"{fault}; {np.count_nonzero(image.excess):,} of {image.excess.size:,} are out of range"
    return replace(_counted(comparisons, image), status="failed", reason=reason, fault=fault)


def miscounted(comparisons: list[StepComparison], step: Draw, count: int, allowed: tuple[int, int]) -> Verdict:
    fault = Fault(step.label, step.technique, "pixels cut short", -1, -1, (count,), allowed[:1], allowed[1:])
    return replace(accept(comparisons), status="failed", reason=str(fault), fault=fault)


def _counted(comparisons: list[StepComparison], shown: ImageComparison) -> Verdict:
    counted = [compared for compared in comparisons if compared.touched is not False]
    drawn = sum(compared.count() for compared in counted)
    tight, decided = (drawn - sum(c.count(c.image.wider_than(most)) for c in counted) for most in (TIGHT, DECIDED))
    scattered = {suspects(step): count for compared in counted for step, (count, _) in compared.unstable.items()}
    unstable = sum(count for compared in counted for count, _ in compared.unstable.values())
    excused = sum(int(np.count_nonzero(compared.excused)) for compared in counted)
    arrays = *shown.allowed.dense(), shown.actual, shown.excess > 0
    return Verdict("passed", "", drawn, tight, decided, unstable, *arrays, excused=excused, scattered=scattered)
