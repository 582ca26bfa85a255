"""The folder beside a saved failure: copies of all that it needs, and a manifest of what we wrote."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core.atomic import replacing
from ...core.naming import make_folder
from ...core.overwriting import identity
from ...formats.pipelines.copies import MANIFEST, read_manifest

MOST_BYTES = 2**26  # of a file that is copied


class Bundle:
    """That of the pipeline file at `path`."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.absolute().with_suffix(".data")
        self.passes: dict[str, dict[str, Any]] = {}  # how to load each, by name
        self._originals: dict[str, list[str]] = {}  # where each copy's own file may be
        self._before = set(self.folder.rglob("*"))

    def write(self, name: str, data: bytes) -> None:
        make_folder((self.folder / name).parent)
        with replacing(self.folder / name) as file:
            file.write(data)

    def copy(self, name: str, files: Iterable[Path], folders: Iterable[Path] = ()) -> dict[Path, Path]:
        """Copy files into the folder `name`, as they lie among themselves and `folders`. Returns the copy of each."""
        normal = {file: Path(os.path.abspath(file)) for file in files}  # noqa: PTH100 (links stay as they are)
        top = os.path.commonpath([*(file.parent for file in normal.values()), *folders])
        copies = {}
        for file, original in normal.items():
            if file.is_file() and file.stat().st_size <= MOST_BYTES:
                inside = (name / original.relative_to(top)).as_posix()
                self.write(inside, file.read_bytes())
                # In another checkout, it is at the same place from the current folder.
                self._originals[inside] = list(dict.fromkeys([str(original), from_here(original).as_posix()]))
                copies[file] = self.folder / inside
        return copies

    def close(self, subject: str, others: Iterable[Path] = ()) -> None:
        """Write the manifest. `others` are more pipeline files that belong to the failure."""
        tomls = [self.path.absolute(), *(other.absolute() for other in others)]
        data = (file for toml in tomls for file in toml.with_suffix(".data").rglob("*") if file not in self._before)
        files = {
            file.relative_to(self.folder.parent).as_posix(): _digest(file) for file in (*tomls, *data) if file.is_file()
        }
        manifest = {"format": "passwright failure", "subject": subject, "passes": self.passes}
        self.write(MANIFEST, json.dumps(manifest | {"originals": self._originals, "files": files}, indent=2).encode())


def from_here(path: Path) -> Path:
    """Relative to the current folder, if it is under it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def remove_failures(folder: Path, subjects: Collection[str] | None, inputs: Iterable[Path] = ()) -> bool:
    """Remove the saved failures of some subjects, or of all, and say whether there were any.

    One that is changed or in use is the user's, and stays.
    """
    used, removed = set(map(identity, inputs)), False
    for data in sorted(folder.glob("*.data")):
        manifest = read_manifest(data)
        if not manifest or (subjects is not None and manifest["subject"] not in subjects):
            continue
        files = {folder / name: digest for name, digest in manifest["files"].items()}
        is_as_saved = all(
            folder.resolve() in file.resolve().parents and identity(file) not in used and _digest(file) == digest
            for file, digest in files.items()
        )
        others = (toml for toml in folder.glob("*.toml") if toml not in files and toml.is_file())
        if is_as_saved and not any(f'"{data.name}/'.encode() in toml.read_bytes() for toml in others):
            for file in (*files, data / MANIFEST):
                file.unlink(missing_ok=True)
                remove_if_empty(parent for parent in file.parents if folder in parent.parents)
            removed = True
    return removed


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _digest(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
