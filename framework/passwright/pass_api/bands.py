"""Pictures that are made a band of rows at a time, so that their floats need never leave the processor's cache."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference import threads

from ..core.errors import PasswrightError
from ..core.types import Bytes, Floats, Size

Singles = NDArray[np.float32]
Fill = Callable[[slice, NDArray[Any]], object]

# Smaller bands would stay in a nearer cache, but threads would lose more than that in queueing for Python's lock.
BAND_PIXELS = 3 * 2**16
ENCODED_BAND_PIXELS = 3 * BAND_PIXELS  # where no floats of the band are kept
FEWEST_PIXELS = 2**17  # that are worth handing to a thread


def _bands(size: Size, pixels: int) -> list[slice]:
    width, height = size
    is_small = width * height < FEWEST_PIXELS
    return threads.pieces(height, height) if is_small else threads.shares(height, max(pixels // width, 32), 4)


class Bands:
    """A picture whose rows are made when they are wanted.

    `fill(rows, out)` writes a slice of rows, counted from the top, to (rows, width, channels) float32. With three
    channels, alpha is 1. It is called on any thread and at any later time, and must always give the same.
    If it `encodes`, `out` may also be (rows, width, 4) uint8, for what `rgba8` would make of those floats.
    """

    def __init__(self, size: Size, fill: Fill, *, channels: int = 4, encodes: bool = False) -> None:
        if channels not in (3, 4):
            raise PasswrightError(f"bands have 3 or 4 channels, not {channels!r}")
        self.size, self.channels, self._encodes = size, channels, encodes
        self._source: Fill | NDArray[Any] = fill
        self._whole: Floats | None = None
        self._bands = _bands(size, BAND_PIXELS)

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Bands":
        """(height, width, 3 or 4) that never changes: floats as in a frame, or uint8 sRGB with straight alpha."""
        made = cls((array.shape[1], array.shape[0]), print, channels=array.shape[2])
        made._source = array
        made._whole = array if array.dtype.kind == "f" and made.channels == 4 else None
        return made

    @property
    def is_stored(self) -> bool:
        """Whether `stored` costs nothing."""
        return isinstance(self._source, np.ndarray)

    def stored(self) -> NDArray[Any]:
        """The whole picture in the smallest form at hand, which is one that `of` takes."""
        return source if isinstance(source := self._source, np.ndarray) else self.pixels()

    def rows(self, rows: slice) -> Floats:
        """(rows, width, 4) floats, which may be shared."""
        return self._make(rows, self._room(rows, 4)) if self._whole is None else self._whole[rows]

    def pixels(self) -> Floats:
        """(height, width, 4) floats, which are made once and shared."""
        if self._whole is None:
            whole = np.empty((*self.size[::-1], 4), np.float32)
            threads.each(lambda rows: self._make(rows, whole[rows]), self._bands)
            self._whole = whole
            self._source = self._source if self.is_stored else whole  # which lets go of what it was made from
        return self._whole

    def rgba8(self) -> Bytes:
        """A new array: sRGB with straight alpha, and all zero where alpha rounds to 0."""
        from passwright_reference.srgb8 import encode

        codes = np.empty((*self.size[::-1], 4), np.uint8)
        if self._encodes and callable(fill := self._source):
            threads.each(lambda rows: fill(rows, codes[rows]), _bands(self.size, ENCODED_BAND_PIXELS))
            return codes

        def band(rows: slice) -> None:
            whole = self._whole
            encode(self._make(rows, self._room(rows, self.channels)) if whole is None else whole[rows], codes[rows])

        threads.each(band, self._bands)
        return codes

    def __reduce__(self) -> tuple[Any, ...]:
        return Bands.of, (self.stored(),)

    def _room(self, rows: slice, channels: int) -> Singles:
        from passwright_reference.lanes import aligned_empty

        shape = rows.stop - rows.start, self.size[0], channels
        return aligned_empty(shape[0] * shape[1] * channels, np.float32).reshape(shape)

    def _make(self, rows: slice, out: Singles) -> Singles:
        from passwright_reference.srgb8 import expand

        source, channels = self._source, out.shape[2]
        if isinstance(source, np.ndarray):
            if source.shape[2] > channels:  # another thread has just made it whole
                out[...] = source[rows, :, :channels]
            else:
                expand(source[rows], out)
        elif channels == self.channels:
            source(rows, out)
        else:
            expand(self._make(rows, self._room(rows, self.channels)), out)
        return out
