"""In a worker: keeping a record of which of a user's methods is running, and ending the process if one hangs.

The record is in files, since a process that has crashed can say nothing. The time limit is the operating system's
alarm, which also ends code that never gives Python a turn.
"""

import contextlib
import faulthandler
import functools
import json
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

from ....graph.authorship import is_built_in
from ....pass_api.base import Pass
from ....pass_api.law import Law

CALL, EXAMPLE, DUMP = "call.json", "example.pickle", "dump.txt"
RECORD_BYTES = 4096  # of CALL, which is overwritten in place


class PassEnded(BaseException):
    """A pass raised what is no `Exception`, such as SystemExit. Nothing on the way up may take it for an error."""


class Watch:
    """Records into `folder`. One call of a pass's method may take `seconds`."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self._folder, self._seconds = folder, seconds
        self._calls: dict[int, dict[str, Any]] = {}  # the outermost of each thread, oldest first
        self._example: Callable[[], bytes] | None = None  # if it is yet to be written
        self._lock = threading.RLock()
        self._ended = False

    @contextlib.contextmanager
    def watching(self, kinds: Iterable[type[Pass]]) -> Iterator[None]:
        global _watch
        for kind in kinds:
            _wrap_methods(kind)
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / CALL).open("wb", 0) as self._record, (self._folder / DUMP).open("w") as dump:
            faulthandler.enable(dump)
            if _HAS_ALARM:
                faulthandler.register(signal.SIGALRM, dump, chain=True)
            _watch, self._dump = self, dump
            try:
                yield
            finally:
                _watch = None
                self._arm(0)
                if _HAS_ALARM:
                    faulthandler.unregister(signal.SIGALRM)
                faulthandler.enable(2)

    def note_example(self, pickled: Callable[[], bytes]) -> None:
        """Say what is being run. It is only written once a pass is called on it."""
        with self._lock:
            self._example = pickled
            if self._calls:
                self._write()

    def call(self, name: str, method: str, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        if (thread := threading.get_ident()) in self._calls:
            return function(*arguments, **keywords)
        code = getattr(function, "__code__", None)
        with self._lock:
            self._calls[thread] = {"pass": name, "method": method, "file": code and code.co_filename}
            self._calls[thread] |= {"seconds": self._seconds, "deadline": time.time() + self._seconds}
            self._write()
        try:
            return function(*arguments, **keywords)
        except (Exception, PassEnded):
            raise
        except BaseException as error:
            with self._lock:
                place = traceback.extract_tb(error.__traceback__)
                self._dump.writelines(f'File "{each.filename}", line {each.lineno}\n' for each in reversed(place))
                self._calls = {thread: self._calls[thread] | {"raised": BaseException.__repr__(error)}}
                self._write()
                self._ended = True
            raise PassEnded from None
        finally:
            with self._lock:
                self._calls.pop(thread, None)
                self._write()

    def _write(self) -> None:
        if self._ended:
            return
        oldest = next(iter(self._calls.values()), None)
        if oldest and (example := self._example):
            self._example = None
            (self._folder / EXAMPLE).write_bytes(example())
        self._record.seek(0)
        self._record.write(json.dumps(oldest).encode().ljust(RECORD_BYTES))
        self._arm(max(oldest["deadline"] - time.time(), 1e-3) if oldest else 0)

    def _arm(self, seconds: float) -> None:
        """End the process after so long, or with 0, never."""
        if _HAS_ALARM:
            signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
        elif seconds:
            faulthandler.dump_traceback_later(min(seconds, 1e6), file=self._dump, exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()


_HAS_ALARM = hasattr(signal, "setitimer")
_watch: Watch | None = None


def _wrap_methods(kind: type[Pass]) -> None:
    """All that a user wrote, whoever calls it. These classes are the worker's own copies."""
    for base in kind.__mro__:
        if not issubclass(base, Pass) or base.__module__.startswith("passwright.") or is_built_in(base):
            continue
        # Validators run inside `__init__`.
        for name, member in ({"__init__": base.__init__} | dict(vars(base))).items():
            if isinstance(member, Law):
                member.check = _watched(member.check, f"the law {member.statement!r}")
            elif isinstance(member, FunctionType) and (name == "__init__" or not name.startswith("_")):
                setattr(base, name, _watched(member, "a validator" if name == "__init__" else f"{name}()"))
            elif isinstance(member, classmethod) and not name.startswith("_"):
                setattr(base, name, classmethod(_watched(member.__func__, f"{name}()")))
            elif isinstance(member, property) and member.fget:
                setattr(base, name, member.getter(_watched(member.fget, name)))


def _watched(function: Any, method: str) -> Any:
    if hasattr(function, "is_watched"):
        return function

    @functools.wraps(function)
    def watched(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if _watch is None:
            return function(self, *arguments, **keywords)
        return _watch.call(self.name, method, function, self, *arguments, **keywords)

    watched.is_watched = True  # type: ignore[attr-defined]
    return watched
