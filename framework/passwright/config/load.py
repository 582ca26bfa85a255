"""Loading a pipeline file, a model or a picture."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import PasswrightError, suggest
from ..pipeline import Pipeline
from ..plan.wiring import make_plan
from ..registry import Plugins, Registry, with_plugins
from ..scene.camera import Camera
from ..scene.mesh import Mesh
from ..scene.scene import Scene
from ..types import Size
from .assets import Assets
from .document import require_file
from .meshes import build_meshes
from .outline import Outline, read_outline
from .overrides import Overrides, override
from .passes import build_pass
from .table import Place, Table

DEFAULTS = Path(__file__).parent.parent / "defaults"
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Loaded:
    pipeline: Pipeline
    scene: Scene
    files: frozenset[Path]  # everything that was read for them, loose plugins and GLSL included
    registry: Registry


def load(
    path: StrPath,
    plugins: Plugins = (),
    *,
    overrides: Overrides = (),
    size: Size | None = None,
    input: Any = None,
    allow: Sequence[StrPath] = (),
) -> tuple[Pipeline, Scene]:
    """Read a pipeline file; or a model or a picture, with a default pipeline.

    `plugins` are paths, modules or pass classes. `overrides` are settings such as `{"blur.sigma": 8}`.
    `input` is a picture to start from, or a model that takes the place of the file's first one.
    `allow` names folders, beside its own, from which a model may read.
    """
    loaded = load_with_files(path, plugins, overrides=overrides, size=size, input=input, allow=allow)
    return loaded.pipeline, loaded.scene


def load_with_files(
    path: StrPath,
    plugins: Plugins = (),
    *,
    overrides: Overrides = (),
    size: Size | None = None,
    input: Any = None,
    allow: Sequence[StrPath] = (),
    files: set[Path] | None = None,
) -> Loaded:
    """`load`, with the files that the result depends on. `files` gets them too, even if loading fails."""
    if not isinstance(path, str | os.PathLike):
        raise PasswrightError(f"give the path of a file to load, not {type(path).__name__}")
    files = set() if files is None else files
    path = Path(path)
    files.add(path.absolute())
    registry = with_plugins(plugins, files)
    require_file(path)
    kind = kind_of(path)
    if kind == "pipeline":
        outline = read_outline(path, files)
    else:
        outline = read_outline(DEFAULTS / f"{kind}.toml", files)
        set_input(outline, path, Place(kind))
    if input is not None:
        set_input(outline, input, Place("input"))
    override(outline, overrides, registry, may_add=kind != "pipeline")
    if size is not None:
        outline.settings.set("size", size, Place("size"))
    pipeline, scene = _build(outline, registry, Assets(files, allow))
    return Loaded(pipeline, scene, frozenset(files), registry)


def kind_of(path: Path) -> str:
    """Whether a file is a "pipeline", a "model" or a "picture", by its name."""
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return "pipeline"
    from ..files import pictures

    if suffix in pictures.SUFFIXES:
        return "picture"
    from ..files import models

    if suffix in models.SUFFIXES:
        return "model"
    known = f"a pipeline (.toml), a model ({' '.join(models.SUFFIXES)}) or a picture ({' '.join(pictures.SUFFIXES)})"
    raise PasswrightError(f"can't tell what {path.name!r} is from its name; give {known}")


def set_input(outline: Outline, source: Any, place: Place) -> None:
    """Start from a picture, or put a model in place of the first one that the outline names."""
    source = Path(source) if isinstance(source, str | os.PathLike) else source
    if not isinstance(source, Path) or kind_of(source) != "model":
        outline.settings.set("input", source, place)
        return
    table = next((table for table in outline.meshes if "file" in table.values), None)
    if table is None:
        outline.meshes.append(table := Table(place))
    table.set("file", source, place)


def _build(outline: Outline, registry: Registry, assets: Assets) -> tuple[Pipeline, Scene]:
    passes = [build_pass(table, registry, assets) for table in outline.passes]
    settings = dict(outline.settings.values)
    if "input" in settings:
        settings["input"] = assets.picture(outline.settings, "input")
    images = {name: assets.picture(outline.images, name) for name in outline.images.values}
    with outline.settings.blamed():
        pipeline = Pipeline(passes, images=images, **settings)

    meshes: list[Mesh] = []
    triangles = 0
    for table in outline.meshes:
        parts = build_meshes(table, assets)
        meshes += parts
        triangles += sum(len(part.geometry.triangles) for part in parts)
        with table.blamed():
            limits.require("triangles", triangles, limits.TRIANGLES)
    scene = Scene(meshes, _camera(outline, assets))

    try:
        make_plan(pipeline.at(0), scene.meshes.at(0), {})
    except PasswrightError as error:
        match error.key:
            case ("pass", int(index), *key) if index < len(outline.passes):
                raise outline.passes[index].error(str(error), *key) from error.__cause__
        raise outline.settings.error(str(error), *error.key) from error.__cause__
    return pipeline, scene


def _camera(outline: Outline, assets: Assets) -> Camera:
    table = outline.camera
    table.allow_only((*Camera.model_fields, "use"), "camera: ")
    fields = dict(table.values)
    with table.blamed():
        if (use := fields.pop("use", None)) is None:
            return Camera(**fields)
        cameras = {name: camera for model in assets.models.values() for name, camera in model.cameras.items()}
        cameras = {str(index): camera for index, camera in enumerate(cameras.values())} | cameras
        if str(use) not in cameras:
            raise table.error(f"camera: the models have no camera {use!r}; {suggest(str(use), cameras)}", "use")
        lens = {"fov": None, "height": None} if fields.keys() & {"fov", "height"} else {}
        return cameras[str(use)].replace(**lens | fields)
