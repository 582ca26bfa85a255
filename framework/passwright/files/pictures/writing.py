"""From pixels to a picture file, in the format that its suffix names."""

import io
import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol

import numpy as np
from numpy.typing import NDArray

from ... import limits
from ...errors import PasswrightError
from ...scene.encoding import as_rgba, decode, encode
from ...types import Bytes, Floats
from ..atomic import replacing
from . import png

if TYPE_CHECKING:
    from PIL import Image

WRITABLE = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".npy")

_JPEG_QUALITY = 95
_WEBP_SIDE = 16_383


class Showable(Protocol):
    """A `Frame` or a `Picture`."""

    @property
    def pixels(self) -> Floats: ...

    def rgba8(self) -> Bytes: ...


def require_writable(path: str | os.PathLike[str], suffixes: Collection[str] = WRITABLE) -> str:
    """The suffix of `path` in lower case, which must be one of `suffixes`."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise PasswrightError(f"can't write {os.fspath(path)!r}: end its name with one of {', '.join(suffixes)}")
    return suffix


def write_picture(path: str | os.PathLike[str], picture: Showable | NDArray[Any], quality: int | None = None) -> None:
    """Save a frame, a picture or an array, atomically. `quality`, 1 to 100, is JPEG's, and makes WebP lossy."""
    suffix = require_writable(path)
    with replacing(path) as file:
        _write(file, picture, suffix, quality)


def encode_picture(picture: Showable | NDArray[Any], suffix: str = ".png") -> bytes:
    """The bytes that `write_picture` would save."""
    file = io.BytesIO()
    _write(file, picture, require_writable(f"picture{suffix}"), None)
    return file.getvalue()


def write_depth(path: str | os.PathLike[str], depth: Floats) -> None:
    """Save (height, width) depths from 0 to 1: as float32 in .npy and TIFF, or times 65535 in a 16-bit grey PNG."""
    suffix = require_writable(path, (".npy", ".png", ".tif", ".tiff"))
    with replacing(path) as file:
        if suffix == ".png":
            png.write(file, np.rint(depth.clip(0, 1) * np.float64(65535)).astype(np.uint16))
        elif suffix == ".npy":
            _write_npy(file, depth)
        else:
            _save(file, _image(depth.astype(np.float32)), "TIFF")


def on_white(rgba: Bytes) -> Bytes:
    """The picture over a white page, for formats that have no partial alpha."""
    if rgba[..., 3].min() == 255:
        return rgba
    pixels = decode(rgba)
    pixels += 1 - pixels[..., 3:]
    return encode(pixels)


def webp_options(rgba: Bytes, quality: int | None) -> dict[str, Any]:
    """Pillow's options for WebP, which is lossless unless a quality is given."""
    limits.require("the longer side of a WebP picture", max(rgba.shape[:2]), _WEBP_SIDE)
    # When lossless, `quality` and `method` are only effort: more of it takes far longer and saves little.
    return {"lossless": True, "quality": 0, "method": 1} if quality is None else {"quality": quality, "method": 3}


def require_quality(quality: int | None) -> None:
    if quality is not None and (not isinstance(quality, int) or not 1 <= quality <= 100):
        raise PasswrightError(f"quality is a whole number from 1 to 100, not {quality!r}", ("quality",))


def _write(file: BinaryIO, picture: Showable | NDArray[Any], suffix: str, quality: int | None) -> None:
    require_quality(quality)
    if suffix == ".npy":
        _write_npy(file, _pixels(picture))
        return
    rgba = _rgba8(picture)
    if suffix == ".png":
        png.write(file, rgba)
    elif suffix == ".webp":
        _save(file, _image(rgba), "WEBP", **webp_options(rgba, quality))
    elif suffix in (".jpg", ".jpeg"):
        # Full-size colour planes, since halved ones smear the coloured edges that renders are full of.
        _save(file, _image(on_white(rgba), "RGBX"), "JPEG", quality=quality or _JPEG_QUALITY, subsampling=0)
    else:
        _save(file, _image(rgba), "TIFF")


def _pixels(picture: Showable | NDArray[Any]) -> Floats:
    if not isinstance(picture, np.ndarray):
        return picture.pixels
    rgba = as_rgba(picture)
    return rgba if rgba.dtype.kind == "f" else decode(rgba)


def _rgba8(picture: Showable | NDArray[Any]) -> Bytes:
    if not isinstance(picture, np.ndarray):
        return np.ascontiguousarray(picture.rgba8())
    return as_rgba(picture) if picture.dtype == np.uint8 else encode(_pixels(picture))


def _write_npy(file: BinaryIO, array: Floats) -> None:
    # Not np.save, which writes past Python's file object and so can't say that the disk is full.
    array = np.ascontiguousarray(array, np.float32)
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
    file.write(array.data)


def _image(array: NDArray[Any], mode: str = "RGBA") -> "Image.Image":
    from PIL import Image

    mode = "F" if array.ndim == 2 else mode
    return Image.frombuffer(mode, (array.shape[1], array.shape[0]), np.ascontiguousarray(array), "raw", mode, 0, 1)


def _save(file: BinaryIO, image: "Image.Image", format: str, **options: Any) -> None:
    # Given a real file, Pillow writes to its descriptor and overlooks a short write on a full disk.
    encoded = io.BytesIO()
    image.save(encoded, format, **options)
    file.write(encoded.getbuffer())
