"""What `verify` concludes about right, wrong, vacuous and unjudgeable passes."""

from typing import Literal

import numpy as np
import pytest
from pydantic import Field, model_validator

import passwright as pw
from verification.samples import HighWater, OffCentre, Unjudged, Vignette, Waterline


@pytest.fixture
def verify(gl, tmp_path):
    def run(target, scene=None, **options):
        [result] = pw.verify(target, scene, **{"examples": 20, "device": gl, "failures": tmp_path} | options).results
        return result

    return run


@pytest.mark.parametrize("kind", [Vignette, Waterline])
def test_a_right_pass_passes(verify, kind):
    result = verify(kind)
    assert (result.status, result.examples) == ("passed", 20)
    assert result.drawn > 1000


def test_with_no_opengl_the_glsl_can_be_verified_on_the_cpu(tmp_path):
    report = pw.verify([Vignette, HighWater, "opaque"], examples=20, device="cpu:glsl", failures=tmp_path)
    assert [result.status for result in report.results] == ["passed", "failed", "passed"]
    assert any("GLSL of opaque" in note for note in report.notes)
    assert not any("vignette" in note for note in report.notes)


def test_a_wrong_image_pass_is_shrunk_to_a_few_pixels(verify):
    failure = verify(OffCentre).failure
    assert (failure.blamed, failure.kind) == ("off_centre", "range")
    assert np.prod(failure.example.pipeline.frame_size) <= 2
    assert "off_centre: colour at pixel (" in str(failure) and "outside the allowed (" in str(failure)


def test_a_wrong_surface_pass_is_blamed_rather_than_its_draw(verify):
    failure = verify(HighWater).failure
    assert failure.blamed == "high_water" and failure.problem.startswith("high_water: ")
    assert failure.example.triangles == 1


def test_a_users_own_scene_is_shrunk_to_one_triangle(verify):
    scene = pw.Scene([pw.Mesh(pw.shapes.sphere(), scale=2), pw.Mesh(pw.shapes.box(), color="red", translate=(2, 0, 0))])
    pipeline = pw.Pipeline([pw.make_pass("light"), HighWater(level=0.1), Vignette()], size=(96, 96))
    failure = verify(pipeline, scene, examples=0).failure
    assert (failure.blamed, failure.found_in, failure.example.triangles) == ("high_water", "its own scene", 1)
    assert [technique.name for technique in failure.example.pipeline.passes] == ["high_water", "depth_peel"]


def test_a_pipeline_keeps_its_values(verify):
    class WrongWhenStrong(Vignette):
        name = "wrong_when_strong"
        glsl = Vignette.glsl.replace("strength *", "min(strength, 0.8) *")

    assert verify(pw.Pipeline([WrongWhenStrong(strength=0.7)], size=(8, 8))).ok
    assert verify(WrongWhenStrong(strength=0.7)).ok
    assert verify(WrongWhenStrong).failure.example.pipeline.passes[0].strength > 0.8


def test_a_pass_with_no_reference_is_portable(verify):
    assert verify(Unjudged).ok and verify(Unjudged).status == "portable"
    assert not verify(Unjudged, require_reference=True).ok
    assert verify(pw.Pipeline([Vignette(), Unjudged()], size=(8, 8))).status == "portable"


def test_a_pass_that_never_changes_anything_is_inconclusive(verify):
    class OutOfReach(Waterline):
        name = "out_of_reach"
        level: float = Field(5000, ge=5000, le=6000)

    result = verify(OutOfReach)
    assert result.status == "inconclusive" and "changed nothing" in result.reason


def test_a_run_whose_ranges_allow_anything_is_inconclusive(verify):
    class Lenient(OffCentre):
        name = "lenient"

        def allowance(self, image):
            return 0.5

    result = verify(Lenient)
    assert result.status == "inconclusive" and "narrow enough" in result.reason


def test_a_run_that_draws_nothing_is_inconclusive(verify):
    assert verify(pw.Pipeline(size=(4, 4))).status == "inconclusive"


class NoisyImage(pw.ImagePass):
    name = "noisy_image"
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        return vec4(vec3(fract(sin(dot(uv, vec2(12.9898, 78.233))) * 43758.5)), 1.0);
    }"""

    def reference(self, image, uv):
        noise = np.sin(uv @ (12.9898, 78.233)) * 43758.5 % 1
        return np.stack([noise, noise, noise, np.ones_like(noise)], axis=-1)


class NoisySurface(pw.SurfacePass):
    name = "noisy_surface"
    glsl = "void apply(inout Fragment f) { f.color.rgb = fract(sin(f.world * 12.9898) * 43758.5); }"

    def reference(self, f):
        f.color[:, :3] = np.sin(f.world * 12.9898) * 43758.5 % 1


def test_a_chaotic_pass_fails_until_its_hash_is_waived(verify):
    assert [finding.rule for finding in verify(NoisyImage).findings] == ["chaotic-hash"]
    assert verify(NoisyImage, waive="chaotic-hash").status == "passed"


def test_a_reference_vouches_only_for_a_hash_as_strong_as_its_own(gl, tmp_path):
    class Loud(NoisyImage):
        glsl = NoisyImage.glsl.replace("43758.5))", "43758.5) * 3.0 - 1.0)")

    class LoudBesideGlsl(Loud):
        reference_glsl = NoisyImage.glsl

    options = {"examples": 5, "device": gl, "failures": tmp_path, "waive": "chaotic-hash"}
    report = pw.verify(Loud, **options)
    assert report.status == "portable" and "noisy_image: waivers leave most" in report.notes[0]
    assert pw.verify(LoudBesideGlsl, **options).status == "failed"
    magenta = np.broadcast_to(np.float32([1, 0, 1, 1]), (16, 16, 4))
    assert pw.check(pw.Pipeline([Loud()], size=(16, 16)), None, magenta, waive="chaotic-hash").status == "portable"


def test_a_frame_that_waivers_leave_mostly_undefined_is_not_passed(gl):
    def status(edge):
        class Root(pw.ImagePass):
            name = "root"
            glsl = reference_glsl = f"vec4 apply(sampler2D image, vec2 uv) {{ return vec4(sqrt(uv.x - {edge})); }}"

        pipeline = pw.Pipeline([Root()], size=(16, 16))
        return pw.check(pipeline, None, gl.render(pipeline), waive="domain").status

    assert (status(0.25), status(0.75)) == ("passed", "portable")


def test_a_mistyped_reference_is_pointed_out(verify):
    class Typo(pw.ImagePass):
        name = "typo"
        glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv).bgra; }"

        def refrence(self, image, uv):
            return image.sample(uv)

    assert "no `reference`, but a `refrence`" in verify(Typo, examples=3).reason


def test_a_chaotic_surface_fails_at_its_hash(verify):
    result = verify(NoisySurface)
    assert result.status == "failed" and [finding.rule for finding in result.findings] == ["chaotic-hash"]


def test_every_method_is_covered(verify):
    class TwoWays(Vignette):
        name = "two_ways"
        method: Literal["auto", "plain", "quick"] = "auto"
        glsl = Vignette.glsl.replace("c.a)", "method == method_quick ? 1.0 : c.a)")

    failure = verify(pw.Pipeline([TwoWays(method="plain")], size=(4, 4)), examples=0).failure
    assert failure.config.method == failure.example.pipeline.passes[0].method == "quick"


def test_a_fast_cpu_path_is_held_to_the_same_ranges(verify):
    class Hasty(Vignette):
        name = "hasty"

        def render_cpu(self, image):
            return image.pixels

    assert verify(Hasty).failure.config.device == "cpu:glsl"


def test_time_varies(verify):
    class Stopped(Vignette):
        name = "stopped"
        glsl = Vignette.glsl.replace("c.a)", "c.a / (1.0 + pw_time))")

    failure = verify(Stopped).failure
    assert failure.example.time > 0 and f"--time {failure.example.time}" in failure.replay


def test_a_law_needs_no_reference(verify):
    class Lawless(Unjudged):
        name = "lawless"

        @pw.Law
        def twice_is_no_different_from_once(self, trial):
            once = trial.filter(self)
            trial.same(trial.filter(self, once), once)

    class Lawful(Unjudged):
        name = "lawful"

        @pw.Law
        def undoes_itself(self, trial):
            trial.same(trial.filter(self, trial.filter(self)), trial.picture)

    failure = verify(Lawless).failure
    assert failure.kind == "law" and "'twice is no different from once': pixel (0, 0) is (" in failure.problem
    assert verify(Lawful).status == "portable"


def test_no_pass_may_make_nan(verify):
    class Inverts(Unjudged):
        name = "inverts"
        glsl = "vec4 apply(sampler2D image, vec2 uv) { return 1.0 / texture(image, uv); }"

    class InSteps(Inverts):
        """The checker doesn't follow a pass's own steps, so only the law can tell."""

        def render_gl(self, gpu, image):
            return gpu.apply(image)

    assert "division-by-zero: x / y is infinite" in verify(Inverts).failure.problem
    assert "inverts: breaks the law 'makes no NaN" in verify(InSteps).failure.problem


def test_an_error_on_rare_input_is_shrunk_like_a_wrong_pixel(verify):
    class Fragile(Vignette):
        name = "fragile"

        def reference(self, image, uv):
            image.pixels[0, 1]
            return super().reference(image, uv)

    failure = verify(Fragile, examples=100).failure
    assert failure.kind == "error" and "pass 'fragile': IndexError" in failure.problem
    assert failure.example.pipeline.frame_size == (1, 1)


def test_a_pass_that_cannot_run_is_bad_input(verify):
    class Typo(Vignette):
        name = "typo"
        glsl = Vignette.glsl.replace("length", "lenght")

    with pytest.raises(pw.PasswrightError, match="lenght"):
        verify(Typo)


def test_parameters_that_cannot_be_generated_are_reported(verify):
    class Wordy(Vignette):
        name = "wordy"
        text: str

    class Picky(Vignette):
        name = "picky"

        @model_validator(mode="after")
        def refuse(self):
            raise ValueError("never")

    assert verify(Wordy).status == "unverified" and "'text'" in verify(Wordy).reason
    with pytest.raises(pw.PasswrightError, match=r"'picky'.*refused every"):
        verify(Picky, examples=1)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("blurr", {}, "did you mean 'blur'"),
        ("missing.toml", {}, "missing.toml"),
        (7, {}, "can't verify 7"),
        ([], {}, "nothing to verify"),
        ("blur", {"examples": 0}, "examples must be"),
        ("blur", {"device": "cpu"}, "needs an OpenGL device"),
        ("blur", {"precision": "float17"}, "did you mean 'float16'"),
    ],
)
def test_bad_arguments_are_named(target, options, message):
    with pytest.raises(pw.PasswrightError, match=message):
        pw.verify(target, **options)


def test_a_large_frame_is_made_small_before_anything_else(verify):
    scene = pw.Scene([pw.Mesh(pw.shapes.sphere(), scale=2)])
    failure = verify(pw.Pipeline([HighWater(level=0.1)], size=(400, 300)), scene, examples=0).failure
    assert failure.example.triangles == 1 and max(failure.example.pipeline.frame_size) <= 100


class Dissolve(pw.SurfacePass):
    name = "dissolve"
    glsl = reference_glsl = "void apply(inout Fragment f) { if (pw_time < 1.0) discard; }"


class Nothing(pw.SurfacePass):
    name = "nothing"
    glsl = reference_glsl = "void apply(inout Fragment f) { discard; }"


BAR = {"use": "colormap", "bar": True}
BOX = pw.Mesh(pw.shapes.box(), material={"heat": 1})
AWAY = pw.Camera(eye=(0, 0, 3), target=(0, 0, 9))
TURNING = AWAY.replace(animate={"target": {"times": [0, 1], "values": [[0, 0, 9], [0, 0, 0]]}})


@pytest.mark.parametrize(("passes", "scene", "examples", "reason"), [
    ([BAR], pw.Scene(BOX, AWAY), 0, "no mesh shows in its own scene"),
    (["opaque"], pw.Scene(BOX, AWAY), 3, "no mesh shows in its own scene"),
    ([Nothing(), Vignette()], pw.Scene(BOX), 0, "no mesh shows in its own scene"),
    (["opaque", Vignette()], None, 0, "no example drew a mesh"),
    ([BAR], pw.Scene(BOX), 0, None),
    ([BAR], pw.Scene(BOX, TURNING), 0, None),
    ([Dissolve(), Vignette()], pw.Scene(BOX), 0, None),
    ([Vignette()], None, 0, None),
])  # fmt: skip
def test_other_pixels_do_not_pass_for_a_figure_that_is_empty(verify, passes, scene, examples, reason):
    result = verify(pw.Pipeline(passes, size=(16, 12)), scene, examples=examples, isolate=False)
    assert result.status == ("inconclusive" if reason else "passed") and (reason or "") in result.reason


def test_a_saved_failure_may_be_empty_once_it_is_fixed(verify, tmp_path, monkeypatch):
    monkeypatch.setattr(Nothing, "glsl", "void apply(inout Fragment f) {}")
    pipeline = pw.Pipeline([Nothing()], size=(2, 2))
    failure = verify(pipeline, pw.Scene(BOX), examples=0, isolate=False).failure
    pw.save(failure.path, pipeline.replace(passes=["blur"]), pw.Scene(BOX, AWAY))
    assert verify(failure.path, examples=0).ok
