"""An opaque, unlit shot in pygfx, with its antialiasing off."""

import numpy as np
import pygfx
from rendercanvas.offscreen import RenderCanvas

import passwright as pw

from ..rows import Work
from ..scenes import Shot


def prepare(shot: Shot) -> Work:
    (width, height), ours = shot.pipeline.size, shot.scene.camera
    canvas = RenderCanvas(size=(width, height), pixel_ratio=1)
    renderer = pygfx.WgpuRenderer(canvas, pixel_ratio=1, ppaa="none", pixel_filter="nearest")
    scene = pygfx.Scene()
    for mesh in shot.scene.meshes:
        arrays = {"positions": mesh.geometry.local.copy(), "indices": mesh.geometry.triangles.copy()}
        material = pygfx.MeshBasicMaterial(color=pw.linear_to_srgb(mesh.color[:3]).tolist())
        scene.add(placed := pygfx.Mesh(pygfx.Geometry(**arrays), material))
        placed.local.matrix = mesh.transform
    # pygfx measures its field of view across the mean of the width and the height.
    half = np.tan(np.radians(ours.fov or 50) / 2) * (1 + width / height) / 2
    camera = pygfx.PerspectiveCamera(np.degrees(2 * np.arctan(half)), width / height, depth_range=(ours.near, ours.far))
    canvas.request_draw(lambda: renderer.render(scene, camera))

    def frame(index: int) -> np.ndarray:
        angle = np.radians(shot.swing * (index % 60))
        camera.local.position = ours.eye[2] * np.array([np.sin(angle), 0, np.cos(angle)])
        camera.look_at((0, 0, 0))
        return np.array(canvas.draw())

    driver = renderer.device.adapter.info["device"]
    return Work(frame, lambda first: pw.srgb_to_linear(first[..., :3] / 255), driver=driver)
