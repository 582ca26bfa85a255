"""Text to tokens. Any text has them: the later stages say what is wrong with it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ..diagnostics import Position

UNNAMED = "<glsl>"

_NEWLINE = re.compile(r"\r\n?|\n")
_CONTINUATION = re.compile(r"\\(?:\r\n?|\n)")
_TOKEN = re.compile(
    r"""[ \t\f\v\ufeff]*(?:
        (?P<name>[A-Za-z_]\w*)
      | (?P<number>0[xX]\w*|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\w*)
      | (?P<newline>\r\n?|\n|\Z)
      | (?P<comment>//[^\r\n]*|/\*.*?\*/)
      | (?P<unclosed>/\*.*)
      | (?P<string>"[^"\r\n]*")
      | (?P<symbol><<=|>>=|\+\+|--|<<|>>|&&|\|\||\^\^|\#\#|[-+*/%<>=!&|^]=|.)
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)


class Token(NamedTuple):
    text: str
    kind: str  # "name", "number", "symbol", "string", or "unclosed" for a comment with no end
    position: Position
    start: int  # where it is spelt in the text; for a token from a macro, that is in the #define
    end: int
    macros: frozenset[str] = frozenset()  # that it came out of, and that can't expand it again


class Lexed(NamedTuple):
    lines: list[list[Token]]  # as the preprocessor sees them: joined where they are continued, and never empty
    continued: list[Position]  # the lines that end in a backslash


def lex(text: str, origins: Sequence[Position] | None = None) -> Lexed:
    """`origins` says where each line of `text` was written."""
    starts = [found.end() for found in _NEWLINE.finditer(text)]
    places = list(origins or (Position(UNNAMED, line + 1) for line in range(len(starts) + 1)))
    places += places[-1:] * (len(starts) + 1 - len(places))
    joints: list[int] = []  # where a continuation was taken out, in the text without them
    removed = [0]
    continued = []
    for found in _CONTINUATION.finditer(text):
        joints.append(found.start() - removed[-1])
        removed.append(removed[-1] + len(found[0]))
        continued.append(places[bisect_right(starts, found.start())])

    lines: list[list[Token]] = []
    line: list[Token] = []
    for found in _TOKEN.finditer(_CONTINUATION.sub("", text)):
        kind = str(found.lastgroup)
        if kind == "newline":
            if line:
                lines.append(line)
                line = []
        elif kind != "comment":
            start, end = found.span(kind)
            if joints:
                start, end = start + removed[bisect_right(joints, start)], end + removed[bisect_right(joints, end - 1)]
            line.append(Token(found[kind], kind, places[bisect_right(starts, start)], start, end))
    return Lexed(lines, continued)


def directive(line: Sequence[Token]) -> str | None:
    """The name of the directive on a line, such as "define", or None for a line of code."""
    if line[0].text != "#":
        return None
    return line[1].text if len(line) > 1 else ""
