"""The colour bar: its ticks, its place and its ink."""

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import passwright as pw
from passwright_passes.colormap.ticks import linear_ticks, log_ticks

SPECK = pw.Mesh(np.eye(3), attributes={"heat": [0, 4, 10], "age": [1, 2, 3]}, translate=(0, 0, 9))
SCENE = pw.Scene([SPECK], pw.Camera(eye=(0, 0, 3), near=1, far=5))  # which is behind the camera


def bar(renderer, *after, size=(320, 240), background="white", **parameters):
    passes = [{"use": "colormap", "attribute": "heat", "bar": True} | parameters, *after]
    return renderer.render(pw.Pipeline(passes, size=size, background=background), SCENE)


@pytest.mark.parametrize(
    "ticks, labels, heading",
    [
        (linear_ticks(0, 0.99999994, 5), "0.0 0.2 0.4 0.6 0.8 1.0", "t"),
        (linear_ticks(-5, 32, 5), "0 10 20 30", "t"),
        (linear_ticks(-0.5, 0.5, 4), "−0.50 −0.25 0.00 0.25 0.50", "t"),
        (linear_ticks(1.7e9 + 0.25, 1.7e9 + 1, 4), "0.4 0.6 0.8 1.0", "t − 1700000000"),
        (linear_ticks(0, 3e8, 3), "0 1 2 3", "t (×10⁸)"),
        (linear_ticks(7, 7, 5), "7", "t"),
        (linear_ticks(0, 0, 5), "0", "t"),
        (linear_ticks(300, 300, 5), "300", "t"),
        (linear_ticks(float(np.float32(293.15)), float(np.float32(293.15)), 5), "293.15", "t"),
        (linear_ticks(-1e-9 / 3, -1e-9 / 3, 5), "−3.33333", "t (×10⁻¹⁰)"),
        (log_ticks(0.01, 100, 7), "0.01 0.1 1 10 100", "t"),
        (log_ticks(1e-12, 1e9, 3), "10⁻¹² 10⁻⁶ 10⁰ 10⁶", "t"),
        (log_ticks(3, 83, 7), "5 10 20 50", "t"),
        (log_ticks(3, 4, 2), "3.0 3.5 4.0", "t"),
    ],
)
def test_ticks_are_round(ticks, labels, heading):
    assert (" ".join(ticks.labels.values()), ticks.heading("t")) == (labels, heading)


@given(st.floats(-1e30, 1e30), st.floats(-1e30, 1e30), st.integers(1, 7))
def test_any_range_gets_labels_that_differ(one, other, most):
    low, high = sorted([one, other])
    for ticks in [linear_ticks(low, high, most), *([log_ticks(low, high, most)] if low >= 1e-30 else [])]:
        assert 1 <= len(set(ticks.labels.values())) == len(ticks.labels) <= 9
        assert max(map(len, ticks.labels.values())) <= 12


def test_it_has_the_maps_colours_from_bottom_to_top_whatever_passes_follow(any_renderer):
    image = bar(any_renderer, {"use": "blur", "sigma": 4}).rgba8()
    assert (image[:, :240] == 255).all()
    column = image[48:192, np.flatnonzero(np.ptp(image[120, :, :3], axis=1))[2]][::-1]
    assert (column == mpl.colormaps["viridis"]((np.arange(144) + 0.5) / 144, bytes=True)).all()


def test_the_ink_suits_the_background_and_scales_with_the_frame(cpu):
    def labels(frame):
        """What is right of the colours."""
        image = frame.rgba8().astype(int)
        return image[:, np.flatnonzero(np.ptp(image[len(image) // 2, :, :3], axis=1) > 30)[-1] + 8 :]

    assert labels(bar(cpu))[..., 0].min() < 60 and labels(bar(cpu, background="#202020"))[..., 0].max() > 200
    clear = labels(bar(cpu, background="transparent"))
    solid = clear[clear[..., 3] == 255, 0]
    assert solid.min() < 60 and solid.max() == 255 and (clear[..., 3] == 0).any()
    small, large = (labels(bar(cpu, size=(400 * k, 300 * k))).shape[1] + 8 for k in (1, 3))
    assert large == pytest.approx(3 * small, rel=0.12)


def test_two_bars_share_a_side(cpu):
    image = bar(cpu, {"use": "colormap", "attribute": "age", "bar": True, "map": "Reds"}, map="Blues").rgba8()
    redness = (image[..., 0].astype(int) - image[..., 2]).sum(axis=1)
    assert (redness[:120] <= 0).all() and (redness[120:] >= 0).all() and redness.min() < 0 < redness.max()


def test_a_title_is_only_text(cpu):
    assert "font" not in str(bar(cpu, title='σ µm⁻¹ °C $\\x{0}%s "\n#error é').notes)
    assert "the bar's font has no '温'" in bar(cpu, title="温 K").notes[0]
    assert bar(cpu, title="W" * 200, size=(3, 2), bar="top").pixels.shape == (2, 3, 4)


@pytest.mark.parametrize("orthographic, before", [(False, []), (True, []), (False, ["displace"])])
@pytest.mark.parametrize("side, scale", [("right", (9, 1, 1)), ("bottom", (1, 9, 1))])
def test_a_fitted_camera_leaves_room_for_it(cpu, side, scale, orthographic, before):
    colors = {"use": "colormap", "bar": side, "range": (-0.004, 0.01), "map": "gray"}
    pipeline = pw.Pipeline([*before, colors], size=(480, 360))
    sheet, camera = pw.Mesh(pw.shapes.quad(), scale=scale, material={"heat": 1}), pw.Camera(orthographic=orthographic)
    alone = cpu.render(pipeline, pw.Scene([sheet], SCENE.camera.replace(target=(0, 0, 9)))).pixels[..., 3] > 0
    mesh = cpu.render(pipeline, pw.Scene([sheet], camera), keep=["id"]).id == 0
    assert alone.any() and mesh.sum() > 4_000 and not (alone & mesh).any()
    assert (mesh[:, :24] if side == "right" else mesh[:18]).any(), "the other side has only the usual margin"
