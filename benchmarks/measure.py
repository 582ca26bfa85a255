"""Running the sides of a group in turn, and judging each row."""

import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from .rows import Goal, Row, Side, Work, WrongResult, is_hardware
from .worker import Unavailable, Worker

Status = Literal["met", "missed", "wrong", "failed", "not measured", ""]


class Effort(NamedTuple):
    rounds: int
    turn: float  # seconds that a quick side keeps running in each round
    check: bool = True
    peers: bool = True


@dataclass
class Measurement:
    times: list[float] = field(default_factory=list)
    memory: int | None = None
    driver: str = ""
    picture: np.ndarray | None = None
    problem: Exception | None = None

    @property
    def seconds(self) -> float | None:
        return statistics.median(self.times) if self.times else None


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    peer: str | None
    seconds: float | None
    peer_seconds: float | None
    ratio: float | None  # the peer's time over ours
    target_ratio: float | None
    target_seconds: float | None
    target_memory: float | None
    memory: int | None
    peer_memory: int | None
    frames: int
    difference: float | None  # between the two pictures, on average
    drivers: list[str]
    status: Status
    note: str


def measure(rows: Sequence[Row], effort: Effort) -> list[Result]:
    sides = [side for row in rows for side in (row.ours, row.peer if effort.peers else None) if side]
    found = {side: Measurement() for side in sides}
    with ExitStack() as stack:
        workers: dict[Side, Worker] = {}
        for home in dict.fromkeys(side.process or side for side in found):
            together = [side for side in found if (side.process or side) == home]
            workers |= dict.fromkeys(together, stack.enter_context(closing(Worker(together))))

        def working() -> Iterator[tuple[Side, Measurement, Worker]]:
            return ((side, own, workers[side]) for side, own in found.items() if own.problem is None)

        for side, own, worker in working():
            with _noting(own):
                own.driver = worker.ask(side, "driver")
        for index in range(effort.rounds):
            for side, own, worker in working():
                if index < (side.rounds or effort.rounds):
                    with _noting(own):
                        own.times += worker.ask(side, "turn", effort.turn if side.warm else 0)
        for side, own, worker in working():
            with _noting(own):
                own.memory = None if side.process else worker.ask(side, "memory")
                own.picture = worker.ask(side, "picture")
                if effort.check:
                    worker.ask(side, "check")
    return [judge(row, found[row.ours], found.get(row.peer, Measurement())) for row in rows]


def mean_of(results: Sequence[Result], group: str, goal: Goal) -> Result:
    """A row for the geometric mean of a group. If one of them didn't run, neither did this."""

    def side(times: list[float | None]) -> Measurement:
        if not all(times):
            return Measurement(problem=Unavailable("some rows have no time"))
        return Measurement([statistics.geometric_mean(times)], driver=next(iter(results[0].drivers), ""))

    ratios = [result.ratio for result in results if result.ratio]
    title = f"Geometric mean of {len(results)}" + (f"; the least ratio is {min(ratios):.2f}×" if ratios else "")
    peer = Side(results[0].peer, Work) if results[0].peer else None
    theirs = side([result.peer_seconds for result in results]) if peer else Measurement()
    return judge(
        Row(f"{group}/mean", title, Side("ours", Work), peer, goal), side([r.seconds for r in results]), theirs
    )


@contextmanager
def _noting(measurement: Measurement) -> Iterator[None]:
    try:
        yield
    except (Unavailable, WrongResult) as problem:
        measurement.problem = problem


def judge(row: Row, ours: Measurement, peer: Measurement) -> Result:
    drivers = sorted({ours.driver, peer.driver} - {""})
    target = row.goal.hardware if any(map(is_hardware, drivers)) else row.goal.software
    ratio = peer.seconds / ours.seconds if ours.seconds and peer.seconds else None
    difference = None
    if row.alike is not None and ours.picture is not None and peer.picture is not None:
        difference = float(np.abs(ours.picture - peer.picture).mean())
    limits = (target, ratio), (ours.seconds, row.goal.seconds), (ours.memory, row.goal.memory)
    reached = [low <= high for low, high in limits if low is not None and high is not None]

    status: Status = ("met" if all(reached) else "missed") if reached else ""
    note = ""
    if problem := ours.problem or peer.problem:
        status = "wrong" if isinstance(problem, WrongResult) else "failed" if ours.problem else "not measured"
        note = f"{'ours' if ours.problem else 'peer'}: {problem}"
    elif difference is not None and not difference <= row.alike:
        status, note = "wrong", f"the two pictures differ by {difference:.4f} on average, past {row.alike}"
    elif len({is_hardware(driver) for driver in drivers}) > 1:
        status, note = "not measured", "the two sides ran on different drivers"
    return Result(
        name=row.name,
        title=row.title,
        peer=row.peer.label if row.peer else None,
        seconds=ours.seconds,
        peer_seconds=peer.seconds,
        ratio=ratio,
        target_ratio=target,
        target_seconds=row.goal.seconds,
        target_memory=row.goal.memory,
        memory=ours.memory,
        peer_memory=peer.memory,
        frames=len(ours.times),
        difference=difference,
        drivers=drivers,
        status=status,
        note=note,
    )
