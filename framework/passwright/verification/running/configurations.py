"""The ways in which an example is rendered and tested, and which of them each example takes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...graph.expansion import expand
from ...graph.pipeline import Pipeline
from ...graph.plan import Plan
from ...graph.steps import Draw
from ...pass_api.base import Pass
from ...pass_api.draw import DrawPass
from ...pass_api.image import ImagePass
from ...scene.mesh import Mesh
from ...scene.scene import Scene
from .sweeps import VariantSweep

METHOD = "method"  # the parameter that lists a pass's ways to one result
AUTO = "auto"
#: Samples. A larger frame is judged as its pipeline states it, without its depth and layers. The methods that it
#: doesn't choose are tried on a REDUCED copy, since at full size peeling alone takes a gigabyte. Laws get this size.
LARGE, REDUCED = 2**16, 2**14
#: Primitives. With more, layers are judged only if a pass reads them: peeling draws the whole scene for each.
DENSE = 2**17
REDUCED_POINTS = 512  # of each cloud, in such a copy
#: Segments. Where a draw has over the first number, such a copy keeps about the second, in runs of the third.
PILED_SEGMENTS, REDUCED_SEGMENTS, RUN = 2**12, 2**10, 2**7
ROUND = 10  # examples, of which the first runs in every configuration, and the second also tries the laws
BATCH = 25  # examples
ONE_MODEL = (1, 2)  # the examples in which a draw gets a plain model: by its usual variants, and by all the others
OPAQUE_TURNS = (1, 7)  # of a round: the examples whose meshes are all opaque. The first has default parameters too.


@dataclass(frozen=True)
class RunConfig:
    """A device, and what is asked of it.

    "steps" keeps every image, with depth and layers, and judges each. Devices fuse and skip work when nothing is
    kept, so a bare "frame" is judged too, and so is its "8-bit" encoding. "against" compares with an earlier version.
    """

    device: Literal["gl", "cpu:glsl", "plain cpu"]
    test: Literal["steps", "frame", "8-bit", "laws", "against"]
    method: str | None = None
    laws_of: type[Pass] | None = None  # whose laws to try, if not every pass's
    sweep: VariantSweep | None = None
    reduced: bool = False  # whether it runs on a small copy of the frame
    variants: tuple[tuple[str, str], ...] = ()  # for people: those that a defect's pipeline forces

    def __str__(self) -> str:
        method = f", method {self.method!r}" if self.method else ""
        method += "".join(f", variant {name} = {option!r}" for name, option in self.variants)
        how = {"8-bit": ", as 8-bit sRGB", "against": ", against the earlier version"}.get(self.test, "")
        return f"{self.device}{method}{how}"


def configs_for(
    pipeline: Pipeline, tested: type[Pass] | None, number: int | None, scene: Scene | None = None
) -> list[RunConfig]:
    """The configurations of the `number`th generated example, or with None of a user's own, which takes them all.

    Every example goes through every GPU method of the `tested` pass, or of all passes, and through the fast CPU paths.
    """
    passes = [technique for technique in pipeline.passes if tested in (None, type(technique))]
    offered = dict.fromkeys(method for technique in passes for method in methods_of(technique))
    methods: list[str | None] = [method for method in offered if method != AUTO] or [None]
    has_reference = all(technique.has_any_reference() for technique in pipeline.passes)
    # Behind an image pass, a bare frame's ranges may be too wide to show much, and cost far more to work out.
    chained = any(isinstance(technique, ImagePass) for technique in _with_those_brought(pipeline, scene)[1:])
    turn = None if number is None else number % ROUND
    sweep = None if number is None or pipeline.variants else _sweep(number, tested)

    configs = []
    if not turn:
        large = is_large(pipeline)
        configs += [RunConfig("gl", test, way) for test in ("steps", "frame") for way in ([None] if large else methods)]
        configs.append(RunConfig("gl", "8-bit"))
        if has_reference:
            configs += [RunConfig("cpu:glsl", "steps"), RunConfig("cpu:glsl", "frame")]
        if large and offered:
            configs += [RunConfig("gl", test, way, reduced=True) for test in ("steps", "frame") for way in methods]
        if has_reference and not large:
            configs += [RunConfig("cpu:glsl", "8-bit"), RunConfig("plain cpu", "steps")]
    if turn or sweep:
        test: Literal["steps", "frame"] = "steps" if chained or (turn and turn % 2 == 0) else "frame"
        # The automatic method mostly chooses among the others, but may have a short cut of its own for opaque scenes.
        for method in [*methods, AUTO] if AUTO in offered and turn in OPAQUE_TURNS else methods:
            configs.append(RunConfig("gl", test, method, sweep=sweep))
        configs += [RunConfig("cpu:glsl", test, sweep=sweep)] * has_reference
    if sweep and pipeline.passes and isinstance(pipeline.passes[-1], ImagePass):  # the encoding may be fused with it
        configs += [RunConfig("gl", "8-bit", sweep=sweep)] * sweep.compiles
        configs += [RunConfig("cpu:glsl", "8-bit", sweep=sweep)] * (has_reference and not chained)
    if (turn in (None, 1) or not has_reference) and any(technique.laws() for technique in passes):
        configs += [RunConfig("gl", "laws", method, tested) for method in methods]
    return configs


def _with_those_brought(pipeline: Pipeline, scene: Scene | None) -> Sequence[Pass]:
    """The passes that will run, such as those that make shadow maps."""
    if scene is not None:
        with suppress(Exception):  # the render meets it again, and reports it
            return expand(pipeline.at(0), scene, 0, pipeline.frame_size).pipeline.passes
    return pipeline.passes


def _sweep(number: int, tested: type[Pass] | None) -> VariantSweep | None:
    """Most sweeps take the place of a usual render, and so cost nothing. Those that compile are fewer."""
    if number == ONE_MODEL[1]:
        return VariantSweep(0, compiles=tested is not None and issubclass(tested, DrawPass))
    if number % ROUND in (1, 2, 8, 9):
        return None
    draws = tested is None or issubclass(tested, DrawPass)
    return VariantSweep(number, compiles=number == 0 or number % (ROUND if draws else 4 * ROUND) in (4, 7))


def is_large(pipeline: Pipeline) -> bool:
    width, height = pipeline.frame_size
    return width * height * pipeline.samples > LARGE


def with_fewer_points(scene: Scene) -> Scene:
    """For a small copy of a frame: points keep their size in pixels, so a cloud would be hundreds of layers deep."""

    def thinned(mesh: Mesh) -> Mesh:
        count = mesh.geometry.primitive_count
        if count <= REDUCED_POINTS or count > len(mesh.geometry.points):
            return mesh
        return mesh.replace(geometry=mesh.geometry.part(range(0, count, -(-count // REDUCED_POINTS))))

    return scene.replace(meshes=list(map(thinned, scene.meshes)))


def with_fewer_lines(scene: Scene, plan: Plan) -> Scene:
    """For a small copy of the frame that `plan` draws: lines keep their width in pixels, so they would pile up too.

    Where a pass makes lines from triangles, those are thinned. They stay in runs, in which most have their neighbours.
    """

    def segments(meshes: Sequence[Mesh]) -> int:
        return sum(len(mesh.geometry.lines) for mesh in meshes)

    drawn = max((segments(step.meshes) for step in plan.steps.values() if isinstance(step, Draw)), default=0)
    if drawn <= PILED_SEGMENTS:
        return scene
    from_triangles = drawn > segments(scene.meshes)

    def thinned(mesh: Mesh) -> Mesh:
        geometry = mesh.geometry
        if geometry.primitive_count <= RUN or not (len(geometry.lines) or (from_triangles and len(geometry.triangles))):
            return mesh
        runs = np.arange(geometry.primitive_count) // RUN
        return mesh.replace(geometry=geometry.part(np.flatnonzero(runs % (drawn // REDUCED_SEGMENTS) == 0)))

    return scene.replace(meshes=list(map(thinned, scene.meshes)))


def reduced(pipeline: Pipeline) -> Pipeline:
    """The pipeline at a size of about REDUCED samples."""
    share = math.sqrt(REDUCED / (math.prod(pipeline.frame_size) * pipeline.samples))
    return pipeline.replace(size=[math.ceil(side * share) for side in pipeline.frame_size])


def with_method(pipeline: Pipeline, method: str | None) -> Pipeline:
    """The pipeline with `method` chosen in each pass that offers it."""
    if method is None:
        return pipeline
    passes = [each.replace(**{METHOD: method}) if method in methods_of(each) else each for each in pipeline.passes]
    return pipeline.replace(passes=passes)


def methods_of(technique: Pass) -> tuple[str, ...]:
    shape = technique.parameters().get(METHOD)
    return shape.choices if shape else ()
