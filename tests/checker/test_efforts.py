"""A lazy check stops at the least effort that holds a value, so each effort's range must lie within a search's."""

import numpy as np
import pytest

import passwright as pw
from passwright.backends.ranges import draws
from passwright.backends.ranges.interval_image import Effort
from passwright.backends.ranges.job import RangeJob
from passwright.backends.ranges.precision import Precision
from passwright.backends.ranges.steps import Ranges, Search
from passwright.graph.job import Planner
from passwright.pass_api.glsl.plain import plain_glsl
from passwright.verification.check.checker import Checker

SIZE = (24, 20)
NOISE = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
BALL, BOX = pw.Mesh(pw.shapes.sphere(), texture=NOISE), pw.Mesh(pw.shapes.box(), color=(1, 0, 0, 0.5), scale=0.6)
SCENE = pw.Scene([BALL, BOX])
PIPELINE = pw.Pipeline([pw.make_pass("light"), pw.make_pass("depth_peel")], size=SIZE)
SOME = np.random.default_rng(1).random(SIZE[::-1]) < 0.3


@pytest.fixture(autouse=True)
def many_bands(monkeypatch):
    monkeypatch.setattr(draws, "BAND_LOAD", 200)
    monkeypatch.setattr(draws, "FEW_MISSES", 0)


def ranges(least, raised=Effort.CENTRE, keep=()):
    """With the `least` effort, and then refined in SOME samples."""
    job = RangeJob(Planner().job(PIPELINE, SCENE, keep=keep), Precision())
    [index] = job.draws
    for samples in {}, {SIZE: np.where(SOME, raised, least).astype(np.uint8)}:
        drawn = Ranges(job, None, Search(least, samples)).drawn(index)
    return drawn


@pytest.mark.parametrize("effort", [Effort.FILTERED, Effort.CORNERS, Effort.GLANCE])
def test_an_effort_widens_only_its_samples_and_no_further_than_a_search(effort):
    efforts = Effort.CENTRE, effort, Effort.SEARCH
    centre, found, searched = (ranges(Effort.CENTRE, each).color.dense() for each in efforts)
    np.testing.assert_array_equal(np.array(found)[:, ~SOME], np.array(centre)[:, ~SOME])
    assert (found.width() > 2 * centre.width())[SOME].any()
    assert (searched.low <= found.low + 1e-6).all() and (found.high <= searched.high + 1e-6).all()


def test_searching_some_layers_later_gives_what_searching_them_at_once_gives():
    job = RangeJob(Planner().job(PIPELINE, SCENE, keep=["layers"]), Precision())
    search = Search(samples={SIZE: np.where(SOME, Effort.SEARCH, Effort.CORNERS).astype(np.uint8)})
    at_once, later = Ranges(job, None, search).drawn(*job.draws), ranges(Effort.CORNERS, Effort.SEARCH, ["layers"])
    np.testing.assert_array_equal(later.layers, at_once.layers)
    np.testing.assert_array_equal(later.color.dense(), at_once.color.dense())
    assert not np.array_equal(later.layers, ranges(Effort.CORNERS, Effort.CORNERS, ["layers"]).layers)


@pytest.mark.parametrize(("gain", "status"), [(1, "passed"), (1.02, "failed")])
def test_a_lazy_check_has_the_same_verdict(gl, gain, status):
    frame = gl.render(PIPELINE, SCENE.replace(meshes=[BALL.replace(color=(gain,) * 3), BOX]), keep=["steps"])
    assert [Checker(PIPELINE, SCENE, lazy=lazy).judge(frame).status for lazy in (False, True)] == [status] * 2


@pytest.mark.parametrize("output", ["distance", "normal", "id", "opacity"])
def test_the_short_cuts_for_outputs_agree_with_their_glsl(cpu, output):
    """Within a face of the box, samples tie."""
    pipeline, keep = PIPELINE.replace(samples=4), ["steps", output]
    snapshots, job = cpu.render(pipeline, SCENE, keep=keep).extras.steps, Planner().job(pipeline, SCENE, keep=keep)
    lazy, full = (Ranges(RangeJob(job, Precision()), snapshots, Search(e)) for e in (Effort.CENTRE, Effort.CORNERS))
    resolved = job.plan.kept[output].step
    np.testing.assert_array_equal(lazy[resolved].color, full[resolved].color)
    narrow, wide = (each[job.plan.steps[resolved].source].color for each in (lazy, full))
    assert (wide.low <= narrow.low + 1e-6).all() and (narrow.high <= wide.high + 1e-6).all()


@pytest.mark.parametrize(
    ("body", "used"),
    [
        ("f.color.r = f.uv.x;", {"color", "uv"}),
        ("Fragment g = f; f.color = vec4(g.normal, 1.0);", {"color", "normal"}),
        ("float a[2] = float[](f.depth, f.view.x); if (a[f.mesh & 1] > 0.5) discard;", {"depth", "view", "mesh"}),
    ],
)
def test_only_the_fields_that_a_shader_uses_are_needed(body, used):
    class Reader(pw.SurfacePass):
        name = "reader"
        glsl = f"void apply(inout Fragment f) {{ {body} }}"

    layout = plain_glsl(Reader()).layout
    assert layout.used | layout.written == used


SHADOWED = pw.Pipeline([pw.make_pass("light", directions=[(0.3, 1, 0.4)], shadows=True, ground=True)], size=SIZE)


@pytest.mark.parametrize(("gain", "status"), [(1, "passed"), (1.02, "failed")])
def test_a_second_frame_starts_from_the_ranges_of_the_first(gl, cpu, monkeypatch, gain, status):
    """Its shadow map is its own, so its draw is worked out again, but only where it differs."""
    checker, first = Checker(SHADOWED, SCENE, lazy=True), draws.RangeDraw._first
    assert checker.judge(gl.render(SHADOWED, SCENE, keep=["steps"])).ok
    whole = []
    monkeypatch.setattr(draws.RangeDraw, "_first", lambda draw, *rest: whole.append(draw.step) or first(draw, *rest))
    scene = SCENE.replace(meshes=[BALL.replace(color=(gain,) * 3), BOX])
    verdict = checker.judge(cpu.render(SHADOWED, scene, keep=["steps"]))
    assert verdict.status == status and not any(step.named for step in whole)


def test_borrowed_ranges_give_way_to_those_of_a_frame_s_own_inputs(cpu):
    """Two devices may make a waived hash quite differently, and a draw over it is right on either."""

    class Grain(pw.ImagePass):
        name = "grain"
        seed: float = 0.0
        glsl = (
            "vec4 apply(sampler2D i, vec2 uv) { return vec4(fract(sin(uv.xyx * 91.7 + 5.0) * (43758.5 + seed)), 1); }"
        )

    pipeline, other = (PIPELINE.replace(passes=[Grain(seed=seed), *PIPELINE.passes]) for seed in (0, 7))
    checker = Checker(pipeline, SCENE, lazy=True, waive=["chaotic-hash"])
    frames = [cpu.render(each, SCENE, keep=["steps"]) for each in (pipeline, other)]
    assert np.abs(frames[0].pixels - frames[1].pixels).mean() > 0.1
    assert [checker.judge(frame).fault for frame in frames] == [None, None]
