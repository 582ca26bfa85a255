"""Every row, in the order that they run."""

from ..rows import Row
from . import blurring, drawing


def all_rows(*, slow: bool) -> list[Row]:
    return [*drawing.ROWS, *blurring.ROWS]
