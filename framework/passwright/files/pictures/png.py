"""PNG, which Pillow reads at only 8 bits and writes slowly."""

import logging
import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np
from isal import igzip_lib, isal_zlib
from numpy.typing import NDArray

from ...errors import PasswrightError
from ...scene.encoding import require_shape
from ...types import Bytes
from .stored import Stored, orientation

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_PROFILE_LIMIT = 2**24  # bytes: several times the largest press profile
_BAND = 2**18  # bytes
_UP = 2  # the filter that stores each row's difference from the one above

# imagecodecs logs this for every interlaced file, though it reads them correctly.
logging.getLogger("imagecodecs").addFilter(lambda record: "Interlace handling" not in record.getMessage())


def read(file: BinaryIO) -> Stored:
    """Any colour type at any depth. gAMA and cHRM are ignored, as most programs that write them intend."""
    import imagecodecs

    width, height = struct.unpack(">16xII", file.read(24))
    require_shape((height, width))
    file.seek(len(SIGNATURE))
    chunks = list(_chunks(memoryview(file.read())))
    # libpng gets only what makes the pixels, since it complains aloud of harmless flaws in the rest.
    bare = b"".join([SIGNATURE, *(whole for kind, whole in chunks if kind in _PIXEL_CHUNKS), _chunk(b"IEND")])
    extra = {kind: bytes(whole[8:-4]) for kind, whole in chunks if kind in (b"iCCP", b"eXIf")}
    return Stored(
        imagecodecs.png_decode(bare),
        _profile(extra[b"iCCP"]) if b"iCCP" in extra else None,
        orientation(lambda: _exif(extra[b"eXIf"])) if b"eXIf" in extra else None,
    )


def _chunks(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type and its whole bytes, up to the end mark."""
    while len(data):
        length = int.from_bytes(data[:4]) + 12
        kind = bytes(data[4:8])
        if kind == b"IEND":
            return
        if length > len(data):
            raise PasswrightError("it is cut short")
        yield kind, data[:length]
        data = data[length:]


def _profile(chunk: bytes) -> bytes:
    packed = chunk.partition(b"\0")[2][1:]
    try:
        return isal_zlib.decompressobj().decompress(packed, _PROFILE_LIMIT)
    except igzip_lib.IsalError:  # type: ignore[misc]  # its stub declares an instance
        return chunk  # no profile either, so it is reported like any other damaged one


def _exif(chunk: bytes) -> Any:
    from PIL import Image

    exif = Image.Exif()
    exif.load(chunk)
    return exif


def write(file: BinaryIO, samples: NDArray[Any]) -> None:
    """8-bit RGBA as sRGB, or (height, width) 16-bit grey as plain numbers."""
    file.write(_header(samples))
    file.writelines(_chunk(b"IDAT", part) for part in _compressed(samples))
    file.write(_chunk(b"IEND"))


def write_animated(file: BinaryIO, frames: Iterable[Bytes], fps: float) -> None:
    """An APNG that loops for ever, written a frame at a time."""
    delay = Fraction(1 / fps).limit_denominator(int(65535 * min(fps, 1)))
    sequence = count = count_at = 0
    for count, rgba in enumerate(frames, 1):
        if count == 1:
            count_at = file.write(_header(rgba))
            file.write(_chunk(b"acTL", bytes(8)))
        control = struct.pack(">III8xHH2x", sequence, rgba.shape[1], rgba.shape[0], *delay.as_integer_ratio())
        file.write(_chunk(b"fcTL", control))
        sequence += 1
        for part in _compressed(rgba):
            file.write(_chunk(b"IDAT", part) if count == 1 else _chunk(b"fdAT", sequence.to_bytes(4) + part))
            sequence += count > 1
    file.write(_chunk(b"IEND"))
    file.seek(count_at)
    file.write(_chunk(b"acTL", struct.pack(">I4x", count)))


def _header(samples: NDArray[Any]) -> bytes:
    height, width = samples.shape[:2]
    if samples.ndim == 2:
        return SIGNATURE + _chunk(b"IHDR", struct.pack(">IIBB3x", width, height, 16, 0))
    return SIGNATURE + _chunk(b"IHDR", struct.pack(">IIBB3x", width, height, 8, 6)) + _chunk(b"sRGB", b"\0")


def _compressed(samples: NDArray[Any]) -> Iterator[bytes]:
    """One fixed filter and ISA-L's deflate: within a few per cent of zlib's size on photographs, and far faster."""
    rows = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">")).reshape(len(samples), -1).view(np.uint8)
    step = max(1, _BAND // rows.shape[1])
    filtered = np.full((min(step, len(rows)), 1 + rows.shape[1]), _UP, np.uint8)
    deflate = isal_zlib.compressobj(2)
    for top in range(0, len(rows), step):
        band = rows[top : top + step]
        out = filtered[: len(band)]
        out[0, 1:] = band[0] - rows[top - 1] if top else band[0]
        np.subtract(band[1:], band[:-1], out=out[1:, 1:])
        if part := deflate.compress(out.data):
            yield part
    yield deflate.flush()


def _chunk(kind: bytes, data: bytes = b"") -> bytes:
    return b"".join([len(data).to_bytes(4), kind, data, isal_zlib.crc32(data, isal_zlib.crc32(kind)).to_bytes(4)])
