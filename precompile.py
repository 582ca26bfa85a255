"""Compile every kernel now, by making tiny frames that use each. A run compiles only those that its frames need.

python precompile.py            both halves, side by side
python precompile.py drawing    only the kernels that render; `checking` is the other half
"""

import subprocess
import sys

import numpy as np

import passwright as pw
from passwright_passes.shadows.filtering import ShadedPoints, filtered
from passwright_reference.coplanar.overlap import find_coplanar
from passwright_reference.coplanar.tree import build_tree
from passwright_reference.pictures import sample_picture
from passwright_reference.raster.triangle_list import make_triangle_list
from passwright_reference.solids import find_star_shaped

PICTURE = np.full((4, 4, 4), 128, np.uint8)


class FieldReader(pw.SurfacePass):
    name = "field_reader"
    glsl = "void apply(inout Fragment f) { f.color.rgb = f.world + f.normal + f.face_normal; }"

    def reference(self, f: pw.Fragments) -> None:
        f.color[:, :3] = f.world + f.normal + f.face_normal


class Merger(pw.DrawPass):
    name = "merger"
    glsl = "vec4 apply(Fragment f) { return f.color; }"


class Copier(pw.ImagePass):
    name = "copier"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv); }"


class Bender(pw.VertexPass):
    name = "bender"
    turns_normals = True
    glsl = "void apply(inout Vertex v) { v.world.z += v.world.x * v.world.y; }"


def frames() -> list[tuple[pw.Pipeline, pw.Scene]]:
    looks = {"texture": PICTURE, "uvs": np.eye(3, 2)}
    glass = pw.Mesh(np.eye(3), color=(1, 1, 1, 0.5), normals=np.eye(3), **looks)
    strokes = pw.Mesh(np.eye(3), [[0, 1, 2]], lines=[[0, 1], [1, 2]], points=[0], alpha_mode="opaque", **looks)
    scene = pw.Scene([glass, pw.Mesh(pw.shapes.box()), strokes])
    lists = [
        [Bender(), FieldReader(), pw.make_pass("depth_peel", layers=2)],
        [Merger()],
        [pw.make_pass("light"), pw.make_pass("opaque"), pw.make_pass("blur"), pw.make_pass("overlay", image=PICTURE)],
        [pw.make_pass("pbr", shadows=True), pw.make_pass("weighted_oit"), pw.make_pass("fxaa")],
        [pw.make_pass("opaque"), pw.make_pass("outline")],
    ]
    solid = pw.Pipeline([Bender(), FieldReader(), pw.make_pass("opaque"), pw.make_pass("sorted")], size=(4, 4))
    over_a_picture = [(pw.Pipeline(passes, input=PICTURE, samples=4), scene) for passes in lists]
    return [*over_a_picture, (solid, pw.Scene([pw.Mesh(pw.shapes.sphere(), texture=PICTURE)]))]


def drawing() -> None:
    with pw.Renderer("cpu") as renderer:
        for pipeline, scene in frames():
            renderer.render(pipeline, scene).rgba8()
        renderer.render(pw.Pipeline([pw.make_pass("blur", sigma=6)], input=PICTURE.repeat(16, axis=0)))  # through cells
    for stored, asked in (np.float32, np.float32), (np.float32, np.float64), (np.float64, np.float64):
        sample_picture(np.zeros((1, 1, 4), stored), np.zeros((1, 2), asked))
    for stored in np.float32, np.float64:  # a shadow map as a device made it, and with the checker's errors
        points = ShadedPoints(np.zeros((1, 3)), np.ones(1), np.zeros((1, 2)), np.ones(1), np.zeros(1))
        filtered(pw.Image(np.zeros((8, 8, 4), stored)), 0, 8, 0, points)
    # OpenGL's own kernels, for which the build may have no driver.
    triangles = make_triangle_list([pw.shapes.box()])
    find_coplanar(build_tree(triangles, np.eye(3, 4)[None]), 0.1)
    find_star_shaped(triangles, np.zeros((1, 3)))


def checking() -> None:
    for pipeline, scene in frames():
        for frame in PICTURE, PICTURE.astype(np.float32) / 255:
            pw.check(pipeline, scene, frame)
    # A large frame has short cuts of its own.
    ball = pw.Scene([pw.Mesh(pw.shapes.sphere(), texture=PICTURE, alpha_mode="opaque")])
    blank = np.zeros((160, 640, 4), np.float32)
    pw.check(pw.Pipeline([pw.make_pass("light")], size=(640, 160), samples=4), ball, blank)
    pw.check(pw.Pipeline([Copier()], input=blank), None, blank)


HALVES = {"drawing": drawing, "checking": checking}

if __name__ == "__main__":
    if sys.argv[1:]:
        HALVES[sys.argv[1]]()
    else:
        halves = [subprocess.Popen([sys.executable, __file__, half]) for half in HALVES]
        sys.exit(any([half.wait() for half in halves]))  # noqa: C419 (each is waited for)
