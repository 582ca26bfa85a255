"""A script: draw the meshes in `scene.npz` with PyVista, flat and unlit, and save `peer.png`."""

import numpy as np
import pyvista

scene = np.load("scene.npz")
plotter = pyvista.Plotter(off_screen=True, window_size=scene["size"].tolist())
plotter.set_background("black")
plotter.disable_anti_aliasing()
for points, triangles, color in zip(scene["points"], scene["triangles"], scene["colors"].tolist(), strict=True):
    mesh = pyvista.PolyData.from_regular_faces(points, triangles)
    plotter.add_mesh(mesh, color=color[:3], opacity=color[3], lighting=False)
if scene["colors"][:, 3].min() < 1:
    plotter.enable_depth_peeling(number_of_peels=100, occlusion_ratio=0)
plotter.camera_position = (0, 0, 3), (0, 0, 0), (0, 1, 0)
plotter.camera.parallel_projection, plotter.camera.parallel_scale = True, 1
plotter.screenshot("peer.png")
