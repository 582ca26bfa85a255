"""What a batch has to make, and under which names."""

import glob
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import PasswrightError
from ..files import models, pictures
from ..files.naming import numbered


@dataclass(frozen=True)
class Item:
    """One output."""

    output: Path
    input: Path | None = None
    frame: int | None = None

    @property
    def is_model(self) -> bool:
        return self.input is not None and self.input.suffix.lower() in (*models.SUFFIXES, "")

    def __str__(self) -> str:
        parts = [] if self.input is None else [repr(str(self.input))]
        return ", ".join(parts if self.frame is None else [*parts, f"frame {self.frame}"])


def find_inputs(given: Iterable[Path]) -> Iterator[Path]:
    """Files as they are; a folder as the pictures and models in it; a pattern as what it matches."""
    # In a folder, a text file is far more often notes than patches.
    known = {*pictures.SUFFIXES, *models.SUFFIXES} - {".txt", ""}
    for path in given:
        if path.is_dir():
            found = [file for file in path.iterdir() if file.suffix.lower() in known and file.name[0] != "."]
        elif not path.exists() and any(sign in str(path) for sign in "*?"):
            found = [Path(name) for name in glob.iglob(str(path), recursive=True)]  # noqa: PTH207 (it is absolute)
        else:
            yield path  # if it is missing, it fails as one item
            continue
        if not (files := sorted(file for file in found if not file.is_dir())):
            raise PasswrightError(f"{str(path)!r} holds no pictures or models")
        yield from files


def name_items(inputs: Sequence[Path], frames: int | None, output: Path, stem: str) -> list[Item]:
    """`output` is a file name, which may hold {stem}, {name} and {parent}. `stem` stands in when there is no input."""
    items = []
    for source in inputs or [None]:  # type: ignore[list-item]
        for frame in [None] if frames is None else range(frames):
            # Numbered first, so that a # in an input's name is not taken for the place of the number.
            pattern = str(output if frame is None else numbered(output, frame))
            items.append(Item(_filled(pattern, source or Path(f"{stem}.toml")), source, frame))
    _refuse_clashes(items)
    return items


def _filled(pattern: str, source: Path) -> Path:
    words = {"stem": source.stem, "name": source.name, "parent": source.parent.name}
    return Path(re.sub(r"\{(stem|name|parent)\}", lambda found: words[found[1]], pattern))


def _refuse_clashes(items: list[Item]) -> None:
    taken: dict[str, Item] = {}
    for item in items:
        # On the usual file systems of macOS and Windows, names that differ only in case or accents' form are one.
        name = unicodedata.normalize("NFC", os.path.realpath(item.output)).casefold()
        if (first := taken.setdefault(name, item)) is not item:
            advice = "tell them apart with {name} or {parent} in the output, as in 'out/{parent}-{name}.png'"
            raise PasswrightError(f"{first} and {item} would both be written to {str(item.output)!r}; {advice}")
