"""The device that runs jobs on OpenGL."""

import weakref
from typing import cast

import moderngl

from ...graph.executor import execute
from ...graph.frame import Frame
from ...graph.job import Job
from ...graph.vertices.calls import VertexCall, VertexOutputs
from ...scene.picture import Picture
from .context import Context
from .devices import open_context
from .execution import GlBackend
from .fusion import PixelChain
from .pool import Lease
from .resources import Resources
from .storage import GpuStorage
from .target import HostTarget
from .vertex_stage import run_on_gl

RESIDENT_FRAMES = 4  # that a caller can hold before the oldest are read back to make room


class GlDevice:
    def __init__(self, name: str = "gl", context: moderngl.Context | None = None) -> None:
        self.context = open_context(name) if context is None else Context.borrow(context)
        self.name, self.description = self.context.name, self.context.description
        self.version, self.software = self.context.version, self.context.software
        with self.context.current():
            self.resources = Resources(self.context)
        self._frames: weakref.WeakKeyDictionary[GpuStorage, None] = weakref.WeakKeyDictionary()
        # Frames hold the device, so one that is never closed ends only when they are all gone.
        if self.context.owned:
            weakref.finalize(self, self.context.close, self.resources.forget).atexit = False

    def host_depth(self, into: moderngl.Framebuffer) -> Lease:
        """A copy of the depth in a framebuffer's viewport."""
        with self.context.current():
            return HostTarget(self.resources, into).read_depth()

    def run(self, job: Job, into: moderngl.Framebuffer | None = None, *, depth_test: bool = False) -> Frame:
        """With `depth_test`, the frame is blended over `into`, and its opaque surfaces' depth is written there."""
        with self.context.current():
            target = None if into is None else HostTarget(self.resources, into)
            if len(self._frames) >= (resident := RESIDENT_FRAMES * (1 + len(job.plan.carried))):
                self._evict([frame for frame in self._frames if not frame.lent][: 1 - resident])
            backend = GlBackend(self.resources, job, self._storage, records_opaque=depth_test and target is not None)
            try:
                frame = execute(job, backend)
                if target:
                    target.present(cast(GpuStorage, frame.storage).resident(), over=depth_test)
                    if depth_test:
                        target.write_depth(backend.opaque.values())
                    self.context.require_alive()
            finally:
                for depth in backend.opaque.values():
                    self.resources.pool.give_back(depth.texture)
                self.resources.age()
        return frame

    def run_vertices(self, call: VertexCall) -> VertexOutputs:
        with self.context.current():
            return run_on_gl(self.resources, call)

    def read_texture(self, texture: moderngl.Texture) -> Picture:
        """One of the caller's, as it is now."""
        with self.context.current():
            converted = self.resources.textures.imported(texture, texture.size)
            pixels = self.resources.pool.read(converted or texture)
            if converted:
                self.resources.pool.give_back(converted)
        return Picture(pixels)

    def keep(self, frame: GpuStorage) -> None:
        """Note a frame that is on the GPU."""
        self._frames[frame] = None

    def close(self) -> None:
        def save_frames() -> None:
            self._evict(list(self._frames))
            self.resources.forget()

        self.context.close(save_frames)

    def _storage(self, image: Lease | PixelChain) -> GpuStorage:
        self.keep(storage := GpuStorage(self, image))
        return storage

    def _evict(self, frames: list[GpuStorage]) -> None:
        for frame in frames:
            frame.evict()
            del self._frames[frame]
