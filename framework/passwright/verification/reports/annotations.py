"""Findings and failures at their lines, for CI: as GitHub's annotations, and as SARIF 2.1.0."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from passwright_reference.glsl.diagnostics import Finding, Position

from ...backends.ranges.analysis import headline
from ...core.atomic import replacing
from ..check.verdict import Verdict
from ..results import Report

#: The rules for what is no finding, by the kind of failure or the status.
RULES = {"range": "wrong-pixel", "law": "broken-law"}
UNREACHED = "unreached-line"

_PLACE = re.compile(r"^(.+?):(\d+): ", re.MULTILINE)
_RAISED_AT = re.compile(r".* \((.+?):(\d+), in ")  # where a pass's Python raised


class Annotation(NamedTuple):
    rule: str
    message: str
    file: str | None = None
    line: int | None = None

    @classmethod
    def at(cls, rule: str, message: str, place: Position | None) -> "Annotation":
        """At the line that the message names, if it names one, and otherwise at `place`."""
        named = ((found[1], found[2]) for pattern in (_PLACE, _RAISED_AT) for found in pattern.finditer(message))
        ends = ((file.split(": ", skip)[-1], int(line)) for file, line in named for skip in range(3))
        return cls(rule, message, *next((each for each in ends if os.path.isfile(each[0])), place or ()))  # noqa: PTH113

    @classmethod
    def of(cls, finding: Finding, more: str = "") -> "Annotation":
        problem = headline(finding).removeprefix(f"{finding.file}:{finding.line}: {finding.rule}: ")
        return cls(str(finding.rule), f"{problem}\nfix: {finding.fix}{more}", finding.file, finding.line)


def annotations_of(outcome: Report | Verdict, place: Position | None = None) -> Iterator[Annotation]:
    """`place` is for what has no line of its own."""
    if isinstance(outcome, Verdict):
        yield from map(Annotation.of, outcome.findings)
        if outcome.fault or not (outcome.ok or outcome.findings):
            yield Annotation.at(RULES["range"] if outcome.fault else outcome.status, outcome.reason, place)
        return
    for result in outcome.results:
        for failure in result.failures:
            if failure.finding:
                yield Annotation.of(failure.finding, f"\nreplay: {failure.replay}")
            else:
                rule = RULES.get(failure.kind, failure.kind)
                yield Annotation.at(rule, str(failure), failure.place or result.place or place)
        if not (result.ok or result.failures):
            yield Annotation.at(result.status, f"{result.name}: {result.reason}", result.place or place)
        yield from (Annotation(UNREACHED, "No example reached this line.", *line) for line in result.unreached)


def github_commands(annotations: Iterable[Annotation]) -> Iterator[str]:
    """The lines that make GitHub Actions show them. It shows only ten of a step's, so unreached lines are left out."""
    for rule, message, file, line in dict.fromkeys(annotations):
        inside = _in_repository(file)
        place = {"file": inside, "line": line} if inside else {}
        settings = ",".join(f"{key}={_escaped(value, ':,')}" for key, value in (place | {"title": rule}).items())
        if rule != UNREACHED:
            yield f"::error {settings}::{_escaped(message if inside or not file else f'{file}:{line}: {message}')}"


def _escaped(value: object, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", str(value))


def write_sarif(annotations: Iterable[Annotation], path: Path) -> None:
    results = [_sarif_result(each) for each in dict.fromkeys(annotations)]
    rules = [{"id": rule} for rule in sorted({result["ruleId"] for result in results})]
    tool = {"driver": {"name": "Passwright", "version": version("passwright"), "rules": rules}}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0"}
    with replacing(path) as file:
        file.write(json.dumps(log | {"runs": [{"tool": tool, "results": results}]}, indent=2).encode() + b"\n")


def _sarif_result(annotation: Annotation) -> dict[str, Any]:
    rule, message, file, line = annotation
    # In SARIF's plain text, brackets would make links.
    result = {"ruleId": rule, "level": "note" if rule == UNREACHED else "error"}
    text = {"message": {"text": re.sub(r"\[([^\]\n]*)\](?=\()", r"\\[\1\\]", message)}}
    if file is None or not Path(file).is_file():
        return result | text
    inside = _in_repository(file)
    artifact = (
        {"uri": quote(os.fsencode(inside)), "uriBaseId": "%SRCROOT%"}
        if inside
        else {"uri": Path(file).absolute().as_uri()}
    )
    return (
        result
        | text
        | {"locations": [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}]}
    )


def _in_repository(file: str | None) -> str | None:
    """Its path from the top of the checkout."""
    if file is None or not Path(file).is_file():
        return None
    path, top = Path(file).resolve(), Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    # A workspace may hold the checkout in a folder, and a command may run in one of the checkout's.
    folders = [top, *(folder for folder in reversed(path.parents) if top in folder.parents), *top.parents]
    root = next((folder for folder in folders if (folder / ".git").exists() and folder in path.parents), top)
    return path.relative_to(root).as_posix() if root in path.parents else None
