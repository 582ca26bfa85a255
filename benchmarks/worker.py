"""A process that holds sides ready, so that they can take turns without sharing a GL context or a peak of memory."""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from .rows import Side, Work, WrongResult

PATIENCE = 180  # seconds for one request


class Unavailable(Exception):
    """A side could not run."""


class Bench:
    """The far end of a worker: each method is a request."""

    def __init__(self) -> None:
        self.works: dict[Side, Work] = {}
        self.frames: dict[Side, int] = {}
        self.first: dict[Side, Any] = {}

    def prepare(self, side: Side) -> str:
        work = self.works[side] = side.prepare(*side.arguments)
        self.frames[side] = 0
        if side.warm:
            self.turn(side, 0)
        return work.driver

    def turn(self, side: Side, seconds: float) -> list[float]:
        """The time of each frame, for one frame or as many as fit in `seconds`."""
        work, times, deadline = self.works[side], [], time.perf_counter() + seconds
        clock = work.clock or time.perf_counter
        while not times or time.perf_counter() < deadline:
            start = clock()
            result = work.frame(self.frames[side])
            times.append(clock() - start)
            self.first.setdefault(side, result)
            self.frames[side] += 1
            del result  # or the next frame would be charged for freeing it
        return times

    def memory(self, side: Side) -> int:
        """The peak resident bytes of this process, or of the largest that it ran."""
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return peak if sys.platform == "darwin" else peak * 1024

    def finish(self, side: Side, check: bool) -> np.ndarray | None:
        work, first = self.works.pop(side), self.first.pop(side)
        if check and work.check:
            work.check(first)
        return np.asarray(work.picture(first), np.float32) if work.picture else None


def _serve(connection: Connection, folder: str) -> None:
    os.chdir(folder)
    bench = Bench()
    for request, arguments in iter(connection.recv, None):
        try:
            connection.send(getattr(bench, request)(*arguments))
        except WrongResult as wrong:
            connection.send(wrong)
        except Exception as error:
            connection.send(Unavailable(f"{type(error).__name__}: {error}"))


class Worker:
    def __init__(self) -> None:
        # A fork server's children don't inherit this process's peak memory.
        context = multiprocessing.get_context("forkserver")
        self._connection, far_end = context.Pipe()
        self._folder = tempfile.TemporaryDirectory(prefix="passwright-benchmark-", ignore_cleanup_errors=True)
        self._process = context.Process(target=_serve, args=(far_end, self._folder.name))
        self._process.start()
        far_end.close()

    def ask(self, request: str, *arguments: Any) -> Any:
        try:
            self._connection.send((request, arguments))
            if not self._connection.poll(PATIENCE):
                self._process.kill()
                raise Unavailable(f"no answer in {PATIENCE} s")
            answer = self._connection.recv()
        except (EOFError, OSError):
            self._process.join()
            raise Unavailable(f"its process ended with status {self._process.exitcode}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._folder.cleanup()
