"""Runs a whole fragment shader on a bare OpenGL context, and on ranges, for comparing the two."""

import moderngl
import numpy as np

from passwright_reference.glsl.intervals import evaluate, needs_quads

VERTEX = "#version 330\nin vec4 corner;\nvoid main() { gl_Position = corner; }"
DTYPES = {"float": "f4", "int": "i4", "bool": "i4", "uint": "u4"}


def open_context():
    context = moderngl.create_context(standalone=True, backend="egl", libgl="libEGL.so.1", libegl="libEGL.so.1")
    context.gc_mode = "auto"
    return context


class Canvas:
    """One linked program. `context` must be current, and free what is dropped."""

    def __init__(self, context, fragment, vertex=VERTEX):
        self.context, self.program = context, context.program(vertex_shader=vertex, fragment_shader=fragment)
        self.corners = context.buffer(np.float32([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]))
        self.array = context.vertex_array(self.program, [(self.corners, "4f", "corner")])

    def draw(self, size, declared, uniforms, textures=()):
        """(height, width, 4), bottom row first, and NaN where discarded. `declared` has the uniforms' variables."""
        for name, values in uniforms.items():
            if name in declared and self.program.get(name, None) is not None:
                member = self.program[name]
                data = np.array(values, np.float64).astype(DTYPES[declared[name].type.scalars[0]]).tobytes()
                member.write(data[: member.array_length * member.element_size])
        self.context.clear_samplers(0, max(1, len(textures)))
        made = [self._upload(unit, texture) for unit, texture in enumerate(textures)]
        color = self.context.renderbuffer(size, dtype="f4")
        target = self.context.framebuffer([color])
        target.use()
        target.clear(*[np.nan] * 4)
        self.context.enable_only(moderngl.NOTHING)  # a shared context may have been left blending
        self.array.render()
        pixels = np.frombuffer(target.read(components=4, dtype="f4"), np.float32).reshape(size[1], size[0], 4)
        del made  # they had to live until now
        return pixels

    def _upload(self, unit, texture):
        height, width, channels = texture.levels[0].shape
        made = self.context.texture((width, height), channels, dtype="f4")
        if len(texture.levels) > 1:
            made.build_mipmaps(0, len(texture.levels) - 1)
        for level, texels in enumerate(texture.levels):
            made.write(np.ascontiguousarray(texels[::-1], np.float32), level=level)
        single = {"linear": moderngl.LINEAR, "nearest": moderngl.NEAREST}
        mipped = {"linear": moderngl.LINEAR_MIPMAP_LINEAR, "nearest": moderngl.NEAREST_MIPMAP_LINEAR}
        made.filter = ((mipped if len(texture.levels) > 1 else single)[texture.minify], single[texture.magnify])
        made.repeat_x, made.repeat_y = (mode == "repeat" for mode in texture.wrap)
        made.use(unit)
        return made


def frame_ranges(program, size, uniforms=None, textures=(), **options):
    """The evaluation of a frame, and its only output's low and high ends, shaped like `Canvas.draw`'s result."""
    step = 2 if needs_quads(program, textures) else 1
    width, height = (side + side % step for side in size)
    y, x = np.mgrid[:height, :width].reshape(2, height // step, step, width // step, step).swapaxes(2, 3).reshape(2, -1)
    where = np.stack([x + 0.5, y + 0.5, np.full(len(x), 0.5), np.ones(len(x))], axis=1)
    result = evaluate(program, {"gl_FragCoord": where}, uniforms, textures, **options)
    ends = np.empty((2, height, width, 4))
    ends[:, y, x] = [*result.low.values(), *result.high.values()]
    return result, *ends[:, : size[1], : size[0]]


def outside(pixels, low, high):
    """A mask of the pixels that have left their ranges. An unknown one can't."""
    return ~(((low <= pixels) & (pixels <= high)) | (np.isneginf(low) & np.isposinf(high))).all(axis=-1)
