"""Every row, in the order that they run."""

from ..rows import Row
from . import blurring, drawing, processes, scaling, shading, sweep, verifying


def all_rows(*, slow: bool) -> list[Row]:
    quick = [*drawing.ROWS, *blurring.ROWS, *scaling.ROWS, *processes.ROWS, *verifying.ROWS]
    if not slow:
        return quick
    return [*quick, *shading.rows(), *processes.SLOW_ROWS, *scaling.SLOW_ROWS, *verifying.slow_rows(), *sweep.rows()]
