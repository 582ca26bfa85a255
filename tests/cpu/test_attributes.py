"""What surface passes are told about a fragment, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import passwright as pw
from cpu.pixel_scenes import job, recorded_fields, rectangle, sheet

ABOVE_FLOOR = pw.Camera(eye=(0, 1, 0), target=(0, 1, -1), fov=90, near=0.25, far=100)


@pytest.mark.parametrize("cells", [2, 60, 300], ids=["clipped", "mixed", "specks"])
def test_a_floor_that_runs_behind_the_eye_is_interpolated_in_perspective(cpu, cells):
    flat, triangles = sheet(np.random.default_rng(0), cells, -40, 40)
    floor = pw.Mesh(flat[:, [0, 2, 1]], triangles, uvs=flat[:, :2] / 4)
    got = recorded_fields(cpu, [floor], ["world", "view", "uv", "depth"], size=(32, 32), view=ABOVE_FLOOR)
    down, right = np.meshgrid((np.arange(16) + 0.5) / 16, (np.arange(32) - 15.5) / 16, indexing="ij")
    distance = 1 / down
    world = np.stack([right * distance, 0 * down, -distance], -1)
    assert np.isnan(got["depth"][:16]).all()
    near = slice(4, None)  # nearer the horizon, the small triangles are slivers
    assert_allclose(got["world"][16:][near], world[near], atol=1e-5)
    assert_allclose(got["view"][16:][near], world[near] - (0, 1, 0), atol=1e-5)
    assert_allclose(got["uv"][16:][near], world[near][..., ::2] / 4, atol=1e-5)
    assert_allclose(got["depth"][16:][near], (100 * (distance - 0.25) / (99.75 * distance))[near], atol=1e-4)


def test_normals_of_a_stretched_sphere_are_those_of_the_ellipsoid(cpu):
    ball = pw.Mesh(pw.shapes.icosphere(5), scale=(30, 20, 4), translate=(16, 16, 0), cull="back")
    got = recorded_fields(cpu, [ball], ["world", "normal"], size=(32, 32))
    gradient = (got["world"] - (16, 16, 0)) / np.square([15, 10, 2])
    inner = got["world"][..., 2] > 0.5
    assert inner.sum() > 400
    assert_allclose(
        got["normal"][inner], (gradient / np.linalg.norm(gradient, axis=-1, keepdims=True))[inner], atol=3e-3
    )


def test_a_mesh_without_normals_or_uvs_has_its_faces_normal_and_zero_uvs(cpu):
    slope = pw.Mesh([[0, 0, 0], [4, 0, -3], [0, 4, 0]])
    got = recorded_fields(cpu, [slope, rectangle(5, 5, 8, 8)], ["normal", "view_normal", "uv"])
    assert_allclose([got["normal"][-1, 0], got["view_normal"][-1, 0]], [[0.6, 0, 0.8]] * 2, atol=1e-6)
    assert got["uv"][-1, 0].tolist() == [0, 0]


def test_pixel_is_in_output_pixels_from_the_bottom_left(cpu):
    got = recorded_fields(cpu, [rectangle(0, 0, 3, 2)], ["pixel"], size=(3, 2), samples=4)["pixel"]
    assert got[-1, 0].tolist() == [0.25, 0.25]
    assert got[0, -1].tolist() == [2.75, 1.75]


def test_each_fragment_has_its_own_meshs_values(cpu):
    glow = np.array([[[0.5, 0.5, 0.5], [1, 0, 0]]], np.float32)
    meshes = [
        rectangle(0, 0, 1, 1, lit=False, inside_out=True),
        rectangle(1, 0, 3, 1, emission=(2, 4, 6), emission_texture=glow, filter="nearest"),
    ]
    got = recorded_fields(cpu, meshes, ["mesh", "lit", "front", "emission", "world_error"], size=(3, 1))
    assert [got[name][0].tolist() for name in ("mesh", "lit", "front")] == [[0, 1, 1]] * 3
    assert got["emission"][0].tolist() == [[0, 0, 0], [1, 2, 3], [2, 0, 0]]
    assert_allclose(got["world_error"][0, :2], [mesh.world_error for mesh in meshes], rtol=1e-6)


def test_vertex_colours_interpolate_with_straight_alpha(cpu):
    mesh = rectangle(0, 0, 1, 1, colors=[[1, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 0], [1, 0, 0, 1]], color=(1, 0.5, 1, 1))
    assert_allclose(cpu.render(*job([mesh], size=(1, 1))).pixels[0, 0], [0.25, 0.125, 0, 0.5], atol=1e-7)


def test_a_model_far_from_the_origin_is_drawn_as_it_is_at_home(cpu):
    def picture(at):
        view = pw.Camera(eye=(at + 1, 1, 2), target=(at, 0, 0))
        box = pw.shapes.box()
        moved = pw.Mesh(box.replace(positions=box.positions + np.array([at, 0, 0])))
        return cpu.render(*job([moved], "normal_color", size=(32, 32), view=view)).pixels

    assert_array_equal(picture(1e7) > 0, picture(0) > 0)
    assert_allclose(picture(1e7), picture(0), atol=1e-6)


def test_fragments_cannot_be_read_once_their_memory_is_reused(cpu):
    kept = []

    class Hoarder(pw.SurfacePass):
        def reference(self, f):
            kept.append(f)

    cpu.render(*job([rectangle(0, 0, 8, 8)], Hoarder()))
    with pytest.raises(pw.PasswrightError, match="after its reference returned"):
        _ = kept[0].world
