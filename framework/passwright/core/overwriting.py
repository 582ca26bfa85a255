"""The guard that keeps a command from writing over a file that it read."""

import functools
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import PasswrightError

_watchers: list[dict[object, str]] = []  # each holds the files opened for reading so far, by identity


@contextmanager
def watching_reads() -> Iterator[None]:
    """Count as an input every file that Python opens for reading, since a plugin's code can read any."""
    _hook()
    _watchers.append({})
    try:
        yield
    finally:
        _watchers.pop()


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that is one of `inputs`, or was seen being read, under any name and through any link."""
    taken = {identity(path): os.fspath(path) for path in inputs}
    for output in outputs:
        key = identity(output)
        for known in (taken, *_watchers):
            # Looked at again, since a new file can get the number of one that was read and then deleted.
            if key in known and identity(known[key]) == key:
                alias = "" if Path(known[key]).absolute() == output.absolute() else f" ({known[key]!r})"
                problem = f"{str(output)!r} is an input{alias}, so it won't be written over"
                raise PasswrightError(f"{problem}; choose another output")


def refuse_sharing(outputs: Mapping[str, Path]) -> None:
    """Refuse two outputs that are one file. The keys are what the user knows them by."""
    seen: dict[object, str] = {}
    for name, path in outputs.items():
        first = seen.setdefault(identity(path), name)
        if first != name and (path.is_file() or not path.exists()):  # a device or a pipe takes both
            raise PasswrightError(f"{name} and {first} name the same file")


def identity(path: str | Path) -> object:
    """Equal for every name of one file, even one that leads through a folder that is yet to be made."""
    with suppress(OSError, ValueError):  # the short way, since it is asked of every file that is opened
        if (status := os.stat(path)).st_ino:  # noqa: PTH116
            return status.st_dev, status.st_ino
    try:
        path = os.path.realpath(path)
        status = Path(path).stat()
    except (OSError, ValueError):
        return os.path.normcase(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path)


@functools.cache  # an audit hook can't be removed, so there is only ever one
def _hook() -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not _watchers:
            return
        path, _, flags = arguments
        if isinstance(path, int) or flags & os.O_WRONLY or (name := os.fsdecode(path)).endswith(".pyc"):
            return
        if os.path.isfile(name):  # noqa: PTH113 (never raises)
            _watchers[-1][identity(name)] = os.path.abspath(name)  # noqa: PTH100

    sys.addaudithook(on_event)
