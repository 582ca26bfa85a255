"""Which samples a triangle covers: the fill rule, snapping, clipping and culling."""

import numpy as np
import pytest

import passwright as pw
from cpu.pixel_scenes import job, rectangle, sheet

HALF = (1, 1, 1, 0.5)


def alpha(renderer, meshes, *passes, **options):
    return renderer.render(*job(meshes, *passes, **options)).pixels[..., 3]


@pytest.mark.parametrize("side", [3, 40], ids=["speck", "large"])
def test_samples_on_the_left_and_bottom_edges_are_in_and_on_the_right_and_top_are_out(cpu, side):
    drawn = alpha(cpu, [rectangle(1.5, 2.5, 1.5 + side, 2.5 + side)], size=(48, 48))[::-1]
    expected = np.zeros((48, 48))
    expected[2 : 2 + side, 1 : 1 + side] = 1
    np.testing.assert_array_equal(drawn, expected)


def test_a_right_triangle_covers_the_pixels_counted_by_hand(cpu):
    drawn = alpha(cpu, [pw.Mesh([[0, 0, 0], [4, 0, 0], [0, 4, 0]])], size=(4, 4))
    assert drawn.tolist() == [[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]]


@pytest.mark.parametrize(("offset", "columns"), [(0.4 / 256, 2), (0.6 / 256, 3)])
def test_vertices_snap_to_a_256th_of_a_pixel(cpu, offset, columns):
    assert alpha(cpu, [rectangle(0, 0, 2.5 + offset, 8)]).sum() == 8 * columns


@pytest.mark.parametrize("cells", [2, 7, 16, 24, 150])
@pytest.mark.parametrize("on_centres", [False, True])
def test_shared_edges_are_covered_once_by_triangles_of_every_size(cpu, cells, on_centres):
    positions, triangles = sheet(np.random.default_rng(cells), cells, -10, 310 if cells == 150 else 90)
    positions = np.round(positions * 2) / 2 if on_centres else positions
    np.testing.assert_array_equal(alpha(cpu, [pw.Mesh(positions, triangles, color=HALF)], size=(77, 61)), 0.5)


@pytest.mark.parametrize("seed", range(6))
def test_a_closed_surface_round_the_eye_is_covered_once_although_it_is_clipped(cpu, seed):
    random = np.random.default_rng(seed)
    shape = pw.shapes.box() if seed % 2 else pw.shapes.icosphere(1)
    mesh = pw.Mesh(shape, color=HALF, scale=tuple(random.uniform(1, 300, 3)), rotate=tuple(random.uniform(0, 360, 3)))
    view = pw.Camera(eye=(0, 0, 0.1), target=tuple(random.normal(size=3)), fov=120, near=1e-3, far=1e3)
    np.testing.assert_array_equal(alpha(cpu, [mesh], size=(67, 45), view=view), 0.5)


@pytest.mark.parametrize("reach", [1e4, 1e9, 1e17])
def test_a_huge_quad_fills_the_frame_once(cpu, reach):
    np.testing.assert_array_equal(alpha(cpu, [rectangle(-reach, -reach, reach, reach, color=HALF)]), 0.5)


def test_the_near_and_far_planes_cut_a_slope_where_arithmetic_says(cpu):
    slope = pw.Mesh([[0, 0, 8], [16, 0, -8], [16, 2, -8], [0, 2, 8]], [[0, 1, 2], [0, 2, 3]])
    assert alpha(cpu, [slope], size=(16, 2))[0].tolist() == [0] * 4 + [1] * 8 + [0] * 4


@pytest.mark.parametrize("z", [4, -4])
def test_a_face_in_the_near_or_the_far_plane_is_drawn(cpu, z):
    assert alpha(cpu, [rectangle(0, 0, 8, 8, z)]).all()


@pytest.mark.parametrize(
    ("fields", "is_front"),
    [({}, True), ({"inside_out": True}, False), ({"scale": (-1, 1, 1)}, True), ({"rotate": (0, 180, 0)}, False)],
)
def test_culling_follows_the_winding_and_mirrors_keep_their_front(cpu, fields, is_front):
    shown = {
        cull: alpha(cpu, [rectangle(-9, -9, 9, 9, cull=cull, **fields)]).all() for cull in ("none", "back", "front")
    }
    assert shown == {"none": True, "back": is_front, "front": not is_front}


def test_a_disc_covers_its_area(cpu):
    ball = pw.Mesh(pw.shapes.icosphere(4), scale=50, translate=(32, 32, 0), cull="back")
    view = pw.Camera(eye=(32, 32, 60), target=(32, 32, 0), height=64)
    assert alpha(cpu, [ball], size=(64, 64), samples=16, view=view).sum() == pytest.approx(np.pi * 25**2, rel=3e-3)


def test_triangles_with_no_area_and_scenes_with_no_triangles_draw_nothing(cpu):
    line = pw.Mesh([[0.5, 0.5, 0], [4.5, 4.5, 0], [7.5, 7.5, 0]])
    assert not alpha(cpu, [line]).any()
    assert not alpha(cpu, [], "opaque").any()
