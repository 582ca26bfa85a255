"""TIFF. Pillow knows the most 8-bit layouts, but reduces 16-bit colour and has no float colour."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from ...errors import PasswrightError
from ...scene.encoding import require_shape
from .stored import ORIENTATION, Stored, stored_in

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_WIDTH, _HEIGHT, _BITS, _PHOTOMETRIC, _CHANNELS, _PLANAR = 256, 257, 258, 262, 277, 284
_TILE_WIDTH, _TILE_HEIGHT, _EXTRA, _PROFILE = 322, 323, 338, 34675
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_PREMULTIPLIED, _STRAIGHT = 1, 2  # what an extra channel may be; any other is not alpha


def read(file: BinaryIO) -> Stored:
    """The first page."""
    from PIL import TiffImagePlugin

    start = file.read(16)
    tags = TiffImagePlugin.ImageFileDirectory_v2(start if b"+" in start[2:4] else start[:8])
    file.seek(tags.next)
    tags.load(file)
    file.seek(0)
    if _WIDTH not in tags or _HEIGHT not in tags:
        raise PasswrightError("it is damaged or cut short: its size is missing")
    require_shape((tags[_HEIGHT], tags[_WIDTH]))
    require_shape((tags.get(_TILE_HEIGHT, 1), tags.get(_TILE_WIDTH, 1)))
    if tags.get(_BITS, (1,))[0] in (16, 32, 64) and tags.get(_PHOTOMETRIC) in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB):
        return _deep(file.read(), tags)
    return stored_in(TiffImagePlugin.TiffImageFile(file))


def _deep(data: bytes, tags: Mapping[int, Any]) -> Stored:
    import imagecodecs

    height, width, channels = tags[_HEIGHT], tags[_WIDTH], tags.get(_CHANNELS, 1)
    require_shape((height, width, channels))
    samples = imagecodecs.tiff_decode(data)
    if tags.get(_PLANAR) == 2:
        samples = np.moveaxis(samples.reshape(channels, height, width), 0, -1)
    colors = 3 if tags[_PHOTOMETRIC] == _RGB else 1
    extra = tags.get(_EXTRA, (_STRAIGHT,))[0] if channels > colors else None
    samples = samples.reshape(height, width, channels)[..., : colors + (extra in (_PREMULTIPLIED, _STRAIGHT))]
    color, alpha, floats = samples[..., :colors], samples[..., colors:], samples.dtype.kind == "f"
    if tags[_PHOTOMETRIC] == _WHITE_IS_ZERO:
        color[...] = 1 - color if floats else ~color
    if floats and extra == _STRAIGHT:
        with np.errstate(all="ignore"):
            color *= alpha
    elif not floats and extra == _PREMULTIPLIED:
        color[...] = np.minimum(color / np.maximum(alpha, 1) * 65535 + 0.5, 65535)
    return Stored(samples, tags.get(_PROFILE), tags.get(ORIENTATION))
