"""Passes made from a little GLSL."""

from pydantic import create_model

import passwright as pw
from flat_scenes import render, sheet


def surface(glsl, **fields):
    kind = create_model("Custom", __base__=pw.SurfacePass, **fields)
    kind.name, kind.glsl = "custom", glsl
    return kind


def image_pass(body, before="", **fields):
    kind = create_model("Custom", __base__=pw.ImagePass, **fields)
    kind.name, kind.glsl = "custom", f"{before}\nvec4 apply(sampler2D image, vec2 uv) {{ {body} }}"
    return kind


def shaded(gl, *surfaces):
    return render(gl, [*surfaces, "opaque"], [sheet("white")]).pixels[0, 0, :3].tolist()
