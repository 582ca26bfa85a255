"""Where `overlay` puts a picture, and what it looks like there."""

import numpy as np
import pytest

import passwright as pw


def laid(renderer, picture, size, background=(0, 0, 0, 0), **parameters):
    overlay = pw.make_pass("overlay", image=picture, **parameters)
    return renderer.render(pw.Pipeline([overlay], size=size, background=background)).pixels


def noise(width, height):
    return np.random.default_rng(width).random((height, width, 4), np.float32)


@pytest.mark.parametrize(
    ("anchor", "offset", "left", "top"),
    [
        ("center", (0, 0), 2, 2),
        ("top", (0, 0), 2, 0),
        ("bottom", (0, 0), 2, 5),
        ("left", (0, 0), 0, 2),
        ("right", (0, 0), 5, 2),
        ("top_left", (1, -2), 1, 2),
        ("top_right", (0, 0), 5, 0),
        ("bottom_left", (2, 1), 2, 4),
        ("bottom_right", (0, 0), 5, 5),
    ],
)
def test_at_its_own_size_a_picture_is_copied_exactly(any_renderer, anchor, offset, left, top):
    expected = np.zeros((7, 8, 4), np.float32)
    expected[top : top + 2, left : left + 3] = noise(3, 2)
    np.testing.assert_array_equal(laid(any_renderer, noise(3, 2), (8, 7), anchor=anchor, offset=offset), expected)


def test_what_hangs_over_the_frame_is_cut_off(any_renderer):
    np.testing.assert_array_equal(laid(any_renderer, noise(9, 8), (5, 4)), noise(9, 8)[2:6, 2:7])
    assert not laid(any_renderer, noise(9, 8), (5, 4), offset=(-30.5, 0)).any()


@pytest.mark.parametrize(
    ("fit", "frame", "width", "height"),
    [
        ("width", (12, 20), 12, 6),
        ("height", (30, 7), 14, 7),
        ("contain", (12, 20), 12, 6),
        ("contain", (30, 7), 14, 7),
        ("cover", (12, 20), 12, 20),
        ("cover", (30, 7), 30, 7),
        ("stretch", (3, 11), 3, 11),
    ],
)
def test_a_fitted_picture_has_crisp_edges(any_renderer, fit, frame, width, height):
    expected = np.zeros(frame[::-1])
    expected[:height, :width] = 1
    alpha = laid(any_renderer, np.ones((5, 10)), frame, fit=fit, anchor="top_left")[..., 3]
    np.testing.assert_allclose(alpha, expected, atol=1e-6)


@pytest.mark.parametrize(("picture", "frame"), [((61, 47), (7, 5)), ((3, 4), (20, 9)), ((600, 600), (2, 1))])
def test_scaling_agrees_with_resizing(any_renderer, picture, frame):
    expected = pw.Picture(noise(*picture)).resized(frame).pixels
    np.testing.assert_allclose(laid(any_renderer, noise(*picture), frame, fit="stretch"), expected, atol=1e-5)


def test_fine_stripes_shrink_to_grey(any_renderer):
    stripes = np.resize([0.0, 1.0], (200, 200))
    np.testing.assert_allclose(laid(any_renderer, stripes, (9, 9), fit="contain")[..., 0], 0.5, atol=0.02)


def test_a_long_picture_is_as_exact_at_its_far_end(any_renderer):
    picture = noise(4001, 1)
    expected = pw.Picture(picture).resized((3000, 1)).pixels
    np.testing.assert_allclose(laid(any_renderer, picture, (3000, 1), fit="width"), expected, atol=1e-5)


def test_a_cut_out_gets_no_dark_rim(any_renderer):
    cut_out = np.uint8([[[255, 255, 255, 255], [0, 0, 0, 0]]])
    np.testing.assert_allclose(laid(any_renderer, cut_out, (9, 5), "white", fit="cover"), 1, atol=1e-6)


def test_a_fractional_offset_shares_a_pixel_out(any_renderer):
    alpha = laid(any_renderer, np.ones((1, 1)), (2, 2), anchor="bottom_left", offset=(0.25, 0.5))[..., 3]
    np.testing.assert_allclose(alpha, [[0.375, 0.125], [0.375, 0.125]], atol=1e-6)


def test_opacity_and_tint(any_renderer):
    pixel = laid(any_renderer, np.ones((1, 1)), (1, 1), "blue", opacity=0.5, tint=(1, 0.5, 0, 0.5))[0, 0]
    np.testing.assert_allclose(pixel, (0.25, 0.125, 0.75, 1), atol=1e-6)
