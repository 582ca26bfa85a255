"""Moving lanes to and from arrays, and between pixel order and channel order.

Arrays are C-contiguous, and an index counts elements from the start, whatever the shape. Like numba's own
indexing, these check bounds only under NUMBA_BOUNDSCHECK.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, errors

from .arithmetic import cast
from .vector import WIDTH, Lowering, Vector, primitive, shuffle

RUN = 64  # enough separate sums to hide the latency of each

_INDEX = ir.IntType(64)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    """To `count` elements from `index` on."""
    if kind.layout != "C":
        raise errors.TypingError(f"lanes need a C-contiguous array, not {kind}")
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in index, builder.add(index, _INDEX(count - 1)):
            cgutils.do_boundscheck(
                context,
                builder,
                builder.select(builder.icmp_signed("<", end, _INDEX(0)), view.nitems, end),
                view.nitems,
            )
    return builder.bitcast(
        builder.gep(view.data, [index]), context.get_value_type(Vector(kind.dtype, count)).as_pointer()
    )


def _read(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    return builder.load(_pointer(context, builder, kind, array, index, count), align=kind.dtype.bitwidth // 8)


def _joined(builder: Any, parts: Sequence[Any]) -> Any:
    """Vectors of one length, a power of two of them, end to end."""
    if len(parts) == 1:
        return parts[0]
    first, second = _joined(builder, parts[: len(parts) // 2]), _joined(builder, parts[len(parts) // 2 :])
    return shuffle(builder, first, second, range(2 * first.type.count))


def _loading(array: Any, count: int) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _read(context, builder, array, values[0], values[1], count)

    return Vector(array.dtype, count)(array, types.int64), lower


def _gathering(array: Any, indices: Any, count: int) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = [builder.sext(builder.extract_element(values[1], _INDEX(i)), _INDEX) for i in range(indices.count)]
        starts = [builder.mul(lane, _INDEX(count)) for lane in lanes]
        return _joined(builder, [_read(context, builder, array, values[0], start, count) for start in starts])

    return Vector(array.dtype, count * indices.count)(array, indices), lower


@primitive
def load(typing: Any, array: Any, index: Any) -> Lowering:
    """WIDTH elements from `index` on."""
    return _loading(array, WIDTH)


@primitive
def load_run(typing: Any, array: Any, index: Any) -> Lowering:
    """RUN elements from `index` on."""
    return _loading(array, RUN)


@primitive
def load_pixel(typing: Any, array: Any, index: Any) -> Lowering:
    """Four elements from `index` on."""
    return _loading(array, 4)


@primitive
def gather(typing: Any, array: Any, indices: Any) -> Lowering:
    """One element for each lane of `indices`."""
    return _gathering(array, indices, 1)


@primitive
def gather_pixels(typing: Any, array: Any, indices: Any) -> Lowering:
    """Four elements for each lane of `indices`, which count whole pixels: r g b a r g b a ..."""
    return _gathering(array, indices, 4)


@primitive
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Lowering:
    """Write every lane from `index` on, converted to the array's type."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        converted = cast(context, builder, values[2], lanes, Vector(array.dtype, lanes.count))
        pointer = _pointer(context, builder, array, values[0], values[1], lanes.count)
        builder.store(converted, pointer, align=array.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return types.none(array, types.int64, lanes), lower


@primitive
def four(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Lowering:
    """Four numbers as lanes of the first one's type."""
    vector = Vector(a, 4)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = ir.Constant(context.get_value_type(vector), None)
        for lane, (value, kind) in enumerate(zip(values, signature.args, strict=True)):
            lanes = builder.insert_element(lanes, context.cast(builder, value, kind, a), _INDEX(lane))
        return lanes

    return vector(a, b, c, d), lower


@primitive
def ramp(typing: Any) -> Lowering:
    """0, 1, 2, ... as int32."""
    vector = Vector(types.int32)
    return vector(), lambda context, *_: ir.Constant(context.get_value_type(vector), list(range(WIDTH)))


@primitive
def spread(typing: Any, lanes: Any) -> Lowering:
    """Each lane four times, to go with the channels of pixels."""
    picks = [lane for lane in range(lanes.count) for _ in range(4)]
    return Vector(lanes.dtype, len(picks))(lanes), lambda _, builder, __, got: shuffle(builder, got[0], got[0], picks)


@primitive
def channel(typing: Any, pixels: Any, which: Any) -> Lowering:
    """One channel of each pixel. `which` is a constant."""
    if not isinstance(which, types.IntegerLiteral):
        raise errors.RequireLiteralValue(which)
    picks = range(which.literal_value, pixels.count, 4)
    signature = Vector(pixels.dtype, len(picks))(pixels, which)
    return signature, lambda _, builder, __, got: shuffle(builder, got[0], got[0], picks)


@primitive
def interleave(typing: Any, red: Any, green: Any, blue: Any, alpha: Any) -> Lowering:
    """Pixels from their channels."""
    picks = [which * red.count + lane for lane in range(red.count) for which in range(4)]

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return shuffle(builder, _joined(builder, values[:2]), _joined(builder, values[2:]), picks)

    return Vector(red.dtype, len(picks))(red, red, red, red), lower
