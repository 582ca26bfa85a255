"""What a render returns."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from .errors import PasswrightError
from .scene.arrays import sealed
from .scene.camera import View
from .types import Bytes, Floats, Size


class Layer(NamedTuple):
    """Each pixel's nth nearest fragment. With several samples: their mean colour and least depth."""

    pixels: Floats  # (height, width, 4), premultiplied, clear where there is none
    depth: Floats  # (height, width), 1 where there is none


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What one step of the plan made. A draw's `pixels` hold every sample; its depth and layers don't."""

    label: str
    pixels: Floats
    depth: Floats | None = None
    layers: tuple[Layer, ...] | None = None
    cut_short: int = 0


class Storage(Protocol):
    """A finished picture wherever its device left it. It never changes, and outlives the device."""

    @property
    def size(self) -> Size: ...

    def pixels(self) -> Floats:
        """(height, width, 4) float32, top row first."""

    def rgba8(self) -> Bytes:
        """A new array: sRGB with straight alpha, and all zero where alpha rounds to 0."""


@dataclass(frozen=True, eq=False)
class Extras:
    """What a device returns beside the picture. `keep` decides which of these it fills."""

    depth: Floats | None = None
    layers: tuple[Layer, ...] | None = None
    steps: Mapping[int, Snapshot] | None = None  # by the index of each step that ran
    timings: Mapping[int, float] | None = None  # seconds, likewise
    view: View | None = None
    cut_short: int = 0  # output pixels that had more fragments than a draw's limit on layers
    notes: tuple[str, ...] = field(default=())


class Frame:
    """A rendered picture. It never changes, and stays valid after later renders and after `close()`."""

    def __init__(self, storage: Storage, extras: Extras | None = None) -> None:
        self.storage = storage
        self.extras = extras or Extras()

    @property
    def size(self) -> Size:
        return self.storage.size

    @cached_property
    def pixels(self) -> Floats:
        """(height, width, 4) float32, linear and premultiplied, top row first. Read-only."""
        return sealed(self.storage.pixels())

    def rgba8(self) -> Bytes:
        """(height, width, 4) uint8, sRGB with straight alpha."""
        return self.storage.rgba8()

    @property
    def depth(self) -> Floats:
        if self.extras.depth is None:
            raise PasswrightError("this frame has no depth: render it with keep=['depth']")
        return self.extras.depth

    @property
    def layers(self) -> tuple[Layer, ...]:
        if self.extras.layers is None:
            raise PasswrightError("this frame has no layers: render it with keep=['layers']")
        return self.extras.layers

    @property
    def cut_short(self) -> int:
        return self.extras.cut_short

    def save(self, path: str | os.PathLike[str]) -> None:
        raise NotImplementedError
