"""`pbr` against the glTF specification, and its conservation of energy."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import passwright as pw
from materials.patches import LIGHT, UP, VIEW, lit, patch, seen
from materials.specification import material_brdf, unit

RUST = (0.7, 0.3, 0.1)
VELVET = {"sheen_color": (0.2, 0.5, 0.9), "sheen_roughness": 0.6}
VARNISH = {"clearcoat": 0.8, "clearcoat_roughness": 0.3}
TINTED = {"ior": 1.9, "specular": 0.6, "specular_color": (2, 1, 0.2)}
EVERYTHING = VELVET | VARNISH | TINTED


@pytest.mark.parametrize("material", [{}, TINTED, {"ior": 0, "specular_color": (0.5, 0.4, 0.1)}, EVERYTHING])
@pytest.mark.parametrize(("metallic", "roughness"), [(0, 1), (1, 0.3), (0.4, 0.6)])
def test_a_light_is_reflected_as_the_specification_says(any_renderer, material, metallic, roughness):
    found = lit(any_renderer, patch(color=RUST, metallic=metallic, roughness=roughness, material=material))
    # The sheen's albedo comes from a table.
    expected = material_brdf(UP, VIEW, LIGHT, RUST, metallic, roughness, **material)
    assert_allclose(found, expected, rtol=3e-3 if "sheen_color" in material else 1e-4)


@settings(max_examples=25)
@given(st.tuples(*[st.floats(-2, 2)] * 4), st.floats(0, 1), st.floats(0.1, 1))
def test_any_directions_and_any_finish(gl, slopes, metallic, roughness):
    view, light = unit([*slopes[:2], 1]), unit([*slopes[2:], 1])
    assume(abs(view[1]) < 0.9)
    found = lit(gl, patch(color=RUST, metallic=metallic, roughness=roughness), light, view=view)
    assert_allclose(found, material_brdf(UP, view, light, RUST, metallic, roughness), rtol=1e-3)


def test_a_mesh_that_gives_nothing_is_a_dielectric_and_a_light_of_one_is_pi_lux(any_renderer):
    found = seen(any_renderer, patch(color=RUST), environment="black", directions=[3 * LIGHT], colors=[(1, 2, 1)])
    assert_allclose(found[:3], material_brdf(UP, VIEW, LIGHT, RUST, 0, 0.5) * (1, 2, 1) * math.pi, rtol=1e-4)


@pytest.mark.parametrize("side", [1, -1])
def test_normal_maps_bend_each_layer_by_its_own_scale_on_both_sides(any_renderer, side):
    bumps = {"normal_map": (0.3, 0.6, 0.9), "normal_scale": 0.5, "clearcoat_normal_map": (0.5, 0.4, 1)}
    found = lit(any_renderer, patch(color=RUST, material=bumps | VARNISH), side * LIGHT, view=side * VIEW)
    expected = material_brdf(unit([-0.2, 0.1, 0.8]), VIEW, LIGHT, RUST, coat_normal=unit([0, -0.2, 1]), **VARNISH)
    assert_allclose(found, expected, rtol=1e-4)


def test_point_and_spot_lights_fade_as_the_extension_says(any_renderer):
    def shone(**fields):
        lamp = pw.PunctualLight(position=(2 * LIGHT).tolist(), intensity=8, color=(1, 0.5, 1), **fields)
        return seen(any_renderer, patch(color=RUST), environment="black", lights=[lamp])[:3]

    full = material_brdf(UP, VIEW, LIGHT, RUST) * (1, 0.5, 1) * 8 / 2**2
    assert_allclose(shone(), full, rtol=1e-4)
    assert_allclose(shone(range=4), full * (1 - 0.5**4), rtol=1e-4)
    inner, outer = np.cos(np.radians([30, 70]))
    assert_allclose(
        shone(type="spot", inner_angle=30, outer_angle=70),
        full * ((LIGHT[2] - outer) / (inner - outer)) ** 2,
        rtol=1e-4,
    )
    assert not shone(range=1.9).any() and not shone(type="spot", outer_angle=40).any()


def test_a_mesh_carries_its_lights_even_far_from_the_origin(any_renderer):
    far = np.array([4e6, 0, 0])
    mesh = patch(color=RUST, translate=far.tolist(), lights=[{"position": (LIGHT / 4 * 0.3).tolist()}])
    camera = pw.Camera(eye=(far + 3 * VIEW).tolist(), target=far.tolist(), height=0.01)
    pipeline = pw.Pipeline([pw.make_pass("pbr", environment="black", mesh_lights=2)], size=(1, 1))
    found = any_renderer.render(pipeline, pw.Scene([mesh], camera)).pixels[0, 0, :3]
    assert_allclose(found, material_brdf(UP, VIEW, LIGHT, RUST) * 2 / 0.3**2, rtol=1e-3)


def test_a_light_straight_behind_a_bent_normal_makes_no_highlight(any_renderer):
    away = patch(color="black", material={"normal_map": (0.9, 0.5, 0.2)})
    assert lit(any_renderer, away, -UP, view=UP).max() < 1e-6


def test_occlusion_dims_the_environment_alone_and_the_coat_dims_emission(any_renderer):
    hidden = patch(color=RUST, material={"occlusion": 0.2, "occlusion_strength": 0.5})
    plain = seen(any_renderer, patch(color=RUST), environment="white")[:3]
    assert_allclose(seen(any_renderer, hidden, environment="white")[:3], 0.6 * plain, rtol=1e-5)
    assert_allclose(lit(any_renderer, hidden), lit(any_renderer, patch(color=RUST)), rtol=1e-5)
    glowing = seen(any_renderer, patch(emission=RUST, material=VARNISH), view=UP, environment="black")
    assert_allclose(glowing[:3], np.multiply(RUST, 1 - 0.8 * 0.04), rtol=1e-5)


@pytest.mark.parametrize("material", [{}, VARNISH | {"sheen_color": 1, "sheen_roughness": 0.3}, {"transmission": 1}])
@pytest.mark.parametrize("alpha", [1, 0.3])
def test_white_spheres_vanish_in_a_white_environment(any_renderer, material, alpha):
    ball = pw.Mesh(pw.shapes.sphere(), color=(1, 1, 1, alpha), material=material)
    finishes = [(metallic, roughness) for metallic in (0, 0.5, 1) for roughness in (0, 0.2, 0.45, 0.8, 1)]
    scene = pw.Scene([ball.replace(metallic=m, roughness=r, translate=(5 * r, 2 * m, 0)) for m, r in finishes])
    pipeline = pw.Pipeline([pw.make_pass("pbr", environment=np.ones((8, 16, 3)))], size=(96, 48), background="white")
    assert_allclose(any_renderer.render(pipeline, scene).pixels, 1, atol=1e-3)


@pytest.mark.parametrize("glass", [{"color": (1, 1, 1, 0.2)}, {"material": {"transmission": 1}}])
def test_glass_keeps_its_whole_highlight(any_renderer, glass):
    mirror = VIEW * (-1, -1, 1)
    highlight = lit(any_renderer, patch(color="black", roughness=0.2), mirror)
    assert (lit(any_renderer, patch(roughness=0.2, **glass), mirror) >= 0.999 * highlight).all()


def test_glass_tints_what_is_behind_it(any_renderer):
    def through(color, background):
        glass = patch(color=color, roughness=0, material={"transmission": 1})
        return seen(any_renderer, glass, view=UP, environment="white", background=background)[:3]

    assert_allclose(through("white", "red"), (1, 0.04, 0.04), atol=2e-3)
    red, green, blue = through((0.3, 1, 0.3), "white")
    assert green == pytest.approx(1, abs=2e-3) and red == blue < 0.6
    assert (through((0.3, 1, 0.3), "white") - through((0.3, 1, 0.3), "black") > 0.5).all()


def test_a_cut_out_leaves_no_ghost_and_a_matte_decal_no_haze(any_renderer):
    assert seen(any_renderer, patch(color=(1, 1, 1, 1e-4), roughness=0)).max() < 1e-3
    solid, faint = (seen(any_renderer, patch(color=(*RUST, alpha), roughness=1)) for alpha in (1, 0.3))
    assert_allclose(faint, 0.3 * solid, rtol=1e-5)


def test_only_a_scene_with_glass_gives_up_shading_after_the_depth_test(cpu):
    from passwright.graph.compiler import plan_of

    def affects_coverage(*before, **fields):
        plan = plan_of(pw.Pipeline([*before, "pbr"]), pw.Scene([patch(**fields)]))
        return [each.affects_coverage for step in plan.steps.values() for each in getattr(step, "surfaces", ())]

    assert affects_coverage() == [False] and affects_coverage(color=(1, 1, 1, 0.5)) == [True]
    assert affects_coverage({"use": "corner_cut", "cap": "red"}) == [True, False]


def test_alpha_from_another_pass_shades_like_a_meshs_own(cpu):
    def middle(mesh, *passes):
        scene = pw.Scene([mesh], pw.Camera(eye=(0, 0, 3), height=0.01))
        return cpu.render(pw.Pipeline(passes, size=(1, 1)), scene).pixels[0, 0]

    faint, fade = (1, 1, 1, 0.3), {"use": "colormap", "map": [(1, 1, 1, 0.3)] * 2}
    glass = middle(patch(color=faint), "pbr")
    assert glass[3] > 0.32, "its reflections add to its alpha"
    assert_allclose(middle(patch(attributes={"heat": np.arange(4)}), fade, "pbr"), glass, atol=2e-3)
    cut = {"use": "clip_plane", "normal": (0, 0, -1), "cap": faint}
    assert_allclose(middle(pw.Mesh(pw.shapes.box(), cull="back"), "pbr", cut), glass, atol=2e-3)


def test_too_many_lights_get_a_note(cpu):
    scene = pw.Scene([patch(lights=[{"position": (0, 0, 1)}] * 65)])
    notes = cpu.render(pw.Pipeline(["pbr"], size=(1, 1)), scene).notes
    assert notes == ("pass 'pbr': of 65 lights, only the strongest 64 shine",)


@pytest.mark.parametrize(
    ("light", "shown"),
    [
        ((0.5, 0.3, 0.1), (0.46, 0.26, 0.06)),  # the base colour, once the 4% that a dielectric adds is taken off
        ((0.5, 0.3, 0.04), (0.47, 0.27, 0.01)),
        ((2.04, 1.04, 0.04 + 0.04), None),
    ],
)
def test_the_neutral_curve(any_renderer, light, shown):
    if shown is None:
        rolled = 1 - 0.24**2 / (2 + 1 - 2 * 0.76)
        kept = 1 / (0.15 * (2 - rolled) + 1)
        shown = np.subtract(light, 0.04) * rolled / 2 * kept + rolled * (1 - kept)
    pipeline = pw.Pipeline([pw.make_pass("tonemap", curve="neutral")], size=(1, 1), background=light)
    assert_allclose(any_renderer.render(pipeline).pixels[0, 0, :3], shown, rtol=1e-4)
    assert_allclose(seen(any_renderer, patch(emission=light), environment="black", tonemap=True)[:3], shown, rtol=1e-4)
