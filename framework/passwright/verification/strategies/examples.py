"""Everything that one render needs, with the scene made to suit the passes."""

from collections.abc import Iterable, Mapping

from hypothesis import strategies as st

from ...core.track import Track
from ...graph.expansion import expand
from ...graph.pipeline import Pipeline
from ...pass_api.base import Pass
from ...pass_api.image import ImagePass
from ...scene.camera import Camera
from ...scene.scene import Scene
from ..example import Example
from .choices import between, one_in, pick, whole
from .depths import draw_depth
from .landmarks import Landmarks
from .parameters import pass_class
from .pipelines import any_pipelines, around, framed
from .scenes import scenes
from .sources import has_feedback, with_cameras, with_small_maps
from .uniforms import draw_open_parameters

LAST_FRAME = 5  # of a pipeline with feedback
ROUND_TIMES = (0.0, 0.0, 0.0, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 30.0, 100.0)  # at which an effect may start, end or turn


def examples(
    subject: type[Pass] | Pass | str | None = None, *, kinds: Iterable[type[Pass] | str] | None = None
) -> st.SearchStrategy[Example]:
    """Examples that exercise one pass, or with no `subject`, whole pipelines of `kinds`.

    A class or a name has its parameters varied. An instance keeps its own.
    """
    if subject is None:
        return _with_scene(any_pipelines(kinds))
    return _with_scene(around(subject if isinstance(subject, Pass) else pass_class(subject)))


def variations(pipeline: Pipeline, cameras: Mapping[str, Camera] | None = None) -> st.SearchStrategy[Example]:
    """Examples that keep a pipeline's passes, values and samples, with other scenes, pictures and unset uniforms."""
    return _with_scene(_reframed(pipeline), cameras)


@st.composite
def _reframed(draw: st.DrawFn, pipeline: Pipeline) -> Pipeline:
    draws = not all(isinstance(technique, ImagePass) for technique in pipeline.passes)
    with_input = pipeline.input is not None or (one_in(draw, 3) if draws else not one_in(draw, 12))
    kept = {name: getattr(pipeline, name) for name in ("samples", "fps", "background", "images", "variants")}
    passes = [draw_open_parameters(draw, technique) for technique in with_small_maps(draw, pipeline.passes)]
    return framed(draw, passes, with_input=with_input, **kept)


@st.composite
def _with_scene(
    draw: st.DrawFn, source: st.SearchStrategy[Pipeline], cameras: Mapping[str, Camera] | None = None
) -> Example:
    pipeline = draw(source)
    time = between(draw, 0, max(4.0, pipeline.duration)) if one_in(draw, 2) else 0.0
    expanded = expand(pipeline.at(0), Scene(), 0, pipeline.frame_size).pipeline
    if feedback := has_feedback(expanded):  # every frame before it is rendered too
        time = draw(whole(0, LAST_FRAME)) / pipeline.frame_rate
    if all(isinstance(technique, ImagePass) for technique in expanded.passes):
        return Example(pipeline, Scene(), time if time or feedback else pick(draw, ROUND_TIMES))
    names = dict.fromkeys(name for technique in pipeline.passes for name in getattr(technique, "meshes", None) or ())
    landmarks = Landmarks.of(pipeline.at(time).passes)
    scene = draw(scenes(size=pipeline.frame_size, names=list(names), landmarks=landmarks))
    if time and one_in(draw, 10):
        moving = scene.meshes[0]
        track = Track(times=(0, 4), values=(moving.translate, tuple(x + 0.25 for x in moving.translate)))
        scene = scene.replace(meshes=[moving.replace(animate={"translate": track}), *scene.meshes[1:]])
    scene = with_cameras(draw, scene, pipeline, cameras or {})
    if (scene.camera.projection or None not in scene.camera.planes) and one_in(draw, 12):
        pipeline = pipeline.replace(input_depth=draw_depth(draw, scene, pipeline.frame_size))
    return Example(pipeline, scene, time)
