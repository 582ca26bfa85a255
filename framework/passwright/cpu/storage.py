"""A finished picture in main memory."""

from ..types import Bytes, Floats, Size


class ArrayStorage:
    """Holds (height, width, 4) float32 pixels, which nobody may change afterwards."""

    def __init__(self, pixels: Floats) -> None:
        self._pixels = pixels

    @property
    def size(self) -> Size:
        return self._pixels.shape[1], self._pixels.shape[0]

    def pixels(self) -> Floats:
        return self._pixels

    def rgba8(self) -> Bytes:
        from passwright_reference.pictures import encode_srgb8

        return encode_srgb8(self._pixels)
