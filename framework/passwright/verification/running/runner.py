"""Checking one example against its ranges and laws, in every configuration that can render it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from passwright_reference.glsl.diagnostics import Finding
from passwright_reference.variants import choosing

from ...backends.cpu.device import CpuDevice
from ...backends.cpu.methods import Prefer, runs_glsl
from ...backends.gl.device import GlDevice
from ...backends.ranges.analysis import ShaderAnalysis, headline
from ...backends.ranges.interval_image import UNKNOWN
from ...backends.ranges.job import has_heavy_steps
from ...backends.ranges.precision import Precision
from ...backends.renderer import Device, Renderer
from ...core.color import premultiplied
from ...core.errors import ContextLostError, PasswrightError
from ...core.types import Floats
from ...core.variants import forcing
from ...graph.expansion import with_a_draw
from ...graph.feedback import FrameHistory
from ...graph.frame import Frame
from ...graph.job import Planner
from ...graph.pipeline import Pipeline
from ...pass_api.base import Pass
from ...pass_api.calling import blaming
from ...scene.picture import Picture
from ...scene.scene import Scene
from ..check.checker import Checker
from ..check.verdict import Verdict
from ..earlier.comparison import compare_versions, joined
from ..earlier.version import Earlier
from ..example import Example
from .configurations import (
    DENSE,
    LARGE,
    METHOD,
    RunConfig,
    is_large,
    methods_of,
    reduced,
    with_fewer_lines,
    with_fewer_points,
    with_method,
)
from .laws import BrokenLaw, Trial
from .memory import free_garbage, is_heavy, with_small_textures
from .sweeps import SweepChooser

CPUS = {"cpu:glsl": Prefer.GLSL_IF_VALID, "plain cpu": Prefer.PLAIN}
NO_NAN = "makes no NaN or infinity"


@dataclass(frozen=True, eq=False)
class Defect:
    """Something wrong: a pixel outside its range, a broken law, a finding, or an error."""

    example: Example
    config: RunConfig
    problem: str
    cause: Verdict | BrokenLaw | Finding | None = None
    technique: Pass | None = None


class ExampleResult(NamedTuple):
    verdict: Verdict | None  # of the first configuration, which is the GPU's
    defect: Defect | None = None  # other than a finding

    @property
    def analysis(self) -> ShaderAnalysis:
        return ShaderAnalysis() if self.verdict is None else self.verdict.analysis


def witness(example: Example, config: RunConfig, finding: Finding) -> Defect:
    return Defect(example, config, headline(finding), finding)


def explicit(example: Example) -> Example:
    """The same example with its default draw written out, so that the draw's methods and laws are tested too."""
    passes = [technique for _, technique in with_a_draw(example.pipeline.passes, bool(example.scene.meshes))]
    same = len(passes) == len(example.pipeline.passes)
    return example if same else example._replace(pipeline=example.pipeline.replace(passes=passes))


class Runner:
    """Runs examples on one OpenGL renderer, and on the CPU both by its fastest ways and by the references."""

    def __init__(
        self, gl: Renderer, precision: Precision | str = "default", waive: frozenset[str] = frozenset()
    ) -> None:
        self.gl, self.precision, self.waive = gl, precision, waive
        self.tested: type[Pass] | None = None  # the pass under test, if there is just one
        self.earlier: Earlier | None = None  # the version that it is held to, if there is one
        self.notes: set[str] = set()  # what the driver had to do differently, such as a method that it lacks
        self.place = ""  # which example is running, for people
        #: Told of each thing that is about to run, by a function that gives its example, configuration and place.
        self.observe: Callable[[Callable[[], tuple[Example, RunConfig, str]]], None] = lambda describe: None
        self._cpus: dict[str, Device] = {name: CpuDevice(prefer) for name, prefer in CPUS.items()}

    def run(self, example: Example, configs: list[RunConfig]) -> ExampleResult:
        """Stop at the first configuration that goes wrong."""
        checks, first = {False: ExampleCheck(self, example)}, None
        for config in configs:
            if config.reduced not in checks:
                checks[True] = checks[False].reduced()
            check = checks[config.reduced]
            example = check.example
            check.forced = example.pipeline.variants
            try:
                check.with_method(config.method)
                check.note(config, check.forced)
                if first is None and (preview := check.checker.preview()).never_ends:
                    return ExampleResult(Verdict("failed", "it would hang a GPU", analysis=preview))
                if first is None and check.checker.vertex_analysis.is_undefined:  # a device would refuse to draw it
                    return ExampleResult(Verdict("failed", "its vertices are undefined", analysis=preview))
                if config.test == "against":
                    verdict, defect = check.try_earlier(config)
                    first = joined(first, verdict) if first is not None and verdict is not None else first
                elif config.test == "laws":
                    verdict, defect = None, check.try_laws(config)
                else:
                    verdict, defect = check.try_config(config)
            except ContextLostError:
                raise  # every later example would seem to fail too, and shrinking could reset the GPU again and again
            except Exception as error:
                problem = str(error) if isinstance(error, PasswrightError) else f"{type(error).__name__}: {error}"
                verdict, defect = None, Defect(example, config, problem)
            first = verdict if first is None else first
            if defect:
                pinned, config = check.pinned(config)
                return ExampleResult(first, replace(defect, example=pinned, config=config))
        return ExampleResult(first)

    def render(self, example: Example, device: str, keep: frozenset[str] = frozenset()) -> Frame:
        pipeline, scene, time = example
        if device != "gl":
            with forcing(pipeline.variants):
                job = (planner := Planner(self._cpus[device].run_vertices)).job(pipeline, scene, time=time, keep=keep)
                return FrameHistory().render(planner, pipeline, job, self._cpus[device].run)
        frame = self.gl.render(pipeline, scene, time=time, keep=keep)
        self.notes.update(frame.extras.notes)
        if self.gl.device.name == "cpu:glsl":
            passed_over = (technique.name for technique in pipeline.passes if not runs_glsl(technique))
            self.notes.update(f"cpu:glsl may not run the GLSL of {name}: verify it on gl" for name in passed_over)
        return frame

    @contextmanager
    def disposable(self, device: str) -> Iterator[None]:
        """Free all the main memory that a device takes meanwhile.

        A software driver gets a context of its own for that: llvmpipe's queue keeps deleted textures until it ends.
        """
        usual, gl = self.gl, self.gl.device
        free_garbage()
        if device == "gl" and isinstance(gl, GlDevice) and gl.software and gl.context.owned:
            self.gl = Renderer(gl.name)
        try:
            yield
        finally:
            if self.gl is not usual:
                self.gl, own = usual, self.gl
                own.close()
            if device in CPUS:
                self._cpus[device] = CpuDevice(CPUS[device])
            free_garbage()


class ExampleCheck:
    """One example, whose ranges are worked out once for all its configurations."""

    def __init__(self, runner: Runner, example: Example) -> None:
        self.runner, self.example = runner, example
        self.forced = example.pipeline.variants  # in the latest configuration
        self._pipelines: dict[str | None, Pipeline] = {}  # by method
        self._analysis: ShaderAnalysis | None = None  # of the first configuration; the others run the same GLSL
        self._lawful: set[tuple[int, str | None]] = set()  # passes, by place and method, whose laws have been tried
        self._bare: dict[str, Frame] = {}  # of a large example, by device

    @cached_property
    def checker(self) -> Checker:
        return self._checker_of(self.example)

    def _checker_of(self, example: Example) -> Checker:
        (pipeline, scene, time), runner = example, self.runner
        return Checker(
            pipeline,
            scene,
            precision=runner.precision,
            time=time,
            waive=runner.waive,
            tested=runner.tested,
            lazy=is_large(pipeline),
        )

    def reduced(self) -> "ExampleCheck":
        """The check of a small copy, in which the findings are already known."""
        small = self.example._replace(pipeline=reduced(self.example.pipeline), scene=self._light_scene)
        check = ExampleCheck(self.runner, small)
        check._analysis = self._analysis
        heavy = self._is_heavy
        vars(self).pop("checker", None)  # its ranges have served every large frame
        self._bare.clear()
        if heavy:
            free_garbage()
        return check

    @property
    def _is_heavy(self) -> bool:
        return is_heavy(self.example) or has_heavy_steps(self.checker.job.plan)

    @cached_property
    def _light_scene(self) -> Scene:
        """For frames far smaller than the example's, which would read only the coarse levels of large textures."""
        scene = with_small_textures(self.example.scene) if is_heavy(self.example) else self.example.scene
        if not is_large(self.example.pipeline):
            return scene
        return with_fewer_lines(with_fewer_points(scene), self.checker.job.plan)

    @property
    def keep(self) -> frozenset[str]:
        if is_large(self.example.pipeline):
            return frozenset({"steps"})
        return self.checker.keep - ({"layers"} if sum(self.example.primitives.values()) > DENSE else set())

    def note(self, config: RunConfig, forced: dict[str, str]) -> None:
        """Say which configuration is running, with which variants so far."""
        self.forced, place = forced, self.runner.place
        self.runner.observe(lambda: (*self.pinned(config), place))

    def pinned(self, config: RunConfig) -> tuple[Example, RunConfig]:
        """The example with all that was chosen written into it, so that shrinking and a replay take the same paths."""
        pipeline = self._pipelines.get(config.method, self.example.pipeline)
        pipeline = pipeline.replace(variants=self.forced) if self.forced else pipeline
        config = replace(config, sweep=None, reduced=False, variants=tuple(sorted(self.forced.items())))
        return self.example._replace(pipeline=pipeline), config

    def with_method(self, method: str | None) -> Pipeline:
        if method not in self._pipelines:
            self._pipelines[method] = with_method(self.example.pipeline, method)
        return self._pipelines[method]

    def try_config(self, config: RunConfig) -> tuple[Verdict, Defect | None]:
        example = self.example._replace(pipeline=self.with_method(config.method))
        frame = self._render(example, config)
        with forcing(example.pipeline.variants if config.test == "8-bit" else {}):
            made = frame.rgba8() if config.test == "8-bit" else frame
        verdict = self.checker.judge(made, of=frame, findings=self._analysis is None)
        self._analysis = self._analysis or verdict.analysis
        # An undefined value is the cause of whatever the device made of it, and is reported as that.
        if self._analysis.is_undefined:
            return verdict, None
        fault = verdict.fault
        # Without a fault, only a step that has no ranges can hold a NaN.
        if not self.checker.excuses_nan and (max(fault.high) >= UNKNOWN if fault else verdict.status != "passed"):
            for label, pixels in _images(frame, example.pipeline):
                if not np.isfinite(pixels).all():
                    broken = BrokenLaw(np.asarray(~np.isfinite(pixels).all(axis=-1)), pixels)
                    return verdict, Defect(example, config, f"{label}: breaks the law {NO_NAN!r}: {broken}", broken)
        return verdict, Defect(example, config, verdict.reason, verdict, fault.technique) if fault else None

    def _render(self, example: Example, config: RunConfig) -> Frame:
        keep = self.keep if config.test == "steps" else frozenset()
        if is_large(example.pipeline) and config.sweep is None:
            return self._render_large(example, config)
        if config.sweep is None:
            return self.runner.render(example, config.device, keep)
        chooser = SweepChooser(config.sweep, lambda forced: self.note(config, forced))
        with choosing(chooser):  # on a copy of the pipeline, for which a device has kept no choices
            return self.runner.render(example._replace(pipeline=example.pipeline.replace()), config.device, keep)

    def _render_large(self, example: Example, config: RunConfig) -> Frame:
        """A device makes both its frames and frees its memory before the ranges, which take as much, are worked out."""
        if config.test != "steps":
            return self._bare.get(config.device) or self.runner.render(example, config.device)
        if heavy := self._is_heavy:
            self._bare.clear()
            self.checker.trim()
        # A device that closes reads its frames back and encodes them, which has variants too.
        with forcing(example.pipeline.variants), self.runner.disposable(config.device) if heavy else nullcontext():
            self._bare[config.device] = self.runner.render(example, config.device)
            return self.runner.render(example, config.device, self.keep)

    def try_earlier(self, config: RunConfig) -> tuple[Verdict | None, Defect | None]:
        earlier = self.runner.earlier
        if earlier is None or (old := earlier.counterpart(self.example)) is None:
            return None, None
        checkers = self.checker, self._checker_of(old)
        verdict = compare_versions(self.example, old, checkers, lambda each: self.runner.render(each, "gl").pixels)
        return verdict, Defect(self.example, config, verdict.reason, verdict) if verdict.fault else None

    def try_laws(self, config: RunConfig) -> Defect | None:
        if self._analysis and self._analysis.is_undefined:
            return None
        (pipeline, _, time), scene = self.example, self._light_scene
        share = min(1.0, math.sqrt(LARGE / math.prod(pipeline.frame_size)))
        width, height = (math.ceil(side * share) for side in pipeline.frame_size)
        size = width, height
        if pipeline.input is None:
            picture = Picture(np.full((height, width, 4), premultiplied(pipeline.background)))
        else:
            picture = pipeline.input if pipeline.input.size == size else pipeline.input.resized(size)
        trial = Trial(self.runner.gl, picture.pixels, scene, time)
        for index, technique in enumerate(with_method(pipeline, config.method).at(time).passes):
            # A law sees its own pass alone, so another pass's method changes nothing for it.
            if (tried := (index, getattr(technique, METHOD) if methods_of(technique) else None)) in self._lawful:
                continue
            for law in technique.laws() if config.laws_of in (None, type(technique)) else ():
                with blaming(technique), forcing(pipeline.variants):
                    try:
                        law.check(_alone(technique, pipeline, picture), trial)
                    except AssertionError as error:
                        broken = error if isinstance(error, BrokenLaw) else BrokenLaw(np.ones((height, width), bool))
                        problem = f"{technique.name}: breaks the law {law.statement!r}: {error}"
                        return Defect(self.example, config, problem, broken, technique)
                self._lawful.add(tried)
        return None


def _images(frame: Frame, pipeline: Pipeline) -> Iterator[tuple[str, Floats]]:
    yield from ((snapshot.label, snapshot.pixels) for snapshot in (frame.extras.steps or {}).values())
    yield " + ".join(technique.name for technique in pipeline.passes), frame.pixels


def _alone(technique: Pass, pipeline: Pipeline, picture: Picture) -> Pass:
    """The pass detached from its pipeline, with pictures in place of the images that it names."""
    unwired: dict[str, object] = dict.fromkeys(technique.wiring - Pass.wiring)
    for name, shape in technique.parameters().items():
        if shape.kind == "image" and isinstance(source := getattr(technique, name), str):
            unwired[name] = pipeline.images.get(source, picture)
    return technique.replace(**unwired)
