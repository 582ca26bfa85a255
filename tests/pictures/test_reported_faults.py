"""Faults with pictures that users of other renderers report, on every device."""

import pickle

import numpy as np
import pytest
from PIL import Image

import passwright as pw

FLAT = pw.Camera(eye=(0, 0, 3), height=2)


def reopened(frame, path):
    frame.save(path)
    with Image.open(path) as image:
        return np.array(image.convert("RGBA"))


def test_a_saved_png_has_straight_alpha(any_renderer, tmp_path):
    scene = pw.Scene([pw.Mesh(pw.shapes.quad(), scale=2, color="#c8643266")], camera=FLAT)
    saved = reopened(any_renderer.render(pw.Pipeline(size=(8, 8)), scene), tmp_path / "a.png")
    np.testing.assert_allclose(saved, np.broadcast_to((200, 100, 50, 102), (8, 8, 4)), atol=1)


def test_a_picture_is_not_flipped_or_sheared(any_renderer, tmp_path):
    image = Image.new("RGB", (5, 3))
    image.putpixel((0, 0), (255, 0, 0))
    image.save(tmp_path / "in.png")
    frame = any_renderer.render(pw.Pipeline(input=tmp_path / "in.png"))
    np.testing.assert_array_equal(reopened(frame, tmp_path / "out.png"), np.array(image.convert("RGBA")))


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_every_visible_8_bit_value_comes_back_the_same(any_renderer, name, tmp_path):
    value, alpha = np.meshgrid(np.arange(256), np.arange(1, 256))
    rgba = np.stack([value, 255 - value, value // 2, alpha], axis=-1).astype(np.uint8)
    np.testing.assert_array_equal(reopened(any_renderer.render(pw.Pipeline(input=rgba)), tmp_path / name), rgba)


@pytest.mark.parametrize("by_mask", [False, True])
def test_foliage_does_not_thin_with_distance(any_renderer, by_mask):
    opaque_texels = np.resize([1, 3, 5, 7], (16, 1, 16, 1))
    alpha = (np.arange(16).reshape(1, 4, 1, 4) < opaque_texels).reshape(64, 64, 1)
    mode, passes = ("mask", []) if by_mask else ("blend", [pw.make_pass("alpha_test", cutoff=0.5)])
    leaves = pw.Mesh(pw.shapes.quad(), scale=2, texture=alpha * np.ones(4), alpha_mode=mode)
    frame = any_renderer.render(pw.Pipeline(passes, size=(16, 16)), pw.Scene([leaves], camera=FLAT))
    assert (frame.pixels[..., 3] > 0).mean() == 0.25


def test_a_frame_pickles_with_its_depth(any_renderer):
    scene = pw.Scene([pw.Mesh(pw.shapes.quad(), color="#c8643266")], camera=FLAT)
    frame = any_renderer.render(pw.Pipeline(size=(8, 8)), scene, keep=["depth", "layers", "steps"])
    copy = pickle.loads(pickle.dumps(frame))
    np.testing.assert_array_equal(copy.pixels, frame.pixels)
    np.testing.assert_array_equal(copy.rgba8(), frame.rgba8())
    np.testing.assert_array_equal(copy.depth, frame.depth)
    assert not copy.pixels.flags.writeable


def test_a_background_save_is_not_touched_by_the_next_render(any_renderer, tmp_path):
    frames = (any_renderer.render(pw.Pipeline(size=(4, 4), background=color)) for color in ("red", "blue"))
    futures = [frame.save_in_background(tmp_path / f"{number}.png") for number, frame in enumerate(frames)]
    assert [pw.Picture(future.result(30)).data[0, 0].tolist() for future in futures] == [
        [255, 0, 0, 255],
        [0, 0, 255, 255],
    ]


def test_only_a_gl_frame_has_a_texture(cpu, gl):
    assert gl.render(pw.Pipeline(size=(3, 2))).texture.size == (3, 2)
    with pytest.raises(pw.PasswrightError, match="device='gl'"):
        cpu.render(pw.Pipeline(size=(3, 2))).texture  # noqa: B018
