"""Handing freed memory back to the system."""

import ctypes
import functools
import sys
from typing import Any


def trim_heap() -> None:
    """glibc keeps what each thread frees for that thread's own small blocks, where the next stage may not reach it."""
    if trim := _malloc_trim():
        trim(0)


@functools.cache
def _malloc_trim() -> Any:
    return getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
