"""Reading and filtering one level of a texture.

Gather instructions are slow, so each lane's texel is one 16-byte load. Texels are filtered as they lie, with their
four channels side by side, and only the result is sorted by channel.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .arguments import Field
from .arithmetic import convert
from .assembly import Register, Registers
from .elementary import confine, floor, fma

# A float32 can't name a texel's centre exactly. This near to one, as a share of the size, the neighbours stay out.
SNAP = 2.0**-22
ROWS_AHEAD = 4  # of the picture being shaded, for prefetching


class Level(NamedTuple):
    """A pointer to a level's record."""

    record: Register

    def field(self, field: Field) -> Register:
        return self.record.at(field, 8).load("long", fixed=True).cast("trunc", "int")

    def size(self, axis: int) -> Register:
        return self.field(Field(Field.WIDTH + axis))

    def offset(self, axis: int, cell: Register) -> Register:
        """How many texels past the first a cell lies along one axis. It is clamped, and rows count from the bottom."""
        size = self.size(axis)
        whole = confine(cell, 0, convert(size - 1, "float")).cast("fptosi", "int")
        if axis == 0:
            return whole
        return (size - 1 - whole) * self.size(0) if axis == 1 else whole * (self.size(0) * self.size(1))

    def texels(self, index: Register, ahead: Register | None = None) -> Register:
        """Four floats for each lane. The texels that are `ahead` of these will soon be wanted."""
        code, lanes = index.code, index.lanes
        start = self.record.at(Field.ADDRESS, 8).load("pointer", fixed=True)

        def indices() -> list[Register]:
            # Through memory, which is faster than taking a vector apart. Volatile, or LLVM would undo it.
            spilled = code.stack(4 * lanes)
            spilled.store(index)
            return [spilled.at(lane, 4).load("uint", volatile=True).cast("zext", "long") for lane in range(lanes)]

        def red_only() -> Registers:
            red = code.vector([start.at(place, 4).load("float") for place in indices()])
            others = convert(code.numbers([0, 1] * (lanes // 2)), "float")
            return [red.shuffled((i for lane in range(lanes) for i in (lane, lanes, lanes, lanes + 1)), others)]

        def scattered() -> Registers:
            places = indices()
            for place in places if ahead else ():
                start.at(ahead, 16).at(place, 16).prefetch()
            return [code.joined([start.at(place, 16).load("float", 4) for place in places])]

        def rgba() -> Registers:
            return code.choose(
                index.equals(index.lane(0) + code.numbers(range(lanes))).reduced("and"),
                lambda: [start.at(index.lane(0), 16).load("float", 4 * lanes)],
                scattered,
            )

        return code.choose(self.field(Field.CHANNELS).equals(4), rgba, red_only)[0]


class _Taps(NamedTuple):
    """The two texels on either side of a coordinate, as offsets, and the second one's weight."""

    first: Register
    second: Register
    weight: Register


def by_channel(texels: Register) -> list[Register]:
    return [texels.shuffled(range(channel, texels.lanes, 4)) for channel in range(4)]


def filtered(
    level: Level, linear: Register, places: Registers, shifts: Registers, start: Register, compare: Register | None
) -> list[Register]:
    """A sample at `places`, from 0 to 1 on each axis, moved by `shifts` texels. `start` is the layer's offset."""
    code = start.code

    def between(axes: Sequence[_Taps], index: Register, ahead: Register | None = None) -> Register:
        if not axes:
            texels = level.texels(index, ahead)
            return texels if compare is None else convert(_per_channel(compare) <= texels, "float")
        *inner, taps = axes
        first = between(inner, index + taps.first, ahead)

        def blended() -> Registers:
            second, weight = between(inner, index + taps.second), _per_channel(taps.weight)
            return [code.select(weight > 0, fma(second - first, weight, first), first)]

        return code.choose((taps.weight > 0).reduced("or"), blended, lambda: [first])[0]

    axes = [_taps(level, axis, linear, *along) for axis, along in enumerate(zip(places, shifts, strict=True))]
    return by_channel(between(axes, start, _next_rows(level, places) if len(places) == 2 else None))


def _next_rows(level: Level, places: Registers) -> Register:
    """How many texels on the next rows of pixels will probably read, taking the picture to be turned but not sheared.

    A processor's own prefetching follows only rows, and without this a turned picture takes three times as long.
    """
    last = places[0].lanes - 1
    across, up = (
        convert((place.lane(last) - place.lane(0)) * convert(level.size(axis), "float") * (ROWS_AHEAD / last), "int")
        for axis, place in enumerate(places)
    )
    return -up - across * level.size(0)


def _per_channel(value: Register) -> Register:
    return value.shuffled(lane // 4 for lane in range(4 * value.lanes))


def _taps(level: Level, axis: int, linear: Register, place: Register, shift: Register) -> _Taps:
    code, size = place.code, convert(level.size(axis), "float")
    position, snap = fma(place, size, shift - code.select(linear, 0.5, 0)), code.select(linear, size * SNAP, 0)
    first = floor(position + snap)
    rest = position - first
    weight = code.select(rest > code.select(linear, snap, 2), rest, 0)
    wrap = level.field(Field.WRAP_T if axis else Field.WRAP_S)

    def repeated(cell: Register) -> Register:
        period = size * convert(wrap, "float")
        cell = cell - period * floor((cell + 0.5) / period)
        return code.select(cell < size, cell, 2 * size - 1 - cell)

    cells = first, first + 1
    low, high = code.choose(wrap.equals(0), lambda: cells, lambda: [*map(repeated, cells)])
    return _Taps(level.offset(axis, low), level.offset(axis, high), weight)
