"""Which passes exist: those of the installed plugins, and of any others that the caller names."""

import functools
import inspect
import logging
import os
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from ...core.arguments import several
from ...core.errors import PasswrightError, suggest
from ..base import Pass
from ..conventions.base import Convention
from ..conventions.finding import Conventions, choose_convention, main_file
from ..source import Source
from . import hooks
from .file_plugins import import_file

#: The path of a Python file, a module (or any object) with the hook, or a pass class.
Plugin = str | os.PathLike[str] | ModuleType | type[Pass]
Plugins = Plugin | Iterable[Plugin]

_BUILT_IN = "plugin 'builtin' "  # our own entry point
_HOOKS = _PASSES, _CONVENTIONS = "passwright_passes", "passwright_conventions"


class Registry(Mapping[str, type[Pass]]):
    """Passes by name. Making one changes no other.

    An installed plugin that fails is logged, and left out. One that the caller named raises.
    """

    def __init__(self, plugins: Plugins = (), *, files: set[Path] | None = None) -> None:
        """The plugin files that are read are added to `files`."""
        self._installed = _installed()
        self._named: list[tuple[str, list[Any]]] = []
        self._known: dict[str | None, _Offers] = {}
        for plugin in several(plugins):
            origin = _origin(plugin)
            kinds = _guarded(origin, functools.partial(_offered, plugin, set() if files is None else files))
            self._named.append((origin, kinds))
            self._known.clear()
            for kind in (kind for kind in kinds if issubclass(kind, Pass)):
                self[kind.name]  # a clash with what was asked for by name is reported at once

    @property
    def failures(self) -> dict[str, str]:
        """Why each installed plugin failed, by its name."""
        self._offers()
        return dict(self._installed.failures)

    @functools.cached_property
    def conventions(self) -> dict[str, Convention]:
        """Those of shader files, by name. A later plugin's takes the place of an earlier one's.

        Installed plugins are asked only now, so that a pipeline with no shader file doesn't wait for their imports.
        """
        offered = (*self._installed.ask(_CONVENTIONS), *self._named)
        return {kind.name: kind() for _, kinds in offered for kind in kinds if issubclass(kind, Convention)}

    def _offers(self, name: str | None = None) -> "_Offers":
        """All the passes, or at least those of one name, which plugins may find without importing the others."""
        if name not in self._known:
            offers: _Offers = {}
            for origin, kinds in (*self._installed.ask(_PASSES, name), *self._named):
                for kind in (kind for kind in kinds if not issubclass(kind, Convention)):
                    claims = offers.setdefault(kind.name, {})
                    # A file that is installed and also named with --plugin is one plugin, and the latter is fresher.
                    for same in [other for other in claims if other is not kind and _same_definition(other, kind)]:
                        del claims[same]
                    claims.setdefault(kind, origin)
            self._known[name] = offers
        return self._known[name]

    def __getitem__(self, name: str) -> type[Pass]:
        if name not in self:
            failed = "".join(f"; note that {problem}" for problem in self.failures.values())
            advice = f"{suggest(name, self._offers())} (a plugin must be installed, or given with --plugin)"
            raise PasswrightError(f"unknown pass {name!r}; {advice}{failed}", ("use",))
        if len(offers := self._offers(name)[name]) > 1:
            both = " and ".join(f"{kind.__qualname__} of {origin}" for kind, origin in offers.items())
            raise PasswrightError(f"two passes are named {name!r}: {both}; rename or remove one", ("use",))
        return next(iter(offers))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._offers(name)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._offers()))

    def __len__(self) -> int:
        return len(self._offers())

    def get(self, name: str, default: Any = None) -> Any:
        if name in self:
            return self[name]
        return default

    @property
    def passes(self) -> dict[str, type[Pass]]:
        return dict(self)

    def origin(self, name: str) -> str:
        """The plugin that offers a pass, for people."""
        return self._offers(name)[name][self[name]]

    def built_in(self) -> list[type[Pass]]:
        offers = (offer for kinds in self._offers().values() for offer in kinds.items())
        return [kind for kind, origin in offers if origin.startswith(_BUILT_IN)]

    def is_built_in(self, name: str) -> bool:
        return self.origin(name).startswith(_BUILT_IN)


@functools.cache
def installed() -> Registry:
    """The passes of the installed plugins."""
    return Registry()


def make_pass(use: str, /, **parameters: Any) -> Pass:
    """Make an installed pass by its registered name."""
    return installed()[use](**parameters)


def find_shader(
    path: Path, conventions: Conventions | None = None, name: str | None = None
) -> tuple[Convention, Source]:
    """The convention of a shader file or of a folder's one shader, and its source. By default, an installed one."""
    conventions = conventions or installed().conventions
    source = Source.read(main_file(path, conventions))
    return choose_convention(source, conventions, name), source


_Offers = dict[str, dict[type[Pass], str]]  # for each name, the classes that claim it, and their plugins


class _InstalledPlugins:
    """The plugins of the entry points. Each is asked a question once, and one that has failed is asked no more."""

    def __init__(self) -> None:
        from importlib.metadata import entry_points

        # pluggy's own loader gives up at the first plugin that fails to import.
        self._points = tuple(entry_points(group=hooks.PROJECT))
        self._answers: dict[tuple[int, str, str | None], list[Any]] = {}
        self._broken: set[tuple[int, str]] = set()
        self.failures: dict[str, str] = {}

    def ask(self, hook: str, name: str | None = None) -> Iterator[tuple[str, list[Any]]]:
        """Each plugin's origin, and what it returns from one hook."""
        for index, point in enumerate(self._points):
            if self._broken.isdisjoint([(index, _PASSES), (index, hook)]):
                origin = f"plugin {point.name!r} ({point.value})"
                try:
                    kinds = _guarded(origin, functools.partial(self._answer, index, hook, name))
                except PasswrightError as error:
                    self._broken.add((index, hook))
                    if self.failures.get(point.name) != str(error):
                        logging.getLogger("passwright").warning("%s", error)
                    self.failures[point.name] = str(error)
                else:
                    yield origin, kinds

    def _answer(self, index: int, hook: str, name: str | None) -> list[Any]:
        plugin = self._points[index].load()
        function = getattr(plugin, hook, None)
        key = index, hook, name if callable(function) and "name" in inspect.signature(function).parameters else None
        if key not in self._answers:
            self._answers.setdefault(key, _offered(plugin, set(), (hook,), key[2]))
        return self._answers[key]


_installed = functools.cache(_InstalledPlugins)


def _same_definition(one: type[Pass], other: type[Pass]) -> bool:
    if one.__qualname__ != other.__qualname__ or one.__module__ == other.__module__:
        return False
    try:
        return Path(inspect.getfile(one)).samefile(inspect.getfile(other))
    except (OSError, TypeError):
        return False


def _origin(plugin: Plugin) -> str:
    name = os.fspath(plugin) if isinstance(plugin, str | os.PathLike) else getattr(plugin, "__name__", plugin)
    return f"plugin {name!r}"


def _offered(plugin: Plugin, files: set[Path], asked: Collection[str] = _HOOKS, name: str | None = None) -> list[Any]:
    if isinstance(plugin, str | os.PathLike):
        files.add(path := Path(plugin).absolute())
        if not path.is_file():
            raise PasswrightError("there is no such file")
        plugin = import_file(path, files)
    is_class = isinstance(plugin, type) and issubclass(plugin, Pass | Convention)
    kinds = [plugin] if is_class else _ask(plugin, asked, name)
    for kind in kinds:
        is_pass = isinstance(kind, type) and issubclass(kind, Pass) and hasattr(kind, "kind")
        if not is_pass and not (isinstance(kind, type) and issubclass(kind, Convention)):
            raise PasswrightError(
                f"it offers {kind!r}, which is not a subclass of VertexPass, SurfacePass, DrawPass or ImagePass"
            )
        if not kind.name:
            raise PasswrightError(f'{kind.__qualname__} has no name; add `name = "..."` to the class')
    return kinds


def _ask(plugin: object, asked: Collection[str], name: str | None) -> list[Any]:
    """Call one plugin's hook, on a manager of its own so that its mistakes can be laid at its door."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin, "plugin")
    known = {each: getattr(manager.hook, each) for each in _HOOKS}
    try:
        manager.check_pending()
    except pluggy.PluginValidationError:
        unknown = next(caller.name for caller in manager.get_hookcallers(plugin) or () if not caller.has_spec())
        raise PasswrightError(f"there is no hook {unknown!r}; {suggest(unknown, known)}") from None
    if not (implemented := [hook for hook in known.values() if hook.get_hookimpls()]):
        raise PasswrightError("it offers no passes; add a function passwright_passes(), marked with @pw.hookimpl")
    offered: list[Any] = []
    for hook in (hook for hook in implemented if hook.name in asked):
        if not (results := hook(name=name)) or not isinstance(results[0], Iterable):
            what = "pass" if hook.name == _PASSES else "convention"
            raise PasswrightError(f"{hook.name}() must return a list of {what} classes")
        offered += results[0]
    return offered


def _guarded(origin: str, call: Callable[[], Any]) -> Any:
    """Run a plugin's code, so that whatever goes wrong names the plugin and its line."""
    try:
        return call()
    except (Exception, SystemExit) as error:
        problem = str(error) if isinstance(error, PasswrightError) else f"{type(error).__name__}: {error}"
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.name in ("<module>", *_HOOKS)]
        place = f" ({own[-1].filename}:{own[-1].lineno})" if own and not isinstance(error, SyntaxError) else ""
        raise PasswrightError(f"{origin} failed to load: {problem}{place}") from error
