"""Taking the noise out of the occlusion, one direction at a time, without crossing from one surface to another."""

from pathlib import Path

import numpy as np

import passwright as pw

from .occlusion import pixel_height

SAME_SURFACE = 16  # pixels' heights of distance, up to which neighbours are averaged. From twice that, they aren't
WINDOW = np.convolve(np.ones(4), np.ones(6))  # it weighs each of the four places of the noise's pattern alike


class Smoothing(pw.ImagePass):
    name = "ssao_smoothing"
    occlusion: pw.ImageSource
    along: tuple[int, int]

    glsl = Path("smoothing.glsl")

    def reference(self, image: pw.Image, uv: pw.Floats) -> pw.Floats:
        cells, found = np.floor(uv * image.size), image.read(self.occlusion)
        result = found.fetch(cells)
        shown = result[..., 3] != 0
        cells, here = cells[shown], image.distance(uv[shown])
        total, occlusion = np.zeros((2, *here.shape))
        for offset, share in enumerate(WINDOW, -4):
            other = cells + np.multiply(offset, self.along)
            gap = np.abs(image.distance((other + 0.5) / image.size) - here) / pixel_height(image, here)
            texel = found.fetch(other)
            weight = share * texel[..., 3] * np.interp(gap, (SAME_SURFACE, 2 * SAME_SURFACE), (1, 0))
            total, occlusion = total + weight, occlusion + weight * texel[..., 0]
        result[..., 0] = 0
        result[shown, 0] = result[shown, 3] * occlusion / np.maximum(total, 1)
        return result
