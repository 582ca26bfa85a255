"""Functions of a number's bits."""

import functools
import operator

from ...diagnostics import Rule
from ...ir import Op
from ..dialect import BIT_CASTS, BIT_FIELDS, PACK_8, PACK_16, PACK_UNORM_16
from ..scalars import Scalar, total
from .table import Vector, componentwise, define

componentwise("floatBitsToInt", {"I: F": BIT_CASTS})(lambda x: x.bits_as("int"))
componentwise("floatBitsToUint", {"U: F": BIT_CASTS})(lambda x: x.bits_as("uint"))
componentwise("intBitsToFloat", {"F: I": BIT_CASTS})(lambda x: x.bits_as("float"))
componentwise("uintBitsToFloat", {"F: U": BIT_CASTS})(lambda x: x.bits_as("float"))
componentwise("uaddCarry", {"U: U, U, out U": BIT_FIELDS})(lambda x, y: (x + y, (x + y < x).to("uint")))
componentwise("usubBorrow", {"U: U, U, out U": BIT_FIELDS})(lambda x, y: (x - y, (x < y).to("uint")))
define("packHalf2x16", {"uint: vec2": PACK_16})(lambda v: _joined([x.apply(Op.TO_HALF, kind="uint") for x in v]))
define("unpackHalf2x16", {"vec2: uint": PACK_16})(
    lambda packed: [half.apply(Op.FROM_HALF, kind="float") for half in (packed[0] & 0xFFFF, packed[0] >> 16)]
)


def _joined(fields: Vector) -> Vector:
    width = 32 // len(fields)
    return [total(((field & (2**width - 1)) << width * at for at, field in enumerate(fields)), operator.or_)]


def _pack(signed: bool, v: Vector) -> Vector:
    largest = 2 ** (32 // len(v) - signed) - 1
    return _joined([(x.max(-signed).min(1) * largest).apply(Op.ROUND).to("int").to("uint") for x in v])


def _unpack(signed: bool, count: int, packed: Vector) -> Vector:
    width = 32 // count
    fields = [(packed[0] >> width * at) & (2**width - 1) for at in range(count)]
    fields = [(field.to("int") << 32 - width) >> 32 - width if signed else field for field in fields]
    return [(field.to("float") / (2 ** (width - signed) - 1)).max(-1) for field in fields]


for _name, _count, _since in (
    ("Unorm2x16", 2, PACK_UNORM_16),
    ("Snorm2x16", 2, PACK_16),
    ("Unorm4x8", 4, PACK_8),
    ("Snorm4x8", 4, PACK_8),
):
    define(f"pack{_name}", {f"uint: vec{_count}": _since})(functools.partial(_pack, _name[0] == "S"))
    define(f"unpack{_name}", {f"vec{_count}: uint": _since})(functools.partial(_unpack, _name[0] == "S", _count))


@componentwise("frexp", {"F: F, out I": BIT_FIELDS})
def _frexp(x: Scalar) -> tuple[Scalar, Scalar]:
    bits = x.bits_as("int")
    exponent = (bits >> 23) & 0xFF
    is_zero = exponent.equals(0)  # or denormal, which a driver may take for zero
    mantissa = is_zero.select(0, ((bits & 0x807FFFFF) | 0x3F000000).bits_as("float"))
    problem, fix = (
        "frexp(x) is undefined for infinity and NaN, and drivers differ on denormals",
        "test isinf(x) and isnan(x) first",
    )
    results = mantissa, is_zero.select(0, exponent - 126)
    special = exponent.equals(0xFF) | (is_zero & x.differs(0))
    mantissa, exponent = (result.undefined(special, problem, fix, x=x) for result in results)
    return mantissa, exponent


@componentwise("ldexp", {"F: F, I": BIT_FIELDS})
def _ldexp(x: Scalar, exponent: Scalar) -> Scalar:
    """In two steps, since 2 to the power of the whole exponent may be no float."""
    bounded = exponent.max(-252).min(254)
    for part in (bounded >> 1, bounded - (bounded >> 1)):
        x *= ((part + 127) << 23).bits_as("float")
    problem = "ldexp(x, exponent) is undefined for exponent > 128"
    return x.undefined(exponent.above(128), problem, "use min(exponent, 128)", exponent=exponent)


def _field(name: str, result: Scalar, offset: Scalar, bits: Scalar) -> Scalar:
    outside = offset.below(0) | bits.below(0) | (32 - offset < bits)
    problem, fix = f"{name} is undefined for a field outside the 32 bits", "keep offset + bits within 0 to 32"
    return result.undefined(outside, problem, fix, Rule.SHIFT, offset=offset, bits=bits)


def _places(number: Scalar, shifted: Scalar) -> Scalar:
    return (number & 31).to(shifted.kind)


@componentwise("bitfieldExtract", {"I: I, int, int; U: U, int, int": BIT_FIELDS})
def _extract(x: Scalar, offset: Scalar, bits: Scalar) -> Scalar:
    field = (x << _places(32 - bits - offset, x)) >> _places(32 - bits, x)
    return _field("bitfieldExtract", bits.equals(0).select(0, field), offset, bits)


@componentwise("bitfieldInsert", {"I: I, I, int, int; U: U, U, int, int": BIT_FIELDS})
def _insert(base: Scalar, field: Scalar, offset: Scalar, bits: Scalar) -> Scalar:
    mask = bits.equals(32).select(-1, (base.like(1) << _places(bits, base)) - 1) << _places(offset, base)
    return _field("bitfieldInsert", (base & ~mask) | ((field << _places(offset, base)) & mask), offset, bits)


_MASKS = {1: 0x55555555, 2: 0x33333333, 4: 0x0F0F0F0F, 8: 0x00FF00FF, 16: 0x0000FFFF}  # every other run of so many bits


@componentwise("bitfieldReverse", {"I: I; U: U": BIT_FIELDS})
def _reverse(x: Scalar) -> Scalar:
    bits = x.to("uint")
    for width, mask in _MASKS.items():
        bits = ((bits >> width) & mask) | ((bits & mask) << width)
    return bits.to(x.kind)


@componentwise("bitCount", {"I: I; I: U": BIT_FIELDS})
def _bit_count(x: Scalar) -> Scalar:
    bits = x.to("uint")
    for width, mask in _MASKS.items():
        bits = ((bits >> width) & mask) + (bits & mask)
    return bits.to("int")


@componentwise("findLSB", {"I: I; I: U": BIT_FIELDS})
def _lowest_bit(x: Scalar) -> Scalar:
    return x.equals(0).select(-1, _bit_count(~x & (x - 1)))


@componentwise("findMSB", {"I: I; I: U": BIT_FIELDS})
def _highest_bit(x: Scalar) -> Scalar:
    bits = (x ^ (x >> 31) if x.kind == "int" else x).to("uint")  # of a negative number, the highest 0 counts
    for width in _MASKS:
        bits |= bits >> width
    return _bit_count(bits) - 1


@componentwise("umulExtended", {"void: U, U, out U, out U": BIT_FIELDS})
@componentwise("imulExtended", {"void: I, I, out I, out I": BIT_FIELDS})
def _multiply_extended(x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    """Long multiplication of 16-bit halves. The shifts keep the sign of an int."""
    x_low, x_high, y_low, y_high = x & 0xFFFF, x >> 16, y & 0xFFFF, y >> 16
    middle = x_high * y_low + ((x_low * y_low >> 16) & 0xFFFF)
    return x_high * y_high + (middle >> 16) + (x_low * y_high + (middle & 0xFFFF) >> 16), x * y
