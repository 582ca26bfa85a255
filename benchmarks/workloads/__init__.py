"""Every row, in the order that they run."""

from ..rows import Row
from . import blurring, drawing, processes, scaling, sweep, verifying


def all_rows(*, slow: bool) -> list[Row]:
    quick = [*drawing.ROWS, *blurring.ROWS, *scaling.ROWS, *processes.ROWS, *verifying.ROWS]
    return [*quick, *processes.SLOW_ROWS, *scaling.SLOW_ROWS, *verifying.slow_rows(), *sweep.rows()] if slow else quick
