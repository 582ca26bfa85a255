"""Every built-in function of floats stays in its range on zeros, denormals, and tiny, huge and infinite arguments."""

import itertools

import numpy as np
import pytest

import passwright as pw

SIZES = [
    0,
    1e-45,
    1e-40,
    2.0**-126,
    3e-38,
    1e-25,
    2e-19,
    1e-7,
    0.5,
    1,
    3,
    88.5,
    127.9,
    7e4,
    3e9,
    2e19,
    1e30,
    3e38,
    np.inf,
]
VALUES = np.float32([sign * float(size) for size in SIZES for sign in (1.0, -1.0)])

ONE = """sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh radians degrees exp exp2 log log2 sqrt inversesqrt
abs sign floor ceil trunc round roundEven fract length normalize"""
V, W, M = "vec3(x, y, z)", "vec3(z, x, 0.5)", "mat2(x, y, 0.5, z)"
EXPRESSIONS = {
    1: [
        *(f"{name}(x)" for name in ONE.split()),
        *("float(isinf(x))", "float(isnan(x))", "float(int(x))", "float(uint(x))", "float(bool(x))", "1.0 / x"),
        *("pow(x, 0.5)", "pow(x, 2.0)", "pow(2.0, x)", "modf(x, y)", "frexp(x, n)", "ldexp(x, 40)", "ldexp(x, -40)"),
        *("normalize(vec3(x, 0, 0)).x", "uintBitsToFloat(floatBitsToUint(x)) * 1e30", "x * x * 1e30",
        "x * 1e30 * 1e-30"),
    ],
    2: [
        *(f"{name}(x, y)" for name in ("pow", "atan", "mod", "min", "max", "step", "distance")),
        *("x + y", "x - y", "x * y", "x / y", "float(x < y)", "float(x == y)"),
        *("length(vec2(x, y))", "normalize(vec2(x, y)).x"),
        *(f"unpack{name}2x16(pack{name}2x16(vec2(x, y))).{at}" for name in ("Half", "Unorm", "Snorm") for at in "xy"),
        *(f"unpack{name}4x8(pack{name}4x8(vec4(x, y, y, x))).z" for name in ("Unorm", "Snorm")),
    ],
    3: [
        *(f"{name}(x, y, z)" for name in ("mix", "clamp", "smoothstep", "fma", "faceforward", "refract")),
        *(f"dot({V}, {W})", f"cross({V}, {W}).x", f"reflect({V}, {W}).x", f"normalize({V}).y", f"distance({V}, {W})"),
        *(f"determinant({M})", f"inverse({M})[0][0]", f"({M} * vec2(z, x)).x"),
    ],
}  # fmt: skip


def strays(expressions, arguments, devices=("cpu", "gl")):
    """A line for each expression and device that leaves its range. NaN is in a range only if that has no ends."""
    body = "".join(f"{{ float y = y0; r[{at}] = {each}; }}\n" for at, each in enumerate(expressions))
    count = len(expressions)
    lib = pw.Glsl(f"#version 420\nvoid f(float x, float y0, float z, out float r[{count}]) {{ int n;\n{body}}}")
    columns = np.float32([(*each, 0, 0)[:3] for each in arguments]).T
    bounds = lib.ranges("f", *columns)
    for device in devices:
        made = lib.call("f", *columns, device=device)
        inside = ((bounds.low <= made) & (made <= bounds.high)) | ((bounds.low == -np.inf) & (bounds.high == np.inf))
        for at in np.flatnonzero(~inside.all(axis=0)):
            rows = np.flatnonzero(~inside[:, at])
            shown = [
                f"{columns[:, row]} gives {made[row, at]!s}, not {bounds.low[row, at]:.9g}..{bounds.high[row, at]:.9g}"
                for row in rows[:: len(rows) // 4 + 1]
            ]
            yield f"{expressions[at]} on {device}, {len(rows)} times: {'; '.join(shown)}"


@pytest.mark.parametrize("count", EXPRESSIONS)
def test_extreme_arguments_give_results_in_range(count):
    assert not list(strays(EXPRESSIONS[count], itertools.product(VALUES, repeat=count)))
