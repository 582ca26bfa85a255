"""What a benchmark declares: rows, each with our side, perhaps a peer, and a goal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SOFTWARE_DRIVERS = ("llvmpipe", "softpipe", "swiftshader", "software")


class WrongResult(Exception):
    """A side ran, but what it made is not right."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise WrongResult(problem)


@dataclass(frozen=True)
class Work:
    """A side that is ready to run. Only `frame` is timed; the others are given what `frame(0)` returned."""

    frame: Callable[[int], Any]  # does all the work of one numbered frame
    picture: Callable[[Any], np.ndarray] | None = None  # linear RGB, top row first, to set beside the other side's
    check: Callable[[Any], None] | None = None  # raises WrongResult
    driver: str = ""  # OpenGL's name for it, where one is used
    clock: Callable[[], float] | None = None  # seconds so far, where the wall clock is not what counts
    items: int = 1  # in a frame; the time is given for one


@dataclass(frozen=True)
class Side:
    """One contestant. `prepare(*arguments)` runs in a process of its own, which may crash or hang alone."""

    label: str
    prepare: Callable[..., Work]
    arguments: tuple[Any, ...] = ()
    rounds: int | None = None  # the most that it is worth, for a slow side
    warm: bool = True  # whether an untimed frame comes first
    process: str | None = None  # sides that name the same one share it, and report no memory


@dataclass(frozen=True)
class Goal:
    """What a row must reach. A row with none of these is only reported."""

    software: float | None = None  # the peer's time over ours, on a software driver
    hardware: float | None = None  # likewise, on a GPU
    seconds: float | None = None  # our time, at most
    memory: float | None = None  # our peak, in bytes, at most

    @classmethod
    def faster(cls, times: float) -> "Goal":
        return cls(software=times, hardware=times)

    @classmethod
    def within(cls, times: float, memory: float | None = None) -> "Goal":
        return cls(software=1 / times, hardware=1 / times, memory=memory)


@dataclass(frozen=True)
class Row:
    name: str  # "group/row"; the sides of a group take turns
    title: str
    ours: Side
    peer: Side | None = None
    goal: Goal = Goal()
    alike: float | None = None  # the most that the two pictures may differ on average, where 1 is white

    @property
    def group(self) -> str:
        return self.name.rpartition("/")[0]


def is_hardware(driver: str) -> bool:
    return bool(driver) and not any(name in driver.lower() for name in SOFTWARE_DRIVERS)
