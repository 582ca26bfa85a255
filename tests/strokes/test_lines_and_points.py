"""Lines and points, on every device, against pictures that are worked out here."""

from itertools import pairwise

import numpy as np
import pytest

import passwright as pw

SIDE = 48
FLAT = pw.Camera(eye=(0, 0, 100), height=SIDE, near=10, far=200)  # a world unit is a pixel
HALF = (1, 0, 0, 0.5)
X, Y = np.meshgrid(np.arange(SIDE) - SIDE / 2 + 0.5, SIDE / 2 - 0.5 - np.arange(SIDE))


def draw(renderer, meshes, passes=(), camera=FLAT, keep=(), **settings):
    """The frame, which must also be within tight ranges."""
    pipeline, scene = pw.Pipeline(list(passes), size=(SIDE, SIDE), **settings), pw.Scene(meshes, camera)
    frame = renderer.render(pipeline, scene, keep=keep)
    verdict = pw.check(pipeline, scene, frame.pixels)
    assert verdict.ok, verdict
    return frame


def away(points):
    """Each pixel's distance from a polyline."""
    found = np.inf
    for (ax, ay, _), (bx, by, _) in pairwise(points):
        t = np.clip(((X - ax) * (bx - ax) + (Y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2 or 1), 0, 1)
        found = np.minimum(found, np.hypot(X - ax - t * (bx - ax), Y - ay - t * (by - ay)))
    return found


def polyline(points, /, **keys):
    return pw.Mesh(points, polylines=[range(len(points))], **keys)


def divided(points, count):
    steps = np.linspace(0, len(points) - 1, count * (len(points) - 1) + 1)
    return np.column_stack([np.interp(steps, range(len(points)), axis) for axis in np.transpose(points)])


BEND = [[-17.2, -15.1, -30], [-12.3, 14.4, 20], [15.6, 11.3, -5], [3.1, -16.2, 9]]
RING = [[14 * np.cos(turn), 14 * np.sin(turn), 9 * np.sin(3 * turn)] for turn in np.arange(200) * np.pi / 100]


@pytest.mark.parametrize(
    ("points", "run"),
    [(BEND, range(4)), (BEND, [0, 1, 1, 2, 3, 0]), (divided(BEND, 40), range(121)), (RING, [*range(200), 0])],
    ids=["bends", "closed", "dense corners", "dense ring"],
)
def test_a_translucent_line_blends_once(any_renderer, points, run):
    alpha = draw(any_renderer, pw.Mesh(points, polylines=[run], line_width=7, color=HALF)).pixels[..., 3]
    distances = away(np.array(points)[list(run)])
    assert (alpha[distances < 3.49] == 0.5).all() and (alpha[distances > 3.51] == 0).all()


@pytest.mark.parametrize("method", ["peel", "lists"])
def test_branches_blend_once_and_crossings_twice(any_renderer, method):
    passes, ends = (
        [{"use": "depth_peel", "method": method}],
        [[-20, 0, 0], [20, 0, 0], [0, 20, 1], [0, -20, 1], [0, 0, 0]],
    )

    def middle(**keys):
        return draw(any_renderer, pw.Mesh(ends, line_width=6, color=HALF, **keys), passes).pixels[22:26, 22:26, 3]

    assert (middle(lines=[[0, 4], [4, 1], [2, 4], [3, 4]]) == 0.5).all()
    assert (middle(lines=[[0, 1], [2, 3]]) == 0.75).all()
    assert (middle(polylines=[[0, 1, 2, 3]]) == 0.75).all()


@pytest.mark.parametrize("samples", [1, 4])
def test_width_is_in_output_pixels_across_the_near_plane(any_renderer, samples):
    line = polyline([[0, -1, -40], [0, -1, 9]], line_width=5)
    frame = draw(any_renderer, line, camera=pw.Camera(eye=(0, 0, 3), near=0.1, far=99), samples=samples)
    assert np.allclose(frame.pixels[30:, :, 3].sum(axis=1), 5)


def test_the_thinnest_lines_and_points_show(any_renderer):
    alpha = draw(any_renderer, polyline([[-30, -7, 0], [30, 9.3, 0]], line_width=0.01)).pixels[..., 3]
    assert (alpha.sum(axis=0) >= 1).all() and alpha.sum() < 1.1 * SIDE
    dots = pw.Mesh([[0, 0, 0], [5.5, 5.5, 0], [-7.3, 2.9, 0]], points="all", point_size=0.01)
    assert draw(any_renderer, dots).pixels[..., 3].sum() == 3


@pytest.mark.parametrize("slant", [0, 50, 87])
@pytest.mark.parametrize("apart", [False, True], ids=["one draw", "two draws"])
def test_a_line_on_a_surface_shows_whole(any_renderer, slant, apart):
    turn, camera = {"rotate": (-slant, 0, 0)}, pw.Camera(eye=(0, 0, 60), near=1, far=9000)
    line = polyline([[-12, -3, 0], [2, 1, 0], [13, -8, 0]], line_width=5, color="red", name="line", **turn)
    floor = pw.Mesh(pw.shapes.quad(), scale=4000, color="blue", name="floor", **turn)
    passes = [{"use": "opaque", "meshes": ["floor"]}, {"use": "depth_peel", "meshes": ["line"]}] if apart else []
    alone = draw(any_renderer, line, camera=camera).pixels[..., 0]
    shown = draw(any_renderer, [line, floor], passes, camera).pixels[..., 0]
    assert alone.sum() > 100 and (shown == alone).all()


def test_a_line_behind_a_thin_wall_is_hidden_and_one_behind_glass_is_whole(any_renderer):
    line, wall = polyline([[-20, 0, 0], [20, 3, 0]], line_width=12, color="red"), pw.Mesh(pw.shapes.quad(), scale=900)
    hidden = draw(any_renderer, [wall.replace(color="blue", translate=(0, 0, 0.05)), line])
    assert not hidden.pixels[..., 0].any()
    glass, floor = wall.replace(color=(0, 0, 1, 0.5), translate=(0, 0, 60)), wall.replace(color="black")
    red = draw(any_renderer, [glass, *(mesh.replace(rotate=(-70, 0, 0)) for mesh in (line, floor))]).pixels[..., 0]
    assert (red[19:29, 24] == 0.5).all()


def test_spheres_have_true_depth_normals_and_ids(any_renderer):
    box = pw.Mesh(pw.shapes.box(), translate=(20, 20, 0), scale=4)
    balls = pw.Mesh([[0, 0, 0]], points="all", point_size=30, point_shape="sphere")
    frame = draw(any_renderer, [balls, box], keep=["distance", "normal", "id"])
    inside = np.hypot(X, Y) < 14
    height = np.sqrt(15**2 - X[inside] ** 2 - Y[inside] ** 2)
    assert np.allclose(frame.distance[inside], 100 - height, atol=0.02)
    assert np.allclose(frame.normal[inside], np.column_stack([X[inside], Y[inside], height]) / 15, atol=2e-3)
    assert (frame.id[inside] == 0).all() and frame.id[4, 44] == 1


def test_a_line_on_a_slope_is_never_more_distant_than_the_slope(any_renderer):
    line, floor = polyline([[-20, 0, 0], [20, 0, 0]], line_width=12), pw.Mesh(pw.shapes.quad(), scale=100)
    meshes = [mesh.replace(rotate=(-45, 0, 0)) for mesh in (floor, line)]
    frame = draw(any_renderer, meshes, keep=["distance", "id"])
    assert (frame.id[18:30, 24] == 1).all()
    assert frame.distance[18:30, 24] == pytest.approx(np.minimum(100 + Y[18:30, 24], 100), abs=0.05)


def test_a_fitted_near_plane_leaves_room_for_spheres():
    balls = pw.Mesh(np.eye(3), points="all", point_size=40, point_shape="sphere")
    view = pw.Scene(balls).view((SIDE, SIDE))
    nearest = -(np.eye(3) @ view.view[2, :3] + view.view[2, 3]).max()
    assert view.near <= nearest - 20 / SIDE * view.height_at(nearest)


def test_colours_cuts_and_vertex_passes_reach_them(any_renderer):
    line = polyline([[-20, 0, 0], [20, 0, 0]], colors=[[0, 0, 0], [1, 1, 1]], normals=[[0, 1, 0]] * 2, line_width=4)
    passes = [
        {"use": "displace", "amount": 10},
        {"use": "clip_plane", "normal": (-1, 0, 0), "point": (5, 0, 0), "cap": "red"},
    ]
    frame = draw(any_renderer, line, passes)
    assert not frame.notes and not frame.pixels[:, 29:].any()
    assert np.allclose(frame.pixels[12:16, 4:29, 0], (X[0, 4:29] + 20) / 40, atol=1e-3)


@pytest.mark.parametrize("shape", ["disc", "sphere"])
def test_culling_hidden_points_changes_nothing(gl, shape):
    random = np.random.default_rng(0)
    points = random.uniform(-26, 26, (3000, 3)).round(1) * (1, 1, 0.1)
    cloud = pw.Mesh(points, points="all", colors=random.random((3000, 3)), point_size=5, point_shape=shape)
    one, other = (draw(gl, cloud, variants={"gl.points": way}).pixels for way in ("all", "culled"))
    assert np.allclose(one, other, atol=1e-6)


def test_the_checker_fails_a_repainted_pixel(cpu):
    floor = pw.Mesh(pw.shapes.quad(), scale=400, rotate=(-60, 0, 0), color="blue")
    line = polyline(
        [[-20, 0, 0], [0, 0, 0], [9, 30, 0]], line_width=6, color=HALF, rotate=(-60, 0, 0), points=[2], point_size=9
    )
    pipeline, scene = pw.Pipeline(size=(SIDE, SIDE)), pw.Scene([line, floor], FLAT)
    pixels = cpu.render(pipeline, scene).pixels
    assert pw.check(pipeline, scene, pixels).tightness > 0.97
    for row, column in (23, 24), (26, 10), (21, 10), (9, 36):
        wrong = pixels.copy()
        wrong[row, column, 0] *= 0.99
        assert pixels[row, column, 0] and pw.check(pipeline, scene, wrong).status == "failed"
    assert "segment 0" in str(pw.pixel_history(pipeline, scene, 10, 24))


def test_they_are_saved_and_framed(tmp_path):
    for count in 5, 500:
        mesh = polyline(np.random.default_rng(0).random((count, 3)) + 1e7, points="all", point_shape="sphere")
        pw.save(tmp_path / "a.toml", pw.Pipeline(), scene := pw.Scene(mesh))
        assert pw.load(tmp_path / "a.toml")[1] == scene and not len(mesh.triangles)
        clip = np.c_[mesh.positions, np.ones(count)] @ scene.view((64, 64)).matrix.T
        assert 0.8 < np.abs(clip[:, :3] / clip[:, 3:]).max() < 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lines": [[0, 3]]}, r"lines\[0\] = \[0, 3\] has an index out of range"),
        ({"lines": [[0, 1, 2]]}, "use polylines"),
        ({"polylines": [[0, 1], [2, -1]]}, r"polylines\[1\]\[1\] = -1"),
        ({"polylines": [0, 1]}, "list of indices"),
        ({"points": np.eye(3)}, "list of indices into positions"),
        ({"points": "every"}, '"all"'),
        ({"points": [0.5]}, "whole numbers"),
        ({"points": [0], "point_size": 0}, "point_size"),
    ],
)
def test_bad_keys_are_named(keys, message):
    with pytest.raises(pw.PasswrightError, match=message):
        pw.Mesh(np.eye(3), **keys)


class InOrder(pw.DrawPass):
    name = "in_order"
    glsl = "vec4 apply(Fragment f) { return vec4(f.color.rgb, 1.0) * f.color.a; }"

    def reference(self, stack):
        return stack.over(stack.color)


def test_a_doubled_segment_is_drawn_in_its_later_turn(gl):
    ends = [[-9, -2, 0], [9, 2, 0], [-2, -9, 1], [2, 9, 1]]
    colors = [[1, 0, 0, 0.8]] * 2 + [[0, 0, 1, 0.8]] * 2
    cross = pw.Mesh(ends, lines=[[0, 1], [2, 3], [0, 1]], colors=colors, line_width=5)
    assert draw(gl, cross, [InOrder()]).pixels[SIDE // 2, SIDE // 2] == pytest.approx((0.8, 0, 0.16, 0.96), abs=1e-5)
