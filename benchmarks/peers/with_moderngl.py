"""Bare ModernGL programs, with no framework and no colour management: the floor for the gl device."""

import math
import sys

import moderngl
import numpy as np

import passwright as pw

from ..rows import Work
from ..scenes import Shot

VERTEX = """#version 330
uniform mat4 matrix;
uniform mat3 turn;
in vec3 position;
in vec3 extra;
out vec3 varying_extra;
void main() {
    gl_Position = matrix * vec4(position, 1.0);
    varying_extra = turn * extra;
}"""
LIT = """#version 330
uniform vec3 paint;
in vec3 varying_extra;
out vec4 color;
void main() {
    vec3 normal = normalize(varying_extra);
    color = vec4(paint * (0.1 + 0.38 * abs(normal.z) + 0.61 * max(dot(normal, vec3(-0.48, 0.64, 0.6)), 0.0)), 1.0);
}"""
CUT_OUT = """#version 330
uniform sampler2D leaf;
in vec3 varying_extra;
out vec4 color;
void main() {
    vec4 texel = texture(leaf, varying_extra.xy);
    if (texel.a < 0.5) discard;
    color = vec4(texel.rgb, 1.0);
}"""
SCREEN = """#version 330
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}"""
BLUR = """#version 330
uniform sampler2D image;
uniform vec2 texel;
uniform float weights[REACH + 1];
in vec2 uv;
out vec4 color;
void main() {
    color = weights[0] * texture(image, uv);
    for (int k = 1; k <= REACH; k++) {
        color += weights[k] * (texture(image, uv + k * texel) + texture(image, uv - k * texel));
    }
}"""


def context() -> moderngl.Context:
    """A context with no window, of the highest version that the driver has."""
    headless = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"} if sys.platform == "linux" else {}
    try:
        return moderngl.create_context(430, standalone=True, **headless)
    except Exception:  # glcontext raises nothing more exact
        return moderngl.create_context(330, standalone=True, **headless)


def draw(shot: Shot) -> Work:
    """One draw call into RGBA8, then `read_into`. The mesh is cut out if it has a texture, and lit if not."""
    gl, (mesh,), (width, height) = context(), shot.scene.meshes, shot.pipeline.size
    geometry, textured = mesh.geometry, mesh.texture is not None
    program = gl.program(VERTEX, CUT_OUT if textured else LIT)
    if textured:
        texture = gl.texture(mesh.texture.size, 4, mesh.texture.data[::-1].tobytes())
        texture.build_mipmaps()
        texture.use()
    else:
        program["paint"] = mesh.color[:3]
    extra = (gl.buffer(geometry.uvs), "2f", "extra") if textured else (gl.buffer(geometry.normals), "3f", "extra")
    vertices = gl.vertex_array(
        program, [(gl.buffer(geometry.local), "3f", "position"), extra], gl.buffer(geometry.triangles)
    )
    target = gl.simple_framebuffer((width, height))
    target.use()
    gl.enable(gl.DEPTH_TEST)
    views = [shot.at(index).view(width / height) for index in range(60)]

    def frame(index: int) -> np.ndarray:
        view = views[index % 60]
        turn = np.eye(3) if textured else (view.view @ mesh.transform)[:3, :3]
        program["matrix"].write((view.matrix @ mesh.transform).T.astype(np.float32, order="C"))
        program["turn"].write(turn.T.astype(np.float32, order="C"))
        target.clear(0, 0, 0, 1)
        vertices.render()
        pixels = np.empty((height, width, 4), np.uint8)
        target.read_into(pixels, components=4)
        return pixels

    def picture(first: np.ndarray) -> np.ndarray:
        stored = first[::-1, :, :3] / 255
        return pw.srgb_to_linear(stored) if textured else stored

    return Work(frame, picture, driver=gl.info["GL_RENDERER"])


def blur(pixels: np.ndarray, sigma: float) -> Work:
    """Two passes from RGBA8 texture to RGBA8 texture, one fetch a tap, out to three sigmas."""
    gl, (height, width), reach = context(), pixels.shape[:2], math.ceil(3 * sigma)
    program = gl.program(SCREEN, BLUR.replace("REACH", str(reach)))
    weights = np.exp(-0.5 * (np.arange(reach + 1) / sigma) ** 2)
    program["weights"].write((weights / (2 * weights.sum() - 1)).astype(np.float32))
    screen = gl.vertex_array(program, [])
    textures = [gl.texture((width, height), 4, data) for data in (pixels, None, None)]
    for texture in textures:
        texture.filter, texture.repeat_x, texture.repeat_y = (gl.NEAREST, gl.NEAREST), False, False
    targets = [gl.framebuffer(texture) for texture in textures[1:]]

    def frame(_: int) -> None:
        for source, target, texel in zip(textures[:2], targets, [(1 / width, 0), (0, 1 / height)], strict=True):
            source.use()
            target.use()
            program["texel"] = texel
            screen.render(vertices=3)
        gl.finish()

    def picture(_: None) -> np.ndarray:
        return pw.srgb_to_linear(np.frombuffer(textures[2].read(), np.uint8).reshape(pixels.shape)[..., :3] / 255)

    return Work(frame, picture, driver=gl.info["GL_RENDERER"])
