"""What the front end refuses, what it only remarks on, and how it says so."""

import contextlib
import random

import pytest

from passwright_reference.glsl.diagnostics import GlslError, Position, Rule
from passwright_reference.glsl.frontend import compile_shader, limits
from passwright_reference.glsl.frontend.lexer import lex


def main(body, before=""):
    return f"{before}\nout float o; uniform float u; void main() {{ {body} }}"


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (main("float level;\no = lvel;"), 3, "'lvel' is not declared; did you mean 'level'"),
        (main("o = 1.0\n\no = 2.0;"), 2, "expected ';' before 'o'"),
        (main("o = vec2(1);"), 2, "must be float, not vec2"),
        (main("o = BAD;", "#define BAD (1.0 + true)"), 2, r"\+ can't take float and bool"),
        (main("o = mix(vec2(1), vec3(1), 0.5);"), 2, r"no mix\(vec2, vec3, float\); the nearest"),
        (main("o = fma(u, u, u);"), 2, "it takes GLSL 4.00 or #extension GL_ARB_gpu_shader5"),
        (main("u = 1.0;"), 2, "'u' is a uniform"),
        (main("vec2 v; v.xx = v;"), 2, "names a component twice"),
        (main("float a[2]; o = a[2];"), 2, r"index 2 is outside float\[2\]"),
        (main("float a[int(u)];"), 2, "must be a constant expression"),
        (main("float filter;"), 2, "reserved word"),
        (main("double d;"), 2, "isn't available on the CPU"),
        (main("o = 1.0 − u;"), 2, r"no character '\\u2212'"),
        (main("if (u > 0.0) {"), 2, "no closing '}'"),
        (main("f();", "void f(); void g() { f(); } void f() { g(); }"), 1, "no recursion"),
        (main("f();", "void f();"), 2, "never defined"),
        (main("", "float f() { }"), 1, "no return statement"),
        (main("", "/* open"), 1, r"no closing \*/"),
        (main("", "#if 1"), 1, "no #endif"),
        (main("", "#error too old"), 1, "#error too old"),
        ("#version 110\nfloat a = 1;", 2, "must be float, not int"),
        ("#version 100\nfloat a;", 2, "add 'precision highp float;'"),
        ("#version 300 es\nvoid main() { gl_FragColor; }", 2, "ES 3.00 doesn't have gl_FragColor"),
        ("", 1, "no function 'main'"),
    ],
)
def test_an_error_names_its_place_and_cause(source, line, message):
    origins = [Position("mine.glsl", 10 + number) for number in range(1, source.count("\n") + 2)]
    with pytest.raises(GlslError, match=message) as error:
        compile_shader(source, origins=origins if source else None).program()
    assert error.value.position == (("mine.glsl", 10 + line) if source else ("<glsl>", line))


@pytest.mark.parametrize(
    "source",
    [
        "#version 110\nvarying vec2 v; uniform sampler2D s; void main() { gl_FragColor = texture2D(s, v); }",
        "#version 120\nvoid main() { gl_FragData[0] = gl_TexCoord[1] * 2; }",
        "#version 100\n#extension GL_OES_standard_derivatives : enable\nvoid main() { dFdx(gl_FragCoord.x); }",
        "#version 300 es\nprecision mediump float; layout(location = 0) out vec4 c; void main() { c.x = 1.\\\n0; }",
        "#version 330\n#extension GL_ARB_gpu_shader5 : require\nvoid main() { precise int sample2 = bitCount(3); }",
        "\ufeff#version 330 core\r\n// größe \\\r\n// a drawing\r\nvoid main() { float sample, buffer; }",
    ],
)
def test_each_version_has_its_own_words(source):
    assert compile_shader(source).program().findings == ()


@pytest.mark.parametrize(
    "before",
    [
        "void f() {};",
        "#define A 1 + \\\n2",
        "// this hides the next line on Mesa \\\nfloat a;",
        "float noise2(vec2 p) { return 0.0; }",
        "float shared;",
        "const float K = (1.0, 2.0);",
        "float f() { return 1; }",
        "uniform sampler2D s; vec4 f() { return textureOffset(s, vec2(0), ivec2(20)); }",
    ],
)
def test_what_only_lenient_compilers_accept_is_a_finding(before):
    [finding] = compile_shader(main("", before)).program().findings
    assert (finding.rule, finding.line) == (Rule.SYNTAX, 1)


def chain(first, link, count):
    return "\n".join([first, *(link.format(n=n + 1, m=n) for n in range(count))])


EXCESSES = {
    "brackets": lambda n: main(f"o = {'(' * n}u{')' * n};"),
    "arguments": lambda n: main(f"o = {'abs(' * n}u{')' * n};"),
    "signs": lambda n: main(f"o = {'- ' * n}u;"),
    "swizzles": lambda n: main(f"o = vec2(u){'.yx' * n}.x;"),
    "choices": lambda n: main(f"o = {'u > 0.0 ? u : ' * n}u;"),
    "assignments": lambda n: main(f"{'o = ' * n}u;"),
    "indices": lambda n: main(f"int a[1]; o = float({'a[' * n}0{']' * n});"),
    "braces": lambda n: main("{" * n + "}" * n),
    "else-ifs": lambda n: main("if (u > o) o = u; else " * n + ";"),
    "loops": lambda n: main("while (u > o) " * n + "o++;"),
    "conditions": lambda n: main("", f"#if {'(' * n}1{')' * n}\n#endif"),
    "macro arguments": lambda n: main(f"o = {'F(' * n}u{')' * n};", "#define F(x) x"),
    "macros": lambda n: main(f"o = M{n};", chain("#define M0 u", "#define M{n} M{m}", n)),
    "calls": lambda n: main(f"f{n}();", chain("void f0() {}", "void f{n}() {{ f{m}(); }}", n)),
}


@pytest.mark.parametrize("make", EXCESSES.values(), ids=EXCESSES)
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(make):
    assert compile_shader(make(limits.NESTING - 6)).program().outputs
    with pytest.raises(GlslError, match="past the limit"):
        compile_shader(make(1_200)).program()


@pytest.mark.parametrize(
    "source",
    [
        main("o = M40;", chain("#define M0 u", "#define M{n} M{m} + M{m} + M{m} + M{m} + M{m} + M{m}", 40)),
        main("", "#define J(a) a##a\n#define D(a) J(a)\nfloat " + "D(" * 40 + "x" + ")" * 40 + ";"),
        main("f60();", chain("void f0() {}", "void f{n}() {{ f{m}(); f{m}(); }}", 60)),
        main("", chain("struct S0 { float a; };", "struct S{n} {{ S{m} a, b; }};", 60)),
        main("float a[2000000000];"),
    ],
    ids=["macros", "pasting", "calls", "structs", "array"],
)
def test_source_that_grows_without_end_is_refused(source):
    with pytest.raises(GlslError, match="past the limit"):
        compile_shader(source).program()


def test_a_long_sum_is_no_nesting():
    assert compile_shader(main(f"o = {' + '.join(['u'] * 3_000)};")).program().uniforms


SAMPLE = """#version 450
#define TWICE(a) (a + a)
struct S { float a[2]; ivec2 b; }; uniform Block { S s[2]; mat3 m; } block; uniform sampler2D t; out vec4 o;
const float K[] = { 1.0, sqrt(2.0) }; float g[];
void f(inout vec2 v, out int i) { i = int(v.x) % 3; v.yx = TWICE(v); }
#if defined(TWICE) && __VERSION__ > 1
void main() {
    vec2 v = gl_FragCoord.xy; int i; g[1] = K[1];
    for (int k = 0; k < K.length(); k++) { f(v, i); switch (i) { case 1: continue; default: break; } }
    o = i > 0 && v.x < 1e3 ? textureOffset(t, v, ivec2(1)) : vec4(block.m[i] * block.s[i].a[1], K[i] / g[1]);
}
#endif"""


def test_damaged_source_gives_only_errors_of_ours():
    compile_shader(SAMPLE).program()
    lines = [[token.text for token in line] for line in lex(SAMPLE).lines]
    words, generator = [word for line in lines for word in line] + ["void", "", "", ""], random.Random(1)
    for _ in range(400):
        damaged = [list(line) for line in lines]
        line = generator.choice(damaged)
        line[generator.randrange(len(line))] = generator.choice(words)
        with contextlib.suppress(GlslError):
            compile_shader("\n".join(map(" ".join, damaged)).replace("TWICE (", "TWICE(")).program()
