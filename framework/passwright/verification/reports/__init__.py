"""What a campaign leaves on disk: failures to replay, and its report for people and for programs."""

from pathlib import Path

from ...files.naming import make_folder
from ..results import Report
from .data import write_json, write_junit
from .page import write_page
from .replay import save_failure

__all__ = ["save_failure", "write_json", "write_junit", "write_page", "write_reports"]


def write_reports(report: Report, folder: Path) -> None:
    make_folder(folder)
    write_page(report, folder / "index.html")
    write_json(report, folder / "report.json")
    write_junit(report, folder / "junit.xml")
    report.page = folder / "index.html"
