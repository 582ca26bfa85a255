"""`edges` finds the right lines, and they show."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings

import passwright as pw
from passwright import strategies, testing
from passwright.graph.job import Planner
from passwright.graph.steps import Draw

BOX, BALL = pw.Mesh(pw.shapes.box()), pw.Mesh(pw.shapes.sphere())
TILT = np.linalg.qr([[1, 2, 3], [0, 1, 4], [5, 6, 0]])[0]
CORNER = pw.Camera(eye=(3, 2, 4))
FEATURES = {"use": "edges", "silhouettes": False}
RIMS = FEATURES | {"creases": False, "boundaries": False}


def drawn(passes, meshes, camera=CORNER, planner=None, time=0, **scene):
    """For each draw, its segments in the world."""
    job = (planner or Planner()).job(pw.Pipeline(passes), pw.Scene(meshes, camera, **scene), time=time)
    return segments_of(job)


def segments_of(job):
    draws = [step.meshes for step in job.plan.steps.values() if isinstance(step, Draw)]
    return [
        np.concatenate([m.positions[m.lines] @ m.transform[:3, :3].T + m.transform[:3, 3] for m in meshes])
        for meshes in draws
    ]


def length(*arguments, **options):
    [segments] = drawn(*arguments, **options)
    return np.linalg.norm(np.ptp(segments, axis=1), axis=1).sum()


def corners(mesh):
    return mesh.positions[mesh.triangles]


def with_t_junctions(faces):
    """Each face is cut once or twice from its first corner, where its neighbour is whole or cut elsewhere."""
    random, cut = np.random.default_rng(0), []
    for a, b, c in faces:
        stops = [b, *(b + share * (c - b) for share in np.sort(random.uniform(0.1, 0.9, random.integers(3)))), c]
        cut += [(a, *pair) for pair in pairwise(stops)]
    return np.array(cut)


DAMAGE = {
    "with T-junctions": with_t_junctions,
    "with T-junctions, in float32": lambda faces: (with_t_junctions(faces) @ TILT).astype(np.float32),
    "split by normals and UVs": lambda faces: faces,
    "wound both ways": lambda faces: np.concatenate([faces[::2], faces[1::2, ::-1]]),
    "two-sided": lambda faces: np.concatenate([faces, faces[:, ::-1]]),
    "rounded apart": lambda faces: faces + np.random.default_rng(0).normal(size=faces.shape) * 3e-8,
    "with empty faces": lambda faces: np.concatenate([faces, faces[:, [0, 1, 1]]]),
    "far away": lambda faces: faces + 1e7,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_box_has_twelve_edges_and_a_ball_none(damage):
    box, ball = (pw.Mesh(DAMAGE[damage](corners(mesh)).reshape(-1, 3)) for mesh in (BOX, BALL))
    assert length([FEATURES], [box]) == pytest.approx(12)
    assert length([FEATURES], [ball]) == 0


def test_a_seam_with_t_junctions_has_silhouettes_and_ends_in_a_boundary():
    damaged = pw.Mesh(with_t_junctions(corners(BOX)).reshape(-1, 3))
    assert length([{"use": "edges", "creases": False}], [damaged]) == pytest.approx(6)
    ledge = pw.Mesh([[0, 0, 0], [4, 0, 0], [0, 3, 0], [0, 0, 0], [0, -1, 0], [1, 0, 0]])
    assert length([FEATURES], [ledge]) == pytest.approx(3 + 5 + 3 + 1 + 2**0.5)
    assert length([FEATURES], [pw.Mesh([[0, 0, 0], [2, 0, 0], [1, 1e-4, 0]])]) == pytest.approx(4)


@pytest.mark.parametrize("damage", ["split by normals and UVs", "with T-junctions", "far away"])
def test_without_boundaries_a_model_in_several_meshes_keeps_its_creases(damage):
    box, ball = (
        [pw.Mesh(part.reshape(-1, 3)) for part in np.array_split(DAMAGE[damage](corners(mesh)), 5)]
        for mesh in (BOX, BALL)
    )
    inner = FEATURES | {"boundaries": False}
    assert length([inner], box) == pytest.approx(12) and length([inner], ball) == 0


def test_a_sliver_neither_makes_a_crease_nor_hides_one():
    points = np.array([[0, 0, 0], [2, 0, 0], [1, 0, 0], [1, 1, 0], [1, -1, 0]], float)
    faces, only = [[0, 1, 3], [1, 0, 2], [2, 0, 4], [1, 2, 4]], FEATURES | {"boundaries": False}
    assert length([only], [pw.Mesh(points, faces)]) == 0
    points[4] = 1, 0, 1
    assert length([only], [pw.Mesh(points, faces)]) == 2


def test_boundaries_wireframes_and_angles_in_the_world():
    sheet, roof = pw.Mesh(pw.shapes.quad(2)), [[0, 0, 0], [0, 0, 1], [1, -0.2, 0], [-1, -0.2, 0]]
    assert length([FEATURES], [sheet]) == 4
    assert length([FEATURES | {"wireframe": True}], [sheet]) == pytest.approx(6 + 2 * 2**0.5)
    for scale, ridge in (1, 0), ((1, 5, 1), 1):
        assert length([FEATURES | {"boundaries": False}], [pw.Mesh(roof, [[0, 1, 2], [1, 0, 3]], scale=scale)]) == ridge


def test_silhouettes_follow_each_draws_camera_through_an_animation():
    track = {"eye": {"times": [0, 1], "values": [[0, 0, 2], [2, 0, 0]]}}
    scene = pw.Scene([BALL], pw.Camera(animate=track), cameras={"top": pw.Camera(eye=(0, 2, 0), up=(0, 0, 1))})
    above = {"use": "opaque", "camera": "top", "output": "top"}
    pipeline, planner = pw.Pipeline(["edges", above, "opaque", {"use": "overlay", "image": "top"}]), Planner()
    for time, axis in (0, 2), (1, 0), (0, 2):
        from_above, main = segments_of(planner.job(pipeline, scene, time=time))
        # From 2 away, the horizon of a ball of radius 1/2 is 1/8 nearer than its centre.
        assert np.abs(main[..., axis] - 1 / 8).max() < 0.06 and np.abs(from_above[..., 1] - 1 / 8).max() < 0.06
    assert planner.job(pipeline, scene).plan is planner.job(pipeline, scene).plan


def test_they_follow_vertex_passes():
    [moved] = drawn([FEATURES, {"use": "displace", "amount": 0.5}], [pw.Mesh(pw.shapes.quad())])
    assert len(moved) == 4 and moved[..., 2] == pytest.approx(0.5)


@pytest.mark.parametrize("cap", [None, "red", "#ff000080"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("shift", [0, 1e7])
@pytest.mark.parametrize(
    "cut, places, rims, between_caps",
    [
        ({"use": "clip_plane", "normal": (0, 1, 0)}, {"point": (0, 0.1, 0)}, 4, 0),
        ({"use": "corner_cut"}, {"point": (0, 0, 0)}, 3, 1.5),
        ({"use": "section_box"}, {"low": (0, 0, -1), "high": (1, 1, 1)}, 4, 1),
        ({"use": "section_box", "keep": "outside"}, {"low": (-0.1, -0.1, -1), "high": (0.1, 0.1, 1)}, 1.6, 4),
    ],
)
def test_each_rim_of_a_cut_is_drawn_once(cut, places, rims, between_caps, cap, order, shift):
    cut = cut | {"cap": cap} | {key: np.add(place, shift) for key, place in places.items()}
    found = length([cut, RIMS][::order], [BOX.replace(translate=(shift,) * 3)], pw.Camera(orbit=(30, 20)))
    assert found == pytest.approx(rims + between_caps * bool(cap), abs=1e-3)


def picture(renderer, passes, meshes, camera=CORNER):
    pipeline = pw.Pipeline(passes, size=(96, 96), background="white")
    frame = renderer.render(pipeline, scene := pw.Scene(meshes, camera), keep=["id"])

    def at(*points):
        clip = np.c_[points, np.ones(len(points))] @ scene.view(1.0).matrix.T
        x, y = (48 + (48, -48) * clip[:, :2] / clip[:, 3:]).astype(int).T
        return frame.pixels[y, x, :3], frame.id[y, x]

    return at


@pytest.mark.parametrize("draw", ["opaque", "depth_peel"])
def test_rims_show_whole_and_what_is_cut_or_hidden_does_not(any_renderer, draw):
    passes = [{"use": "edges", "color": "red", "width": 3}, {"use": "corner_cut", "cap": "white"}, "light", draw]
    at = picture(any_renderer, passes, [BOX], pw.Camera(eye=(1.6, 1.2, 1.4)))
    along = np.linspace(0.02, 0.48, 12)
    for start, way in (
        ((0, 0.5, 0), (1, 0, 0)),
        ((0, 0, 0), (0, 1, 0)),
        ((0.5, 0, 0), (0, 0, 1)),
        ((0.5, 0, 0.5), (0, -1, 0)),
    ):
        colors, ids = at(*start + np.outer(along, way))
        assert colors == pytest.approx(np.tile([1, 0, 0], (12, 1))) and (ids == 0).all()
    assert np.ptp(at((0.5, 0.25, 0.5), (-0.5, -0.5, 0.33))[0], axis=1).max() < 1e-5


def test_holes_cut_the_lines_and_other_colours_leave_them_alone(any_renderer):
    holes = {"use": "holes", "rects": [[0.4, -1, 0.6, 0.5]]}
    passes = [holes, "colormap", {"use": "edges", "color": "red", "width": 3}]
    sheet = pw.Mesh(pw.shapes.quad(), attributes={"heat": np.arange(4)})
    colors, _ = picture(any_renderer, passes, [sheet], pw.Camera(eye=(0, 0, 2)))((0, -0.5, 0), (0.3, -0.5, 0))
    assert colors.tolist() == [[1, 1, 1], [1, 0, 0]]


def test_a_clear_mesh_is_framed_and_shows_all_its_edges(cpu):
    pipeline = pw.Pipeline(["edges"], size=(64, 64))
    alpha = cpu.render(pipeline, pw.Scene([BOX.replace(color="transparent", translate=(9, 9, 9))])).pixels[..., 3]
    assert np.count_nonzero(np.diff(alpha[32]) > 0) == 4


@settings(max_examples=20)
@given(strategies.examples("edges"))
def test_the_gpu_agrees_with_the_reference(gl, example):
    pipeline, scene, time = example
    testing.assert_valid(pipeline, scene, gl.render(pipeline, scene, time=time), time=time)
