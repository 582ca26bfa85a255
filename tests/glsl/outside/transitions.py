"""Reads the effects of the npm package gl-transitions, from its folder, as fragment shaders or as image passes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BEFORE = """#version 330
uniform sampler2D from_image, to_image;
uniform float progress, ratio;
uniform vec2 frame_size;
out vec4 frame_color;
vec4 getFromColor(vec2 uv) { return texture(from_image, uv); }
vec4 getToColor(vec2 uv) { return texture(to_image, uv); }
#define texture2D texture
"""
AFTER = "\nvoid main() { frame_color = transition(gl_FragCoord.xy / frame_size); }\n"


@dataclass(frozen=True)
class Transition:
    name: str
    glsl: str
    defaults: dict[str, list[float]]  # flat scalars
    samplers: tuple[str, ...]  # from_image, to_image and any of its own

    @property
    def fragment(self):
        """A whole shader, which writes `frame_color`."""
        return BEFORE + self.glsl + AFTER

    @property
    def origins(self):
        """The file and line of each line of `fragment`."""
        own = [(f"{self.name}.glsl", line + 1) for line in range(self.glsl.count("\n") + 1)]
        return [("wrapper", 1)] * BEFORE.count("\n") + own + [("wrapper", 1)] * 2

    def uniforms(self, progress, size):
        """Flat scalars. Each sampler's is its index in `samplers`."""
        units = {name: [index] for index, name in enumerate(self.samplers)}
        return self.defaults | units | {"progress": [progress], "ratio": [size[0] / size[1]], "frame_size": list(size)}

    def image_pass(self):
        """A pass class with the parameters `progress`, `from_image` and `to_image`; others keep their defaults."""
        import passwright as pw

        def constant(match):
            kind, names = match[1], [name.strip() for name in match[2].split(",")]
            if kind == "sampler2D":
                return f"#define {names[0]} to_image\n"
            values = ((name, ", ".join(map(repr, self.defaults.get(name, [0])))) for name in names)
            return " ".join(f"const {kind} {name} = {kind}({value});" for name, value in values)

        body = re.sub(r"^\s*uniform\s+(\w+)\s+([^;/]+)(?:/\*.*?\*/\s*)?;", constant, self.glsl, flags=re.MULTILINE)
        source = (
            "#define texture2D texture\nfloat ratio;\n"
            "vec4 getFromColor(vec2 uv) { return texture(from_image, uv); }\n"
            f"vec4 getToColor(vec2 uv) {{ return texture(to_image, uv); }}\n{body}\n"
            "vec4 apply(sampler2D image, vec2 uv) { ratio = pw_size.x / pw_size.y; return transition(uv); }\n"
        )

        class Wrapped(pw.ImagePass):
            name = "transition"
            glsl = source
            progress: float = 0.5
            from_image: pw.ImageSource
            to_image: pw.ImageSource

        return Wrapped


def read_all(folder):
    transitions = []
    for entry in json.loads((Path(folder) / "gl-transitions.json").read_text()):
        given = {name: value for name, value in entry["defaultParams"].items() if value is not None}
        defaults = {name: np.ravel(value).astype(float).tolist() for name, value in given.items()}
        own = re.findall(r"uniform\s+sampler2D\s+(\w+)", entry["glsl"])
        transitions.append(Transition(entry["name"], entry["glsl"], defaults, ("from_image", "to_image", *own)))
    return transitions


def smooth_picture(size, seed):
    """Opaque waves of colour: float32, (height, width, 4)."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[: size[1], : size[0]] / max(size)
    across, down, phase = random.uniform(-6, 6, (3, 4))
    picture = 0.5 + 0.45 * np.sin(x[..., None] * across + y[..., None] * down + phase)
    picture[..., 3] = 1
    return picture.astype(np.float32)
