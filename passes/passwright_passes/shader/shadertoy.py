"""What a shader written for Shadertoy expects to find."""

import functools
import itertools
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import passwright as pw

if TYPE_CHECKING:
    import moderngl

HERE = Path(__file__).parent


def is_shadertoy(source: "pw.Source") -> bool:
    """A file for several hosts may have both entry points, and an #if that leaves one out."""
    if "apply" not in source.names:
        return "mainImage" in source.mentions
    words = (token.text for line in source.lexed().lines for token in line)
    return "mainImage" in source.names and ("void", "mainImage") in itertools.pairwise(words)


@functools.lru_cache(64)
def adapted(source: "pw.Source") -> "pw.Source":
    """The shader between its inputs and an `apply` that calls it."""
    # WebGL starts an `out` parameter at zero, and many shaders add to it. Elsewhere it is undefined: a finding.
    tokens = [token for line in source.lexed().lines for token in line]
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    changes = {c: "pw_zeroed_out" for a, b, c in triples if (a.text, b.text, c.text) == ("mainImage", "(", "out")}
    # With no origins they count as generated, so what goes wrong in them is blamed on a line of the shader's.
    inputs, apply = (pw.Source(pw.Source.read(HERE / f"shadertoy_{part}.glsl").text) for part in ("inputs", "apply"))
    return inputs + source.edited(changes) + apply


def inputs(
    gpu: "pw.Gpu", frame: "moderngl.Texture", channels: Sequence[pw.Picture | str | None], used: Collection[str]
) -> dict[str, Any]:
    """The uniforms that depend on the pictures. Only the channels that the shader reads are converted."""
    sizes = [(0, 0, 1)] * len(channels)
    uniforms: dict[str, Any] = {"iResolution": (*gpu.size, 1), "iChannelResolution": sizes}
    for number, given in enumerate(channels):
        name = f"iChannel{number}"
        if given is None and number > 0:
            uniforms[name] = gpu.texture(None)
            continue
        picture = frame if given is None else gpu.texture(given)
        sizes[number] = picture.width, picture.height, 1
        if name in used:
            encoded = gpu.map(Path("to_srgb.glsl"), gpu.target(picture.size), picture=picture)
            uniforms[name] = encoded if given is None else gpu.sampled(encoded, repeat=True, mipmap=True)
    return uniforms


def cpu_inputs(frame: pw.Image, channels: Sequence[pw.Picture | str | None]) -> dict[str, Any]:
    """The same for the CPU."""
    textures = [
        None if given is None else pw.Sampled(frame.read(given), repeat=True, mipmap=True, srgb=True)
        for given in channels
    ]
    textures[0] = textures[0] or pw.Sampled(frame, srgb=True)
    sizes = [(*(texture.image.size if texture else (0, 0)), 1) for texture in textures]
    samplers = {f"iChannel{number}": texture for number, texture in enumerate(textures)}
    return {"iResolution": (*frame.size, 1), "iChannelResolution": sizes} | samplers
