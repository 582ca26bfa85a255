"""Choosing a device and rendering on it."""

import contextlib
import threading
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol, Self

from ..core.errors import PasswrightError
from ..core.types import Size
from ..core.variants import forcing
from ..graph.compiler import START
from ..graph.empty_view import empty_view_notes
from ..graph.feedback import FrameHistory
from ..graph.frame import Frame
from ..graph.input_depth import INPUT_DEPTH
from ..graph.job import Job, Planner
from ..graph.origin import with_origin
from ..graph.pipeline import Pipeline
from ..graph.vertices.calls import VertexCall, VertexOutputs
from ..pass_api.glsl.plain import plain_glsl
from ..pass_api.vertex import VertexPass
from ..scene.mesh import Mesh
from ..scene.scene import Scene

if TYPE_CHECKING:
    import moderngl

    from .cpu.device import CpuDevice
    from .gl.device import GlDevice


class Device(Protocol):
    """Something that runs jobs."""

    name: str  # "cpu", "cpu:glsl", or "gl:0"
    description: str  # the driver, for people

    def run(self, job: Job) -> Frame: ...

    def run_vertices(self, call: VertexCall) -> VertexOutputs: ...

    def close(self) -> None: ...


class Renderer:
    """Renders pipelines on one device, which keeps meshes, textures and programs between frames.

    `device` is "cpu" for the passes' references, "cpu:glsl" for their GLSL as machine code, "gl" for the best OpenGL
    driver, "gl:N" for one of those that `passwright devices` lists, or "auto": a GPU if there is one, and otherwise
    "cpu:glsl", or software OpenGL for a pass that can run nowhere else.
    With `context`, it renders in the caller's own ModernGL context instead.
    """

    def __init__(self, device: str = "auto", *, context: "moderngl.Context | None" = None) -> None:
        if not isinstance(device, str) or not (device in ("auto", "cpu", "cpu:glsl", "gl") or device.startswith("gl:")):
            raise PasswrightError(
                f"there is no device {device!r}; choose from 'auto', 'cpu', 'cpu:glsl', 'gl' and 'gl:N'"
            )
        if context is not None and device not in ("auto", "gl"):
            raise PasswrightError(f"a context has its device already, so leave out device={device!r}")
        self._history = FrameHistory()
        self._lock = threading.RLock()
        self._closed = False
        self._layer: tuple[Pipeline, Pipeline] | None = None
        self._gl: GlDevice | None = None
        if context is not None or device.startswith("gl"):
            self._gl = _gl(device, context)
        elif device == "auto":
            self._gl = _gpu()
        self._cpu = None if self._gl else _cpu(device)
        self._automatic = device == "auto" and self._cpu is not None
        #: The device of the last frame. It changes only under "auto".
        self.device: Device = self._cpu or self._gl  # type: ignore[assignment]
        self._planner = Planner(self.device.run_vertices, self._gl.read_texture if self._gl else None)

    @property
    def driver(self) -> str:
        """The device's name and description, for people."""
        return f"{self.device.name} ({self.device.description})"

    def render(
        self,
        pipeline: Pipeline,
        scene: Scene | None = None,
        *,
        time: float = 0.0,
        inputs: Mapping[str, Any] | None = None,
        keep: Collection[str] = (),
        into: "moderngl.Framebuffer | None" = None,
        depth_test: bool = False,
    ) -> Frame:
        """Render one frame.

        `inputs` are pictures or ModernGL textures that passes can name; "input" replaces the first frame.
        `keep` may hold "layers", "steps", "timings" and outputs such as "depth", "distance", "normal" and "id".
        The frame is also drawn `into` a framebuffer. With `depth_test`, it is tested against that one's depth buffer,
        and blended over its colours, and opaque surfaces write their depth.
        """
        with self._lock, forcing(getattr(pipeline, "variants", {})):
            if self._closed:
                raise PasswrightError("this renderer is closed")
            if depth_test:
                if into is None or self._gl is None:
                    raise PasswrightError("depth_test goes with into=, and Renderer(context=...); or give input_depth")
                depth = self._gl.host_depth(into)
                pipeline = self._as_layer(pipeline, depth.texture.size, START in (inputs or {}))
                inputs = {**(inputs or {}), INPUT_DEPTH: depth.texture}
            job = self._job(pipeline, scene, time=time, inputs=inputs, keep=keep)
            return self._history.render(
                self._planner,
                pipeline,
                job,
                lambda each: self._run(each, into if each.time == job.time else None, depth_test),
            )

    def meshes(
        self, pipeline: Pipeline, scene: Scene, *, time: float = 0.0, inputs: Mapping[str, Any] | None = None
    ) -> tuple[Mesh, ...]:
        """The scene's meshes as the pipeline's last draw has them: at `time`, and after its vertex passes."""
        with self._lock:
            if self._closed:
                raise PasswrightError("this renderer is closed")
            deformed = self._job(pipeline, scene, time=time, inputs=inputs).deformed
        if deformed is None:
            return tuple(scene.meshes.at(time))
        return tuple(deformed.meshes[index] for index in deformed.by_draw[-1])

    def close(self) -> None:
        """Free the device. Frames stay valid, and closing twice does no harm."""
        with self._lock:
            if not self._closed:
                self._closed, self._history = True, FrameHistory()
                self._planner.kept_images.clear()
                for device in self._gl, self._cpu:
                    if device:
                        device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _as_layer(self, pipeline: Pipeline, viewport: Size, has_input: bool) -> Pipeline:
        """Over a host's picture there is no background. The result is kept, since plans are cached by identity."""
        if not isinstance(pipeline, Pipeline):
            return pipeline  # which the planner refuses
        size = pipeline.size or (None if has_input or pipeline.input else viewport)
        if self._layer is None or self._layer[0] is not pipeline or self._layer[1].size != size:
            self._layer = pipeline, pipeline.replace(size=size, background=(0, 0, 0, 0))
        return self._layer[1]

    def _job(self, pipeline: Pipeline, scene: Scene | None, **options: Any) -> Job:
        """Under "auto", vertex passes run on a driver if one of them can run nowhere else."""
        if self._automatic and isinstance(pipeline, Pipeline):
            passes = (each for each in pipeline.passes if isinstance(each, VertexPass) and not each.has_any_reference())
            if any(plain_glsl(each) is None and each.source().text for each in passes):
                with contextlib.suppress(PasswrightError):  # with no driver either, the CPU says what is wrong
                    self._gl = self._gl or _gl("gl")
                    self._planner.run_vertices = self._gl.run_vertices
            else:
                self._planner.run_vertices = self._cpu.run_vertices  # type: ignore[union-attr]
        return self._planner.job(pipeline, scene, **options)

    def _run(self, job: Job, into: "moderngl.Framebuffer | None", depth_test: bool) -> Frame:
        if self._automatic:
            self.device = self._able_device(job)
        if self._gl and self.device is self._gl:
            return _finished(self._gl.run(job, into, depth_test=depth_test), job)
        if into is not None or any(hasattr(image, "glo") for image in job.inputs.values()):
            raise PasswrightError("ModernGL textures and framebuffers need Renderer(context=...)")
        return _finished(self.device.run(job), job)

    def _able_device(self, job: Job) -> Device:
        assert self._cpu is not None
        try:
            self._cpu.require_able(job)
        except PasswrightError as obstacle:
            try:
                self._gl = self._gl or _gl("gl")
            except PasswrightError as error:
                raise type(obstacle)(f"{obstacle}; and {error}") from None
            return self._gl
        return self._cpu


def _finished(frame: Frame, job: Job) -> Frame:
    """A device's frame, with what depends on no device."""
    if notes := job.plan.notes + empty_view_notes(job):
        frame.extras = replace(frame.extras, pass_notes=notes)
    return with_origin(frame, job)


def _cpu(name: str) -> "CpuDevice":
    from .cpu.device import CpuDevice
    from .cpu.methods import Prefer

    return CpuDevice({"cpu": Prefer.REFERENCE, "cpu:glsl": Prefer.GLSL, "auto": Prefer.GLSL_IF_VALID}[name])


def _gl(name: str, context: "moderngl.Context | None" = None) -> "GlDevice":
    from .gl.device import GlDevice

    return GlDevice(name, context)


def _gpu() -> "GlDevice | None":
    """The first hardware device that opens."""
    from .gl.devices import hardware_devices

    for name in hardware_devices():
        with contextlib.suppress(PasswrightError):
            if not (device := _gl(name)).software:
                return device
            device.close()
    return None
