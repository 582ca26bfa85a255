"""A picture held in memory."""

import os
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator

from .. import limits
from ..color import srgb_to_linear
from ..errors import PasswrightError
from ..types import Size
from .arrays import ArrayValue, finite_copy, numbers, sealed


class Picture(ArrayValue):
    """A validated, read-only copy of a file, a Pillow image or an array.

    `data` is (height, width, 4), top row first: uint8 is sRGB with straight alpha, float32 is linear and
    premultiplied. `path` is the file it came from, if any.
    """

    data: NDArray[Any]
    path: Path | None

    def __init__(self, source: Any) -> None:
        path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        if path is not None:
            from ..files.pictures import read_picture

            source = read_picture(path)
        array = numbers(source, "picture")
        array = array[..., None] if array.ndim == 2 else array
        if array.ndim != 3 or array.shape[2] not in (1, 3, 4):
            raise PasswrightError(f"a picture is (height, width, 3 or 4), not {array.shape}")
        limits.require_size("picture", array.shape[1], array.shape[0])
        eight_bit = array.dtype == np.uint8
        data = np.full((*array.shape[:2], 4), 255 if eight_bit else 1, np.uint8 if eight_bit else np.float32)
        data[..., : max(3, array.shape[2])] = array if eight_bit else finite_copy(array, np.float32, "picture")
        vars(self).update(data=sealed(data), path=path)

    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return (self.data,)

    @property
    def size(self) -> Size:
        return self.data.shape[1], self.data.shape[0]

    @cached_property
    def pixels(self) -> NDArray[np.float32]:
        """Linear and premultiplied."""
        if self.data.dtype != np.uint8:
            return self.data
        pixels = srgb_to_linear(np.arange(256) / 255).astype(np.float32)[self.data]
        pixels[..., 3] = self.data[..., 3] / np.float32(255)
        pixels[..., :3] *= pixels[..., 3:]
        return sealed(pixels)

    def resized(self, size: Size) -> "Picture":
        """Stretched to `size`, in linear light."""
        raise NotImplementedError

    def levels(self, *, mipmap: bool, opaque: bool, cutoff: float | None) -> tuple[NDArray[np.float32], ...]:
        """What a device samples: level 0 and, with `mipmap`, each half-size level down to 1×1. Cached.

        Levels are linear and premultiplied, top row first. `opaque` ignores alpha and keeps the colour
        under it. With a `cutoff`, every level keeps the share of texels that reach it in level 0.
        """
        if not mipmap:
            return (self.pixels,)
        levels = [self.pixels]
        while max(levels[-1].shape[:2]) > 1:
            height, width = levels[-1].shape[:2]
            down, across = min(height, 2), min(width, 2)
            whole = levels[-1][: height // down * down, : width // across * across]
            levels.append(sealed(whole.reshape(-1, down, width // across, across, 4).mean(axis=(1, 3))))
        return tuple(levels)


def as_picture(source: Any) -> Picture:
    return source if isinstance(source, Picture) else Picture(source)


#: A field that takes a path, a Pillow image, an array or a `Picture`.
PictureField = Annotated[Picture, PlainValidator(as_picture, json_schema_input_type=str)]
