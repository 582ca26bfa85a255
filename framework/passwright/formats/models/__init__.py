"""Model files. Each format has a module with `read(source) -> Contents`, imported when it is first needed."""

import os
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import PasswrightError
from ...core.types import Vec3
from ...scene.camera import Camera
from ...scene.mesh import Mesh
from .looks import NEUTRAL
from .source import Contents, ModelSource

__all__ = ["NEUTRAL", "SUFFIXES", "Model", "read_model"]

_READERS = {".glb": "gltf", ".gltf": "gltf", ".obj": "obj", ".ply": "ply", ".stl": "stl", ".txt": "patches"}
SUFFIXES = tuple(_READERS)
VTK_SUFFIXES = (".vtk", ".vtp", ".vtu", ".vti", ".vtr", ".vts", ".vtm", ".pvtp", ".pvtu", ".pvd", ".vtkhdf")


class Model(NamedTuple):
    """What a model file holds, in the file's own coordinates."""

    meshes: tuple[Mesh, ...]
    cameras: Mapping[str, Camera]  # by name, in the order of the scene
    files: tuple[Path, ...]  # every file that was read or looked for, the model first
    up: Vec3 = (0.0, 1.0, 0.0)


def read_model(
    path: str | os.PathLike[str], *, allow: Iterable[str | os.PathLike[str]] = (), subdivisions: int | None = None
) -> Model:
    """Read glTF, GLB, OBJ, PLY, STL or Bézier patches. Whatever is left out is logged, in one line.

    The model may refer to files in its own folder tree, and in the folders of `allow`. `subdivisions` is the
    number of cells along each side of a patch.
    """
    source = ModelSource(Path(path), [allow] if isinstance(allow, str | os.PathLike) else allow, subdivisions)
    try:
        contents = _contents(source)
    except PasswrightError as error:
        raise PasswrightError(f"{os.fspath(path)!r}: {error}") from None
    source.report()
    return Model(tuple(contents.meshes), dict(contents.cameras), tuple(source.files), contents.up)


def _contents(source: ModelSource) -> Contents:
    # Newell's own files have no suffix.
    reader = _READERS.get(source.path.suffix.lower() or ".txt")
    if reader is None:
        if source.path.suffix.lower() in VTK_SUFFIXES:
            raise PasswrightError(f"VTK's files go through PyVista: pw.Scene(pyvista.read({source.path.name!r}))")
        raise PasswrightError(f"not a kind of model that can be read; those end in {', '.join(SUFFIXES)}")
    if source.subdivisions is not None and reader != "patches":
        raise PasswrightError("subdivisions applies to Bézier patches, and this file holds triangles")
    with np.errstate(all="ignore"):  # a damaged file overflows; each reader checks its results
        contents: Contents = import_module(f".{reader}", __name__).read(source)
    return contents
