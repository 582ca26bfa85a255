"""In a small frame compiling costs more than drawing, so meshes and passes share programs."""

import numpy as np
import pytest

import passwright as pw

pytestmark = pytest.mark.gl

CORNERS = [(-1, -1, 0), (1, -1, 0.5), (0, 1, -0.5)]
SIZE = 23, 19


def compiled_by(gl, pipeline, scene, **options):
    before = gl.device.resources.programs.compiled
    verdict = pw.check(pipeline, scene, gl.render(pipeline, scene, **options))
    assert verdict.ok, str(verdict)
    return gl.device.resources.programs.compiled - before


def test_one_program_serves_for_any_shape_normals_and_occluders(gl):
    passes = [pw.make_pass("normal_color"), pw.make_pass("sorted", meshes=["glass"])]
    wall = pw.Mesh(np.multiply(CORNERS, (1, 0.5, -1)), name="wall")
    glass = pw.Mesh(CORNERS, name="glass", color=(1, 1, 1, 0.5))
    line = pw.Mesh(CORNERS, lines=[(0, 1), (1, 2)], name="glass", line_width=3)
    points = pw.Mesh(CORNERS, points=[0, 1, 2], name="glass", point_size=5)
    behind_a_wall = pw.Pipeline([pw.make_pass("opaque", meshes=["wall"]), *passes], size=SIZE)
    compiled_by(gl, behind_a_wall, pw.Scene([wall, glass, line]))
    for mesh in glass.replace(normals=np.eye(3)), points, points.replace(point_shape="sphere", normals=np.eye(3)):
        assert compiled_by(gl, pw.Pipeline(passes, size=SIZE), pw.Scene([mesh])) == 0


def test_depth_alone_is_drawn_without_the_passes_that_only_shade(gl):
    scene = pw.Scene([pw.Mesh(CORNERS, color=(1, 1, 1, 0.5))])
    compiled_by(gl, pw.Pipeline([pw.make_pass("weighted_oit")], size=SIZE), scene, keep=["depth"])
    lit = pw.Pipeline([pw.make_pass("pbr"), pw.make_pass("sorted")], size=SIZE)
    compiled_by(gl, lit, scene)
    assert compiled_by(gl, lit, scene, keep=["depth"]) == 0


def test_a_false_promise_to_hide_nothing_fails(gl):
    class Slit(pw.SurfacePass):
        name = "slit"
        hides = reveals_clear = False
        glsl = "void apply(inout Fragment f) { if (f.cell.x == 11) discard; }"

    pipeline, scene = pw.Pipeline([Slit(), pw.make_pass("sorted")], size=SIZE), pw.Scene([pw.Mesh(CORNERS)])
    assert pw.check(pipeline, scene, gl.render(pipeline, scene)).ok
    assert not pw.check(pipeline, scene, gl.render(pipeline, scene, keep=["depth"])).ok
