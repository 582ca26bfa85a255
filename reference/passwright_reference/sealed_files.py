"""Files of machine code, which must never be trusted once damaged or stale.

Each starts with a hash of its content and of a key, which is everything that went into making it.
"""

import hashlib
import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

_SEAL = hashlib.sha256().digest_size


def chosen_folder() -> Path | None:
    """Where the user wants all compiled code kept."""
    return Path(chosen) if (chosen := os.environ.get("NUMBA_CACHE_DIR")) else None


def users_folder() -> Path:
    return platformdirs.user_cache_path("passwright-kernels")


def read(paths: Iterable[Path], key: bytes) -> bytes | None:
    """The content of the first that is whole and was written with this key."""
    for path in paths:
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:_SEAL] == _seal(key, stored[_SEAL:]):
                return stored[_SEAL:]
    return None


def write(paths: Iterable[Path], key: bytes, content: bytes) -> None:
    """Atomically, to the first that can be written, if any can."""
    for path in paths:
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(_seal(key, content) + content)
            partial.replace(path)
        except OSError:
            with suppress(OSError):
                partial.unlink()
        else:
            return


def _seal(key: bytes, content: bytes) -> bytes:
    return hashlib.sha256(key + content).digest()
