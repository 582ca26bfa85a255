"""Pillow's limit on pixels, which is lower than ours and is one variable for the whole process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_lock = threading.Lock()
_limits: list[Any] = []  # while any thread reads: the host's own limit, then what each reader needs


@contextmanager
def allowing(pixels: int) -> Iterator[None]:
    """Let Pillow take a picture of this size. The last reader to leave puts the host's limit back."""
    from PIL import Image

    def apply() -> None:
        Image.MAX_IMAGE_PIXELS = None if _limits[0] is None else max(_limits)

    needed = 2 * pixels  # the AVIF decoder gets half
    with _lock:
        _limits[:] = [*(_limits or [Image.MAX_IMAGE_PIXELS]), needed]
        apply()
    try:
        yield
    finally:
        with _lock:
            del _limits[_limits.index(needed, 1)]
            apply()
            if len(_limits) == 1:
                _limits.clear()
