"""Blend modes and Porter-Duff operators, after the W3C's Compositing and Blending."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

import passwright as pw

from ..formulas import Values
from ..overlay import Overlay
from ..overlay.placing import Fit
from .modes import Mode, overlap_color

Composite = Literal[
    "over", "in", "out", "atop", "copy", "xor", "plus",
    "destination_over", "destination_in", "destination_out", "destination_atop",
]  # fmt: skip

# How much is kept of the layer and of the frame, from their alphas.
SHARES: dict[Composite, Callable[[Values, Values], tuple[Values, Values]]] = {
    "over": lambda layer, frame: (1, 1 - layer),
    "in": lambda layer, frame: (frame, 0),
    "out": lambda layer, frame: (1 - frame, 0),
    "atop": lambda layer, frame: (frame, 1 - layer),
    "copy": lambda layer, frame: (1, 0),
    "xor": lambda layer, frame: (1 - frame, 1 - layer),
    "plus": lambda layer, frame: (1, 1),
    "destination_over": lambda layer, frame: (1 - frame, 1),
    "destination_in": lambda layer, frame: (0, layer),
    "destination_out": lambda layer, frame: (0, 1 - layer),
    "destination_atop": lambda layer, frame: (1 - frame, layer),
}


class Mix(Overlay):
    """Combine a picture with the frame by a blend mode and a Porter-Duff operator. It is placed as by `overlay`."""

    name = "mix"
    fit: Fit = Field("stretch", description=Overlay.model_fields["fit"].description)
    mode: Mode = Field("normal", description="The colour where the picture and the frame overlap.")
    composite: Composite = Field("over", description="Which parts of each are kept. The frame is the destination.")

    glsl = Path("mix.glsl")

    def render_cpu(self, image: pw.Image) -> pw.Floats | None:
        return super().render_cpu(image) if (self.mode, self.composite) == ("normal", "over") else None

    def combine(self, layer: Values, frame: Values) -> tuple[Values, Values]:
        of_layer, of_frame = SHARES[self.composite](layer[3], frame[3])
        color = layer[:3]
        if self.mode != "normal":
            color = color * (1 - frame[3]) + overlap_color(self.mode, layer, frame)
        alpha = of_layer * layer[3] + of_frame * frame[3]
        return of_layer * color + of_frame * frame[:3], np.minimum(alpha, 1) if self.composite == "plus" else alpha
