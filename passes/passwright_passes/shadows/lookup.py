"""How much of a light reaches a point: the weighted share of the 5×5 texels round it that don't hide it.

A texel hides a point only if it is above the point's triangle, and the point is also beneath the texel's. The first
fails all over a flat or convex surface, and the second over a concave one. So no surface shades itself by mistake, and
the bias can be a small part of a texel, which leaves no gap where two things meet.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

import passwright as pw

from .fitting import BORDER, ShadowMap

MOST_MAPS = 72  # more than eight lights can need, and as many as a pass has lights
AT_ONCE = 4096  # points in the reference, each of which may take 800 bytes for each layer


class ShadowLookup(pw.Pass):
    """The parameters and the GLSL by which a pass reads an atlas."""

    shadow_atlas: pw.ImageSource
    shadow_side: int
    shadow_layers: int
    #: Four rows for each map: three of its view matrix, then its zoom, focal length, heights' rounding and light.
    shadow_maps: list[pw.Vec4] = Field(max_length=4 * MOST_MAPS)

    @staticmethod
    def fields_for(by_light: Sequence[Sequence[ShadowMap]], atlas: str, side: int, layers: int) -> dict[str, Any]:
        rows: list[Sequence[float]] = []
        for light, each in ((light, each) for light, maps in enumerate(by_light) for each in maps):
            rounding = 2.0**-20 * (each.heights[0] - each.heights[1])
            rows += [*each.rows.tolist(), (each.zoom, each.focal, rounding, light)]
        return {"shadow_atlas": atlas, "shadow_maps": rows, "shadow_side": side, "shadow_layers": layers}

    def maps_for(self, to_world: pw.Floats) -> list[list[float]]:
        """`shadow_maps` for points in another space, from which this rigid 4×4 matrix leads to the world."""
        maps = np.array(self.shadow_maps).reshape(-1, 4, 4)
        maps[:, :3] = maps[:, :3] @ to_world
        return maps.reshape(-1, 4).tolist()  # type: ignore[no-any-return]

    def lookup_source(self) -> pw.Source:
        layered = pw.Source(f"#define SHADOW_LAYERED {int(self.shadow_layers > 0)}")
        return layered + pw.Source.read(Path(__file__).with_name("lookup.glsl"))

    def shadow_at(
        self, atlas: pw.Image, light: int, world: pw.Floats, normal: pw.Floats, error: pw.Floats
    ) -> pw.Floats:
        """(n, 3), for n points. `normal` is each one's triangle's, and `error` how far it may be off that."""
        from .filtering import GRAZING, ShadedPoints, filtered

        if len(world) > AT_ONCE and atlas.fetched is None:
            parts = (slice(start, start + AT_ONCE) for start in range(0, len(world), AT_ONCE))
            return np.concatenate([self.shadow_at(atlas, light, world[at], normal[at], error[at]) for at in parts])
        result, pending = np.ones((len(world), 3)), np.arange(len(world))
        for column, rows in enumerate(np.reshape(self.shadow_maps, (-1, 4, 4))):
            zoom, focal, rounding, owner = rows[3]
            if owner != light:
                continue
            seen = zoom * (np.einsum("ij,nj->ni", rows[:3, :3], world[pending]) + rows[:3, 3])
            unit = 1 / np.maximum(-seen[:, 2], 1e-6) if focal else np.ones(len(seen))
            place = np.column_stack([seen[:, :2], np.ones(len(seen))]) * focal * unit[:, None] if focal else seen
            inside = (np.abs(place[:, :2]).max(axis=1) < self.shadow_side / 2 - BORDER) & (unit < 1e5)
            chosen, pending, place, unit = pending[inside], pending[~inside], place[inside], unit[inside]
            turned = np.einsum("ij,nj->ni", rows[:3, :3], normal[chosen])
            facing = turned[:, 2] - (np.einsum("ni,ni->n", turned[:, :2], place[:, :2]) / focal if focal else 0)
            off = (
                error[chosen]
                * zoom
                * (focal * unit if focal else 1)
                / np.where(facing < GRAZING, 1, facing.clip(GRAZING, 1))
            )
            points = ShadedPoints(place, unit, turned[:, :2], facing, off + rounding / unit)
            result[chosen] = filtered(atlas, column, self.shadow_side, self.shadow_layers, points)
        return result
