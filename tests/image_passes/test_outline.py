"""`outline` draws where the depth breaks, and nowhere else."""

import numpy as np
import pytest

import passwright as pw

FLAT = pw.Camera(eye=(0, 0, 3), height=2)


def ink(renderer, meshes, camera=FLAT, **parameters):
    """How much of each pixel black lines cover, in a white scene."""
    passes = [pw.make_pass("opaque"), pw.make_pass("outline", **parameters)]
    pipeline = pw.Pipeline(passes, size=(48, 48), background="white")
    return 1 - renderer.render(pipeline, pw.Scene(meshes, camera=camera)).pixels[..., 0]


@pytest.mark.parametrize("width", [1, 2, 5, 8])
def test_a_silhouette_gets_a_line_of_the_width_asked_for(any_renderer, width):
    row = ink(any_renderer, [pw.Mesh(pw.shapes.quad())], width=width)[24, :24]
    assert row.sum() == pytest.approx(width, abs=0.15)
    assert np.average(np.arange(24), weights=row) == pytest.approx(12)  # the quad's first column


def test_only_a_step_past_the_gap_gets_a_line(any_renderer):
    meshes = [pw.Mesh(pw.shapes.quad(), scale=4), pw.Mesh(pw.shapes.quad(), translate=(0, 0, 0.1))]
    assert ink(any_renderer, meshes, gap=0.02)[24, 12] == pytest.approx(1)
    assert ink(any_renderer, meshes, gap=0.1).max() == 0


def test_a_steep_floor_gets_no_line_even_at_the_border(any_renderer):
    floor = pw.Mesh(pw.shapes.quad(), scale=400, rotate=(-90, 0, 0))
    camera = pw.Camera(eye=(0, 1, 0), target=(0, 0, -2), fov=50, near=0.5, far=100)
    assert ink(any_renderer, [floor], camera).max() == 0


@pytest.mark.parametrize("degrees", [10, 25, 45])
def test_a_slanted_line_is_antialiased_and_as_wide(any_renderer, degrees):
    covered = ink(any_renderer, [pw.Mesh(pw.shapes.quad(), rotate=(0, 0, degrees))])
    perimeter = 4 * 23  # through the centres of the quad's outermost pixels
    assert covered.sum() / perimeter == pytest.approx(2, rel=0.1)
    assert ((covered > 0.1) & (covered < 0.9)).sum() > perimeter


def test_a_tall_frame_is_the_same_on_both_devices(cpu, gl):
    passes = [pw.make_pass("opaque"), pw.make_pass("outline", color="red", width=1.5)]
    bar = pw.Mesh(pw.shapes.quad(), scale=(0.11, 3, 1), rotate=(0, 0, 3))
    frames = [device.render(pw.Pipeline(passes, size=(30, 150)), pw.Scene([bar], camera=FLAT)) for device in (cpu, gl)]
    assert (frames[0].pixels[..., 0] > frames[0].pixels[..., 1]).any(axis=1).all()
    np.testing.assert_allclose(frames[0].pixels, frames[1].pixels, atol=1e-4)
