"""Each `Op` in LLVM's instructions. Whatever the operands, none traps or makes what LLVM calls poison."""

import math
import operator
from collections.abc import Callable

from ..ir import Op
from ..types import Kind
from . import elementary
from .assembly import Register
from .elementary import atan2, confine, cos, exp2, floor, fma, log2, magnitude, other_leg, sin

BELOW_ONE = 1 - 2.0**-24


def convert(x: Register, kind: Kind) -> Register:
    if x.kind == kind:
        return x
    if kind == "bool":
        return x.differs(0)
    if kind == "float":
        return x.cast("sitofp" if x.kind == "int" else "uitofp", kind)
    if x.kind != "float":
        return x.cast("zext", kind) if x.kind == "bool" else x.bits_as(kind)
    if kind == "int":
        return confine(x, -(2.0**31), 2.0**31 * BELOW_ONE).cast("fptosi", kind)
    return confine(x, 0, 2.0**32 * BELOW_ONE).cast("fptoui", kind)


def _divide(a: Register, b: Register) -> Register:
    if a.kind == "float" or b.constant not in (None, 0, -1):
        return a / b
    traps = b.equals(0) | (b.equals(-1) & a.equals(-(2**31))) if a.kind == "int" else b.equals(0)
    b = a.code.select(traps, 1, b)
    # No processor divides vectors of integers. A float64 quotient is near enough to truncate to the right one.
    there, back = ("sitofp", "fptosi") if a.kind == "int" else ("uitofp", "fptoui")
    return (a.cast(there, "double") / b.cast(there, "double")).cast(back, a.kind)


def _by_kind(real: str, signed: str, unsigned: str) -> Callable[..., Register]:
    return lambda a, b: a.code.intrinsic({"float": real, "int": signed, "uint": unsigned}[a.kind], a, b)


def _intrinsic(name: str) -> Callable[..., Register]:
    return lambda x: x.code.intrinsic(name, x)


def _sign(x: Register) -> Register:
    one, zero = x.code.constant(1, x.kind), x.code.constant(0, x.kind)
    return x.code.select(x > 0, one, x.code.select(x < 0, -one, zero))


def _fract(x: Register) -> Register:
    rest = x.minus_unfused(floor(x))
    return x.code.select(rest > BELOW_ONE, BELOW_ONE, rest)  # a tiny negative number would round up to 1


def _smoothstep(low: Register, high: Register, x: Register) -> Register:
    share = confine((x - low) / (high - low), 0, 1)
    return share * share * fma(share, -2, 3)


def _to_half(x: Register) -> Register:
    """In integers, since not every processor has the instruction. It rounds to even."""
    select, size = x.code.select, magnitude(x)
    bits = size.bits_as("uint")
    normal = (bits - ((127 - 15) << 23) + 0xFFF + ((bits >> 13) & 1)) >> 13
    subnormal = (size + 0.5).bits_as("uint") & 0x7FF  # the floats just above 0.5 are 2⁻²⁴ apart, as these are
    half = select(size < 2.0**-14, subnormal, select(size < 2.0**16, normal, 0x7C00))
    return select(x.differs(x), 0x7E00, half) | ((x.bits_as("uint") >> 16) & 0x8000)


def _from_half(half: Register) -> Register:
    half = half.bits_as("uint")
    select, size = half.code.select, half & 0x7FFF
    normal = select(size < 0x7C00, (size << 13) + ((127 - 15) << 23), (size << 13) | 0x7F800000)
    bits = select(size < 0x400, (convert(size, "float") * 2.0**-24).bits_as("uint"), normal)
    return (bits | ((half & 0x8000) << 16)).bits_as("float")


minimum, maximum = _by_kind("minnum", "smin", "umin"), _by_kind("maxnum", "smax", "umax")

#: All but the conversions, which need the result's kind, and the derivatives, which need the lanes' layout.
OPERATIONS: dict[Op, Callable[..., Register]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: _divide,
    Op.REMAINDER: lambda a, b: a - _divide(a, b) * b,
    Op.NEGATE: operator.neg,
    Op.MIN: minimum,
    Op.MAX: maximum,
    Op.ABS: lambda x: magnitude(x) if x.kind == "float" else x.code.select(x < 0, -x, x),
    Op.SIGN: _sign,
    Op.FLOOR: floor,
    Op.CEIL: _intrinsic("ceil"),
    Op.TRUNC: _intrinsic("trunc"),
    Op.FRACT: _fract,
    Op.ROUND_EVEN: _intrinsic("rint"),
    Op.ROUND: _intrinsic("rint"),
    Op.SQRT: _intrinsic("sqrt"),
    Op.INVERSE_SQRT: lambda x: 1 / x.code.intrinsic("sqrt", x),
    Op.EXP: lambda x: exp2(x * (1 / math.log(2))),
    Op.EXP2: exp2,
    Op.LOG: lambda x: log2(x) * math.log(2),
    Op.LOG2: log2,
    Op.POW: elementary.power,
    Op.SIN: sin,
    Op.COS: cos,
    Op.TAN: lambda x: sin(x) / cos(x),
    Op.ASIN: lambda x: atan2(x, other_leg(x)),
    Op.ACOS: lambda x: atan2(other_leg(x), x),
    Op.ATAN2: atan2,
    Op.TANH: elementary.tanh,
    Op.MIX: lambda a, b, share: fma(share, b, fma(-share, a, a)),  # exact at both ends
    Op.SMOOTHSTEP: _smoothstep,
    Op.MOD: lambda x, y: x.minus_unfused(y * floor(x / y)),
    Op.LESS: operator.lt,
    Op.LESS_EQUAL: operator.le,
    Op.EQUAL: Register.equals,
    Op.NOT_EQUAL: Register.differs,
    Op.IS_NAN: lambda x: x.differs(x),
    Op.IS_INF: lambda x: magnitude(x).equals(math.inf),
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.NOT: operator.invert,
    Op.SHIFT_LEFT: lambda x, count: x << (count & 31),
    Op.SHIFT_RIGHT: lambda x, count: x >> (count & 31),
    Op.SELECT: lambda condition, yes, no: condition.code.select(condition, yes, no),
    Op.TO_HALF: _to_half,
    Op.FROM_HALF: _from_half,
}
