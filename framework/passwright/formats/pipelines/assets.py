"""The files that a pipeline file names. Each is read once, and remembered."""

import inspect
import os
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...core import limits
from ...core.errors import PasswrightError, suggest
from ...scene.cell_block import PREFIX, with_blocks_gathered
from ...scene.geometry import Geometry, is_attribute
from ...scene.material import TextureFile
from ...scene.picture import Picture, as_data, as_picture
from ...scene.primitives import INDEX_KEYS, question_triangles
from ...scene.stacks import StackFile, TextureOptions, TextureStack
from .document import require_file
from .table import Table

if TYPE_CHECKING:
    from ..models import Model

MAX_ARRAY_BYTES = 3 * limits.TRIANGLES * 3 * 8  # the positions of the largest mesh


class Assets:
    def __init__(self, files: set[Path], allow: Sequence[str | os.PathLike[str]]) -> None:
        self.files = files
        self.allow = allow
        self.models: dict[object, Model] = {}
        self._pictures: dict[tuple[Path, bool], Picture] = {}
        self._stacks: dict[object, TextureStack] = {}
        self._geometries: dict[object, Geometry] = {}

    def file(self, table: Table, key: str) -> Path:
        path = table.path(key)
        self.files.add(path)
        with table.blamed(key):
            require_file(path)
        return path

    def picture(self, table: Table, key: str, *, data: bool = False) -> Picture:
        """Written as a path, or as {file = PATH, data = true}. `data` is what it is if that doesn't say."""
        written = table.values[key]
        with table.blamed(key):
            if hasattr(written, "__array_interface__") or isinstance(written, Picture):  # set from Python
                return as_data(written) if data else as_picture(written)
            if isinstance(written, dict):
                inner = table.inner(key)
                inner.allow_only(("file", "data"), f"{key}: ")
                if "file" not in written or not isinstance(data := written.get("data", data), bool):
                    raise PasswrightError(f'{key} should be a path, or such as {{file = "n.png", data = true}}')
                table, key = inner, "file"
            path = self.file(table, key)
            if (path, data) not in self._pictures:
                self._pictures[path, data] = Picture(path, data=data)
        return self._pictures[path, data]

    def stack(self, table: Table, key: str, kind: type[TextureStack], defaults: TextureOptions) -> TextureStack:
        """Written as a path, a list of paths, or a table with one of those as its `file`."""
        written, options, inner, name = table.values[key], defaults.stated(), table, key
        with table.blamed(key):
            if isinstance(written, dict):
                inner, name = table.inner(key), "file"
                inner.allow_only(StackFile.model_fields, f"{key}: ")
                if name not in written:
                    raise PasswrightError(f'{key} should be a path, a list of paths, or such as {{file = "a.npy"}}')
                options |= {option: value for option, value in written.items() if option != name}
            elif not isinstance(written, str | list | int | float):  # set from Python
                return kind.parse(written, defaults)
            paths = inner.paths(name)
            self.files.update(paths)
            for path in paths:
                require_file(path)
            source = tuple(paths) if isinstance(inner.values[name], list) else paths[0]
            if (known := (kind, source, TextureOptions(**options))) not in self._stacks:
                self._stacks[known] = kind(source, **options)
        return self._stacks[known]

    def material(self, table: Table) -> dict[str, Any]:
        """A mesh's material, with its pictures read."""
        material, values = table.inner("material"), {}
        for name, written in material.values.items():
            values[name] = written
            if isinstance(written, str):
                values[name] = {"picture": self.picture(material, name, data=True)}
            elif isinstance(written, dict):
                texture, fields = material.inner(name), dict(written)
                texture.allow_only(TextureFile.model_fields, f"material.{name}: ")
                if "file" not in fields:
                    raise texture.error(f"material.{name}: a texture needs a file")
                data = fields.pop("data", None)
                if data is not None and (not isinstance(data, bool) or fields.setdefault("color", not data) == data):
                    raise texture.error(f"material.{name}: data should be true or false, and unlike color", "data")
                del fields["file"]
                values[name] = {"picture": self.picture(texture, "file", data=not fields.get("color")), **fields}
        return values

    def attributes(self, table: Table, group: str) -> dict[str, Any]:
        """Each is a list, or the path of a .npy file."""
        named = table.inner(group)
        return {name: self._npy(named, name) if isinstance(a, str) else a for name, a in named.values.items()}

    def _npy(self, table: Table, key: str) -> NDArray[Any]:
        path = self.file(table, key)
        with table.blamed(key):
            try:
                limits.require(f"the bytes of {path.name!r}", path.stat().st_size, MAX_ARRAY_BYTES)
                with path.open("rb") as stream:
                    return _read_array(stream)
            except (OSError, EOFError, ValueError, SyntaxError) as error:
                raise PasswrightError(f"{path.name!r} is not a readable .npy file: {error}") from None

    def model(self, table: Table) -> "Model":
        from ..models import read_model

        path, subdivisions = self.file(table, "file"), _subdivisions(table)
        allow = (*self.allow, *table.paths("allow"))
        if (key := (path, subdivisions, allow)) not in self.models:
            with table.blamed("file"):
                self.models[key] = read_model(path, allow=allow, subdivisions=subdivisions)
            self.files.update(self.models[key].files)
        return self.models[key]

    def shape(self, table: Table) -> Geometry:
        from ...scene.shapes import SHAPES

        name, subdivisions = table.values["shape"], _subdivisions(table)
        if not isinstance(name, str) or name not in SHAPES:
            raise table.error(f"unknown shape {name!r}; {suggest(str(name), SHAPES)}", "shape")
        if subdivisions is not None and "subdivisions" not in inspect.signature(SHAPES[name]).parameters:
            raise table.error(f"a {name} has no subdivisions", "subdivisions")
        options = {} if subdivisions is None else {"subdivisions": subdivisions}
        if (name, subdivisions) not in self._geometries:
            with table.blamed("subdivisions"):
                self._geometries[name, subdivisions] = SHAPES[name](**options)
        return self._geometries[name, subdivisions]

    def arrays(self, table: Table) -> Geometry:
        path = self.file(table, "arrays")
        # Where the table says what the positions make, they don't also make a triangle of each three.
        joined = any(name in table.values for name in INDEX_KEYS)
        if (key := (path, joined)) not in self._geometries:
            with table.blamed("arrays"):
                arrays: dict[str, Any] = {"triangles": ()} if joined else {}
                arrays |= with_blocks_gathered(_read_npz(path))
                self._geometries[key] = Geometry(**arrays)
            question_triangles(arrays, self._geometries[key].positions, repr(path.name))
        return self._geometries[key]


def _subdivisions(table: Table) -> int | None:
    given = table.values.get("subdivisions")
    if given is not None and (type(given) not in (int, float) or given % 1):
        raise table.error(f"subdivisions = {given!r}: should be a whole number", "subdivisions")
    return None if given is None else int(given)


def _read_npz(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            own = (name for name in members if not name.startswith(PREFIX))
            for name in (name for name in own if name not in Geometry.KEYS and not is_attribute(name)):
                raise PasswrightError(f"{path.name!r} has an unknown array {name!r}; {suggest(name, Geometry.KEYS)}")
            if "positions" not in members:
                raise PasswrightError(f"{path.name!r} has no array named 'positions'")
            return {name: _read_member(archive, member) for name, member in members.items()}
    except PasswrightError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError, SyntaxError) as error:
        raise PasswrightError(f"{path.name!r} is not a readable .npz file: {error}") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    limits.require(f"the bytes of {member.filename!r}", member.file_size, MAX_ARRAY_BYTES)
    with archive.open(member) as stream:
        return _read_array(stream)


def _read_array(stream: IO[bytes]) -> NDArray[Any]:
    """Unlike `np.load`, this allocates what the file holds, and not what its header claims."""
    first = np.lib.format.read_magic(stream) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = read_header(stream)
    return np.frombuffer(stream.read(), dtype).reshape(shape, order="F" if fortran else "C")
