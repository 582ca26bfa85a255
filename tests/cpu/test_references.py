"""How the device runs the passes that users write."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import passwright as pw
from cpu.pixel_scenes import job, rectangle

PICTURE = np.random.default_rng(0).random((300, 400, 4), np.float32)  # several bands
WALL = [rectangle(0, 0, 8, 8)]


class Sampled(pw.ImagePass):
    def reference(self, image, uv):
        return image.sample(uv * (-1, 1) + (1, 0))


class Whole(pw.ImagePass):
    def reference(self, image, uv):
        return image.pixels[:, ::-1]


@pytest.mark.parametrize("kind", [Sampled, Whole])
def test_an_image_reference_may_return_its_batch_or_the_whole_picture(cpu, kind):
    np.testing.assert_allclose(cpu.render(pw.Pipeline([kind()], input=PICTURE)).pixels, PICTURE[:, ::-1], atol=1e-4)


def test_a_frame_does_not_change_with_an_array_that_a_reference_keeps(cpu):
    kept = np.ones((2, 2, 4), np.float32)

    class Thrifty(pw.ImagePass):
        def reference(self, image, uv):
            return kept

    frame = cpu.render(pw.Pipeline([Thrifty()], size=(2, 2)))
    kept[:] = 0
    assert frame.pixels.all()


def test_a_draw_reference_gets_each_pixels_fragments_in_drawing_order(cpu):
    class Census(pw.DrawPass):
        def reference(self, stack):
            count = np.full(len(stack.behind), stack.color.shape[1])
            return np.stack([count, stack.mesh[:, -1], stack.depth[:, -1], stack.behind[:, 3]], axis=1)

    meshes = [
        rectangle(0, 0, 3, 1, 0),
        rectangle(0, 0, 2, 1, 2),
        rectangle(0, 0, 1, 1, -2),
        rectangle(0, 0, 4, 1, color="transparent"),
    ]
    frame = cpu.render(*job(meshes, Census(), size=(4, 1), background="black"))
    assert frame.pixels[0].tolist() == [[3, 2, 0.75, 1], [2, 1, 0.25, 1], [1, 0, 0.5, 1], [0, 0, 0, 1]]


@pytest.mark.parametrize("base", [pw.ImagePass, pw.SurfacePass, pw.DrawPass])
def test_a_pass_with_no_reference_is_refused_by_name(cpu, base):
    class Bare(base):
        name = "bare"

    with pytest.raises(pw.PasswrightError, match="'bare' has no reference"):
        cpu.render(*job(WALL, Bare()))


def test_an_exception_names_the_pass_and_the_authors_line_and_the_device_carries_on(cpu):
    class Typo(pw.SurfacePass):
        name = "typo"

        def reference(self, f):
            f.color[:, :3] = f.nromal

    with pytest.raises(pw.PasswrightError, match=r"pass 'typo'.*'normal'.*test_references.py:\d+, in reference"):
        cpu.render(*job(WALL, Typo(), size=(600, 600)))
    assert cpu.render(*job(WALL)).pixels.all()


def test_a_wrong_shape_names_the_pass(cpu):
    class Grey(pw.ImagePass):
        name = "grey"

        def reference(self, image, uv):
            return image.sample(uv)[..., 0]

    with pytest.raises(pw.PasswrightError, match=r"pass 'grey'.*shape"):
        cpu.render(pw.Pipeline([Grey()], input=PICTURE))


def test_alpha_is_clamped_and_a_later_pass_may_restore_it(cpu):
    class Fade(pw.SurfacePass):
        def reference(self, f):
            f.color[:, 3] = np.array([-1, np.nan, 0.5, 7])[f.cell[:, 0]]

    frame = cpu.render(*job([rectangle(0, 0, 4, 1, color=(1, 1, 1, 0))], Fade(), size=(4, 1)), keep=["depth"])
    assert frame.pixels[0, :, 3].tolist() == [0, 0, 0.5, 1]
    assert frame.depth[0].tolist() == [1, 1, 0.5, 0.5]


@pytest.mark.parametrize("use", ["light", "alpha_test"])
def test_a_subclass_with_its_own_reference_does_not_inherit_short_cuts(cpu, use):
    class Halved(type(pw.make_pass(use))):
        def reference(self, f):
            f.discard(f.mesh == 1)

    frame = cpu.render(*job([*WALL, rectangle(0, 0, 8, 8, 1, color="red")], Halved(), "opaque"))
    assert_array_equal(frame.pixels, 1)


def test_a_reference_may_render_a_frame_of_its_own(cpu, monkeypatch):
    monkeypatch.setenv("PASSWRIGHT_THREADS", "1")  # the renderer's lock belongs to the calling thread

    class Nested(pw.SurfacePass):
        def reference(self, f):
            inner = cpu.render(*job([rectangle(0, 0, 50, 50, 3, color=(0.5, 0, 0, 1))], size=(50, 50)))
            f.color[:, :3] = inner.pixels[0, 0, :3] * f.uv[:, :1]

    assert cpu.render(*job(WALL, Nested())).pixels[0, :, 0].tolist() == [(x + 0.5) / 16 for x in range(8)]
