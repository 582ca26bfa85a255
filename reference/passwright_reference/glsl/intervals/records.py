"""The bytecode, and the records that the interpreter works on. numba passes a record as one pointer."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .allowances import Allowances

Array = NDArray[Any]
Record = Any  # one element of an array of the dtypes below

# Operations, in groups that the interpreter tells apart by their order. Booleans are 0 and 1.
ADD, SUBTRACT, MULTIPLY, SQUARE, DIVIDE, NEGATE, MIN, MAX, MIX, MOD, ATAN2 = range(11)
FLOOR, TRUNC, ROUND, ROUND_EVEN, SIGN, TO_FLOAT, FRACT, HALF = range(11, 19)
SQRT, EXP2, LOG2, HERMITE, TANH, ASIN, ACOS, SIN, COS = range(19, 28)
LESS, LESS_EQUAL, EQUAL = range(28, 31)
INT_ADD, INT_SUBTRACT, INT_MULTIPLY, INT_DIVIDE, INT_REMAINDER, AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT = range(31, 41)
TO_BITS, FROM_BITS = range(41, 43)
SELECT, UNDEFINED, LOAD, STORE, UNSET, SAMPLE, GATHER, FETCH, SIZE, DFDX, DFDY = range(43, 54)
MARK, BRANCH, JUMP, REPEAT, DISCARD, END = range(54, 60)

#: `out` and `a` to `f` are cells. `x` to `w` are plain numbers, such as where a jump goes. `site` is whom to
#: blame for an undefined result, `hash_site` for a chaotic one, and `excess_site` for an infinity or too much work.
INSTRUCTION = np.dtype(
    [(name, np.int32) for name in ("op", "out", *"abcdefxyzw", "site", "hash_site", "excess_site")], align=True
)
NO_SITE = -1

SMALLEST, LARGEST = 2.0**-126, float(np.finfo(np.float32).max)  # of the normal float32s
DENORMAL = 2.0**-149  # the step between those below

# A cell's flags. Each higher bit stands for one of the invocation's events, on which the value depends.
UNCERTAIN = 1  # wide for another reason than rounding: a tie, filtering or an uncertain input
SLIGHT = 2.0**-12  # the widest error of an input, a texel or filtering that counts as rounding
EMPTY = 2  # a variable that may not have been set
UNKNOWN = 4  # may be undefined or NaN, so that no range holds it
CHAOTIC = 8
FIRST_EVENT, EVENTS = 4, 59

TERMS = 32  # of an affine form
#: A scalar: an interval and, in the affine mode, centre + Σ weight · ε(symbol) with each ε in −1..1. `radius` is the
#: sum of the weights' sizes; where it is 0, they are stale. Copies of one value share their `serial`.
CELL = np.dtype(
    [
        *((name, np.float64) for name in ("low", "high", "centre", "radius")),
        *((name, np.int64) for name in ("flags", "serial")),
        ("symbols", np.int32, TERMS),
        ("weights", np.float32, TERMS),
    ],
    align=True,
)

# Modes. The last two are concrete runs, which keep one float32 of each result: the nearest, or the highest allowed.
# They flush denormals, as GPUs do.
INTERVAL, AFFINE, NEAREST, UPWARD = range(4)

#: Turns of all an invocation's loops together. llvmpipe silently ends them there, so nothing longer is portable.
TURNS = 65_535
MOST_STEPS = 2**27  # of one invocation: a second or so
PATHS = 64  # that may wait at once
OPERANDS = 4  # kept of an event
FINISHED = 2**30  # as a program counter, and as the target of no path

#: One invocation as it runs.
LANE = np.dtype(
    [
        *((field.name, np.float64) for field in fields(Allowances)),
        ("mode", np.int64),
        ("pc", np.int64),
        ("serial", np.int64),  # of the last value made
        ("waiting", np.int64),  # paths, other than the one that is running
        ("targets", np.int64, PATHS),  # where each waits
        ("doubt", np.int64),  # the flags of the conditions that split them
        ("split", np.int64),  # whether a path has split since the last turn of a loop
        ("steps", np.int64),
        ("turns", np.int64),
        ("doubtful_turns", np.int64),
        ("outermost", np.int64),  # the last instruction of the outermost loop that has turned lately
        ("outcome", np.int64),
        ("flags", np.int64),  # of whatever steered the outcome
        ("events", np.int64),
        ("sites", np.int64, EVENTS),
        ("operands", np.float64, (EVENTS, OPERANDS)),
    ],
    align=True,
)
MAY_DISCARD, MUST_DISCARD, ABANDONED, EXHAUSTED = 1, 2, 4, 8  # bits of an outcome

BLAMED = 6  # events that are kept of one invocation
WIDEST = 2.0  # the width of a result that may be anything, or may or may not be discarded
RESULT = np.dtype(
    [
        ("flags", np.int64),
        ("outcome", np.int64),
        ("width", np.float64),  # of its widest output, relative above 1
        ("sites", np.int32, BLAMED),
        ("operands", np.float64, (BLAMED, OPERANDS)),
    ],
    align=True,
)

#: What happened at one instruction. `scattered` counts the visits at which rounding alone spread its result widely.
TALLY = np.dtype([("visits", np.int64), ("scattered", np.int64)], align=True)
