"""Handing freed memory back to the system."""

import ctypes
import functools
import sys
from typing import Any

ROOMY = 750 * 10**6  # bytes. A process that has always stayed below has room for what it has freed


def trim_heap() -> None:
    """glibc keeps what each thread frees for that thread's own small blocks, where the next stage may not reach it.

    Each page that is handed back costs a fault when it is next used, so a small process keeps them.
    """
    if (trim := _malloc_trim()) and _peak_memory() > ROOMY:
        trim(0)


def _peak_memory() -> int:
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


@functools.cache
def _malloc_trim() -> Any:
    return getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
