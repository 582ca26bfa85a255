"""From what a hearing found to its verdict."""

from dataclasses import dataclass, replace

import numpy as np

from ..plan.steps import Draw, Step
from ..types import Bools
from .evidence import Exhibit
from .ranges import techniques
from .span import DECIDED, TIGHT
from .verdict import Fault, Verdict

UNDECIDED_WIDTH = 100  # known ranges are a few units wide at most; this is what is left of UNKNOWN, also after a blur
UNDECIDED_SHARE = 0.1  # of a frame, past which too little is known to pass it


@dataclass(frozen=True, eq=False)
class Finding:
    """An exhibit of the step at `index`."""

    index: int
    makers: list[Step]  # the steps that it may be the fault of
    exhibit: Exhibit
    touched: Bools | bool = False  # the pixels that count toward tightness
    unstable: int = 0

    @property
    def label(self) -> str:
        names = [[technique.name for technique in techniques(step)] or [step.label] for step in self.makers]
        return " + ".join(dict.fromkeys(name for step in names for name in step))


def acquit(findings: list[Finding]) -> Verdict:
    """No pixel is out of range. That is a pass, unless too many ranges are unknown."""
    colors = [finding for finding in findings if finding.exhibit.what == "colour"]
    verdict = _tally(findings, colors[-1].exhibit)
    for finding in colors:
        undecided, pixels = np.count_nonzero(finding.exhibit.width > UNDECIDED_WIDTH), finding.exhibit.width.size
        doubt = f"{undecided:,} of {pixels:,} pixels are undecided"
        if undecided > UNDECIDED_SHARE * pixels:
            chaotic = finding.unstable >= undecided / 2
            cause = (
                "rounding alone scatters the result, so it is not portable" if chaotic else "their inputs are uncertain"
            )
            return replace(verdict, status="inconclusive", reason=f"{finding.label}: {doubt}: {cause}")
    outcome = f"no pixel is out of range, and {doubt}" if undecided else "every pixel is in range"
    return replace(
        verdict, reason=f"{outcome}; {verdict.tightness:.1%} of {verdict.drawn:,} drawn have a range within 1/255"
    )


def convict(findings: list[Finding], searched: Bools) -> Verdict:
    """The last finding is wrong in a pixel that was `searched`."""
    finding = findings[-1]
    exhibit, step = finding.exhibit, finding.makers[-1]
    y, x = map(int, np.unravel_index(np.where(searched, exhibit.excess, 0).argmax(), searched.shape))
    scale = step.scale if isinstance(step, Draw) and searched.shape == step.size[::-1] else 1
    value, low, high = (tuple(array[y, x].tolist()) for array in (exhibit.actual, *exhibit.allowed))
    technique = techniques(step)[-1] if len(finding.makers) == 1 and techniques(step) else None
    fault = Fault(finding.label, technique, exhibit.what, x, y, value, low, high, scale)
    reason = f"{fault}; {np.count_nonzero(exhibit.excess):,} of {exhibit.excess.size:,} are out of range"
    return replace(_tally(findings, exhibit), status="failed", reason=reason, fault=fault)


def miscounted(findings: list[Finding], step: Draw, count: int, allowed: tuple[int, int]) -> Verdict:
    fault = Fault(step.label, step.technique, "pixels cut short", -1, -1, (count,), allowed[:1], allowed[1:])
    return replace(acquit(findings), status="failed", reason=str(fault), fault=fault)


def _tally(findings: list[Finding], shown: Exhibit) -> Verdict:
    widths = [finding.exhibit.width[finding.touched] for finding in findings]
    drawn = sum(width.size for width in widths)
    tight, decided = (sum(int(np.count_nonzero(width <= most)) for width in widths) for most in (TIGHT, DECIDED))
    unstable = sum(finding.unstable for finding in findings)
    return Verdict("passed", "", drawn, tight, decided, unstable, *shown.allowed, shown.actual, shown.excess > 0)
