"""A whole fragment shader, with `void main()`, as an image pass."""

import functools

import passwright as pw

_APPLY = """
// Such a shader draws to a screen, so its colour is clipped, opaque sRGB.
vec4 apply(sampler2D pw_frame, vec2 pw_place) {{
    pw_main();
    return vec4(pw_srgb_to_linear(clamp(vec3({output}), 0.0, 1.0)), 1.0);
}}
"""
_PRECISIONS = ("highp", "mediump", "lowp")
_OLD_OUTPUT = "pw_frag_color"


def is_standalone(source: "pw.Source") -> bool:
    return "main" in source.names and not source.names & {"apply", "mainImage"}


@functools.lru_cache(64)
def adapted(source: "pw.Source") -> "pw.Source":
    """Its `main` becomes a function that `apply` calls, and its output a plain variable."""
    lines = [line for line in source.lexed().lines if line[0].text != "#" or "define" in (t.text for t in line)]
    tokens = [token for line in lines for token in line]
    renamed = {"main": "pw_main", "gl_FragColor": _OLD_OUTPUT}
    changes = {token: renamed[token.text] for token in tokens if token.text in renamed}
    output, depth, start = None, 0, 0
    for index, token in enumerate(tokens):
        depth += (token.text in ("(", "{")) - (token.text in (")", "}"))
        if not depth and token.text in ("in", "varying", "attribute"):
            problem = "nothing sets this input; work it out from gl_FragCoord.xy / pw_size"
            raise pw.PasswrightError(f"{token.position}: {problem}")
        if token.text == "layout":
            start = index
        elif not depth and token.text == "out":
            after = [each.text for each in tokens[index + 1 : index + 5] if each.text not in _PRECISIONS]
            if output or after[:1] not in (["vec3"], ["vec4"]) or after[2:3] != [";"]:
                raise pw.PasswrightError(f"{token.position}: a shader has one output, a vec3 or a vec4")
            output = after[1]
            changes |= dict.fromkeys(tokens[start if tokens[index - 1].text == ")" else index : index + 1], "")
    head = pw.Source("" if output else f"vec4 {_OLD_OUTPUT};")
    return head + source.edited(changes) + pw.Source(_APPLY.format(output=output or _OLD_OUTPUT))
