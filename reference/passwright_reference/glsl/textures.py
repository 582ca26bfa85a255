"""What a sampler stands for while a program runs."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Filter = Literal["nearest", "linear"]
Wrap = Literal["clamp", "repeat", "mirror"]


@dataclass(frozen=True, eq=False)
class Texture:
    """Levels are (height, width, channels), top row first, or (layers, height, width, channels). Largest first."""

    levels: tuple[NDArray[Any], ...]
    magnify: Filter = "linear"
    minify: Filter = "linear"
    wrap: tuple[Wrap, Wrap] = ("clamp", "clamp")
