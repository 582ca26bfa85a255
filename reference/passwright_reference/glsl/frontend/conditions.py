"""The integer expressions of #if and #line."""

import operator
from collections.abc import Callable, Container, Sequence

from ..diagnostics import GlslError, Position
from . import limits
from .lexer import PRECEDENCE, Token, integer

_UNARY: dict[str, Callable[[int], int]] = {"+": int, "-": operator.neg, "~": operator.invert, "!": operator.not_}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "||": lambda a, b: bool(a or b),
    "&&": lambda a, b: bool(a and b),
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: int(a / b) if b else 0,
    "%": lambda a, b: a - b * int(a / b) if b else 0,
}


class Condition:
    """Reads expressions from tokens whose macros are expanded. A name that is left counts as 0."""

    def __init__(self, tokens: Sequence[Token], macros: Container[str], position: Position) -> None:
        self.rest = list(reversed(tokens))
        self.undefined: list[str] = []  # names that were used as numbers
        self.absent: list[str] = []  # names for which `defined` was false
        self._macros, self._position = macros, position

    def value(self, weakest: int = 0, needed: bool = True, depth: int = 0) -> int:
        """`needed` is false on the side of && or || that doesn't count."""
        left = self._operand(needed, depth)
        while self.rest and (symbol := self.rest[-1].text) in _BINARY and PRECEDENCE[symbol] > weakest:
            self.rest.pop()
            decided = symbol == ("||" if left else "&&")
            right = self.value(PRECEDENCE[symbol], needed and not decided, depth + 1)
            if symbol in ("/", "%") and needed and not right:
                raise GlslError("the directive divides by zero", self._position)
            left = (_BINARY[symbol](left, right) + 2**63) % 2**64 - 2**63
        return left

    def _operand(self, needed: bool, depth: int) -> int:
        limits.require("the nesting of brackets", depth, limits.NESTING, self._position)
        token = self._take()
        if token.text in _UNARY:
            return int(_UNARY[token.text](self._operand(needed, depth + 1)))
        if token.text == "(":
            value = self.value(0, needed, depth + 1)
            self._take(")")
            return value
        if token.text == "defined":
            if (name := self._take()).text == "(":
                name = self._take()
                self._take(")")
            if name.kind != "name":
                raise GlslError("'defined' needs the name of a macro", self._position)
            self.absent += [name.text] * (needed and name.text not in self._macros)
            return int(name.text in self._macros)
        if token.kind == "name":
            self.undefined += [token.text] * needed
            return 0
        if (number := integer(token.text)) is None:
            raise GlslError(f"a directive can only compute with integers, not '{token.text}'", self._position)
        return number

    def _take(self, wanted: str | None = None) -> Token:
        if not self.rest or wanted not in (None, self.rest[-1].text):
            raise GlslError("the directive's expression is incomplete", self._position)
        return self.rest.pop()
