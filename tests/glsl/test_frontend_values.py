"""What GLSL means: each program's result is worked out by hand."""

import numpy as np
import pytest

from passwright_reference.glsl import ir, native
from passwright_reference.glsl.diagnostics import Rule
from passwright_reference.glsl.frontend import compile_shader


def program(body, before="", result="vec4", version=450):
    return compile_shader(f"{before}\n{result} f(float x, int n) {{ {body} }}", version=version).program("f")


def statements(block):
    for statement in block:
        yield statement
        for inner in ("then", "otherwise", "body", "step"):
            yield from statements(getattr(statement, inner, ()))
        if isinstance(statement, ir.Call):
            yield from statements(statement.function.body)


def of_class(compiled, sort):
    return [statement for statement in statements(compiled.entry.body) if isinstance(statement, sort)]


# x is 2 and n is 1, which the front end can't know.
PROGRAMS = [
    ("", "vec4 v = vec4(1, 2, 3, 4); v.wx = v.xw; v.zyx[n + 1] += x; return v;", [6, 2, 3, 1]),
    ("", "mat2x3 m = mat2x3(1, 2, 3, 4, 5, 6); return vec4(m * vec2(x, 1), (vec3(n) * m).y);", [6, 9, 12, 15]),
    ("", "mat3 m = mat3(mat2(x)); m[n][n + 1] = 7.0; return vec4((m * m)[1], m[2].z);", [0, 4, 21, 1]),
    ("", "mat2 m = inverse(mat2(x, 1, 0, 4)); return vec4(m);", [0.5, -0.125, 0, 0.25]),
    (
        "struct S { int a; vec2 b[2]; }; const float T[3] = float[](5, 6, 7);",
        "S s[2] = {{1, {vec2(2), vec2(3)}}, {4, {vec2(5), vec2(6, 7)}}}; s[n].b[n - 1].y = x;"
        "return vec4(s[n].b[n].y, s[1].b[0].y, T[n + 1], s[0] == s[n]);",
        [7, 2, 7, 0],
    ),
    (
        "float g = 1.0; float bump(inout float a, out float b) { b = a; a += 1.0; return g *= 3.0; }",
        "float b, before = g, c = bump(x, b) + bump(x, b); return vec4(x, b, c, g - before);",
        [4, 3, 12, 8],
    ),
    (
        "int calls = 0; bool yes() { calls++; return true; }",
        "bool a = n > 0 || yes(), b = n > 0 && yes(); float c = n < 0 ? float(yes()) : (calls += 10, x);"
        "return vec4(a, b ^^ a, c, calls);",
        [1, 0, 2, 11],
    ),
    (
        "",
        "vec4 v = vec4(0); for (int i = 0; i < 5; i++) { switch (i * n) { case 0: v.x++; default: v.y++; break;"
        "case 2: case 3: if (i == 2) continue; v.z++; } v.w++; } return v;",
        [1, 3, 1, 4],
    ),
    (
        "",
        "int i = 0, k = 5; do { k = i++; if (i < 3) continue; } while (i < n + 3); return vec4(i, k, --i, i--);",
        [4, 3, 3, 3],
    ),
    (
        "float h(int a) { return 1.0; } float h(float a) { return 2.0; } float h(vec2 a) { return 3.0; }",
        "return vec4(h(n), h(x), h(ivec2(n)), -7 / (n + 1));",
        [1, 2, 3, -3],
    ),
    (
        "",
        "float a = x; float sum = a + (a = 5.0); { float a = a + 1.0; sum += a; } return vec4(sum, a, 0x10, 010);",
        [13, 5, 16, 8],
    ),
    (
        "",
        "int e; float m = frexp(x * 6.0, e), w; return vec4(m, e, ldexp(x, n - 4), modf(-x * 1.25, w) + w * 10.0);",
        [0.75, 4, 0.25, -20.5],
    ),
    ("", "return vec4(findMSB(n * 40), findMSB(-n * 9), findLSB(n * 40), bitCount(-n));", [5, 3, 3, 32]),
    (
        "",
        "return vec4(bitfieldExtract(n * 0xF0, 4, 4), bitfieldExtract(uint(n) * 0xF0u, 4, 4),"
        "bitfieldInsert(0xFF, n, 2, 3), bitfieldReverse(uint(n) << 29));",
        [-1, 15, 0xE7, 4],
    ),
    (
        "",
        "uint h, l, c; int a, b; umulExtended(0xFFFFFFFFu, uint(n) * 7u, h, l); imulExtended(-n << 30, 1000, a, b);"
        "uaddCarry(l, 7u, c); return vec4(h, ~l, a, c);",
        [6, 6, -250, 1],
    ),
    ("", "return unpackSnorm4x8(packSnorm4x8(vec4(-x, x, 0, 1.0 / 127.0))) * 127.0;", [-127, 127, 0, 1]),
    (
        "",
        "return vec4(unpackHalf2x16(packHalf2x16(vec2(x, -0.375))), packUnorm2x16(vec2(x, 0)), fma(x, x, 1.0));",
        [2, -0.375, 65535, 5],
    ),
]


@pytest.mark.parametrize(("before", "body", "expected"), PROGRAMS)
def test_a_program_gives_its_value_whether_run_or_folded(before, body, expected):
    for start in ("", "x = 2.0; n = 1;"):
        result = native.run(program(start + body, before), {"x": [[2.0]], "n": [[1]]})["return"]
        np.testing.assert_allclose(result[0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("#define TWICE(a) ((a) + (a))\n#define A TWICE(B)\n#define B TWICE(1)\nconst int K = A;", 4),
        ("#define JOIN(a, b) a ## b\n#define ONE 9\nconst int ONE2 = 3, JOIN(K, ) = JOIN(ONE, 2);", 3),
        ("const int A = 2;\n#define A (A + 1)\nconst int K = A;", 3),
        ("#define F(a) a\n#define G F\nconst int F = 1, K = G(\n5) + F;", 6),
        ("#if __VERSION__ > 450 || !defined GL_core_profile\n#error\n#elif 7 / -2 == -3\nconst int K = 1;\n#endif", 1),
        ("#if 0\n#if 1 / 0\n#nonsense\n#endif\n#else\n#pragma what\nconst int K = 2;\n#endif", 2),
        ("#line 100 7\nconst int K = __LINE__ + __FILE__;", 107),
        ("const int K = 1\\\n2 /* 3\n*/ // \\\n+ 4\n;", 12),
        ("float a[int(length(vec2(3, 4)))]; const int K = a.length();", 5),
    ],
)
def test_the_preprocessor_and_constant_expressions(source, expected):
    assert of_class(program("return K;", source, "int"), ir.Store)[0].value.value == expected


def returned(expression):
    return of_class(program(f"return {expression};", result="float"), ir.Store)[-2].value


@pytest.mark.parametrize(
    "exact", ["1.0 / 4.0", "sqrt(4.0)", "pow(2.0, 3.0)", "-0.1", "floor(2.6)", "mix(1.0, 3.0, 0.5)"]
)
def test_an_exact_constant_stays_exact(exact):
    assert returned(exact).error == 0


@pytest.mark.parametrize(
    ("expression", "true"), [("1.1 - 1.0", 0.1), ("2.0 / 3.0", 2 / 3), ("sin(100.1)", np.sin(100.1))]
)
def test_a_constants_error_covers_a_compiler_that_folds_in_double_precision(expression, true):
    constant = returned(expression)
    assert 0 < abs(constant.value - true) <= constant.error < 1e-4


def test_a_result_that_drivers_may_round_either_way_is_left_to_the_executor():
    compiled = program("const float K = floor(1.0 / 3.0 * 3.0); float a[int(K)]; return K;", result="float")
    assert [apply.op for apply in of_class(compiled, ir.Apply)] == [ir.Op.FLOOR]


def test_values_are_reused_and_dead_code_goes():
    compiled = program("float unused = sin(x); return x * x + x * x;", result="float")
    square, total = of_class(compiled, ir.Apply)
    assert square.operands[0] is square.operands[1]
    assert total.operands == (square, square)


@pytest.mark.parametrize(
    ("expression", "rules"),
    [
        ("pow(x, 2.0)", [Rule.DOMAIN]),
        ("pow(-2.0, 2.0)", [Rule.DOMAIN]),
        ("0.0 * sqrt(x)", [Rule.DOMAIN]),
        ("mix(1.0, log(x), 0.0)", [Rule.DOMAIN]),
        ("smoothstep(1.0, 0.0, x)", [Rule.DOMAIN]),
        ("float(uint(x))", [Rule.DOMAIN]),
        ("x / x", [Rule.DIVISION]),
        ("float(n % 4)", [Rule.MODULUS]),
        ("float(1 << n)", [Rule.SHIFT]),
        ("vec2(x, 1)[n]", [Rule.INDEX]),
        ("texelFetch(s, ivec2(n), 0).r", [Rule.FETCH]),
        ("pow(abs(x), 2.0) + sqrt(x * x + 1.0) + acos(clamp(x, -1.0, 1.0)) + x / 2.0 + vec2(x, 1)[n & 1]", []),
    ],
)
def test_an_undefined_value_is_marked_at_its_line_unless_it_cannot_happen(expression, rules):
    marks = of_class(program(f"\nreturn\n{expression};", "uniform sampler2D s;", "float"), ir.Undefined)
    assert [(mark.rule, mark.position.line) for mark in marks] == [(rule, 4) for rule in rules]


def test_a_program_has_only_what_its_entry_reaches():
    shader = compile_shader(
        """uniform float used = 2.0, unused; uniform Block { vec2 member; } block; in vec2 uv; out vec4 color;
        float g(inout float a) { return a * used; }
        float g(int a) { return block.member.x; }
        void main() { color = uv.xyxy + gl_FragCoord; }"""
    )
    main, g = shader.program(), shader.program("g", [shader.globals[0].type])
    assert (set(main.inputs), set(main.outputs), set(main.uniforms)) == ({"uv", "gl_FragCoord"}, {"color"}, set())
    assert (set(g.inputs), set(g.outputs), g.uniforms["used"].initial) == ({"a"}, {"a", "return"}, (2.0,))


def test_a_node_knows_its_text():
    text = "#define K 2.5\nfloat f(float x) { return x * (K + 1.0); }"
    shader = compile_shader(text)
    total = shader.tree[0].body.statements[0].value.right
    assert [text[token.start : token.end] for token in shader.tokens[slice(*total.span)]] == ["2.5", "+", "1.0"]
    assert total.left.position.line == 2
