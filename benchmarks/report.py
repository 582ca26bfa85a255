"""Results as text."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import distributions
from itertools import groupby
from pathlib import Path

from .measure import Result

COLUMNS = ("Name", "Workload", "Time", "Peer", "Peer's time", "Ratio", "Target", "Result", "Peak memory, ours / peer's")
PACKAGES = {
    "passwright",
    "numpy",
    "numba",
    "moderngl",
    "vtk",
    "pyvista",
    "pygfx",
    "opencv-python-headless",
    "pillow",
    "pyvips",
}
#: Groups of many like rows, each of which becomes one paragraph.
SUMMED = {
    "verify/": "One generated example of `verify --pass NAME` (target ≤ 20 ms)",
    "verify-file/": "`verify FILE --examples 0` of each example, in times its `gl` render (targets ≤ 5×, ≤ 1 GB)",
}
APART = {"verify/shader-file"}


def machine(results: Sequence[Result]) -> dict[str, str]:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    versions = {f"{found.name} {found.version}" for found in distributions() if found.name.lower() in PACKAGES}
    drivers = sorted({driver for result in results for driver in result.drivers})
    fullest = [driver for driver in drivers if not any(driver in other for other in drivers if other != driver)]
    return {
        "Processor": f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores",
        "Driver": "; ".join(fullest) or "none used",
        "Software": ", ".join([f"{platform.system()}, Python {platform.python_version()}", *sorted(versions)]),
    }


def line(result: Result) -> str:
    """One row for a terminal."""
    name, _, time, peer, peer_time, ratio, target, status, memory = _cells(result)
    versus = f"{peer} {peer_time}" if peer_time else ""
    text = f"{name:<34}{time:>9}  {versus:<32}{ratio:>15}  {target and 'target ' + target:<22}{status:<13}{memory}"
    return text.rstrip() + (f"\n    {result.note}" if result.note else "")


def markdown(results: Sequence[Result]) -> str:
    """The machine, the rows that have a peer or a target, and then a grid of the rest."""
    parts = ["\n".join(f"- {key}: {value}" for key, value in machine(results).items())]
    averaged = tuple(result.name.removesuffix("mean") for result in results if result.name.endswith("/mean"))

    def is_listed(result: Result) -> bool:
        """A mean stands for those of its rows that have nothing wrong."""
        folded = result.name.startswith(averaged) and not result.name.endswith("/mean") and result.status in ("met", "")
        return not folded and (result.name in APART or not result.name.startswith(("sweep/", *SUMMED)))

    if compared := list(filter(is_listed, results)):
        parts.append(_table(COLUMNS, [(f"`{result.name}`", *_cells(result)[1:]) for result in compared]))
    for prefix, title in SUMMED.items():
        if own := [result for result in results if result.name.startswith(prefix) and result.name not in APART]:
            parts.append(f"{title}: {', '.join(map(_brief, own))}.")
    swept = [result for result in results if result.name.startswith("sweep/")]
    # Passes, then loaders, then pytest.
    for _, of_a_kind in groupby(swept, lambda result: (result.name.startswith("sweep/."), "/pytest-" in result.name)):
        parts.append(_grid(list(of_a_kind)))
    if notes := [f"- `{result.name}`: {result.note.splitlines()[0]}" for result in results if result.note]:
        parts.append("\n".join(notes))
    return "\n\n".join(parts)


def _brief(result: Result) -> str:
    figure = f"{1 / result.ratio:.1f}×" if result.ratio else _duration(result.seconds)
    memory = f" in {result.memory / 1e9:.2f} GB" if result.memory and result.target_memory else ""
    status = "" if result.status in ("met", "missed") else f" ({result.status})"
    return f"`{result.name.split('/')[1]}` {figure}{memory}{status}"


def _grid(results: Sequence[Result]) -> str:
    """A row for each thing swept, and a column for each way to run it."""
    cells = {
        (result.name.split("/")[1], result.title): result.status or _duration(result.seconds) for result in results
    }
    names, columns = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
    rows = [(f"`{name}`", *(cells.get((name, column), "") for column in columns)) for name in names]
    return _table(("Sweep", *columns), rows)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *rows))


def _cells(result: Result) -> tuple[str, ...]:
    ratio = ""
    if result.ratio:
        as_time = result.target_ratio is not None and result.target_ratio < 1
        ratio = f"{_figure(1 / result.ratio)}× its time" if as_time else f"{_figure(result.ratio)}×"
    targets = []
    if result.target_ratio:
        targets.append(f"{result.target_ratio:g}×" if result.target_ratio >= 1 else f"≤ {1 / result.target_ratio:g}×")
    if result.target_seconds:
        targets.append(f"≤ {_duration(result.target_seconds)}")
    if result.target_memory:
        targets.append(f"≤ {result.target_memory / 1e9:g} GB")
    memory = " / ".join(f"{peak / 1e6:,.0f}" for peak in (result.memory, result.peer_memory) if peak)
    times = _duration(result.seconds), result.peer or "", _duration(result.peer_seconds)
    return result.name, result.title, *times, ratio, ", ".join(targets), result.status, memory and f"{memory} MB"


def _figure(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:,.0f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{_figure(seconds * 1000)} ms" if round(seconds, 3) < 1 else f"{_figure(seconds)} s"
