"""The ways in which a shader's result can join its target."""

import functools
from typing import Any

import moderngl

from ..errors import PasswrightError, suggest
from ..technique.draw import Blend

_FACTORS = {
    name: getattr(moderngl, name.upper())
    for base in ("src_color", "src_alpha", "dst_color", "dst_alpha")
    for name in ("zero", "one", base, f"one_minus_{base}")
}
_NAMED = {
    "over": ("one", "one_minus_src_alpha"),
    "under": ("one_minus_dst_alpha", "one"),
    "add": ("one", "one"),
    "multiply": ("dst_color", "zero"),
    "min": ("one", "one"),
    "max": ("one", "one"),
}
_EQUATIONS: dict[Blend, int] = {"min": moderngl.MIN, "max": moderngl.MAX}


def set_blend(gl: Any, blend: Blend) -> int:
    """Returns the flag to enable for it."""
    if blend == "replace":
        return 0
    gl.blend_func, gl.blend_equation = _factors(blend), _EQUATIONS.get(blend, moderngl.FUNC_ADD)
    return moderngl.BLEND


@functools.cache
def _factors(blend: Blend) -> tuple[int, ...]:
    if isinstance(blend, str) and blend not in _NAMED:
        raise PasswrightError(f"unknown blend {blend!r}; {suggest(blend, [*_NAMED, 'replace'])}")
    names = _NAMED[blend] if isinstance(blend, str) else blend
    if len(names) not in (2, 4) or not all(name in _FACTORS for name in names):
        raise PasswrightError(f"a blend is two or four of {', '.join(_FACTORS)}, not {blend!r}")
    return tuple(_FACTORS[name] for name in names)
