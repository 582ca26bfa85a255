"""A camera with no eye: centred and tight on what is drawn, wherever it goes."""

import numpy as np
import pytest

import passwright as pw
from passwright.scene.extremes import CELLS, extreme_points
from passwright.scene.framing import MARGIN

WEDGE = pw.Mesh([[0, 0, 0], [5, 0, 0], [0, 1, 0], [0, 0, 1], [99, 99, 99]], [[0, 1, 2], [0, 2, 3]])  # one is unused


def outline(scene, aspect=1.5, times=(0,)):
    """The lowest and highest corner of the triangles on screen, in normalised device coordinates."""
    seen = []
    for time in times:
        matrix = scene.view(aspect, time).matrix
        for mesh in scene.meshes.at(time):
            points = mesh.positions[np.unique(mesh.triangles)]
            clip = np.column_stack([points, np.ones(len(points))]) @ (matrix @ mesh.transform).T
            seen.append(clip[:, :3] / clip[:, 3:])
    seen = np.concatenate(seen)
    assert np.abs(seen[:, 2]).max() < 1
    return seen[:, :2].min(axis=0), seen[:, :2].max(axis=0)


def assert_framed(scene, aspect=1.5, times=(0,), within=1e-3):
    low, high = outline(scene, aspect, times)
    assert low + high == pytest.approx((0, 0), abs=2 * within)
    assert high.max() == pytest.approx(1 / MARGIN, abs=within)


def painted(renderer, meshes, passes, camera=None, size=(64, 48)):
    """The first and last column and row that a render covers."""
    frame = renderer.render(pw.Pipeline(passes, size=size), pw.Scene(meshes, camera))
    rows, columns = np.nonzero(frame.pixels[..., 3])
    return columns.min(), columns.max(), rows.min(), rows.max()


def test_a_lone_sphere_is_in_the_middle(any_renderer):
    camera = pw.Camera(fov=30, orbit=(25, 18))
    assert painted(any_renderer, [pw.Mesh(pw.shapes.sphere())], ["opaque"], camera) == (10, 53, 2, 45)


@pytest.mark.parametrize("aspect", [0.2, 1, 4])
@pytest.mark.parametrize("orbit", [(0, 0), (25, 18), (-130, -60), (0, 90)])
@pytest.mark.parametrize("fov", [10, 70])
def test_a_lopsided_mesh_is_centred_and_tight(aspect, orbit, fov):
    assert_framed(pw.Scene([WEDGE], pw.Camera(orbit=orbit, fov=fov)), aspect)


def test_an_orthographic_view_is_centred():
    low, high = outline(pw.Scene([WEDGE], pw.Camera(orbit=(25, 18), height=10)))
    assert low + high == pytest.approx((0, 0), abs=1e-9)


def test_a_given_target_stays_in_the_middle():
    scene = pw.Scene([WEDGE], pw.Camera(target=(1, 2, 0), orbit=(25, 18)))
    assert (scene.view(1.5).matrix @ (1, 2, 0, 1))[:2] == pytest.approx((0, 0))
    assert np.abs(outline(scene)).max() == pytest.approx(1 / MARGIN)


def test_meshes_that_no_pass_draws_are_not_framed(cpu):
    ball, far = pw.Mesh(pw.shapes.sphere(), name="ball"), pw.Mesh(pw.shapes.box(), translate=(30, 0, 0))
    only_ball = {"use": "opaque", "meshes": ["ball"]}
    assert painted(cpu, [ball, far], [only_ball]) == painted(cpu, [ball], ["opaque"])
    assert painted(cpu, [ball, far], [only_ball, "opaque"]) == painted(cpu, [ball, far], ["opaque"])


@pytest.mark.parametrize("shape", [(1, 1, 1), (1000, 1, 1), (1, 1, 0)])
def test_extreme_points_reach_nearly_as_far_as_all_do_even_across_a_thin_shape(shape):
    rng = np.random.default_rng(1)
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    points = rng.uniform(-1, 1, (300_000, 3)) * shape @ turn + 1e6
    kept = extreme_points(points)
    assert len(kept) <= 2 * CELLS**2
    for direction in [*turn[np.flatnonzero(shape)], *rng.normal(size=(20, 3))]:
        assert np.ptp(kept @ direction) > 0.99 * np.ptp(points @ direction)


def test_many_meshes_are_framed_together():
    ball = pw.shapes.sphere()
    meshes = [pw.Mesh(ball, translate=place) for place in np.random.default_rng(2).normal(size=(150, 3)) * 3]
    assert_framed(pw.Scene(meshes, pw.Camera(orbit=(40, 10))), within=1 / CELLS)


JUMP = {"times": [0, 10.1, 10.6, 11.1, 60], "values": [[0, 0, 0], [0, 0, 0], [0, 5, 0], [0, 0, 0], [0, 0, 0]]}
SPIN = {"times": [0, 60], "values": [[0, 0, 0], [0, 0, 24 * 360]]}
GROW = {"times": [0, 60], "values": [3, 1], "ease": "smooth"}


@pytest.mark.parametrize(
    "tracks",
    [
        {"translate": JUMP},
        {"translate": JUMP | {"ease": "step"}, "scale": GROW},
        {"translate": {"times": [0, 10.6], "values": [[0, 0, 0], [9, 0, 0]], "loop": True}},
        {"rotate": SPIN},
        {"color": {"times": [0, 1], "values": [[0, 0, 0], [1, 1, 1]]}},
    ],
    ids=["a brief jump", "steps", "the end of a loop", "a spin", "no movement"],
)
def test_the_whole_movement_is_framed_and_the_frame_holds_still(tracks):
    scene = pw.Scene([WEDGE.replace(animate=tracks)], pw.Camera(orbit=(25, 18)))
    assert_framed(scene, times=[*np.linspace(0, 2.5, 80), 10.6 - 1e-6, 10.6, 60], within=0.01)
    assert np.array_equal(scene.view(1.5, 0).view, scene.view(1.5, 10.6).view)


def test_loops_of_different_lengths_stay_in_view_after_the_last_key():
    tracks = {
        "translate": {"times": [0, 1], "values": [[0, 0, 0], [0, 9, 0]], "loop": True},
        "rotate": {"times": [0, 1.1], "values": [[0, 0, 0], [0, 0, 360]], "loop": True},
    }
    assert np.abs(outline(pw.Scene([WEDGE.replace(animate=tracks)]), times=np.linspace(0, 11, 200))).max() < 0.94


def test_a_turntable_keeps_its_distance_and_shows_every_side():
    scene = pw.Scene([WEDGE], pw.Camera(animate={"orbit": {"times": [0, 1], "values": [[0, 20], [360, 20]]}}))
    assert np.abs(outline(scene, times=np.linspace(0, 1, 100))).max() == pytest.approx(1 / MARGIN, abs=0.01)
    centres = [scene.view(1.5, time).view @ (2.5, 0.5, 0.5, 1) for time in (0, 0.3, 0.8)]
    assert np.ptp(centres, axis=0) == pytest.approx((0, 0, 0, 0), abs=1e-9)
