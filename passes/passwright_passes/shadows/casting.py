"""Drawing the scene from the lights, and packing what they see into one atlas.

The atlas has a column of square tiles for each map. A texel's red is a height, or EMPTY.

    the bottom tile    the nearest opaque surface, with its slopes along x and y in green and blue
    each tile above    the next translucent surface before that one, with the light that is left behind it
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

import passwright as pw

from ..scopes import is_main_draw, main_draws
from .fitting import ShadowMap
from .joining import side_by_side

EMPTY = -1e7
STEEPEST = 6.0  # slope that is stored. A steeper plane would soon pass under what its neighbours shade
OPAQUE = 255 / 256  # the alpha from which no light passes
MOST_LAYERS = 64  # that are drawn along one ray


class SolidCaster(pw.SurfacePass):
    """Puts the triangle's normal in view space, from 0 to 1, in place of the colour."""

    name = "shadow_caster"
    affects_coverage = False
    glsl: ClassVar[str | Path] = """
    void apply(inout Fragment f) { f.color.rgb = 0.5 + 0.5 * (mat3(pw_view_matrix) * f.face_normal); }"""

    def reference(self, f: pw.Fragments) -> None:
        f.color[:, :3] = (1 + np.einsum("ij,nj->ni", f.camera.view[:3, :3], f.face_normal)) / 2


class Caster(SolidCaster):
    """The same for an opaque fragment. A translucent one gets the light that it lets through, with alpha 1/2.

    That is (1 − alpha)² where it is black and 1 − alpha² where it is white, so mid-grey passes 1 − alpha.
    """

    reveals_clear = False
    hides = False
    solid: bool = False  # whether its draw shows every fragment as opaque
    glsl = """
    #include "casting.glsl"
    void apply(inout Fragment f) { cast_shadow(f, passed_by(clamp(f.color.rgb, 0.0, 1.0), min(f.color.a, 1.0))); }"""

    def reference(self, f: pw.Fragments) -> None:
        alpha = np.clip(f.color[:, 3], 0, 1)
        passed = self.passed(f, np.clip(f.color[:, :3], 0, 1), alpha[:, None])
        translucent = (passed.max(axis=1) > 1 - OPAQUE) & (not self.solid)
        super().reference(f)
        f.color[translucent, :3] = passed[translucent]
        f.color[:, 3] = np.where(alpha > 0, np.where(translucent, 0.5, 1), 0)

    def passed(self, f: pw.Fragments, color: pw.Floats, alpha: pw.Floats) -> pw.Floats:
        return np.asarray((1 - color) * (1 - alpha) ** 2 + color * (1 - alpha**2))


class PackMap(pw.ImagePass):
    """The atlas's column for the draw that is its input."""

    name = "shadow_map"
    layers: int  # tiles for translucent surfaces
    heights: pw.Vec2  # of the near and the far plane
    spread: float  # 1 / the focal length, or 0

    glsl = Path("pack.glsl")

    def source(self) -> pw.Source:
        return pw.Source(f"#define LAYERED {int(self.layers > 0)}") + super().source()

    def output_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return size[0], size[1] * (self.layers + 1)

    def reference(self, image: pw.Image, uv: pw.Floats) -> pw.Floats:
        side = image.size[0]
        y, x = np.mgrid[side - 1 : -1 : -1, :side] + 0.5
        at = np.dstack([x, y]) / side
        if self.layers:
            surfaces = [(image.layer(i, at), image.layer_depth(i, at)) for i in range(image.layer_count)]
        else:
            surfaces = [(image.fetch(np.dstack([x, y])), image.depth(at))]
        column = np.zeros((self.layers + 1, side, side, 4))
        tiles = column[::-1]  # from the bottom up
        tiles[..., 0] = EMPTY
        left, reached = np.ones((side, side, 3)), np.ones((side, side), bool)
        for index, (color, depth) in enumerate(surfaces):
            height = np.interp(depth, (0, 1), self.heights)
            opaque, translucent = reached & (color[..., 3] > 0.75), reached & (np.abs(color[..., 3] - 0.5) < 0.25)
            slopes = self._slopes(2 * color[..., :3] - 1, x - side / 2, y - side / 2, height)
            tiles[0, opaque, :3] = np.dstack([height, slopes])[opaque]
            left, reached = left * 2 * color[..., :3], translucent
            if self.layers:  # the last tile stands for all the rest
                tiles[min(index + 1, self.layers), translucent] = np.dstack([height, left])[translucent]
        return column.reshape(-1, side, 4)

    def _slopes(self, normal: pw.Floats, x: pw.Floats, y: pw.Floats, height: pw.Floats) -> pw.Floats:
        facing = normal[..., 2] - self.spread * (normal[..., 0] * x + normal[..., 1] * y)
        least = np.maximum(np.hypot(normal[..., 0], normal[..., 1]) / STEEPEST, 1e-3)
        unit = height * self.spread if self.spread else 1.0
        return np.asarray(
            normal[..., :2] * (unit / np.where(facing < 0, 1, -1) / np.maximum(abs(facing), least))[..., None]
        )

    @classmethod
    def of(cls, shadow_map: ShadowMap, **fields: Any) -> Self:
        return cls(heights=shadow_map.heights, spread=1 / shadow_map.focal if shadow_map.focal else 0.0, **fields)


def atlas_passes(
    scope: pw.PassScope, maps: Sequence[ShadowMap], side: int, layers: int, caster: Caster
) -> tuple[list[pw.Pass], str]:
    """The passes that make the atlas, and its name."""
    names = [scope.name(f"map-{column}") for column in range(len(maps))]
    draws = main_draws(scope)
    passes = [each.replace(draws=names) for each in _missed(scope)]
    if layers:
        passes += [caster.replace(draws=names, meshes=draw.meshes, solid=True) for draw in draws if draw.writes_depth]
    passes.append(caster.replace(draws=names) if layers else SolidCaster(draws=tuple(names)))
    use, options = ("depth_peel", {"layers": MOST_LAYERS}) if layers else ("opaque", {})
    columns: list[str] = []
    for shadow_map, name in zip(maps, names, strict=True):
        camera = scope.camera(shadow_map.camera(side))
        wiring = {"camera": camera, "size": (side, side), "input": "clear", "meshes": _mesh_names(draws)}
        columns.append(packed := scope.name(f"packed-{len(columns)}"))
        passes.append(pw.make_pass(use, output=name, **wiring, **options))
        passes.append(PackMap.of(shadow_map, input=name, output=packed, layers=layers))
    joins, atlas = side_by_side(scope, columns, side)
    return [*passes, *joins], atlas


def _missed(scope: pw.PassScope) -> list[pw.Pass]:
    """The passes that shape what the frame shows but would miss the lights' draws, each on the meshes it shapes."""
    missed, late = [], False
    passes = [*scope.before, *scope.after]
    for index, each in enumerate(passes):
        late = late or (index >= len(scope.before) and isinstance(each, pw.DrawPass | pw.ImagePass))
        shapes = isinstance(each, pw.VertexPass) or (isinstance(each, pw.SurfacePass) and each.affects_coverage)
        shapes = shapes and getattr(type(each), "annotate", pw.SurfacePass.annotate) is pw.SurfacePass.annotate
        if not shapes or not (late or each.wired("draws")) or hasattr(each, "shadow_lights"):
            continue
        named = each.wired("draws")
        draws = [draw for draw in passes[index:] if is_main_draw(draw) and (named is None or draw.output in named)]
        if draws and not any(isinstance(source, str) for source in each.texture_sources().values()):
            missed.append(each.replace(meshes=each.meshes or _mesh_names(draws)))
    return missed


def _mesh_names(draws: Sequence[pw.DrawPass]) -> list[str] | None:
    if not draws or any(draw.meshes is None for draw in draws):
        return None
    return [name for draw in draws for name in draw.meshes or ()]
