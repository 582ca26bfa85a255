"""Refusing GLSL that names a field whose type has no form in GLSL."""

from ...core.errors import CompileError
from ..base import Pass
from ..draw import DrawPass
from ..image import ImagePass
from ..source import Source


def has_own_render_gl(kind: type[Pass]) -> bool:
    return getattr(kind, "render_gl", None) not in (None, DrawPass.render_gl, ImagePass.render_gl)


def refuse_unseen(kind: type[Pass], source: Source) -> None:
    """As a uniform it would be zero. A `render_gl` of the pass's own may give it a value, or define it."""
    if has_own_render_gl(kind):
        return
    unseen = {name for name, shape in kind.parameters().items() if shape.kind == "other"} & source.mentions
    tokens = [token for line in source.lexed().lines for token in line] if unseen else []
    for name in sorted(unseen):
        words = ["", *(token.text for token in tokens), ""]
        uses = [at for at in range(len(tokens)) if words[at + 1] == name and words[at] != "." and words[at + 2] != "("]
        as_uniform = [at for at in uses if "uniform" in words[max(at - 2, 0) : at]]
        declared = any(words[at] in (",", "]") or (words[at].isidentifier() and words[at] != "return") for at in uses)
        for at in as_uniform or ([] if declared else uses):
            seen = "numbers, vectors, square matrices, colours, choices, pictures and bounded lists"
            problem = f"the GLSL names the field {name!r}, but can't see a value of its type; it sees {seen}"
            raise CompileError(f"{tokens[at].position}: {problem}")
