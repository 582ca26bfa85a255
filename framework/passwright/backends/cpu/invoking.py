"""Running a pass's GLSL as machine code, on pixels or on fragments."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.glsl import native
from passwright_reference.glsl.diagnostics import GlslError
from passwright_reference.glsl.textures import Texture
from passwright_reference.glsl.types import Struct
from passwright_reference.raster.arrays import Ints, Singles

from ...core.errors import PasswrightError
from ...core.types import Size
from ...graph.authorship import is_built_in
from ...graph.steps import Draw
from ...pass_api.bands import Bands
from ...pass_api.base import Pass, attributes_of
from ...pass_api.calling import blaming
from ...pass_api.fragments import Fragments
from ...pass_api.glsl.assembly import OWN
from ...pass_api.glsl.program import PassProgram
from ...pass_api.image import ImagePass
from ...pass_api.sampling import Image
from .methods import MethodChooser
from .uniforms import given_to

LONGEST_CHAIN = 32  # of passes that call each other for their bands


class ShadedBands(Bands):
    """The result of an image pass's GLSL. With `source`, each band is made from the same band of that."""

    def __init__(
        self, size: Size, kernel: native.PictureKernel, bindings: native.Bindings, source: Bands | None
    ) -> None:
        def fill(rows: slice, out: Singles) -> None:
            given = bindings.with_band(source.rows(rows), rows.start, size[1]) if source else bindings
            kernel.run_band(given, out, rows.start, size[1])

        super().__init__(size, fill)
        self.chain: int = getattr(source, "chain", 0) + 1


def shade_pixels(
    technique: ImagePass,
    compiled: PassProgram,
    image: Image,
    size: Size,
    chooser: MethodChooser,
    waits: Callable[[], bool],
) -> Singles | Bands:
    """Only a pass that can't fail, and whose textures can't change, is left for later if it `waits()`."""
    with _blaming(technique):
        uniforms, textures = given_to(technique, compiled, image, size, kept=chooser.kept, with_input=False)
        quads = native.derivatives(compiled.program).need_quads(textures)
        kernel, source = native.kernel_for(native.PictureKernel, compiled.program, quads=quads), image.bands
        is_settled = is_built_in(type(technique)) or type(technique).glsl_inputs is ImagePass.glsl_inputs
        is_late = is_settled and not quads and not kernel.may_fail and waits()
        fuses = is_late and kernel.is_pointwise and source.size == size and getattr(source, "chain", 0) < LONGEST_CHAIN
        if not fuses:
            textures[0] = Texture((image.pixels,))
        bindings = native.Bindings(compiled.program, uniforms, textures)
        if is_late:
            return ShadedBands(size, kernel, bindings, source if fuses else None)
        pixels = np.empty((size[1], size[0], 4), np.float32)
        kernel.run(bindings, pixels)
    return pixels


def fragment_shader(
    technique: Pass, compiled: PassProgram, step: Draw, frame: Image, chooser: MethodChooser
) -> "FragmentShader":
    """Kept between frames, unless it reads something that may change with them."""

    def make() -> FragmentShader:
        seen = frame
        if step.is_centred(technique):
            views = {name: step.seen_by(technique, view) for name, view in frame.inputs.views.items()}
            seen = Image(frame.pixels, replace(frame.inputs, view=step.seen_by(technique, frame.view), views=views))
        return FragmentShader(technique, compiled, seen, step.output_size, step.scale)

    program = compiled.program
    if step.named or not _PER_FRAME.isdisjoint([*program.inputs, *program.uniforms]):
        return make()
    return chooser.keep(technique, id(step), make)


class FragmentShader:
    """A surface or a draw pass's GLSL, for one draw. It touches only the fields that the GLSL reads or changes."""

    def __init__(self, technique: Pass, compiled: PassProgram, frame: Image, size: Size, scale: int) -> None:
        self._technique, fields = technique, _fields(compiled)
        self._attributes = {OWN + name: each for name, each in attributes_of(technique).items()}
        assert frame.inputs.view is not None
        self._view = frame.inputs.view
        with _blaming(technique):
            self._kernel = native.kernel_for(native.ColumnKernel, compiled.program, quads=False)
            self._bindings = native.Bindings(compiled.program, *given_to(technique, compiled, frame, size, scale))
        used = fields.keys() & {*self._kernel.reads, *self._kernel.writes}
        self._columns = [(column, *fields[column]) for column in used]
        self._names = sorted({name for _, name, _ in self._columns})

    def __call__(self, f: Fragments) -> None:
        """As a surface pass."""
        if (discarded := self.run(f).get(native.DISCARDED)) is not None:
            f.discard(discarded)

    def run(self, f: Fragments, triangles: Ints | None = None) -> Mapping[native.Column, NDArray[Any]]:
        """Change `f` in place, and return the other outputs."""
        kernel, count = self._kernel, len(f)
        rows = {name: getattr(f, name).T for name in self._names}
        known = {column: rows[name] if row is None else rows[name][row] for column, name, row in self._columns}
        outputs: dict[native.Column, NDArray[Any]] = {
            column: known[column] if column in known else np.empty(count, _DTYPES[kind])
            for column, kind in kernel.writes.items()
        }
        inputs = [known[column] if column in known else self._input(f, column, triangles) for column in kernel.reads]
        try:
            kernel.run(self._bindings, count, [*inputs, *outputs.values()])  # type: ignore[list-item]
        except GlslError as error:
            raise PasswrightError(f"pass {self._technique.name!r}: {error}") from None
        return outputs

    def _input(self, f: Fragments, column: native.Column, triangles: Ints | None) -> NDArray[Any] | None:
        """One that is no field of the fragment."""
        if column.name == "pw_v_triangle":
            return triangles
        if attribute := self._attributes.get(column.name):
            values = f.values_of(attribute)
            return values[:, column.offset] if values.ndim > 1 else values
        match column:
            case ("gl_FrontFacing", _):
                return f.front
            case ("gl_FragCoord", 0 | 1):
                return f.cell[:, column.offset].astype(np.float32) + 0.5
            case ("gl_FragCoord", 2):
                return f.depth
            case ("gl_FragCoord", _):
                return -1 / f.view[:, 2] if self._view.perspective else np.ones(len(f), np.float32)
        assert column.name == "pw_linear_depth"
        return f.values_of("linear_depth")


_PER_FRAME = {"pw_time", "pw_frame", "pw_view_matrix", "pw_projection_matrix", "pw_depth_range", "pw_view_axes"}
_PER_FRAME |= {"gl_FragCoord", "pw_linear_depth"}
_DTYPES = {"float": np.float32, "bool": np.bool_}


@functools.lru_cache(256)
def _fields(compiled: PassProgram) -> dict[native.Column, tuple[str, int | None]]:
    """The field of `Fragment`, and the component if it is a vector, that each scalar of the argument is."""
    (argument,) = compiled.arguments
    program = compiled.program
    fragment = (program.inputs | program.outputs)[argument].type
    assert isinstance(fragment, Struct)
    widths = [(name, len(kind.scalars)) for name, kind in fragment.fields]
    scalars = [(name, component if width > 1 else None) for name, width in widths for component in range(width)]
    return {native.Column(argument, offset): scalar for offset, scalar in enumerate(scalars)}


@contextmanager
def _blaming(technique: Pass) -> Iterator[None]:
    with blaming(technique):
        try:
            yield
        except GlslError as error:
            raise PasswrightError(str(error)) from None
