"""Finding the files to verify in a folder."""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core.errors import PasswrightError
from ...formats.pipelines.copies import read_manifest
from ...pass_api.conventions.finding import Conventions, shaders_among, suffixes
from ...pass_api.plugins.registry import installed
from ..running_test import REPORT_FOLDER

PIPELINE_KEYS = frozenset({"pass", "mesh", "camera", "input"})


def files_in(folder: Path, conventions: Conventions | None = None) -> Iterator[Path]:
    """Its shader and pipeline files, at any depth. Hidden folders and earlier reports are left out."""
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise PasswrightError(f"can't read {str(folder)!r}: {error.strerror}") from None
    for path in entries:
        if path.is_dir():
            is_report = all((path / name).exists() for name in ("report.json", "junit.xml"))
            if not (path.is_symlink() or is_report or path.name == REPORT_FOLDER or read_manifest(path)):
                yield from files_in(path, conventions)
        elif is_shader(path, conventions) or (path.suffix.lower() == ".toml" and _may_be_a_pipeline(path)):
            yield path


def is_shader(path: Path, conventions: Conventions | None = None) -> bool:
    return path.suffix.lower() in suffixes(conventions or installed().conventions)


def runnable(files: Iterable[Path], conventions: Conventions | None = None) -> tuple[list[Path], dict[Path, str]]:
    """Those to run, and why each include, or part of another shader, is left out."""
    conventions, files = conventions or installed().conventions, list(files)
    shaders, left_out = shaders_among(files, conventions)
    known = set(shaders)
    return [path for path in files if path in known or not is_shader(path, conventions)], left_out


def _may_be_a_pipeline(path: Path) -> bool:
    """False for a TOML file that holds another tool's settings."""
    try:
        return not PIPELINE_KEYS.isdisjoint(tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError, RecursionError):
        return True
