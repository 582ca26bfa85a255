"""Right image passes that aren't smooth: chains of filters, ties and hashes."""

import numpy as np
import pytest

import passwright as pw
from checker.filters import BILATERALS, CHOICES, DIM, GRAINS, WARPS, image_pass
from passwright.verification.check.checker import Checker

RANDOM = np.random.default_rng(0)
SIZE = 32, 24
BALLS = pw.Scene(
    [pw.Mesh(pw.shapes.sphere(), color=(0.9, 0.5 + x, 0.2, 0.7 + x), translate=(x, 0, x)) for x in (-0.3, 0.3)]
)
PRIMARIES = np.vstack([np.eye(3), 1 - np.eye(3)]) * 255
#: Pictures that are full of exact ties, and of variances too small for float32 to tell apart.
PICTURES = {
    "primaries": PRIMARIES[RANDOM.integers(0, 6, (24, 32))].astype(np.uint8),
    "two greys": np.dstack([RANDOM.choice([90, 200], (24, 32))] * 3).astype(np.uint8),
    "faint noise": RANDOM.integers(240, 243, (24, 32, 3), np.uint8),
}


def verdict(gl, passes, scene=None, keep=(), **fields):
    pipeline = pw.Pipeline(passes, size=SIZE, **fields)
    return pw.check(pipeline, scene, gl.render(pipeline, scene, keep=keep))


@pytest.mark.parametrize(("warp", "smooth"), list(zip([*WARPS, "wave"], BILATERALS, strict=True)))
def test_a_warp_and_a_bilateral_filter_after_a_draw(gl, warp, smooth):
    def judged(gain):
        passes = ["light", image_pass("warp", *WARPS[warp]), image_pass("bilateral", *BILATERALS[smooth], gain)]
        return verdict(gl, passes, BALLS, background="#406080")

    assert judged(1), judged(1)
    assert judged(1.05).status == "failed"


@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize("style", CHOICES)
def test_either_side_of_a_tie_is_right(gl, style, picture):
    right = verdict(gl, [image_pass("choice", *CHOICES[style])], input=PICTURES[picture])
    assert right.status != "failed", right


@pytest.mark.parametrize("style", CHOICES)
def test_a_choice_after_a_draw_passes_unless_it_is_wrong(gl, style):
    glsl, reference = CHOICES[style]
    assert (right := verdict(gl, ["light", image_pass("choice", glsl, reference)], BALLS)).status != "failed", right
    flipped = glsl.replace("v <", "-v <").replace("step(v", "step(-v").replace("c[2]", "c[3]").replace("b > b", "b < b")
    assert verdict(gl, ["light", image_pass("choice", flipped, reference)], BALLS, ["steps"]).status == "failed"


@pytest.mark.parametrize("picture", PICTURES)
def test_a_tie_needs_no_glsl_to_go_either_way(gl, picture):
    glsl, reference = CHOICES["kuwahara"]
    frame = gl.render(pw.Pipeline([image_pass("choice", glsl)], input=PICTURES[picture])).pixels
    black_box = pw.Pipeline([image_pass("choice", "", reference, glsl="")], input=PICTURES[picture])
    assert (right := pw.check(black_box, None, frame)).status != "failed", right
    assert pw.check(black_box, None, frame * np.float32(1.05)).status == "failed"


@pytest.mark.parametrize("grain_first", [True, False])
@pytest.mark.parametrize("style", GRAINS)
def test_grain_is_named_and_hides_no_error(gl, tmp_path, style, grain_first):
    def passes(gain):
        return [image_pass("grain", *GRAINS[style]), image_pass("dim", *DIM, gain)][:: 1 if grain_first else -1]

    def verified(gain):
        pipeline = pw.Pipeline(passes(gain), input=PICTURES["two greys"])
        return pw.verify(pipeline, examples=0, device=gl, failures=tmp_path).results[0]

    right = verdict(gl, passes(1), keep=["steps"], input=PICTURES["two greys"])
    assert not right and right.fault is None and "grain" in right.reason, right
    assert verdict(gl, passes(1.5), input=PICTURES["two greys"]).fault
    assert verdict(gl, passes(1.5), keep=["steps"], input=PICTURES["two greys"]).fault.technique.name == "dim"
    assert "grain" in verified(1).reason
    assert (wrong := verified(1.5)).status == "failed" and wrong.reason.startswith("dim: colour"), wrong


@pytest.mark.parametrize("style", GRAINS)
def test_grain_that_only_its_reference_shows_is_named_and_hides_no_error(gl, style):
    def judged(gain, keep):
        rendered = pw.Pipeline([image_pass("grain", GRAINS[style][0]), image_pass("dim", *DIM, gain)], input=picture)
        black_box = rendered.replace(passes=[image_pass("grain", *GRAINS[style], glsl=""), rendered.passes[1]])
        return pw.check(black_box, None, gl.render(rendered, keep=keep))

    picture = PICTURES["two greys"]
    for keep in [], ["steps"]:
        right = judged(1, keep)
        assert right.status == "inconclusive" and right.reason.startswith("grain: "), right
        assert judged(1.5, keep).status == "failed"
    assert judged(1.5, ["steps"]).fault.technique.name == "dim"


def test_a_miss_in_a_range_that_is_only_sampled_is_no_failure(gl):
    texture = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    scene = pw.Scene([pw.Mesh(pw.shapes.box(), texture=texture, rotate=(20, 30, 0))])

    def pipeline(**fields):
        warp, smooth = image_pass("warp", *WARPS["wave"], **fields), image_pass("bi", *BILATERALS["gaussian"], **fields)
        return pw.Pipeline(["light", warp, smooth], size=(40, 30))

    assert pw.check(pipeline(glsl=""), scene, gl.render(pipeline(), scene).pixels).status != "failed"


def smooth_shading(peak):
    """All four of a Kuwahara filter's regions are within its GLSL's range, and two that tie are under 1/255 apart."""
    y, x = np.mgrid[: SIZE[1], : SIZE[0]]
    shading = peak * (1 - 0.004 * x - 0.001 * y + 1e-5 * (x * x - x * y - y * y))
    return np.dstack([shading, shading / 8, shading / 16, np.ones_like(shading)]).astype(np.float32)


@pytest.mark.parametrize("peak", [0.9, 4])
def test_variances_that_cancel_on_smooth_shading_may_tie(gl, peak):
    (glsl, reference), picture = CHOICES["kuwahara"], smooth_shading(peak)
    assert (right := verdict(gl, [image_pass("choice", glsl, reference)], input=picture)).ok, right
    assert verdict(gl, [image_pass("choice", glsl, reference, 1.02)], input=picture).status == "failed"


@pytest.mark.parametrize("takes_any_shape", [True, False])
def test_a_lazy_check_searches_a_few_ties_by_themselves(gl, takes_any_shape):
    (glsl, kuwahara), picture, widths = CHOICES["kuwahara"], smooth_shading(0.9), []
    picture[:, 8:] = np.random.default_rng(0).random((SIZE[1], SIZE[0] - 8, 4))

    def reference(image, uv):
        widths.append(uv.shape[1])
        return kuwahara(image, uv if takes_any_shape else uv.reshape(*SIZE[::-1], 2))

    def judged(glsl):
        pipeline = pw.Pipeline([image_pass("choice", glsl, reference)], input=picture)
        return Checker(pipeline, lazy=True).judge(gl.render(pipeline, keep=["steps"]))

    assert (right := judged(glsl)).status == "passed", right
    assert 1 in widths and (widths[-1] == 1) == takes_any_shape
    assert judged(glsl.replace("return GAIN", "return (uv.x < 0.03 ? 1.02 : 1.0) * GAIN")).status == "failed"
