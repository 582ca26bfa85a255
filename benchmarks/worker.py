"""A process that holds sides ready, so that they can take turns without sharing a GL context or a peak of memory."""

import functools
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from .rows import Side, WrongResult

PATIENCE = 180  # seconds for one request


class Unavailable(Exception):
    """A side could not run."""


class Runner:
    """A prepared side, at the far end of a worker. Each method is a request."""

    def __init__(self, side: Side) -> None:
        self._work, self._frames, self._first = side.prepare(*side.arguments), 0, None
        if side.warm:
            self.turn(0)

    def driver(self) -> str:
        return self._work.driver

    def turn(self, seconds: float) -> list[float]:
        """The time of each frame, for one frame or as many as fit in `seconds`."""
        clock, times, deadline = self._work.clock or time.perf_counter, [], time.perf_counter() + seconds
        while not times or time.perf_counter() < deadline:
            start = clock()
            result = self._work.frame(self._frames)
            times.append((clock() - start) / self._work.items)
            self._first = self._first if self._frames else result
            self._frames += 1
            del result  # so that only the first frame's result counts toward the peak of memory
        return times

    def memory(self) -> int:
        """The peak resident bytes of this process, or of the largest that it ran."""
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return peak if sys.platform == "darwin" else peak * 1024

    def check(self) -> None:
        if self._work.check:
            self._work.check(self._first)

    def picture(self) -> np.ndarray | None:
        return np.asarray(self._work.picture(self._first), np.float32) if self._work.picture else None


def _serve(connection: Connection, folder: str, sides: Sequence[Side]) -> None:
    os.chdir(folder)
    runner = functools.cache(lambda index: Runner(sides[index]))
    while True:
        index, request, arguments = connection.recv()
        try:
            connection.send(getattr(runner(index), request)(*arguments))
        except WrongResult as wrong:
            connection.send(wrong)
        except Exception as error:
            connection.send(Unavailable(f"{type(error).__name__}: {error}"))


class Worker:
    """Runs some sides in an empty folder. Each is prepared at its first request."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._sides = sides
        # A fork server's children don't inherit this process's peak memory.
        context = multiprocessing.get_context("forkserver")
        self._connection, far_end = context.Pipe()
        self._folder = tempfile.TemporaryDirectory(prefix="passwright-benchmark-", ignore_cleanup_errors=True)
        self._process = context.Process(target=_serve, args=(far_end, self._folder.name, sides))
        self._process.start()
        far_end.close()

    def ask(self, side: Side, request: str, *arguments: Any) -> Any:
        try:
            self._connection.send((self._sides.index(side), request, arguments))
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
