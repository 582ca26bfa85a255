"""Scenes whose coordinates are pixels, so that results can be worked out by hand."""

import numpy as np

import passwright as pw


def camera(size):
    """Orthographic, one unit a pixel, with (0, 0) at the bottom left. Depth is 0.5 - z / 8."""
    x, y = size[0] / 2, size[1] / 2
    return pw.Camera(eye=(x, y, 5), target=(x, y, 0), height=size[1], near=1, far=9)


def rectangle(left, bottom, right, top, z=0.0, *, uv=(0, 0, 1, 1), **fields):
    u0, v0, u1, v1 = uv
    positions = [[left, bottom, z], [right, bottom, z], [right, top, z], [left, top, z]]
    return pw.Mesh(positions, [[0, 1, 2], [0, 2, 3]], uvs=[[u0, v0], [u1, v0], [u1, v1], [u0, v1]], **fields)


def job(meshes, *passes, size=(8, 8), view=None, **fields):
    """A pipeline and a scene. A pass may be given by its name."""
    made = [pw.make_pass(item) if isinstance(item, str) else item for item in passes]
    return pw.Pipeline(made, size=size, **fields), pw.Scene(meshes, view or camera(size))


def sheet(random, cells, low, high, z=lambda x, y: 0 * x):
    """A square of jittered triangles that share all their inner edges. It returns positions and triangles."""
    y, x = np.mgrid[low : high : (cells + 1) * 1j, low : high : (cells + 1) * 1j]
    for axis in x, y:
        axis[1:-1, 1:-1] += random.uniform(-0.2, 0.2, (cells - 1, cells - 1)) * (high - low) / cells
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    triangles = corner + np.array([0, 1, cells + 2, 0, cells + 2, cells + 1])
    return np.stack([x, y, z(x, y)], -1).reshape(-1, 3), triangles.reshape(-1, 3)


def recorded_fields(renderer, meshes, names, **options):
    """Each named field of the fragments, as a picture with the top row first. No pixel may have two fragments."""
    batches = []

    class Spy(pw.SurfacePass):
        name = "spy"

        def reference(self, f):
            batches.append({name: np.array(getattr(f, name)) for name in ("cell", *names)})

    pipeline, scene = job(meshes, Spy(), **options)
    renderer.render(pipeline, scene)
    scale = round(pipeline.samples**0.5)
    x, y = np.concatenate([batch["cell"] for batch in batches]).T
    pictures = {}
    for name in names:
        values = np.concatenate([batch[name] for batch in batches])
        pictures[name] = np.full((pipeline.size[1] * scale, pipeline.size[0] * scale, *values.shape[1:]), np.nan)
        pictures[name][-1 - y, x] = values
    return pictures
