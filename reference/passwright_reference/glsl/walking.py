"""Visiting the statements of a program."""

from collections.abc import Iterable, Iterator

from . import ir


def statements(function: ir.Function) -> Iterator[ir.Statement]:
    """Each statement that a function reaches, once."""
    blocks, seen = [function.body], {function}
    while blocks:
        for statement in blocks.pop():
            yield statement
            if isinstance(statement, ir.If):
                blocks += statement.then, statement.otherwise
            elif isinstance(statement, ir.Loop):
                blocks += statement.body, statement.step
            elif isinstance(statement, ir.Call) and statement.function not in seen:
                seen.add(statement.function)
                blocks.append(statement.function.body)


def operands_of(statement: ir.Statement) -> Iterable[ir.SsaValue | None]:
    match statement:
        case ir.Apply():
            return statement.operands
        case ir.Load():
            return (statement.address.indirect,)
        case ir.Store():
            return statement.value, statement.address.indirect
        case ir.Undefined():
            return statement.value, statement.when, *(value for _, value in statement.operands)
        case ir.If():
            return (statement.condition,)
        case ir.Lookup():
            others = statement.sampler, statement.level, statement.bias, statement.compare
            return *others, *statement.coordinates, *statement.gradients
    return ()
