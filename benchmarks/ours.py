"""Our side of a row, through the public API alone."""

import numpy as np

import passwright as pw

from .rows import Work, require
from .scenes import Shot


def driver(renderer: pw.Renderer) -> str:
    return "" if renderer.device.name == "cpu" else renderer.device.description


def decoded(pixels: np.ndarray) -> np.ndarray:
    """The linear colours of an opaque 8-bit picture."""
    return pw.srgb_to_linear(np.arange(256, dtype=np.float32) / 255)[pixels[..., :3]]


def render(shot: Shot, device: str) -> Work:
    """Steady frames, each to an 8-bit array. The first must be what the range checker accepts, rounded."""
    renderer = pw.Renderer(device)

    def check(first: np.ndarray) -> None:
        pixels = renderer.render(shot.pipeline, shot.at(0)).pixels
        verdict = pw.check(shot.pipeline, shot.at(0), pixels)
        require(verdict.ok, str(verdict))
        encoded = 255 * pw.linear_to_srgb(pixels[..., :3].clip(0, 1))
        require(np.abs(first[..., :3] - encoded).max() <= 1, "the 8-bit frame is not the float frame, rounded")

    return Work(lambda index: renderer.render(shot.pipeline, shot.at(index)).rgba8(), decoded, check, driver(renderer))
