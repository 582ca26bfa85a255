"""Following both sides of an uncertain branch.

One path runs at a time, always the one that is furthest behind in the code. The others wait, each with a copy of the
variables, at the instruction that they jumped to. Paths that meet are joined. Only a loop jumps backward, and every
path inside it has reached its end or left it by then.
"""

from ...jit import inline, outline
from .affine import copy, join
from .records import ABANDONED, FINISHED, Array, Record

SCRATCH = 0  # the cell that steps may use for their own ends


@inline
def nearest(saved: Array, lane: Record) -> int:
    """The place in `saved` of the waiting path that is furthest behind."""
    best = 0
    for place in range(len(saved)):
        best = place if lane.targets[place] < lane.targets[best] else best
    return best


@outline
def park(target: int, cells: Array, variables: Array, saved: Array, lane: Record) -> None:
    """Make a copy of the running path wait at `target`."""
    place = -1
    for other in range(len(saved)):
        if lane.targets[other] == target or (place < 0 and lane.targets[other] == FINISHED):
            place = other
    if place < 0:
        lane.outcome |= ABANDONED
    elif lane.targets[place] == target:
        for index in range(len(variables)):
            join(saved[place, index], cells[variables[index]], lane.doubt, cells[SCRATCH], lane)
    else:
        lane.targets[place] = target
        lane.waiting += 1
        for index in range(len(variables)):
            copy(saved[place, index], cells[variables[index]], lane)


@outline
def wake(place: int, merge: bool, cells: Array, variables: Array, saved: Array, lane: Record) -> int:
    """Join a waiting path into the running one, or else run it instead. Returns where it waited."""
    for index in range(len(variables)):
        if merge:
            join(cells[variables[index]], saved[place, index], lane.doubt, cells[SCRATCH], lane)
        else:
            copy(cells[variables[index]], saved[place, index], lane)
    target: int = lane.targets[place]
    lane.targets[place] = FINISHED
    lane.waiting -= 1
    lane.doubt = lane.doubt if lane.waiting else 0
    return target
