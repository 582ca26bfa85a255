"""The result of checking a frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from passwright_reference.glsl.diagnostics import Finding, Position

from ...backends.ranges.analysis import ShaderAnalysis, headline
from ...core.types import Bools, Floats
from ...pass_api.base import Pass
from ..page import notebook_cell
from ..page.frames import ComparedFrame
from ..page.listings import describe_finding, listings_round

Status = Literal["passed", "portable", "failed", "inconclusive", "unverified"]


def is_enough(status: Status, require_reference: bool) -> bool:
    """Whether a status counts as a success."""
    return status == "passed" or (status == "portable" and not require_reference)


@dataclass(frozen=True)
class Fault:
    """The worst wrong pixel of the first wrong step. `x` and `y` count from the top left, `scale` to a pixel."""

    label: str
    technique: Pass | None  # None for a step that is no pass, and for a finished frame that several passes made
    what: str  # "colour", "depth", "layer 2", "layer 2 depth" or "pixels cut short"
    x: int
    y: int
    value: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    scale: int = 1

    def __str__(self) -> str:
        place = f" at pixel ({self.x // self.scale}, {self.y // self.scale})" if self.x >= 0 else ""
        if self.scale > 1:
            place += f", sample ({self.x % self.scale}, {self.y % self.scale}),"
        digits = 9 if "depth" in self.what else 5
        value = ", ".join(f"{number:.{digits}g}" for number in self.value)
        allowed = ", ".join(f"{a:.{digits}g}..{b:.{digits}g}" for a, b in zip(self.low, self.high, strict=True))
        return f"{self.label}: {self.what}{place} is ({value}), outside the allowed ({allowed})"


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Whether a correct device may have made a frame, and how closely that was decided.

    The arrays are those of the wrong step if there is one, and otherwise of the last.
    """

    status: Status
    reason: str
    drawn: int = 0  # pixels that a pass touched, summed over the steps that were judged
    tight: int = 0  # of those, the ones whose range is within 1/255
    decided: int = 0  # and the ones whose range is within 1/8
    unstable: int = 0  # pixels and fragments that rounding alone changes visibly
    low: Floats | None = None
    high: Floats | None = None
    actual: Floats | None = None
    wrong: Bools | None = None
    fault: Fault | None = None
    excused: int = 0  # pixels that a waiver leaves open, which are not among the drawn
    caveat: str | None = None  # why it is only `portable`, whether or not its passes have references
    meshless: bool = False  # whether it surely shows no mesh, whatever image passes drew
    analysis: ShaderAnalysis = field(default_factory=ShaderAnalysis)
    require_reference: bool = False
    #: `unstable`, by the name of the pass that it may come from.
    scattered: Mapping[str, int] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return is_enough(self.status, self.require_reference)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Each has a `rule`, a `file`, a `line`, the `values` that show it, and the usual `fix`."""
        return self.analysis.findings

    @property
    def tightness(self) -> float:
        """The share of drawn pixels whose range is within 1/255."""
        return self.tight / self.drawn if self.drawn else 1.0

    def __bool__(self) -> bool:
        # Otherwise `assert pw.check(...)` could never fail.
        return self.ok

    def __str__(self) -> str:
        lines = [self.reason] if self.fault or not self.findings else []
        lines += [f"{headline(finding)}\n  fix: {finding.fix}" for finding in self.findings]
        lines += ["a reference is required"] * (self.status == "portable" and not self.ok)
        return f"{self.status}: " + "\n".join(lines)

    def compared(self, reference: Floats | None = None) -> ComparedFrame | None:
        """The wrong image, as the page shows it."""
        if self.fault is None or self.actual is None or self.wrong is None or not self.wrong.any():
            return None
        what, worst, scale = self.fault.what, (self.fault.x, self.fault.y), self.fault.scale
        return ComparedFrame(what, self.actual, self.wrong, worst, scale, reference, self.low, self.high)

    def _repr_html_(self) -> str:
        """How Jupyter shows it."""
        about = {"title": "The frame", "no_history": "pw.pixel_history gives it."}
        failure = {
            "title": "wrong pixels" if self.fault else "findings",
            "problem": self.reason,
            "views": [frame.pack() | about] if (frame := self.compared()) else [],
            "listings": listings_round(Position(finding.file, finding.line) for finding in self.findings),
            "marks": list(map(describe_finding, self.findings)),
        }
        result = {"name": "check", "status": self.status, "ok": self.ok, "reason": self.reason}
        failures = [failure] if self.status == "failed" else []
        return notebook_cell({"status": self.status, "results": [result | {"failures": failures}]})

    def __repr__(self) -> str:
        return f"<Verdict {self}>"
