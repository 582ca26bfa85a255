"""Checking a device's frame against the ranges of an earlier version of its pipeline.

Each version has its own rounding, and the newer may have more. If both compute the same thing, its exact value lies in
both of their ranges. So a pixel has changed where the two ranges don't meet.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...backends.ranges.interval_image import DECIDED, TIGHT, UNDECIDED_WIDTH, IntervalImage
from ...core.errors import CompileError
from ...core.types import Bools, Floats
from ..check.checker import Checker
from ..check.verdict import Fault, Verdict
from ..example import Example

#: Its pixel centres are exact in float32, and lie on no edge between up to 63 equal cells, where rounding picks a side.
TIE_FREE_SIZE = 128, 64
FEWEST_CHANGED = 4  # of its pixels. Rounding alone sends about one in a million across a threshold.

Render = Callable[[Example], Floats]


def compare_versions(new: Example, old: Example, checkers: tuple[Checker, Checker], render: Render) -> Verdict:
    """`checkers` are those of `new` and `old`. Findings are left out: the old version's only leave pixels undecided."""
    label = " + ".join(dict.fromkeys(technique.name for technique in new.pipeline.passes)) or "the pipeline"
    actual = render(new)
    size, was = actual.shape[1::-1], checkers[1].size
    if size != was:
        reason = f"{label}: the frame is {size[0]}×{size[1]} pixels, and the earlier version's is {was[0]}×{was[1]}"
        return Verdict("failed", reason, fault=Fault(label, None, "size", -1, -1, size, was, was))
    finite = np.nan_to_num(actual, nan=0, posinf=0, neginf=0)
    before = checkers[1].judge(finite)
    if before.low is None or before.high is None or before.wrong is None:
        return Verdict("unverified", f"the earlier version can't be a reference: {before.reason}")
    low, high, width = before.low, before.high, _width(before)
    wrong, hashed = np.zeros_like(before.wrong), np.zeros_like(before.wrong)
    if before.wrong.any() or _is_open(before):
        now = checkers[0].judge(np.clip(finite, low, high))
        if now.wrong is not None:
            wide, undefined = _width(now) > TIGHT, _width(now) > UNDECIDED_WIDTH
            repaired = (width > UNDECIDED_WIDTH) & ~undefined
            hashed = (wide | (width > TIGHT)) & ~repaired & _is_open(before) & _is_open(now)
            # Rounding excuses the new version. A hash or an undefined value that the old one hadn't doesn't.
            unexcused = (wide & _is_open(now) & (not _is_open(before))) | undefined
            wrong = before.wrong & (now.wrong | (unexcused & (not now.analysis.is_undefined)))
    drawn = before.drawn + before.excused
    undecided = (width > UNDECIDED_WIDTH) | ((width > DECIDED) & ~hashed)
    decided = max(drawn - int(np.count_nonzero(undecided)), 0)
    verdict = Verdict("passed", "", drawn, before.tight, decided, 0, low, high, actual, wrong)
    if wrong.any() or hashed.any():
        earlier = None if before.analysis.never_ends else _rendered(old, render)
        if earlier is None:
            verdict = replace(verdict, decided=max(drawn - int(np.count_nonzero(width > DECIDED)), 0))
        if wrong.any():
            return _changed(verdict, label, (low + high) / 2 if earlier is None else earlier, "")
        if earlier is not None and (wrong := hashed & differ(actual, earlier)).any() and _persists(new, old, render):
            verdict = replace(verdict, low=earlier, high=earlier, wrong=wrong)
            return _changed(verdict, label, earlier, " on this device, behind a chaotic hash or an undefined value")
    if verdict.decided < drawn / 2:
        cause = f", as by its {before.findings[0].rule} at line {before.findings[0].line}" if before.findings else ""
        reason = f"the earlier version leaves {drawn - verdict.decided:,} of {drawn:,} pixels undecided{cause}"
        return replace(verdict, status="inconclusive", reason=reason)
    return verdict


def joined(own: Verdict, compared: Verdict) -> Verdict:
    """An example's verdict, from that on the new version alone and that on the two."""
    if own.status not in ("passed", "portable"):
        return own
    return replace(compared, analysis=own.analysis, unstable=own.unstable, meshless=own.meshless)


def _is_open(verdict: Verdict) -> bool:
    """Whether a hash or an undefined value, waived or not, reached its frame."""
    return bool(verdict.findings or verdict.excused)


def _width(verdict: Verdict) -> Floats:
    assert verdict.low is not None and verdict.high is not None
    return IntervalImage(verdict.low, verdict.high).width()


def _rendered(old: Example, render: Render) -> Floats | None:
    try:
        return render(old)
    except CompileError:  # the new version may be the fix for that
        return None


def differ(one: Floats, other: Floats) -> Bools:
    """The pixels that differ by over 1/255. A NaN counts as no difference."""
    with np.errstate(invalid="ignore"):
        return np.asarray((np.abs(one - other) > TIGHT * np.maximum(1, np.abs(other))).any(axis=2))


def _persists(new: Example, old: Example, render: Render) -> bool:
    """Whether the versions also differ where no pixel is on an edge. Behind a hash, no range can tell which are."""
    one, other = (render(each._replace(pipeline=each.pipeline.replace(size=TIE_FREE_SIZE))) for each in (new, old))
    return one.shape != other.shape or int(np.count_nonzero(differ(one, other))) >= FEWEST_CHANGED


def _changed(verdict: Verdict, label: str, earlier: Floats, how: str) -> Verdict:
    actual, low, high, wrong = verdict.actual, verdict.low, verdict.high, verdict.wrong
    assert actual is not None and low is not None and high is not None and wrong is not None
    gap = np.nan_to_num(np.maximum(low - actual, actual - high), nan=np.inf).max(axis=2)
    y, x = map(int, np.unravel_index(np.where(wrong, gap, -np.inf).argmax(), wrong.shape))
    value, least, most, was = (tuple(array[y, x].tolist()) for array in (actual, low, high, earlier))
    now, then = (", ".join(f"{number:.5g}" for number in color) for color in (value, was))
    reason = f"{label}: colour at pixel ({x}, {y}) is ({now}), and was ({then}){how}"
    reason += f"; {np.count_nonzero(wrong):,} of {wrong.size:,} changed by more than rounding"
    return replace(
        verdict, status="failed", reason=reason, fault=Fault(label, None, "colour", x, y, value, least, most)
    )
