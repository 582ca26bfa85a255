"""Reads piglit's generated tests of built-in functions and of indexing, from its `generated_tests` folder."""

import re
from dataclasses import dataclass
from pathlib import Path

PATTERNS = [f"spec/glsl-1.[123]0/execution/{name}/fs-*" for name in ("built-in-functions", "variable-indexing")]
NUMBER = r"-?[\d.]+"


@dataclass(frozen=True)
class Draw:
    uniforms: dict[str, list[float]]  # flat scalars, by the name of the whole variable
    color: tuple[float, ...]  # that it must give: RGB or RGBA


@dataclass(frozen=True)
class ShaderTest:
    name: str
    version: int
    vertex: str  # this and the next start with their #version. Varyings are the same at every vertex.
    fragment: str
    draws: list[Draw]


def read_all(folder):
    return [read(path) for pattern in PATTERNS for path in sorted(Path(folder).glob(pattern))]


def read(path):
    parts = re.split(r"^\[(.+)\]$", path.read_text(), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    version = int(re.search(r"GLSL >= (\S+)", sections["require"])[1].replace(".", ""))
    uniforms, states, colors = {}, [], []
    for line in sections["test"].splitlines():
        match line.split():
            case ["uniform", _, name, *values]:
                uniforms[name] = [float(value) for value in values]
            case ["draw", *_]:
                states.append(dict(uniforms))
            case ["probe", "rgb", _, _, *values]:
                colors.append(tuple(map(float, values)))
            case ["probe", "rect", *_]:
                colors.append(tuple(map(float, re.findall(NUMBER, line)[4:])))
    draws = [Draw(_whole(state), color) for state, color in zip(states, colors, strict=True)]
    vertex, fragment = (f"#version {version}{sections[f'{stage} shader']}" for stage in ("vertex", "fragment"))
    return ShaderTest(f"{version}/{path.stem}", version, vertex, fragment, draws)


def _whole(uniforms):
    """Joins the elements `m[0]`, `m[1]`... of an array."""
    whole = {}
    for name in sorted(uniforms):
        whole.setdefault(name.partition("[")[0], []).extend(uniforms[name])
    return whole
