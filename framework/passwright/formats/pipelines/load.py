"""Loading a pipeline file, a shader, a model or a picture."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core import limits
from ...core.color import reading_a_file
from ...core.errors import PasswrightError, suggest
from ...core.track import Track
from ...graph.calibration import calibrated
from ...graph.compiler import make_plan
from ...graph.expansion import expand
from ...graph.pipeline import Pipeline
from ...graph.selection import drawn_names
from ...pass_api.base import Pass
from ...pass_api.conventions.finding import suffixes
from ...pass_api.plugins.registry import Plugins, Registry, installed
from ...pass_api.surface import SurfacePass
from ...pass_api.vertex import VertexPass
from ...scene.camera import POSE_MATRICES, Camera, displaced_by
from ...scene.mesh import Mesh
from ...scene.scene import Scene
from .assets import Assets
from .bare_models import default_for
from .clouds import fitted_points
from .document import require_file
from .meshes import build_meshes
from .outline import PipelineOutline, read_outline
from .overrides import Overrides, override
from .passes import build_pass
from .recipe import DEFAULTS, Recipe, WantedSize, completed
from .shaders import by_itself, shader_outline
from .table import KeyLocation, Table

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Loaded:
    pipeline: Pipeline
    scene: Scene
    files: frozenset[Path]  # everything that was read for them, file plugins and GLSL included
    registry: Registry


def load(
    path: StrPath,
    plugins: Plugins = (),
    *,
    overrides: Overrides = (),
    size: WantedSize | None = None,
    input: Any = None,
    allow: Sequence[StrPath] = (),
) -> tuple[Pipeline, Scene]:
    """Read a pipeline file; or a shader, a model or a picture, with a default pipeline.

    `plugins` are paths, modules or pass classes. `overrides` are settings such as `{"blur.sigma": 8}`.
    `size` may lack a side, as in `(400, None)`, which keeps the aspect.
    `input` is a picture to start from, or a model that takes the place of the file's first one.
    `allow` names folders, beside its own, from which a model may read.
    """
    loaded = load_with_files(path, plugins, overrides=overrides, size=size, input=input, allow=allow)
    return loaded.pipeline, loaded.scene


def load_with_files(path: StrPath, plugins: Plugins = (), *, files: set[Path] | None = None, **options: Any) -> Loaded:
    """`load`, with the files that the result depends on. `files` gets them too, even if loading fails."""
    return load_recipe(Recipe.of(path, plugins, **options), files)


@reading_a_file()
def load_recipe(recipe: Recipe, files: set[Path] | None = None) -> Loaded:
    files = set() if files is None else files
    outline, registry = _outline(recipe, files)
    assets = Assets(files, recipe.allow)
    kind = kind_of(recipe.path, registry)
    bare = kind == "model" or (kind == "shader" and any("file" in table.values for table in outline.meshes))
    if bare and not outline.camera.values.keys() & {"up", "use", *POSE_MATRICES}:
        outline.camera.set("up", assets.model(outline.meshes[0]).up, KeyLocation(""))
    model = _meshes(outline, assets) if bare else None
    if kind == "model" and model:
        outline.passes = _outline(recipe, files, registry, model)[0].passes
    pipeline = _pipeline(outline, registry, assets, model)
    if kind == "shader":
        pipeline = by_itself(pipeline, has_meshes=bool(outline.meshes))
    if recipe.size is not None and recipe.keeps_aspect:
        pipeline = pipeline.replace(size=completed(recipe.size, pipeline.frame_size))
    meshes = _meshes(outline, assets) if model is None else fitted_points(model, pipeline.frame_size)
    cameras = {name: _camera(table, assets) for name, table in outline.cameras.items()}
    scene = _calibrated(Scene(meshes, _camera(outline.camera, assets), cameras=cameras), outline, pipeline)
    _require_something(assets, pipeline, scene)
    for technique in _checked_passes(outline, pipeline, scene):
        files.update(file for source in technique.sources() for file in source.files)
    return Loaded(pipeline, scene, frozenset(files), registry)


@reading_a_file()
def load_passes(recipe: Recipe, files: set[Path]) -> tuple[Pass, ...]:
    """Check what can be checked without reading a model."""
    outline, registry = _outline(recipe, files)
    unread = () if kind_of(recipe.path, registry) == "model" else None
    return _pipeline(outline, registry, Assets(files, recipe.allow), unread).passes


def _outline(
    recipe: Recipe, files: set[Path], registry: Registry | None = None, model: Sequence[Mesh] = ()
) -> tuple[PipelineOutline, Registry]:
    """Of a model by itself, the passes depend on its meshes, once they are read."""
    files.add(recipe.path)
    registry = Registry(recipe.plugins, files=files) if registry is None else registry
    kind = kind_of(recipe.path, registry)
    path = recipe.path if kind == "pipeline" else DEFAULTS / f"{kind}.toml"
    if kind == "model":
        path = default_for(model, recipe.overrides)
    if kind == "shader":
        on_model = isinstance(recipe.input, Path) and kind_of(recipe.input) == "model"
        outline = shader_outline(recipe.path, on_model, registry, files)
    else:
        outline = read_outline(path, files)
    if kind in ("model", "picture"):
        _set_input(outline, recipe.path)
    if recipe.input is not None:
        _set_input(outline, recipe.input)
    written = outline.settings.values.get("size"), dict(outline.camera.values)
    override(outline, recipe.overrides, recipe.folder, registry, may_add=path.parent == DEFAULTS)
    if recipe.size is not None and not recipe.keeps_aspect:
        outline.settings.set("size", recipe.size, KeyLocation(""))
    if all(written[1].get(key) is outline.camera.values.get(key) for key in ("intrinsics", "projection")):
        outline.lens_size = written[0] or "input"
    for table in (outline.camera, *outline.cameras.values(), *outline.meshes, *outline.passes):
        _check_tracks(table)
    return outline, registry


def _check_tracks(table: Table) -> None:
    """Check each track by itself, since an error from inside a value doesn't say which track it is about."""
    tracks = table.values.get("animate")
    for name, track in tracks.items() if isinstance(tracks, dict) else ():
        try:
            if isinstance(track, dict):
                Track(**track)
        except PasswrightError as error:
            raise table.error(f"animating {name!r}: {error}", "animate", name, *error.key) from None


def kind_of(path: Path, registry: Registry | None = None) -> str:
    """Whether a file is a "pipeline", a "shader", a "model" or a "picture", by its name."""
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return "pipeline"
    shaders = suffixes((installed() if registry is None else registry).conventions)
    if suffix in shaders or path.is_dir():
        return "shader"
    from ...images import files as pictures

    if suffix in pictures.SUFFIXES:
        return "picture"
    from .. import models

    if suffix in (*models.SUFFIXES, *models.VTK_SUFFIXES, ""):
        return "model"
    require_file(path)
    known = f"a pipeline (.toml), a shader ({' '.join(shaders)}), "
    known += f"a model ({' '.join(models.SUFFIXES)}) or a picture ({' '.join(pictures.SUFFIXES)})"
    raise PasswrightError(f"can't tell what {path.name!r} is from its name; give {known}")


def _set_input(outline: PipelineOutline, source: Any) -> None:
    """Start from a picture, or put a model in place of the first one that the outline names."""
    place = KeyLocation("")
    if not isinstance(source, Path) or kind_of(source) != "model":
        outline.settings.set("input", source, place)
        return
    table = next((table for table in outline.meshes if "file" in table.values), None)
    if table is None:
        outline.meshes.append(table := Table(place))
    table.set("file", source, place)


def _pipeline(outline: PipelineOutline, registry: Registry, assets: Assets, model: Sequence[Mesh] | None) -> Pipeline:
    passes = [build_pass(table, registry, assets, model) for table in outline.passes]
    # Which of a model's meshes show depends on the passes, whose defaults are then fitted to those alone.
    if model and len(shown := list(filter(drawn_names(passes).shows, model))) < len(model):
        passes = [build_pass(table, registry, assets, shown) for table in outline.passes]
    settings = dict(outline.settings.values)
    settings |= {key: assets.picture(outline.settings, key) for key in ("input", "input_depth") if key in settings}
    images = {name: assets.picture(outline.images, name) for name in outline.images.values}
    with outline.settings.blamed():
        return Pipeline(passes, images=images, **settings)


def _meshes(outline: PipelineOutline, assets: Assets) -> list[Mesh]:
    meshes: list[Mesh] = []
    triangles = 0
    for table in outline.meshes:
        parts = build_meshes(table, assets)
        meshes += parts
        triangles += sum(part.geometry.primitive_count for part in parts)
        with table.blamed():
            limits.require("triangles, lines and points", triangles, limits.TRIANGLES)
            limits.require("meshes", len(meshes), limits.MESHES)
    return meshes


def _require_something(assets: Assets, pipeline: Pipeline, scene: Scene) -> None:
    """Where models leave surface passes with nothing to work on, the fault is not the pipeline's."""
    if (
        assets.models
        and not scene.meshes
        and any(isinstance(each, SurfacePass | VertexPass) for each in pipeline.passes)
    ):
        name = next(iter(assets.models.values())).files[0].name
        raise PasswrightError(f"{name!r} has no triangles, lines or points to draw")


def _checked_passes(outline: PipelineOutline, pipeline: Pipeline, scene: Scene) -> Sequence[Pass]:
    """The passes, with those that they bring, if their wiring is right."""
    try:
        expansion = expand(pipeline.at(0), scene, 0, pipeline.frame_size)
        make_plan(expansion, scene.meshes.at(0), {}, cameras=scene.cameras)
        return expansion.pipeline.passes
    except PasswrightError as error:
        match error.key:
            case ("pass", int(index), *key) if index < len(outline.passes):
                raise outline.passes[index].error(str(error), *key) from error.__cause__
        raise outline.settings.error(str(error), *error.key) from error.__cause__


def _calibrated(scene: Scene, outline: PipelineOutline, pipeline: Pipeline) -> Scene:
    """A file's intrinsics and projection are for its own size, so another size shows the same view."""
    size = (pipeline.input and pipeline.input.size) if outline.lens_size == "input" else outline.lens_size
    if not size or size in (pipeline.frame_size, [*pipeline.frame_size]):
        return scene
    with outline.settings.blamed("size"):
        return calibrated(scene, pipeline, size)


def _camera(table: Table, assets: Assets) -> Camera:
    table.allow_only((*Camera.model_fields, "use"), "camera: ")
    fields = dict(table.values)
    with table.blamed():
        if (use := fields.pop("use", None)) is None:
            return Camera(**fields)
        cameras = {name: camera for model in assets.models.values() for name, camera in model.cameras.items()}
        cameras = {str(index): camera for index, camera in enumerate(cameras.values())} | cameras
        if str(use) not in cameras:
            raise table.error(f"camera: the models have no camera {use!r}; {suggest(str(use), cameras)}", "use")
        defaults = {key: Camera.model_fields[key].default for key in displaced_by(fields)}
        return cameras[str(use)].replace(**defaults | fields)
