"""TIFF. Pillow knows the most compressions and small depths, but reduces deep colour and knows few kinds of alpha."""

import itertools
import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...core.color import linear_to_srgb
from ...core.errors import PasswrightError
from ...core.extras import optional
from ..encoding import require_shape
from ..metadata import PLAIN, Metadata
from .cicp import xyz_to_srgb
from .pillow_limit import allowing
from .stored import XMP, StoredPicture, stored_in, stretched, tiff_metadata, unpremultiply
from .tags import ORIENTATION, as_tags, as_xmp

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC, _OFFSETS = 256, 257, 258, 259, 262, 273
_CHANNELS, _ROWS_PER_STRIP, _BYTE_COUNTS, _PLANAR, _COLOR_MAP = 277, 278, 279, 284, 320
_TILE_WIDTH, _TILE_HEIGHT, _INK_SET, _EXTRA, _FORMAT, _PROFILE = 322, 323, 332, 338, 339, 34675
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _INKS, _LAB = 0, 1, 2, 3, 5, 8
_COLOR_CHANNELS = {_WHITE_IS_ZERO: 1, _BLACK_IS_ZERO: 1, _RGB: 3, _PALETTE: 1, _INKS: 4, _LAB: 3}
_PREMULTIPLIED, _STRAIGHT, _CORELS_STRAIGHT = 1, 2, 999  # what an extra channel may be; any other is not alpha
_JPEG = (6, 7)  # compressions
_SHORT = 3  # the type of a 16-bit tag
_SUBFILE_TYPE, _REDUCED = 254, 1  # a tag, and its flag for a thumbnail or an overview of another page
_FLOATS = 3  # a sample format
_PLAIN_RGBA = _RGB, 4, (_STRAIGHT,), 1, 8  # which Pillow reads
_MOST_OVERVIEWS = 64  # to look past for a second page; it also ends a chain of pages that loops
_PLAIN_TYPES: dict[tuple[int, ...], str] = {(8, 1): "u1", (16, 1): "u2", (32, _FLOATS): "f4"}  # by bits and format
_MOST_CHANNELS = 16
_STRIP_BYTES = 2**20
_D50 = np.array([0.9642, 1, 0.8249])


def read(file: BinaryIO, as_data: bool = False) -> StoredPicture:
    """The first page. `as_data` takes the first extra channel as it is, and neither multiplies nor divides by it."""
    pages = _pages(file)
    directory, tags = next(pages)
    file.seek(0)
    stored = _page(file, directory, tags, as_data)
    left_out = []
    if tags.get(_CHANNELS, 1) > np.atleast_3d(stored.samples).shape[2]:
        left_out.append("the channels that are neither colour nor alpha")
    with suppress(Exception):  # damage past the first page doesn't spoil it
        later = (page for at, page in itertools.islice(pages, _MOST_OVERVIEWS) if at != directory and _WIDTH in page)
        if any(not page.get(_SUBFILE_TYPE, 0) & _REDUCED for page in later):
            left_out.append("every page but the first")
    return stored._replace(left_out=tuple(left_out))


def holds_floats(file: BinaryIO) -> bool:
    return _FLOATS in next(_pages(file))[1].get(_FORMAT, ())


def _pages(file: BinaryIO) -> Iterator[tuple[int, Any]]:
    """Where each page's directory is, and its tags."""
    from PIL import TiffImagePlugin

    start = file.read(16)
    # Pillow looks for BigTIFF's mark only where a little-endian file has it.
    header = b"II+\0" + start[4:] if b"+" in start[2:4] else start[:8]
    directory = None
    while directory != 0:
        tags = TiffImagePlugin.ImageFileDirectory_v2(header, prefix=start[:2])
        file.seek(directory := directory or tags.next)
        tags.next = 0  # as it stays if the directory is cut short
        tags.load(file)
        yield directory, tags
        directory = tags.next


def _page(file: BinaryIO, directory: int, tags: Any, as_data: bool) -> StoredPicture:
    from PIL import TiffImagePlugin

    if _WIDTH not in tags or _HEIGHT not in tags:
        raise PasswrightError("it is damaged or cut short: its size is missing")
    require_shape((tags[_HEIGHT], tags[_WIDTH]))
    require_shape((tags.get(_TILE_HEIGHT, 1), tags.get(_TILE_WIDTH, 1)))
    photometric = tags.get(_PHOTOMETRIC)
    if photometric == _INKS and tags.get(_INK_SET, 1) != 1:
        raise PasswrightError("its inks are not cyan, magenta, yellow and black")
    if photometric in _COLOR_CHANNELS and tags.get(_COMPRESSION) not in _JPEG:
        has_extras = tags.get(_CHANNELS, 1) > _COLOR_CHANNELS[photometric]
        layout = photometric, tags.get(_CHANNELS), tags.get(_EXTRA), tags.get(_PLANAR, 1), tags.get(_BITS, (1,))[0]
        if (has_extras and layout != _PLAIN_RGBA) or tags.get(_BITS, (1,))[0] > 8 or photometric == _LAB:
            data = _called_grey(file.read(), directory) if photometric == _INKS else file.read()
            samples = _interpreted(_channels(data, tags), tags, as_data)
            profile = None if photometric == _LAB else tags.get(_PROFILE)
            return StoredPicture(
                samples, profile, tags.get(ORIENTATION), photometric == _INKS, metadata=tiff_metadata(tags)
            )
    with allowing(max(tags[_HEIGHT] * tags[_WIDTH], tags.get(_TILE_HEIGHT, 1) * tags.get(_TILE_WIDTH, 1))):
        return stored_in(TiffImagePlugin.TiffImageFile(file))


def _called_grey(data: bytes, directory: int) -> bytearray:
    """The file with its photometric tag changed. The decoder would turn inks into 8-bit RGB, but leaves grey alone."""
    order, changed = "<" if data[:2] == b"II" else ">", bytearray(data)
    first, size, entry = (directory + 8, 20, "HHQH6x") if b"+" in data[2:4] else (directory + 2, 12, "HHIH2x")
    at = next(
        at for at in range(first, len(data), size) if struct.unpack_from(order + "H", data, at)[0] == _PHOTOMETRIC
    )
    struct.pack_into(order + entry, changed, at, _PHOTOMETRIC, _SHORT, 1, _BLACK_IS_ZERO)
    return changed


def _channels(data: bytes | bytearray, tags: Mapping[int, Any]) -> NDArray[Any]:
    """(height, width, channels), as they are stored."""
    height, width, channels = tags[_HEIGHT], tags[_WIDTH], tags.get(_CHANNELS, 1)
    if not _COLOR_CHANNELS[tags[_PHOTOMETRIC]] <= channels <= _MOST_CHANNELS:
        raise PasswrightError(f"it has {channels} channels, which its kind of colour can't have")
    samples = _decoded(data, tags, height * width * channels)
    if tags.get(_PLANAR) == 2:
        return np.moveaxis(samples.reshape(channels, height, width), 0, -1)
    return samples.reshape(height, width, channels)


def _decoded(data: bytes | bytearray, tags: Mapping[int, Any], count: int) -> NDArray[Any]:
    """Plain strips, as we write them, are the samples themselves."""
    bits, kinds = set(tags.get(_BITS, (1,))), set(tags.get(_FORMAT, (1,)))
    dtype = _PLAIN_TYPES.get((*bits, *kinds)) if len(bits) == 1 else None
    if not dtype or tags.get(_COMPRESSION, 1) != 1 or not tags.keys() >= {_OFFSETS, _BYTE_COUNTS}:
        return np.asarray(optional("imagecodecs", "this kind of TIFF").tiff_decode(data))
    if sum(tags[_BYTE_COUNTS]) > len(data):
        raise PasswrightError("it is cut short")
    strips = zip(tags[_OFFSETS], tags[_BYTE_COUNTS], strict=True)
    stored = b"".join(memoryview(data)[at : at + length] for at, length in strips)
    return np.frombuffer(stored, ("<" if data[:2] == b"II" else ">") + dtype, count).astype(dtype)


def _interpreted(samples: NDArray[Any], tags: Mapping[int, Any], as_data: bool) -> NDArray[Any]:
    """Grey, RGB or CMYK, and alpha if there is any: straight for integers, and premultiplied for floats."""
    photometric, floats = tags[_PHOTOMETRIC], samples.dtype.kind == "f"
    if floats and photometric in (_PALETTE, _INKS, _LAB):
        raise PasswrightError("it holds floats, which are read only as grey or RGB")
    if not floats and samples.dtype not in (np.uint8, np.uint16):
        raise PasswrightError(f"its {samples.dtype.name} samples have no known white; convert them to uint16 or floats")
    colors = _COLOR_CHANNELS[photometric]
    extras = list(tags.get(_EXTRA, (_STRAIGHT,)))[: samples.shape[2] - colors]
    if as_data:
        extras = [_PREMULTIPLIED if floats else _STRAIGHT] * len(extras)
    kind = next((extra for extra in extras if extra in (_PREMULTIPLIED, _STRAIGHT, _CORELS_STRAIGHT)), None)
    color = samples[..., :colors]
    alpha = samples[..., colors + extras.index(kind), None] if kind else samples[..., :0]
    if floats:
        with np.errstate(all="ignore"):
            if photometric == _WHITE_IS_ZERO:
                color = (alpha if kind == _PREMULTIPLIED else 1) - color
            return np.dstack([color * alpha if kind and kind != _PREMULTIPLIED else color, alpha])

    bits = tags[_BITS][0]
    if photometric == _PALETTE:
        palette = np.array(tags[_COLOR_MAP], np.uint16).reshape(3, -1).T
        color = (palette if bits > 8 else (palette >> 8).astype(np.uint8))[color[..., 0]]
    else:
        color = _from_lab(color) if photometric == _LAB else stretched(color, bits)
    samples = np.dstack([color, stretched(alpha, bits)])
    if kind == _PREMULTIPLIED:
        unpremultiply(samples)
    if photometric == _WHITE_IS_ZERO:
        samples[..., 0] = ~samples[..., 0]
    return samples


def _from_lab(lab: NDArray[Any]) -> NDArray[Any]:
    """CIELAB as sRGB of the same depth. a* and b* are signed."""
    top = np.iinfo(lab.dtype).max
    a, b = (lab[..., axis].astype(f"i{lab.itemsize}") * np.float32(256 / (top + 1)) for axis in (1, 2))
    y = (lab[..., 0] * np.float32(100 / top) + 16) / 116
    roots = np.dstack([y + a / 500, y, y - b / 200])
    shares = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * (108 / 841))
    light = shares @ (xyz_to_srgb(_D50) * _D50).T.astype(np.float32)
    return (linear_to_srgb(light.clip(0, 1)) * top + 0.5).astype(lab.dtype)


def write(file: BinaryIO, samples: NDArray[Any], metadata: Metadata = PLAIN) -> None:
    """(height, width, 1 to 4 channels), uncompressed. Integers have straight alpha, and floats premultiplied."""
    from PIL import TiffImagePlugin, TiffTags

    samples = np.ascontiguousarray(samples, samples.dtype.newbyteorder("<"))
    height, width, channels = samples.shape
    floats, rows = samples.dtype.kind == "f", max(1, _STRIP_BYTES // samples[0].nbytes)
    strips = [samples[top : top + rows] for top in range(0, height, rows)]
    big = samples.nbytes > 2**32 - 2**26  # offsets have 32 bits, and the tags need room too
    tags = TiffImagePlugin.ImageFileDirectory_v2(b"II+\0\x08" + bytes(11) if big else b"II*\0" + bytes(4))
    tags.tagtype[_OFFSETS] = TiffTags.LONG8 if big else TiffTags.LONG
    tags.update(as_tags(metadata))
    tags.update(
        {
            _WIDTH: width,
            _HEIGHT: height,
            _BITS: (8 * samples.itemsize,) * channels,
            _COMPRESSION: 1,
            _PHOTOMETRIC: _RGB if channels > 2 else _BLACK_IS_ZERO,
            _CHANNELS: channels,
            _PLANAR: 1,
            _ROWS_PER_STRIP: rows,
            _OFFSETS: tuple(range(0, samples.nbytes, strips[0].nbytes)),  # Pillow adds the length of the tags
            _BYTE_COUNTS: tuple(strip.nbytes for strip in strips),
            _FORMAT: (3 if floats else 1,) * channels,
        }
    )
    if channels % 2 == 0:
        tags[_EXTRA] = (_PREMULTIPLIED if floats else _STRAIGHT,)
    if xmp := as_xmp(metadata):
        tags[XMP] = xmp
    start = b"II+\0\x08\0\0\0" + (16).to_bytes(8, "little") if big else b"II*\0" + (8).to_bytes(4, "little")
    file.write(start + tags.tobytes(len(start)))
    file.write(samples.data)
