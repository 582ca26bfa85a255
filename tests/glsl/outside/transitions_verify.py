"""Runs `passwright verify` on every effect of the npm package gl-transitions, each as a shader file.

    python tests/glsl/outside/transitions_verify.py PACKAGE_FOLDER [--only NAME] [OPTIONS OF VERIFY]

It prints every finding at the effect's own line. It fails on a false alarm: a pixel out of range, or an effect that
can't be run.
"""

import argparse
import collections
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from transitions import read_all

# A function can't keep `apply`'s sampler, so `channel0` is set to the generated picture as well.
SOURCES = """float progress = min(pw_time / 3.0, 1.0), ratio = pw_size.x / pw_size.y;
vec4 getFromColor(vec2 uv) { return texture(channel0, uv); }
vec4 getToColor(vec2 uv) { return texture(channel0, uv.yx).gbra; }
#define texture2D texture
"""
APPLY = """
vec4 apply(sampler2D image, vec2 uv) { return transition(uv); }
"""


def write_shader(transition, folder):
    """The effect, with every line where it was and its uniforms at their defaults, and a file that includes it."""

    def constant(match):
        kind, names = match[1], [name.strip() for name in match[2].split(",")]
        if kind == "sampler2D":
            return f"#define {names[0]} channel0 //"
        values = ((name, ", ".join(map(repr, transition.defaults.get(name, [0])))) for name in names)
        return " ".join(f"const {kind} {name} = {kind}({value});" for name, value in values)

    body = re.sub(r"^[ \t]*uniform\s+(\w+)\s+([^;/]+)(?:/\*.*?\*/\s*)?;", constant, transition.glsl, flags=re.MULTILINE)
    (folder / f"{transition.name}.inc").write_text(body)
    (folder / f"{transition.name}.glsl").write_text(f'{SOURCES}#include "{transition.name}.inc"{APPLY}')


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package")
    parser.add_argument("--only", action="append", metavar="NAME")
    given, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        shaders, report = Path(name, "shaders"), Path(name, "report")
        shaders.mkdir()
        for transition in read_all(given.package):
            if not given.only or transition.name in given.only:
                write_shader(transition, shaders)
        command = [sys.executable, "-m", "passwright", "verify", shaders, "-n", "20", "--report", report]
        command += ["--set", "shader.channel0=input", *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        results = json.loads((report / "report.json").read_text())["results"]
    alarms = 0
    for result in results:
        alarms += result["status"] == "unverified" or any(each["kind"] != "finding" for each in result["failures"])
        for line in [each["problem"] for each in result["failures"]] or [result["reason"]] * (not result["ok"]):
            print(f"{result['name']}: {result['status']}: {line.replace(f'{shaders}/', '')}")
    print(dict(collections.Counter(result["status"] for result in results)), f"false alarms: {alarms}")
    return alarms > 0


if __name__ == "__main__":
    sys.exit(main())
