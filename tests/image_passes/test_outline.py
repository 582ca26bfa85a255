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


def test_more_samples_place_a_shallow_line_more_finely(any_renderer):
    def wobble(samples):
        pipeline = pw.Pipeline(["opaque", "outline"], size=(96, 24), samples=samples, background="white")
        sheet = pw.Mesh(pw.shapes.quad(), scale=(20, 4, 1), rotate=(0, 0, 2), translate=(0, -2, 0))
        covered = 1 - any_renderer.render(pipeline, pw.Scene([sheet], FLAT)).pixels[:, 4:-4, 0]
        assert covered.sum(axis=0) == pytest.approx(2, abs=0.3)
        return np.ptp(np.arange(24) @ covered / covered.sum(axis=0) + np.arange(88) * np.tan(np.radians(2)))

    assert wobble(1) > 0.8 and wobble(4) < 0.5 and wobble(16) < 0.25


def test_a_hole_has_a_whole_rim(any_renderer):
    turns = np.linspace(0, 2 * np.pi, 33)
    circle = np.c_[np.cos(turns), np.sin(turns), 0 * turns]
    rings = np.array([4 * circle, 0.6 * circle, 0.6 * circle - (0, 0, 3)])
    corners = [(a[:-1], a[1:], b[1:], a[:-1], b[1:], b[:-1]) for a, b in (rings[:2], rings[1:])]
    plate = pw.Mesh(np.transpose(corners, (0, 2, 1, 3)).reshape(-1, 3), rotate=(30, 0, 0))
    rim = (24 - 24 * 0.6 * np.cos(np.radians(30)) * circle[:, 1]).astype(int), (24 + 14.4 * circle[:, 0]).astype(int)
    # A line is on one side of the rim, so its middle may be 1.2 pixels from that of a pixel on the rim.
    assert ink(any_renderer, [plate], gap=0.1, width=3)[rim].min() > 0.7
    assert ink(any_renderer, [plate], gap=0.1, width=3, creases=False)[rim].min() == 0


class ByItsReference(pw.Registry()["outline"]):
    def render_cpu(self, image):
        return None


@pytest.mark.parametrize(("samples", "width", "creases"), [(1, 1, True), (4, 2.5, True), (9, 7, False), (16, 32, True)])
def test_the_fast_cpu_path_draws_what_the_reference_does(cpu, samples, width, creases):
    meshes = [pw.Mesh(pw.shapes.box(), rotate=(20, 35, 0), scale=1.7), pw.Mesh(pw.shapes.teapot(), translate=(0, 0, 1))]
    given = {"width": width, "creases": creases, "color": (1, 0, 0, 0.7)}
    fast, right = (
        cpu.render(
            pw.Pipeline(["opaque", outline], size=(53, 37), samples=samples, variants={"cpu.pieces": "small"}),
            pw.Scene(meshes, FLAT),  # which the frame's border cuts
        ).pixels
        for outline in (pw.make_pass("outline", **given), ByItsReference(**given))
    )
    assert (right[..., 0] > right[..., 1] + 0.5).sum() > 50
    np.testing.assert_allclose(fast, right, atol=1e-4)
