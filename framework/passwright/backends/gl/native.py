"""The OpenGL calls that moderngl doesn't wrap."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_double, c_int, c_uint, c_void_p
from typing import Any

VERSION = 0x1F02
COLOR, DEPTH = 0x1800, 0x1801
TEXTURE_2D, TEXTURE_2D_ARRAY = 0x0DE1, 0x8C1A
TEXTURE_3D, TEXTURE_CUBE_MAP, FIRST_CUBE_FACE, SEAMLESS_CUBE_MAPS = 0x806F, 0x8513, 0x8515, 0x884F
TEXTURE_WRAPS = 0x2802, 0x2803, 0x8072  # in s, t and r
TEXTURE_MAX_LEVEL, TEXTURE_INTERNAL_FORMAT = 0x813D, 0x1003
REPEAT, CLAMP_TO_EDGE, MIRRORED_REPEAT = 0x2901, 0x812F, 0x8370
RGBA, RGBA32F, FLOAT, SRGB8, SRGB8_ALPHA8 = 0x1908, 0x8814, 0x1406, 0x8C41, 0x8C43
READ_FRAMEBUFFER, COLOR_BUFFER_BIT, DEPTH_BUFFER_BIT, NEAREST = 0x8CA8, 0x4000, 0x100, 0x2600
#: The internal format, format and type of each depth texture but moderngl's own, of 24 bits. A host may have any.
DEPTH_FORMATS = {
    "depth32": (0x8CAC, 0x1902, FLOAT),
    "depth32u": (0x81A7, 0x1902, FLOAT),
    "depth16": (0x81A5, 0x1902, FLOAT),
    "depth24+stencil": (0x88F0, 0x84F9, 0x84FA),
    "depth32+stencil": (0x8CAD, 0x84F9, 0x8DAD),
}
# For glClipControl: the origin, and the range of depth in clip space.
USUAL_CLIPPING, ZERO_TO_ONE_CLIPPING = (0x8CA1, 0x935E), (0x8CA1, 0x935F)
# Depth clamp, and the two clip distances that then take the place of the near and far planes.
OWN_CLIPPING = 0x864F, 0x3000, 0x3001

_FUNCTION = getattr(ctypes, "WINFUNCTYPE") if sys.platform == "win32" else ctypes.CFUNCTYPE  # noqa: B009


def has_clip_control(gl: Any) -> bool:
    return bool(gl.version_code >= 450 or "GL_ARB_clip_control" in gl.extensions)


class Native:
    """One context's functions. `load` gives the address of a function by its name."""

    def __init__(self, load: Callable[[str], int]) -> None:
        def function(name: str, *arguments: Any, returns: Any = None) -> Any:
            return _FUNCTION(returns, *arguments)(load(f"gl{name}"))

        self.get_string = function("GetString", c_uint, returns=c_void_p)
        self.get_integers = function("GetIntegerv", c_uint, c_void_p)
        self.get_level_parameter = function("GetTexLevelParameteriv", c_uint, c_int, c_uint, c_void_p)
        self.is_enabled = function("IsEnabled", c_uint, returns=ctypes.c_ubyte)
        self.flush = function("Flush")
        self.depth_func = function("DepthFunc", c_uint)
        self.depth_range = function("DepthRange", c_double, c_double)
        self.get_doubles = function("GetDoublev", c_uint, c_void_p)
        self.clip_control = function("ClipControl", c_uint, c_uint)
        self.sampler_parameter = function("SamplerParameteri", c_uint, c_uint, c_int)
        self.texture_parameter = function("TexParameteri", c_uint, c_uint, c_int)
        self.texture_image = function("TexImage2D", *[c_int] * 8, c_void_p)
        self.texture_image_3d = function("TexImage3D", *[c_int] * 9, c_void_p)
        self.copy_to_layer = function("CopyTexSubImage3D", *[c_int] * 9)
        self.clear_floats = function("ClearBufferfv", c_uint, c_int, c_void_p)
        self.clear_signed = function("ClearBufferiv", c_uint, c_int, c_void_p)
        self.clear_unsigned = function("ClearBufferuiv", c_uint, c_int, c_void_p)
        self.bind_framebuffer = function("BindFramebuffer", c_uint, c_uint)
        self.get_attachment_parameter = function("GetFramebufferAttachmentParameteriv", *[c_uint] * 3, c_void_p)
        self.color_mask = function("ColorMaski", c_uint, *[ctypes.c_ubyte] * 4)
        self.read_buffer = function("ReadBuffer", c_uint)
        self.blit = function("BlitFramebuffer", *[c_int] * 10)

    def pair(self, name: int) -> tuple[float, float]:
        values = (c_double * 4)()
        self.get_doubles(name, values)
        return values[0], values[1]

    def integer(self, name: int) -> int:
        values = (c_int * 4)()
        self.get_integers(name, values)
        return int(values[0])
