"""Animated WebP, GIF and PNG."""

import io
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..errors import PasswrightError
from ..types import Bytes
from .atomic import replacing
from .pictures import png
from .pictures.writing import Showable, on_white, require_quality, require_writable, webp_options

if TYPE_CHECKING:
    from PIL import Image

SUFFIXES = (".webp", ".gif", ".png", ".apng")

_WEBP_ALPHA = 0x10  # among the flags of the VP8X chunk
_GIF_CLEAR = 255  # the palette entry of transparent pixels
_GIF_SHORTEST = 2  # hundredths of a second: browsers show a shorter frame for ten


def write_animation(
    path: str | os.PathLike[str], frames: Iterable[Showable], fps: float, quality: int | None = None
) -> None:
    """Save frames as a looping animation, atomically. `quality`, 1 to 100, makes WebP lossy."""
    suffix = require_writable(path, SUFFIXES)
    require_quality(quality)
    if not 0.01 <= fps <= 1000:
        raise PasswrightError(f"fps is from 0.01 to 1000, not {fps!r}", ("fps",))
    with replacing(path) as file:
        if suffix == ".gif":
            file.write(_gif(_of_one_size(frames), fps))
        elif suffix == ".webp":
            file.write(_webp(_of_one_size(frames), fps, quality))
        else:
            png.write_animated(file, _of_one_size(frames), fps)


def _of_one_size(frames: Iterable[Showable]) -> Iterator[Bytes]:
    shape = None
    for number, frame in enumerate(frames):
        rgba = np.ascontiguousarray(frame.rgba8())
        shape = shape or rgba.shape
        if rgba.shape != shape:
            sizes = f"{rgba.shape[1]}×{rgba.shape[0]}, and the first is {shape[1]}×{shape[0]}"
            raise PasswrightError(f"an animation has one size, but frame {number} is {sizes}")
        yield rgba
    if shape is None:
        raise PasswrightError("an animation needs at least one frame")


def _webp(frames: Iterable[Bytes], fps: float, quality: int | None) -> bytes:
    from PIL import Image

    images, has_alpha = [], False
    for rgba in frames:
        has_alpha = has_alpha or bool(rgba[..., 3].min() < 255)
        options = webp_options(rgba, quality)
        images.append(Image.fromarray(rgba))
    # Rounding the start times, not the lengths, keeps a long animation from drifting.
    starts = np.rint(np.arange(len(images) + 1) * 1000 / fps).astype(int)
    encoded = bytearray(_joined(images, format="WEBP", duration=np.diff(starts).tolist(), **options))
    # libwebp crops each frame to what shows. If all that is opaque, it forgets that the rest is clear.
    if has_alpha and encoded[12:16] == b"VP8X":
        encoded[20] |= _WEBP_ALPHA
    return bytes(encoded)


def _gif(frames: Iterable[Bytes], fps: float) -> bytes:
    images: list[Image.Image] = []
    starts: list[int] = []
    for number, rgba in enumerate(frames):
        start, end = round(number * 100 / fps), round((number + 1) * 100 / fps)
        if not starts or start - starts[-1] >= _GIF_SHORTEST:  # else leave it out, to keep the speed
            images.append(_paletted(rgba))
            starts.append(start)
    lengths = np.maximum(np.diff([*starts, end]), _GIF_SHORTEST) * 10
    # A transparent pixel shows the frame before it, unless that frame is wiped first.
    wipe = {"disposal": 2} if any("transparency" in image.info for image in images) else {}
    return _joined(images, format="GIF", duration=lengths.tolist(), optimize=False, **wipe)


def _paletted(rgba: Bytes) -> "Image.Image":
    from PIL import Image

    color = Image.fromarray(on_white(rgba)).convert("RGB")
    # The palette comes from a thinned copy, which is much faster; only mapping to a given palette dithers.
    thinning = max(1, round((color.width * color.height / 2**15) ** 0.5))
    thinned = color.resize((-(-color.width // thinning), -(-color.height // thinning)), Image.Resampling.NEAREST)
    image = color.quantize(palette=thinned.quantize(_GIF_CLEAR))
    clear = rgba[..., 3] == 0
    if clear.any():
        image.putpalette([*(image.getpalette() or []), *[0] * 768][:768])
        image.paste(_GIF_CLEAR, mask=Image.fromarray(clear))
        image.info["transparency"] = _GIF_CLEAR
    return image


def _joined(images: list["Image.Image"], duration: list[int], format: str, **options: object) -> bytes:
    encoded = io.BytesIO()
    lengths = duration if len(duration) > 1 else duration[0]
    images[0].save(encoded, format, save_all=True, append_images=images[1:], loop=0, duration=lengths, **options)
    return encoded.getvalue()
