"""Saving a failure as an ordinary pipeline file."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...config.save import save
from ...files.naming import make_folder
from ...files.overwriting import identity
from ..failure import Failure


def save_failure(failure: Failure, folder: Path, name: str, taken: list[Path], options: Sequence[str]) -> None:
    """Write the file under a name that is not one of `taken`, and add it to them. It replaces only a failure."""
    make_folder(folder)
    name = name.removesuffix(".toml") + (f"-{failure.finding.rule}-{failure.finding.line}" if failure.finding else "")
    path = folder / (re.sub(r"[^\w-]+", "-", name) + ".toml")
    used = {identity(each) for other in taken for each in (other, other.parent)}
    while used & {identity(path), identity(path.with_suffix(".data"))} or _is_a_users_file(path):
        path = path.with_stem(f"{path.stem}-shrunk")
    taken.append(path)
    pipeline, scene, time = failure.example
    words = ["passwright", "verify", str(path), *options, *(["--time", repr(time)] if time else [])]
    failure.path, failure.replay = path, shlex.join(words)
    save(path, pipeline, scene, comment=str(failure))


def _is_a_users_file(path: Path) -> bool:
    return path.exists() and b"# replay: passwright verify " not in path.read_bytes()
