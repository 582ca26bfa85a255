"""Outlines where the depth breaks or the normal jumps."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

import passwright as pw
from passwright_reference.threads import each, pieces

from ..formulas import Interval, Values, bound, evaluate, monotone, saturate

if TYPE_CHECKING:
    import moderngl

EMPTY = 2.0**-18  # of the depth range: a distance this near the far plane is the background's
FADE = 0.04  # of a cosine: a crease's line fades in over this much, which is about 3° near the default angle
#: Of the two samples at a crease, the one whose normal is further this way is marked. Any slanted direction will do.
SIDE = 64 * np.array([0.53, 0.71, 0.46])


class Outline(pw.ImagePass):
    """Draw smooth lines round silhouettes, wherever one surface passes in front of another, and along creases."""

    name = "outline"
    reads_samples = True
    color: pw.Color = Field((0, 0, 0, 1), description="Of the lines.")
    width: float = Field(2, ge=1, le=32, examples=[1, 2, 5], description="Of the lines, in pixels.")
    gap: float = Field(
        0.01,
        ge=0.001,
        le=1,
        examples=[0.002, 0.01, 0.2],
        description="The step in depth that gets a full line, as a share of its distance. Half of it gets none.",
    )
    creases: bool = Field(True, description="Also draw where faces meet at an angle, as at the far rim of a hole.")
    angle: float = Field(40, ge=10, le=80, description="The degrees between two faces' normals that get a full line.")

    glsl = Path("outline.glsl")

    def reads(self) -> frozenset[str]:
        return frozenset({"distance", "normal"} if self.creases else {"distance"})

    def render_gl(self, gpu: "pw.Gpu", image: "moderngl.Texture") -> "moderngl.Texture":
        (width, height), scale = gpu.size, _scale(gpu.sample_size, gpu.size)
        breaks = gpu.map(Path("breaks.glsl"), gpu.target((width * scale, height * scale)), scale=scale)
        edges = gpu.target(breaks.size, components=1)
        gpu.map(Path("edges.glsl"), edges, defines={"CREASES": int(self.creases)}, breaks=breaks)
        across = gpu.map(Path("across.glsl"), gpu.target((width, height * scale), components=1), edges=edges)
        return gpu.apply(image, across=across)

    def render_cpu(self, image: pw.Image) -> pw.Bands | None:
        from . import cpu

        (width, height), scale, drawn = image.size, _scale(image.sample_size, image.size), image.inputs.resources
        if any(name not in drawn or drawn[name].shape != (height * scale, width * scale, 4) for name in self.reads()):
            return None  # the frame has been resized since the draw
        cosine, side = math.cos(math.radians(self.angle)), tuple(SIDE.tolist())
        marking = cpu.Marking(_empty_from(image), float(self.gap), self.creases, cosine, FADE, side)
        edges = cpu.find_edges(drawn["distance"], drawn["normal" if self.creases else "distance"], marking)
        bell, straight = _bell(self._sigma, self._reach, scale), scale * self._sigma * math.tau**0.5
        inner, outer = (level * straight for level in self._levels)
        color = np.array([*self.color[:3], 1], np.float32)
        pen = cpu.Pen(np.array(bell, np.float32), inner, outer, color, float(self.color[3]))
        return cpu.draw_lines(image.bands, edges, pen)

    def reference(self, image: pw.Image, uv: pw.Floats) -> pw.Floats:
        (width, height), scale = image.size, _scale(image.sample_size, image.size)
        lines = np.empty((height, width, 1), image.pixels.dtype)
        margin = self._reach + 2

        def band(rows: slice) -> None:
            wider = slice(max(rows.start - margin, 0), rows.stop + margin)
            found = self._lines(*self._samples(image, wider), scale)
            lines[rows, :, 0] = found[rows.start - wider.start : rows.stop - wider.start]

        each(band, pieces(height, 12 * margin))
        return evaluate(self._ink, image.pixels, lines)

    def bounds(self, low: pw.Image, high: pw.Image, uv: pw.Floats) -> tuple[pw.Floats, pw.Floats]:
        empty, distance, normal = map(Interval, self._samples(low), self._samples(high))
        unsure = empty.low != empty.high  # where there may be no fragment, the ends say nothing of its normal
        normal = Interval(np.where(unsure, -1, normal.low), np.where(unsure, 1, normal.high))
        lines = self._lines(empty, distance, normal, _scale(low.sample_size, low.size))
        return bound(self._ink, Interval(low.pixels, high.pixels), lines[..., None])

    @property
    def _reach(self) -> int:
        """How many pixels an edge is spread by. The GPU rounds the width to float32 first."""
        return int(np.float32(self.width)) + 1

    @property
    def _sigma(self) -> float:
        return 0.35 + self.width / 4

    @property
    def _levels(self) -> list[float]:
        """Of a straight edge's bell, half a pixel inside and outside the line's border."""
        return [math.exp(-(((self.width + side) / 2 / self._sigma) ** 2) / 2) for side in (-1, 1)]

    def _samples(self, image: pw.Image, rows: slice = slice(None)) -> tuple[pw.Floats, pw.Floats, pw.Floats]:
        """For the samples of these rows of pixels: 1 where there is no fragment, the distance, and (3, ...) normals."""
        (width, height), scale = image.size, _scale(image.sample_size, image.size)
        across, up = ((np.arange(side * scale) + 0.5) / (side * scale) for side in (width, height))
        grid = np.meshgrid(across, up[::-1].reshape(height, scale)[rows].ravel(), copy=False)
        uv = np.stack(grid, axis=-1, dtype=image.pixels.dtype)
        distance = image.distance(uv)
        empty = distance >= _empty_from(image)
        normal = np.ascontiguousarray(np.moveaxis(image.normal(uv), 2, 0)) if self.creases else np.zeros((3, 1, 1))
        return empty.astype(uv.dtype), distance, normal

    def _ink(self, frame: Values, lines: Values) -> tuple[Values, Values]:
        alpha = lines[0] * self.color[3]
        color = np.array(self.color[:3], np.float32)[:, None, None]
        return monotone(_between, frame[:3], color, alpha), monotone(_between, frame[3], 1, alpha)

    def _lines(self, empty: Values, distance: Values, normal: Values, scale: int) -> Values:
        """How much of each pixel the lines cover.

        The edges are a staircase one sample thick. Blurred, they fall off smoothly with the distance from the true
        line, and the two levels half a pixel either side of the wanted width give an antialiased border.
        """
        sigma, reach, (inner, outer) = self._sigma, self._reach, self._levels
        edges = self._edges(empty, np.maximum(distance, 1e-18), normal)
        spread = monotone(lambda marks: _spread(_spread(marks, sigma, reach, scale).T, sigma, reach, scale).T, edges)
        return saturate((spread / (scale * sigma * math.tau**0.5) - outer) / (inner - outer))

    def _edges(self, empty: Values, distance: Values, normal: Values) -> Values:
        """The length of edge in each sample on the near side of a break: 1, or √2 at a stair. The border is none."""
        squares: Values = 0
        for axis in (0, 1):
            before, here, after, first, second = (
                (..., *(part, slice(None))[:: 1 - 2 * axis]) for part in np.s_[:-2, 1:-1, 2:, :-1, 1:]
            )
            # 1 / distance is linear across a plane however steep, so only a break bends it.
            bend = 2 - distance[here] / distance[before] - distance[here] / distance[after]
            broken = np.maximum(saturate(2 * bend / self.gap - 1), np.maximum(empty[before], empty[after]))
            found = broken = monotone(_framed, broken, empty, here)
            if self.creases:
                one, other = normal[first], normal[second]
                cosine = sum(one[k] * other[k] for k in range(3))
                sharp = saturate((math.cos(math.radians(self.angle)) - np.maximum(cosine, -1 * cosine)) / FADE + 1)
                side = saturate(0.5 + sum((one[k] - other[k]) * float(SIDE[k]) for k in range(3)))
                # Where the other sample is empty, or is marked for a break, the line is there already.
                free = 1 - np.maximum(broken, empty)
                found = np.maximum(found, monotone(_framed, sharp * side * free[second], empty, first))
                found = np.maximum(found, monotone(_framed, sharp * (1 - side) * free[first], empty, second))
            squares = squares + found * found * (1 - empty)
        return monotone(np.sqrt, squares)


def _scale(samples: tuple[int, int], pixels: tuple[int, int]) -> int:
    """The samples along a pixel's side. The frame may have been resized since the draw."""
    return max(1, min(samples[0] // pixels[0], samples[1] // pixels[1], 4))


def _empty_from(image: pw.Image) -> float:
    near, far = image.view.near, image.view.far
    return float(far - EMPTY * max(far - near, abs(far)))


def _bell(sigma: float, reach: int, scale: int) -> list[float]:
    """A Gaussian of height 1 on a pixel's centre, at its samples and those of `reach` pixels on either side."""
    offsets = ((row + 0.5) / scale - 0.5 - reach for row in range((2 * reach + 1) * scale))
    return [math.exp(-((offset / sigma) ** 2) / 2) for offset in offsets]


def _framed(inside: pw.Floats, like: pw.Floats, place: tuple[slice, ...]) -> pw.Floats:
    whole = np.zeros_like(like)
    whole[place] = inside
    return whole


def _spread(marks: pw.Floats, sigma: float, reach: int, scale: int) -> pw.Floats:
    """A vertical Gaussian of height 1 on each marked sample, clamped at the border, at the centres of pixels."""
    padded = np.pad(marks, ((reach * scale, reach * scale), (0, 0)), "edge")
    total = np.zeros_like(marks[::scale])
    for row, weight in enumerate(_bell(sigma, reach, scale)):
        total += weight * padded[row : row + len(marks) : scale]
    return total


def _between(start: Values, end: Values, share: Values) -> Values:
    return start * (1 - share) + end * share
