"""Whether a pass runs by its reference or by its GLSL."""

import functools
from collections.abc import Callable, Hashable
from enum import Enum, auto
from typing import Any, TypeVar, cast

from ..errors import CompileError, PasswrightError
from ..plan.steps import Plan
from ..technique.base import Pass
from ..technique.draw import DrawPass
from ..technique.image import ImagePass
from ..technique.program import PassProgram, pass_program, reference_program
from ..technique.surface import SurfacePass
from .recent import Recent

Made = TypeVar("Made")

#: What a fragment's GLSL may read beside its argument, by the kind of pass.
_INPUTS = {
    "image": {"gl_FragCoord", "gl_FrontFacing"},
    "surface": {"gl_FragCoord", "gl_FrontFacing", "pw_linear_depth"},
    "draw": {"gl_FragCoord", "gl_FrontFacing", "pw_linear_depth", "pw_v_triangle"},
}


class Prefer(Enum):
    """What a pass runs by if it has both. Except with PLAIN, a faster method that it declares comes before either."""

    PLAIN = auto()  # the reference, with no short cuts
    REFERENCE = auto()
    GLSL = auto()
    GLSL_IF_VALID = auto()  # GLSL that doesn't compile is no error where there is a reference


class Router:
    """Chooses for one frame of a plan. `kept` lasts between frames, and `notes` are for the caller."""

    def __init__(self, prefer: Prefer, plan: Plan, kept: Recent[Any]) -> None:
        self._prefer, self._plan, self.kept = prefer, plan, kept
        self.plain = prefer is Prefer.PLAIN
        self.notes: list[str] = []

    def keep(self, technique: Pass, key: Hashable, make: Callable[[], Made]) -> Made:
        """Something made from one of the plan's passes, for as long as each frame has this plan and asks for it."""
        return cast(Made, self.kept.get((id(self._plan), id(technique), key), (self._plan, technique), make))

    def takes_short_cuts(self, technique: Pass) -> bool:
        """Whether to use its `render_cpu` or its `blending`, if it has one."""
        return not (self.plain and technique.has_any_reference())

    def glsl(self, technique: Pass) -> PassProgram | None:
        """Its own or its reference's; None if it runs by a reference in Python. If it can't run, the error says why."""
        has_reference = technique.has_any_reference()
        if has_reference and self._prefer in (Prefer.PLAIN, Prefer.REFERENCE):
            return self._reference(technique)
        try:
            return self.keep(technique, "GLSL", lambda: _runnable(technique))
        except CompileError as error:
            if not has_reference or self._prefer is Prefer.GLSL:
                raise CompileError(f"pass {technique.name!r}: {error}") from None
            self.notes.append(f"pass {technique.name!r} ran by its reference, since its GLSL didn't compile: {error}")
        except _NeedsGpu as error:
            if not has_reference:
                raise PasswrightError(f"pass {technique.name!r} has no reference, and {error}") from None
        return self._reference(technique)

    def _reference(self, technique: Pass) -> PassProgram | None:
        if technique.has_reference():
            return None
        try:
            return self.keep(technique, "reference", lambda: _for_the_cpu(reference_program(technique), technique.kind))
        except _NeedsGpu as error:
            raise PasswrightError(f"pass {technique.name!r}: in its reference, {error}") from None


def plain_glsl(technique: Pass) -> PassProgram | None:
    """The pass's GLSL, if it compiles and is all that the GPU runs of the pass."""
    try:
        return _plain(technique)
    except (CompileError, _NeedsGpu):
        return None


def why_not_plain(technique: Pass) -> str | None:
    """Why it has no `plain_glsl`, as the rest of a sentence."""
    try:
        _plain(technique)
    except CompileError as error:
        return f"its GLSL doesn't compile for the CPU: {error}"
    except _NeedsGpu as error:
        return str(error)
    return None


def runs_glsl(technique: Pass) -> bool:
    """Whether `cpu:glsl` is sure to run a pass by its GLSL."""
    kind, bases = type(technique), (ImagePass, SurfacePass, DrawPass)
    for method in "render_cpu", "blending":
        if getattr(kind, method, None) not in [getattr(base, method, None) for base in bases]:
            return False
    try:
        _runnable(technique)
    except (_NeedsGpu, CompileError):
        return False
    return not getattr(technique, "only_cuts", False)


class _NeedsGpu(Exception):
    """The rest of a sentence about a pass."""


def _runnable(technique: Pass) -> PassProgram:
    return _for_the_cpu(_plain(technique), technique.kind)


def _for_the_cpu(compiled: PassProgram | None, kind: str) -> PassProgram:
    from passwright_reference.glsl import native

    assert compiled is not None
    if obstacle := _obstacle(compiled, kind):
        raise _NeedsGpu(f"{obstacle}, so it runs only on a GL device")
    if kind != "image" and (taken := native.derivatives(compiled.program).taken):
        obstacle = f"its GLSL takes a derivative at {taken.position}, for which the CPU's fragments have no neighbours"
        raise _NeedsGpu(f"{obstacle}, so it runs only on a GL device")
    return compiled


def _plain(technique: Pass) -> PassProgram:
    if _has_own_gl(type(technique)):
        raise _NeedsGpu("its own render_gl runs only on a GL device")
    source = technique.source()
    if not source.text.strip():
        raise _NeedsGpu("no GLSL")
    compiled = pass_program(technique, source)
    if obstacle := _obstacle(compiled, technique.kind):
        raise _NeedsGpu(f"{obstacle}, so it runs only on a GL device")
    return compiled


@functools.lru_cache(256)
def _has_own_gl(kind: type[Pass]) -> bool:
    """Whether it overrides `render_gl`, other than to hand `gpu.apply` what `glsl_inputs` has for the CPU."""
    if getattr(kind, "render_gl", None) is DrawPass.render_gl:
        return False
    nearest = next((base for base in kind.__mro__ if vars(base).keys() & {"render_gl", "glsl_inputs"}), None)
    return nearest not in (None, DrawPass, ImagePass) and "glsl_inputs" not in vars(nearest)


@functools.lru_cache(256)
def _obstacle(compiled: PassProgram, kind: str) -> str | None:
    program = compiled.program
    for name in sorted(program.inputs.keys() - {*compiled.arguments, *_INPUTS[kind]}):
        return f"its GLSL reads {name}"
    for name in sorted(program.outputs.keys() - {*compiled.arguments, "return"}):
        return f"its GLSL writes {name}"
    return None
