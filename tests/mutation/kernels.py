"""Plausible bugs in the CPU's kernels, which `verify` must find, and in the checker, which other tests must."""

import contextlib
import inspect
import sys
from dataclasses import dataclass
from pkgutil import resolve_name
from unittest import mock

import numba

from mutation.planting import Mutant, Python, replace_once


@dataclass(frozen=True)
class Kernel:
    """A change to a numba kernel that Python calls, named as "module:function". It is compiled again, uncached."""

    function: str
    old: str
    new: str

    @contextlib.contextmanager
    def planted(self):
        kernel = resolve_name(self.function)
        text = inspect.getsource(kernel.py_func).partition("\n")[2]  # without its decorator
        made = {}
        exec(replace_once(text, self.old, self.new, self.function), kernel.py_func.__globals__, made)
        options = {name: value for name, value in kernel.targetoptions.items() if name != "nopython"}
        mutated = numba.njit(**options)(made[kernel.__name__])
        with contextlib.ExitStack() as stack:
            for module in [module for name, module in sys.modules.items() if name.startswith("passwright")]:
                if vars(module).get(kernel.__name__) is kernel:
                    stack.enter_context(mock.patch.object(module, kernel.__name__, mutated))
            yield


def kernel(technique, bug, function, old, new):
    return Mutant(technique, bug, Kernel(f"passwright_reference.{function}", old, new))


def checker(bug, edit, function, old, new):
    return Mutant("checker", bug, edit(function, old, new))


COMPARE = "passwright_reference.ranges.compare"
# fmt: off
KERNELS = [
    kernel("sorted", "a triangle misses its last band", "raster.bands:_bin", "band_of_row[np.uint32(reaches[i, 2])]",
           "band_of_row[np.uint32(reaches[i, 1])]"),
    kernel("opaque", "the output merge has no depth test", "raster.merge:merge", "if how.writes_depth:", "if False:"),
    kernel("weighted_oit", "one row of samples is averaged", "pictures:_reduce", "down * stride + across", "across"),
    kernel("tonemap", "the encoder loses a bit of alpha", "srgb8:_encode", ", codes)", ", codes); codes[3] &= 254"),
    kernel("overlay", "decoding starts a channel late", "srgb8:_expand", "floats, 0,", "floats, 1,"),
]

CHECKER = [
    checker("ranges are a thousand times as wide", Kernel, f"{COMPARE}:pad", "slack = share", "slack = 1000 * share"),
    checker("ranges are narrowed, not widened", Kernel, f"{COMPARE}:pad", "slack = share", "slack = -share"),
    checker("a wrong pixel passes", Python, "passwright.verification.check.decision:reject", 'status="failed"',
            'status="passed"'),
]
# fmt: on
