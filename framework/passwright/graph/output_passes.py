"""The passes that an output is compiled into. They are ordinary, so every backend and the checker can run them.

Each draw of a branch is made again with `WriteOutput` as its last surface pass and `DrawNearest` in its own place.
A draw whose `discard` decides its depth is made again by its own GLSL, as a `DrawKept`.
With several samples, `ResolveNearest` then takes every output of a pixel from the same one.
"""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import create_model

from passwright_reference.glsl.frontend.outline import renames

from ..core.types import Floats, Size
from ..pass_api.base import Pass
from ..pass_api.draw import Blending, DrawPass, Stack
from ..pass_api.glsl.plain import plain_glsl
from ..pass_api.image import ImagePass
from ..pass_api.outputs import OUTPUTS
from ..pass_api.parameters import ImageSource
from ..pass_api.source import Source
from ..pass_api.surface import SurfacePass
from ..scene.camera import View
from ..scene.mesh import Mesh
from ..scene.picture import Picture

ROW = 1024  # of the table of ids, which every driver's textures can hold

_VALUE = """
float pw_mesh_id(Fragment f) { return texelFetch(output_ids, ivec2(f.mesh %% %d, f.mesh / %d), 0).r; }
vec3 pw_output(Fragment f) { return vec3(%s); }
"""
_WRITE = "void apply(inout Fragment f) { f.color.rgb = pw_output(f); }"
_WRITE_IF_KEPT = "vec4 apply(Fragment f) { vec3 pw_value = pw_output(f); pw_own_apply(f); return vec4(pw_value, 1.0); }"


class WriteOutput(SurfacePass):
    """Puts an output's value in place of the fragment's colour."""

    name = "output"
    affects_coverage = False
    which: str
    output_ids: ImageSource | None = None  # for each mesh of the draw

    @classmethod
    def of(cls, name: str, ids: Sequence[int]) -> "WriteOutput":
        return cls(which=name, output_ids=_id_table(name, ids))

    def source(self) -> Source:
        return _writing(self.which)

    def reference_source(self) -> Source:
        """An output is defined by its GLSL, on the fields that the checker's own rasterizer finds."""
        return self.source()


def _id_table(name: str, ids: Sequence[int]) -> Picture | None:
    if "pw_mesh_id" not in OUTPUTS[name].glsl:
        return None
    table = np.ones((len(ids) // ROW + 1, min(len(ids) + 1, ROW), 4), np.float32)
    table.reshape(-1, 4)[: len(ids), 0] = ids
    return Picture(table[::-1])


@functools.lru_cache(256)
def _writing(name: str, draw: Source | None = None) -> Source:
    """The GLSL of `WriteOutput`, or with a draw's own, that of its `DrawKept`."""
    output = OUTPUTS[name]
    value = Source(_VALUE % (ROW, ROW, output.glsl + ", 0.0" * (output.components == 2)))
    if draw is None:
        return value + Source(_WRITE)
    own = draw.edited(renames(draw.lexed(), {}, {"apply": "pw_own_apply"}))
    ends = "\n".join(f"#undef {macro}" for macro in sorted(draw.outline().macros))
    return value + own + Source(ends) + Source(_WRITE_IF_KEPT)


def discards_depth(technique: DrawPass) -> bool:
    """Whether the pass's own GLSL keeps some fragments out of the depth that it writes."""
    return technique.writes_depth and "discard" in technique.source().mentions


class DrawKept(DrawPass):
    """Mixed into a draw pass's class: an output's value for the nearest fragment that its `apply` doesn't discard."""

    blend = "replace"
    makes_layers = False
    which_output: ClassVar[str]
    output_ids: ImageSource | None = None
    render_gl = DrawPass.render_gl
    blending = DrawPass.blending

    @classmethod
    def has_reference(cls) -> bool:
        return False

    def source(self) -> Source:
        return _writing(self.which_output, super().source())

    def reference_source(self) -> Source | None:
        """A reference in Python can't discard, so then the GLSL has to say which fragments count."""
        if super().has_reference():
            return self.source()
        own = super().reference_source()
        return own and _writing(self.which_output, own)


def needs_draw_kept(technique: DrawPass) -> bool:
    """Whether a pass needs a `DrawKept`, and that can run on every device that the pass does."""
    if not discards_depth(technique) or (compiled := plain_glsl(technique)) is None:
        return False
    from passwright_reference.glsl import native

    return not (technique.has_reference() and native.derivatives(compiled.program).taken)


def draw_kept(technique: DrawPass, name: str, ids: Sequence[int]) -> DrawPass:
    fields: dict[str, Any] = dict(technique) | {"output_ids": _id_table(name, ids)}
    return _kept_class(type(technique), name).model_construct(**fields)


@functools.lru_cache(256)
def _kept_class(kind: type[DrawPass], name: str) -> type[DrawKept]:
    # A parameter may have taken the name of a field such as `size`, which `DrawKept` would bring back.
    taken = {key: kind.model_fields[key] for key in kind.parameters().keys() & DrawKept.model_fields.keys()}
    fields: dict[str, Any] = {key: (field.annotation, field) for key, field in taken.items()}
    bases: Any = DrawKept, kind
    made: type[DrawKept] = create_model(kind.__name__, __base__=bases, __module__=kind.__module__, **fields)
    made.which_output = name
    return made


class DrawNearest(DrawPass):
    """The nearest fragment's colour, with alpha 1."""

    name = "nearest"
    writes_depth = True
    blend = "replace"
    glsl = "vec4 apply(Fragment f) { return vec4(f.color.rgb, 1.0); }"

    def reference(self, stack: Stack) -> Floats:
        nearest = stack.reordered(stack.far_to_near())[:, -1]
        return np.concatenate([nearest[:, :3], np.ones_like(nearest[:, 3:])], axis=1)

    def blending(self, meshes: Sequence[Mesh], view: View) -> Blending:
        return Blending(solid=True)


class ResolveNearest(ImagePass):
    """Of each pixel's samples, the first one at the least distance."""

    name = "resolve"
    scale: int
    distances: ImageSource

    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        ivec2 first = ivec2(gl_FragCoord.xy) * scale;
        float least = texelFetch(distances, first, 0).r;
        vec4 chosen = texelFetch(image, first, 0);
        for (int i = 1; i < scale * scale; i++) {
            ivec2 cell = first + ivec2(i % scale, i / scale);
            float here = texelFetch(distances, cell, 0).r;
            vec4 value = texelFetch(image, cell, 0);
            chosen = here < least ? value : chosen;
            least = min(least, here);
        }
        return chosen;
    }"""
    # From the last sample back, so that of equal distances the first is the one that stays.
    reference_glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        ivec2 pixel = ivec2(gl_FragCoord.xy), last = pixel * scale + scale - 1;
        float nearest = texelFetch(distances, last, 0).r;
        vec4 result = texelFetch(image, last, 0);
        for (int y = last.y; y >= pixel.y * scale; y--) {
            for (int x = last.x - int(y == last.y); x >= pixel.x * scale; x--) {
                float distance = texelFetch(distances, ivec2(x, y), 0).r;
                vec4 value = texelFetch(image, ivec2(x, y), 0);
                result = distance <= nearest ? value : result;
                nearest = min(nearest, distance);
            }
        }
        return result;
    }"""

    def output_size(self, size: Size) -> Size:
        return size[0] // self.scale, size[1] // self.scale


def is_internal(technique: Pass) -> bool:
    return isinstance(technique, WriteOutput | DrawNearest | DrawKept | ResolveNearest)
