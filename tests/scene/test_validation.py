"""Bad values are stopped at the door, and good ones can't be changed afterwards."""

import pickle

import numpy as np
import pytest

import passwright as pw

TRIANGLE = np.eye(3)


@pytest.mark.parametrize(("fields", "message"), [
    ({"positions": [[0, 0, np.nan]] * 3}, r"positions\[0, 2\] is nan"),
    ({"positions": [[0, 0, 1e30]] * 3}, "must be finite and within"),
    ({"positions": [[0, 0], [1, 1], [2, 2]]}, r"rows of 3 numbers, but its shape is \(3, 2\)"),
    ({"positions": [[0, 0, 0], [1, 1]]}, "all of one length"),
    ({"positions": [["a", "b", "c"]] * 3}, "must hold numbers, not text"),
    ({"positions": "a.ply"}, r"use pw\.read_model\('a\.ply'\)\.meshes"),
    ({"show_edges": True}, "add the pass 'edges'"),
    ({"clim": (0, 1)}, "the 'range' of the pass 'colormap'"),
    ({"positions": np.zeros((4, 3))}, "come in threes"),
    ({"triangles": [[0, 1, 3]]}, r"triangles\[0\] = \[0, 1, 3\] has an index out of range"),
    ({"triangles": [[0, 1, -1]]}, "out of range"),
    ({"triangles": [[0, 1, 2**32 + 2]]}, "out of range"),
    ({"triangles": [[0, 1, 1.5]]}, "whole numbers"),
    ({"triangles": np.broadcast_to(np.int32(0), (2**27, 3))}, "past the limit"),
    ({"uvs": [[0, 0]]}, "uvs has 1 rows, but positions has 3"),
    ({"normals": [[0, 0, 1], [0, 0, 0], [0, 0, 1]]}, r"normals\[1\] is zero"),
    ({"colors": [[255, 0, 0, 255]] * 3}, "must be uint8"),
    ({"color": "#12345"}, "is not '#rrggbb'"),
    ({"color": [1, 0, 0, 255]}, "alpha ends at 1"),
    ({"colour": "red"}, "did you mean 'color"),
    ({"polyline": [[0, 1]]}, "did you mean 'polylines'"),
    ({"opacity": 0.5}, "the fourth number of 'color'"),
    ({"scalars": [0, 1, 2]}, "by name in 'attributes'"),
    ({"translate": [0, np.inf, 0]}, "translate.*finite"),
    ({"scale": 1e30}, "takes it past"),
    ({"rotate": {"axis": [0, 0, 0], "degrees": 5}}, "zero axis"),
    ({"matrix": np.ones((4, 4))}, "last row"),
    ({"animate": {"rotat": {"times": [0, 1], "values": [0, 1]}}}, "did you mean 'rotate'"),
    ({"animate": {"scale": {"times": [1, 0], "values": [0, 1]}}}, "times must rise"),
    ({"animate": {"color": {"times": [0, 1], "values": [[1, 1, 1, 1], [1, 1, 1, 2]]}}}, "alpha ends at 1"),
])  # fmt: skip
def test_a_bad_mesh_is_named_with_its_key(fields, message):
    with pytest.raises(pw.PasswrightError, match=f"^mesh 'wall': .*{message}"):
        pw.Mesh(name="wall", **{"positions": TRIANGLE} | fields)


@pytest.mark.parametrize(("use", "theirs", "ours"), [
    (None, "position", "eye"),
    (None, "parallel_projection", "orthographic"),
    ("colormap", "clim", "range"),
    ("colormap", "scalars", "attribute"),
    ("clip_plane", "origin", "point"),
])  # fmt: skip
def test_pyvistas_words_lead_to_ours(use, theirs, ours):
    with pytest.raises(pw.PasswrightError, match=f"did you mean '{ours}'"):
        pw.make_pass(use, **{theirs: 1}) if use else pw.Camera(**{theirs: 1})


def test_selecting_among_meshes_without_names_says_to_name_one(cpu):
    with pytest.raises(pw.PasswrightError, match="no mesh is named 'a'; none has a name"):
        cpu.render(pw.Pipeline([{"use": "light", "meshes": "a"}], size=(1, 1)), pw.Scene([TRIANGLE]))


@pytest.mark.parametrize(("fields", "message"), [
    ({"eye": [1, 2, 3], "target": [1, 2, 3]}, "the same point"),
    ({"eye": [0, 3, 0]}, "up lies along the view"),
    ({"up": [0, 0, 0]}, "up is zero"),
    ({"near": 2, "far": 2}, "must be less than far"),
    ({"near": 0}, "above 0"),
    ({"fov": 180}, "less than 180"),
    ({"fov": 40, "height": 2}, "not both"),
])  # fmt: skip
def test_a_camera_that_cannot_see_is_refused(fields, message):
    with pytest.raises(pw.PasswrightError, match=message):
        pw.Camera(**fields)


@pytest.mark.parametrize(("fields", "message"), [
    ({"size": [0, 0]}, "size: 0×0 has no pixels"),
    ({"size": [40_000, 1]}, "past the limit"),
    ({"size": [16_000, 16_000], "samples": 4}, "past the limit"),
    ({"samples": 2}, "1, 4, 9 or 16"),
])  # fmt: skip
def test_a_frame_past_the_limits_is_refused(fields, message):
    with pytest.raises(pw.PasswrightError, match=message):
        pw.Pipeline(**fields)


@pytest.mark.parametrize("copy", [lambda mesh: mesh, lambda mesh: pickle.loads(pickle.dumps(mesh))])
def test_arrays_cannot_change_after_validation(copy):
    triangles = np.array([[0, 1, 2]], np.int32)
    mesh = copy(pw.Mesh(TRIANGLE, triangles))
    triangles[0, 0] = 10**9
    assert mesh.triangles.tolist() == [[0, 1, 2]]
    with pytest.raises(ValueError, match="read-only"):
        mesh.triangles[0, 0] = 10**9
    with pytest.raises(ValueError, match="WRITEABLE"):
        mesh.triangles.flags.writeable = True
    with pytest.raises(pw.PasswrightError, match="replace"):
        mesh.translate = (1, 0, 0)


def test_colours_in_text_are_srgb_and_in_numbers_linear():
    assert pw.Mesh(TRIANGLE, color="#BC00FF80").color == pytest.approx((0.5029, 0, 1, 128 / 255), abs=1e-4)
    assert pw.Mesh(TRIANGLE, color="Red").color == pw.Mesh(TRIANGLE, color=[1, 0, 0]).color == (1, 0, 0, 1)
    assert pw.Mesh(TRIANGLE, colors=np.full((3, 3), 188, np.uint8)).colors[0] == pytest.approx(
        [0.5029] * 3 + [1], abs=1e-4
    )


def test_a_moved_mesh_shares_its_geometry():
    mesh = pw.Mesh(TRIANGLE, color="red")
    moved = mesh.replace(translate=(1, 0, 0))
    assert moved.geometry is mesh.geometry
    assert moved != mesh
    assert moved.replace(translate=(0, 0, 0)) == pw.Mesh(TRIANGLE.copy(), color="red")
