"""A picture as its file holds it, and the steps from there to what a viewer shows."""

import struct
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import PasswrightError
from ...scene.encoding import as_rgba, require_shape
from .profiles import in_srgb

if TYPE_CHECKING:
    from PIL import Image

ORIENTATION = 0x0112  # the tag, in EXIF and in TIFF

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


class Stored(NamedTuple):
    """What a decoder found."""

    samples: NDArray[Any]  # grey, grey and alpha, RGB, RGBA or inks; nobody else may hold it
    profile: bytes | None = None
    orientation: object = None
    inks: bool = False  # whether the four channels are CMYK

    def shown(self, name: str) -> NDArray[Any]:
        """Upright RGBA: integers in sRGB, or floats, which are linear already."""
        samples = self.samples
        ready = samples.shape[2:] == (4,) and samples.dtype in (np.uint8, np.uint16, np.float32)
        rgba = np.require(samples, requirements=["C", "W"]) if ready else as_rgba(samples)
        if rgba.dtype.kind == "u":
            rgba = in_srgb(rgba, self.profile, inks=self.inks, name=name)
        if self.orientation not in _UPRIGHT:
            return rgba
        swap, rows, columns = _UPRIGHT[self.orientation]
        whole = rgba.view(f"V{4 * rgba.itemsize}")  # moving whole pixels is several times as fast
        return np.ascontiguousarray((whole.swapaxes(0, 1) if swap else whole)[::rows, ::columns]).view(rgba.dtype)


def stored_in(image: "Image.Image") -> Stored:
    """What a Pillow image holds. One that was only opened is loaded here, once its size is known to be allowed."""
    require_shape((image.height, image.width))
    image.load()
    profile = None if image.mode == "LAB" else image.info.get("icc_profile")
    return Stored(_samples(image), profile, orientation(image.getexif), image.mode == "CMYK")


def orientation(read_exif: Callable[[], Mapping[int, object]]) -> object:
    """The orientation in the tags that `read_exif` returns. Viewers show a picture whose tags are broken, as we do."""
    try:
        return read_exif().get(ORIENTATION)
    except (SyntaxError, ValueError, OSError, struct.error):
        return None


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
    alpha = np.where(grey == image.info.get("transparency", -1), 0, 65535)
    return np.stack([grey, alpha], axis=-1).astype(np.uint16)
