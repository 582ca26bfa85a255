"""Sending users' passes to a worker as they are now, and getting results back in terms of the same classes."""

import contextlib
import io
import marshal
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from ....pass_api.base import Pass
from ....pass_api.plugins import file_plugins
from ....pass_api.source import DEFINED_AT

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_OURS = ("passwright", "passwright_passes", "passwright_reference")


class PluginPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """What a file plugin defines is found by running its file."""

    def reducer_override(self, value: Any) -> Any:
        return file_plugins.reduce(value) or super().reducer_override(value)


def local_file(module: ModuleType | None) -> str | None:
    """The file of a module that its user may be editing: one that is neither installed nor ours."""
    space = vars(module) if isinstance(module, ModuleType) else {}
    file, package = space.get("__file__"), str(space.get("__name__")).partition(".")[0]
    return file if isinstance(file, str) and not file.startswith(_LIBRARIES) and package not in _OURS else None


def pack(value: object, kinds: Iterable[type[Pass]]) -> tuple[bytes, list[type]]:
    """`value`, and the classes in it. The modules of `kinds` go by value: importing them might give other code."""
    classes: list[type] = []
    scopes: set[int] = set()

    class Sender(PluginPickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, CodeType):  # cloudpickle would drop its file's name, which errors are to give
                return marshal.loads, (marshal.dumps(value),)
            if isinstance(value, type):
                classes.append(value)
                scopes.add(id(vars(value).get("__pydantic_parent_namespace__") or self))
                if issubclass(value, Pass) and value.name:
                    value.model_rebuild()
            return super().reducer_override(value)

        def persistent_id(self, value: Any) -> str | None:
            """pydantic keeps all the variables of the function that defined a class. It is done with them."""
            return "scope" if id(value) in scopes else None

    with _by_value(kinds):
        pickler = Sender(file := io.BytesIO())
        pickler.dump(value)
        sent = list(classes)
        pickler.dump([(kind, DEFINED_AT.get(kind) if issubclass(kind, Pass) else None) for kind in sent])
    return file.getvalue(), sent


def unpack(parcel: bytes) -> tuple[Any, list[type]]:
    """In the worker: the value, and this process's classes in the order of the sender's."""
    unpickler = _Unpickler(parcel, {"scope": None})
    value, classes = unpickler.load(), unpickler.load()
    DEFINED_AT.update({kind: place for kind, place in classes if place})
    for member in vars(Pass).values():  # a class that came by value was asked about before it had its fields
        if isinstance(member, classmethod):
            getattr(member.__func__, "cache_clear", lambda: None)()
    return value, [kind for kind, _ in classes]


def pack_reply(value: object, classes: Sequence[type]) -> bytes:
    """Classes go back as their numbers. By value, they would overwrite the originals."""
    numbers = {id(kind): number for number, kind in enumerate(classes)}

    class Replier(PluginPickler):
        def persistent_id(self, value: Any) -> int | None:
            return numbers.get(id(value))

    Replier(file := io.BytesIO()).dump(value)
    return file.getvalue()


def unpack_reply(reply: bytes, classes: Sequence[type]) -> Any:
    return _Unpickler(reply, classes).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, known: Any) -> None:
        super().__init__(io.BytesIO(data))
        self._known = known

    def persistent_load(self, key: Any) -> Any:
        return self._known[key]


@contextlib.contextmanager
def _by_value(kinds: Iterable[type[Pass]]) -> Iterator[None]:
    names = {base.__module__ for kind in kinds for base in kind.__mro__ if not file_plugins.reduce(base)}
    names -= cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as stack:
        for module in (sys.modules[name] for name in names if local_file(sys.modules.get(name))):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
