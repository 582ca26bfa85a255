"""Every use of what Pillow keeps private."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray


def unfiltered(data: bytes, size: tuple[int, int], mode: str, layout: str, *, interlaced: bool) -> NDArray[np.uint8]:
    """A PNG's compressed rows, through the decoder that Pillow's own reader uses. `layout` is a raw mode."""
    from PIL import Image

    return np.asarray(Image.frombytes(mode, size, data, "zip", layout, int(interlaced)))


def avif_exif(image: Any) -> Any:
    """The block as it is stored, before loading. Pillow rewrites the tags of a turned picture in ASCII."""
    return image._decoder.get_info()[-3]


def later_picture_types(image: Any) -> list[str]:
    """What a JPEG's multi-picture index calls each picture after the first."""
    index = image._getmp() if image.format in ("JPEG", "MPO") else None
    return [entry["Attribute"]["MPType"] for entry in index[0xB002][1:]] if index else []


def tag_bytes(tags: Any, tag: int) -> bytes:
    """A TIFF tag's undecoded value."""
    if tag in getattr(tags, "_tag_offsets", ()):  # from Pillow 13.1, a long value stays in the file until it is read
        with suppress(ValueError):  # a loaded image has closed its file
            return bytes(tags._get_tag_data(tag))
    found = tags._tagdata.get(tag) or tags._tags_v2.get(tag)
    return bytes(found) if isinstance(found, bytes | memoryview) else b""
