"""Moving lanes to and from arrays.

Arrays are C-contiguous, and an index counts elements from the start, whatever the shape. Like numba's own
indexing, these check bounds only under NUMBA_BOUNDSCHECK.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, errors
from numpy.typing import DTypeLike, NDArray

from .arithmetic import cast
from .shuffles import joined
from .vector import HAS_AVX512, WIDTH, Lowering, Vector, primitive

RUN = 32 if HAS_AVX512 else 16  # two registers of floats
CACHE_LINE = 64  # bytes

_INDEX = ir.IntType(64)


def aligned_empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts a cache line, since lanes that straddle two lines cost twice as much."""
    memory = np.empty(size * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # in a quarter of the time of numpy's way
    return np.frombuffer(memory, dtype, size, offset=-address % CACHE_LINE)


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


def read_lanes(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    return builder.load(_pointer(context, builder, kind, array, index, count), align=kind.dtype.bitwidth // 8)


def _loading(array: Any, count: int) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return read_lanes(context, builder, array, values[0], values[1], count)

    return Vector(array.dtype, count)(array, types.int64), lower


def _remainder(context: Any, builder: Any, kind: Any, values: Any, count: int) -> tuple[Any, Any, int]:
    """For an array and an index: a pointer to `count` elements, how many the array has from there, and their size."""
    pointer = _pointer(context, builder, kind, values[0], values[1], 1)
    left = builder.sub(context.make_array(kind)(context, builder, values[0]).nitems, values[1])
    return (
        builder.bitcast(pointer, context.get_value_type(Vector(kind.dtype, count)).as_pointer()),
        left,
        kind.dtype.bitwidth // 8,
    )


def _loading_within(array: Any, count: int) -> Lowering:
    vector = Vector(array.dtype, count)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, left, size = _remainder(context, builder, array, values, count)
        padded, is_short = (
            cgutils.alloca_once(builder, context.get_value_type(vector)),
            builder.icmp_signed("<", left, _INDEX(count)),
        )
        with builder.if_then(is_short, likely=False):
            builder.store(context.get_constant_null(vector), padded)
            cgutils.raw_memcpy(builder, padded, pointer, left, size)
        return builder.load(builder.select(is_short, padded, pointer), align=size)

    return vector(array, types.int64), lower


def _gathering(array: Any, indices: Any, count: int, stride: int) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Reading the indices back from memory is faster than picking them out of a register, one by one.
        # An atomic load is one that LLVM won't turn back into such picking.
        spilled = cgutils.alloca_once(builder, values[1].type)
        builder.store(values[1], spilled)
        first = builder.bitcast(spilled, values[1].type.element.as_pointer())
        parts = []
        for lane in range(indices.count):
            index = builder.load_atomic(builder.gep(first, [_INDEX(lane)]), "monotonic", indices.dtype.bitwidth // 8)
            start = builder.mul(
                (builder.zext if indices.dtype.bitwidth < 64 else builder.bitcast)(index, _INDEX), _INDEX(stride)
            )
            parts.append(read_lanes(context, builder, array, values[0], start, count))
        return joined(builder, parts)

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
    return _gathering(array, indices, 1, 1)


@primitive
def gather_pixels(typing: Any, array: Any, indices: Any) -> Lowering:
    """Four elements for each lane of `indices`, which count whole pixels: r g b a r g b a ..."""
    return _gathering(array, indices, 4, 4)


@primitive
def gather_pairs(typing: Any, array: Any, indices: Any) -> Lowering:
    """For each lane of `indices`, that pixel and the next. `unzip` parts them."""
    return _gathering(array, indices, 8, 4)


@primitive
def prefetch(typing: Any, array: Any, index: Any) -> Lowering:
    """Start to bring an element, which may be a long record or past the end, into the cache."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(first, [values[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        declared = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, context.get_abi_sizeof(context.get_data_type(array.dtype)), CACHE_LINE):
            line = builder.gep(address, [word(offset)])
            builder.call(declared, [line, word(0), word(3), word(1)])  # to read, into the nearest cache, as data
        return context.get_dummy_value()

    return types.none(array, types.int64), lower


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
def load_within(typing: Any, array: Any, index: Any) -> Lowering:
    """`load` that may run past the array's end, and finds zeros there."""
    return _loading_within(array, WIDTH)


@primitive
def load_pixels_within(typing: Any, array: Any, index: Any) -> Lowering:
    """The same for WIDTH pixels of four elements."""
    return _loading_within(array, 4 * WIDTH)


@primitive
def store_within(typing: Any, array: Any, index: Any, lanes: Any) -> Lowering:
    """`store` that may run past the array's end, and writes nothing there."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        converted = cast(context, builder, values[2], lanes, Vector(array.dtype, lanes.count))
        pointer, left, size = _remainder(context, builder, array, values, lanes.count)
        with builder.if_else(builder.icmp_signed("<", left, _INDEX(lanes.count)), likely=False) as (part, whole):
            with part:
                cgutils.raw_memcpy(builder, pointer, cgutils.alloca_once_value(builder, converted), left, size)
            with whole:
                builder.store(converted, pointer, align=size)
        return context.get_dummy_value()

    return types.none(array, types.int64, lanes), lower
