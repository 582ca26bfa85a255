"""Transforms, framing and tracks."""

import numpy as np
import pytest

import passwright as pw


def on_screen(scene, aspect=1.5, time=0.0):
    """Each corner of the scene's boxes in normalised device coordinates."""
    corners = scene.meshes.at(time).corners
    clip = np.column_stack([corners, np.ones(len(corners))]) @ scene.view(aspect, time).matrix.T
    return clip[:, :3] / clip[:, 3:]


def test_scale_then_turns_about_the_fixed_axes_then_translation():
    mesh = pw.Mesh(np.eye(3), scale=(1, 2, 1), rotate=(90, 90, 0), translate=(0, 0, 5))
    assert (mesh.transform @ (0, 1, 0, 1)).tolist() == [2, 0, 5, 1]  # y to z, then z to x
    about_diagonal = pw.Mesh(np.eye(3), rotate={"axis": (1, 1, 1), "degrees": 120})
    assert about_diagonal.transform @ (1, 0, 0, 1) == pytest.approx((0, 1, 0, 1))


@pytest.mark.parametrize(("fields", "normal", "flipped"), [
    ({}, 1, False),
    ({"inside_out": True}, -1, True),
    ({"scale": (-1, 1, 1)}, 1, True),
    ({"scale": (1, 1, -1)}, -1, True),
    ({"scale": (1, 1, 0)}, 1, False),
])  # fmt: skip
def test_normals_and_winding_follow_mirrors(fields, normal, flipped):
    mesh = pw.Mesh(pw.shapes.quad(), **fields)
    assert (mesh.normal_matrix @ (0, 0, 1)).tolist() == [0, 0, normal]
    assert mesh.flipped == flipped


@pytest.mark.parametrize("aspect", [0.3, 1, 3])
@pytest.mark.parametrize(("scale", "distance"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e8)])
@pytest.mark.parametrize("orbit", [(0, 0), (25, 18)])
def test_any_scene_is_framed_and_uses_most_of_the_depth_range(aspect, scale, distance, orbit):
    box = pw.shapes.box()
    mesh = pw.Mesh(box.positions * (scale, 2 * scale, scale) + distance, box.triangles)
    corners = on_screen(pw.Scene([mesh], pw.Camera(orbit=orbit)), aspect)
    assert 0.85 < np.abs(corners[:, :2]).max() < 1
    assert -1 < corners[:, 2].min() < -0.8 < 0.8 < corners[:, 2].max() < 1
    assert np.ptp(mesh.geometry.local, axis=0) == pytest.approx((scale, 2 * scale, scale), rel=1e-6)


@pytest.mark.parametrize("rotate", [(0, 0, 0), (90, 0, 0), (0, 90, 0)])
def test_a_flat_scene_is_never_seen_edge_on(rotate):
    corners = on_screen(pw.Scene([pw.Mesh(pw.shapes.quad(), rotate=rotate)]), aspect=1)
    assert np.ptp(corners[:, :2], axis=0).min() > 1.5


def test_a_moving_scene_stays_in_a_frame_that_holds_still():
    track = pw.Track(times=(0, 2), values=((0, 0, 0), (5, 0, 0)))
    scene = pw.Scene([pw.Mesh(pw.shapes.box(), animate={"translate": track})])
    assert np.array_equal(scene.view(1.5, 0).view, scene.view(1.5, 2).view)
    assert max(np.abs(on_screen(scene, time=time)).max() for time in (0, 1, 2)) < 1


@pytest.mark.parametrize(("fields", "values"), [
    ({}, [0, 2, 8, 4, 0]),
    ({"ease": "smooth"}, [0, 1.25, 8, 4, 0]),
    ({"ease": "step"}, [0, 0, 8, 8, 0]),
    ({"loop": True}, [4, 2, 8, 4, 4]),
])  # fmt: skip
def test_tracks(fields, values):
    track = pw.Track(times=(0, 1, 3), values=(0, 8, 0), **fields)
    assert [track.at(time) for time in (-1, 0.25, 1, 2, 3.5)] == pytest.approx(values)
