"""Functions that work lane by lane."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .vector import Lowering, Vector, compare, operands, primitive, shared_type, shuffle, widen


def _lanewise(kinds: tuple[Any, ...], emit: Callable[..., Any]) -> Lowering:
    vector: Any = shared_type(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *operands(context, builder, kinds, values))

    return vector(*kinds), lower


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        declared = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * len(values)), full_name
        )
        return builder.call(declared, values)

    return emit


@primitive
def splat(typing: Any, number: Any) -> Lowering:
    """One number in every lane."""
    vector = Vector(number)
    return vector(number), lambda context, builder, _, values: widen(context, builder, values[0], number, vector)


@primitive
def minimum(typing: Any, a: Any, b: Any) -> Lowering:
    """The lesser, and `b` where either is NaN."""
    return _lanewise((a, b), lambda builder, a, b: builder.select(compare(builder, "<", a, b), a, b))


@primitive
def maximum(typing: Any, a: Any, b: Any) -> Lowering:
    """The greater, and `b` where either is NaN."""
    return _lanewise((a, b), lambda builder, a, b: builder.select(compare(builder, ">", a, b), a, b))


@primitive
def fma(typing: Any, a: Any, b: Any, c: Any) -> Lowering:
    """a × b + c, in one instruction where there is one."""
    return _lanewise((a, b, c), _llvm("fmuladd"))


@primitive
def floor(typing: Any, lanes: Any) -> Lowering:
    return _lanewise((lanes,), _llvm("floor"))


@primitive
def ceil(typing: Any, lanes: Any) -> Lowering:
    return _lanewise((lanes,), _llvm("ceil"))


@primitive
def sqrt(typing: Any, lanes: Any) -> Lowering:
    return _lanewise((lanes,), _llvm("sqrt"))


@primitive
def where(typing: Any, mask: Any, a: Any, b: Any) -> Lowering:
    """`a` where the mask holds, and `b` elsewhere."""
    vector: Any = shared_type(a, b)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *operands(context, builder, (a, b), values[1:]))

    return vector(mask, a, b), lower


@primitive
def cross(typing: Any, a: Any, b: Any) -> Lowering:
    """The cross product of homogeneous screen points (x, y, depth, w), as vectors (x, y, w). Lane 2 is 0."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        def turned(lanes: Any) -> Any:
            return shuffle(builder, lanes, lanes, [1, 3, 2, 0])

        return turned(builder.fsub(builder.fmul(a, turned(b)), builder.fmul(turned(a), b)))

    return _lanewise((a, b), emit)


def cast(context: Any, builder: Any, value: Any, old: Vector, new: Vector) -> Any:
    """Emit a conversion. Integers count as signed."""
    if old == new:
        return value
    grows = new.dtype.bitwidth > old.dtype.bitwidth
    if old.is_float:
        instruction = ("fpext" if grows else "fptrunc") if new.is_float else "fptosi"
    else:
        instruction = "sitofp" if new.is_float else ("sext" if grows else "trunc")
    return getattr(builder, instruction)(value, context.get_value_type(new))


@primitive
def convert(typing: Any, lanes: Any, dtype: Any) -> Lowering:
    """The same values as another type, such as `np.int32`. A float must fit the integer, and is truncated."""
    vector = Vector(dtype.instance_type, lanes.count)
    return vector(lanes, dtype), lambda context, builder, _, values: cast(context, builder, values[0], lanes, vector)


@primitive
def reinterpret(typing: Any, lanes: Any, dtype: Any) -> Lowering:
    """The same bits as another type of the same size."""
    vector = Vector(dtype.instance_type, lanes.count)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(vector))

    return vector(lanes, dtype), lower


@primitive
def bits(typing: Any, mask: Any) -> Lowering:
    """A mask as an integer, with the first lane in the lowest bit."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), lower


@primitive
def unsigned(typing: Any, integer: Any) -> Lowering:
    """An int32 that is not negative, as an int64. Indexing with it then needs no test for counting from the end."""
    return types.int64(types.int32), lambda context, builder, _, values: builder.zext(values[0], ir.IntType(64))


@primitive
def bit_count(typing: Any, integer: Any) -> Lowering:
    """How many bits of an integer are set."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])
