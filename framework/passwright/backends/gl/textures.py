"""Pictures on the GPU, uploaded once."""

import ctypes
from functools import cached_property
from typing import Any

import moderngl
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.caches import IdentityCache
from ...core.errors import PasswrightError
from ...core.types import Size
from ...images.mipmaps import MipChain
from ...scene.material import Wrap
from ...scene.picture import Picture
from ...scene.sampler import Filter, Sampler
from ...scene.stacks import TextureStack
from . import internals, native
from .context import Context
from .pool import Lease, Pool
from .programs import SampledTexture
from .screen import FullScreen
from .stacks import make_sampler, upload_stack

# llvmpipe compiles a program again for a texture whose sides are powers of two, so a stand-in's are not.
STAND_IN = 3, 3


class Textures:
    """All are float32, linear and premultiplied, with their bottom row first."""

    def __init__(self, context: Context, pool: Pool, screen: FullScreen) -> None:
        self._context, self._pool, self._screen = context, pool, screen
        self.cache = IdentityCache()
        self._samplers: dict[object, moderngl.Sampler] = {}

    @cached_property
    def clear(self) -> moderngl.Texture:
        """What an optional texture holds when it isn't given."""
        return self._context.gl.texture((1, 1), 4, bytes(16), dtype="f4")  # type: ignore[no-any-return]

    @cached_property
    def white(self) -> SampledTexture:
        texture = self._context.gl.texture(STAND_IN, 4, np.ones((*STAND_IN, 4), np.float32), dtype="f4")
        return SampledTexture(texture, self.sampler("nearest", ("clamp", "clamp")))

    @cached_property
    def no_depth(self) -> moderngl.Texture:
        """To bind where a program has a depth buffer's sampler, and won't read it."""
        return self._pool.texture(STAND_IN, dtype="depth32")

    def picture(self, picture: Picture) -> moderngl.Texture:
        return self.leased(picture).texture

    def leased(self, picture: Picture) -> Lease:
        """Its texture stays as it is for as long as this is held, even if the picture isn't."""
        return self.cache.get((picture,), None, lambda: self._upload_picture(picture))

    def stack(self, stack: TextureStack) -> SampledTexture:
        return self.cache.get((stack,), None, lambda: upload_stack(self._context, stack.texture))

    def table(self, array: ArrayLike) -> moderngl.Texture:
        """Any numbers, in a pooled target and with their rows as given."""
        values = np.ascontiguousarray(np.atleast_3d(np.atleast_2d(array)), np.float32)
        texture = self._pool.texture((values.shape[1], values.shape[0]), values.shape[2])
        texture.write(values)
        return texture

    def constant(self, array: NDArray[Any]) -> moderngl.Texture:
        return self.cache.get((array,), "table", lambda: self._pool.lease(self.table(array))).texture

    def sampled(self, sampler: Sampler) -> SampledTexture:
        """A mesh's texture, with the mip levels that it comes with."""
        texture = self.cache.get((sampler.levels,), None, lambda: self._upload_levels(sampler.levels))
        return SampledTexture(texture, self.sampler(sampler.filter, sampler.wrap))

    def sampler(self, kind: Filter, wraps: tuple[Wrap, Wrap]) -> moderngl.Sampler:
        key = kind, wraps
        if key not in self._samplers:
            self._samplers[key] = make_sampler(self._context, kind, wraps)
        return self._samplers[key]

    def imported(self, texture: moderngl.Texture, size: Size, *, data: bool = False) -> moderngl.Texture | None:
        """A caller's texture in a pooled target of our own form, or None if it has that form already."""
        if not isinstance(texture, moderngl.Texture) or texture.samples or texture.dtype[0] in "iu":
            raise PasswrightError("an input must be a 2D moderngl.Texture, with no integer dtype and no multisampling")
        if not internals.belongs_to(texture, self._context.gl):
            raise PasswrightError("an input texture must be alive, and belong to this renderer's context")
        if (texture.size, texture.components, texture.dtype) == (size, 4, "f4"):
            return None
        texture.use(0)
        stored = ctypes.c_int()
        self._context.native.get_level_parameter(
            native.TEXTURE_2D, 0, native.TEXTURE_INTERNAL_FORMAT, ctypes.byref(stored)
        )
        straight = texture.dtype == "f1" and not data  # data stays as it is stored
        encoded = straight and stored.value not in (native.SRGB8, native.SRGB8_ALPHA8)
        defines = ("STRAIGHT", straight), ("ENCODED", encoded), ("GREY", texture.components == 1), ("FLIP", False)
        linear = self._screen.convert("decode", self._pool.texture(texture.size), defines, image=texture)
        if texture.size == size:
            return linear
        stretched = self._screen.convert("stretch", self._pool.texture(size), image=linear, size=size)
        self._pool.give_back(linear)
        return stretched

    def _upload_picture(self, picture: Picture) -> Lease:
        # Eight bits travel in a quarter of the time, and the GPU decodes and flips faster than numpy.
        encoded = picture.is_srgb8
        raw = self._pool.texture(picture.size, dtype="f1" if encoded else "f4")
        raw.write(picture.data if encoded else picture.pixels)
        defines = ("STRAIGHT", encoded), ("ENCODED", encoded), ("GREY", False), ("FLIP", True)
        texture = self._screen.convert("decode", self._pool.texture(picture.size), defines, image=raw)
        self._pool.give_back(raw)
        return self._pool.lease(texture)

    def _upload_levels(self, chain: MipChain) -> moderngl.Texture:
        size = chain.sizes[0]
        self._pool.require_size(size)
        levels = [np.empty((height, width, 4), np.float32) for width, height in chain.sizes]
        chain.write(levels[0][::-1], [level[::-1] for level in levels[1:]])
        texture: moderngl.Texture = self._context.gl.texture(size, 4, dtype="f4")
        texture.use(0)
        calls = self._context.native
        # Level 0 goes last. Mesa makes room for the others only once it sees one, and would then hold it twice.
        for number in *range(1, len(levels)), 0:
            level = levels[number]
            form = native.RGBA32F, level.shape[1], level.shape[0], 0, native.RGBA, native.FLOAT
            calls.texture_image(native.TEXTURE_2D, number, *form, level.ctypes.data)
        calls.texture_parameter(native.TEXTURE_2D, native.TEXTURE_MAX_LEVEL, len(levels) - 1)
        self._context.check()
        return texture
