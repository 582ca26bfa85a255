"""The names of output files."""

import os
import re
from pathlib import Path

from .errors import PasswrightError

# The three ways in which tools number frames: {frame} or {frame:03}, a run of # signs, and %03d.
# One # by itself is usual in names, so it counts only just before the suffix of a format that has still pictures.
_NUMBER = re.compile(r"\{frame(?::0?(\d)d?)?\}|(#{2,9}|#(?=\.(?!mp4|gif|apng)\w+$))|%0?(\d?)d")
_DIGITS = 4


def is_numbered(path: Path) -> bool:
    return bool(_NUMBER.search(path.name))


def numbered(path: Path, number: int) -> Path:
    """`path` for one frame. A name that doesn't say where the number goes gets it at its end."""
    if not is_numbered(path):
        return path.with_stem(f"{path.stem}-{number:0{_DIGITS}}")

    def digits(found: re.Match[str]) -> str:
        return str(number).zfill(int(found[1] or found[3] or len(found[2] or "") or _DIGITS))

    return path.with_name(_NUMBER.sub(digits, path.name))


def names_a_folder(output: str | os.PathLike[str]) -> bool:
    return os.fspath(output).endswith(("/", os.sep)) or Path(output).is_dir()


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PasswrightError(f"can't make the folder {str(folder)!r}: {error.strerror}") from None
