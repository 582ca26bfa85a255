"""Shadows against geometry that is worked out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passwright as pw
from mutation.planting import Glsl
from passwright import strategies
from passwright.backends.cpu.device import CpuBackend
from shadows.lit_scenes import (
    AMBIENT,
    DIRECT,
    SIDE,
    X,
    Z,
    assert_shadow,
    floor,
    from_above,
    reaching,
    render,
    sheet,
    square,
    sun,
)

use = pw.make_pass
BESIDE = ~square(1.5, 0.7) & ~square(0, 0.6)


def passed(color):
    *rgb, alpha = color
    return (1 - alpha) * (1 - alpha + 2 * alpha * np.array(rgb))


@pytest.mark.parametrize(
    ("size", "scale", "offset"),
    [(8, 1, (0, 0, 0)), (8, 1e-6, (0, 0, 0)), (8, 1e7, (0, 0, 0)), (8, 1, (3e7, -1e7, 5e6)), (1e5, 1, (0, 0, 0))],
)
def test_a_shadow_falls_where_it_must(device, size, scale, offset):
    light = reaching(
        render(device, [sun(shadow_resolution=256)], [floor(size), sheet(1.5)], scale=scale, offset=offset)
    )
    assert_shadow(light, square(1.5, 0.3), BESIDE)
    assert (1 - light[..., 0]).sum() * (6 / SIDE) ** 2 == pytest.approx(1, abs=0.1)


def test_its_edge_is_soft(native):
    across = reaching(render(native, [sun(shadow_resolution=None)], [floor(6), sheet(1.5, 2)]))[SIDE // 2, -20:, 0]
    assert (np.diff(across) > -1e-4).all() and ((across > 0.05) & (across < 0.95)).sum() >= 4


@pytest.mark.parametrize("slant", [0, 45, 80, 88, 89.5])
@pytest.mark.parametrize("alpha", [1, 0.5])
def test_a_plane_never_shades_itself(device, slant, alpha):
    toward = np.sin(np.radians(slant)) * 0.8, np.cos(np.radians(slant)), np.sin(np.radians(slant)) * 0.6
    on, off = (
        render(device, [sun(directions=[toward], shadows=each)], [floor(color=(1, 1, 1, alpha))])
        for each in (True, False)
    )
    np.testing.assert_allclose(on, off, atol=1e-5)


@pytest.mark.parametrize("divisions", [8, 12, 48])
def test_a_convex_mesh_never_shades_itself_however_coarse(native, divisions):
    ball = pw.Mesh(pw.shapes.sphere(divisions), scale=5)
    on, off = (render(native, [sun(directions=[(-1, 0.3, 0.4)], shadows=each)], [ball]) for each in (True, False))
    np.testing.assert_allclose(on, off, atol=2 / 255)


def test_a_coarse_bowl_that_faces_the_light_has_no_acne(native):
    x, z = np.mgrid[-3:4, -3:4].reshape(2, -1)
    first = np.arange(49).reshape(7, 7)[:-1, :-1].ravel()
    bowl = pw.Mesh(
        np.c_[x, (x * x + z * z) / 10, z],
        np.r_[np.c_[first, first + 1, first + 7], np.c_[first + 1, first + 8, first + 7]],
    )
    on, off = (render(native, [sun(shadows=each)], [bowl]) for each in (True, False))
    np.testing.assert_allclose(on, off, atol=1e-4)


def test_a_thin_wall_leaves_no_gap_behind_it_and_no_shade_before_it(device):
    wall = pw.Mesh(pw.shapes.quad(), rotate=(0, 90, 0), scale=2, translate=(0, 1, 0))
    light = reaching(render(device, [sun()], [floor(), wall]))[..., 0]
    assert light[(X > 0) & (X < 1.7) & (abs(Z) < 0.8)].max() < 0.12
    assert light[(X < 0) & (abs(Z) < 0.8)].min() > 0.999


def test_each_light_has_its_own_shadow_and_emission_has_none(device):
    lights = sun(directions=[(-1, 1, 0), (1, 1, 0)], colors=[(0.9, 0, 0), (0, 0.9, 0)])
    pixels = render(device, [lights], [floor(emission=(0, 0, 0.3)), sheet(1.5)])[..., :3]
    assert abs(pixels[square(1.5, 0.3)] - (AMBIENT, AMBIENT + DIRECT, AMBIENT + 0.3)).max() < 1e-3
    assert abs(pixels[square(-1.5, 0.3)] - (AMBIENT + DIRECT, AMBIENT, AMBIENT + 0.3)).max() < 1e-3


def test_the_headlight_casts_to_the_lower_right(native):
    on, off = (render(native, [use("light", shadows=each)], [floor(), sheet(1.5)])[..., 0] for each in (True, False))
    lost = (off - on) / (off - on).sum()
    assert ((lost * X).sum(), (lost * Z).sum()) == pytest.approx((1.5 * 0.48 / 0.6, 1.5 * 0.64 / 0.6), abs=0.05)


RED, BLUE = (1, 0.2, 0.2, 0.5), (0.3, 0.3, 1, 0.3)


def test_translucent_layers_tint_and_multiply(device):
    meshes = [floor(), sheet(1.5, color=RED), sheet(2.5, x=-1, color=BLUE)]
    assert_shadow(reaching(render(device, [sun()], meshes)), square(1.5, 0.3), abs(Z) > 0.7, passed(RED) * passed(BLUE))


def test_more_layers_than_the_atlas_has_still_multiply(native):
    faint = (1, 0.5, 0, 0.1)
    meshes = [floor(), *(sheet(1.5 + i / 8, x=-i / 8, color=faint) for i in range(12))]
    assert_shadow(reaching(render(native, [sun()], meshes)), square(1.5, 0.3), abs(Z) > 0.7, passed(faint) ** 12)


def test_a_translucent_receiver_between_two_layers_has_only_the_upper_ones_shadow(device):
    meshes = [sheet(1.5, color=RED), floor(color=(1, 1, 1, 0.5)), sheet(-1.2, x=2.7, color=BLUE)]
    assert_shadow(reaching(2 * render(device, [sun()], meshes)), square(1.5, 0.3), abs(Z) > 0.7, passed(RED))


def test_what_is_drawn_solid_casts_a_solid_shadow(native):
    meshes = [floor(), sheet(1.5, color=RED, name="pane")]
    for draws in [use("opaque")], [use("opaque", meshes="pane"), use("depth_peel", meshes="floor")]:
        assert_shadow(reaching(render(native, [sun(), *draws], meshes)), square(1.5, 0.3), BESIDE)


HALF = np.array([[[255, 255, 255, 255], [255, 255, 255, 0]]], np.uint8)
REMOVING_THE_RIGHT = {
    "cut": use("clip_plane", normal=(-1, 0, 0), meshes="roof"),
    "hole": use("holes", rects=[(0.5, -1, 2, 2)], meshes="roof"),
}


@pytest.mark.parametrize("how", REMOVING_THE_RIGHT)
@pytest.mark.parametrize("order", ["before", "after", "after a draw", "by the draw's name"])
def test_what_a_pass_removes_casts_no_shadow(native, how, order):
    removal = REMOVING_THE_RIGHT[how]
    passes = {
        "before": [removal, sun()],
        "after": [sun(), removal],
        "after a draw": [sun(), use("opaque", meshes="floor"), removal, use("opaque", meshes="roof")],
        "by the draw's name": [sun(), removal.replace(draws="main"), use("opaque", output="main")],
    }[order]
    light = reaching(render(native, passes, [floor(), sheet(1.5, 2, name="roof")]))
    assert_shadow(light, square(1, 0.3), square(2, 0.3))


@pytest.mark.parametrize(("mode", "passes"), [("mask", []), ("blend", []), ("blend", ["alpha_test", "opaque"])])
def test_a_cut_out_casts_its_own_shape(device, mode, passes):
    leaf = sheet(1.5, 2, texture=HALF, filter="nearest", alpha_mode=mode)
    assert_shadow(reaching(render(device, [sun(), *passes], [floor(), leaf])), square(1, 0.3), square(2, 0.3))


def test_lines_and_points_receive_shadows_but_cast_none(device):
    line = pw.Mesh([(0, 0.5, -2), (0, 0.5, 2)], lines=[(0, 1)], line_width=4, normals=[(0, 1, 0)] * 2)
    light = reaching(render(device, [sun()], [floor(), sheet(1.5, x=-1), line]))
    assert_shadow(light, square(0, 0.1), (abs(Z) > 0.7))


def test_a_cap_casts_a_shadow(native):
    box = pw.Mesh(pw.shapes.box(), translate=(0, 1.5, 0), name="box")
    slab = use("section_box", low=(-9, 1.45, -9), high=(9, 1.55, 9), meshes="box")
    open_, capped = (
        reaching(render(native, [sun(), each], [floor(), box])) for each in (slab, slab.replace(cap="white"))
    )
    assert open_[square(1.5, 0.2)].min() > 0.99 and capped[square(1.5, 0.2)].max() < 0.01


@pytest.mark.parametrize("first", [True, False])
def test_a_vertex_pass_moves_the_shadow(native, first):
    lift = use("displace", amount=1, meshes="roof")
    passes = [lift, sun()] if first else [sun(), lift]
    assert_shadow(reaching(render(native, passes, [floor(), sheet(0.5, name="roof")])), square(1.5, 0.3), BESIDE)


def test_meshes_limits_what_receives_and_a_mesh_that_is_not_drawn_casts_nothing(native):
    meshes = [floor(), sheet(1.5, name="roof")]
    assert reaching(render(native, [sun(meshes="floor")], meshes))[square(1.5, 0.3)].max() < 0.01
    assert reaching(render(native, [sun(), use("opaque", meshes="floor")], meshes)).min() > 0.999


@pytest.mark.parametrize("offset", [(0, 0, 0), (3e7, 1e7, 0)])
def test_the_ground_is_clear_but_for_its_shadow(device, offset):
    meshes = [sheet(0, 0.1, x=-2.5), sheet(1.5)]
    pixels = render(device, [sun(ground=True)], meshes, offset=offset)
    assert abs(pixels[square(1.5, 0.3)] - (0, 0, 0, 0.6)).max() < 1e-4
    assert abs(pixels[BESIDE & ~square(-2.5, 0.2)]).max() < 1e-6


@pytest.mark.parametrize("lens", [{}, {"orthographic": True}])
@pytest.mark.parametrize(
    "lighting",
    [
        {"use": "light"},
        {"use": "light", "directions": [(-1, 0.5, 0.3), (0, -1, 0)]},
        {"use": "pbr", "environment_rotation": -60},
        {"use": "pbr", "directions": [(0, 1, 0)], "lights": [{"type": "directional", "direction": (-1, -1, 1)}]},
        {"use": "pbr", "environment": "black", "lights": [{"position": (1.5, 2, 0), "intensity": 9}]},
    ],
)
def test_a_fitted_camera_shows_the_whole_ground_shadow(cpu, lighting, lens):
    scene = pw.Scene([pw.Mesh(pw.shapes.box())], pw.Camera(orbit=(20, 30), **lens))
    pipeline = pw.Pipeline([lighting | {"ground": True, "shadow_resolution": 200}], size=(64, 64))
    frame = cpu.render(pipeline, scene, keep=["depth"])
    shows = frame.pixels[..., 3] > 0.01
    assert (shows & (frame.depth == 1)).sum() > 50
    assert shows[1:-1, 1:-1].sum() == shows.sum(), "nothing reaches the border"
    assert max(shows.any(axis=0).mean(), shows.any(axis=1).mean()) > 0.85, "and no room is wasted"


def test_a_turning_environment_leaves_the_camera_still(cpu):
    turn = {"environment_rotation": pw.Track(times=[0, 1], values=[0, 180])}
    pipeline = pw.Pipeline([use("pbr", ground=True, shadow_resolution=200, animate=turn)], size=(64, 64))
    scene = pw.Scene([pw.Mesh(pw.shapes.box())], pw.Camera(orbit=(20, 30)))
    frames = [cpu.render(pipeline, scene, time=time, keep=["depth"]) for time in (0, 0.4, 1)]
    assert all(np.array_equal(frame.depth, frames[0].depth) for frame in frames)
    assert all(frame.pixels[1:-1, 1:-1, 3].sum() > frame.pixels[..., 3].sum() - 0.01 for frame in frames)


def test_the_ground_has_no_depth(native):
    scene = pw.Scene([pw.Mesh(pw.shapes.sphere())], pw.Camera(eye=(0.5, 1, 1.5)))
    with_, without = (
        native.render(pw.Pipeline([use("light", ground=each)], size=(64, 48)), scene, keep=["depth"])
        for each in (True, False)
    )
    assert np.array_equal(with_.depth, without.depth)
    assert with_.pixels[with_.depth == 1][:, 3].max() > 0.5


def test_a_map_is_drawn_again_only_when_it_may_have_changed(monkeypatch):
    drawn, draw = [], CpuBackend.draw
    monkeypatch.setattr(CpuBackend, "draw", lambda self, step, inputs: drawn.append(step) or draw(self, step, inputs))
    pipeline, scene = pw.Pipeline([sun()], size=(32, 32)), pw.Scene([floor(4), sheet(1.5)], pw.Camera(orbit=(0, 40)))
    turned = scene.replace(camera=pw.Camera(orbit=(30, 50)))
    moved = turned.replace(meshes=[scene.meshes[0], sheet(1.5, 0.5)])
    cut = pipeline.replace(passes=[sun(), REMOVING_THE_RIGHT["cut"].replace(meshes=None)])
    with pw.Renderer("cpu:glsl") as renderer:
        for passes, each, time, draws in [
            (pipeline, scene, 0, 2),
            (pipeline, turned, 1, 1),
            (pipeline, moved, 1, 2),
            (cut, moved, 1, 2),
        ]:
            drawn.clear()
            pixels = renderer.render(passes, each, time=time).pixels
            assert len(drawn) == draws
            assert np.array_equal(pixels, pw.Renderer("cpu:glsl").render(passes, each, time=time).pixels)


class Blink(pw.SurfacePass):
    name = "blink"
    glsl = "void apply(inout Fragment f) { if (pw_time > 0.5) discard; }"


def test_a_kept_map_serves_on_gl_and_follows_the_time(gl):
    pipeline = pw.Pipeline([sun(), Blink(meshes="roof")], size=(SIDE, SIDE))
    scene = from_above([floor(), sheet(1.5, name="roof")])
    frames = [gl.render(pipeline, scene, time=time) for time in (0, 0, 0, 0, 0, 0, 0, 1)]
    assert all(np.array_equal(frame.pixels, frames[0].pixels) for frame in frames[:-1])
    assert reaching(frames[-1].pixels).min() > 0.999 > reaching(frames[0].pixels).min()


@settings(max_examples=8, deadline=None)
@given(st.data())
def test_gl_agrees_with_the_reference(gl, data):
    given = data.draw(strategies.passes("light"))
    light = given.replace(shadows=True, directions=given.directions[:2])
    pipeline, scene, time = data.draw(strategies.examples(light))
    verdict = pw.check(pipeline, scene, gl.render(pipeline, scene, time=time, keep=["steps"]), time=time)
    assert verdict.status != "failed", verdict.reason


@pytest.mark.parametrize("size", [(32, 24), (128, 96)])  # in the larger, some texels may or may not be on the box
def test_a_finished_picture_is_judged_without_its_maps(gl, size):
    floor = pw.Mesh(pw.shapes.quad(), scale=3, rotate=(-90, 0, 0), translate=(0, -0.5, 0))
    scene = pw.Scene([pw.Mesh(pw.shapes.box(), color=RED), floor], pw.Camera(orbit=(20, 30)))
    shadowed, plain = (pw.Pipeline([use("light", shadows=shadows)], size=size) for shadows in (True, False))
    assert pw.check(shadowed, scene, gl.render(shadowed, scene).pixels).status == "passed"
    assert pw.check(shadowed, scene, gl.render(plain, scene).pixels).status == "failed"


@pytest.mark.parametrize("lens", [{"fov": 40}, {"orthographic": True}])
def test_the_check_holds_the_ground_to_its_reference(gl, lens):
    pipeline = pw.Pipeline([use("light", ground=True)], size=(32, 24))
    scene = pw.Scene([pw.Mesh(pw.shapes.box(), color=RED)], pw.Camera(orbit=(20, 30), **lens))
    frame = gl.render(pipeline, scene, keep=["steps"])
    assert pw.check(pipeline, scene, frame).status == "passed"
    assert pw.check(pipeline, scene, frame.pixels).status == "passed"
    mutant = Glsl("shadows/ground.glsl", "1.0 - (1.0 - behind.a) * least", "behind.a")
    with mutant.planted(), pw.Renderer("gl") as fresh:  # the shared one has the right program already
        wrong = fresh.render(pipeline, scene, keep=["steps"])
    assert pw.check(pipeline, scene, wrong).status == pw.check(pipeline, scene, wrong.pixels).status == "failed"
