"""A mesh's textures and other values, as devices take them."""

from typing import Literal, NamedTuple

from ..images.mipmaps import MipChain
from .arrays import DeviceArray
from .material import Wrap

Filter = Literal["mipmap", "linear", "nearest", "pixelated"]
MIPMAPPED = ("mipmap", "pixelated")  # where a texture is magnified, the first is bilinear and the second nearest
WITHOUT_LEVELS = {"mipmap": "linear", "pixelated": "nearest"}  # a line has no area to take a level of detail from


class Sampler(NamedTuple):
    """A mesh's texture as a device needs it. `levels` is the same object for as long as its picture lives."""

    levels: MipChain
    filter: Filter
    wrap: tuple[Wrap, Wrap]
    channel: int = 0  # the one that holds a value of one component

    @property
    def magnifies_nearest(self) -> bool:
        """Whether one texel is read at a level of detail of 0 or less, which with a single level is everywhere."""
        return self.filter in ("nearest", "pixelated")

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two samplers that a device can share."""
        return id(self.levels), self.filter, self.wrap


class MeshValue(NamedTuple):
    """What one mesh gives its fragments for some field: `constant` × its texture + its array. A part may be missing."""

    constant: tuple[float, ...] | None = None  # None counts as 0, so a texture comes with one
    array: DeviceArray | None = None  # interpolated
    sampler: Sampler | None = None  # each channel is filtered by itself: alpha is one more value
    uvs: DeviceArray | None = None  # of the texture; None is (0, 0)
