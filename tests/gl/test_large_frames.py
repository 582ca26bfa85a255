"""The ways in which a draw saves memory in a frame of many samples leave its picture as it is."""

import numpy as np
import pytest

import passwright as pw
from flat_scenes import FLAT, peel, render, sheet
from passwright.backends.gl.pool import Pool
from passwright_passes.depth_peel import lists
from passwright_passes.depth_peel.bounds import split_by_load

SIZE, SAMPLES = (24, 23), (48, 46)


class Blinds(pw.SurfacePass):
    name = "blinds"
    glsl = "void apply(inout Fragment f) { if (gl_FragCoord.y > 30.0 || f.pixel.y < 5.0) discard; }"


@pytest.fixture
def targets(gl, monkeypatch):
    """The sizes of the float colour targets that are asked for, by their ids."""
    if gl.device.version < 430:
        pytest.skip("lists need OpenGL 4.3")
    sizes, take = {}, Pool.texture

    def noted(pool, *shape, **keys):
        if (texture := take(pool, *shape, **keys)).extra[1:] == (4, "f4"):
            sizes[id(texture)] = texture.size
        return texture

    monkeypatch.setattr(Pool, "texture", noted)
    return sizes


@pytest.mark.parametrize("start", [{"background": "teal"}, {"input": np.random.default_rng(0).random((23, 24, 3))}])
@pytest.mark.parametrize("extent", ["frame", "meshes"])
def test_lists_take_one_target_of_all_the_samples(gl, targets, start, extent):
    scene, options = pw.Scene([sheet((1, 0, 0, 0.5), scale=0.7)], FLAT), {"size": SIZE, "samples": 4, **start}
    frame = gl.render(pw.Pipeline([peel("lists")], variants={"depth_peel.extent": extent}, **options), scene)
    assert list(targets.values()).count(SAMPLES) == 1
    assert frame.pixels == pytest.approx(gl.render(pw.Pipeline([peel("peel")], **options), scene).pixels, abs=1e-6)


@pytest.mark.parametrize("earlier", [False, True])
def test_strokes_lie_on_the_same_surfaces_band_by_band(gl, targets, earlier):
    ball = pw.shapes.icosphere(1)
    wires = pw.Mesh(ball.positions, lines=ball.triangles[:, :2], line_width=2, color="black", name="wires")
    meshes = [pw.Mesh(ball, name="ball"), sheet((0, 0, 1, 0.5), 0.3, name="glass"), wires]
    passes = [Blinds(meshes=["ball"]), *[pw.make_pass("opaque", meshes=["ball"])] * earlier]
    passes.append(peel("lists", meshes=["ball"] * (not earlier) + ["glass", "wires"]))
    scene = pw.Scene(meshes, pw.Camera(eye=(0, 0, 3), height=1.1))
    pipeline = pw.Pipeline(passes, size=SIZE, samples=4)
    whole = gl.render(pipeline, scene).pixels
    targets.clear()
    banded = gl.render(pipeline.replace(variants={"gl.supports": "bands"}), scene).pixels
    assert list(targets.values()).count((48, 24)) == 2 + earlier
    assert banded == pytest.approx(whole, abs=1e-6)


def test_bands_are_thin_where_the_last_frame_was_deep():
    loads = [((0, 0, 9, 80), 80), ((0, 80, 9, 20), 200)]
    assert split_by_load((2, 0, 5, 100), loads, 300) == [(2, 0, 5, 100)]
    assert split_by_load((2, 0, 5, 100), loads, 100) == [(2, 0, 5, 81), (2, 81, 5, 9), (2, 90, 5, 10)]
    assert split_by_load((2, 0, 5, 80), loads, 100) == [(2, 0, 5, 80)]


def test_a_light_scene_takes_a_few_tiles_in_place_of_a_large_buffer(gl, targets, monkeypatch):
    monkeypatch.setattr(lists, "SMALL_TILE", 2**12)
    monkeypatch.setattr(lists, "FEWEST_NODES", 16)
    gl.device.resources.memories.clear()
    for _ in range(2):  # the second frame starts from what the first one learnt
        frame = render(gl, [peel("lists")], [sheet((1, 0, 0, 0.5), z / 8) for z in range(8)], size=(96, 96))
        assert frame.pixels[..., 0] == pytest.approx(1 - 0.5**8)
        assert (gl.device.resources.memories["depth_peel"]["capacity"] < 8 * 96 * 96) == gl.device.software
