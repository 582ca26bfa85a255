"""Linking one entry point with the functions that it calls, and dead code elimination."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .. import ir
from ..diagnostics import Finding, GlslError
from ..ir import Address, Variable
from ..walking import operands_of
from . import limits
from .context import CompileContext, UserFunction


def link(context: CompileContext, function: UserFunction, findings: Sequence[Finding]) -> ir.Program:
    body, inputs, outputs = _entry(function)
    entry = ir.Function(function.name, function.code.position, [*context.prologue, *body])
    defined = {other.code for overloads in context.functions.values() for other in overloads if other.defined}
    _CallTree(defined).measure(entry, ())
    liveness = _Liveness(entry)
    declared = [*context.globals, *(operand.place.variable for operand in context.builtins.values() if operand.place)]
    for variable in declared:
        promised = function.name == "main" and not variable.name.startswith("gl_")
        if variable.storage == "output" and (promised or variable in liveness.stores or variable in liveness.read):
            outputs[variable.name] = variable
    entry = liveness.pruned(entry)
    entry.body[:0] = [ir.Unset(variable.position, variable) for variable in declared if variable in outputs.values()]
    read = [variable for variable in declared if variable in liveness.read]
    inputs |= {variable.name: variable for variable in read if variable.storage == "input"}
    for name in inputs.keys() & context.unavailable.keys():
        raise context.unavailable[name]
    uniforms = {variable.name: variable for variable in read if variable.storage == "uniform"}
    return ir.Program(entry, inputs, outputs, uniforms, tuple(findings), liveness.with_dead_stores)


def _entry(function: UserFunction) -> tuple[ir.Block, dict[str, Variable], dict[str, Variable]]:
    """A call of the function, with inputs and outputs for its parameters and its result."""
    position = function.code.position
    before: ir.Block = []
    after: ir.Block = []
    inputs, outputs = {}, {}

    def copy(source: Variable, target: Variable) -> Iterator[ir.Statement]:
        for offset, kind in enumerate(source.type.scalars):
            yield (load := ir.Load(kind, position, Address(source, offset)))
            yield ir.Store(position, Address(target, offset), load)

    named = [(variable.name or f"#{number}", variable) for number, variable in enumerate(function.variables, 1)]
    directions = [parameter.direction for parameter in function.parameters]
    for (name, variable), direction in zip([("return", function.returned), *named], ["out", *directions], strict=True):
        if direction != "out":
            inputs[name] = Variable(name, variable.type, "input", variable.position)
            before += copy(inputs[name], variable)
        if direction != "in" and variable.type.scalars:
            outputs[name] = Variable(name, variable.type, "output", variable.position)
            after += copy(variable, outputs[name])
    return [*before, ir.Call(position, function.code), *after], inputs, outputs


def _blocks(statement: ir.Statement) -> tuple[ir.Block, ...]:
    if isinstance(statement, ir.If):
        return statement.then, statement.otherwise
    return (statement.body, statement.step) if isinstance(statement, ir.Loop) else ()


def _walk(block: ir.Block) -> Iterator[tuple[ir.Statement, ir.Statement | None, int]]:
    """Each reachable statement, with its parent and its nesting depth."""
    stack: list[tuple[ir.Block, ir.Statement | None, int]] = [(block, None, 0)]
    while stack:
        block, parent, depth = stack.pop()
        for statement in block:
            yield statement, parent, depth
            stack += [(inner, statement, depth + 1) for inner in _blocks(statement)]
            if isinstance(statement, ir.Jump):
                break


class _CallTree:
    """Refuses recursion, and a program that is too large or too deep once its calls are inlined."""

    def __init__(self, defined: set[ir.Function]) -> None:
        self._defined = defined
        self._measures: dict[ir.Function, tuple[int, int]] = {}

    def measure(self, function: ir.Function, callers: tuple[ir.Function, ...]) -> tuple[int, int]:
        """Its size and its depth."""
        size = deepest = 0
        for statement, _, depth in _walk(function.body):
            size += 1
            if isinstance(statement, ir.Call):
                callee, position = statement.function, statement.position
                if callee not in self._defined:
                    raise GlslError(f"{callee.name}() is declared, and never defined", position)
                if callee in (*callers, function):
                    raise GlslError(f"{callee.name}() comes to call itself, and GLSL has no recursion", position)
                limits.require("the nesting of calls", len(callers), limits.NESTING, position)
                inner_size, inner_depth = self._measures.get(callee) or self.measure(callee, (*callers, function))
                size, depth = size + inner_size, depth + inner_depth + 1
                limits.require("the number of operations, counting each call", size, limits.OPERATIONS, position)
                limits.require("the nesting of calls and statements", depth, limits.NESTING + 1, position)
            deepest = max(deepest, depth)
        self._measures[function] = size, deepest
        return size, deepest


class _Liveness:
    """A statement is live if an output, a jump or a loop depends on it. Order within a variable isn't considered."""

    def __init__(self, entry: ir.Function) -> None:
        self.stores: dict[Variable, dict[int | None, list[ir.Store]]] = defaultdict(lambda: defaultdict(list))
        self.read: set[Variable] = set()
        self.with_dead_stores: dict[ir.Statement, ir.Block] = {}
        self._live: set[object] = set()
        self._copies: dict[ir.Function, ir.Function] = {}
        needs: dict[object, object] = {}  # the statement round a statement, or the lookup that defines a value
        pending: list[object] = []
        functions, seen = [entry], {entry}
        while functions:
            for statement, parent, _ in _walk(functions.pop().body):
                needs[statement] = parent
                if isinstance(statement, ir.Store):
                    variable, offset, indirect = statement.address
                    self.stores[variable][None if indirect else offset].append(statement)
                    pending += [statement] * (variable.storage == "output")
                elif isinstance(statement, ir.Lookup):
                    needs |= dict.fromkeys(statement.results, statement)
                elif isinstance(statement, ir.Jump | ir.Loop | ir.Call):
                    pending.append(statement)
                if isinstance(statement, ir.Call) and statement.function not in seen:
                    seen.add(statement.function)
                    functions.append(statement.function)
        while pending:
            if (item := pending.pop()) in needs and item not in self._live:
                self._live.add(item)
                pending += needs[item], *operands_of(item)  # type: ignore[arg-type]
                if isinstance(item, ir.Load):
                    pending += self._sources(item.address)

    def _sources(self, address: Address) -> list[ir.Store]:
        """The stores that a load may read, and that are not yet marked live."""
        self.read.add(address.variable)
        stores = self.stores.get(address.variable, {})
        offsets = list(stores) if address.indirect else [address.offset, None]
        return [store for offset in offsets for store in stores.pop(offset, ())]

    def pruned(self, function: ir.Function) -> ir.Function:
        """A copy without dead statements. Other entry points share the original."""
        if function not in self._copies:
            self._copies[function] = ir.Function(function.name, function.position, self._pruned(function.body))
        return self._copies[function]

    def _pruned(self, block: ir.Block) -> ir.Block:
        kept: ir.Block = []
        dead: list[tuple[int, ir.Store]] = []  # each with the number of statements kept before it
        for statement in block:
            if isinstance(statement, ir.Unset):
                kept += [statement] * (statement.variable in self.read)
            elif statement not in self._live:
                if isinstance(statement, ir.Store) and statement.address.indirect is None:
                    is_computed = isinstance(statement.value, ir.Constant) or statement.value in self._live
                    dead += [(len(kept), statement)] * is_computed
            elif isinstance(statement, ir.If):
                then, otherwise = self._pruned(statement.then), self._pruned(statement.otherwise)
                kept.append(ir.If(statement.position, statement.condition, then, otherwise))
            elif isinstance(statement, ir.Loop):
                kept.append(ir.Loop(statement.position, self._pruned(statement.body), self._pruned(statement.step)))
            elif isinstance(statement, ir.Call):
                kept.append(ir.Call(statement.position, self.pruned(statement.function)))
            else:
                kept.append(statement)
            if isinstance(statement, ir.Jump):
                break
        for count, store in dead if kept else ():
            run = self.with_dead_stores.setdefault(beside := kept[max(count - 1, 0)], [beside])
            run.insert(len(run) if count else -1, store)
        return kept
