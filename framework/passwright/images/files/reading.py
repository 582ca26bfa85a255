"""From a picture file to an upright RGBA array.

The result is (height, width, 4), top row first: uint8 or uint16 in sRGB with straight alpha, or float32, linear
and premultiplied. A file's content decides its format, never its name.
"""

import importlib
import io
import math
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...core import limits
from ...core.errors import PasswrightError
from ..encoding import require_shape, with_third_channel
from . import avif, bmp, exr, png, radiance, tga, tiff
from .pillow_limit import allowing
from .stored import StoredPicture, UprightPicture, left_out_of, stored_in

if TYPE_CHECKING:
    from PIL import Image

SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".avif", ".bmp", ".gif", ".tga"}
    | {".exr", ".hdr", ".npy"}
)

# The formats that are left wholly to Pillow, each with the offset and bytes that mark its format.
# It never chooses a reader itself, since some of them start programs such as Ghostscript.
_PILLOW_READERS = {
    "Jpeg": (0, b"\xff\xd8"),
    "WebP": (8, b"WEBP"),
    "Gif": (0, b"GIF8"),
}


def read_picture(path: str | os.PathLike[str]) -> NDArray[Any]:
    """The picture in a file, as a new array."""
    return from_file(path).rgba


def from_file(path: str | os.PathLike[str], *, data: bool = False) -> UprightPicture:
    """The picture in a file, as a new array and its metadata. With `data`, its colour space is ignored."""
    name = os.fspath(path)
    with _reading(name):
        if not stat.S_ISREG(Path(path).stat().st_mode):  # a pipe would block, and a device may never end
            raise PasswrightError("it is not a file")
        with Path(path).open("rb") as file:
            stored = _decode(file, name, data)
        if data and name.lower().endswith(".npy"):
            stored = stored._replace(samples=with_third_channel(stored.samples))
        return stored.shown(name, data=data)


def decode_picture(data: bytes, name: str, *, as_stored: bool = False) -> NDArray[Any]:
    """The picture in a file's bytes, as a new array. Messages call it `name`.

    `as_stored` ignores its colour space and its orientation, as glTF demands.
    """
    with _reading(name):
        stored = _decode(io.BytesIO(data), name)
        return (stored._replace(orientation=None) if as_stored else stored).shown(name, data=as_stored).rgba


def from_pillow(image: "Image.Image", *, data: bool = False) -> UprightPicture:
    """The picture in a Pillow image, as a new array and its metadata."""
    name = os.fsdecode(getattr(image, "filename", "")) or "the Pillow image"
    with _reading(name):
        return stored_in(image).shown(name, data=data)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise PasswrightError(f"can't read {name!r}: there is not enough memory") from None
    except PasswrightError as error:
        raise PasswrightError(f"can't read {name!r}: {error}") from None
    except Exception as error:  # decoders answer damage with errors of every type
        said = ascii(str(error))[1:-1]
        if type(error).__name__ == "DecompressionBombError":  # by name, since not every reader loads Pillow
            raise PasswrightError(f"can't read {name!r}: its pixels are past the limit of {limits.PIXELS:,}") from None
        cause = getattr(error, "strerror", None) or f"it is damaged, cut short or of an unsupported kind ({said})"
        raise PasswrightError(f"can't read {name!r}: {cause}") from error


def _decode(file: BinaryIO, name: str, data: bool = False) -> StoredPicture:
    start = file.read(16)
    file.seek(0)
    if not start:
        raise PasswrightError("it is empty")
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return _npy(file)
    if start.startswith(png.SIGNATURE):
        return png.read(file)
    if start.startswith(tiff.SIGNATURES):
        return tiff.read(file, data)
    if start.startswith(exr.SIGNATURE):
        return exr.read(file, name)
    if start.startswith(radiance.SIGNATURE):
        return radiance.read(file, name)
    if start.startswith(bmp.SIGNATURE):
        return bmp.read(file)
    if start.startswith(avif.BRANDS, 4):
        return avif.read(file)
    for reader, (offset, mark) in _PILLOW_READERS.items():
        if start.startswith(mark, offset):
            return _through_pillow(reader, file)
    if name.lower().endswith(".tga"):  # the one format with no mark of its own
        return tga.read(file, data)
    raise PasswrightError("it is not a PNG, JPEG, WebP, TIFF, AVIF, BMP, GIF, TGA, OpenEXR, Radiance or .npy picture")


def _through_pillow(reader: str, file: BinaryIO) -> StoredPicture:
    plugin = importlib.import_module(f"PIL.{reader}ImagePlugin")
    with allowing(limits.PIXELS):  # this reads only the header
        image = getattr(plugin, f"{reader}ImageFile")(file)
    return stored_in(image)._replace(left_out=left_out_of(image))


def npy_header(file: BinaryIO) -> tuple[tuple[int, ...], np.dtype[Any]]:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def _npy(file: BinaryIO) -> StoredPicture:
    shape, dtype = npy_header(file)
    require_shape(shape)
    if dtype.kind not in "biuf":
        raise PasswrightError(f"a picture holds numbers, not {dtype.name}")
    if file.tell() + math.prod(shape) * dtype.itemsize > file.seek(0, os.SEEK_END):
        raise PasswrightError("it is cut short")
    file.seek(0)
    return StoredPicture(np.lib.format.read_array(file, allow_pickle=False))
