"""What `verify` and `check` tell CI."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import PasswrightError
from ...core.naming import make_folder
from . import terminal

if TYPE_CHECKING:
    from ...verification.reports.annotations import Annotation
    from ...verification.results import Report


def publish(annotations: Iterable["Annotation"], sarif: Path | None) -> None:
    from ...verification.reports.annotations import github_commands, write_sarif

    annotations = list(annotations)
    if sarif:
        make_folder(sarif.parent)
        write_sarif(annotations, sarif)
    for command in github_commands(annotations) if terminal.is_github() else ():
        terminal.tell_github(command)


def write_reports(outcome: "Report", outputs: Mapping[str, Path]) -> None:
    """`outputs` has the path that each of --junit, --json and --sarif was given."""
    from ...verification.reports.annotations import annotations_of, write_sarif
    from ...verification.reports.data import write_json, write_junit

    for option, path in outputs.items():
        make_folder(path.parent)  # if it held only an earlier report, it is gone
        if option == "--sarif":
            write_sarif(annotations_of(outcome), path)
        else:
            (write_junit if option == "--junit" else write_json)(outcome, path)


@contextmanager
def reporting_errors(
    name: str, seed: int, outputs: Mapping[str, Path], folder: Path | None, inputs: Collection[Path]
) -> Iterator[None]:
    """A mistake that stops `verify` goes into the reports that were asked for, so that no green one outlives it."""
    try:
        yield
    except PasswrightError as error:
        from ...verification.reports.folder import ReportFolder, may_replace
        from ...verification.results import Report, Result

        outcome = Report([Result(name, "unverified", str(error))], seed, {})
        with suppress(PasswrightError):  # the first mistake is the one to tell
            write_reports(outcome, {option: path for option, path in outputs.items() if may_replace(path)})
            if folder is not None:
                (reports := ReportFolder(folder, inputs, ())).protect()
                reports.finish(outcome, always=True)
        raise


@contextmanager
def annotating_errors() -> Iterator[None]:
    """A mistake that stops the command, such as GLSL that doesn't compile, is shown at its line too."""
    try:
        yield
    except PasswrightError as error:
        if terminal.is_github():
            from ...verification.reports.annotations import Annotation

            publish([Annotation.at("error", str(error), None)], None)
        raise


def affected_by(changed: Iterable[Path]) -> list[Path]:
    """The shader and pipeline files among these, and the shaders under the current folder that include one."""
    from ...pass_api.source import Source
    from ...verification.subjects.folders import files_in, is_shader, runnable

    def reads(file: Path) -> Iterable[Path]:
        try:
            return Source.read(file).files if is_shader(file) else [file]
        except PasswrightError:
            return [file]  # verifying it will say what is wrong

    wanted = {path.resolve() for path in changed}
    files = (file for file in files_in(Path()) if any(each.resolve() in wanted for each in reads(file)))
    return runnable(files)[0]
