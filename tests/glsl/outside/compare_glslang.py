"""Does the front end agree with glslang on what is valid?

    python tests/glsl/outside/compare_glslang.py PIGLIT [GL_TRANSITIONS]

PIGLIT holds piglit's tests/ and generated_tests/. `glslangValidator` must be on the path. A shader counts as valid here
if it compiles with no finding. Where glslang and piglit's own expectation differ, the front end should side with one
that follows the specification, so those are listed apart.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from passwright_reference.glsl.diagnostics import GlslError
from passwright_reference.glsl.frontend import compile_shader
from passwright_reference.glsl.frontend.dialect import EXTENSIONS

VERSIONS = ("1.10", "1.20", "1.30", "1.40", "1.50", "3.30", "1.00", "3.00")
TRANSITION = """#version 330
uniform float progress, ratio;
uniform sampler2D from, to;
vec4 getFromColor(vec2 uv) { return texture(from, uv); }
vec4 getToColor(vec2 uv) { return texture(to, uv); }
%s
out vec4 result;
void main() { result = transition(gl_FragCoord.xy); }
"""


class Case(NamedTuple):
    name: str
    text: str
    stage: str
    expected: bool
    linked: bool = False


def piglit_cases(root):
    for path in sorted([*root.rglob("*.vert"), *root.rglob("*.frag")]):
        text = path.read_bytes().decode("utf-8", "replace")
        config = dict(re.findall(r"(expect_result|glsl_version|require_extensions|check_link):[ \t]*([^\r\n]*)", text))
        needed = set(config.get("require_extensions", "").split())
        if config.get("glsl_version", "")[:4] in VERSIONS and needed <= EXTENSIONS:
            stage = "vertex" if path.suffix == ".vert" else "fragment"
            linked = config.get("check_link", "").startswith("true")
            yield Case(str(path.relative_to(root)), text, stage, config["expect_result"].startswith("pass"), linked)


def transition_cases(root):
    for path in sorted(root.rglob("*.glsl")):
        yield Case(path.name, TRANSITION % path.read_text("utf-8"), "fragment", expected=True)


def glslang(cases):
    """Its first error for each case, or nothing. One process takes many files, and is split if it crashes."""
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{number}.{case.stage[:4]}" for number, case in enumerate(cases)]
        for name, case in zip(names, cases, strict=True):
            Path(folder, name).write_bytes(case.text.encode())
        run = subprocess.run(["glslangValidator", "-d", *names], cwd=folder, capture_output=True, check=False)
    if len(cases) == 1:
        return ["".join(re.findall(r"ERROR: .*", run.stdout.decode("latin1"))[:1]) or "crashed" * (run.returncode < 0)]
    if run.returncode not in (0, 2):
        return glslang(cases[: len(cases) // 2]) + glslang(cases[len(cases) // 2 :])
    _, *pieces = re.split(r"^(\d+\.(?:vert|frag))$", run.stdout.decode("latin1"), flags=re.MULTILINE)
    logs = dict(zip(pieces[::2], pieces[1::2], strict=True))
    return ["".join(re.findall(r"ERROR: .*", logs[name])[:1]) for name in names]


def ours(case):
    try:
        shader = compile_shader(case.text, stage=case.stage, version=110)
        if case.linked and not case.expected:
            shader.program()
    except GlslError as error:
        return str(error)
    return "".join(f"finding: {finding.problem}" for finding in shader.findings[:1])


def main(piglit, transitions=None):
    cases = [*piglit_cases(Path(piglit)), *(transition_cases(Path(transitions)) if transitions else ())]
    counts = Counter()
    for case, theirs in zip(cases, glslang(cases), strict=True):
        mine = ours(case)
        verdict = "agrees with glslang"
        if bool(mine) != bool(theirs):
            verdict = "agrees only with the suite" if case.expected != bool(mine) else "AGREES WITH NEITHER"
            print(f"{verdict}: {case.name}\n    ours: {mine or 'valid'}\n    glslang: {theirs or 'valid'}")
        counts[verdict] += 1
    for verdict, count in counts.most_common():
        print(f"{count} of {len(cases)} ({count / len(cases):.1%}): {verdict}")


if __name__ == "__main__":
    main(*sys.argv[1:])
