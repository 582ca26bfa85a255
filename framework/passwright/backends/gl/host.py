"""Borrowing a context from a program that draws in it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl

from .internals import inner
from .native import SEAMLESS_CUBE_MAPS, USUAL_CLIPPING, Native, has_clip_control

_FLAGS = {
    0x0BE2: moderngl.BLEND,
    0x0B71: moderngl.DEPTH_TEST,
    0x0B44: moderngl.CULL_FACE,
    0x8C89: moderngl.RASTERIZER_DISCARD,
    0x8642: moderngl.PROGRAM_POINT_SIZE,
}
# Stencil test, polygon offset, depth clamp, sRGB writes, logic op, alpha to coverage, and the clip distances.
_SWITCHES = (0x0B90, 0x8037, 0x864F, 0x8DB9, 0x0BF2, 0x809E, *range(0x3000, 0x3008))
_BLEND_FACTORS = (0x80C9, 0x80C8, 0x80CB, 0x80CA)
_BLEND_EQUATIONS = (0x8009, 0x883D)
_DEPTH_FUNC, _DEPTH_RANGE, _PROVOKING_VERTEX = 0x0B74, 0x0B70, 0x8E4F
_CLIP_CONTROL = 0x935C, 0x935D  # the origin and the depth mode


@contextmanager
def lent_state(gl: Any, native: Native) -> Iterator[tuple[float, float] | None]:
    """Switch off whatever of the host's state would change our picture, and put it all back afterwards.

    It gives (a, b), where the host stores a window depth z as a + b z; or None if the host draws upside down.
    """
    gl.clear_errors()  # the host's own are not ours to raise
    flags = sum(flag for name, flag in _FLAGS.items() if native.is_enabled(name))
    switches = [name for name in _SWITCHES if native.is_enabled(name)]
    factors, equations = tuple(map(native.integer, _BLEND_FACTORS)), tuple(map(native.integer, _BLEND_EQUATIONS))
    depth_func, provoking = native.integer(_DEPTH_FUNC), native.integer(_PROVOKING_VERTEX)
    framebuffer, faces, wireframe = inner(gl).fbo, (gl.front_face, gl.cull_face), gl.wireframe
    clipping = tuple(map(native.integer, _CLIP_CONTROL)) if has_clip_control(gl) else USUAL_CLIPPING
    if clipping != USUAL_CLIPPING:
        native.clip_control(*USUAL_CLIPPING)
    depth_range = native.pair(_DEPTH_RANGE)
    native.depth_range(0, 1)
    for name in switches:
        gl.disable_direct(name)
    is_seamless = native.is_enabled(SEAMLESS_CUBE_MAPS)  # moderngl starts every context so
    gl.enable_direct(SEAMLESS_CUBE_MAPS)
    gl.wireframe, gl.provoking_vertex = False, moderngl.LAST_VERTEX_CONVENTION
    low, span = depth_range[0], depth_range[1] - depth_range[0]
    stored = (low, span) if clipping[1] == USUAL_CLIPPING[1] else (low - span, 2 * span)
    try:
        yield stored if clipping[0] == USUAL_CLIPPING[0] else None
    finally:
        gl.clear_samplers()
        gl.enable_only(flags)
        for name in switches:
            gl.enable_direct(name)
        if not is_seamless:
            gl.disable_direct(SEAMLESS_CUBE_MAPS)
        gl.blend_func, gl.blend_equation, gl.provoking_vertex = factors, equations, provoking
        (gl.front_face, gl.cull_face), gl.wireframe = faces, wireframe
        native.depth_func(depth_func)
        native.depth_range(*depth_range)
        if clipping != USUAL_CLIPPING:
            native.clip_control(*clipping)
        framebuffer.use()
        gl.fbo = None
