"""Our side of a row, through the public API alone."""

import numpy as np

import passwright as pw

from .rows import Work, require
from .scenes import Shot


def driver(renderer: pw.Renderer) -> str:
    return "" if renderer.device.name.startswith("cpu") else renderer.device.description


def decoded(pixels: np.ndarray) -> np.ndarray:
    """The linear colours of an opaque 8-bit picture."""
    return pw.srgb_to_linear(np.arange(256, dtype=np.float32) / 255)[pixels[..., :3]]


def _middle(shot: Shot, pixels: np.ndarray) -> tuple[pw.Pipeline, pw.Scene, np.ndarray]:
    """The shot's window as a frame of its own: a narrower perspective view with pixels of the same size."""
    (width, height), (wide, tall), camera = shot.pipeline.size, shot.window, shot.scene.camera
    fov = 2 * np.degrees(np.arctan(np.tan(np.radians(camera.fov or 50) / 2) * tall / height))
    part = pixels[(height - tall) // 2 : (height + tall) // 2, (width - wide) // 2 : (width + wide) // 2]
    return shot.pipeline.replace(size=shot.window), shot.scene.replace(camera=camera.replace(fov=fov)), part


def render(shot: Shot, device: str) -> Work:
    """Steady frames, each to an 8-bit array. The first must be what the range checker accepts, rounded."""
    renderer = pw.Renderer(device)

    def check(first: np.ndarray) -> None:
        pixels = renderer.render(shot.pipeline, shot.at(0)).pixels
        verdict = pw.check(*_middle(shot, pixels)) if shot.window else pw.check(shot.pipeline, shot.at(0), pixels)
        require(verdict.ok, str(verdict))
        encoded = 255 * pw.linear_to_srgb(pixels[..., :3].clip(0, 1))
        require(np.abs(first[..., :3] - encoded).max() <= 1, "the 8-bit frame is not the float frame, rounded")

    return Work(lambda index: renderer.render(shot.pipeline, shot.at(index)).rgba8(), decoded, check, driver(renderer))
