"""AVIF. Pillow reduces it to 8 bits, and overlooks a colour space that is named by code points."""

from typing import BinaryIO

from ...core.extras import optional
from .pillow_internals import avif_exif
from .stored import StoredPicture, left_out_of, stored_in, stretched
from .tags import ORIENTATION, exif_tags, metadata_in

BRANDS = (b"ftypavif", b"ftypavis")

_HIGH_DEPTH, _TWELVE_BITS = 0x40, 0x20  # flags of the AV1 configuration
_UNSPECIFIED = 2
_SHOWN_AS_SRGB = (_UNSPECIFIED, 1, 6)  # encoders label sRGB stills with video's transfer functions


def read(file: BinaryIO) -> StoredPicture:
    from PIL import AvifImagePlugin

    image = AvifImagePlugin.AvifImageFile(file)
    exif = avif_exif(image)
    stored = stored_in(image)
    tags = exif_tags(exif) | {ORIENTATION: stored.orientation}
    stored = stored._replace(metadata=metadata_in(tags, xmp=image.info.get("xmp")))

    file.seek(0)
    data = file.read()
    flags = int.from_bytes(_property(data, b"av1C", 3)[2:])
    codecs = flags & _HIGH_DEPTH and optional("imagecodecs", "AVIF of more than 8 bits")
    if codecs and (deep := codecs.avif_decode(data, index=0)).itemsize == 2:
        stored = stored._replace(samples=stretched(deep, 12 if flags & _TWELVE_BITS else 10))
    return stored._replace(cicp=code_points(data) if stored.profile is None else None, left_out=left_out_of(image))


def code_points(data: bytes) -> bytes | None:
    """The colour space that a file names, as PNG's cICP chunk would."""
    if not (codes := _property(data, b"colrnclx", 4)):
        return None
    primaries, transfer = codes[1], codes[3]
    # The decoder has already undone the matrix and the range.
    return bytes([1 if primaries == _UNSPECIFIED else primaries, 13 if transfer in _SHOWN_AS_SRGB else transfer, 0, 1])


def _property(data: bytes, name: bytes, length: int) -> bytes:
    """The start of the first image property of this name, which is the main picture's; or nothing."""
    box = data.find(b"ipco")
    if box < 4:
        return b""
    properties = data[box : box - 4 + int.from_bytes(data[box - 4 : box])]
    return properties.partition(name)[2][:length]
