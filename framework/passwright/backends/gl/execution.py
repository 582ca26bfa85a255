"""The operations by which the executor runs a job on OpenGL."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import moderngl

from ...core import limits
from ...core.arrays import sealed
from ...core.errors import PasswrightError
from ...graph.executor import StepInputs
from ...graph.frame import Storage
from ...graph.input_depth import INPUT_DEPTH, TIE
from ...graph.job import Job
from ...graph.resources import COLOR, PORTS
from ...graph.steps import Draw, Fill, Filter, LoadImage, Reduce, Step
from ...pass_api.calling import blaming
from ...pass_api.outputs import OUTPUTS
from ...pass_api.sampling import Layer, frame_uniforms
from ...scene.camera import View
from ...scene.picture import Picture
from . import native
from .depth import depth_uniforms
from .drawing import FrameSource, GpuDrawing, GpuLayer
from .fusion import PixelChain, fuses, is_per_pixel
from .gpu import Gpu
from .pass_programs import GpuInputs
from .pool import Lease
from .resources import Resources
from .storage import GpuStorage
from .target import OpaqueDepth


@dataclass(eq=False, slots=True)
class GpuImage:
    """A resource in a texture. A `fill` or a `chain` has none until one is needed."""

    texture: moderngl.Texture | None
    pooled: bool = True  # whether the texture is this job's own, to draw on or to give back
    fill: Fill | None = None
    chain: PixelChain | None = None
    lease: Lease | None = None  # of a texture that is not pooled, and never changes


class GlBackend:
    def __init__(
        self,
        resources: Resources,
        job: Job,
        storage: Callable[[Lease | PixelChain], Storage],
        *,
        records_opaque: bool = False,
    ) -> None:
        self._resources, self._pool, self._job, self._storage = resources, resources.pool, job, storage
        self.notes: list[str] = []
        self._records_opaque = records_opaque
        #: For an embedding program's depth buffer: of the main camera's draws of each size and scale.
        self.opaque: dict[object, OpaqueDepth] = {}
        self._frame_rate = job.frame_rate
        for step in job.plan.steps.values():
            self._pool.require_size(step.size)

    def fill(self, step: Fill) -> dict[str, Any]:
        return {COLOR: GpuImage(None, False, step)}

    def load(self, step: LoadImage, picture: Any) -> dict[str, Any]:
        if isinstance(picture, Picture):
            lease = self._resources.textures.leased(picture)
            return {COLOR: GpuImage(lease.texture, False, lease=lease)}
        if isinstance(picture, GpuStorage) and picture.context is self._resources.context:
            return {COLOR: GpuImage(picture.resident(), False)}
        if step.label in self._job.plan.carried:
            return {COLOR: GpuImage(self._resources.textures.table(picture.pixels()[::-1]))}
        converted = self._resources.textures.imported(picture, step.size, data=step.data)
        return {COLOR: GpuImage(converted or picture, converted is not None)}

    def reduce(self, step: Reduce, inputs: StepInputs[Any]) -> dict[str, Any]:
        if self._fuses(step) and (source := self._source_of_chain(inputs)):
            return {COLOR: GpuImage(None, False, chain=PixelChain(source, step.size, step.scale))}
        into, samples = self._pool.texture(step.size), self._texture(inputs.ports[COLOR])
        return {COLOR: GpuImage(self._resources.screen.convert("mean", into, (("SCALE", step.scale),), image=samples))}

    def filter(self, step: Filter, inputs: StepInputs[Any]) -> dict[str, Any]:
        uniforms = frame_uniforms(self._job.time, self._frame_rate, self._job.view(step), step.size)
        if chain := self._chained(step, inputs, uniforms):
            return {COLOR: GpuImage(None, False, chain=chain)}
        for port in inputs.ports.keys() & OUTPUTS.keys():
            uniforms[f"pw_{port}_image"] = self._texture(inputs.ports[port])
        if "depth" in inputs.ports or "distance" in inputs.ports:
            uniforms["pw_has_distance"] = "distance" in inputs.ports
            uniforms.setdefault("pw_distance_image", uniforms.get("pw_depth_image"))
        if "layers" in inputs.ports:
            uniforms |= self._layer_uniforms(inputs.ports["layers"])
        gpu = Gpu(self._resources, step, self._gpu_inputs(step, inputs, uniforms))
        source = self._texture(inputs.ports[COLOR])
        with blaming(step.technique):
            image = step.technique.render_gl(gpu, source)
            self._resources.context.check()
            image = self._pooled(gpu, image, "render_gl must return")
        gpu.finish(image)
        return {COLOR: GpuImage(image)}

    def draw(self, step: Draw, inputs: StepInputs[Any]) -> dict[str, Any]:
        view = self._job.view(step)
        uniforms = frame_uniforms(self._job.time, self._frame_rate, view, step.output_size)
        uniforms.update(depth_uniforms(view, step.size), pw_scale=step.scale, pw_view_axes=view.view[:3, :3])
        if step.centring is not None:
            origin = step.centring.origin
            uniforms.update(pw_origin=origin, pw_centred_view_matrix=view.translated(-origin).view)
        depth_buffer = self._depth_buffer(step, inputs)
        scale = step.size[0] // self._job.plan.steps[step.source].size[0]
        take = partial(self._take, image := inputs.ports[COLOR], scale=scale)
        source = FrameSource(
            partial(take, COLOR in inputs.writable), partial(take, False), partial(self._stored, image)
        )
        gpu = GpuDrawing(self._resources, step, self._gpu_inputs(step, inputs, uniforms), view, source, depth_buffer)
        gpu.opaque_depth = self._opaque_depth(step, view)
        with blaming(step.technique):
            gpu.place_strokes()
            step.technique.render_gl(gpu)
            gpu.record_opaque()
            textures = {COLOR: self._pooled(gpu, gpu.frame, "gpu.frame must be")}
            if "depth" in step.writes:
                textures["depth"] = gpu.nearest_depth(inputs.ports["depth"].texture if "depth" in step.reads else None)
            self._resources.context.check()
        if depth_buffer is not None and step.technique.writes_depth:
            textures["depth_buffer"] = depth_buffer
        elif depth_buffer is not None and INPUT_DEPTH in inputs.ports:
            self._pool.give_back(depth_buffer)
        layers = {"layers": gpu.layers} if gpu.wants_layers else {}
        gpu.finish(*textures.values(), *(texture for layer in layers.get("layers", ()) for texture in layer))
        return {port: GpuImage(texture) for port, texture in textures.items()} | layers | {"cut_short": gpu.cut_short}

    def read(self, port: str, value: Any) -> Any:
        if PORTS[port].format == "layers":
            return tuple(Layer(*(sealed(self._pool.read(texture)) for texture in layer)) for layer in value)
        return sealed(self._pool.read(self._texture(value))) if isinstance(value, GpuImage) else value

    def release(self, value: GpuImage | list[GpuLayer]) -> None:
        if isinstance(value, list):
            for texture in (texture for layer in value for texture in layer):
                self._pool.give_back(texture)
        elif value.pooled and value.texture is not None:
            self._pool.give_back(value.texture)

    def store(self, image: GpuImage) -> Storage:
        """A chain is left for the frame to run, with the encoding, unless the frame would then hold every sample."""
        if image.chain and image.chain.scale == 1:
            return self._storage(image.chain)
        return self._storage(self._pool.lease(self._take(image, writable=True)))

    def wait(self) -> None:
        self._resources.context.gl.finish()

    def _fuses(self, step: Step) -> bool:
        return not {"steps", "timings"} & set(self._job.keep) and fuses(step)

    def _chained(self, step: Filter, inputs: StepInputs[Any], uniforms: dict[str, Any]) -> PixelChain | None:
        """The step's result as the end of a chain, if it can be."""
        if step.size != self._job.plan.steps[step.source].size or not (self._fuses(step) and is_per_pixel(step)):
            return None
        chain: PixelChain | None = inputs.ports[COLOR].chain if COLOR in inputs.writable else None
        if chain is None and (source := self._source_of_chain(inputs)):
            chain = PixelChain(source, step.size)
        return chain and chain.then(self._resources, step, uniforms)

    def _source_of_chain(self, inputs: StepInputs[Any]) -> Lease | None:
        """A step's input, if nothing else will write to it or give it back."""
        image: GpuImage = inputs.ports[COLOR]
        texture = self._texture(image)
        if image.pooled and COLOR in inputs.writable:
            image.pooled, image.lease = False, self._pool.lease(texture)
        return image.lease

    def _pooled(self, gpu: Gpu, image: object, rule: str) -> moderngl.Texture:
        """A pass's result, in a target of the pool."""
        if not isinstance(image, moderngl.Texture) or image.size != gpu.size:
            got = f"one of {image.width}×{image.height}" if isinstance(image, moderngl.Texture) else repr(image)
            raise PasswrightError(f"{rule} a texture of {gpu.size[0]}×{gpu.size[1]}, not {got}")
        if gpu.holds(image) and (image.components, image.dtype) == (4, "f4"):
            return image
        return self._resources.screen.convert("enlarge", gpu.target(), (("SCALE", 1),), image=image)

    def _depth_buffer(self, step: Draw, inputs: StepInputs[Any]) -> moderngl.Texture | None:
        """What a draw tests against. One that writes depth gets a buffer of its own."""
        if INPUT_DEPTH in inputs.ports:
            buffer, image = self._pool.texture(step.size, dtype="depth32"), self._texture(inputs.ports[INPUT_DEPTH])
            program = self._resources.screen.own_program("input_depth", (("TIE", TIE),))
            program.offer({"image": image, "size": step.size, "mapping": self._job.view(step).given_depth})
            self._resources.screen.draw_depth(program, buffer)
            return buffer
        earlier: GpuImage = inputs.ports.get("depth_buffer") or GpuImage(None)
        if not step.technique.writes_depth:
            return earlier.texture
        if "depth_buffer" in inputs.writable:
            return self._take(earlier, writable=True)
        buffer = self._pool.texture(step.size, dtype="depth32")
        if earlier.texture is None:
            self._pool.clear(buffer, 1)
        else:
            self._pool.copy_depth(earlier.texture, buffer)
        return buffer

    def _opaque_depth(self, step: Draw, view: View) -> moderngl.Texture | None:
        if not self._records_opaque or step.output or (step.viewpoint and step.viewpoint.camera):
            return None
        if (key := (step.size, step.scale)) not in self.opaque:
            self.opaque[key] = OpaqueDepth(self._pool.texture(step.size, dtype="depth32"), step.scale, view)
            self._pool.clear(self.opaque[key].texture, 1)
        return self.opaque[key].texture

    def _gpu_inputs(self, step: Step, inputs: StepInputs[Any], uniforms: dict[str, Any]) -> GpuInputs:
        if not inputs.named:
            return GpuInputs(uniforms, {}, {}, self.notes)
        named = {name: self._texture(image) for name, image in inputs.named.items()}
        return GpuInputs(uniforms, named, self._job.views(step), self.notes)

    def _layer_uniforms(self, layers: list[GpuLayer]) -> dict[str, Any]:
        """Those behind `pw_layer`: GLSL 3.30 can choose a layer of an array at run time, but not a sampler."""
        context = self._resources.context
        limits.require("layers that a pass reads", len(layers), context.info["GL_MAX_ARRAY_TEXTURE_LAYERS"])
        size = layers[0].color.size if layers else (1, 1)
        colors, depths = (context.gl.texture_array((*size, len(layers) or 1), n, dtype="f4") for n in (4, 1))
        for number, layer in enumerate(layers):
            for array, texture in zip((colors, depths), layer, strict=True):
                self._pool.framebuffer((texture,)).use()
                array.use(0)
                context.native.copy_to_layer(native.TEXTURE_2D_ARRAY, 0, 0, 0, number, 0, 0, *size)
        return {"pw_layer_colors": colors, "pw_layer_depths": depths, "pw_layer_count": len(layers)}

    def _texture(self, image: GpuImage) -> moderngl.Texture:
        if image.chain:
            image.texture, image.pooled, image.chain = image.chain.run(self._resources), True, None
        if image.texture is None:
            image.texture, image.pooled = self._take(image, writable=False), True
        return image.texture

    def _stored(self, image: GpuImage, gpu: Gpu) -> moderngl.Texture:
        """One colour takes one texel."""
        return gpu.target((1, 1), clear=image.fill.color) if image.fill else self._texture(image)

    def _take(self, image: GpuImage, writable: bool, scale: int = 1) -> moderngl.Texture:
        """An image, enlarged, in a pooled target for the caller to keep. A `writable` one needs no copy."""
        if image.chain:
            self._texture(image)
        if writable and image.pooled and image.texture is not None and scale == 1:
            image.pooled = False
            return image.texture
        width, height = (image.fill or self._texture(image)).size
        into = self._pool.texture((width * scale, height * scale))
        if image.fill:
            self._pool.clear(into, image.fill.color)
            return into
        return self._resources.screen.convert("enlarge", into, (("SCALE", scale),), image=image.texture)
