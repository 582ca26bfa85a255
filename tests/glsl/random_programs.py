"""Seeded random GLSL programs whose results are the same on every correct driver.

Floats that may steer a branch are quarters from -8 to 8, on which sums and products are exact; `tame` brings each
result back to that. Inexact built-ins only add to `drift`, which steers nothing. Divisors, shifts, indices and
arguments are kept inside their domains, and only whole statements have side effects, so their order is defined.
"""

import random
from typing import NamedTuple

KINDS = {"float": "vec", "int": "ivec", "uint": "uvec", "bool": "bvec"}
NUMERIC = {
    kind if size == 1 else f"{vector}{size}": (kind, size) for kind, vector in KINDS.items() for size in range(1, 5)
}
NAMES = {shape: name for name, shape in NUMERIC.items()}
MATRICES = {"mat2": (2, 2), "mat3": (3, 3), "mat2x3": (2, 3), "mat4x2": (4, 2)}  # columns and rows
ARRAYS = {"float[5]": ("float", 5), "ivec2[3]": ("ivec2", 3), "Item[2]": ("Item", 2), "bool[4]": ("bool", 4)}
ITEM = {"place": "vec3", "count": "int", "seen": "bool", "weights": "float[5]"}
TYPES = [*NUMERIC, *MATRICES, *ARRAYS, "Item", *KINDS, *KINDS]

PRODUCTS = {
    1: ["dot(<vec3>, <vec3>)", "determinant(<mat2>)"],
    2: ["<mat4x2> * <vec4>", "<vec3> * <mat2x3>"],
    3: ["cross(<vec3>, <vec3>)", "(<mat3> * <mat3>)[1]"],
    4: ["reflect(<vec4>, <vec4>)"],
}
#: Each is within 1e-3 of its true value on any driver, for a tame x and y.
INEXACT = [
    *("sin(x)", "cos(x)", "tan(x / 8.0)", "exp(x / 8.0)", "exp2(x / 4.0)", "log(x + 9.0)", "log2(x + 9.0)", "tanh(x)"),
    *("sqrt(abs(x))", "inversesqrt(x + 9.0)", "pow(abs(x) / 8.0 + 0.5, y / 4.0)", "atan(x)", "atan(x + 0.1, y)"),
    *("asin(x / 9.0)", "acos(x / 9.0)", "x / (y + 9.0)", "smoothstep(-3.0, 5.0, x)", "length(vec2(x, y))"),
    *(
        "normalize(vec3(x, y, 1.0)).x",
        "sinh(x / 8.0)",
        "cosh(y / 8.0)",
        "distance(vec2(x), vec2(y, 1.0))",
        "radians(x)",
    ),
]
DRIFT_ERROR = 1e-3  # so this bounds the error of their mean

HEAD = """struct Item { vec3 place; int count; bool seen; float weights[5]; };
uniform int turns = 3;
uniform vec4 knobs = vec4(0.5, -2.25, 7.0, 1.0);
uniform float table[5] = float[5](1.0, -0.75, 3.5, 0.0, -8.0);
const ivec2 STEPS[3] = ivec2[3](ivec2(1, -2), ivec2(70000, 3), ivec2(-5, 0));
uint digest = 1u;
vec2 drift = vec2(0.0);
void note(uint x) { digest = (digest ^ x) * 16777619u + (digest >> 13); }
""" + "".join(
    f"{name} tame({name} x) {{ return fract(floor(x * 4.0) * 0.015625 + 0.5) * 16.0 - 8.0; }}\n"
    for name, (kind, _) in NUMERIC.items()
    if kind == "float"
)


class Variable(NamedTuple):
    name: str
    type: str
    writable: bool = True


class Function(NamedTuple):
    name: str
    result: str
    parameters: list[tuple[str, str]]  # each one's qualifier and type
    pure: bool


def program(seed):
    """GLSL 3.30 with no #version, that defines `vec4 evaluate(ivec2 cell)`.

    Its x and y are the halves of an exact digest, z is the mean of the inexact results, and w is their count.
    """
    return Writer(seed).program()


def shader(seed):
    """A whole fragment shader, which writes `color`."""
    return (
        f"#version 330\n{program(seed)}\nout vec4 color;\nvoid main() {{ color = evaluate(ivec2(gl_FragCoord.xy)); }}"
    )


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        uniforms = {"turns": "int", "knobs": "vec4", "table": "float[5]", "STEPS": "ivec2[3]"}
        self.scope = [Variable(name, kind, False) for name, kind in uniforms.items()]
        self.functions, self.count = [], 0
        self.result, self.pure, self.loops = None, False, 0

    def program(self):
        functions = [self.function() for _ in range(self.random.randint(1, 3))]
        self.result, self.pure = None, False
        self.scope += [Variable("cell", "ivec2", False), Variable("place", "vec2"), Variable("mixed", "uint")] * 2
        start = "vec2 place = tame(vec2(cell) * 0.75); uint mixed = uint(cell.x * 31 + cell.y) * 2654435761u >> 7;"
        return "\n".join(
            [
                HEAD,
                *functions,
                f"void work(ivec2 cell) {{\n{start}\n{self.block(2, 7)}\n}}",
                "vec4 evaluate(ivec2 cell) {\nwork(cell);",
                "return vec4(digest & 65535u, digest >> 16, drift.x / max(drift.y, 1.0), drift.y);\n}",
            ]
        )

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def function(self):
        outer, self.result, self.pure = self.scope[:], self.pick(TYPES), self.random.random() < 0.5
        qualifiers = ["in"] if self.pure else ["in", "out", "inout"]
        parameters = [(self.pick(qualifiers), self.pick(TYPES), self.name()) for _ in range(self.random.randint(1, 3))]
        self.scope += [Variable(name, kind) for qualifier, kind, name in parameters if qualifier != "out"]
        start = [f"{name} = {self.value(kind, 1)};" for qualifier, kind, name in parameters if qualifier == "out"]
        self.scope += [Variable(name, kind) for qualifier, kind, name in parameters if qualifier == "out"]
        lines = [*start, self.block(2, 3), f"return {self.value(self.result, 2)};"]
        self.scope, name = outer, self.name()
        self.functions.append(Function(name, self.result, [each[:2] for each in parameters], self.pure))
        return f"{self.result} {name}({', '.join(map(' '.join, parameters))}) {{\n" + "\n".join(lines) + "\n}"

    def block(self, depth, length=2):
        """Statements, and then a note of each variable that they declared."""
        outer = len(self.scope)
        lines = [self.statement(depth) for _ in range(self.random.randint(length // 2 + 1, length + 1))]
        if not self.pure:
            lines += [f"note(uint({part}));" for each in self.scope[outer:] for part in scalars(each.name, each.type)]
        del self.scope[outer:]
        return "\n".join(lines)

    def statement(self, depth):
        simple = [self.declaration, self.declaration, self.assignment, self.assignment, self.jump]
        effects = [] if self.pure else [self.call, self.inexact, self.note]
        return self.pick(
            simple + effects + [self.branch, self.branch, self.loop, self.loop, self.switch] * (depth > 0)
        )(depth)

    def declaration(self, _):
        variable = Variable(self.name(), self.pick(TYPES))
        line = f"{variable.type} {variable.name} = {self.value(variable.type, 2)};"
        self.scope.append(variable)
        return line

    def assignment(self, depth):
        if not (writable := [each for each in self.scope if each.writable]):
            return self.declaration(depth)
        place, kind = self.pick(writable)[:2]
        while self.random.random() < 0.6 and (inner := self.part(place, kind)):
            place, kind = inner
        if NUMERIC.get(kind, "f")[0] in ("int", "uint"):
            return self.pick(
                [f"{place}++;", *(f"{place} {sign}= {self.value(kind, 2)};" for sign in ("", "+", "*", "^"))]
            )
        return f"{place} = {self.value(kind, 2)};"

    def jump(self, _):
        ways = [
            f"return {self.value(self.result, 1) if self.result else ''};",
            *["break;", "continue;"] * 2 * self.loops,
        ]
        return f"if ({self.value('bool', 1)} && {self.value('bool', 1)}) {self.pick(ways)}"

    def call(self, depth):
        if not (impure := [each for each in self.functions if not each.pure]):
            return self.note(depth)
        function, lines, arguments = self.pick(impure), [], []
        for _, kind in function.parameters:
            arguments.append(Variable(self.name(), kind))
            lines.append(f"{kind} {arguments[-1].name} = {self.value(kind, 1)};")
        result = Variable(self.name(), function.result)
        self.scope += [*arguments, result]
        return " ".join(
            [*lines, f"{result.type} {result.name} = {function.name}({', '.join(a.name for a in arguments)});"]
        )

    def inexact(self, _):
        x, y = self.value("float", 1), self.value("float", 1)
        return f"{{ float x = {x}, y = {y}; drift += vec2({self.pick(INEXACT)}, 1.0); }}"

    def note(self, _):
        return f"note({self.value('uint', 3)});"

    def branch(self, depth):
        otherwise = f" else {{\n{self.block(depth - 1)}\n}}" if self.random.random() < 0.5 else ""
        return f"if ({self.value('bool', 2)}) {{\n{self.block(depth - 1)}\n}}{otherwise}"

    def loop(self, depth):
        i, limit = self.name(), self.pick(["3", "turns", f"({self.value('int', 1)} & 3)"])
        self.scope.append(Variable(i, "int", False))
        self.loops += 1
        body = self.block(depth - 1)
        self.loops -= 1
        self.scope.pop()
        return self.pick(
            [
                f"for (int {i} = 0; {i} < {limit}; {i}++) {{\n{body}\n}}",
                f"{{ int {i} = 0; while ({i}++ < {limit}) {{\n{body}\n}} }}",
                f"{{ int {i} = 0; do {{\n{body}\n}} while (++{i} < {limit}); }}",
            ]
        )

    def switch(self, depth):
        labels = [f"case {n}" for n in self.random.sample(range(4), 2)] + ["default"]
        cases = [f"{label}: {{\n{self.block(depth - 1, 1)}\n}} {self.pick(['break;', ''])}" for label in labels]
        return f"switch ({self.value('int', 1)} & 3) {{\n" + "\n".join(cases) + "\n}"

    def part(self, whole, kind):
        """Something inside a value that can be assigned to, and its type. None for a scalar."""
        if kind == "Item":
            field = self.pick([*ITEM])
            return f"{whole}.{field}", ITEM[field]
        if kind in ARRAYS:
            return f"{whole}[{self.index(ARRAYS[kind][1])}]", ARRAYS[kind][0]
        if kind in MATRICES:
            return f"{whole}[{self.index(MATRICES[kind][0])}]", f"vec{MATRICES[kind][1]}"
        element, size = NUMERIC[kind]
        if size == 1:
            return None
        if self.random.random() < 0.3:
            return f"{whole}[{self.index(size)}]", element
        letters = self.random.sample("xyzw"[:size], self.random.randint(1, size))
        return f"{whole}.{''.join(letters)}", NAMES[element, len(letters)]

    def index(self, length):
        whole = self.pick([each.name for each in self.scope if each.type in ("int", "uint")])
        return self.pick([str(self.random.randrange(length)), f"uint({whole}) % {length}u"])

    def value(self, kind, depth):
        if depth <= 0 or self.random.random() < 0.15:
            return self.leaf(kind)
        functions = [each for each in self.functions if each.pure and each.result == kind]
        if functions and self.random.random() < 0.5:
            function = self.pick(functions)
            return f"{function.name}({', '.join(self.value(each, depth - 1) for _, each in function.parameters)})"
        form = self.pick([f"(<bool> ? <{kind}> : <{kind}>)", *forms(kind)])
        first, *rest = form.split("<")
        for piece in rest:
            inner, _, after = piece.partition(">")
            first += self.value(inner, depth - 1) + after
        return first.replace("≪", "<<").replace("≺", "<")

    def leaf(self, kind):
        for _ in range(12):
            found = self.pick(self.scope[-self.pick([4, 100]) :])[:2]
            while found and found[1] != kind:
                found = self.part(*found)
            if found:
                return found[0]
        if kind == "bool":
            return f"({self.leaf('uint')} % 3u == 0u)"
        if kind in KINDS:
            number = self.random.randint(-32, 31)
            return {"float": f"({number / 4})", "int": f"({number**5})", "uint": f"{abs(number) ** 6}u"}[kind]
        return f"{kind}({', '.join(map(self.leaf, components(kind)))})"


def components(kind):
    """The types that a constructor takes."""
    if kind == "Item":
        return [*ITEM.values()]
    if kind in MATRICES:
        return [f"vec{MATRICES[kind][1]}"] * MATRICES[kind][0]
    element, count = ARRAYS.get(kind) or NUMERIC[kind]
    return [element] * count


def scalars(whole, kind):
    """An integer expression for each scalar of a value."""
    if kind in KINDS:
        return [f"int({whole} * 4.0)" if kind == "float" else whole]
    steps = [f".{field}" for field in ITEM] if kind == "Item" else [f"[{i}]" for i in range(len(components(kind)))]
    return [each for step, part in zip(steps, components(kind), strict=True) for each in scalars(whole + step, part)]


def forms(kind):
    """Expressions of a type, with <TYPE> for each operand. GLSL's own < and << are written ≺ and ≪."""
    built = [f"{kind}({', '.join(f'<{part}>' for part in components(kind))})"]
    if kind not in NUMERIC:
        return built + [f"transpose(<{kind}>)"] * (kind in ("mat2", "mat3"))
    element, size = NUMERIC[kind]
    same, (real, signed, unsigned, truth) = f"<{kind}>", (NAMES[each, size] for each in KINDS)
    if element == "bool":
        if size > 1:
            tests = ("lessThan", "greaterThanEqual", "equal", "notEqual")
            return [*built, f"not({same})", *(f"{t}(<{of}>, <{of}>)" for t in tests for of in (real, signed, unsigned))]
        compared = [f"(<{of}> {sign} <{of}>)" for sign in ("≺", "≺=", ">") for of in ("float", "int", "uint")]
        equal = [f"(<{of}> != <{of}>)" for of in ("vec2", "Item", "bool[4]")]
        logic = [f"({same} {sign} {same})" for sign in ("&&", "||", "^^")]
        return [*compared, *equal, *logic, "!<bool>", "any(<bvec3>)", "all(<bvec2>)", "bool(<int> & 1)"]
    shared = [*built, f"min({same}, {same})", f"max({same}, <{element}>)", f"{kind}(<{truth}>)"]
    if element == "float":
        exact = [f"{same} {sign} {same}" for sign in "+-*"] + [f"-{same}", f"abs({same})", f"ceil({same})"]
        exact += [f"roundEven({same})", f"mix({same}, {same}, 0.25)", f"{kind}(<{signed}> & 63)"]
        exact += PRODUCTS[size]
        kept = [f"{name}({same})" for name in ("floor", "trunc", "fract", "sign")]
        kept += [f"step({same}, {same})", f"clamp({same}, -1.5, 2.0)", f"mix({same}, {same}, <{truth}>)"]
        return shared + kept + [f"tame({form})" for form in exact]
    u, other = "u" * (element == "uint"), signed if element == "uint" else unsigned
    shared += [f"({same} {sign} {same})" for sign in "+-*&|^"] + [f"(~{same})", f"{kind}(<{other}>)"]
    shared += [f"({same} {sign} (<{other}> & 31{'u' * (not u)}))" for sign in ("≪", ">>")]
    shared += [f"(({same} & 1048575{u}) {sign} (({same} & 255{u}) + 1{u}))" for sign in "/%"]
    return shared + ([f"({same} / 7u)", f"{kind}(abs(<{real}>))"] if u else [f"sign({same})", f"{kind}(<{real}>)"])
