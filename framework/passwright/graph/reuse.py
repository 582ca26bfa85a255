"""Keeping, from one frame to the next, the images that passes name and that nothing has changed: a shadow map, say."""

from collections.abc import Mapping
from typing import NamedTuple

from ..pass_api.base import Pass
from ..scene.camera import View
from .authorship import is_built_in
from .frame import Storage
from .plan import Plan
from .resources import COLOR, Resource
from .steps import Draw, Fill, Filter, Reduce, Step

CLOCK = frozenset({"pw_time", "pw_frame", "pw_frame_rate"})


class _Same:
    """Equal only for the same objects, which it keeps alive."""

    def __init__(self, *objects: object) -> None:
        self._held, self._ids = objects, list(map(id, objects))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self._ids == other._ids


class Reuse(NamedTuple):
    """What one frame can spare itself, by step."""

    found: Mapping[int, Storage]
    skipped: frozenset[int]  # only the images that were found need these
    wanted: Mapping[int, object]  # the recipe of each image to keep


NO_REUSE = Reuse({}, frozenset(), {})


class KeptImages:
    """A recipe is all that an image depends on. Only one that comes from other cameras than the main one has one."""

    def __init__(self) -> None:
        self._kept: list[tuple[object, Storage]] = []

    def reuse(self, plan: Plan, views: Mapping[int, View], clock: object, device: object) -> Reuse:
        """`views` has the camera of each step that has its own. What this plan has no use for is dropped."""
        recipes: dict[int, object] = {}
        for index, step in plan.steps.items():
            if (index in views or isinstance(step, Fill)) and all(read.step in recipes for read in step.needs()):
                reads = [(recipes[read.step], read.port) for read in step.needs()]
                recipes[index] = device, _own_recipe(step, views.get(index), clock), reads
        others = [step for index, step in plan.steps.items() if index not in recipes]
        needed = {plan.result, *plan.carried.values(), *(resource.step for resource in plan.kept.values())}
        needed |= {read.step for step in others for read in step.reads.values()}
        named = {index for step in others for index in step.named.values()}
        wanted = {index: recipes[index] for index in named - needed if index in views and index in recipes}
        found = {index: image for index in wanted for recipe, image in self._kept if recipe == wanted[index]}
        needed |= named | {step.index for step in others}
        for index, step in reversed(list(plan.steps.items())):
            if index in found and any(read.step == index and read.port != COLOR for read in _reads(plan, needed)):
                del found[index]
            if index in needed and index not in found:
                needed.update(read.step for read in step.needs())
        self._kept = [(wanted[index], image) for index, image in found.items()]
        return Reuse(found, frozenset(plan.steps.keys() - needed), wanted)

    def clear(self) -> None:
        self._kept = []

    def keep(self, recipe: object, image: Storage) -> None:
        self._kept.append((recipe, image))


def _reads(plan: Plan, indices: set[int]) -> list[Resource]:
    return [read for index in indices for read in plan.steps[index].reads.values()]


def _own_recipe(step: Step, view: View | None, clock: object) -> object:
    if view is None or isinstance(step, Reduce):
        return step.size, getattr(step, "color", None)
    assert isinstance(step, Draw | Filter)
    passes: list[Pass] = [*getattr(step, "surfaces", ()), step.technique]
    sources = [technique.sources() for technique in passes]
    # Only of the built-in passes is it known that no Python and no other GLSL of theirs reads the time.
    timeless = all(is_built_in(type(each)) for each in passes)
    timeless = timeless and all(CLOCK.isdisjoint(source.mentions) for own in sources for source in own)
    drawn = (_Same(*step.meshes), step.applies.tobytes(), step.scale) if isinstance(step, Draw) else None
    return step.size, view.view.tobytes(), view.projection.tobytes(), timeless or clock, drawn, passes, sources
