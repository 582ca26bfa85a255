"""The built-in techniques: an ordinary plugin, with one module or folder per pass."""

import importlib
import pkgutil

import passwright as pw

_MODULES = [found.name for found in pkgutil.iter_modules(__path__)]


@pw.hookimpl
def passwright_passes(name: str | None) -> list[type[pw.Pass]]:
    """Each pass is in the module of its own name."""
    modules = [importlib.import_module(f"{__name__}.{each}") for each in _MODULES if name in (None, each)]
    return [
        value
        for module in modules
        for key, value in vars(module).items()
        if not key.startswith("_")
        and isinstance(value, type)
        and issubclass(value, pw.Pass)
        and value.__module__ == module.__name__
    ]


@pw.hookimpl
def passwright_conventions() -> list[type[pw.Convention]]:
    from .conventions.apply import PassApply
    from .conventions.isf import Isf
    from .conventions.plain_main import PlainMain
    from .conventions.shadertoy import Shadertoy, ShadertoyExport
    from .conventions.transitions import Transition

    return [PassApply, Shadertoy, PlainMain, Transition, Isf, ShadertoyExport]
