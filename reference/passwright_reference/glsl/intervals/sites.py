"""The places at which a program's result can become undefined, and what to say about each."""

from typing import NamedTuple

from ..diagnostics import Position, Rule
from ..ir import Variable

#: A rule, for the whole program, or (file, line, rule). Rules may be given by their values.
Waiver = Rule | str | tuple[str, int, Rule | str]


class Site(NamedTuple):
    rule: Rule
    position: Position
    problem: str
    fix: str
    operands: tuple[str, ...] = ()


def is_waived(rule: Rule, position: Position, waivers: frozenset[Waiver]) -> bool:
    return rule in waivers or (*position, rule) in waivers


def unset(variable: Variable, position: Position) -> Site:
    verb = "left unset" if variable.storage == "output" or position == variable.position else "read before it is set"
    problem = f"'{variable.name}', declared at {variable.position}, is {verb}"
    return Site(Rule.UNSET, position, problem, "give it a value where it is declared, or on every path")


def no_return(position: Position) -> Site:
    return Site(Rule.NO_RETURN, position, "the function ends without returning a value", "return one on every path")


def not_a_number(position: Position, operands: int) -> Site:
    fix = "keep the operands finite: clamp them, or guard the division that made the infinity"
    return Site(Rule.DOMAIN, position, "these operands give NaN", fix, ("x", "y", "z")[:operands])


def too_large(position: Position, kind: str) -> Site:
    return Site(Rule.DOMAIN, position, f"{kind}(x) is undefined where x doesn't fit", "clamp x first", ("x",))


def divergent(position: Position, sampled: bool) -> Site:
    what = "a mipmapped texture's level" if sampled else "a derivative"
    fix = "move it before the branch, loop or discard" + (", or use textureLod or textureGrad" if sampled else "")
    return Site(Rule.DERIVATIVE, position, f"{what} is undefined where neighbouring pixels take other paths", fix)


def endless(position: Position) -> Site:
    problem = "the loop doesn't end: llvmpipe cuts it short, and a GPU hangs"
    return Site(Rule.LOOP, position, problem, "give the loop a counter with a fixed limit", ("turns",))


def chaotic(position: Position) -> Site:
    problem = "rounding alone decides this value, so no two drivers agree on it"
    return Site(Rule.CHAOS, position, problem, "hash integers, or read a noise texture", ("argument from", "to"))
