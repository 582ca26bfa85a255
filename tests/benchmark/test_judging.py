"""The benchmark's verdicts, on made-up measurements. Nothing here is timed."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from benchmarks import report
from benchmarks.measure import Measurement, judge
from benchmarks.rows import Goal, Row, Side, Work, WrongResult
from benchmarks.worker import Unavailable

ROW = Row("group/row", "A row", Side("ours", Work), Side("peer", Work), Goal(software=5, hardware=40), alike=0.01)
GREY = np.full((2, 2, 3), 0.5)


def took(seconds, driver="llvmpipe (LLVM 15)", picture=GREY, **rest):
    return Measurement([seconds, seconds, 100 * seconds], driver=driver, picture=picture, **rest)


@pytest.mark.parametrize(
    ("ours", "peer", "status"),
    [
        (took(1), took(6), "met"),
        (took(1), took(4), "missed"),
        (took(1, "NVIDIA H100"), took(6, "NVIDIA H100"), "missed"),
        (took(1, "NVIDIA H100"), took(600), "not measured"),
        (took(1, picture=GREY * 0), took(6), "wrong"),
        (took(1, picture=GREY * np.nan), took(6), "wrong"),
        (took(1, problem=WrongResult("blank")), took(6), "wrong"),
        (took(1), Measurement(problem=Unavailable("no module")), "not measured"),
        (Measurement(problem=Unavailable("crashed")), took(6), "failed"),
    ],
)
def test_a_row_is_met_only_if_it_is_right_and_fast(ours, peer, status):
    result = judge(ROW, ours, peer)
    assert result.status == status
    assert f"| {status} |" in report.markdown([result])


def test_memory_and_time_limits_count():
    row = Row("group/row", "A row", ROW.ours, goal=Goal(seconds=2, memory=1e9))
    statuses = [
        judge(row, took(seconds, memory=peak), Measurement()).status for seconds, peak in [(1, 5), (3, 5), (1, 2e9)]
    ]
    assert statuses == ["met", "missed", "missed"]


def test_the_command_runs_a_row_and_updates_a_page(tmp_path):
    page, record = tmp_path / "speed.md", tmp_path / "speed.json"
    page.write_text("Before\n<!-- benchmarks -->\nstale\n<!-- /benchmarks -->\nAfter\n")
    command = [sys.executable, "-m", "benchmarks", "light/import", "--quick", "--json", record, "--update", page]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    assert [row["name"] for row in json.loads(record.read_text())["rows"]] == ["light/import"]
    text = page.read_text("utf-8")
    assert "| `light/import` |" in text
    assert "stale" not in text
    assert text.endswith("<!-- /benchmarks -->\nAfter\n")
