"""A shrunk failure: the pass at fault, the example that shows it, and what the page shows of it."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Literal

from passwright_reference.glsl.diagnostics import Finding, Position

from ..core.errors import PasswrightError
from ..graph.authorship import is_our_file
from ..pass_api.base import Pass
from ..pass_api.draw import DrawPass
from ..pass_api.surface import SurfacePass
from ..pass_api.vertex import VertexPass
from .check.verdict import Verdict
from .diagnosis import Diagnosis, has_line
from .example import Example
from .page.listings import describe_finding
from .running.configurations import METHOD, RunConfig
from .running.laws import BrokenLaw
from .running.runner import Defect, Runner

OWN_SCENE = "its own scene"
TITLES = {"range": "wrong pixels", "law": "a broken law", "error": "an error"}

Kind = Literal["range", "law", "finding", "error"]


@dataclass(eq=False)
class Failure:
    """The smallest example found that goes wrong."""

    blamed: str  # the name of a pass, or of several if the fault can't be told apart
    kind: Kind
    problem: str  # the pixel, its value and the allowed range; or the law, the finding or the error
    config: RunConfig
    example: Example
    found_in: str
    finding: Finding | None = None
    driver: str = ""
    views: list[dict[str, Any]] = field(default_factory=list, repr=False)  # packed frames, the shrunk one first
    glsl: dict[str, Any] = field(default_factory=dict, repr=False)  # listings, and values at the worst pixel
    place: Position | None = None  # in the GLSL of the pass at fault
    shrunk: bool = False  # whether shrinking was tried. It isn't where a pass exits, crashes or hangs
    path: Path | None = None  # of the pipeline file, once saved
    command: list[str | Path] = field(default_factory=list)  # its paths are in the folder of `path`

    @property
    def replay(self) -> str:
        """The command that shows it again."""
        return shlex.join(map(str, self.command))

    @property
    def extent(self) -> str:
        width, height = self.example.pipeline.frame_size
        counts = [f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in self.example.primitives.items()]
        return f"{' and '.join(counts)} at " * bool(counts) + f"{width}×{height} pixels"

    @property
    def origin(self) -> str:
        return f"in {self.found_in}, {'and shrunk to' if self.shrunk else 'which has'} {self.extent}"

    def __str__(self) -> str:
        found = f"found {self.origin}"
        if self.finding is None:
            lines = [self.problem, f"on {self.config}; {found}"]
            if self.config.device != "gl" and re.search(r"\bnan\b", self.problem, re.IGNORECASE):
                lines.append("the CPU may run a pass's Python, so look for the NaN in its reference first")
        else:
            lines = [self.problem, f"fix: {self.finding.fix}", found + _settings(self.example)]
        for view in self.views[:1] if self.finding is None else ():
            lines += [f"  {entry}" for entry in view["histories"].get("{},{}".format(*view["worst"]), [])[:8]]
        return "\n".join([*lines, f"replay: {self.replay}"] if self.replay else lines)

    def as_data(self) -> dict[str, Any]:
        """Its entry in report.json."""
        return {
            "pass": self.blamed,
            "kind": self.kind,
            "problem": self.problem,
            "fix": self.finding and self.finding.fix,
            "route": str(self.config),
            "found_in": self.found_in,
            "extent": self.extent,
            "triangles": self.example.triangles,
            "size": self.example.pipeline.frame_size,
            "time": self.example.time,
            "file": self.path and str(self.path),
            "replay": self.replay,
        }

    def page_data(self) -> dict[str, Any]:
        finding, path = self.finding, self.path
        # The page knows where it lies, so it is given the files in its folder by their names there.
        command = [[w.relative_to(path.parent).as_posix()] if path and isinstance(w, Path) else w for w in self.command]
        return (
            self.as_data()
            | self.glsl
            | {
                "title": f"{finding.rule} at {Path(finding.file).name}:{finding.line}"
                if finding
                else TITLES[self.kind],
                "origin": self.origin,
                "views": self.views,
                "no_views": ""
                if self.views
                else "There is no picture: this failure is at no pixel, or can't be rendered.",
                "marks": [describe_finding(finding)] if finding else [],
                "command": command,
                "source": path.read_text("utf-8") if path and path.is_file() else "",
            }
        )


def _settings(example: Example) -> str:
    """The time and the plain parameters that a shrunk example could not do without."""
    values: dict[str, object] = {"time": example.time} if example.time else {}
    for technique in example.pipeline.passes:
        for name in sorted(technique.model_fields_set & technique.parameters().keys() - {METHOD}):
            value, default = getattr(technique, name), type(technique).model_fields[name].get_default()
            if isinstance(value, int | float | tuple | str | Enum) and value != default:
                shown = value.value if isinstance(value, Enum) else value
                values[f"{technique.name}.{name}"] = f'"{shown}"' if isinstance(shown, str) else shown
    return ", with " + ", ".join(f"{name} = {value}" for name, value in values.items()) if values else ""


def describe_failure(
    runner: Runner, original: Defect, shrunk: Defect, tested: type[Pass] | None, found_in: str
) -> Failure:
    blamed, problem, cause, passes = (
        _blame(shrunk, tested),
        shrunk.problem,
        shrunk.cause,
        shrunk.example.pipeline.passes,
    )
    finding = cause if isinstance(cause, Finding) else None
    if finding:
        blamed = next((each.name for each in passes if has_line(each, finding)), blamed)
    elif isinstance(cause, Verdict) and cause.fault is not None:
        problem = blamed + problem.removeprefix(cause.fault.label)
    kind: Kind = (
        "finding" if finding else "law" if isinstance(cause, BrokenLaw) else "error" if cause is None else "range"
    )
    diagnosis, names = Diagnosis(runner, shrunk), blamed.split(" + ")
    views = [diagnosis.view("As first found" if original is shrunk else "Shrunk")]
    views += [] if original is shrunk else [Diagnosis(runner, original).view("As first found")]
    place = next(filter(None, (entry_point(each) for each in passes if each.name in names)), None)
    shown = list(filter(None, views)), diagnosis.glsl(names), place
    return Failure(blamed, kind, problem, shrunk.config, shrunk.example, found_in, finding, runner.gl.driver, *shown)


def entry_point(technique: Pass) -> Position | None:
    """The line of the user's GLSL where the pass starts."""
    with suppress(PasswrightError):
        functions = technique.source().outline().functions
        own = [each for each in functions if not is_our_file(each.position.file)]
        entries = {"apply"}.union(*(each.calls for each in functions if each not in own))
        return next((each.position for each in reversed(own) if each.name in entries), None)
    return None


def _blame(defect: Defect, tested: type[Pass] | None) -> str:
    """Shrinking has removed every pass that the failure doesn't need. So a draw that kept a surface pass is right
    without it, and the surface pass is the likelier cause, unless the draw is the one under test."""
    passes = defect.example.pipeline.passes
    if defect.technique is not None and not (
        isinstance(defect.technique, DrawPass) and isinstance(defect.cause, Verdict)
    ):
        return defect.technique.name
    suspects = [technique for technique in passes if type(technique) is tested]
    suspects = suspects or [technique for technique in passes if isinstance(technique, SurfacePass | VertexPass)]
    suspects = suspects or ([defect.technique] if defect.technique else list(passes))
    return " + ".join(dict.fromkeys(technique.name for technique in suspects)) or "the device"
