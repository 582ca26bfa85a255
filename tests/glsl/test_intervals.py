"""Ranges of GLSL: drivers stay inside them, and they are tight enough to catch mistakes."""

from pathlib import Path

import numpy as np
import pytest

from glsl import random_programs
from glsl.plain_gl import Canvas, frame_ranges, outside
from passwright_reference.glsl import native
from passwright_reference.glsl.frontend import compile_shader
from passwright_reference.glsl.intervals import Allowances, evaluate
from passwright_reference.glsl.textures import Texture

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.uniform(size=(8, 16, 4)).astype(np.float32)
MIPS = tuple(RANDOM.uniform(size=(32 >> level, 32 >> level, 4)).astype(np.float32) for level in range(6))


def function(body, before="", result="float"):
    return compile_shader(f"#version 400\n{before}\n{result} f(float x) {{ {body} }}").program("f")


def bounds(body, x, before="", result="float", **options):
    """The low and high ends of f(x), for one x or a (low, high) of it."""
    given = tuple([[end]] for end in x) if isinstance(x, tuple) else [[x]]
    found = evaluate(function(body, before, result), {"x": given}, **options)
    return found.low["return"].squeeze().tolist(), found.high["return"].squeeze().tolist()


@pytest.fixture
def drawn(gl):
    """Draws a shader, requires it to be in range, and returns the width of each pixel's."""

    def draw(text, size, uniforms=None, textures=()):
        program, context = compile_shader(text).program(), gl.device.context
        with context.current():
            pixels = Canvas(context.gl, text).draw(size, program.uniforms, uniforms or {}, textures)
        result, low, high = frame_ranges(program, size, uniforms, textures)
        wrong = outside(pixels, low, high)
        assert not wrong.any(), (np.argwhere(wrong)[0], pixels[wrong][0], low[wrong][0], high[wrong][0])
        assert not result.findings
        return (high - low).max(axis=2)

    return draw


def shader(body):
    head = "#version 330\nuniform sampler2D image;\nout vec4 color;\n"
    return head + f"void main() {{ vec2 p = gl_FragCoord.xy / 37.0 - 0.47; float x = p.x, y = p.y; {body} }}"


@pytest.mark.parametrize("expression", [
    "sin(x * 90.0), cos(y * 7.0), tan(x * 2.0), tanh(y * 9.0)",
    "asin(x), acos(y), atan(y, x), atan(x * 30.0)",
    "exp(x), exp2(y * 4.0), log(x + 0.5), log2(y + 1.0)",
    "pow(x + 0.5, y * 3.0), sqrt(abs(x)), inversesqrt(y + 1.0), x / (y + 0.6)",
    "mod(x * 9.0, 0.7), fract(y * 5.1), smoothstep(-0.2, 0.3, x), mix(x, y, x * 3.0)",
    "normalize(p), length(p), distance(p, p.yx)",
    "ceil(x * 7.0), trunc(y * 7.0), round(x * 7.0), roundEven(y * 7.0)",
    "(x * 3.0) * 0.1, (x + 100.0) - 99.9, 0.3 + y + 0.4, x * y + y * y",
    "float(int(x * 99.0) / 7), float(uint(gl_FragCoord.x) * 2654435761u >> 24), float(~int(y * 9.0)), sign(x)",
])  # fmt: skip
def test_built_in_functions_are_in_tight_ranges(drawn, expression):
    assert (drawn(shader(f"color = vec4({expression});"), (37, 37)) < 1 / 512).mean() > 0.97


@pytest.mark.parametrize(("name", "share"), [("march", 0.9), ("lattice", 0.95)])
def test_a_ray_march_and_lattice_noise_are_tight(drawn, name, share):
    size = 48, 27
    widths = drawn((Path(__file__).parent / f"{name}.frag").read_text(), size, {"size": size, "time": [0.7]})
    assert (widths <= 1 / 255).mean() >= share


@pytest.mark.parametrize(("texture", "lookup", "widest"), [
    (Texture((NOISE,)), "texture(image, p * 3.0)", 4.1 / 256),
    (Texture((NOISE,), wrap=("repeat", "clamp")), "textureOffset(image, p * 3.0, ivec2(2, -1))", 4.1 / 256),
    (Texture((NOISE,), "nearest", "nearest", ("repeat", "repeat")), "texture(image, p * 3.0)", 0),
    (Texture((NOISE,)), "texelFetch(image, ivec2(gl_FragCoord.xy) % textureSize(image, 0), 0)", 0),
    (Texture(MIPS), "textureLod(image, p + 0.5, x * 9.0 + 2.0)", 6 / 256),
    (Texture(MIPS, wrap=("repeat", "repeat")), "texture(image, p * p * 9.0)", 0.8),
    (Texture(MIPS, "nearest"), "textureGrad(image, p + 0.5, p.xx / 8.0, p.yy / 9.0)", 0.8),
    (Texture(MIPS), "vec4(dFdx(x * y), dFdy(x * x * y), fwidth(x), 1)", 1 / 512),
])  # fmt: skip
def test_lookups_and_derivatives_are_in_range(drawn, texture, lookup, widest):
    assert (drawn(shader(f"color = {lookup};"), (37, 35), textures=[texture]) <= widest).mean() > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_any_value_of_an_uncertain_input_gives_a_result_in_range(seed):
    """Native code is run at points inside wide inputs, which send the ranges down both sides of branches."""
    random = np.random.default_rng(seed)
    program = compile_shader(random_programs.program(seed)).program("evaluate")
    low = random.integers(0, 30, (16, 2))
    high = low + random.integers(0, 3, low.shape)
    ranges = evaluate(program, {"cell": (low, high)})
    for _ in range(6):
        values = native.run(program, {"cell": random.integers(low, high + 1)})["return"]
        assert not outside(values, ranges.low["return"], ranges.high["return"]).any()


@pytest.mark.parametrize("width", [1e-5, 1e-2, 0.5])
@pytest.mark.parametrize("step", [
    *("sin(x * 3.0)", "cos(x)", "sqrt(x * x + 0.1)", "exp2(-x * x)", "log(x * x + 0.3)", "tanh(x)", "abs(x)"),
    *("asin(x / 4.0)", "atan(x, 0.7)", "1.0 / (x * x + 0.5)", "smoothstep(-1.0, 1.0, x)", "mix(x, 0.3, sin(x))"),
    *("min(x, 0.2 - x)", "max(x * x, x)", "fract(x)", "mod(x, 0.7)", "x < 0.1 * x * x ? x : -0.5 * x"),
])  # fmt: skip
def test_affine_forms_hold_every_value(step, width):
    """Subtracting a multiple of x cancels the linear part for some slope, and leaves what the form claims is left."""
    program = compile_shader(f"float f(float x, float slope) {{ return (({step}) - slope * x) * 1000.0; }}").program(
        "f"
    )
    random = np.random.default_rng(1)
    low, slope = np.float32(random.uniform(-2, 2, (400, 1))), np.float32(random.choice(np.arange(-8, 9) / 4, (400, 1)))
    high = low + np.float32(width)
    ranges = evaluate(program, {"x": (low, high), "slope": slope})
    assert not ranges.unknown.any()
    for part in np.linspace(0, 1, 9):
        values = native.run(program, {"x": np.clip(low + part * (high - low), low, high), "slope": slope})["return"]
        assert not outside(values, ranges.low["return"], ranges.high["return"]).any()


def test_a_converging_loop_stays_narrow():
    low, high = bounds("float t = x; for (int i = 0; i < 200; i++) t += 0.9 * (cos(t) - t); return t;", (0.0, 0.01))
    assert low <= 0.7390851 <= high < low + 1e-5


@pytest.mark.parametrize(("body", "x", "exact"), [
    ("float s = 0.0; for (float t = 0.0; t <= 4.0; t += 0.25) s += t; return s;", 0, 34),
    ("return x * 0.5 == 1.5 ? floor(x / 3.0) : -1.0;", 3, 1),
    ("uint h = uint(x) * 747796405u + 2891336453u; return float((h ^ h >> 16) & 1023u);", 7, 175),
    ("return floor(x * (1.0 / 7.0)) + floor(x * (0.142857142857 * vec2(1, 2) - vec2(0, 1)).x);", 21, 6),
    ("return clamp(1.0 / x, 0.0, 2.0);", 0, 2),
    ("return min(1.0 / abs(-x), 2.0) + min(1.0 / float(int(x - 0.5)), 3.0);", 0, 5),
    ("return pow(x, 2.2) + sqrt(x) + exp(-1.0 / x);", 0, 0),
    ("return unpackHalf2x16(packHalf2x16(vec2(x, -x))).y;", 1.5, -1.5),
    ("return uintBitsToFloat(floatBitsToUint(x) ^ 0x80000000u);", 2.5, -2.5),
])  # fmt: skip
def test_exact_results_stay_exact(body, x, exact):
    assert bounds(body, x, "#extension GL_ARB_shading_language_packing : enable") == (exact, exact)


@pytest.mark.parametrize(("body", "expected"), [
    ("float y; if (x < 0.0) y = 1.0; else y = 2.0; return y;", (1, 2)),
    ("if (x < 0.0) return 3.0; return 4.0;", (3, 4)),
    ("float y = 0.0; for (int i = 0; i < 9; i++) { if (i == 5 && x < 0.0 || i == 7) break; y++; } return y;", (5, 7)),
    ("float y = 0.0; for (int i = 0; i < 40; i++) { if (x < 0.0) continue; y++; } return y;", (0, 40)),
    ("float y = 9.0; switch (int(floor(x))) { case -1: y = 1.0; break; default: y = 2.0; } return y;", (1, 2)),
    ("vec2 a[3] = vec2[](vec2(1, 50), vec2(2, 60), vec2(9, 70)); return a[int(floor(x)) + 1].x;", (1, 2)),
    ("float a[3] = float[](1.0, 1.0, 1.0); a[int(floor(x)) + 1] = 5.0; return a[0] + 10.0 * a[2];", (11, 15)),
])  # fmt: skip
def test_a_tie_gives_either_side(body, expected):
    assert bounds(body, (-1e-6, 1e-6)) == pytest.approx(expected, abs=1e-4)


def test_discard_may_or_must_happen_and_leaves_the_other_path_alone():
    program = function("float y = 1.0; if (x < 0.0) { y = 9.0; discard; } return y;")
    result = evaluate(program, {"x": ([[-2], [-1], [1]], [[-1], [1], [2]])})
    assert result.may_discard.tolist() == [True, True, False]
    assert result.must_discard.tolist() == [True, False, False]
    assert result.high["return"][1:].tolist() == [[1], [1]]


def test_uncertain_texels_and_wrapping():
    low, high = (Texture((np.float32([[[0], [end]]]),), wrap=("mirror", "clamp")) for end in (2, 4))
    body, before = "return texture(image, vec2(x, 0.5)).r;", "uniform sampler2D image;"
    assert bounds(body, 1.25, before, textures=[(low, high)]) == (2, 4)
    assert bounds(body, 1.5, before, textures=[low]) == pytest.approx((1 - 4 / 256, 1 + 4 / 256), abs=1e-5)
    assert bounds(body, (0.0, 900.0), before, textures=[(low, high)]) == (0, 4)


def test_gathers_and_layers():
    layers = Texture((np.arange(8, dtype=np.float32).reshape(2, 2, 2, 1),))
    found = bounds(
        "return textureGather(image, vec3(0.5, 0.5, x));", 1, "uniform sampler2DArray image;", "vec4", textures=[layers]
    )
    assert found == ([4, 5, 7, 6], [4, 5, 7, 6])


def test_allowances_are_data():
    low, high = bounds("return sin(x);", 0.5, allowances=Allowances(sine=2**-11))
    assert high - low == pytest.approx(2**-10, rel=0.01)


def test_lines_that_no_invocation_reached():
    program = function("\nif (x > 0.0)\n  return 1.0;\nreturn 2.0;")
    result = evaluate(program, {"x": [[-1.0]]})
    assert [position.line for position in result.lines - result.reached] == [5]


@pytest.mark.parametrize("value", ["mod(far, 0.01) - 0.005", "0.005 - mod(far, 2.0)", "0.005 + (far - 790.0 * one)"])
def test_a_literal_may_be_added_before_large_terms_cancel(drawn, value):
    body = f"float far = 790.0 + floor(gl_FragCoord.x); color = vec4(({value}) * 16.0);"
    widths = drawn(f"#version 330\nuniform float one; out vec4 color; void main() {{ {body} }}", (4, 1), {"one": 1.0})
    assert widths.min() > 16 * 2.0**-15  # half an ulp of 790


def test_a_literal_that_adds_exactly_to_either_term_leaves_a_sum_exact():
    assert bounds("return mod(x, 2.0) - 0.5;", 791.0) == (0.5, 0.5)


@pytest.mark.parametrize(("call", "formula"), [
    ("mix(0.7, 0.7, x)", lambda x: np.float32(0.7) * (1 - x) + np.float32(0.7) * x),
    ("mix(-8.0 * x, 0.125, 1.0)", lambda x: -8 * x + (0.125 + 8 * x)),
])  # fmt: skip
def test_a_mix_may_round_past_its_ends_between_exact_corners(call, formula):
    made = formula(np.linspace(0, 1, 999, dtype=np.float32) ** 4)
    low, high = bounds(f"return {call};", (0.0, 1.0))
    assert low <= made.min() < made.max() <= high < low + 1e-5


def test_a_mix_from_zero_stays_within_its_exact_ends():
    assert bounds("return mix(0.0, 1.0, x);", (0.0, 1.0)) == (0, 1)
