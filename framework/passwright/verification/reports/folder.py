"""The folder that a run leaves. It shows the last run, and nothing of the user's in it is replaced or removed."""

import tempfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ...core.atomic import replacing
from ...core.errors import PasswrightError
from ...core.naming import make_folder
from ...core.overwriting import refuse_overwriting, watching_reads
from ..page import TITLE, html_page
from ..results import Report, Result
from ..running_test import REPORT_FOLDER, RUNNING_TEST
from ..subjects.subject import Subject
from .bundle import remove_failures, remove_if_empty
from .data import write_json, write_junit
from .replay import COMMENT, save_failure

REPLAYS = "replay"  # the folder, within a report's, for the report of a replay
#: Each file of a report, and what the start of ours holds.
SIGNATURES = {"index.html": TITLE, "report.json": '"drivers": [', "junit.xml": '<testsuite name="passwright"'}
SARIF_SIGNATURE = '"name": "Passwright"'


class ReportFolder:
    """With no `path` it is the running test's, or else a temporary one. `options` go into each replay command."""

    def __init__(self, path: Path | None, inputs: Collection[Path], options: Sequence[str]) -> None:
        self._test = RUNNING_TEST.get()
        path = self._test.new_folder() if path is None and self._test else path
        while path is not None and _holds_a_replayed_failure(path, inputs):
            path /= REPLAYS
        self.path, self._inputs, self._options = path, inputs, options
        self._saved: set[str] = set()  # the subjects whose earlier failures are gone

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in SIGNATURES] if self.path else []

    def protect(self) -> None:
        """Refuse, before any work, to write over an input or another file of the user's."""
        refuse_overwriting(self.files, self._inputs)
        for file in self.files:
            if file.is_file() and file.stat().st_size and not _is_ours(file):
                raise PasswrightError(f"{str(file)!r} is no report, so it won't be written over; choose another folder")

    def save(self, subject: Subject, result: Result) -> None:
        if self.path and subject.name not in self._saved and remove_failures(self.path, [subject.name], self._inputs):
            # These show them, and would outlive a run that is cut short.
            clear(self.path / REPLAYS, self._inputs)
            remove_report(self.path)
        self._saved.add(subject.name)
        for failure in result.failures:
            self.path = self.path or Path(tempfile.mkdtemp(prefix="passwright-"))
            save_failure(failure, self.path, subject.name, self._inputs, self._options, subject.earlier)

    def finish(self, report: Report, always: bool) -> None:
        """Write the report if anything failed, or `always`. Otherwise remove the one before."""
        if self._test:
            self._test.outcomes.append(report)
        if self.path is None:
            return
        clear(self.path / REPLAYS, self._inputs)
        if always or report.failures:
            make_folder(self.path)
            with replacing(self.path / "index.html") as file:
                file.write(html_page(report.page_data()).encode())
            write_json(report, self.path / "report.json")
            write_junit(report, self.path / "junit.xml")
            report.page = self.path / "index.html"
        else:
            remove_report(self.path)


def is_report(folder: Path) -> bool:
    return _is_ours(folder / "report.json")


def report_replayed_by(files: Collection[Path]) -> Path | None:
    """The folder of the report that all these files are saved failures of, wherever it was copied to."""
    folders = {file.parent for file in files}
    is_one = len(folders) == 1 and all(_holds_a_replayed_failure(file.parent, [file]) for file in files)
    return folders.pop() if is_one else None


def remove_report(folder: Path) -> None:
    """Remove its page and its data, but not its saved failures."""
    if files := [folder / name for name in SIGNATURES if _is_ours(folder / name)]:
        for file in files:
            file.unlink(missing_ok=True)
        remove_if_empty([folder] if folder.name in (REPORT_FOLDER, REPLAYS) else [])


def clear(folder: Path, inputs: Collection[Path] = ()) -> None:
    """Remove a report with its saved failures, and those of its replays."""
    if (
        folder.is_dir()
        and not folder.is_symlink()
        and not any(folder.absolute() in f.absolute().parents for f in inputs)
    ):
        clear(folder / REPLAYS)
        remove_failures(folder, None)
        remove_report(folder)


def may_replace(file: Path) -> bool:
    """Whether it is missing, or is a report of ours under any name."""
    return not file.exists() or _starts_with_any(file, [*SIGNATURES.values(), SARIF_SIGNATURE])


def _is_ours(file: Path) -> bool:
    return _starts_with_any(file, [SIGNATURES[file.name]])


def _starts_with_any(file: Path, signatures: Iterable[str]) -> bool:
    if not file.is_file():
        return False
    with watching_reads(), file.open("rb") as stream:  # a watcher of its own, so that this makes no input of it
        start = stream.read(1024)
    return any(signature.encode() in start for signature in signatures)


def _holds_a_replayed_failure(folder: Path, inputs: Iterable[Path]) -> bool:
    """Whether one of the inputs is a failure of the report in this folder."""
    inside = (file for file in inputs if file.suffix == ".toml" and folder.resolve() in file.resolve().parents)
    return is_report(folder) and any(file.is_file() and COMMENT in file.read_bytes() for file in inside)
