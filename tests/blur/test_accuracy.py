"""Every device and method, beside float64 arithmetic."""

import numpy as np
import pytest

import passwright as pw
from blur.by_hand import EDGES, blurred, rough
from passwright_passes.blur import Blur


@pytest.fixture(
    params=["cpu", pytest.param("fragment", marks=pytest.mark.gl), pytest.param("compute", marks=pytest.mark.gl)]
)
def blur(request):
    """Blurs a picture in one of the three ways."""
    renderer = request.getfixturevalue("cpu" if request.param == "cpu" else "gl")
    method = "auto" if request.param == "cpu" else request.param
    return lambda picture, **given: renderer.render(pw.Pipeline([Blur(method=method, **given)], input=picture))


def assert_exact(blur, picture, **given):
    pixels, right = blur(picture, **given).pixels, blurred(picture, **given)
    assert (np.abs(pixels - right) <= Blur(**given).allowance(pw.Image(picture))).all()
    assert pixels.min() >= 0
    assert pixels[..., 3].max() <= 1
    return pixels, right


@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize("sigma", [0.05, 0.4, 2, 3.4, 3.5, 8, 21, 300])
def test_within_the_promised_error(blur, sigma, edge):
    pixels, right = assert_exact(blur, rough(83, 59), sigma=sigma, edge=edge)
    assert np.abs(pixels - right).max() <= 0.02 / 255
    assert np.abs(pw.linear_to_srgb(pixels) - pw.linear_to_srgb(right)).max() <= 0.25 / 255


@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize(("size", "sigma"), [((1, 1), 5), ((1, 70), 9), ((70, 2), 9), ((3, 5), 32768), ((17, 16), 900)])
def test_tiny_pictures_and_huge_kernels(blur, size, sigma, edge):
    assert_exact(blur, rough(*size), sigma=sigma, edge=edge)


@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize(("sigma", "step"), [(1, 3), (4, 2), (14, 2), (20, 31), (200, 7), (60, 90)])
def test_steps(blur, sigma, step, edge):
    assert_exact(blur, rough(90, 23), sigma=sigma, step=step, edge=edge)


@pytest.mark.parametrize("sigma", [2, 9])
def test_values_far_above_one(blur, sigma):
    picture = rough(64, 48)
    picture[20, 30, :3] = 500
    pixels, right = assert_exact(blur, picture, sigma=sigma)
    assert np.abs(pixels - right).max() <= 0.5 / 255


@pytest.mark.parametrize("given", [{"sigma": 0}, {"radius": 1}])
def test_no_width_changes_nothing(blur, given):
    picture = rough(9, 7)
    np.testing.assert_array_equal(blur(picture, **given).pixels, picture)


def halves(left, right):
    return np.array([[left] * 32 + [right] * 32] * 8, np.uint8)


def test_hidden_colour_does_not_bleed(blur):
    frame = blur(halves((255, 0, 0, 255), (0, 255, 0, 0)), sigma=1)
    np.testing.assert_allclose(frame.rgba8()[4, 32], (255, 0, 0, 77), atol=1)


def test_colours_do_not_darken_where_they_meet(blur):
    frame = blur(halves((255, 0, 0, 255), (0, 255, 0, 255)), sigma=1)
    np.testing.assert_allclose(frame.rgba8()[4, 31], (218, 149, 0, 255), atol=1)


@pytest.mark.parametrize("edge", EDGES[:3])
@pytest.mark.parametrize("sigma", [0.7, 5, 40, 5000])
def test_white_stays_exactly_white(blur, sigma, edge):
    assert (blur(np.ones((50, 64, 4), np.float32), sigma=sigma, edge=edge).pixels == 1).all()


def test_no_sharp_ghost(blur):
    picture = np.zeros((64, 64, 3), np.float32)
    picture[32, 32] = 1
    assert blur(picture, radius=7).pixels[32, 32, 0] == pytest.approx(0.19947**2, rel=1e-3)
