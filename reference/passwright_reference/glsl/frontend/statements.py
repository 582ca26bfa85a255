"""Checking statements, and turning them into blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import ir
from ..ir import Address, Constant, Value, Variable
from . import syntax
from .context import Context, Operand, numbers, whole
from .conversions import convert, converts
from .declarations import declare
from .dialect import PACK420, V130
from .expressions import condition, evaluate, folded, value
from .functions import declare_function, enter
from .syntax import Node
from .typenames import BOOL, INT, UINT, VOID, spell


@dataclass
class _Switch:
    """A switch becomes a loop that runs once, so a `continue` in it sets a flag and breaks."""

    continued: Variable
    continues: bool = False


class Statements:
    def __init__(self, context: Context) -> None:
        self.context, self.builder = context, context.builder
        self._enclosing: list[_Switch | None] = []  # None for a loop

    def unit(self, nodes: Sequence[Node]) -> None:
        context = self.context
        for node in nodes:
            if isinstance(node, syntax.Declaration):
                with self.builder.nested(fresh=True) as block:
                    declare(context, node)
                context.prologue += block
            elif isinstance(node, syntax.Function):
                self._function(node)

    def _function(self, node: syntax.Function) -> None:
        context = self.context
        function = declare_function(context, node)
        if node.body is None:
            return
        with context.scope(), self.builder.nested(fresh=True) as function.code.body:
            enter(context, function, node)
            if context.dialect.version == 100:  # where the body is a scope of its own
                self.statement(node.body)
            else:
                self._body(node.body)
        context.function, self.builder.position = None, node.position
        if function.result is not VOID and not function.returns:
            raise context.error(f"{node.name}() must return {spell(function.result)}, and has no return statement")

    def statement(self, node: Node) -> None:
        context = self.context
        self.builder.position = node.position
        match node:
            case syntax.Compound():
                with context.scope():
                    self._body(node)
            case syntax.Declaration():
                declare(context, node)
            case syntax.If():
                self._if(node)
            case syntax.Loop():
                with context.scope():
                    self._loop(node)
            case syntax.Switch():
                with context.scope():
                    self._switch(node)
            case syntax.Jump():
                self._jump(node)
            case syntax.Case():
                raise context.error("a case label must stand directly in a switch")
            case syntax.Function():
                if node.body or context.dialect.version != 110:
                    raise context.error("a function can't be declared inside another; is a '}' missing?")
                declare_function(context, node)
            case _:
                evaluate(context, node)

    def _body(self, node: Node) -> None:
        """Statements in the current scope."""
        for statement in node.statements if isinstance(node, syntax.Compound) else [node]:
            self.statement(statement)

    def _if(self, node: syntax.If) -> None:
        test = condition(self.context, node.condition, "the condition of an if")
        blocks = []
        for side in (node.then, node.otherwise):
            with self.context.scope(), self.builder.nested() as block:
                if side:
                    self._body(side)
            blocks.append(block)
        self.builder.position = node.position
        self._branch(test, *blocks)

    def _branch(self, test: Value, then: ir.Block, otherwise: ir.Block) -> None:
        if isinstance(test, Constant):
            self.builder.block += then if test.value else otherwise
        else:
            self.builder.block.append(ir.If(self.builder.position, test, then, otherwise))

    def _loop(self, node: syntax.Loop) -> None:
        context, builder = self.context, self.builder
        if node.start:
            self.statement(node.start)
        self._enclosing.append(None)
        with builder.nested(repeats=True) as body:
            if node.keyword != "do":
                self._leave_unless(node)
            with context.scope():
                if node.keyword != "do":
                    context.scopes[-1].names |= context.scopes[-2].names  # so that the body can't declare them again
                self._body(node.body)
        with builder.nested(repeats=True) as step:
            if node.keyword == "do":
                self._leave_unless(node)
            elif node.step:
                evaluate(context, node.step)
        self._enclosing.pop()
        builder.block.append(ir.Loop(node.position, body, step))

    def _leave_unless(self, loop: syntax.Loop) -> None:
        node = loop.condition
        if isinstance(node, syntax.Declaration):
            declare(self.context, node)
            node = syntax.Name(node.position, node.span, node.declarators[0].name)
        if node:
            test = condition(self.context, node, "the condition of a loop")
            self._branch(test, [], [ir.Jump(node.position, "break")])

    def _switch(self, node: syntax.Switch) -> None:
        context, builder = self.context, self.builder
        context.require(V130, "switch")
        selector = value(context, node.selector)
        if selector.type not in (INT, UINT):
            raise context.error(f"a switch takes an integer, not {spell(selector.type)}")
        groups: list[list[Node]] = []  # the statements after each run of labels
        labels: dict[int | None, int] = {}  # the group that each leads to
        for statement in node.body.statements:
            builder.position = statement.position
            if isinstance(statement, syntax.Case):
                groups += [[]] if not groups or groups[-1] else []
                label = self._label(statement.value, selector) if statement.value else None
                if label in labels:
                    raise context.error("the switch already has this label")
                labels[label] = len(groups) - 1
            elif not groups:
                raise context.error("a switch must start with a case label")
            else:
                groups[-1].append(statement)
        if groups and not groups[-1]:
            raise context.error("the last label of a switch needs a statement; add 'break;'")
        builder.position = node.position
        [chosen] = context.scalars(selector)
        first = chosen.like(labels.pop(None, len(groups)), "int")
        for label, number in labels.items():
            first = chosen.equals(label or 0).select(number, first)
        switch = _Switch(builder.temporary(BOOL))
        builder.store(Address(switch.continued, 0), builder.constant("bool", False))
        self._enclosing.append(switch)
        with builder.nested() as body:
            for number, group in enumerate(groups):
                with builder.nested() as block:
                    for statement in group:
                        self.statement(statement)
                builder.position = node.position
                self._branch((first <= number).value, block, [])
        self._enclosing.pop()
        builder.block.append(ir.Loop(node.position, [*body, ir.Jump(node.position, "break")], []))
        if switch.continues:
            with builder.nested() as block:
                self._continue()
            self._branch(builder.load(Address(switch.continued, 0)), block, [])

    def _label(self, node: Node, selector: Operand) -> int:
        context = self.context
        label = folded(context, lambda: value(context, node), "a case label")
        either_way = converts(context.dialect, label.type, selector.type) or (
            label.type == UINT and converts(context.dialect, selector.type, UINT)
        )
        if not either_way:
            raise context.error(f"this label must be {spell(selector.type)}, not {spell(label.type)}")
        return int(numbers(label)[0]) % 2**32

    def _jump(self, node: syntax.Jump) -> None:
        context, builder = self.context, self.builder
        if node.keyword == "return":
            self._return(node)
        elif node.keyword == "discard":
            if context.dialect.stage != "fragment":
                raise context.error("only a fragment shader can discard")
            builder.block.append(ir.Jump(node.position, "discard"))
        elif node.keyword == "break" and self._enclosing:
            builder.block.append(ir.Jump(node.position, "break"))
        elif None in self._enclosing:
            self._continue()
        else:
            raise context.error(f"this '{node.keyword}' is in no loop")

    def _continue(self) -> None:
        builder, switch = self.builder, self._enclosing[-1]
        if switch:
            switch.continues = True
            builder.store(Address(switch.continued, 0), builder.constant("bool", True))
        builder.block.append(ir.Jump(builder.position, "break" if switch else "continue"))

    def _return(self, node: syntax.Jump) -> None:
        context, function = self.context, self.context.function
        assert function
        if (node.value is None) != (function.result is VOID):
            raise context.error(f"{function.name}() returns {spell(function.result)}")
        if node.value:
            given = value(context, node.value)
            self.builder.position = node.position
            result = convert(context, given, function.result, f"the result of {function.name}()")
            if result is not given:
                what = f"conversion of a returned {spell(given.type)} to {spell(result.type)}"
                context.prefer(PACK420, what, f"return {spell(result.type)}(...)")
            context.assign(whole(function.returned), context.values(result))
        function.returns = True
        self.builder.block.append(ir.Jump(node.position, "return"))
