"""Planting a bug in the built-in passes for the length of a `with` block. No file is changed."""

import contextlib
import inspect
import sys
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from unittest import mock

import passwright as pw
import passwright_passes
from passwright.pass_api import source


class StaleMutant(Exception):
    """The code that a mutant changes is no longer there, so it would test nothing."""


def replace_once(text, old, new, place):
    if text.count(old) != 1:
        raise StaleMutant(f"{place} has {old!r} {text.count(old)} times, not once")
    return text.replace(old, new)


@dataclass(frozen=True)
class Glsl:
    """A change to the GLSL in a file of the passes, or of the framework."""

    file: str
    old: str
    new: str

    @contextlib.contextmanager
    def planted(self):
        package = pw if self.file.startswith(("backends/", "pass_api/")) else passwright_passes
        path = Path(package.__file__).parent / self.file
        replace_once(path.read_text("utf-8"), self.old, self.new, self.file)
        read = source._current

        def mutated(*arguments):
            found = read(*arguments)
            if any(origin.file == str(path) for origin in found.origins):
                return replace(found, text=found.text.replace(self.old, self.new))
            return found

        with mock.patch.object(source, "_current", mutated):
            yield


@dataclass(frozen=True)
class Python:
    """A change to a function that drives a device, named as "module:function"."""

    function: str
    old: str
    new: str

    @contextlib.contextmanager
    def planted(self):
        function = inspect.unwrap(resolve_name(self.function))
        text = replace_once(textwrap.dedent(inspect.getsource(function)), self.old, self.new, self.function)
        made = {}
        exec(text, function.__globals__, made)
        original, function.__code__ = function.__code__, inspect.unwrap(made[function.__name__]).__code__
        try:
            yield
        finally:
            function.__code__ = original


class Mutant:
    """A plausible bug, and the pass whose verification must find it."""

    def __init__(self, technique, bug, *edits):
        self.technique, self.edits = technique, edits
        self.name = f"{technique}: {bug}"

    @contextlib.contextmanager
    def planted(self):
        with contextlib.ExitStack() as stack:
            stack.callback(_forget)
            for edit in self.edits:
                stack.enter_context(edit.planted())
            _forget()
            yield


def _forget():
    """Empty the caches that could hold a shader or a table from before."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("passwright.backends.gl", "passwright.pass_api.glsl", "passwright_passes")):
            for member in vars(module).values():
                if hasattr(member, "cache_clear") and member.__module__ == name:
                    member.cache_clear()
