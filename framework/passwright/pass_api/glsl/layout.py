"""Which fields of its `Fragment` or `Vertex` a program reads and writes."""

from collections import defaultdict
from typing import NamedTuple

from passwright_reference.glsl import ir
from passwright_reference.glsl.types import Struct
from passwright_reference.glsl.walking import operands_of, statements


class Layout(NamedTuple):
    """The fields of a program's argument."""

    scalars: dict[str, slice]
    read: frozenset[str]
    written: frozenset[str]
    used: frozenset[str]  # those that are read for more than to be handed back unchanged


def layout_of(program: ir.Program, argument: str) -> Layout:
    variable = (program.outputs | program.inputs)[argument]
    assert isinstance(variable.type, Struct)
    names = [name for name, kind in variable.type.fields for _ in kind.scalars]
    scalars = {name: slice(names.index(name), names.index(name) + names.count(name)) for name in names}
    accesses = list(statements(program.entry))
    loads = [each for each in accesses if isinstance(each, ir.Load) and each.address.variable is variable]
    # The entry copies the whole argument to the parameter of `apply`, and back. Only `apply`'s own stores change it.
    copies = {each for each in program.entry.body if isinstance(each, ir.Store) and each.value in loads}
    parameters = {each.address.variable for each in copies} if argument in program.outputs else set()
    stores = [each for each in accesses if isinstance(each, ir.Store) and each.address.variable in parameters]
    read, written = (frozenset(names[each.address.offset] for each in part) for part in (loads, {*stores} - copies))
    result = program.outputs.get(argument)
    outputs = [each for each in accesses if isinstance(each, ir.Store) and each.address.variable.storage == "output"]
    outputs = [each for each in outputs if each.address.variable is not result or names[each.address.offset] in written]
    needed = _needed(accesses, [each.value for each in outputs])
    return Layout(scalars, read, written, frozenset(names[each.address.offset] for each in loads if each in needed))


def _needed(accesses: list[ir.Statement], results: list[ir.SsaValue]) -> set[object]:
    """The values that reach one of the `results` or any operation, through whatever variables."""
    pending: list[object] = [*results]
    stores = defaultdict[ir.Variable, list[ir.Store]](list)
    for each in accesses:
        if isinstance(each, ir.Store):
            stores[each.address.variable].append(each)
        pending += [each.address.indirect] if isinstance(each, ir.Store) else operands_of(each)
    needed: set[object] = set()
    while pending:
        if isinstance(value := pending.pop(), ir.Load) and value not in needed:
            needed.add(value)
            variable, offset, indirect = value.address
            sources = stores[variable]
            pending += (s.value for s in sources if indirect or s.address.indirect or s.address.offset == offset)
    return needed
