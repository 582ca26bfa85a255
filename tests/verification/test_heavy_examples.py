"""A frame with large textures is judged whole, and its other methods on small copies of them."""

import numpy as np
import pytest

import passwright as pw
from passwright.backends.ranges import draws, images, job, references
from passwright.core import heap
from passwright.verification.check.checker import Checker
from passwright.verification.example import Example
from passwright.verification.running import memory
from passwright.verification.running.configurations import configs_for, with_fewer_lines, with_fewer_points
from passwright.verification.running.runner import Runner, explicit

SAMPLES = np.random.default_rng(0).integers(0, 256, (40, 700, 4), np.uint8)


def textured():
    bumps = pw.MaterialTexture(SAMPLES, channel="g", factor=0.5)
    return pw.Mesh(pw.shapes.quad(), texture=SAMPLES, material={"roughness": bumps, "metallic": bumps})


def test_small_copies_keep_what_kind_of_picture_they_are():
    plain = pw.Mesh(pw.shapes.quad(), texture=SAMPLES[:, :256])
    small, same = memory.with_small_textures(pw.Scene([textured(), plain])).meshes
    assert same is plain
    assert small.texture == pw.Picture(SAMPLES[::3, ::3])
    assert small.material["roughness"] == pw.MaterialTexture(SAMPLES[::3, ::3], channel="g", factor=0.5)
    assert small.material["roughness"].picture is small.material["metallic"].picture


def test_a_heavy_example_passes_with_its_memory_freed_between_the_stages(gl, monkeypatch):
    monkeypatch.setattr(memory, "HEAVY", 0)
    example = explicit(Example(pw.Pipeline([], size=(260, 260)), pw.Scene([textured().replace(scale=(1, 0.02, 1))]), 0))
    result = Runner(gl).run(example, configs_for(example.pipeline, None, None, example.scene))
    assert (result.verdict.status, result.defect) == ("passed", None)


def test_a_software_driver_draws_a_heavy_frame_in_a_context_that_then_ends(gl):
    runner, example = Runner(gl), Example(pw.Pipeline([], size=(2, 2), background="red"), pw.Scene([]), 0)
    with runner.disposable("gl"):
        frame, used = runner.render(example, "gl"), runner.gl.device
    assert used.context.closed == gl.device.software
    assert runner.gl is gl and not gl.device.context.closed
    assert frame.rgba8()[0, 0].tolist() == [255, 0, 0, 255]


def test_a_small_copy_has_an_even_share_of_a_cloud():
    places, ball = np.arange(3000.0).repeat(3).reshape(-1, 3), pw.Mesh(pw.shapes.icosphere(3))
    cloud = pw.Mesh(places, points="all", attributes={"heat": places[:, 0]})
    thinned, same = with_fewer_points(pw.Scene([cloud, ball])).meshes
    assert same is ball
    assert thinned.geometry.attributes["heat"].ravel().tolist() == list(range(0, 3000, 6))


def test_a_small_copy_has_fewer_of_the_triangles_that_make_a_pile_of_lines():
    ball, box = pw.Mesh(pw.shapes.icosphere(4)), pw.Mesh(pw.shapes.box())
    curve = pw.Mesh(np.arange(15_003.0).reshape(-1, 3), lines=np.arange(5000)[:, None] + [0, 1])

    def small(passes, *meshes):
        scene = pw.Scene(meshes)
        return with_fewer_lines(scene, Checker(pw.Pipeline(passes), scene).job.plan).meshes

    assert small(["edges"], ball)[0] is ball
    thinned, same = small([pw.make_pass("edges", wireframe=True)], ball, box)
    assert same is box and len(thinned.geometry.triangles) == 6 * 128
    same, thinned = small([], ball, curve)
    assert same is ball and len(thinned.geometry.lines) == 10 * 128


@pytest.mark.parametrize(("peak", "trims"), [(heap.ROOMY, []), (heap.ROOMY + 1, [0])])
def test_only_a_large_process_hands_its_heap_back(monkeypatch, peak, trims):
    calls = []
    monkeypatch.setattr(heap, "_malloc_trim", lambda: calls.append)
    monkeypatch.setattr(heap, "_peak_memory", lambda: peak)
    heap.trim_heap()
    assert calls == trims


@pytest.mark.parametrize("name", ["tonemap", "blur"])
def test_a_reference_gives_the_same_ranges_in_bands(monkeypatch, name):
    pipeline = pw.Pipeline([name], input=SAMPLES[:9, :7])
    pixels = pw.Renderer("cpu").render(pipeline).pixels
    whole = pw.check(pipeline, None, pixels)
    monkeypatch.setattr(references, "LARGE", 0)
    banded = pw.check(pipeline, None, pixels)
    assert banded.ok
    np.testing.assert_array_equal([banded.low, banded.high], [whole.low, whole.high])


def test_freeing_each_step_s_ranges_changes_no_verdict(monkeypatch):
    pipeline = pw.Pipeline(["tonemap", "light", "depth_peel", "ssao"], size=(24, 18), samples=4)
    scene = pw.Scene([pw.Mesh(pw.shapes.box(), color=(1, 0, 0, 0.8))])
    frame = pw.Renderer("cpu").render(pipeline, scene, keep=["steps"])
    kept = pw.check(pipeline, scene, frame)
    monkeypatch.setattr(job, "HEAVY_STEPS", 0)
    monkeypatch.setattr(images, "MOST_AT_ONCE", 100)
    drawn, first = [], draws.RangeDraw._first
    monkeypatch.setattr(draws.RangeDraw, "_first", lambda draw, *rest: drawn.append(draw) or first(draw, *rest))
    freed = pw.check(pipeline, scene, frame)
    assert freed.ok and str(freed) == str(kept)
    np.testing.assert_array_equal([freed.low, freed.high], [kept.low, kept.high])
    assert len(drawn) == len(set(drawn)) > 1  # and none is worked out twice
