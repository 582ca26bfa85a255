"""Undefined values are reported when they really reach an output, and only then."""

import numpy as np
import pytest

from passwright_reference.glsl.diagnostics import Rule
from passwright_reference.glsl.frontend import compile_shader
from passwright_reference.glsl.intervals import evaluate
from passwright_reference.glsl.textures import Texture

XS = np.linspace(-1, 1, 33)[:32, None]  # eight quads, with −1 and 0 among them
BLACK = Texture((np.zeros((2, 2, 4), np.float32),))
MIPMAPPED = Texture((np.zeros((2, 2, 4), np.float32), np.zeros((1, 1, 4), np.float32)))
HASH = "fract(sin(x * 12.9898 + 1.0) * 43758.5453)"


def run(body, xs=XS, before="", texture=BLACK, **options):
    """`before` is line 1, and the body starts on line 2."""
    program = compile_shader(f"uniform sampler2D image; {before}\nfloat f(float x) {{ {body} }}").program("f")
    return evaluate(program, {"x": xs}, textures=[texture], **options)


def rules(result):
    return [(finding.rule, finding.line) for finding in result.findings]


@pytest.mark.parametrize(("body", "rule"), [
    ("return pow(x, 2.0);", Rule.DOMAIN),
    ("return clamp(sqrt(x), 0.0, 1.0);", Rule.DOMAIN),
    ("return mix(1.0, log(x), 0.0);", Rule.DOMAIN),
    ("return acos(x * 2.0) > 1.0 ? 0.0 : 1.0;", Rule.DOMAIN),
    ("if (sqrt(x) > 0.5) discard; return 1.0;", Rule.DOMAIN),
    ("float y = 0.0; while (y < sqrt(x)) y++; return y;", Rule.DOMAIN),
    ("return vec2(1, 2)[int(sqrt(min(x, 0.0)))];", Rule.DOMAIN),
    ("return smoothstep(1.0, 0.0, x);", Rule.DOMAIN),
    ("return 1.0 / x - 2.0 / x;", Rule.DOMAIN),
    ("return float(int(x * 1e12));", Rule.DOMAIN),
    ("return sin(x) / x;", Rule.DIVISION),
    ("return float(7 / int(x));", Rule.DIVISION),
    ("return float(int(x * 9.0) % 4);", Rule.MODULUS),
    ("return float(1 << int(x * 40.0));", Rule.SHIFT),
    ("return vec3(1, 2, 3)[int(x * 4.0)];", Rule.INDEX),
    ("return texelFetch(image, ivec2(x * 4.0, 0), 0).r;", Rule.FETCH),
    ("float sum; for (int i = 0; i < 3; i++) sum += x; return sum;", Rule.UNSET),
    ("vec2 v; v.x = x; return length(v);", Rule.UNSET),
    ("float s = 0.0; for (int i; i < 4; i++) s += x; return s;", Rule.UNSET),
    ("if (x > 0.0) return 1.0;", Rule.NO_RETURN),
    ("return x > 0.1 ? dFdx(x) : 0.0;", Rule.DERIVATIVE),
    ("if (x < 0.1) discard; return fwidth(x);", Rule.DERIVATIVE),
    ("float s = 0.0; for (float t = 0.0; t < x; t += 0.1) s += dFdx(x + t); return s;", Rule.DERIVATIVE),
    ("while (x < 0.0) { for (int i = 0; i < 3; i++) x *= 1.0; } return x;", Rule.LOOP),
    (f"return {HASH};", Rule.CHAOS),
    ("float h = sin(x * 78.233) * 43758.5453; return h - floor(h);", Rule.CHAOS),
    ("vec3 p = fract(vec3(x * 917.0, 31, 7) * 0.1031); p += dot(p, p.yzx + 33.33);"
     "return fract((p.x + p.y) * p.z);", Rule.CHAOS),
])  # fmt: skip
def test_each_rule_is_found_at_its_line(body, rule):
    assert rules(run(body)) == [(rule, 2)]


@pytest.mark.parametrize("body", [
    "return sqrt(max(x, 0.0));",
    "return pow(abs(x), 2.0);",
    "vec2 v = vec2(x / 3.0 - 0.25, x * 0.0); return sqrt(dot(v, v));",
    "return acos(clamp(x * 1.7, -1.0, 1.0));",
    "return pow(texture(image, vec2(x / 3.0)).r, 2.2);",
    "return pow(1.0 - clamp(x * 1.3, 0.0, 1.0), 5.0);",
    "return sqrt(1.0 - smoothstep(-0.3, 0.5, x));",
    "return clamp(1.0 / x, -1.0, 1.0);",
    "float y = pow(x, 2.5); return x > 0.0 ? y : 0.0;",
    "return mix(0.0, sqrt(x), x > 0.0);",
    "vec2 v; v.x = x; vec2 w = v; return w.x;",
    "float y; if (x > 0.0) y = 1.0; return x > 0.0 ? y : 0.0;",
    "float y = dFdx(x); for (int i = 0; i < 3; i++) { if (x > 0.1) y++; y += dFdy(x); } return y;",
    "return x > 0.1 ? texture(image, vec2(x)).r : 0.0;",
    "return fract(x * 40.0 + 0.1) + sin(acos(x * 0.9) * 2.0);",
    "uint h = floatBitsToUint(x) * 2654435761u; return float(h >> 8) / 16777216.0;",
])  # fmt: skip
def test_safe_idioms_raise_nothing_and_stay_tight(body):
    result = run(body)
    assert not result.findings and not result.unknown.any() and not result.chaotic.any()
    assert (result.high["return"] - result.low["return"]).max() < 1 / 128


def test_a_finding_has_its_witness():
    (finding,) = run("\nreturn twice(x + 0.5);", XS[::-1], "float twice(float a) { return pow(a, 2.0); }").findings
    assert (finding.line, finding.invocation, finding.values) == (1, 24, (("x", -0.0625), ("y", 2.0)))
    assert finding.fix


def test_what_only_may_be_undefined_is_unknown_with_no_finding():
    result = run("return min(sqrt(x), 1.0);", ([[-0.1], [0.1]], [[0.3], [0.2]]))
    assert not result.findings
    assert result.unknown.tolist() == [True, False]
    assert (result.low["return"][0], result.high["return"][0]) == (-np.inf, np.inf)


def test_two_faults_in_one_value_are_both_found():
    assert rules(run("float a = sqrt(x);\nfloat b = log(x);\nreturn a + b;")) == [(Rule.DOMAIN, 2), (Rule.DOMAIN, 3)]


def test_a_mip_level_needs_the_whole_quad():
    assert rules(run("return x > 0.1 ? texture(image, vec2(x)).r : 0.0;", texture=MIPMAPPED)) == [(Rule.DERIVATIVE, 2)]
    assert not run("return x > 0.1 ? textureLod(image, vec2(x), 0.0).r : 0.0;", texture=MIPMAPPED).findings


def test_an_output_that_is_never_written_is_unset():
    result = evaluate(compile_shader("out vec4 color;\nvoid main() { color.rgb = vec3(1); }").program(), {})
    assert rules(result) == [(Rule.UNSET, 1)]
    assert result.high["color"].tolist() == [[1, 1, 1, np.inf]]


def test_an_endless_loop_in_a_large_frame_ends_the_run():
    result = run("for (int i = 0; i < 2; i++)\nwhile (x < 9.0) x = sin(x);\nreturn x;", np.zeros((200_000, 1)))
    assert rules(result) == [(Rule.LOOP, 3)] and result.unknown.all()


def test_a_hash_is_any_value_in_its_range_and_the_rest_is_judged():
    result = run(f"return x < 0.0 ? x : 2.0 + 0.25 * {HASH};")
    assert result.chaotic.tolist() == (XS[:, 0] >= 0).tolist() and not result.unknown.any()
    assert (result.low["return"][-1], result.high["return"][-1]) == (2, 2.25)
    assert result.low["return"][0] == result.high["return"][0] == -1


@pytest.mark.parametrize(("body", "rule"), [("1.0 / x", Rule.DIVISION), ("exp(x * 200.0)", Rule.DOMAIN)])
def test_an_infinity_is_blamed_where_it_is_made_if_the_output_must_be_finite(body, rule):
    assert rules(run(f"float y = {body};\nreturn y * 2.0 + 1.0;", finite=True)) == [(rule, 2)]
    assert not run(f"return {body};").findings
    assert not run(f"return min({body}, 1.0) + 1.0 / (abs({body}) + 1.0);", finite=True).findings


@pytest.mark.parametrize("x", [1e-25, 5e-20])
def test_a_square_that_underflows_is_zero(x):
    assert rules(run("return normalize(vec3(x, 0, 0)).x;", [[x]])) == [(Rule.DOMAIN, 2)]


def test_an_unknown_value_names_the_line_at_which_the_doubt_starts():
    result = run("float y = sqrt(x);\nreturn log(y);", ([[-0.1]], [[0.3]]))
    assert not result.findings and [(each.rule, each.line) for each in result.doubts] == [(Rule.DOMAIN, 2)]


def test_a_hash_of_a_floats_last_bits_is_told_to_use_exact_integers():
    (finding,) = run("return float(floatBitsToUint(x / 3.0 + 2.0) * 2654435761u >> 8) / 16777216.0;").findings
    assert finding.rule == Rule.CHAOS and "exact integers" in finding.fix


@pytest.mark.parametrize("kind", ["Half2x16", "Unorm2x16", "Snorm2x16"])
def test_packed_fields_stay_tight(kind):
    source = f"#version 420\nvec2 f(vec2 v) {{ return unpack{kind}(pack{kind}(v / 3.0)); }}"
    given = np.random.default_rng(0).uniform(0 if kind == "Unorm2x16" else -3, 3, (200, 2))
    result = evaluate(compile_shader(source).program("f"), {"v": given})
    assert (result.high["return"] - result.low["return"]).max() < 1 / 512
    assert np.allclose(result.low["return"], given / 3, atol=1 / 512)


def test_a_horizon_is_no_hash():
    assert not run("return fract(0.7 / (x * x + 1e-6));").findings


@pytest.mark.parametrize("waiver", ["domain", Rule.DOMAIN, ("<glsl>", 2, "domain")])
def test_a_waived_value_is_undecided_and_not_reported(waiver):
    result = run(f"float a = sqrt(x);\nreturn x < 0.0 ? a : {HASH};", waivers=[waiver])
    assert rules(result) == [(Rule.CHAOS, 3)]
    assert result.unknown.tolist() == (XS[:, 0] < 0).tolist()


def test_a_waiver_for_another_line_changes_nothing():
    assert rules(run("return sqrt(x);", waivers=[("<glsl>", 3, "domain")])) == [(Rule.DOMAIN, 2)]


def test_a_waived_smoothstep_is_its_formula():
    result = run("return smoothstep(1.0, 0.0, x);", [[0.25]], waivers=["domain"])
    assert not result.findings
    assert [result.low["return"].item(), result.high["return"].item()] == pytest.approx([0.84375] * 2, abs=1e-5)
