"""Just enough of GLSL's grammar to tell which names a source declares, and to rename them safely."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_COMMENT = re.compile(r'(#[ \t]*include[ \t]*"[^"\n]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TOKEN = re.compile(r"#[ \t]*\w*|[A-Za-z_]\w*|\.?\d[\w.]*|\S", re.ASCII)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)

TYPES = re.compile(
    r"void|bool|int|uint|float|double|[biud]?vec[234]|d?mat[234](x[234])?|[iu]?(sampler|image)([123]D|Cube|Buffer)\w*"
)
KEYWORDS = frozenset(
    {"break", "case", "const", "continue", "default", "discard", "do", "else", "false", "for", "highp", "if", "in"}
    | {"inout", "layout", "lowp", "mediump", "out", "precision", "return", "struct", "switch", "true", "uniform"}
    | {"while", "defined"}
)


class Declarations(NamedTuple):
    """The names that a source declares outside any function."""

    variables: frozenset[str]
    callables: frozenset[str]  # functions and structs
    macros: frozenset[str]


def without_comments(text: str) -> str:
    """`text` with a space for each comment, and every line where it was."""
    return _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def is_keyword(name: str) -> bool:
    return name in KEYWORDS or TYPES.fullmatch(name) is not None


def declarations(code: str) -> Declarations:
    variables, callables = set(), set()
    depth, initialising = 0, False
    for before, token, after in _neighbours(_TOKEN.findall(_DIRECTIVE.sub("", code))):
        depth += (token in "([{") - (token in ")]}")
        if depth:
            continue
        if token in "=,;":
            initialising = token == "="
        elif token.isidentifier() and not initialising and not is_keyword(token):
            if before == "struct" or after == "(":
                callables.add(token)
            elif after in ";,=[" and token != "Fragment":
                variables.add(token)
    macros = re.findall(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", code, re.MULTILINE)
    return Declarations(frozenset(variables - callables), frozenset(callables), frozenset(macros))


def renamed(code: str, variables: Mapping[str, str], callables: Mapping[str, str]) -> str:
    """`code`, which has no comments, with new names. Members and layout qualifiers keep theirs.

    A variable's name before a parenthesis is someone else's function, so `step` doesn't hide `step()`.
    """
    found = list(_TOKEN.finditer(code))
    pieces: list[str] = []
    copied = 0
    in_struct = in_layout = in_brackets = False
    for match, (before, token, after) in zip(found, _neighbours([match[0] for match in found]), strict=True):
        in_struct = token == "struct" or (in_struct and token != "}")
        in_layout = token == "layout" or (in_layout and token != ")")
        in_brackets = token == "[" or (in_brackets and token != "]")
        is_member = before == "." or (in_struct and not in_brackets and after in ";,[")
        if is_member or (in_layout and before != "="):
            continue
        is_call = after == "(" and not before.endswith("define")
        if name := callables.get(token) if is_call else variables.get(token) or callables.get(token):
            pieces += code[copied : match.start()], name
            copied = match.end()
    return "".join([*pieces, code[copied:]])


def _neighbours(tokens: list[str]) -> Iterator[tuple[str, str, str]]:
    return zip([";", *tokens], tokens, [*tokens[1:], ";"], strict=False)
