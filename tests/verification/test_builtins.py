"""A short seeded campaign over the built-in passes, and their agreement between devices."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import passwright as pw
from passwright import strategies
from passwright.core import limits
from passwright.verification.campaign.generation import generate
from verification.samples import OffCentre

JUDGED = [name for name, kind in pw.Registry().items() if kind.has_reference()]
FEWER = {"pbr": 4}  # examples, since llvmpipe takes seconds to compile each one's shaders


@pytest.mark.parametrize("name", [*JUDGED, "shader", "pipelines", "library"])
def test_no_false_alarm(gl, name, tmp_path):
    report = pw.verify(name, examples=FEWER.get(name, 12), device=gl, failures=tmp_path)
    assert report.ok, report


@pytest.mark.parametrize("name", [name for name in JUDGED if name not in FEWER])
@settings(max_examples=10)
@given(data=st.data())
def test_the_devices_agree_wherever_the_range_is_tight(gl, cpu, name, data):
    pipeline, scene, time = data.draw(strategies.examples(name))
    comparison = pw.compare(pipeline, scene, time=time, gl=gl, cpu=cpu)
    assert not comparison.wrong.any(), comparison
    assume(comparison.ok)  # a frame with too little to compare doesn't count as an example


def test_a_law_keeps_the_camera_that_is_fitted_to_a_large_scene(gl):
    ball = pw.shapes.icosphere(5)
    meshes = [pw.Mesh(ball, scale=(1, 1.3, 0.8), rotate=(0, 0, 50 * x), translate=(x, 0.3 * x, 0)) for x in range(3)]
    scene = pw.Scene(meshes, pw.Camera(orbit=(25, 18)))
    assert not np.array_equal(scene.view(1.0).matrix, scene.replace(meshes=meshes[::-1]).view(1.0).matrix)
    [law] = (draw := pw.make_pass("depth_peel")).laws()
    law.check(draw, pw.Trial(gl, np.zeros((192, 192, 4), np.float32), scene))


def test_compare_shows_where_the_devices_disagree(gl, cpu, tmp_path):
    comparison = pw.compare(pw.Pipeline([OffCentre(strength=1)], size=(6, 4), background="white"), gl=gl, cpu=cpu)
    assert not comparison and comparison.tight.all()
    assert comparison.difference.max() == pytest.approx(0.01 * np.sqrt(2), rel=0.02)
    assert f"{comparison.wrong.sum()} of 24 tight pixels differ" in str(comparison)
    comparison.save(tmp_path / "both.png")
    saved = pw.Picture(tmp_path / "both.png").data
    assert saved.shape == (4, 18, 4) and np.array_equal(saved[:, 12:, 0] == 255, comparison.wrong)


def test_untextured_random_triangles_have_tight_ranges(gl):
    pipeline = pw.Pipeline(size=(64, 64))
    scenes = strategies.scenes(size=(64, 64), arrangements=["single", "crossing", "scattered"], textured=False)
    verdicts = [pw.check(pipeline, scene, gl.render(pipeline, scene)) for scene in generate(scenes, 40, "tight")]
    assert all(verdicts)
    assert sum(verdict.tight for verdict in verdicts) >= 0.97 * sum(verdict.drawn for verdict in verdicts)


class Speckle(pw.SurfacePass):
    name = "speckle"
    glsl = "void apply(inout Fragment f) { f.color.rgb = fract(sin(f.world * 78.2) * 43758.5); }"


class Fade(pw.ImagePass):
    name = "fade"
    last: pw.ImageSource = "previous:faded"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return mix(texture(image, uv), texture(last, uv), 0.5); }"


def test_compare_is_not_ok_where_it_compared_too_little(gl, cpu, monkeypatch):
    scene = pw.Scene([pw.Mesh(pw.shapes.box())])
    noisy = pw.compare(pw.Pipeline([Speckle(), "opaque"], size=(16, 16)), scene, gl=gl, cpu=cpu)
    assert noisy.tight.any() and not noisy and "too little was compared" in str(noisy)  # only the background is tight
    feedback = pw.Pipeline([Fade(output="faded")], size=(4, 4), background="white")
    assert pw.compare(feedback, time=0.1, gl=gl, cpu=cpu)
    monkeypatch.setattr(limits, "CHECKED_REPLAY", 1)
    late = pw.compare(feedback, time=0.1, gl=gl, cpu=cpu)
    assert not late and "frames of feedback" in str(late)
