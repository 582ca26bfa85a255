"""What a pass's `render_gl` works with."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar

import moderngl
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.errors import PasswrightError
from ...core.types import Floats, Size
from ...graph.steps import Draw, Filter
from ...pass_api.draw import Blend
from ...pass_api.glsl.assembly import builtin
from ...pass_api.outputs import OUTPUTS
from ...scene.material import Wrap
from ...scene.picture import Picture
from .pass_programs import Glsl, GpuInputs, PassPrograms
from .pool import Box
from .programs import SampledTexture
from .resources import Resources

Targets = moderngl.Texture | Sequence[moderngl.Texture]
Pooled = TypeVar("Pooled", moderngl.Texture, moderngl.Buffer)


def require_apart(targets: Sequence[moderngl.Texture], uniforms: Mapping[str, Any]) -> None:
    """OpenGL leaves a feedback loop undefined: it works on software drivers, and not on GPUs."""
    for name, value in uniforms.items():
        if type(value) is moderngl.Texture and value in targets:
            raise PasswrightError(f"one step both reads and writes {name!r}; write to another target")


class Gpu:
    """Pooled targets and cached programs for one pass in one frame.

    Keywords fill the shader's uniforms, samplers, images and blocks by name. The pass's parameters are there already.
    Whatever comes from the pool is the pass's own until `render_gl` returns.
    """

    def __init__(self, resources: Resources, step: Draw | Filter, inputs: GpuInputs) -> None:
        self._resources, self._step, self._inputs = resources, step, inputs
        self._programs = PassPrograms(resources, step, inputs)
        self._taken: dict[int, Any] = {}
        #: The size of the pass's result.
        self.size: Size = step.size

    @property
    def context(self) -> moderngl.Context:
        """It is current. What a pass makes with it is freed once dropped."""
        return self._resources.context.gl  # type: ignore[no-any-return]

    @property
    def sample_size(self) -> Size:
        """The size of the distances, normals and ids that an image pass reads."""
        read = (self._inputs.uniforms.get(f"pw_{name}_image") for name in OUTPUTS)
        return min((texture.size for texture in read if texture is not None), default=self.size)

    @property
    def version(self) -> int:
        """330 for OpenGL 3.3. Compute shaders and storage blocks come with 430."""
        return self._resources.context.version

    @property
    def software(self) -> bool:
        """Whether the driver runs on the CPU."""
        return self._resources.context.software

    @property
    def memory(self) -> dict[str, Any]:
        """Kept between frames for passes of this name: the place for hints, such as the size that a buffer needed."""
        return self._resources.memories.setdefault(self._step.technique.name, {})

    def note(self, text: str) -> None:
        """Tell the caller something, in `frame.extras.notes`."""
        self._inputs.notes.append(text)

    def target(
        self,
        size: Size | None = None,
        *,
        components: int = 4,
        dtype: str = "f4",
        clear: float | Sequence[float] | None = None,
    ) -> moderngl.Texture:
        """A pooled texture, by default of the result's size. `dtype` is moderngl's, "depth" or "depth32"."""
        pool = self._resources.pool
        texture = self._hold(pool.texture(self.size if size is None else (size[0], size[1]), components, dtype))
        if clear is not None:
            pool.clear(texture, clear)
        return texture

    def clear(
        self, target: moderngl.Texture, value: float | Sequence[float] = 0, *, scissor: Box | None = None
    ) -> None:
        self._resources.pool.clear(target, value, scissor)

    def read(self, target: moderngl.Texture) -> Floats:
        """A float target as an array with its top row first. It waits for the GPU."""
        return self._resources.pool.read(target)

    def upload(self, array: ArrayLike) -> moderngl.Texture:
        """A float32 texture of (height, width) or (height, width, components) values. Row 0 is at y = 0.

        A read-only array that owns its data is uploaded only once, for as long as it lives.
        """
        textures = self._resources.textures
        if isinstance(array, np.ndarray) and not array.flags.writeable and array.flags.owndata:
            return textures.constant(array)
        return self._hold(textures.table(array))

    def buffer(self, content: int | NDArray[Any]) -> moderngl.Buffer:
        """A pooled buffer of so many bytes, or with a copy of an array."""
        if not isinstance(content, np.ndarray):
            return self._hold(self._resources.pool.buffer(int(content)))
        buffer = self.buffer(content.nbytes)
        buffer.write(np.ascontiguousarray(content))
        return buffer

    def texture(self, source: Picture | str | None) -> moderngl.Texture:
        """The image that a texture parameter stands for. Don't write to it."""
        return self._programs.texture(source)

    def sampled(
        self,
        texture: moderngl.Texture,
        *,
        repeat: bool | Literal["mirror"] = False,
        mipmap: bool = False,
        nearest: bool = False,
    ) -> SampledTexture:
        """A value for a sampler that repeats, takes the nearest texel, or is trilinear over levels made now."""
        if mipmap:
            texture.build_mipmaps()
        wrap: Wrap = "mirror" if repeat == "mirror" else "repeat" if repeat else "clamp"
        kind: Any = "nearest" if nearest else "mipmap" if mipmap else "linear"
        return SampledTexture(texture, self._resources.textures.sampler(kind, (wrap, wrap)))

    def release(self, *items: moderngl.Texture | moderngl.Buffer) -> None:
        """Hand pooled things back early, so that later steps of this pass can have them. Others are ignored."""
        for item in items:
            if self._taken.pop(id(item), None) is not None:
                self._resources.pool.give_back(item)

    def apply(
        self, image: moderngl.Texture, into: moderngl.Texture | None = None, /, **uniforms: Any
    ) -> moderngl.Texture:
        """Run the pass's own `vec4 apply(sampler2D image, vec2 uv)` for each pixel of `into`, or of a new target."""
        into = self.target() if into is None else into
        screen = self._resources.screen
        program = self._programs.get(
            "apply",
            None,
            None,
            lambda own, _: screen.fragment_program([builtin("screen"), *own, builtin("image_main")]),
        )
        require_apart((into,), {"image": image, **uniforms})
        self._programs.bind(program, {"pw_image": image, "pw_target_size": into.size}, uniforms)
        screen.draw(program, (into,))
        return into

    def run(
        self,
        source: Glsl,
        into: Targets,
        /,
        *,
        blend: Blend = "replace",
        scissor: Box | None = None,
        defines: Mapping[str, object] | None = None,
        **uniforms: Any,
    ) -> Any:
        """Run a fragment shader, which has its own `main` and outputs, for each pixel of `into`. Returns `into`."""
        screen = self._resources.screen
        targets = (into,) if isinstance(into, moderngl.Texture) else into
        program = self._programs.get(
            "run", source, defines, lambda own, macros: screen.fragment_program([builtin("screen"), *own], macros)
        )
        require_apart(targets, uniforms)
        self._programs.bind(program, {"pw_target_size": targets[0].size}, uniforms)
        screen.draw(program, targets, blend, scissor)
        self._programs.barrier(program)
        return into

    def map(
        self,
        source: Glsl,
        into: moderngl.Texture,
        /,
        *,
        scissor: Box | None = None,
        defines: Mapping[str, object] | None = None,
        **uniforms: Any,
    ) -> moderngl.Texture:
        """Fill `into` from `vec4 pixel(ivec2 cell)`, as a compute or a fragment shader, whichever is faster here."""
        screen = self._resources.screen
        form = into.components, into.dtype
        program = self._programs.get(form, source, defines, lambda own, macros: screen.map_program(own, macros, form))
        require_apart((into,), uniforms)
        self._programs.bind(program, {"pw_result": into}, uniforms)
        screen.map(program, into, scissor)
        self._programs.barrier(program)
        return into

    def compute(
        self, source: Glsl, groups: Sequence[int], /, *, defines: Mapping[str, object] | None = None, **uniforms: Any
    ) -> None:
        """Run a compute shader in (x, y, z) work groups. What it writes is visible to everything after it."""
        screen = self._resources.screen
        program = self._programs.get("compute", source, defines, screen.compute_program)
        self._programs.bind(program, {}, uniforms)
        screen.dispatch(program, groups)

    def finish(self, *kept: moderngl.Texture | None) -> None:
        """For the device: give back all that the pass took, but for `kept`."""
        for texture in kept:
            self._taken.pop(id(texture), None)
        self.release(*list(self._taken.values()))

    def holds(self, texture: object) -> bool:
        """Whether `texture` came from the pool for this pass."""
        return id(texture) in self._taken

    def _hold(self, item: Pooled) -> Pooled:
        self._taken[id(item)] = item
        return item
