"""Straight code in lockstep gives the ranges, findings and lines that the interpreter does."""

import numpy as np
import pytest

from passwright_reference.glsl.frontend import compile_shader
from passwright_reference.glsl.intervals import evaluate, evaluation, lockstep
from passwright_reference.glsl.textures import Texture

RANDOM = np.random.default_rng(0)
NOISE = Texture((RANDOM.uniform(size=(8, 16, 4)).astype(np.float32),))
# Not a whole number of lanes. Some are exact, some sit on a tie, and some are ranges.
CENTRES = np.vstack([RANDOM.uniform(-1, 1, (190, 2)), [(0, 0), (0.5, 0.5), (-0.0, 1), (1e-39, 1e-20), (1, -1)]])
WIDTHS = RANDOM.choice([0, 1e-7, 0.02], CENTRES.shape) * (np.arange(len(CENTRES)) < 190)[:, None]


def loop(body, turns=5):
    return f"vec4 s = vec4(0.0); for (int i = 0; i < {turns}; i++) {{ float t = float(i); {body} }} return s;"


@pytest.fixture
def both(monkeypatch):
    """Requires the two to agree. Returns the evaluation, and the instructions that ran in lockstep, or None."""
    calls, run = [], lockstep.run
    monkeypatch.setattr(lockstep, "run", lambda own, *rest: calls.append(len(own.code)) or run(own, *rest))

    def compare(body):
        head = "#version 330\nuniform sampler2D image;\nuniform float gain = 0.3;\n"
        program = compile_shader(f"{head}vec4 f(vec2 p) {{\n{body}\n}}".replace("; ", ";\n")).program("f")
        given = program, {"p": (CENTRES - WIDTHS, CENTRES + WIDTHS)}, {}, [NOISE]
        plain = evaluate(*given, finite=True)
        assert not calls
        monkeypatch.setattr(evaluation, "UNROLLED_FROM", 1)
        fast = evaluate(*given, finite=True)
        for name in "low", "high", "unknown", "chaotic", "uncertain", "may_discard", "must_discard":
            np.testing.assert_equal(getattr(fast, name), getattr(plain, name), name)
        assert repr((fast.findings, fast.doubts)) == repr((plain.findings, plain.doubts))
        assert fast.reached == plain.reached
        return fast, calls[0] if calls else None

    return compare


@pytest.mark.parametrize("body", [
    loop("s += texture(image, p + gain * sqrt(t) * vec2(cos(t), sin(t))) / (1.0 + t);"),
    loop("s += texelFetch(image, ivec2(clamp(p * 9.0 + t, 0.0, 7.0)), 0) * abs(p.x - gain);"),
    loop("if (i % 2 == 1) continue; if (gain > 1.0) break; s.x += p.x * t; s.y -= p.y / 3.0;"),
    "float w[3] = float[](p.x, p.y, gain);" + loop("w[i % 3] *= p.y; s += w[(i + 1) % 3];"),
    "return vec4(step(p.x, p.y), p.x == 0.5, trunc(p.y * 4.0), min(p.x, p.y) * max(p.x, -p.y));",
    "return vec4(dot(p.xyx, vec3(1e4, 1.0, -1e4)), (p.x + p.y) - 100.0, fract(p.x * 3.0), mix(p.x, p.y, gain));",
    "return vec4(p.x * p.y * 1e-20, p.x * 1e-38, exp(p.y), float(int(p.x * 99.0) / 7));",
    "float x = p.x * gain; return vec4(x < x, x <= x, x * x, 1.0 / (0.0 * p.x + 1.0));",
    "return p.xyxy;",
    "float t = gain / 7.0, u = t; if (gain > 0.0) u = t; return vec4(u <= t ? p.x : p.y);",
    "return vec4(mix(0.7, 0.7, clamp(p.x, 0.0, 1.0)));",
])  # fmt: skip
def test_one_path_runs_in_lockstep(both, body):
    found, straight = both(body)
    assert straight is not None and not found.findings


@pytest.mark.parametrize(("body", "rule"), [
    (loop("s += sqrt(p.x + 4.5 - t);", turns=6), "domain"),
    (loop("s += p.x * log(3.0 - t);"), "domain"),
    ("return vec4(p.x / p.y);", "division-by-zero"),
    ("return vec4(p.x * 1e30 * 1e30 * p.y);", "domain"),
    (loop("s += fract(sin(dot(p * t + 1.0, vec2(12.9898, 78.233))) * 43758.5);"), "chaotic-hash"),
    (loop("s += p.x * floor(sin(t * gain + 9.0) * 43758.5);", turns=40), "chaotic-hash"),
    (loop("s += texelFetch(image, ivec2(abs(p) * t * 4.0), 0);"), "fetch-range"),
])  # fmt: skip
def test_findings_are_the_same(both, body, rule):
    found, straight = both(body)
    assert straight is not None and rule in {finding.rule for finding in found.findings}


@pytest.mark.parametrize("body", [
    "vec4 s = vec4(0.0); if (p.x > 0.0) s = texture(image, p); return s;",
    loop("if (t > p.x * 9.0) break; s += p.y;"),
    "float w[2] = float[](1.0, 2.0); return vec4(w[int(p.x > 0.0)]);",
    "float x; if (gain > 1.0) x = 1.0; return vec4(x * p.x);",
    "if (gain < 1.0) discard; return p.xyxy;",
    loop("s += p.x;", turns=4000),
])  # fmt: skip
def test_paths_that_may_differ_or_are_long_go_to_the_interpreter(both, body):
    assert both(body)[1] is None


def test_what_all_invocations_share_is_worked_out_once(both):
    _, straight = both(loop("s.x += p.x * exp(-t * gain) * sin(t + 1.0);", turns=50))
    assert straight == 3 * 50
