"""Small scenes whose pictures can be worked out by hand."""

import passwright as pw

FLAT = pw.Camera(eye=(0, 0, 3), height=2, near=1, far=5)
BLACK = (0, 0, 0, 1)


def sheet(color, z=0.0, **fields):
    """A quad that fills the view."""
    return pw.Mesh(pw.shapes.quad(), color=color, **{"scale": 4, "translate": (0, 0, z)} | fields)


def render(renderer, passes, meshes=(), *, camera=FLAT, size=(8, 8), samples=1, background=BLACK, **options):
    passes = [pw.make_pass(technique) if isinstance(technique, str) else technique for technique in passes]
    pipeline = pw.Pipeline(passes, size=size, samples=samples, background=background)
    return renderer.render(pipeline, pw.Scene(meshes, camera), **options)


def peel(method, **parameters):
    return pw.make_pass("depth_peel", method=method, **parameters)
