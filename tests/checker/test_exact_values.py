"""Image passes that test for empty depth, clear pixels or white, which a picture holds exactly."""

import numpy as np
import pytest

import passwright as pw
from checker.filters import CHOICES, image_pass, taps

BALL = pw.Scene([pw.Mesh(pw.shapes.icosphere(1), color=(0.6, 0.3, 0.1), scale=0.6)], pw.Camera(eye=(0, 0, 3), height=2))
SIZE = 46, 38
BESIDE = (1, 0), (-1, 0), (0, 1), (0, -1)
FILTERED, FETCHED = "texture(image, uv + vec2({}, {}) * texel)", "at(image, ivec2({}, {}))"


def status(renderer, technique, keep, size=SIZE, **fields):
    pipeline = pw.Pipeline(["opaque", technique], size=size, **fields)
    return pw.check(pipeline, BALL, renderer.render(pipeline, BALL, keep=keep)).status


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("keep", [[], ["steps"]])
def test_empty_depth_is_exactly_one(gl, cpu, keep, samples):
    def fog(test):
        glsl = f"return texture(image, uv) * (pw_depth(uv) {test} 1.0 ? 1.0 : 0.5);"
        return image_pass(
            "fog", glsl, lambda image, uv: image.sample(uv) * np.where(image.depth(uv) < 1, 0.5, 1)[..., None]
        )

    fields = {"background": "#506070", "samples": samples}
    assert [status(gl, fog(test), keep, **fields) for test in (">=", "==", ">")] == ["passed", "passed", "failed"]
    assert status(cpu, fog(">="), keep, **fields) == "passed"


WHITE = "white", "vec4(floor(c.rgb * 4.0) / 4.0, 1.0)", lambda c: np.where([0, 0, 0, 1], 1, np.floor(c * 4) / 4)
CLEAR = "transparent", "c.a > 0.0 ? c : vec4(0.5)", lambda c: np.where(c[..., 3:] > 0, c, 0.5)
OPAQUE = "black", "c.a < 1.0 ? vec4(0.5) : c", lambda c: np.where(c[..., 3:] < 1, 0.5, c)


@pytest.mark.parametrize(
    ("keep", "background", "glsl", "formula"),
    [*(([], *each) for each in (WHITE, CLEAR)), *((["steps"], *each) for each in (WHITE, CLEAR, OPAQUE))],
)
def test_a_step_at_a_plain_background_is_decided(gl, cpu, keep, background, glsl, formula):
    def judged(renderer, gain=1):
        body = f"vec4 c = texture(image, uv); return GAIN * ({glsl});"
        technique = image_pass("step", body, lambda image, uv: formula(image.sample(uv)), gain)
        return status(renderer, technique, keep, background=background)

    assert [judged(gl), judged(cpu), judged(gl, 0.5)] == ["passed", "passed", "failed"]


def outline(read, beside=BESIDE, has_reference=True):
    def reference(image, uv):
        color, most = image.sample(uv), taps(image, uv, BESIDE)[..., 3:].max(axis=0)
        return np.where((color[..., 3:] == 0) & (most > 0), 1, color)

    alphas = " + ".join(f"{read.format(*offset)}.a" for offset in beside)
    body = f"vec4 c = {read.format(0, 0)}; return c.a == 0.0 && {alphas} > 0.0 ? vec4(1.0) : c;"
    head = "#define at(i, o) texelFetch(i, clamp(ivec2(gl_FragCoord.xy) + o, ivec2(0), textureSize(i, 0) - 1), 0)\n"
    return image_pass("outline", head + body, reference if has_reference else None)


@pytest.mark.parametrize(("read", "size"), [(FETCHED, SIZE), (FILTERED, (32, 32))])
def test_an_outline_that_cannot_leak_is_held_to_its_reference(gl, cpu, read, size):
    assert [status(each, outline(read), ["steps"], size) for each in (gl, cpu)] == ["passed"] * 2
    assert status(gl, outline(read, BESIDE[:3]), ["steps"], size) == "failed"


@pytest.mark.parametrize(("has_reference", "right"), [(True, "passed"), (False, "portable")])
def test_an_outline_that_leaks_never_passes(gl, has_reference, right):
    pipeline = pw.Pipeline(["opaque", outline(FILTERED, has_reference=has_reference)], size=(92, 76))
    verdict = pw.check(pipeline, BALL, gl.render(pipeline, BALL, keep=["steps"]))
    assert verdict.status == "inconclusive" and "texelFetch" in verdict.reason and "outline: " in verdict.reason
    assert status(gl, outline(FETCHED, has_reference=has_reference), ["steps"], (92, 76)) == right


@pytest.mark.parametrize("style", ["fetched, last wins", "branchless", "another order", "median", "brightest"])
def test_a_tie_among_black_texels_goes_either_way(gl, style):
    """Black is as flat and as dark as clear, so all the keys are exactly 0. Beside one texel, few sides differ."""
    picture = np.zeros((32, 32, 4), np.float32)
    picture[3:7, :5, 3] = picture[12::4, 1::4, 3] = 1

    def judged(gain):
        glsl, reference = CHOICES[style]
        pipeline = pw.Pipeline([image_pass("choice", glsl, reference, gain)], input=picture)
        return pw.check(pipeline, None, gl.render(pipeline, keep=["steps"])).status

    assert (judged(1), judged(1.05)) == ("passed", "failed")


@pytest.mark.parametrize("style", ["kuwahara", "branchless"])
def test_a_tie_among_black_texels_goes_either_way_where_a_bright_one_may_leak_in(gl, style):
    picture = np.array([[(0, 0, 0, 0), (0, 0, 0, 1), (0, 0, 0, 0), (4, 0, 4, 1), (0, 0, 0, 0)]], np.float32)
    pipeline = pw.Pipeline([image_pass("choice", *CHOICES[style])], input=picture)
    assert pw.check(pipeline, None, gl.render(pipeline, keep=["steps"])).status != "failed"


def test_a_tie_among_empty_depths_goes_either_way(gl):
    def reference(image, uv):
        places = uv + np.divide([(-1, 0), (1, 0)], image.size)[:, None, None]
        return image.fetch(np.where((image.depth(places[0]) < image.depth(places[1]))[..., None], *places) * image.size)

    glsl = """vec2 left = uv - vec2(texel.x, 0), right = uv + vec2(texel.x, 0);
    return texture(image, pw_depth(left) <= pw_depth(right) ? left : right);"""
    ramp = np.linspace(0, 1, 32, dtype=np.float32)[None, :, None] * np.ones((32, 1, 3), np.float32)
    assert status(gl, image_pass("nearer", glsl, reference), ["steps"], (32, 32), input=ramp) == "passed"


class Side(pw.SurfacePass):
    name = "side"
    glsl = "void apply(inout Fragment f) { float s = sign(f.view_normal.z); f.color.rgb = vec3(s * s); }"

    def reference(self, f):
        f.color[:, :3] = np.sign(f.view_normal[:, 2:]) ** 2


def test_a_field_that_nearly_cancels_may_be_exactly_zero():
    quad = pw.shapes.quad()
    scene = pw.Scene([pw.Mesh(quad.replace(normals=np.tile((1, 0, 3e-8), (4, 1))))], BALL.camera)
    pipeline = pw.Pipeline([Side(), "opaque"], size=(32, 32), background="white")
    for value, is_allowed in (0, True), (2, False):
        frame = np.ones((32, 32, 4), np.float32)
        frame[16, 16, :3] = value
        assert (pw.check(pipeline, scene, frame).status != "failed") == is_allowed
