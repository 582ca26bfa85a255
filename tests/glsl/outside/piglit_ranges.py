"""python -m glsl.outside.piglit_ranges GENERATED_TESTS [EVERY], from tests/: piglit's tests against their ranges.

A test paints green if its result is right. So the result itself is drawn too, to see that the driver's is in range.
"""

import re
import sys
from collections import Counter

import numpy as np

from glsl.outside.piglit import read_all
from glsl.plain_gl import Canvas, open_context, outside
from passwright_reference.glsl import native
from passwright_reference.glsl.frontend import compile_shader
from passwright_reference.glsl.intervals import evaluate

COLUMNS = 4


def showing_result(fragment):
    """The shader, changed to draw one column of its result at each x, or None if it names no result."""
    if not (declared := re.search(r"(\w+) result =", fragment)):
        return None
    kind, sizes = declared[1], [int(digit) for digit in re.findall(r"\d", declared[1])] or [1]
    columns = [f"result[{column}]" for column in range(sizes[0])] if "mat" in kind else ["result"]
    lines = (
        f"if (gl_FragCoord.x > {x}.0) gl_FragColor = vec4({each}{', 0.0' * (4 - sizes[-1])});"
        for x, each in enumerate(columns)
    )
    return re.sub(r"gl_FragColor =[^;]*;", " ".join(lines), fragment)


def problems(context, test):
    vertex = re.sub(r"(gl_ModelViewProjectionMatrix \* )?gl_Vertex", "corner", test.vertex)
    vertex = vertex.replace("\n", "\nattribute vec4 corner;\n", 1)
    before = compile_shader(vertex, stage="vertex").program()
    for fragment in filter(None, (test.fragment, showing_result(test.fragment))):
        program = compile_shader(fragment).program()
        canvas = Canvas(context, fragment, vertex)
        declared = before.uniforms | program.uniforms
        for draw in test.draws:
            sizes = {name: len(declared[name].type.scalars) for name in draw.uniforms.keys() & declared}
            uniforms = {name: (draw.uniforms[name] + [0] * size)[:size] for name, size in sizes.items()}
            varyings = evaluate(before, {"corner": np.ones((COLUMNS, 4))}, uniforms).low
            inputs = varyings | {"gl_FragCoord": np.arange(COLUMNS)[:, None] + np.full(4, 0.5)}
            result = evaluate(program, inputs, uniforms)
            low, high = result.low["gl_FragColor"], result.high["gl_FragColor"]
            pixels = canvas.draw((COLUMNS, 1), declared, uniforms)[0]
            if outside(pixels, low, high).any():
                yield "driver outside", f"{draw.uniforms}: {pixels[0]} not in {low[0]}..{high[0]}"
            for finding in result.findings:
                yield "finding", f"{finding.problem} {finding.values}"
            if fragment is test.fragment:
                expected, count = np.float32(draw.color), len(draw.color)
                used = {name: inputs[name] for name in program.inputs}
                if (native.run(program, used, uniforms, ())["gl_FragColor"][0, :count] != expected).any():
                    yield "native wrong", draw.uniforms
                if outside(expected, low[0, :count], high[0, :count]):
                    yield "ranges wrong", draw.uniforms
                elif (low != high).any():
                    yield "ranges allow a wrong value too", draw.uniforms


def main(folder, every=1):
    context = open_context()
    tests, counts = read_all(folder)[:: int(every)], Counter()
    for test in tests:
        for kind, example in dict(problems(context, test)).items():
            counts[kind] += 1
            print(f"{test.name}: {kind}: {example}", flush=True)
    print(f"{len(tests)} tests on {context.info['GL_RENDERER']}: {dict(counts)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
