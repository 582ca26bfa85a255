"""3D textures and cube maps on the GPU."""

from typing import Any

import moderngl
import numpy as np

from passwright_reference.glsl.textures import Texture

from ...core.errors import PasswrightError
from ...scene.material import Wrap
from ...scene.sampler import Filter
from . import internals, native
from .context import Context
from .programs import SampledTexture

_WRAPS = {"repeat": native.REPEAT, "clamp": native.CLAMP_TO_EDGE, "mirror": native.MIRRORED_REPEAT}
_FILTERS = {
    "mipmap": (moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR),
    "linear": (moderngl.LINEAR, moderngl.LINEAR),
    "nearest": (moderngl.NEAREST, moderngl.NEAREST),
    "pixelated": (moderngl.LINEAR_MIPMAP_LINEAR, moderngl.NEAREST),
}


def make_sampler(context: Context, kind: Filter, wraps: tuple[Wrap, Wrap]) -> moderngl.Sampler:
    """For a texture of any dimension. Slices wrap as rows do."""
    made: moderngl.Sampler = context.gl.sampler(filter=_FILTERS[kind], compare_func="")
    for axis, wrap in zip(native.TEXTURE_WRAPS, (*wraps, wraps[1]), strict=True):
        context.native.sampler_parameter(internals.sampler_name(made), axis, _WRAPS[wrap])
    return made


def upload_stack(context: Context, texture: Texture) -> SampledTexture:
    """With the mip levels that it comes with. No texture unit that a program reads is disturbed."""
    gl, calls, is_cube = context.gl, context.native, texture.dimension == "Cube"
    size = texture.levels[0].shape[2::-1][: 2 if is_cube else 3]
    limit = gl.info["GL_MAX_CUBE_MAP_TEXTURE_SIZE" if is_cube else "GL_MAX_3D_TEXTURE_SIZE"]
    if max(size) > limit:
        raise PasswrightError(f"a texture of {'×'.join(map(str, size))} is past this driver's limit of {limit:,}")
    made: Any = (gl.texture_cube if is_cube else gl.texture3d)(size, 4, dtype="f4")
    made.use(gl.default_texture_unit)
    target, form = native.TEXTURE_CUBE_MAP if is_cube else native.TEXTURE_3D, (0, native.RGBA, native.FLOAT)
    for number, level in enumerate(texture.levels):
        texels = np.ascontiguousarray(level[:, ::-1], np.float32)
        depth, height, width, _ = texels.shape
        if is_cube:
            for face, pixels in enumerate(texels, native.FIRST_CUBE_FACE):
                calls.texture_image(face, number, native.RGBA32F, width, height, *form, pixels.ctypes.data)
        else:
            calls.texture_image_3d(target, number, native.RGBA32F, width, height, depth, *form, texels.ctypes.data)
    calls.texture_parameter(target, native.TEXTURE_MAX_LEVEL, len(texture.levels) - 1)
    context.check()
    kind: Filter = "mipmap" if len(texture.levels) > 1 else texture.minify
    return SampledTexture(made, make_sampler(context, kind, texture.wrap))
