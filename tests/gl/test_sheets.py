"""`depth_peel`'s "auto" as it runs before OpenGL 4.3."""

import numpy as np
import pytest

import passwright as pw
from flat_scenes import BLACK, FLAT, peel, render, sheet
from passwright_passes.depth_peel import peel as peeling
from passwright_passes.depth_peel import sheets

INSIDE = pw.Camera(eye=(0, 0, 0.3), fov=120, near=0.01, far=3)
TANGLE = pw.Geometry(np.random.default_rng(0).uniform(-0.7, 0.7, (60, 3)), np.arange(60).reshape(-1, 3))


@pytest.fixture
def compare(gl, monkeypatch):
    """Requires the picture that peeling makes. Returns how often the meshes were drawn, or None if they were peeled."""

    def compared(meshes, *before, camera=FLAT, size=(43, 37), **variants):
        expected = render(gl, [*before, peel("peel")], meshes, camera=camera, size=size).pixels
        forced = {f"depth_peel.{name}": option for name, option in {"method": "sheets", **variants}.items()}
        pipeline = pw.Pipeline([*before, peel("auto")], size=size, background=BLACK, variants=forced)
        calls = []
        with monkeypatch.context() as patch:
            for owner, name in (sheets.Sheets, "_draw"), (peeling, "render"):
                real = getattr(owner, name)
                patch.setattr(owner, name, lambda *a, real=real, name=name, **k: (calls.append(name), real(*a, **k)))
            found = gl.render(pipeline, pw.Scene(meshes, camera)).pixels
        np.testing.assert_allclose(found, expected, atol=2e-6)
        return None if "render" in calls else len(calls)

    return compared


def solids(count, shape):
    random = np.random.default_rng(1)
    poses = ({"translate": random.uniform(-0.5, 0.5, 3), "rotate": random.uniform(0, 90, 3)} for _ in range(count))
    return [pw.Mesh(shape, color=(*random.random(3), 0.2), **pose) for pose in poses]


def joined(meshes):
    positions = [mesh.geometry.positions @ mesh.transform[:3, :3].T + mesh.transform[:3, 3] for mesh in meshes]
    triangles = [mesh.geometry.triangles + index * len(positions[0]) for index, mesh in enumerate(meshes)]
    colors = np.repeat([mesh.color for mesh in meshes], len(positions[0]), axis=0)
    return pw.Mesh(np.concatenate(positions), np.concatenate(triangles), colors=colors)


def stack(depths):
    random = np.random.default_rng(len(depths))
    return [sheet((*random.random(3), 2 / len(depths)), z) for z in random.permutation(depths)]


@pytest.mark.parametrize("camera", [FLAT, INSIDE], ids=["outside", "inside"])
@pytest.mark.parametrize("variants", [{}, {"groups": "one"}, {"atlas": "bands"}, {"redraw": "triangles"}], ids=str)
def test_crossing_tangles_are_as_peeling_has_them(compare, camera, variants):
    assert compare(solids(3, TANGLE), camera=camera, **variants)


@pytest.mark.parametrize("batching", ["together", "alone"])
def test_a_draw_takes_a_list_of_a_meshs_triangles(gl, batching):
    class Some(pw.DrawPass):
        glsl = "vec4 apply(Fragment f) { return f.color; }"

        def render_gl(self, gpu):
            gpu.draw(order=[(0, np.array([], int)), (1, np.array([3, 7, 19], np.uint8))])

    pipeline = pw.Pipeline([Some()], size=(32, 32), variants={"gl.batching": batching})
    found = gl.render(pipeline, pw.Scene([pw.Mesh(pw.shapes.box()), pw.Mesh(TANGLE)], FLAT)).pixels
    chosen = pw.Mesh(TANGLE.positions, TANGLE.triangles[[3, 7, 19]])
    expected = gl.render(pipeline.replace(passes=[pw.make_pass("opaque")]), pw.Scene([chosen], FLAT)).pixels
    assert found.any()
    np.testing.assert_array_equal(found, expected)


def test_only_the_triangles_over_deeper_tiles_are_drawn_again(compare, monkeypatch):
    places = [(-0.7, 0, 0), (0.7, 0, 0), (0.7, 0, 0.5)]
    cards = joined([pw.Mesh(pw.shapes.quad(), color=(1, 1, 0, 0.5), scale=0.4, translate=at) for at in places])
    orders, draw = [], sheets.Sheets._draw
    monkeypatch.setattr(sheets.Sheets, "_draw", lambda *a, **k: (orders.append(a[1]), draw(*a, **k)))
    assert compare([cards], size=(64, 64), redraw="triangles") == 2
    assert [(mesh, triangles.tolist()) for mesh, triangles in orders[1]] == [(0, [2, 3, 4, 5])]


def test_convex_solids_take_one_draw_for_all_that_are_apart(compare):
    apart = [pw.Mesh(pw.shapes.box(), color=(1, 0, 0, 0.5), scale=0.3, translate=(x, 0, 0)) for x in (-0.8, 0, 0.8)]
    assert compare(apart, size=(96, 96)) == 1


def test_solids_that_were_joined_into_one_mesh_are_drawn_apart(compare):
    assert compare([joined(solids(4, pw.shapes.icosphere(2)))]) == 4


@pytest.mark.parametrize(
    "depths",
    [np.linspace(-1, 1, 70), np.resize([-1, 0, 1], 40), np.arange(40) * 3e-6, np.arange(40) * 2e-5],
    ids=["apart", "tied", "a chain of ties", "closer than the window sorts"],
)
def test_a_pixel_may_have_more_fragments_than_the_window(compare, depths):
    assert compare(stack(depths), size=(2, 2))


def test_what_is_inside_an_opaque_solid_takes_no_draws(compare):
    shells = [pw.Mesh(pw.shapes.box(), scale=1 / size) for size in range(1, 6)]
    assert compare([joined(shells), sheet((0, 0, 1, 0.5), 1)]) == 2


def test_a_nearly_opaque_fragment_of_a_mesh_whose_colour_is_opaque_hides_nothing(compare):
    assert compare([joined([sheet((1, 0, 0, 0.99), 1), sheet("white")])]) == 2


def test_lines_points_and_the_depth_buffer(compare):
    points = np.random.default_rng(0).uniform(-1, 1, (12, 3))
    strokes = pw.Mesh(points, polylines=[range(12)], points="all", line_width=5, point_size=9, color=(1, 1, 0, 0.4))
    meshes = [sheet("red", name="wall", scale=1), strokes, *solids(1, pw.shapes.box())]
    assert compare(meshes, pw.make_pass("opaque", meshes=["wall"]))


@pytest.mark.parametrize("limit", [1, 5, 6, 2**40])
def test_a_limit_may_fall_inside_a_tie_and_is_reported(gl, limit):
    scene = pw.Scene(stack([-1, -1, 0, 0.5, 1, 1]), FLAT)
    pipeline = pw.Pipeline([peel("auto", layers=limit)], size=(3, 2), variants={"depth_peel.method": "sheets"})
    found, expected = (
        gl.render(pipeline, scene),
        gl.render(pipeline.replace(passes=[peel("peel", layers=limit)]), scene),
    )
    np.testing.assert_allclose(found.pixels, expected.pixels, atol=2e-6)
    assert found.cut_short == (6 if limit < 6 else 0)


def test_a_frame_that_is_too_deep_is_peeled(compare):
    assert compare([joined(stack(np.linspace(-1, 1, sheets.MOST_DRAWS + 1)))], size=(2, 2)) is None
    assert compare(stack(np.zeros(5)), size=(2, 2), atlas="few turns") is None


def test_a_mesh_whose_textures_leave_one_unit_is_peeled(gl, compare):
    class Tinted(pw.SurfacePass):
        tint: pw.ImageSource = pw.Picture(np.full((1, 1, 4), 1, np.float32))
        glsl = "void apply(inout Fragment f) { f.color.rgb *= texelFetch(tint, ivec2(0), 0).rgb; }"

    with gl.device.context.current():
        units = gl.device.context.gl.info["GL_MAX_TEXTURE_IMAGE_UNITS"]
    meshes = [sheet((1, 0, 0, 0.5), texture=np.ones((1, 1, 4), np.float32))]
    assert compare(meshes, *[Tinted()] * (units - 2), size=(2, 2)) is None


def test_a_fault_in_the_shaders_of_sheets_is_not_hidden_by_peeling(gl, monkeypatch):
    monkeypatch.setattr(sheets, "SHEET", "vec4 apply(Fragment f) { return misspelt; }")
    pipeline = pw.Pipeline([peel("auto")], size=(2, 2), variants={"depth_peel.method": "sheets"})
    with pytest.raises(pw.PasswrightError, match="misspelt"):
        gl.render(pipeline, pw.Scene([sheet((1, 0, 0, 0.5))], FLAT))


@pytest.mark.parametrize("triangles", [range(1, 3), range(0, 2, 2), range(-1, 1), *map(np.array, ([2], [-1], [0.0]))])
def test_a_draw_refuses_triangles_that_its_mesh_lacks(gl, triangles):
    class Some(pw.DrawPass):
        glsl = "vec4 apply(Fragment f) { return f.color; }"

        def render_gl(self, gpu):
            gpu.draw(order=[(0, triangles)])

    with pytest.raises(pw.PasswrightError, match=r"not a (run|list) of the 2 triangles of mesh 0"):
        render(gl, [Some()], [sheet("red")])
