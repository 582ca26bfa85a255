"""Passes that show what the framework's own GLSL gives to any pass, since the built-in ones use only part of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from ...core.color import linear_to_srgb, srgb_to_linear
from ...core.types import Floats, Vec3
from ...pass_api import conventions
from ...pass_api.draw import Blend, Blending, DrawPass, Stack
from ...pass_api.fragments import Fragments
from ...pass_api.image import ImagePass
from ...pass_api.sampling import Image
from ...pass_api.source import Source
from ...pass_api.surface import SurfacePass
from ...scene.mesh import Mesh
from ...scene.view import View


class ShowFields(SurfacePass):
    """Tints a fragment by some of its fields."""

    name = "show_fields"
    glsl = """
    void apply(inout Fragment f) {
        vec3 shown[8] = vec3[](
            vec3(f.uv, f.front), f.world * 0.01, f.view * 0.1, f.normal, f.tangent.xyz * f.tangent.w,
            vec3(f.pixel / 32.0, f.mesh), vec3(vec2(f.cell) / 32.0, f.lit), f.emission + f.depth);
        f.color.rgb = f.color.rgb * 0.25 + 0.5 + 0.25 * shown[part];
    }"""
    part: int = Field(0, ge=0, le=7, examples=list(range(8)))

    def reference(self, f: Fragments) -> None:
        shown = (
            lambda: np.c_[f.uv, f.front],
            lambda: f.world * 0.01,
            lambda: f.view * 0.1,
            lambda: f.normal,
            lambda: f.tangent[:, :3] * f.tangent[:, 3:],
            lambda: np.c_[f.pixel / 32, f.mesh],
            lambda: np.c_[f.cell / 32, f.lit],
            lambda: f.emission + f.depth[:, None],
        )
        f.color[:, :3] = f.color[:, :3] * 0.25 + 0.5 + 0.25 * shown[self.part]()


class ShowAttributes(SurfacePass):
    """Tints a fragment by attributes, which may be the vertices', the faces' or the material's."""

    name = "show_attributes"
    glsl = """
    in float level;
    in vec4 tint;
    void apply(inout Fragment f) { f.color.rgb = f.color.rgb * 0.25 + tint.rgb * tint.a + 0.25 * level; }"""

    def reference(self, f: Fragments) -> None:
        tint = f.attribute("tint")
        f.color[:, :3] = f.color[:, :3] * 0.25 + tint[:, :3] * tint[:, 3:] + 0.25 * f.attribute("level")[:, None]


class ShowOffset(SurfacePass):
    """Tints a fragment by its place from a point. Far from the origin, it has `f.world` measured from nearer."""

    name = "show_offset"
    glsl = "void apply(inout Fragment f) { f.color.rgb = f.color.rgb * 0.5 + 0.125 * abs(f.world - point); }"
    point: Vec3 = (0, 0, 0)

    def reference(self, f: Fragments) -> None:
        f.color[:, :3] = f.color[:, :3] * 0.5 + 0.125 * np.abs(f.world - self.point)

    def translated(self, offset: Floats) -> Self:
        return self.replace(point=self.point + offset)


class BlendMin(DrawPass):
    """Keeps the least of each channel."""

    name = "blend_min"
    blend: ClassVar[Blend] = "min"
    glsl = "vec4 apply(Fragment f) { return f.color; }"

    def reference(self, stack: Stack) -> Floats:
        return np.asarray(np.minimum(stack.behind, stack.color.min(axis=1)))


class BlendMax(BlendMin):
    """Keeps the greatest of each channel."""

    name, blend = "blend_max", "max"

    def reference(self, stack: Stack) -> Floats:
        return np.asarray(np.maximum(stack.behind, stack.color.max(axis=1)))


class BlendOver(DrawPass):
    """Lays each fragment over the ones drawn before it, by the default blend factors."""

    name = "blend_over"
    glsl = "vec4 apply(Fragment f) { return vec4(f.color.rgb, 1.0) * f.color.a; }"

    def reference(self, stack: Stack) -> Floats:
        return stack.over(stack.color)


class Differentiate(BlendOver):
    """Takes a derivative, for which the framework must put off its own discards. Its value is 1 in any scene."""

    name = "differentiate"
    glsl = "vec4 apply(Fragment f) { return vec4(f.color.rgb, 1.0) * f.color.a * abs(dFdx(gl_FragCoord.x)); }"


class NearestByDepth(DrawPass):
    """Draws the nearest fragment of each pixel, by the depth buffer."""

    name, writes_depth = "draw_nearest", True
    blend: ClassVar[Blend] = "replace"
    glsl = "vec4 apply(Fragment f) { return vec4(f.color.rgb, 1.0); }"

    def reference(self, stack: Stack) -> Floats:
        nearest = stack.reordered(stack.far_to_near())[:, -1]
        return np.column_stack([nearest[:, :3], np.ones(len(nearest))])

    def blending(self, meshes: Sequence[Mesh], view: View) -> Blending:
        return Blending(solid=True)


class MayDiscard(NearestByDepth):
    """After a draw that takes a derivative and may discard, the framework works distances out from the depth."""

    name = "may_discard"
    glsl = """
    vec4 apply(Fragment f) {
        float one = abs(dFdx(gl_FragCoord.x));
        if (f.mesh < 0) discard;
        return vec4(f.color.rgb * one, 1.0);
    }"""


class ShowOutputs(ImagePass):
    """Shows what a draw left beside its picture."""

    name = "show_outputs"
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        vec3 color = pw_linear_to_srgb(clamp(texture(image, uv).rgb, 0.0, 1.0));
        return vec4(color + 0.25 * pw_normal(uv), pw_depth(uv) + 0.01 * pw_distance(uv) + float(pw_id(uv) + 1));
    }"""

    def reference(self, image: Image, uv: Floats) -> Floats:
        color = linear_to_srgb(image.sample(uv)[..., :3].clip(0, 1)) + 0.25 * image.normal(uv)
        return np.concatenate([color, (image.depth(uv) + 0.01 * image.distance(uv) + image.id(uv) + 1)[..., None]], -1)


class ShowLayer(ImagePass):
    """Shows one layer, which the draw may not have."""

    name = "show_layer"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return pw_layer(index, uv) + 0.5 * pw_layer_depth(index, uv); }"
    index: int = Field(0, ge=-1, le=3)

    def reference(self, image: Image, uv: Floats) -> Floats:
        return image.layer(self.index, uv) + 0.5 * image.layer_depth(self.index, uv)[..., None]


class ShowDistance(ImagePass):
    """Works a distance out from the picture's red, as if that were a depth."""

    name = "show_distance"
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        return vec4(pw_depth_to_distance(0.5 * clamp(texture(image, uv).r, 0.0, 1.0)), pw_depth(uv), 0.0, 1.0);
    }"""

    def reference(self, image: Image, uv: Floats) -> Floats:
        depth, view = 0.5 * image.sample(uv)[..., 0].clip(0, 1), image.view
        near, far = view.near, view.far
        distance = 1 / ((1 - depth) / near + depth / far) if view.perspective else near + depth * (far - near)
        return np.stack([distance, image.depth(uv), np.zeros_like(depth), np.ones_like(depth)], axis=-1)


class ShowOwnPixel(ImagePass):
    """Reads its pixel in each way that a shader of fused passes stands in for."""

    name = "show_own_pixel"
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        vec4 reads = texture(image, uv) + 2.0 * textureLod(image, uv, 0.0).gbra;
        reads += 3.0 * texelFetch(image, ivec2(gl_FragCoord.xy), 0).brga;
        return reads / 6.0 * vec4(gl_FragCoord.xy / vec2(textureSize(image, 0)), 1.0, 1.0);
    }"""

    def reference(self, image: Image, uv: Floats) -> Floats:
        color = image.sample(uv)
        reads = color + 2 * color[..., [1, 2, 0, 3]] + 3 * color[..., [2, 0, 1, 3]]
        return np.asarray(reads / 6 * np.concatenate([uv, np.ones_like(uv)], axis=-1))


class ShowHosting(ImagePass):
    """Shows what stands in for another host round a shader file: its targets, and its rasterizer's weights."""

    name = "show_hosting"
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        vec4 color = texture(image, uv);
        if (part < 2) return pw_screen(color);
        // It rounds to the step that the value was a quarter of a step from.
        if (part == 2) return pw_buffer8((floor(gl_FragCoord.xyxy) * 9.0 + vec4(0.25, 0.25, -0.25, -0.25)) / 255.0);
        if (part == 3) return pw_buffer32(color) + pw_frame_weights(uv);
        vec3 corners[4];
        for (int i = 0; i < 4; i++) corners[i] = vec3(pw_corner_at(i), 1.0) * float(i + 1);
        return pw_quad_weights(corners, uv);
    }"""
    part: int = Field(0, ge=0, le=4, examples=list(range(5)))

    def source(self) -> Source:
        folder = Path(conventions.__file__).parent
        return Source.read(folder / "outputs.glsl") + Source.read(folder / "quad.glsl") + super().source()

    def render_gl(self, gpu: Any, image: Any) -> Any:
        return gpu.apply(image, pw_keep_alpha=self.part == 1)

    def reference(self, image: Image, uv: Floats) -> Floats:
        color, (u, v) = image.sample(uv), np.moveaxis(uv, -1, 0)
        if self.part < 2:
            color = color.clip(0, 1)
            opaque = np.concatenate([srgb_to_linear(color[..., :3]), np.ones_like(color[..., 3:])], axis=-1)
            return opaque * color[..., 3:] if self.part else opaque
        if self.part == 2:
            return np.asarray(np.tile(np.floor(uv * image.size) * 9 / 255, 2).clip(0, 1))
        lower, upper = np.stack([1 - u - v, u, v, 0 * u], -1), np.stack([0 * u, 1 - v, 1 - u, u + v - 1], -1)
        weights = np.where((u + v < 1)[..., None], lower, upper)
        by_w = weights / (1, 2, 3, 4)
        return np.asarray(color + weights if self.part == 3 else by_w / by_w.sum(axis=-1, keepdims=True))
