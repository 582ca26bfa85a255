"""What Hypothesis brings to a campaign: a user's strategies, the database of old failures, and steering."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase
from hypothesis.extra.numpy import arrays
from pydantic import Field

import passwright as pw
from passwright import strategies
from passwright.verification.campaign.generation import generate

UNSTEERED = settings(phases=[Phase.generate])


class Notch(pw.ImagePass):
    """Wrong only where two parameters meet in a narrow band, of which no constant gives a hint."""

    name = "notch"
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        vec4 color = texture(image, uv) * gain;
        if (abs(gain * gain + bias - 0.6180339) < 0.0001) color.rgb = color.bgr;
        return color;
    }"""
    gain: float = Field(0.5, ge=0, le=1)
    bias: float = Field(0.0, ge=0, le=1)

    def reference(self, image, uv):
        return image.sample(uv) * self.gain


class Speck(pw.SurfacePass):
    name = "speck"
    glsl = """
    void apply(inout Fragment f) {
        f.color.rgb *= 0.5;
        if (pw_time > 7.301) {
            if (pw_time < 7.302) discard;
        }
    }"""

    def reference(self, f):
        f.color[:, :3] *= 0.5


class Corner(pw.ImagePass):
    """Its error has no branch, and is too small to see unless every parameter is near its top."""

    name = "corner"
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        return vec4(0.5) + 3e-4 * exp2(2.0 * (a + b + c + d - 4.0));
    }"""
    a: float = Field(0.5, ge=0, le=1)
    b: float = Field(0.5, ge=0, le=1)
    c: float = Field(0.5, ge=0, le=1)
    d: float = Field(0.5, ge=0, le=1)

    def reference(self, image, uv):
        return np.full((*uv.shape[:-1], 4), 0.5)


class Declared(Notch):
    name = "declared"

    @classmethod
    def strategies(cls):
        return {"parameters": st.floats(0.1, 0.7).map(lambda gain: {"gain": gain, "bias": 0.6180339 - gain * gain})}


@pytest.fixture
def verify(gl, tmp_path):
    def run(target, **options):
        [result] = pw.verify(target, device=gl, failures=tmp_path, **{"isolate": False} | options).results
        return result

    return run


@pytest.mark.parametrize("kind", [Notch, Speck, Corner])
def test_steering_finds_what_sampling_misses(verify, kind):
    assert verify(kind, examples=25, settings=UNSTEERED).status == "passed"
    assert verify(kind, examples=25).failure.found_in == "a steered example"


def test_steering_is_the_same_on_a_worker(verify):
    here, there = (verify(Notch, examples=25, isolate=isolate).failure for isolate in (False, True))
    assert here.example == there.example


def test_a_class_declares_its_strategies(verify):
    assert verify(Declared, examples=5, settings=UNSTEERED, isolate=True).status == "failed"


def test_a_caller_gives_strategies_for_each_part(verify):
    seen = []

    class Spy(pw.SurfacePass):
        name = "spy"
        glsl = "void apply(inout Fragment f) { f.color.rgb *= level; }"
        level: float = 0.5

        def reference(self, f):
            seen.append((self.level, *np.unique(f.color[:, 1]).round(3)))
            f.color[:, :3] *= self.level

    quad = pw.Scene([pw.Mesh([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], color=(1, 0.125, 1, 1))])
    given = {"parameters": {"level": st.floats(0.25, 0.26)}, "scenes": st.just(quad)}
    assert verify(Spy, examples=4, strategies=given).status == "passed"
    assert seen and all(0.25 <= level <= 0.26 and max(greens) < 0.126 for level, *greens in seen)

    pictures = arrays(np.float32, (3, 5, 4), elements=st.floats(0, 1, width=32))
    assert verify("tonemap", examples=4, strategies={"pictures": pictures}).drawn == 4 * 15
    whole = strategies.images().map(lambda image: pw.Pipeline([Notch(gain=0.5, bias=0.3680339)], input=image))
    assert verify(Notch, examples=4, strategies={"examples": whole}).status == "failed"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"scene": strategies.scenes()}, "did you mean 'scenes'"),
        ({"pictures": np.zeros((2, 2, 4))}, "must be a Hypothesis strategy"),
        ({"parameters": {"gian": st.just(1)}}, "did you mean 'gain'"),
        ({"examples": st.integers()}, "must draw a Pipeline"),
        ({"pictures": st.integers().map(lambda _: 1 / 0)}, "ZeroDivisionError"),
        ({"pictures": st.just(np.full((2, 2, 4), np.nan))}, "'notch': strategies: 'pictures' drew no valid picture"),
    ],
)
def test_a_wrong_strategy_is_explained(verify, given, said):
    with pytest.raises(pw.PasswrightError, match=said):
        verify(Notch, examples=2, strategies=given)


def test_every_kind_of_choice_is_drawn_and_decided_by_the_seed():
    parts = (
        st.floats(),
        st.floats(0, 1, exclude_min=True),
        st.floats(max_value=-3),
        st.integers(),
        st.text(),
        st.binary(),
    )
    strategy = st.tuples(*parts, st.integers(min_value=7), st.dates(), st.from_regex("a[0-9]+", fullmatch=True))
    values = generate(strategy, 50, "seed")
    assert repr(values[:20]) == repr(generate(strategy, 20, "seed")) != repr(generate(strategy, 20, "other"))
    assert all(0 < row[1] <= 1 and row[2] <= -3 and row[6] >= 7 for row in values)
    assert all(len(set(map(repr, column))) > 20 for column in zip(*values, strict=True))


def test_an_old_failure_runs_first_until_it_is_fixed(verify):
    class Rare(pw.ImagePass):
        name = "rare"
        glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv) * (mode == 7 ? 0.4 : 0.5); }"
        mode: int = Field(0, ge=0, le=30)

        def reference(self, image, uv):
            return image.sample(uv) * 0.5

    class Fixed(Rare):
        glsl = Rare.glsl.replace("0.4", "0.5")

    kept = settings(database=InMemoryExampleDatabase(), derandomize=False, phases=[Phase.reuse, Phase.generate])
    assert verify(Rare, examples=3, seed=1, settings=kept).ok
    assert verify(Rare, examples=400, settings=kept).examples > 3
    again = verify(Rare, examples=3, seed=1, settings=kept)
    assert again.examples == 1 and again.failure.found_in.endswith("of seed 0, which failed before")
    assert verify(Fixed, examples=3, seed=1, settings=kept).examples == 3
    assert verify(Rare, examples=3, seed=1, settings=kept).ok


def test_a_profile_sets_the_number_of_examples(verify):
    assert verify("threshold", settings=settings(max_examples=3)).examples == 3
    assert verify("threshold", settings=settings(max_examples=3), examples=2).examples == 2


def test_a_file_s_own_scene_needs_hypothesis_only_to_shrink_a_failure(tmp_path):
    for name, gain in ("right", "0.5"), ("wrong", "sqrt(uv.x - 0.5)"):
        body = f"vec4 apply(sampler2D image, vec2 uv) {{ return {gain} * texture(image, uv); }}"
        (tmp_path / f"{name}.glsl").write_text(body)
    program = """
import sys, passwright as pw
print(pw.verify("right.glsl", examples=0).status, "hypothesis" in sys.modules)
[failure] = pw.verify("wrong.glsl", examples=0, failures="report").failures
print(max(failure.example.pipeline.frame_size) <= 2)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["portable", "False", "True"]
