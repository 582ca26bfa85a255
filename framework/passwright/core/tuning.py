"""Settings for a process that is Passwright's own: the command line's, or a local worker's. A library leaves them."""

import ctypes
import gc
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process(*, one_heap: bool = False) -> None:
    """Call it before numpy is imported. With `one_heap`, what one thread frees serves the others."""
    # A short run is mostly imports, whose objects are never garbage: collecting them is a tenth of its time.
    gc.set_threshold(500_000)
    gc.callbacks.append(_collect_sooner)
    # Work is spread over Passwright's own threads, and BLAS's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # glibc hands each freed picture back to the system, and the next one then faults all its pages in again.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 2**25)  # the most that it takes
        mallopt(_M_TRIM_THRESHOLD, 2**28)
        if one_heap:
            mallopt(_M_ARENA_MAX, 1)


def freeze_imports() -> None:
    """Spare later collections what exists so far. In a process that hasn't been tuned, it does nothing."""
    if _collect_sooner in gc.callbacks:
        gc.freeze()


def _collect_sooner(phase: str, info: object) -> None:
    """A run that gets as far as a collection is a long one, in which garbage would pile up."""
    gc.set_threshold(100_000)
    gc.callbacks.remove(_collect_sooner)
