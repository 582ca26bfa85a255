"""Render targets and buffers that are used again instead of allocated again."""

import ctypes
from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any

import moderngl

from ..errors import PasswrightError
from ..types import Size
from . import native
from .context import Context

IDLE_RENDERS = 3  # after which a spare target is freed
MAX_FRAMEBUFFERS = 256


class Lease:
    """A pooled target that goes back when this is dropped, on whatever thread that happens."""

    def __init__(self, texture: moderngl.Texture, returns: deque[moderngl.Texture]) -> None:
        self.texture, self._returns = texture, returns

    def __del__(self) -> None:
        self._returns.append(self.texture)


class Pool:
    """Each pooled object carries its shape in `extra`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._spare: dict[Hashable, list[tuple[Any, int]]] = {}
        self._framebuffers: dict[Hashable, moderngl.Framebuffer] = {}
        self._returns: deque[moderngl.Texture] = deque()
        self._renders = 0

    def texture(self, size: Size, components: int = 4, dtype: str = "f4") -> moderngl.Texture:
        """With undefined contents. The dtype "depth" makes a depth buffer."""
        self._collect()
        shape = size, components, dtype
        if spare := self._spare.get(shape):
            return spare.pop()[0]  # type: ignore[no-any-return]
        self.require_size(size)
        gl = self._context.gl
        texture: moderngl.Texture
        texture = gl.depth_texture(size) if dtype == "depth" else gl.texture(size, components, dtype=dtype)
        self._context.check()
        texture.repeat_x = texture.repeat_y = False
        texture.extra = shape
        return texture

    def buffer(self, size: int) -> moderngl.Buffer:
        if spare := self._spare.get(size):
            return spare.pop()[0]  # type: ignore[no-any-return]
        buffer: moderngl.Buffer = self._context.gl.buffer(reserve=size, dynamic=True)
        self._context.check()
        buffer.extra = size
        return buffer

    def give_back(self, item: moderngl.Texture | moderngl.Buffer) -> None:
        self._spare.setdefault(item.extra, []).append((item, self._renders))

    def lease(self, texture: moderngl.Texture) -> Lease:
        return Lease(texture, self._returns)

    def _collect(self) -> None:
        while self._returns:
            self.give_back(self._returns.popleft())

    def require_size(self, size: Size) -> None:
        if max(size) > self._context.max_side:
            limit = f"{self._context.description} takes at most {self._context.max_side:,} pixels a side"
            raise PasswrightError(f"{size[0]}×{size[1]} is too large: {limit}; the 'cpu' device takes more")

    def framebuffer(
        self, colors: Sequence[moderngl.Texture], depth: moderngl.Texture | None = None, size: Size | None = None
    ) -> moderngl.Framebuffer:
        """`size` is for one with no textures, whose shader writes to images or buffers."""
        # A framebuffer keeps its textures alive, and so their ids.
        key = (id(depth), *map(id, colors)) if colors or depth else size
        if key not in self._framebuffers:
            gl = self._context.gl
            self._framebuffers[key] = gl.framebuffer(colors, depth) if colors or depth else gl.empty_framebuffer(size)
        return self._framebuffers[key]

    def clear(self, texture: moderngl.Texture, value: float | Sequence[float]) -> None:
        """moderngl's own would write float bits to an integer target."""
        calls = self._context.native
        values = (value,) * 4 if isinstance(value, int | float) else value
        if texture.depth:
            framebuffer = self.framebuffer((), texture)
            framebuffer.depth_mask = True
            framebuffer.use()
            calls.clear_floats(native.DEPTH, 0, (ctypes.c_float * 4)(*values))
            return
        self.framebuffer((texture,)).use()
        integers = {"u": (calls.clear_unsigned, ctypes.c_uint), "i": (calls.clear_signed, ctypes.c_int)}
        call, kind = integers.get(texture.dtype[0], (calls.clear_floats, ctypes.c_float))
        call(native.COLOR, 0, (kind * 4)(*values))

    def copy_depth(self, source: moderngl.Texture, into: moderngl.Texture) -> None:
        read, write = self.framebuffer((), source), self.framebuffer((), into)
        write.depth_mask = True
        write.use()
        self._context.native.bind_framebuffer(native.READ_FRAMEBUFFER, read.glo)
        self._context.native.blit(0, 0, *source.size, 0, 0, *source.size, native.DEPTH_BUFFER_BIT, native.NEAREST)

    def age(self) -> None:
        """Call after each render: it frees what recent ones didn't use."""
        self._collect()
        self._renders += 1
        oldest = self._renders - IDLE_RENDERS
        stale = [shape for shape, spare in self._spare.items() if not spare or spare[0][1] < oldest]
        freed = len(self._framebuffers) > MAX_FRAMEBUFFERS
        for shape in stale:
            freed = freed or bool(self._spare[shape])
            if recent := [entry for entry in self._spare.pop(shape) if entry[1] >= oldest]:
                self._spare[shape] = recent
        if freed:
            self._framebuffers.clear()

    def forget(self) -> None:
        self._returns.clear()
        self._spare.clear()
        self._framebuffers.clear()
