"""Short float32 vectors for numba kernels, held in registers.

numba vectorises only an innermost loop, so a sum over taps would go to memory after every term. LLVM fits these
vectors to whatever registers the processor has. None of the functions checks its bounds unless numba is told to.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import intrinsic, models, register_model


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.count))


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, at: Any, vector: Any) -> Any:
    record = context.make_array(array_type)(context, builder, array)
    if config.BOUNDSCHECK:
        for index in (at, builder.add(at, at.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, index, record.nitems)
    return builder.bitcast(builder.gep(record.data, [at]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def zeros(typing: Any, count: Any) -> Any:
    """`count` zeros, where `count` is a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(count.literal_value)
    return lanes(count), lambda context, builder, signature, values: context.get_value_type(lanes)(None)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, at: Any, count: Any) -> Any:
    """`array[at : at + count]`, where `count` is a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, array, values[0], values[1], context.get_value_type(lanes))
        return builder.load(pointer, align=4)

    return lanes(array, types.intp, count), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write `lanes` to `array`, starting at `at`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values[0], values[1], values[2].type), align=4)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def add_scaled(typing: Any, total: Any, lanes: Any, weight: Any) -> Any:
    """`total + lanes * weight`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        weights = builder.insert_element(vector(None), values[2], cgutils.int32_t(0))
        weights = builder.shuffle_vector(weights, weights, ir.VectorType(cgutils.int32_t, vector.count)(None))
        return builder.fadd(values[0], builder.fmul(values[1], weights, flags=["contract"]), flags=["contract"])

    return total(total, lanes, types.float32), generate
