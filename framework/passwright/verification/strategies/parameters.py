"""Generating a pass's parameters from their types and bounds."""

from collections.abc import Mapping, Sequence
from typing import Any

from hypothesis import strategies as st
from pydantic.fields import FieldInfo

from ...core.errors import PasswrightError, suggest
from ...pass_api.base import Pass
from ...pass_api.parameters import Parameter
from ...pass_api.plugins.registry import installed
from .choices import between, color, one_in, pick, refuse, whole
from .pictures import draw_texture
from .stacks import draw_stack

DISTINCT = 8  # items at the end of a long list. The rest repeat, so that the last ones still make a difference.
ATTEMPTS = 30  # at values that the pass's own validators accept
#: A declared bound is tested up to this size. Past it, it is a guard against absurd input and says nothing of use.
WIDEST = {"float": 1e4, "int": 256}


def parameters(kind: type[Pass] | str, *, images: Sequence[str] = ()) -> st.SearchStrategy[dict[str, Any]]:
    """Keyword arguments that a pass accepts. A texture parameter gets a picture, or one of the names in `images`."""
    return passes(kind, images=images).map(
        lambda made: {name: getattr(made, name) for name in made.parameters() if name in made.model_fields_set}
    )


def passes(kind: type[Pass] | str, *, images: Sequence[str] = ()) -> st.SearchStrategy[Pass]:
    """Instances of a pass, given as its class or its installed name."""
    return st.composite(draw_pass)(pass_class(kind), tuple(images))


def pass_class(kind: type[Pass] | str) -> type[Pass]:
    """The class that `kind` stands for, which must be one whose parameters can be generated."""
    kind = installed()[kind] if isinstance(kind, str) else kind
    if not (isinstance(kind, type) and issubclass(kind, Pass)):
        raise PasswrightError(f"give a pass's class or its name, not {kind!r}")
    if problem := obstacle(kind):
        raise PasswrightError(f"pass {kind.name!r}: {problem}")
    return kind


def obstacle(kind: type[Pass]) -> str | None:
    """Why the pass's parameters can't be generated, if they can't."""
    for name, shape in kind.parameters().items():
        field = kind.model_fields[name]
        if shape.kind == "other" and field.is_required() and not field.examples and _own_keywords(kind) is None:
            return f"no value can be generated for {name!r}; give it Field(examples=[...]), or verify a pipeline file"
    return None


def as_keywords(given: Any) -> Any:
    """A user's strategy of keyword arguments, which may be given as a strategy for each name."""
    if not isinstance(given, Mapping):
        return given
    for name in (name for name, each in given.items() if not isinstance(each, st.SearchStrategy)):
        raise PasswrightError(f"strategies: the parameter {name!r} needs a Hypothesis strategy, such as st.just(...)")
    return st.fixed_dictionaries(dict(given))


def draw_pass(draw: st.DrawFn, subject: type[Pass] | Pass, images: Sequence[str] = (), keywords: Any = None) -> Pass:
    """What the strategy `keywords`, or else the class's own, leaves out is generated; an instance keeps it."""
    kind = subject if isinstance(subject, type) else type(subject)
    keywords = _own_keywords(kind) if keywords is None else keywords
    for attempt in range(ATTEMPTS):
        values = {} if keywords is None else draw(keywords)
        if isinstance(values, kind):
            return values
        if not isinstance(values, Mapping):
            raise PasswrightError(f"strategies: 'parameters' must draw a dict or a {kind.__name__}, not {values!r:.80}")
        for unknown in sorted((values := dict(values)).keys() - kind.model_fields.keys()):
            raise PasswrightError(
                f"strategies: there is no parameter {unknown!r}; {suggest(unknown, kind.parameters())}"
            )
        for name, shape in kind.parameters().items() if subject is kind else ():
            field = kind.model_fields[name]
            # After a few refusals more is left at its default, since parameters may exclude each other.
            if (
                name not in values
                and not field.exclude
                and (field.is_required() or draw(whole(0, 1 if shape.optional or attempt > 2 else 7)))
            ):
                values[name] = _value(draw, shape, _default(field), field.examples or [], images)
        try:
            return subject.replace(**values) if isinstance(subject, Pass) else kind(**values)
        except PasswrightError as error:
            refusal = str(error)
    return refuse(f"its validators refused every generated value; give Field(examples=[...]). The last was: {refusal}")


def generated_range(kind: type[Pass], name: str, part: int | None = None) -> tuple[float, float]:
    """The least and the greatest value that a number, or one `part` of a vector, is given."""
    shape, field = kind.parameters()[name], kind.model_fields[name]
    default, examples = _default(field), [example for example in field.examples or [] if example is not None]
    if part is not None:
        shape, default = shape.items[part], default and default[part]
        examples = [number for example in examples for number in example]
    anchors = _anchors(shape, default, examples)
    return anchors[0], anchors[-1]


def _own_keywords(kind: type[Pass]) -> Any:
    """The strategy that the class declares for its parameters, if it does."""
    declared = kind.strategies()
    return as_keywords(declared.get("parameters")) if isinstance(declared, Mapping) else None


def _default(field: FieldInfo) -> Any:
    return None if field.is_required() else field.get_default(call_default_factory=True)


def _value(draw: st.DrawFn, shape: Parameter, default: Any, examples: list[Any], images: Sequence[str]) -> Any:
    if examples and (shape.kind == "other" or one_in(draw, 4)):
        return pick(draw, examples)
    if shape.optional and default is not None and one_in(draw, 5):
        return None
    examples = [example for example in examples if example is not None]
    match shape.kind:
        case "float" | "int":
            return _number(draw, shape, default, examples)
        case "bool":
            return one_in(draw, 2)
        case "choice":
            return pick(draw, shape.choices)
        case "color":
            return color(draw)
        case "image":
            return pick(draw, images) if images and one_in(draw, 2) else draw_texture(draw)
        case "stack" if shape.stack:
            return draw_stack(draw, shape.stack)
        case "vector":
            return _vector(draw, shape, default, examples)
        case "matrix":
            return _matrix(draw, len(shape.items), default)
        case "list":
            items = [item for example in examples for item in example]
            first = default[0] if default else None
            length = _length(draw, shape)
            values = [_value(draw, shape.items[0], first, items, images) for _ in range(min(length, DISTINCT))]
            return values[:1] * (length - len(values)) + values
    return default


def _matrix(draw: st.DrawFn, side: int, default: Any) -> tuple[tuple[float, ...], ...]:
    """Mostly the default or the identity with every number moved a little, so that no transpose goes unseen."""
    near = default or [[float(row == column) for column in range(side)] for row in range(side)]
    reach = pick(draw, (0.25, 0.25, 2))
    return tuple(tuple(number + between(draw, -reach, reach) for number in row) for row in near)


def _length(draw: st.DrawFn, shape: Parameter) -> int:
    least, most = shape.min_length, shape.max_length or 0
    if one_in(draw, 6):
        return pick(draw, (least, most, draw(whole(least, most))))
    return min(max(draw(whole(1, 3)), least), most)


def _vector(draw: st.DrawFn, shape: Parameter, default: Any, examples: list[Any]) -> tuple[Any, ...]:
    # The components share their examples, so that (0, 0, 1, 1) stands for 0..1 in all four.
    numbers = [number for example in examples for number in example]
    defaults = default or [None] * len(shape.items)
    vector = [_number(draw, item, usual, numbers) for item, usual in zip(shape.items, defaults, strict=True)]
    if len(vector) == 4 and not one_in(draw, 4):
        # Four numbers are often a rectangle, which is empty or refused unless its corners are in order.
        vector[0::2], vector[1::2] = sorted(vector[0::2]), sorted(vector[1::2])
    return tuple(vector)


def _number(draw: st.DrawFn, shape: Parameter, default: float | None, examples: list[float]) -> float:
    """An anchor, or a number between two neighbouring ones: so small values are as likely as large."""
    anchors = _anchors(shape, default, examples)
    index = draw(whole(0, max(len(anchors) - 2, 0)))
    low, high = anchors[index], anchors[min(index + 1, len(anchors) - 1)]
    if shape.kind == "int":
        return draw(whole(int(low), int(high)))
    return pick(draw, anchors) if one_in(draw, 4) else between(draw, low, high)


def _anchors(shape: Parameter, default: float | None, examples: list[float]) -> list[float]:
    low = -float("inf") if shape.low is None else shape.low
    high = float("inf") if shape.high is None else shape.high
    if len(set(examples)) > 1:
        anchors = set(examples)
    else:
        usual = examples[0] if examples else min(max(default or 0, low), high)
        reach = max(2 * abs(usual), 4 if shape.kind == "int" else 1)
        declared = [bound for bound in (low, high) if abs(bound) <= max(WIDEST[shape.kind], reach)]
        anchors = {-reach, 0, usual, reach, *declared}
    width = max(min(high, max(anchors)) - max(low, min(anchors)), 0)
    inset = 1 if shape.kind == "int" else min(width, 1) / 100
    low, high = low + inset * shape.low_excluded, high - inset * shape.high_excluded
    return sorted({min(max(anchor, low), high) for anchor in anchors})
