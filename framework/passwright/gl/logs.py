"""A compiler's log, retold with the author's files and lines."""

import linecache
import re
from pathlib import Path

from ..technique.source import Source
from .assembly import PREFIXES

MAX_ERRORS = 5  # later ones mostly follow from the first
_FORMATS = [
    re.compile(pattern)
    for pattern in (
        r"\d+:(\d+)\(\d+\): (?:preprocessor )?error: (.*)",  # Mesa
        r"\d+\((\d+)\) ?: (?:fatal )?error \w+: (.*)",  # NVIDIA
        r"ERROR: \d+:(\d+): (.*)",  # AMD, Apple and Intel
    )
]
_OURS = ("<generated>", str(Path(__file__).with_name("shaders")))


def explain(log: str, shader: Source) -> str:
    """Each error as `file:line: message`, above the line as it was written."""
    lines = shader.text.split("\n")
    errors = [found for line in log.splitlines() for form in _FORMATS if (found := form.match(line.strip()))]
    told = [_place(min(max(int(found[1]), 1), len(lines)) - 1, found[2], shader, lines) for found in errors]
    # With no line to name, as from a linker, the driver's words follow moderngl's heading.
    text = "\n".join(list(dict.fromkeys(told))[:MAX_ERRORS]) or log.split("===\n")[-1].strip()
    return "".join(letter for letter in PREFIXES.sub("", text) if letter.isprintable() or letter == "\n")


def _place(index: int, message: str, shader: Source, lines: list[str]) -> str:
    if shader.origin(index).file.startswith(_OURS):
        # An unclosed brace, or an apply() that is missing, shows only in our code after the author's.
        before = (i for i in range(index, -1, -1) if lines[i].strip() and not shader.origin(i).file.startswith(_OURS))
        if (last := next(before, None)) is not None:
            index, message = last, f"{message} (after this line; check the braces, and the signature of apply)"
    file, number = shader.origin(index)
    linecache.checkcache(file)
    written, code = linecache.getline(file, number).strip(), lines[index].strip()
    shown = written if PREFIXES.sub("", code) in written else code
    return f"{file}:{number}: {message}\n    {shown}"
