"""Writing a pipeline and a scene as a pipeline file that loads back equal."""

import os
from collections import Counter
from collections.abc import Mapping
from enum import Enum
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import tomli_w
from pydantic import BaseModel

from ...core.atomic import replacing
from ...core.errors import PasswrightError
from ...core.naming import make_folder
from ...graph.pipeline import Pipeline
from ...images.files import write_picture
from ...pass_api.base import Pass
from ...scene.cell_block import flattened_blocks
from ...scene.geometry import Geometry
from ...scene.material import MaterialTexture
from ...scene.picture import Picture
from ...scene.scene import Scene
from ...scene.stacks import TextureStack

INLINE_ROWS = 96  # a geometry with more vertices or triangles, over all its uses, goes into an .npz
WIDTH = 100


def save(path: str | os.PathLike[str], pipeline: Pipeline, scene: Scene | None = None, *, comment: str = "") -> None:
    """Write a pipeline file. Its pictures and large meshes go into the folder `<stem>.data` beside it.

    Those are named by their content, and written first, so an interrupted save leaves the old file working.
    """
    scene = Scene() if scene is None else scene
    if not isinstance(pipeline, Pipeline) or not isinstance(scene, Scene):
        raise PasswrightError("give save a path, a Pipeline and a Scene, in that order")
    if Path(path).suffix.lower() != ".toml":
        raise PasswrightError(f"can't save to {os.fspath(path)!r}: the name of a pipeline file ends with .toml")
    writer = _Writer(Path(path).absolute())
    settings = _stated(pipeline)
    settings.pop("passes", None)
    images = settings.pop("images", {})
    blocks = [
        "\n".join(f"# {''.join(filter(str.isprintable, line))}".rstrip() for line in comment.splitlines()),
        writer.table("", settings),
        writer.table("[camera]", _stated(scene.camera)),
        *(
            writer.table(header := f"[cameras.{_key(name)}]", _stated(camera)) or header
            for name, camera in scene.cameras.items()
        ),
        writer.table("[images]", images),
    ]
    uses = Counter(mesh.geometry.digest for mesh in scene.meshes)
    for mesh in scene.meshes:
        fields = _stated(mesh)
        arrays = writer.geometry(fields.pop("geometry"), uses[mesh.geometry.digest])
        blocks.append(writer.table("[[mesh]]", fields | arrays))
    blocks += [writer.table("[[pass]]", {"use": _name(each)} | _stated(each)) for each in pipeline.passes]
    with replacing(path) as file:
        file.write(("\n\n".join(filter(None, blocks)) + "\n").encode(errors="replace"))


def _name(technique: Pass) -> str:
    if not technique.name:
        raise PasswrightError(f"can't save {type(technique).__name__}: it has no `name` to be found by")
    return technique.name


def _stated(value: BaseModel) -> dict[str, Any]:
    """The fields worth writing: those that aren't the default, and every parameter that a pass was given."""
    stated = {}
    for name, field in type(value).model_fields.items():
        own = getattr(value, name)
        given = isinstance(value, Pass) and name in value.model_fields_set and own not in (None, {})
        if given or (name in value.model_fields_set and own != field.get_default(call_default_factory=True)):
            stated[name] = own
    return stated


class _Writer:
    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        self.data = path.with_suffix(".data")
        self.written: set[Path] = set()

    def table(self, header: str, fields: Mapping[str, Any]) -> str:
        fields = dict(fields)
        tracks = {} if header == "[images]" else fields.pop("animate", {})
        key = _dotted_key if header == "[[pass]]" else _key
        lines = [f"{key(name)} = {self.value(value, wrap=True)}" for name, value in fields.items()]
        lines += [f"animate.{key(name)} = {self.value(track)}" for name, track in tracks.items()]
        return "\n".join([header, *lines]).strip() if lines else ""

    def value(self, value: Any, *, wrap: bool = False) -> str:
        match value:
            case None:
                return "{}"
            case Picture():
                path = self._picture(value)
                return self.value({"file": path, "data": True} if value.is_data else path)
            case TextureStack():
                path = self.data / f"{value.digest[:16]}.npy"
                if self._is_new(path):
                    with replacing(path) as file:
                        np.save(file, value.samples)
                return self.value({"file": path, **value.options.stated()})
            case MaterialTexture():
                stated = {name: own for name, own in _stated(value).items() if name != "picture"}
                return self.value({"file": self._picture(value.picture), **stated})
            case PurePath():
                path = Path(value).absolute()
                return self.value((path.relative_to(self.folder) if self.folder in path.parents else path).as_posix())
            case Enum():
                return self.value(value.value)
            case BaseModel():
                return self.value(_stated(value))
            case Mapping():
                return "{" + ", ".join(f"{_key(key)} = {self.value(item)}" for key, item in value.items()) + "}"
            case tuple() | list() | set() | frozenset() | np.ndarray():
                items = [self.value(item) for item in value]
                if wrap and sum(map(len, items)) > WIDTH:
                    return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
                return "[" + ", ".join(items) + "]"
            case np.number():
                return str(value)  # the shortest digits that give the same float32
            case str() | int() | float():
                return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")
        raise PasswrightError(f"can't save a {type(value).__name__} in a pipeline file")

    def geometry(self, geometry: Geometry, uses: int) -> dict[str, Any]:
        arrays: dict[str, Any] = geometry.arrays() | flattened_blocks(geometry.cell_blocks)
        if not geometry.cell_blocks and max(map(len, arrays.values())) * uses <= INLINE_ROWS:
            return {key: getattr(geometry, key) for key in dict.fromkeys(key.partition(".")[0] for key in arrays)}
        path = self.data / f"{geometry.digest[:16]}.npz"
        if self._is_new(path):
            with replacing(path) as file:
                np.savez(file, **arrays)
        return {"arrays": path}

    def _picture(self, picture: Picture) -> Path:
        bits = 8 * picture.samples.itemsize
        has_credits = picture.metadata.dpi or picture.metadata.authors or picture.metadata.copyright
        suffix = ".png" if bits < 32 else ".tif" if has_credits else ".npy"
        path = self.data / (picture.digest[:16] + suffix)
        if self._is_new(path):
            write_picture(path, picture, bits=bits)
        return path

    def _is_new(self, path: Path) -> bool:
        if path in self.written:
            return False
        make_folder(self.data)
        self.written.add(path)
        return True


def _dotted_key(name: object) -> str:
    return ".".join(map(_key, str(name).split(".")))


def _key(name: object) -> str:
    return tomli_w.dumps({str(name): 0}).removesuffix(" = 0\n")
