"""A picture held in memory."""

import os
import threading
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator

from ..core import limits
from ..core.arrays import ArrayValue, finite_copy, numbers, sealed
from ..core.caches import RecentCache
from ..core.types import Bytes, Size
from ..core.value import Value
from ..images.encoding import (
    Pixels,
    as_fractions,
    as_rgba,
    bits_of,
    copied,
    decode,
    encode,
    require_shape,
    straight,
    with_third_channel,
)
from ..images.metadata import Metadata
from ..images.mipmaps import MipChain
from ..images.resampling import resample

_KEPT = 8  # derived forms of one picture: an animated cutoff or a resized window asks for new ones without end


class Picture(ArrayValue):
    """A validated, read-only copy of a file, a Pillow image, a frame or an array.

    `data` is (height, width, 4), top row first: uint8 is sRGB with straight alpha, float32 is linear and
    premultiplied. `path` is the file it came from, if any. `metadata` goes on to frames that start from it.

    With `data=True` it holds values and not colours: integers run from 0 to 1 with no sRGB curve, no channel is
    premultiplied, and a file's colour profile is ignored. `is_data` says so.
    """

    data: NDArray[Any]
    path: Path | None
    metadata: Metadata
    is_data: bool
    compact: NDArray[Any]  # `data`, or 8-bit RGB that came with no alpha, from which `data` is made when it is wanted
    original: NDArray[np.uint16] | None  # 16 bits as they came, which keep the colour under alpha 0
    _derived: RecentCache

    def __init__(self, source: Any, *, data: bool | None = None, metadata: Metadata | None = None) -> None:
        is_data = bool(isinstance(source, Picture) and source.is_data if data is None else data)
        path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        rgba, found = _private_samples(source, is_data)
        if rgba.dtype.kind == "f" and not (rgba.min() >= -limits.MAGNITUDE and rgba.max() <= limits.MAGNITUDE):
            finite_copy(rgba, np.float32, "picture" if path is None else repr(os.fspath(source)))  # names the pixel
        deep = rgba if rgba.dtype == np.uint16 else None
        held = rgba if deep is None else as_fractions(deep) if is_data else decode(deep)
        state = {"data": held, "path": path, "metadata": metadata or found, "original": deep, "is_data": is_data}
        self.__setstate__(state)

    @classmethod
    def deferred(cls, source: Callable[[], Any], *, data: bool = False) -> "Picture":
        """`Picture(source(), data=data)`, made when its pixels are first needed. Errors arise then, too."""
        picture = cls.__new__(cls)
        picture.__setstate__({"path": None, "is_data": data, "_pending": (source, threading.Lock())})
        return picture

    def _load(self) -> None:
        if pending := vars(self).get("_pending"):
            source, lock = pending
            with lock:
                if "_pending" in vars(self):
                    made = Picture(source(), data=self.is_data)
                    vars(self).update(compact=made.compact, original=made.original, metadata=made.metadata)
                    del vars(self)["_pending"]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in ("compact", "original", "metadata"):
                self._load()
            elif name == "data":
                compact = self.compact
                return vars(self).setdefault(name, compact if compact.shape[2] == 4 else sealed(as_rgba(compact)))
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self.compact} | {key: getattr(self, key) for key in ("path", "metadata", "original", "is_data")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"compact" if key == "data" else key: value for key, value in state.items()}
        super().__setstate__(state | {"_derived": RecentCache(size=_KEPT)})

    def __repr__(self) -> str:
        source = self.compact.dtype.name if self.path is None else repr(self.path.name)
        return f"Picture({source}, {self.size[0]}×{self.size[1]}{', data=True' * self.is_data})"

    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return (self.data, np.ones(1, bool)) if self.is_data else (self.data,)

    @property
    def size(self) -> Size:
        return self.compact.shape[1], self.compact.shape[0]

    @property
    def samples(self) -> NDArray[Any]:
        """RGBA as it came: `data`, or the uint16 that it was decoded from."""
        return self.data if self.original is None else self.original

    @property
    def is_srgb8(self) -> bool:
        """Whether `data` is 8-bit colour, which a device may decode for itself."""
        return self.compact.dtype == np.uint8 and not self.is_data

    @cached_property
    def pixels(self) -> Pixels:
        """Linear and premultiplied; or of data, the values."""
        return (
            sealed((as_fractions if self.is_data else decode)(self.data)) if self.data.dtype == np.uint8 else self.data
        )

    def rgba8(self) -> Bytes:
        """A new array: sRGB with straight alpha; or of data, the values times 255."""
        return self.data.copy() if self.data.dtype == np.uint8 else self._encoded(np.uint8)

    def rgba16(self) -> NDArray[np.uint16]:
        """The same in 16 bits."""
        return self._encoded(np.uint16) if self.original is None else self.original.copy()

    def _encoded(self, dtype: type[np.uint8 | np.uint16]) -> NDArray[Any]:
        if self.is_data:
            return np.asarray(np.rint(self.pixels.clip(0, 1) * np.iinfo(dtype).max), dtype)
        return encode(self.pixels, dtype)

    def resized(self, size: Size) -> "Picture":
        """Stretched to `size`, in linear light: a box average where it shrinks, and bilinear where it grows."""
        width, height = size
        limits.require_size("size", width, height)
        if (width, height) == self.size:
            return self
        return self._derived.get(
            ("resized", width, height),
            None,
            lambda: Picture(resample(self.pixels, size), data=self.is_data, metadata=self.metadata),
        )

    def levels(self, *, mipmap: bool, opaque: bool, cutoff: float | None) -> MipChain:
        """What a device samples: level 0 and, with `mipmap`, each half-size level down to 1×1. Cached.

        Levels are linear and premultiplied, top row first. `opaque` ignores alpha and keeps the colour
        under it. With a `cutoff`, every level keeps the share of texels that reach it in level 0.
        """
        if mipmap and cutoff and not opaque:
            plain = self.levels(mipmap=True, opaque=False, cutoff=None)
            return self._derived.get(("cutoff", cutoff), None, lambda: plain.keeping_coverage(cutoff))
        opaque = opaque and not self.is_opaque

        def make() -> MipChain:
            samples = self.samples if opaque else self.data
            if samples.dtype.kind == "f" and not self.is_data:  # premultiplied already
                return MipChain(samples, _made_opaque if opaque else np.asarray, mipmap)
            # Data counts as linear colour with straight alpha.
            convert = partial(_channels, srgb=not self.is_data, opaque=opaque)
            return MipChain(samples, convert, mipmap, premultiplies=not (opaque or self.is_opaque))

        return self._derived.get(("color", mipmap, opaque), None, make)

    def channel_levels(self, *, mipmap: bool, srgb: bool, rescale: tuple[tuple[float, ...], float] | None) -> MipChain:
        """Levels in which each channel is filtered by itself. `srgb` decodes the first three, if they are integers.

        `rescale` is a factor for the first few channels, and then a number to subtract.
        """
        is_premultiplied = self.samples.dtype.kind == "f" and not self.is_data

        def convert(samples: NDArray[Any]) -> Pixels:
            values = straight(samples) if is_premultiplied else _channels(samples, srgb=srgb, opaque=False)
            if rescale is not None:
                values = values * np.array([*rescale[0], 1, 1, 1][:4]) - rescale[1]
            return values.astype(np.float32, copy=False)

        key = "channels", mipmap, srgb, rescale
        return self._derived.get(key, None, lambda: MipChain(self.samples, convert, mipmap))

    @cached_property
    def is_opaque(self) -> bool:
        """Whether alpha is 1 everywhere."""
        return bool((self.data[..., 3] == (255 if self.data.dtype == np.uint8 else 1)).all())


def _channels(samples: NDArray[Any], *, srgb: bool, opaque: bool) -> Pixels:
    """Floats with straight alpha, from samples that have it."""
    if samples.dtype.kind == "f":
        values = samples.copy() if opaque else samples
    elif srgb:
        return decode(samples, opaque=opaque, premultiply=False)
    else:
        values = as_fractions(samples)
    if opaque:
        values[..., 3] = 1
    return values


def _made_opaque(premultiplied: Pixels) -> Pixels:
    pixels = straight(premultiplied).clip(-limits.MAGNITUDE, limits.MAGNITUDE).astype(np.float32, copy=False)
    pixels[..., 3] = 1
    return pixels


def _private_samples(source: Any, is_data: bool) -> tuple[NDArray[Any], Metadata]:
    if isinstance(source, str | os.PathLike) or hasattr(source, "getbands"):
        from ..images.files import from_file, from_pillow  # here, since arrays have no need of Pillow

        return (from_pillow if hasattr(source, "getbands") else from_file)(source, data=is_data)
    if isinstance(source, Picture):
        return source.samples, source.metadata  # read-only, so they need no copy
    metadata = getattr(source, "metadata", None)  # of a frame
    array = source if getattr(source, "dtype", None) == np.bool_ else numbers(source, "picture")
    array = with_third_channel(np.asarray(array)) if is_data else np.asarray(array)
    require_shape(array.shape)
    is_rgb8 = array.dtype == np.uint8 and array.shape[2:] == (3,) and array.strides[1:] == (3, 1)
    rgba = copied(array) if is_rgb8 else as_rgba(array)
    return rgba, metadata if isinstance(metadata, Metadata) else Metadata(bits=bits_of(array.dtype))


def load_together(pictures: Iterable[Picture]) -> None:
    """Make those that are still deferred, on all cores."""
    if pending := {id(picture): picture for picture in pictures if "_pending" in vars(picture)}:
        from passwright_reference.threads import each

        each(Picture._load, list(pending.values()))


def as_picture(source: Any) -> Picture:
    return source if isinstance(source, Picture) else Picture(source)


def as_data(source: Any) -> Picture:
    """A picture of colours gives the numbers that it was made from."""
    if not isinstance(source, Picture):
        return Picture(source, data=True)
    if source.is_data:
        return source
    if "_pending" in vars(source):
        return source._derived.get("data", None, lambda: Picture.deferred(lambda: source, data=True))
    return source._derived.get("data", None, lambda: Picture(source, data=True))


class PictureFile(Value):
    """A picture. With `data = true` it holds values as they are stored, and not colours."""

    file: str
    data: bool = False


#: A field that takes a path, a Pillow image, an array or a `Picture`.
PictureField = Annotated[Picture, PlainValidator(as_picture, json_schema_input_type=str | PictureFile)]
