"""Filters, wraps and alpha modes, by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cpu.pixel_scenes import job, rectangle

RAMP = np.array([[0.0, 1.0]], np.float32)  # two grey texels


def row(renderer, count, **fields):
    return renderer.render(*job([rectangle(0, 0, count, 1, **fields)], size=(count, 1))).pixels[0]


@pytest.mark.parametrize(
    ("wrap", "nearest", "linear"),
    [
        ("repeat", [0, 0, 1, 1] * 3, [0.25, 0.25, 0.75, 0.75] * 3),
        ("clamp", [0] * 6 + [1] * 6, [0] * 5 + [0.25, 0.75] + [1] * 5),
        ("mirror", [1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0], [1, 0.75, 0.25, 0, 0, 0.25, 0.75, 1, 1, 0.75, 0.25, 0]),
    ],
)
def test_wraps_on_each_axis(cpu, wrap, nearest, linear):
    for name, expected in ("nearest", nearest), ("linear", linear), ("mipmap", linear):
        across = row(cpu, 12, texture=RAMP, uv=(-1, 0, 2, 1), wrap=(wrap, "clamp"), filter=name)
        assert_allclose(across[:, 0], expected, atol=1e-6)
        tall = rectangle(0, 0, 1, 12, texture=RAMP.T[::-1], uv=(0, -1, 1, 2), wrap=("clamp", wrap), filter=name)
        assert_allclose(cpu.render(*job([tall], size=(1, 12))).pixels[::-1, 0, 0], expected, atol=1e-6)


def test_a_texture_drawn_at_its_own_size_is_itself(cpu):
    texture = np.random.default_rng(0).random((5, 7, 3), np.float32)
    frame = cpu.render(*job([rectangle(0, 0, 7, 5, texture=texture)], size=(7, 5)))
    assert_allclose(frame.pixels[..., :3], texture, atol=1e-5)


def test_minifying_by_four_gives_the_box_average(cpu):
    texture = np.random.default_rng(1).random((16, 16, 3), np.float32)
    frame = cpu.render(*job([rectangle(0, 0, 4, 4, texture=texture)], size=(4, 4)))
    assert_allclose(frame.pixels[..., :3], texture.reshape(4, 4, 4, 4, 3).mean(axis=(1, 3)), atol=1e-5)


@pytest.mark.parametrize("detail", [0.1, 0.5, 0.8])
def test_trilinear_blends_two_levels_by_the_logarithm_of_the_footprint(cpu, detail):
    half = 2**detail / 4  # one pixel, centred on the white texel, whose next level is 0.5
    got = row(cpu, 1, texture=RAMP, uv=(0.75 - half, 0.5, 0.75 + half, 0.5))
    assert got[0, 0] == pytest.approx(1 - 0.5 * detail, abs=1e-4)


def test_a_clear_texel_lends_no_colour_to_its_neighbour(cpu):
    texture = np.array([[[255, 0, 0, 255], [0, 255, 0, 0]]], np.uint8)
    assert_allclose(row(cpu, 1, texture=texture, filter="linear")[0], [0.5, 0, 0, 0.5], atol=1e-6)


@pytest.mark.parametrize(("mode", "alphas"), [("blend", [0, 0.2, 0.6]), ("mask", [0, 0, 1]), ("opaque", [1, 1, 1])])
def test_alpha_modes(cpu, mode, alphas):
    texture = np.array([[[255, 255, 255, alpha] for alpha in (0, 51, 153)]], np.uint8)
    assert_allclose(
        row(cpu, 3, texture=texture, filter="nearest", alpha_mode=mode), np.outer(alphas, [1] * 4), atol=1e-6
    )


def test_neighbouring_meshes_keep_their_own_textures_and_wraps(cpu):
    meshes = [
        rectangle(0, 0, 1, 1, texture=RAMP, uv=(1.2, 0, 1.3, 1), wrap="clamp"),
        rectangle(1, 0, 2, 1, color=(0.5, 0.5, 0.5, 1)),
        rectangle(2, 0, 3, 1, texture=RAMP, uv=(1.2, 0, 1.3, 1), wrap="repeat"),
        rectangle(3, 0, 4, 1, texture=RAMP / 4, uv=(0.7, 0, 0.8, 1)),
    ]
    assert_allclose(cpu.render(*job(meshes, size=(4, 1))).pixels[0, :, 0], [1, 0.5, 0, 0.25], atol=1e-6)
