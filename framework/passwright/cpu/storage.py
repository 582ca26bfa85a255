"""A finished picture in main memory."""

from passwright_reference.pictures import encode_srgb8

from ..frame import ArrayStorage
from ..types import Bytes


class CpuStorage(ArrayStorage):
    """Encodes with the threaded kernel, which this device has loaded anyway."""

    def rgba8(self) -> Bytes:
        return encode_srgb8(self.pixels())
