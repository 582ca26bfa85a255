"""How occluded each pixel is, from pairs of taps on opposite sides of it.

On any plane a pair and its pixel lie in one line, and on a convex surface they bend away from the eye. Only a bend
toward the eye counts. That needs no normal, so neither smooth normals on a coarse mesh nor a normal map can fool it.
A pair with a tap that is out of reach counts neither way, which leaves no halo, dark or light.

Taps are worked out in integers, so that every device reads the same pixels.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import passwright as pw

SHARE = 0.06  # of the view's height: the radius, if none is given
FLAT, FULL = 0.15, 1.35  # the bends, as the length of the sum of both directions, that occlude nothing and all


def is_drawn(image: pw.Image, distance: pw.Floats) -> pw.Floats:
    return np.asarray(distance < image.view.far - 1e-5 * abs(image.view.far))


def pixel_height(image: pw.Image, distance: pw.Floats) -> pw.Floats:
    """In world units."""
    return np.asarray(image.view.height_at(1) / image.size[1] * (distance if image.view.perspective else 1.0))


class Occlusion(pw.ImagePass):
    """Red is the occlusion, with noise that repeats every four pixels. Alpha is 1 on a surface."""

    name = "ssao_occlusion"
    radius: float | None
    translucent: bool  # whether surfaces count by their alpha
    #: A silhouette's pixel may then lack its nearest sample, and so seem to lie in a dent. It gets no occlusion.
    antialiased: bool

    glsl = Path("occlusion.glsl")

    def source(self) -> pw.Source:
        return pw.Source(f"#define TRANSLUCENT {int(self.translucent)}") + super().source()

    def reference(self, image: pw.Image, uv: pw.Floats) -> pw.Floats:
        result, shown = np.zeros((*uv.shape[:-1], 4)), self._surface(image, _cells(image, uv))[1] != 0
        result[shown] = self._of_surfaces(image, uv[shown])
        return result

    def _of_surfaces(self, image: pw.Image, uv: pw.Floats) -> pw.Floats:
        """Vectors have their components first, since numpy is slow along a short last axis."""
        cells = _cells(image, uv)
        centre, here = self._surface(image, cells)
        pixel, height = pixel_height(image, -centre[2]), image.size[1]
        pixels = np.clip(SHARE * height if self.radius is None else self.radius / pixel, 2, height / 4 + 2)
        reach = pixels * pixel if self.radius is None else self.radius
        quarters = np.floor(4 * np.asarray(pixels) + 0.382).astype(np.int64)
        to_eye = _unit(-centre)[0] if image.view.perspective else np.array([0, 0, 1])
        occlusion, total = np.zeros((2, *here.shape))
        turn = cells[0] % 4 + 4 * (cells[1] % 4)
        for pair in range(16):
            # Sixteen pixels share out a lattice of 256 points over the upper half of a disc.
            k = 16 * pair + turn
            lattice = np.array([2 * (99 * k & 255) - 255, k])
            offset = (lattice * quarters + 512) // 1024
            weight = np.maximum(1 - (lattice**2).sum(axis=0) / 256**2, 0) * offset.any(axis=0)
            bend = np.zeros_like(centre)
            for tap in cells + offset, cells - offset:
                point, present = self._surface(image, tap)
                direction, length = _unit(point - centre)
                bend, weight = bend + direction, weight * present * np.clip(2 - length / reach, 0, 1)
            rise = np.minimum(_unit(bend)[1], 4 * np.einsum("i...,i...->...", bend, to_eye))
            occlusion, total = occlusion + weight * np.clip((rise - FLAT) / (FULL - FLAT), 0, 1), total + weight
        inside = np.ones_like(total)
        for way in np.divide([(1, 0), (0, 1), (1, 1), (1, -1)], image.size) if self.antialiased else ():
            sides = np.array([image.distance(uv + way), image.distance(uv - way)])
            drop = (sides + centre[2]).sum(axis=0) / pixel
            inside = np.minimum(inside, is_drawn(image, sides).all(axis=0) * np.interp(drop, (2, 4), (1, 0)))
        none = np.zeros_like(total)
        return np.stack([here * inside * occlusion / (total + 1.5), none, none, here > 0], axis=-1)

    def _surface(self, image: pw.Image, cells: pw.Floats) -> tuple[pw.Floats, pw.Floats]:
        """What pixels show, in view space, and how much that counts."""
        view, (u, v) = image.view, ((each + 0.5) / side for each, side in zip(cells, image.size, strict=True))
        distance = image.distance(uv := np.moveaxis(np.array([u, v]), 0, -1))
        present = image.output("opacity", uv) if self.translucent else is_drawn(image, distance)
        depth, frustum = distance.astype(np.float64), view.frustum
        across = ((2 * each - 1) * frustum.half[axis] + frustum.centre[axis] for axis, each in enumerate((u, v)))
        point = np.array([*(each * (depth if view.perspective else 1) for each in across), -depth])
        return point, present * ((u > 0) & (u < 1) & (v > 0) & (v < 1))


def _cells(image: pw.Image, uv: pw.Floats) -> NDArray[Any]:
    return np.array(np.moveaxis(np.floor(uv * image.size), -1, 0), np.int64, order="C")


def _unit(vectors: pw.Floats) -> tuple[pw.Floats, pw.Floats]:
    lengths = np.sqrt(np.einsum("i...,i...->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-30), lengths
