"""A picture as its file holds it, and the steps from there to what a viewer shows."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core import limits
from ...core.errors import PasswrightError
from ..encoding import as_rgba, bits_of, require_shape
from ..metadata import PLAIN, Metadata
from . import cicp
from .cicp import Primaries
from .pillow_internals import later_picture_types, tag_bytes
from .pillow_limit import allowing
from .profiles import in_srgb
from .tags import ORIENTATION, dpi_of, metadata_in, pixels_per_metre, readable

if TYPE_CHECKING:
    from PIL import Image, TiffImagePlugin

XMP, _IPTC = 700, 33723  # TIFF's tags for them
_PHOTOSHOP_IPTC = 0x0404  # among the resources of a JPEG

_HUGE = 0.99 * limits.MAGNITUDE
LATER_FRAMES = "every frame but the first"

# For each orientation: whether to swap the axes, and then the direction of the rows and of the columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class UprightPicture(NamedTuple):
    rgba: NDArray[Any]  # integers in sRGB, or floats, which are linear
    metadata: Metadata


class StoredPicture(NamedTuple):
    """What a decoder found."""

    samples: NDArray[Any]  # grey, RGB or inks, with or without alpha; nobody else may hold it
    profile: bytes | None = None
    orientation: object = None
    inks: bool = False  # whether the first four channels are CMYK
    cicp: bytes | None = None  # the code points of a colour space, which outrank the profile
    metadata: Metadata = PLAIN
    left_out: tuple[str, ...] = ()  # what else the file holds
    primaries: Primaries | None = None  # of floats, if not sRGB's
    unapplied: tuple[str, ...] = ()  # the chunks that give it another colour space than it is read in

    def shown(self, name: str, *, data: bool = False) -> UprightPicture:
        if data:
            return self._replace(profile=None, cicp=None, primaries=None, unapplied=()).shown(name)
        if self.left_out:
            logging.getLogger("passwright").warning("%r: not read: %s", name, ", ".join(self.left_out))
        if self.unapplied:
            note = "%r: read as sRGB, in spite of its %s"
            logging.getLogger("passwright").warning(note, name, " and ".join(self.unapplied))
        samples = self.samples[..., :4] if self.inks else self.samples
        ready = samples.shape[2:] == (4,) and samples.dtype in (np.uint8, np.uint16, np.float32)
        rgba = np.require(samples, requirements=["C", "W"]) if ready else as_rgba(samples)
        if self.cicp is not None and cicp.is_known(self.cicp, name):
            rgba = cicp.converted(rgba, self.cicp)
        elif rgba.dtype.kind == "u":
            rgba = in_srgb(rgba, self.profile, inks=self.inks, name=name)
        elif self.primaries:  # colours outside sRGB are kept, as negative values
            rgba[..., :3] = (rgba[..., :3] @ cicp.to_srgb(self.primaries).T.astype(np.float32)).clip(-_HUGE, _HUGE)
        channels = np.atleast_3d(self.samples).shape[2] - self.inks
        if self.inks and channels == 4:
            rgba[..., 3] = self.samples[..., 4]
        bits = bits_of(samples.dtype if samples.dtype == np.bool_ else rgba.dtype)
        return UprightPicture(_upright(rgba, self.orientation), replace(self.metadata, bits=bits, channels=channels))


def _upright(rgba: NDArray[Any], orientation: object) -> NDArray[Any]:
    if orientation not in _UPRIGHT:
        return rgba
    swap, rows, columns = _UPRIGHT[orientation]
    whole = rgba.view(f"V{4 * rgba.itemsize}")  # moving whole pixels is several times as fast
    return np.ascontiguousarray((whole.swapaxes(0, 1) if swap else whole)[::rows, ::columns]).view(rgba.dtype)


def stored_in(image: "Image.Image") -> StoredPicture:
    """What a Pillow image holds. One that was only opened is loaded here, once its size is known to be allowed."""
    require_shape((image.height, image.width))
    # Pillow turns a TIFF upright as it loads it, and then forgets that it was turned.
    of_tiff = tiff_metadata(image.tag_v2) if hasattr(image, "tag_v2") else None
    with allowing(image.width * image.height):
        image.load()
    tags = readable(image.getexif)
    profile = None if image.mode == "LAB" else image.info.get("icc_profile")
    metadata = of_tiff or _metadata(image, tags)
    return StoredPicture(_samples(image), profile, tags.get(ORIENTATION), image.mode == "CMYK", metadata=metadata)


def left_out_of(image: "Image.Image") -> tuple[str, ...]:
    """What follows the first picture of a file. Damage there doesn't spoil the first."""
    with suppress(Exception):
        if getattr(image, "is_animated", False):
            return (LATER_FRAMES,)
        # A JPEG may hold the other views of a stereo pair or a panorama. Previews and gain maps have other types.
        if any(kind.startswith("Multi-Frame") for kind in later_picture_types(image)):
            return ("every view but the first",)
    return ()


def tiff_metadata(tags: "TiffImagePlugin.ImageFileDirectory_v2") -> Metadata:
    # The bytes as they are, since writers give these two blocks any of several types, which Pillow would decode.
    return metadata_in(readable(lambda: tags), xmp=tag_bytes(tags, XMP), iptc=tag_bytes(tags, _IPTC))


def _metadata(image: "Image.Image", tags: dict[int, Any]) -> Metadata:
    info = image.info
    dpi = info.get("dpi")
    if image.format in ("JPEG", "MPO") and info.get("jfif_unit") not in (1, 2):
        dpi = None  # Pillow's is then from the tags, or made up
    elif dpi and image.format in ("PNG", "BMP"):
        dpi = dpi_of(pixels_per_metre(dpi))
    iptc = info.get("photoshop", {}).get(_PHOTOSHOP_IPTC, b"")
    return metadata_in(tags, xmp=info.get("xmp"), iptc=iptc, text=info, dpi=dpi)


def stretched(samples: NDArray[Any], bits: int) -> NDArray[Any]:
    """Samples of a depth such as 12 bits, over the whole range of their type."""
    top = np.iinfo(samples.dtype).max
    return samples if top == 2**bits - 1 else (samples * (top / (2**bits - 1)) + 0.5).astype(samples.dtype)


def unpremultiply(samples: NDArray[Any]) -> None:
    """Divide integer colours by their alpha, which is the last channel."""
    top, alpha = np.iinfo(samples.dtype).max, np.maximum(samples[..., -1], 1)
    for channel in range(samples.shape[2] - 1):
        samples[..., channel] = np.minimum(samples[..., channel] / alpha * top + 0.5, top)


def _samples(image: "Image.Image") -> NDArray[Any]:
    if image.mode in ("RGB", "RGBX") and "transparency" not in image.info:
        rgba = np.frombuffer(bytearray(image.tobytes("raw", "RGBX")), np.uint8).reshape(image.height, image.width, 4)
        rgba[..., 3] = 255
        return rgba
    if image.mode in ("RGBA", "CMYK", "F"):
        return np.array(image)
    if not image.mode.startswith("I"):
        return np.array((image.convert("LA") if image.mode == "La" else image).convert("RGBA"))
    # Pillow's own conversion clips 16-bit grey to white.
    grey = np.asarray(image)
    if grey.min() < 0 or grey.max() > 65535:
        raise PasswrightError("its 32-bit integers have no known white; convert them to 16 bits or to floats")
    if "transparency" not in image.info:
        return grey.astype(np.uint16)
    alpha = np.where(grey == image.info["transparency"], 0, 65535)
    return np.stack([grey, alpha], axis=-1).astype(np.uint16)
