"""Under pytest: a report folder for each test that fails, and annotations for CI. It imports nothing heavy."""

import hashlib
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ..core.errors import PasswrightError
from ..verification.running_test import REPORT_FOLDER, RUNNING_TEST, RunningTest

_TEST = pytest.StashKey[RunningTest]()
_TESTS_FOLDER = re.compile(r".*-[0-9a-f]{8}")


class ReportHooks:
    """Under xdist each worker has one, and the controller's gathers the annotations."""

    def __init__(self, config: pytest.Config, folder: str | None, sarif: str | None) -> None:
        self._config = config
        # CI uploads from where it ran pytest, which may be above or below the root directory.
        self._folder = config.rootpath / folder if folder else config.invocation_params.dir / REPORT_FOLDER
        self._sarif = config.rootpath / sarif if sarif else None
        self._annotations: list[Any] = []
        self._has_verified = False

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A report holds copies of test files and shaders."""
        is_ours = collection_path.name == REPORT_FOLDER
        return is_ours or (collection_path.suffix == ".data" and (collection_path / "replay.json").exists()) or None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        """`verify` and the assertions follow the settings and the test's markers, wherever it calls them."""
        config = item.config
        marked = [rule for mark in item.iter_markers("passwright_waive") for rule in mark.args]
        waive = config.getini("passwright_waive"), config.getoption("passwright_waive"), *marked
        required = config.getoption("passwright_require_reference") or config.getini("passwright_require_reference")
        guards = {
            "isolate": not (config.getoption("usepdb", False) or config.getoption("trace", False)),
            "timeout": config.getoption("passwright_timeout") or config.getini("passwright_timeout") or None,
        }
        # The hash tells apart the names that differ only in case or in punctuation.
        name = re.sub(r"[^\w.-]+", "-", item.nodeid)[-60:].strip("-.")
        digest = hashlib.sha256(item.nodeid.encode(errors="replace")).hexdigest()[:8]
        test = item.stash[_TEST] = RunningTest(self._folder / f"{name}-{digest}", waive, required, guards)
        _clear(test.folder)
        before = RUNNING_TEST.set(test)
        try:
            return (yield)
        finally:
            RUNNING_TEST.reset(before)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if call.when != "call" or (test := item.stash.get(_TEST, None)) is None:
            return report
        del item.stash[_TEST]
        error = call.excinfo and call.excinfo.value
        if test.outcomes or isinstance(error, PasswrightError):
            # Plain lists, which xdist can send.
            report.passwright_annotations = list(map(list, _annotations(item, test, error))) if report.failed else []
        if not report.failed:  # it expected whatever failed
            _clear(test.folder)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._has_verified |= hasattr(report, "passwright_annotations")
        self._annotations += getattr(report, "passwright_annotations", ())

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if hasattr(self._config, "workerinput") or not (self._has_verified or self._sarif):
            return
        from ..core.naming import make_folder
        from ..verification.reports.annotations import Annotation, write_sarif
        from ..verification.reports.bundle import remove_if_empty
        from ..verification.reports.folder import remove_report

        if exitstatus == pytest.ExitCode.OK:  # those of tests that are gone, or were left out
            for folder in filter(lambda each: _TESTS_FOLDER.fullmatch(each.name), self._folder.glob("*")):
                for each in (*folder.glob("[0-9]*"), folder):
                    remove_report(each)
        remove_if_empty([self._folder] if self._folder.name == REPORT_FOLDER else [])
        if self._sarif:
            make_folder(self._sarif.parent)
            write_sarif(map(Annotation._make, self._annotations), self._sarif)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._annotations:
            from ..verification.reports.annotations import Annotation, github_commands
            from .cli import terminal

            for command in github_commands(map(Annotation._make, self._annotations)) if terminal.is_github() else ():
                terminalreporter.write_line(terminal.printable(command))


def _annotations(item: pytest.Item, test: RunningTest, error: object) -> list[Any]:
    from passwright_reference.glsl.diagnostics import Position

    from ..verification.reports.annotations import Annotation, annotations_of

    place = Position(str(item.path), (item.location[1] or 0) + 1)
    found = [each for outcome in test.outcomes if not outcome.ok for each in annotations_of(outcome, place)]
    return found + ([Annotation.at("error", str(error), place)] if isinstance(error, PasswrightError) else [])


def _clear(folder: Path) -> None:
    if folder.is_dir():
        from ..verification.reports.bundle import remove_if_empty
        from ..verification.reports.folder import clear

        for each in (*folder.glob("[0-9]*"), folder):
            clear(each)
            remove_if_empty([each])
