"""Places in GLSL source, and what can be wrong there."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Position(NamedTuple):
    """Where code was written. Code from a macro stands where the macro was used."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class GlslError(Exception):
    """GLSL that can't be compiled or run."""

    def __init__(self, problem: str, position: Position) -> None:
        super().__init__(problem, position)
        self.problem, self.position = problem, position

    def __str__(self) -> str:
        return f"{self.position}: {self.problem}"


class Rule(StrEnum):
    """A way in which a shader's result can depend on the driver. Users waive a rule by its value."""

    UNSET = "unset-variable"
    NO_RETURN = "missing-return"
    DOMAIN = "domain"  # an argument for which a built-in function is undefined
    DIVISION = "division-by-zero"
    INDEX = "index-range"
    SHIFT = "shift-range"
    FETCH = "fetch-range"
    MODULUS = "negative-modulus"
    DERIVATIVE = "divergent-derivative"
    LOOP = "endless-loop"
    CHAOS = "chaotic-hash"
    SYNTAX = "nonstandard-syntax"  # lenient compilers accept it, and strict ones don't


@dataclass(frozen=True)
class Finding:
    """An undefined value that reached the output, or source that a strict compiler refuses."""

    rule: Rule
    file: str
    line: int
    problem: str  # such as "pow(x, y) is undefined for x < 0"
    fix: str  # the usual one
    values: tuple[tuple[str, float], ...] = ()  # the operands that show it, by name
    invocation: int | None = None  # the first of a run's invocations that shows it
