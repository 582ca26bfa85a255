"""alpha_test, normal_color and light, by hand, on every device."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import passwright as pw
from cpu.pixel_scenes import job, rectangle


def centre(renderer, technique, **fields):
    return renderer.render(*job([rectangle(0, 0, 8, 8, **fields)], technique)).pixels[4, 4]


@pytest.mark.parametrize(("alpha", "cutoff", "kept"), [(0.25, 0.25, 0.25), (0.24, 0.25, 0), (1, 1, 1), (0, 0, 0)])
def test_alpha_test_keeps_the_alpha_of_what_reaches_the_cutoff(any_renderer, alpha, cutoff, kept):
    assert centre(any_renderer, pw.make_pass("alpha_test", cutoff=cutoff), color=(1, 1, 1, alpha))[3] == kept


@pytest.mark.parametrize("sign", [1, -1])
def test_normal_color_is_the_same_from_either_side(any_renderer, sign):
    got = centre(any_renderer, "normal_color", normals=[np.multiply(sign, [-0.48, 0.64, 0.6])] * 4)
    assert_allclose(got, np.append(pw.srgb_to_linear([0.26, 0.82, 0.8]), 1) * 0.6, atol=1e-5)


@pytest.mark.parametrize("inside_out", [False, True])
def test_lights_add_up_by_the_cosine_on_the_side_that_shows(any_renderer, inside_out):
    light = pw.make_pass("light", ambient=0.1, directions=[(3, 0, 4), (0, 0, 2), (0, 0, -1)], colors=["red"])
    got = centre(any_renderer, light, color=(0.5, 0.5, 0.5, 0.5), emission=(0, 0, 1), inside_out=inside_out)
    assert_allclose(got, [0.45, 0.25, 0.75, 0.5], atol=1e-5)


def test_light_leaves_an_unlit_mesh_alone(any_renderer):
    assert centre(any_renderer, "light", color=(0.5, 0.25, 1, 1), emission="red", lit=False).tolist() == [
        0.5,
        0.25,
        1,
        1,
    ]


def test_the_headlight_shows_shape_from_any_side_without_black_or_burnt_out_parts(any_renderer):
    def shades(shape, orbit):
        view = pw.Camera(orbit=orbit, fov=10)  # from afar, to see right round to a ball's rim
        pixels = any_renderer.render(*job([pw.Mesh(shape)], "light", size=(32, 32), view=view)).pixels
        return pixels[pixels[..., 3] == 1, 0]

    ball = shades(pw.shapes.sphere(), (160, -40))
    assert 0.1 <= ball.min() < 0.4
    assert 0.95 < ball.max() <= 1
    corner_on = shades(pw.shapes.box(), (45, 35.26))
    assert len(np.unique(corner_on.round(2))) == 3


def test_a_light_needs_a_direction():
    with pytest.raises(pw.PasswrightError, match=r"directions.*zero"):
        pw.make_pass("light", directions=[(0, 0, 0)])
