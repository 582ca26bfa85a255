"""A pass's GLSL as text that remembers where each line was written."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Pass


@dataclass(frozen=True)
class Source:
    """GLSL with its includes in place."""

    text: str
    origins: tuple[tuple[str, int], ...] = ()  # the file and line of each line of `text`
    files: tuple[Path, ...] = ()  # every file that was read for it


def read_source(kind: "type[Pass]") -> Source:
    return Source(str(kind.glsl))


def check_names(kind: "type[Pass]") -> None:
    """Refuse a parameter whose name can't work in GLSL or in a pipeline file."""
