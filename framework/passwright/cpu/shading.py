"""The surface passes of a draw, as the rasterizer calls them."""

from itertools import compress

import numpy as np

from passwright_reference.raster.arrays import Shorts, Singles
from passwright_reference.raster.pool import Batch
from passwright_reference.raster.waves import Surfaces

from ..plan.steps import Draw
from ..technique.calling import require_reference
from ..technique.fragments import Fragments, shade
from ..technique.sampling import Image
from .fields import Fields, Projection


def surfaces_of(step: Draw, projection: Projection, frame: Image, *, plain: bool) -> Surfaces | None:
    """None if painting leaves them nothing to do."""
    surfaces = list(compress(step.surfaces, projection.packed.to_run))
    if not surfaces:
        return None
    for surface in surfaces:
        require_reference(surface)

    def run(batch: Batch, depth: Singles, colors: Singles) -> Shorts:
        fields = Fields(projection, batch, depth, colors)
        fragments = Fragments(batch.size, fields, frame)
        try:
            shade(fragments, surfaces, projection.packed.applies, fast=not plain)
        finally:
            fields.expire()
        return np.ascontiguousarray(fragments.discarded_by, np.int16)

    return run
