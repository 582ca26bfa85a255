"""A whole fragment shader, with `void main()`, as an image pass."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import passwright as pw

_APPLY = """
// Such a shader draws to a screen, so its colour is clipped, opaque sRGB.
vec4 apply(sampler2D pw_frame, vec2 pw_place) {{
    pw_00_main();
    return vec4(pw_srgb_to_linear(clamp(vec3({output}), 0.0, 1.0)), 1.0);
}}
"""
_PREFIX = "pw_00_"  # messages leave it out, so they have the author's names
_PLACE = "vec4(pw_uv, 0.0, 1.0)"
_OLD_OUTPUTS = {"gl_FragColor": "", "gl_FragData": "[0]"}
_OLD_VARIABLES = {"gl_FragColor": "", "gl_FragData": "[1]", "gl_TexCoord": f"[1] = vec4[1]({_PLACE})"}
_QUALIFIERS = {"layout", "highp", "mediump", "lowp", "invariant", "centroid", "flat", "smooth", "noperspective"}
_STORAGE = {"in", "varying", "out", "uniform"}
CHANNELS = tuple(f"iChannel{number}" for number in range(4))


class Adapted(NamedTuple):
    source: "pw.Source"
    samplers: dict[str, str]  # the channel that each of its own samplers stands for


def is_standalone(source: "pw.Source") -> bool:
    return "main" in source.names and not source.names & {"apply", "mainImage"}


@functools.lru_cache(64)
def adapted(source: "pw.Source") -> Adapted:
    """Its `main` becomes a function that `apply` calls, and its inputs and its output plain variables."""
    lines = source.lexed().lines
    tokens = [token for line in lines for token in line]
    changes = {token: _PREFIX + token.text for token in tokens if token.text in ("main", *_OLD_VARIABLES)}
    output: str | None = None
    samplers: list[str] = []
    for statement in _declarations([token for line in lines if line[0].text != "#" for token in line]):
        qualifiers = _qualifiers(statement)
        words, rest = {token.text for token in qualifiers}, statement[len(qualifiers) :]
        kind, names = rest[0].text, rest[1::2]
        is_plain = all(token.text in ",;" for token in rest[2::2])
        if words & {"in", "varying"} and not names[0].text.startswith("gl_"):
            changes |= dict.fromkeys(qualifiers, "")
            if is_plain and kind in ("float", "vec2", "vec3", "vec4"):
                changes |= {name: f"{name.text} = {kind}({_PLACE})" for name in names}
            elif sum(token.text in {name.text for name in names if name.kind == "name"} for token in tokens) > 1:
                problem = "nothing sets this input; a float or a vec2, vec3 or vec4 would get (u, v, 0, 1)"
                raise pw.PasswrightError(f"{rest[0].position}: {problem}")
        elif "out" in words:
            if output not in (None, names[0].text) or kind not in ("vec3", "vec4") or len(rest) != 3:
                raise pw.PasswrightError(f"{rest[0].position}: a shader has one output, a vec3 or a vec4")
            output = names[0].text
            changes |= dict.fromkeys(qualifiers, "")
        elif "invariant" in words and len(rest) == 2:
            changes |= dict.fromkeys(statement, "")
        elif "uniform" in words and kind == "sampler2D" and is_plain:
            own = [name for name in names if not re.fullmatch("channel[0-3]", name.text)]
            if len(samplers) + len(own) > len(CHANNELS):
                raise pw.PasswrightError(f"{rest[0].position}: a shader has at most {len(CHANNELS)} samplers")
            samplers += [name.text for name in own]
            changes |= dict.fromkeys(statement, "")
    # What GLSL declares for a shader counts as declared at its `main`.
    heading = next((token.position for token in tokens if token.text == "main"), source.origin(0))
    old = " ".join(f"vec4 {_PREFIX}{name}{rest};" for name, rest in _OLD_VARIABLES.items())
    written = next((name for name in _OLD_OUTPUTS if name in source.names), "gl_FragColor")
    apply = _APPLY.format(output=output or _PREFIX + written + _OLD_OUTPUTS[written])
    head = pw.Source("".join(f"uniform sampler2D {name};" for name in dict.fromkeys(samplers)))
    free = (channel for channel in CHANNELS if channel not in samplers)
    channels = {name: name if name in CHANNELS else next(free) for name in dict.fromkeys(samplers)}
    return Adapted(head + pw.Source(old, (heading,)) + source.edited(changes) + pw.Source(apply), channels)


def _declarations(tokens: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """The tokens of each statement outside functions that has more than qualifiers, with its semicolon."""
    depth = start = 0
    for index, token in enumerate(tokens):
        depth += (token.text in ("(", "{")) - (token.text in (")", "}"))
        if not depth and token.text in (";", "}"):
            statement, start = tokens[start : index + 1], index + 1
            if token.text == ";" and len(statement) > len(_qualifiers(statement)) + 1:
                yield statement


def _qualifiers(statement: Sequence[Any]) -> Sequence[Any]:
    depth = 0
    for index, token in enumerate(statement):
        depth += token.text == "("
        if not depth and token.text not in _QUALIFIERS | _STORAGE:
            return statement[:index]
        depth -= token.text == ")"
    return statement
