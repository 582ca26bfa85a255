"""Pictures as references read them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import PasswrightError
from ..core.types import Floats, Ints, Size
from ..scene.camera import View
from ..scene.picture import Picture
from ..scene.stacks import TextureStack
from .bands import Bands
from .outputs import OUTPUTS, is_output
from .stack_sampling import LookupErrors, StackSampler

DEFAULT_FPS = 30.0
_LAST_FRAME = 2**31 - 1
#: The camera of an image that no draw made.
NO_VIEW = View(np.eye(4), np.eye(4), 1.0, -1.0, False)


class Layer(NamedTuple):
    """Each pixel's nth nearest fragment. With several samples: their mean colour and least depth."""

    pixels: Floats  # (height, width, 4), premultiplied, clear where there is none
    depth: Floats  # (height, width), 1 where there is none


def frame_number(time: float, frame_rate: float) -> int:
    """Counted from time 0, and kept within a GLSL int."""
    number = time * frame_rate
    return round(number if abs(number) < _LAST_FRAME else math.copysign(_LAST_FRAME, number))


def frame_uniforms(time: float, frame_rate: float, view: View, size: Size) -> dict[str, Any]:
    """What common.glsl declares. Matrices are given as rows."""
    return {
        "pw_time": time,
        "pw_frame": frame_number(time, frame_rate),
        "pw_frame_rate": frame_rate,
        "pw_size": size,
        "pw_depth_range": (view.near, view.far, view.perspective),
        "pw_view_matrix": view.view,
        "pw_projection_matrix": view.projection,
    }


@dataclass(eq=False, slots=True)
class PassInputs:
    """What a pass can read beside its own input."""

    time: float = 0.0
    named: Mapping[str, Floats] = field(default_factory=dict)
    resources: Mapping[str, Any] = field(default_factory=dict)  # what its `reads()` asked for
    view: View | None = None
    views: Mapping[str, View] = field(default_factory=dict)  # of the named images that come from a draw
    frame_rate: float = DEFAULT_FPS


class Image:
    """A read-only picture. Each method mirrors a GLSL call, takes (..., 2) coordinates and returns a new array.

    Like UVs, pixel coordinates start at the bottom left.
    """

    def __init__(self, pixels: Floats | Bands, inputs: PassInputs | None = None) -> None:
        self._source = pixels
        self.inputs = inputs or PassInputs()
        #: The camera: the pass's own, or for an image that was `read`, that of the draw which made it.
        self.view = self.inputs.view or NO_VIEW
        self.nearest = False  # whether it is sampled by the nearest pixel

    @property
    def pixels(self) -> Floats:
        """(height, width, 4), top row first."""
        pixels = (self._source.pixels() if isinstance(self._source, Bands) else self._source).view()
        pixels.flags.writeable = False
        return pixels

    @property
    def bands(self) -> Bands:
        """The same picture, for a `render_cpu` that has no need of all its floats at once."""
        return self._source if isinstance(self._source, Bands) else Bands.of(self.pixels)

    @property
    def size(self) -> Size:
        """`textureSize(image, 0)`."""
        if isinstance(self._source, Bands):
            return self._source.size
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def sample_size(self) -> Size:
        """The size of the distances, normals and ids that the pass reads."""
        read = (self.inputs.resources[name] for name in OUTPUTS if name in self.inputs.resources)
        height, width = min((values.shape[:2] for values in read), default=self.size[::-1])
        return width, height

    @property
    def time(self) -> float:
        """`pw_time`, in seconds."""
        return self.inputs.time

    @property
    def frame(self) -> int:
        """`pw_frame`."""
        return frame_number(self.inputs.time, self.inputs.frame_rate)

    @property
    def frame_rate(self) -> float:
        """`pw_frame_rate`."""
        return self.inputs.frame_rate

    def sample(self, uv: ArrayLike) -> Floats:
        """`texture(image, uv)`: clamped, and bilinear unless it is a draw's output."""
        if self.nearest:
            return _nearest(self.pixels, uv)
        from passwright_reference.pictures import sample_picture

        return sample_picture(self.pixels, np.asarray(uv))

    def fetch(self, pixel: ArrayLike) -> Floats:
        """`texelFetch(image, pixel, 0)`, clamped."""
        return _fetch(self.pixels, np.asarray(pixel))

    @property
    def fetched(self) -> Floats | None:
        """The array that `fetch` reads, for a compiled reference. None if the checker gives each read its own value."""
        return self.pixels

    @overload
    def read(self, source: TextureStack) -> StackSampler: ...
    @overload
    def read(self, source: Picture | str) -> "Image": ...
    def read(self, source: Picture | str | TextureStack) -> "Image | StackSampler":
        """The image, 3D texture or cube map that a texture parameter stands for."""
        if isinstance(source, TextureStack):
            return StackSampler(source, self._lookup_errors())
        image = self._named(source)
        image.view = self.inputs.views.get(source, NO_VIEW) if isinstance(source, str) else NO_VIEW
        image.nearest = is_output(source)
        return image

    def _lookup_errors(self) -> LookupErrors:
        return LookupErrors()

    def _named(self, source: Picture | str) -> "Image":
        return Image(self.inputs.named[source] if isinstance(source, str) else source.pixels, self.inputs)

    def depth(self, uv: ArrayLike) -> Floats:
        """`pw_depth(uv)`: the nearest fragment's depth, from 0 to 1, and 1 where there is none. Not filtered."""
        return _nearest(self._resource("depth", "pw_depth"), uv)

    def distance(self, uv: ArrayLike) -> Floats:
        """`pw_distance(uv)`: in world units along the view direction, and the far plane's where there is none."""
        assert self.inputs.view is not None
        if "distance" not in self.inputs.resources:
            return self.inputs.view.distance(self.depth(uv))
        return np.minimum(_nearest(self.inputs.resources["distance"], uv)[..., 0], self.inputs.view.far)

    def normal(self, uv: ArrayLike) -> Floats:
        """`pw_normal(uv)`: unit, in world space, and zero where there is none."""
        return self.output("normal", uv)

    def id(self, uv: ArrayLike) -> Ints:
        """`pw_id(uv)`: the index in the scene's meshes, or −1."""
        return self.output("id", uv)

    def output(self, name: str, uv: ArrayLike) -> NDArray[Any]:
        """Any output that `reads()` asked for."""
        return output_values(name, _nearest(self._resource(name, OUTPUTS[name].reader or "its reader"), uv))

    @property
    def layer_count(self) -> int:
        """`pw_layer_count`."""
        return len(self._resource("layers", "pw_layer"))

    def layer(self, index: int, uv: ArrayLike) -> Floats:
        """`pw_layer(index, uv)`: premultiplied, nearest first, clear past the last. Not filtered."""
        if not 0 <= index < self.layer_count:
            return np.zeros((*np.shape(uv)[:-1], 4), self.pixels.dtype)
        return _nearest(self._resource("layers", "pw_layer")[index].pixels, uv)

    def layer_depth(self, index: int, uv: ArrayLike) -> Floats:
        """`pw_layer_depth(index, uv)`: 1 where the layer is empty."""
        if not 0 <= index < self.layer_count:
            return np.ones(np.shape(uv)[:-1], self.pixels.dtype)
        return _nearest(self._resource("layers", "pw_layer")[index].depth, uv)

    def _resource(self, name: str, reader: str) -> Any:
        if name not in self.inputs.resources:
            verb = "were" if name.endswith("s") else "was"
            raise PasswrightError(f"{name} {verb} not asked for: call {reader} in the GLSL, or override reads()")
        return self.inputs.resources[name]


class Sampled(NamedTuple):
    """Another way for GLSL to sample an image than bilinear, clamped, linear and premultiplied."""

    image: Image
    repeat: bool | Literal["mirror"] = False
    mipmap: bool = False
    srgb: bool = False  # its texels are sRGB with straight alpha, and are filtered so
    nearest: bool = False


def output_values(name: str, pixels: Floats) -> NDArray[Any]:
    """From (..., 4) pixels of an output's image to (...) or (..., components)."""
    output = OUTPUTS[name]
    values = np.where(pixels[..., 3:] > 0.5, pixels[..., : output.components], np.float32(output.empty))
    values = np.rint(values).astype(np.int32) if output.whole else values
    return values[..., 0] if output.components == 1 else values


def pixel_centres(size: Size, rows: slice = slice(None), dtype: type = np.float32) -> Floats:
    """The UV of each pixel in `rows`, as (rows, width, 2), top row first."""
    width, height = size
    v = (height - 0.5 - np.arange(height)[rows]) / height
    uv: Floats = np.empty((len(v), width, 2), dtype)
    uv[..., 0], uv[..., 1] = (np.arange(width) + 0.5) / width, v[:, None]
    return uv


def _fetch(array: Floats, pixel: Floats) -> Floats:
    height, width = array.shape[:2]
    x = np.clip(pixel[..., 0].astype(np.intp), 0, width - 1)
    y = np.clip(pixel[..., 1].astype(np.intp), 0, height - 1)
    fetched: Floats = array.reshape(-1, *array.shape[2:]).take((height - 1 - y) * width + x, axis=0)
    return fetched


def _nearest(array: Floats, uv: ArrayLike) -> Floats:
    return _fetch(array, np.asarray(uv) * np.array(array.shape[1::-1], array.dtype))
