"""PNG, which Pillow reads at only 8 bits and writes slowly."""

import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np
from isal import igzip_lib, isal_zlib
from numpy.typing import NDArray

from ...core.errors import PasswrightError
from ..encoding import require_shape
from ..metadata import PLAIN, Metadata
from .png_pixels import decode_pixels
from .stored import LATER_FRAMES, StoredPicture
from .tags import ORIENTATION, as_exif, as_xmp, decoded, dpi_of, exif_tags, metadata_in, pixels_per_metre

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_EXTRA_CHUNKS = (b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"eXIf", b"pHYs")
# What those two chunks hold for sRGB, in 100,000ths, and by what share their writers' roundings of it differ.
_AS_SRGB = {b"gAMA": [45455], b"cHRM": [31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000]}
_ROUNDED = 0.05
_XMP = "XML:com.adobe.xmp"
# ImageMagick and GIMP keep blocks of metadata as text: a name, a length, and then the bytes in hexadecimal.
_RAW = "raw profile type "
_KEYWORDS = {"author", "copyright", _XMP.lower(), *(_RAW + block for block in ("exif", "app1", "xmp", "iptc"))}
_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_INFLATED_LIMIT = 2**24  # bytes: several times the largest press profile
_BAND = 2**18  # bytes
_UP = 2  # the filter that stores each row's difference from the one above


def read(file: BinaryIO) -> StoredPicture:
    """Any colour type at any depth. gAMA and cHRM are not applied, as most programs that write them intend."""
    width, height = struct.unpack(">16xII", file.read(24))
    require_shape((height, width))
    file.seek(len(SIGNATURE))
    chunks = list(_chunks(memoryview(file.read())))
    extra = {kind: bytes(whole[8:-4]) for kind, whole in chunks if kind in _EXTRA_CHUNKS}
    text = _texts(chunks)
    tags = exif_tags(extra.get(b"eXIf") or _raw_block(text, "exif") or _raw_block(text, "app1"))
    if b"eXIf" not in extra:
        tags.pop(ORIENTATION, None)  # viewers don't look for it in text
    size = extra.get(b"pHYs", b"")
    metadata = metadata_in(
        tags,
        xmp=text.get(_XMP.lower()) or _raw_block(text, "xmp"),
        iptc=_raw_block(text, "iptc"),
        text=text,
        dpi=dpi_of(struct.unpack(">IIx", size)) if size[8:] == b"\1" else None,  # else it is only an aspect ratio
    )
    # A profile that doesn't inflate is passed on as it is, to be reported like any other damaged one.
    profile = (_inflated(extra[b"iCCP"].partition(b"\0")[2][1:]) or extra[b"iCCP"]) if b"iCCP" in extra else None
    samples = decode_pixels(chunks)
    left_out = (LATER_FRAMES,) if any(kind == b"fdAT" for kind, _ in chunks) else ()
    stored = StoredPicture(samples, profile, tags.get(ORIENTATION), False, extra.get(b"cICP"), metadata, left_out)
    return stored._replace(unapplied=_other_than_srgb(extra))


def _other_than_srgb(extra: dict[bytes, bytes]) -> tuple[str, ...]:
    """The names of the chunks by which a browser would show other colours."""
    if extra.keys() & {b"cICP", b"iCCP", b"sRGB"}:  # which outrank them
        return ()
    return tuple(
        kind.decode()
        for kind, usual in _AS_SRGB.items()
        if len(extra.get(kind, b"")) == 4 * len(usual)
        and not np.allclose(np.frombuffer(extra[kind], ">u4"), usual, rtol=_ROUNDED)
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


def _inflated(packed: bytes) -> bytes:
    try:
        return isal_zlib.decompressobj().decompress(packed, _INFLATED_LIMIT)
    except igzip_lib.IsalError:  # type: ignore[misc]  # its stub declares an instance
        return b""


def _texts(chunks: Iterable[tuple[bytes, memoryview]]) -> dict[str, str]:
    """The first text under each keyword that we use, in lower case."""
    texts: dict[str, str] = {}
    for kind, whole in chunks:
        if kind not in _TEXT_CHUNKS:
            continue
        name, _, body = bytes(whole[8:-4]).partition(b"\0")
        if (keyword := name.decode("latin-1").lower()) not in _KEYWORDS or keyword in texts:
            continue
        if kind == b"iTXt":
            value = body[2:].split(b"\0", 2)[-1]  # after the language and the translated keyword
            texts[keyword] = (_inflated(value) if body[:1] == b"\1" else value).decode(errors="replace")
        else:
            texts[keyword] = decoded(_inflated(body[1:]) if kind == b"zTXt" else body) or ""
    return texts


def _raw_block(texts: dict[str, str], name: str) -> bytes:
    try:
        return bytes.fromhex(texts.get(_RAW + name, "").split(maxsplit=2)[2])
    except (IndexError, ValueError):
        return b""


def write(file: BinaryIO, samples: NDArray[Any], metadata: Metadata = PLAIN) -> None:
    """(height, width, 1 to 4 channels) of uint8 or uint16 as sRGB, or (height, width) as plain numbers."""
    file.write(_header(samples, metadata))
    file.writelines(_chunk(b"IDAT", part) for part in _compressed(samples))
    file.write(_chunk(b"IEND"))


def write_animated(file: BinaryIO, frames: Iterable[NDArray[Any]], fps: float, metadata: Metadata) -> None:
    """An APNG that loops for ever, written a frame at a time."""
    delay = Fraction(1 / fps).limit_denominator(int(65535 * min(fps, 1)))
    sequence = count = count_at = 0
    for count, rgba in enumerate(frames, 1):
        if count == 1:
            count_at = file.write(_header(rgba, metadata))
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


def _header(samples: NDArray[Any], metadata: Metadata) -> bytes:
    height, width, channels = np.atleast_3d(samples).shape
    chunks = [_chunk(b"IHDR", struct.pack(">IIBB3x", width, height, 8 * samples.itemsize, _COLOR_TYPES[channels]))]
    if samples.ndim == 3:
        chunks.append(_chunk(b"sRGB", b"\0"))
    if metadata.dpi:
        chunks.append(_chunk(b"pHYs", struct.pack(">IIB", *pixels_per_metre(metadata.dpi), 1)))
    if exif := as_exif(metadata):
        chunks.append(_chunk(b"eXIf", exif))
    texts = {"Author": "; ".join(metadata.authors), "Copyright": metadata.copyright, _XMP: as_xmp(metadata).decode()}
    for keyword, text in texts.items():
        if text:
            kind, gap = (b"tEXt", 1) if text.isascii() else (b"iTXt", 5)
            chunks.append(_chunk(kind, keyword.encode() + bytes(gap) + text.encode()))
    return SIGNATURE + b"".join(chunks)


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
