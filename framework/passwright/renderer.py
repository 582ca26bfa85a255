"""Choosing a device and rendering on it."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol, Self

from .frame import Frame
from .pipeline import Pipeline
from .plan.job import Job, Planner
from .scene.scene import Scene


class Device(Protocol):
    """Something that runs jobs."""

    name: str  # "cpu", or "gl:0"
    description: str  # the driver, for people

    def run(self, job: Job) -> Frame: ...

    def close(self) -> None: ...


class Renderer:
    """Renders pipelines on one device, which keeps meshes, textures and programs between frames."""

    def __init__(self, device: str = "auto") -> None:
        self._planner = Planner()
        if device.startswith("gl"):
            from .gl.device import GlDevice

            self.device: Device = GlDevice(device)
        else:
            from .cpu.device import CpuDevice

            self.device = CpuDevice()

    def render(
        self,
        pipeline: Pipeline,
        scene: Scene | None = None,
        *,
        time: float = 0.0,
        inputs: Mapping[str, Any] | None = None,
        keep: Collection[str] = (),
    ) -> Frame:
        """Render one frame. `keep` may hold "depth", "layers", "steps" and "timings"."""
        return self.device.run(self._planner.job(pipeline, scene, time=time, inputs=inputs, keep=keep))

    def close(self) -> None:
        self.device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
