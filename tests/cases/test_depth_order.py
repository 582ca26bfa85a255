"""Surfaces in one plane never fight, and surfaces that are apart keep their order, on every device and draw path."""

import numpy as np
import pytest

import passwright as pw

QUAD, SIZE = pw.shapes.quad(), (64, 48)
PEEL, LISTS = ({"use": "depth_peel", "method": method} for method in ("peel", "lists"))
DRAWS = pytest.mark.parametrize("draw", ["opaque", "depth_peel", PEEL, LISTS], ids=["opaque", "auto", "peel", "lists"])
CORNER = pw.Camera((1.5, 1, 3))


def picture(renderer, passes, meshes, camera=CORNER, **options):
    return renderer.render(pw.Pipeline(passes, size=SIZE), pw.Scene(meshes, camera), **options)


def green(frame):
    return (frame.pixels == (0, 1, 0, 1)).all(axis=-1)


def wall_and_decal(seed):
    """At any angle, size and place, with the turn in the transform or baked into float32 vertices."""
    random = np.random.default_rng(seed)
    size, place = 10 ** random.uniform(-3, 3), random.normal(size=3) * random.choice([0, 1, 10])
    pose = {"rotate": random.uniform(-180, 180, 3), "translate": place * size}
    wall = pw.Mesh(QUAD, name="wall", color="red", scale=size * random.choice([3, 50, 3000]), **pose)
    decal = pw.Mesh(pw.shapes.sphere(8), name="decal", color="lime", scale=(size, size, 0), **pose)
    if seed % 2:
        decal = pw.Mesh(baked(decal), decal.triangles, name="decal", color="lime")
    normal = wall.transform[:3, 2] / np.linalg.norm(wall.transform[:3, 2])
    along = wall.transform[:3, 0] / np.linalg.norm(wall.transform[:3, 0])
    eye = (place + 2.5 * (along + normal * random.choice([-1, 1]) * 10 ** random.uniform(-1, 0.5))) * size
    lens = [{}, {"height": 2 * size}, {"near": size * 1e-5, "far": size * 1e5}][seed % 3]
    return wall, decal, pw.Camera(eye, place * size, **lens)


def baked(mesh):
    return (mesh.positions @ mesh.transform[:3, :3].T + mesh.transform[:3, 3]).astype(np.float32)


@DRAWS
def test_the_later_of_two_surfaces_in_one_plane_lies_on_top(any_renderer, draw):
    for seed in range(18):
        wall, decal, camera = wall_and_decal(seed)
        alone = green(picture(any_renderer, [draw], [decal], camera))
        assert alone.any()
        assert (green(picture(any_renderer, [draw], [wall, decal], camera)) == alone).all(), seed
        assert not green(picture(any_renderer, [draw], [decal, wall], camera)).any(), seed


@pytest.mark.parametrize("later", ["opaque", "sorted", "weighted_oit", "depth_peel", PEEL, LISTS])
def test_a_decal_of_a_later_draw_passes_the_depth_test(any_renderer, later):
    later = {"use": later} if isinstance(later, str) else later
    for seed in range(9):
        wall, decal, camera = wall_and_decal(seed)
        passes = [{"use": "opaque", "meshes": "wall"}, later | {"meshes": "decal"}]
        shown = picture(any_renderer, passes, [decal, wall], camera).pixels[..., 1] > 0.5
        assert (shown == green(picture(any_renderer, ["opaque"], [decal], camera))).all(), seed


@DRAWS
def test_a_face_doubled_within_one_mesh_shows_its_second_winding(any_renderer, draw):
    ball = pw.shapes.sphere(24)
    triangles = np.concatenate([ball.triangles, ball.triangles[:, ::-1] + len(ball.positions)])
    colors = np.repeat([(1, 0, 0), (0, 1, 0)], len(ball.positions), axis=0)
    pixels = picture(any_renderer, [draw], [pw.Mesh(np.tile(ball.positions, (2, 1)), triangles, colors=colors)]).pixels
    assert pixels[..., 1].any()
    assert not pixels[..., 0].any()


@pytest.mark.parametrize("draw", [PEEL, LISTS], ids=["peel", "lists"])
@pytest.mark.parametrize("keep", [[], ["layers"]])
def test_many_translucent_sheets_in_each_of_two_planes_blend_in_their_order(any_renderer, draw, keep):
    random, expected = np.random.default_rng(0), np.zeros(4)
    colors, levels = random.random((14, 3)), random.integers(2, size=14)
    turn = pw.Mesh(QUAD, rotate=(-25, 20, 0)).transform
    sheets = [
        pw.Mesh(QUAD.replace(positions=QUAD.positions * random.uniform(20, 30) + (0, 0, level / 100)), matrix=turn)
        for level in levels
    ]
    sheets = [sheet.replace(color=(*color, 0.3)) for sheet, color in zip(sheets, colors, strict=True)]
    for color in colors[np.argsort(levels, kind="stable")]:
        expected = 0.7 * expected + 0.3 * np.array([*color, 1])
    frame = picture(any_renderer, [draw], sheets, keep=keep)
    np.testing.assert_allclose(frame.pixels, np.broadcast_to(expected, frame.pixels.shape), atol=1e-5)
    if keep:
        order = np.argsort(levels, kind="stable")[::-1]
        np.testing.assert_allclose([layer.pixels[9, 9, :3] for layer in frame.layers], 0.3 * colors[order], atol=1e-6)
        assert (np.diff([layer.depth for layer in frame.layers], axis=0) >= 0).all()


@DRAWS
def test_a_box_on_a_floor_shows_its_underside_from_below(any_renderer, draw):
    floor = pw.Mesh(QUAD, color="red", scale=9, rotate=(-90, 0, 0))
    box = pw.Mesh(pw.shapes.box(), color="lime", scale=0.7, rotate=(0, 30, 0), translate=(0, 0.35, 0))
    underside = pw.Mesh(QUAD, color="lime", scale=0.7, rotate=(-90, 30, 0))
    camera = pw.Camera((1.5, -1, 2))
    shown, expected = (green(picture(any_renderer, [draw], meshes, camera)) for meshes in ([floor, box], [underside]))
    assert (shown == expected).all()


class Nearest(pw.DrawPass):
    name, blend, writes_depth = "nearest", "replace", True
    glsl = "vec4 apply(Fragment f) { if (f.color.b > 0.5) discard; return f.color; }"

    def reference(self, stack):
        colors = stack.reordered(stack.far_to_near())
        colors[..., 3] = colors[..., 2] <= 0.5
        return stack.over(colors)


class NearestSoFar(Nearest):
    name, blend = "nearest_so_far", "over"


@pytest.mark.parametrize("draw", [Nearest(), NearestSoFar()])
def test_a_custom_draw_that_writes_depth_has_the_same_ties(any_renderer, draw):
    for seed in range(6):
        wall, decal, camera = wall_and_decal(seed)
        discarded = pw.Mesh(pw.shapes.box(), color="blue", scale=decal.corners.std(), translate=camera.target)
        alone = green(picture(any_renderer, [draw], [decal], camera))
        assert (green(picture(any_renderer, [draw], [wall, discarded, decal], camera)) == alone).all(), seed


def test_counting_and_the_depth_buffer_are_as_a_draw_pass_expects(gl):
    seen = {}

    class Counted(Nearest):
        def render_gl(self, gpu):
            [seen["count"]] = gpu.count([gpu.draw])
            seen["depth"] = gpu.read(gpu.depth_buffer)

    frame = picture(gl, [Counted()], [pw.Mesh(QUAD, color="lime")], keep=["depth"])
    assert seen["count"] == green(frame).sum()
    np.testing.assert_allclose(seen["depth"], frame.depth, atol=1e-5)


def room(gap=0.002, **lens):
    poster = pw.Mesh(QUAD, scale=2, color="lime", translate=(0, 1.5, gap - 4))
    walls = pw.Mesh(pw.shapes.box(), scale=(8, 3, 8), translate=(0, 1.5, 0))
    return poster, walls, pw.Camera((2, 1.6, 3.5), (0, 1.5, -4), **lens)


def rug(**lens):
    ground = pw.Mesh([[-25e3, 0, 25e3], [25e3, 0, 25e3], [0, 0, -25e3]])
    mat = pw.Mesh(QUAD, color="lime", rotate=(-90, 0, 0), translate=(0, 0.001, -1.7))
    return mat, ground, pw.Camera((0, 1.7, 0), (0.2, 0, -1.7), **lens)


@DRAWS
@pytest.mark.parametrize("lens", [{}, {"near": 1e-6, "far": 1e6}])
@pytest.mark.parametrize("scene", [room, lambda **lens: room(1e-4, **lens), rug], ids=["poster", "film", "rug"])
def test_an_earlier_surface_just_in_front_shows_whole(any_renderer, draw, scene, lens):
    front, back, camera = scene(**lens)
    frame = picture(any_renderer, [draw], [front, back], camera)
    assert (green(frame) == green(picture(any_renderer, [draw], [front], camera))).all()
    assert green(frame).sum() > 100
    assert (frame.pixels[..., 3] == 1).all()


@pytest.mark.parametrize("seed", range(40))
def test_the_fitted_near_plane_is_just_before_what_is_in_view(cpu, seed):
    random = np.random.default_rng(seed)
    corners = random.normal(size=(600, 1, 3)) + random.normal(size=(600, 3, 3)) / 3
    mesh = pw.Mesh((corners * 10 ** np.linspace(-1, 5, 600)[:, None, None]).reshape(-1, 3), rotate=(10, 20, 30))
    scene = pw.Scene([mesh], pw.Camera(random.normal(size=3) / 5, random.normal(size=3)))
    fitted = scene.view(SIZE[0] / SIZE[1]).near
    unclipped = scene.replace(camera=scene.camera.replace(near=fitted / 100))
    depth = cpu.render(pw.Pipeline(size=SIZE), unclipped, keep=["depth"]).depth
    assert fitted < unclipped.view(1).distance(depth.min())
    assert fitted > 1e-7


@pytest.mark.parametrize("width", [5e4, 1e8])
def test_the_eye_just_above_a_wide_mesh_sees_it_all_and_keeps_its_depth(any_renderer, width):
    land = pw.Mesh(np.array([[-1, 0, 1], [1, 0, 1], [0, 0, -1], [0, 0, -1], [0.1, 0, -1], [0, 0.02, -1]]) * width / 2)
    camera = pw.Camera((0, 1.7, 0), (0, 0, -1.7))
    assert 0.5 < pw.Scene([land], camera).view(4 / 3).near < 1.7
    assert width > 1e6 or (picture(any_renderer, [], [land], camera).pixels == 1).all()


@pytest.mark.parametrize("lens", [{}, {"near": 1e-6}])
def test_an_explicit_far_plane_cuts_where_it_is(any_renderer, lens):
    sheets = [pw.Mesh(QUAD, scale=(40, 200, 1), translate=(x, 0, z)) for x, z in [(-20, -99.99), (20, -100.01)]]
    pipeline, scene = (
        pw.Pipeline(size=(8, 8)),
        pw.Scene(sheets, pw.Camera((0, 0, 0), (0, 0, -1), far=100, fov=20, **lens)),
    )
    frame = any_renderer.render(pipeline, scene)
    assert frame.pixels[..., 3].tolist() == [[1] * 4 + [0] * 4] * 8
    assert pw.check(pipeline, scene, frame)
    assert not pw.check(pipeline, scene, np.ones((8, 8, 4)))


@pytest.mark.parametrize(
    "passes", [[], ["opaque"], [{"use": "opaque", "meshes": "wall"}, {"use": "sorted", "meshes": "decal"}]]
)
def test_the_checker_demands_the_decal(any_renderer, passes):
    for seed in range(9):
        wall, decal, camera = wall_and_decal(seed)
        pipeline, scene = pw.Pipeline(passes, size=SIZE), pw.Scene([wall, decal], camera)
        frame = any_renderer.render(pipeline, scene, keep=["depth"])
        assert pw.check(pipeline, scene, frame), seed
        rows, columns = np.nonzero(green(frame))
        speckled = frame.pixels.copy()
        speckled[rows[::7], columns[::7]] = 1, 0, 0, 1
        assert pw.check(pipeline, scene, speckled).status == "failed", seed


@pytest.mark.parametrize("lens", [{}, {"near": 1e-6, "far": 1e6}])
def test_the_checker_demands_the_poster(any_renderer, lens):
    poster, walls, camera = room(**lens)
    pipeline, scene = pw.Pipeline(size=(160, 120)), pw.Scene([poster, walls], camera)
    assert pw.check(pipeline, scene, any_renderer.render(pipeline, scene, keep=["depth", "layers"]))
    assert pw.check(pipeline, scene, np.ones((120, 160, 4))).status == "failed"


@pytest.mark.parametrize("passes", [["light"], [{"use": "clip_plane", "normal": (0, 0, -1), "cap": "red"}]])
@pytest.mark.parametrize("lens", [{}, {"height": 1.5}, {"aim": 1e5}, {"near": 0.001}])
def test_a_wide_mesh_keeps_its_detail_near_the_camera(any_renderer, passes, lens):
    def scene_at(place):
        ball, eye = pw.shapes.sphere(12), np.array([1, 1, 1.5])
        positions = np.concatenate([ball.positions + place, ball.positions + np.array([0, 0, 4e6])])
        mesh = pw.Mesh(positions, np.concatenate([ball.triangles, ball.triangles + len(ball.positions)]))
        keys = {key: value for key, value in lens.items() if key != "aim"}
        placed = [each | {"point": place} if isinstance(each, dict) else each for each in passes]
        camera = pw.Camera(place + eye, place - eye * lens.get("aim", 0), **keys)
        return pw.Pipeline(placed, size=SIZE), pw.Scene([mesh], camera)

    far = scene_at(np.array([3e6 + 0.3, 0.1, -2e6]))
    frame, expected = any_renderer.render(*far), any_renderer.render(*scene_at(np.zeros(3)))
    assert (np.abs(frame.pixels - expected.pixels).max(axis=-1) > 1e-3).sum() <= 2  # centres within 1/256 of an edge
    assert pw.check(*far, frame).tightness > 0.9


@pytest.mark.parametrize(
    ("size", "place", "saved"),
    [
        (0.04, 0, lambda points: points.round(6)),
        (2, 0, lambda points: points.round(4)),
        (20, (512345.67, 312.5, 5412345.89), lambda points: points.round(3)),
        (2, (420, 3, -750), lambda points: points.astype(np.float32)),
        (2, (420, 3, -750), None),
    ],
    ids=["six decimals", "four decimals", "surveyed", "float32 vertices", "float32 matrices"],
)
def test_a_decal_survives_the_rounding_of_its_file(any_renderer, size, place, saved):
    random = np.random.default_rng(5)
    for _ in range(8):
        pose = pw.Mesh(QUAD, scale=size, rotate=random.uniform(-50, 50, 3), translate=np.zeros(3) + place).transform
        inset = pose @ pw.Mesh(QUAD, scale=0.3, translate=(0.11, 0.07, 0)).transform
        wall, decal = (
            pw.Mesh(saved(QUAD.positions @ matrix[:3, :3].T + matrix[:3, 3]), QUAD.triangles, color=color)
            if saved
            else pw.Mesh(QUAD, matrix=matrix.astype(np.float32).tolist(), color=color)
            for matrix, color in [(pose, "red"), (inset, "lime")]
        )
        camera = pw.Camera((pose @ (0, 0, 1.2, 1))[:3], pose[:3, 3])
        frame = picture(any_renderer, [], [wall, decal], camera)
        assert (green(frame) == green(picture(any_renderer, [], [decal], camera))).all()
        assert pw.check(pw.Pipeline(size=SIZE), pw.Scene([wall, decal], camera), frame)


@DRAWS
def test_level_faces_one_step_of_their_decimals_apart_stay_apart(any_renderer, draw):
    near, far = (QUAD.positions * 40.123 + (0, 0, z) for z in (0.124, 0.123))
    meshes = [pw.Mesh(points.round(3), QUAD.triangles, color=color) for points, color in [(near, "lime"), (far, "red")]]
    assert green(picture(any_renderer, [draw], meshes)).all()


@pytest.mark.parametrize(("length", "place"), [(2e3, 0), (4e4, 15_000.3)])
def test_a_close_up_of_a_long_solid_has_the_cap_of_a_short_one(any_renderer, length, place):
    def section(length, x):
        deck = pw.Mesh(pw.shapes.box(), scale=(length, 0.3, 10), color="red")
        duct = pw.Mesh(pw.shapes.box(), scale=(0.15, 0.15, 5), inside_out=True, translate=(x, 0, 0))
        cut = {"use": "clip_plane", "normal": (0, 0, -1), "cap": "lime"}
        return green(picture(any_renderer, [cut], [deck, duct], pw.Camera((x, 0, 2), (x, 0, 0), height=1)))

    assert (section(length, place) == section(3, 0)).all()
    assert section(3, 0).sum() == 64 * 14 - 8 * 8


class Fog(pw.DrawPass):
    name, blend = "fog", "add"
    glsl = "vec4 apply(Fragment f) { return vec4(pw_depth_to_distance(f.depth) / 4.0); }"

    def reference(self, stack):
        return stack.behind + stack.distance.sum(axis=1, keepdims=True) / 4


def test_a_draw_that_reads_window_depth_is_allowed_its_coarseness(gl):
    scene = pw.Scene([pw.Mesh(QUAD, scale=9)], pw.Camera((0.3, 0.2, 3), near=1e-4, far=10))
    pipeline = pw.Pipeline([Fog()], size=SIZE)
    frame = gl.render(pipeline, scene)
    assert pw.check(pipeline, scene, frame)
    assert not pw.check(pipeline, scene, frame.pixels * np.float32(1.2))
