"""A draw's output at single probes, as the first guess of a lazy check."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.caches import RecentCache
from ...graph.output_passes import WriteOutput
from ...graph.steps import Draw
from ...pass_api.attributes import Attribute
from ...pass_api.fields import FIELDS
from ...pass_api.fragments import Fragments
from ...pass_api.glsl.plain import plain_glsl
from ...pass_api.sampling import Image
from ..cpu.invoking import fragment_shader
from ..cpu.methods import MethodChooser, Prefer
from .bounding import BLANK
from .images import RangeInputs


def output_writer(technique: WriteOutput, step: Draw, inputs: RangeInputs) -> Callable[[Fragments], None]:
    """It runs the output's expression as machine code, which is far faster than intervals and lies within them."""
    compiled, frame = plain_glsl(technique), Image(BLANK.low, inputs.pass_inputs(lambda interval: interval.low))
    assert compiled is not None
    shader = fragment_shader(technique, compiled, step, frame, MethodChooser(Prefer.GLSL, None, RecentCache()))

    def write(f: Fragments) -> None:
        def field(name: str | Attribute) -> NDArray[Any]:
            values = getattr(f, str(name)) if name in FIELDS else f.values_of(name)
            return np.array(values, {"f": np.float32, "i": np.int32, "b": bool}[values.dtype.kind], order="F")

        shader(single := Fragments(len(f), field, frame))
        f.color[:, :3] = single.color[:, :3]

    return write
