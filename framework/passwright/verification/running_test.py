"""What `verify` and the assertions share with the pytest test that calls them. It imports nothing heavy."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

REPORT_FOLDER = "passwright-report"  # of pytest and of the command line, unless another is given


@dataclass
class RunningTest:
    folder: Path  # for its first report
    waive: tuple[Any, ...] = ()
    require_reference: bool = False
    guards: dict[str, Any] = field(default_factory=dict)  # `verify`'s options for passes that crash or hang
    reports: int = 0
    outcomes: list[Any] = field(default_factory=list)  # each `Report` and `Verdict` so far

    def new_folder(self) -> Path:
        """A test may verify many things, and no report replaces another."""
        self.reports += 1
        return self.folder if self.reports == 1 else self.folder / str(self.reports)


RUNNING_TEST = ContextVar["RunningTest | None"]("running_test", default=None)
