"""Examples from a user's own strategies, with whatever those leave out generated as usual."""

from collections.abc import Mapping
from typing import Any

from hypothesis import strategies as st

from ...core.errors import PasswrightError, suggest
from ...graph.pipeline import Pipeline
from ...pass_api.base import Pass
from ...pass_api.draw import DrawPass
from ...scene.picture import as_picture
from ...scene.scene import Scene
from ..example import Example
from .choices import refuse
from .examples import examples
from .parameters import ATTEMPTS, as_keywords, draw_pass
from .pipelines import IMAGES

PARTS = ("parameters", "pictures", "scenes", "examples")

Strategies = Mapping[str, st.SearchStrategy[Any]]


def as_strategies(given: Mapping[str, Any] | None) -> Strategies:
    """Check what `strategies=` or `Pass.strategies()` gives."""
    if not isinstance(given := given or {}, Mapping):
        raise PasswrightError(f"strategies: give a dict with any of the keys {', '.join(PARTS)}, not {given!r:.80}")
    strategies = dict(given)
    if "parameters" in strategies:
        strategies["parameters"] = as_keywords(strategies["parameters"])
    for part, strategy in strategies.items():
        if part not in PARTS:
            raise PasswrightError(f"strategies: unknown key {part!r}; {suggest(part, PARTS)}")
        if not isinstance(strategy, st.SearchStrategy):
            raise PasswrightError(f"strategies: {part!r} must be a Hypothesis strategy, not {strategy!r:.80}")
    return strategies


@st.composite
def customised(
    draw: st.DrawFn,
    technique: type[Pass] | Pass | None,
    usual: st.SearchStrategy[Example],
    own: Strategies,
    generated: bool,
) -> Example:
    """`usual` is the strategy that `technique`, or a pipeline, would have had. Its passes may be `generated`."""
    if "examples" in own:
        return _as_example(draw(own["examples"]))
    if "parameters" in own and technique is not None:
        usual = examples(draw_pass(draw, technique, IMAGES, own["parameters"]))
    pipeline, scene, time = draw(usual)
    if "pictures" in own:
        pipeline = pipeline.replace(input=_picture(draw, own["pictures"]), size=None)
    if "scenes" in own and any(isinstance(each, DrawPass) for each in pipeline.passes):
        if not isinstance(scene := draw(own["scenes"]), Scene):
            raise PasswrightError(f"strategies: 'scenes' must draw a Scene, not {scene!r:.80}")
        pipeline = pipeline.replace(input_depth=None)  # which was made for the camera of the scene that this replaces
        if generated:  # the passes may be limited to meshes that only generated scenes have
            passes = [each.replace(meshes=None) if "meshes" in each.wiring else each for each in pipeline.passes]
            pipeline = pipeline.replace(passes=passes)
    return Example(pipeline, scene, time)


def _picture(draw: st.DrawFn, strategy: st.SearchStrategy[Any]) -> Any:
    for _ in range(ATTEMPTS):
        try:
            return as_picture(draw(strategy))
        except PasswrightError as error:  # such as for a NaN, which a strategy of floats draws now and then
            refusal = error
    return refuse(f"strategies: 'pictures' drew no valid picture. The last was: {refusal}")


def _as_example(drawn: Any) -> Example:
    parts = drawn if isinstance(drawn, tuple) else (drawn, Scene())
    if len(parts) not in (2, 3) or not isinstance(parts[0], Pipeline) or not isinstance(parts[1], Scene):
        wanted = "a Pipeline, (pipeline, scene) or (pipeline, scene, time)"
        raise PasswrightError(f"strategies: 'examples' must draw {wanted}, not {drawn!r:.80}")
    return Example(*parts)
