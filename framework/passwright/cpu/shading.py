"""From a band's triangles to its shaded fragments."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from passwright_reference.lanes import WIDTH
from passwright_reference.raster.bands import Band
from passwright_reference.raster.pool import Batch, Pool, Target, make_pool
from passwright_reference.raster.scan import harvest, scan
from passwright_reference.raster.scratch import Scratch
from passwright_reference.raster.settle import Shaded, settle

from ..plan.steps import Draw
from ..technique.calling import require_reference
from ..technique.fragments import Fragments, shade
from ..technique.sampling import Image
from .fields import Fields, Projection

WAVE = 2**15  # fragments that are shaded together: enough to pay for Python, and few enough to stay in cache


class Way(NamedTuple):
    """Which short cuts a draw allows."""

    plain: bool  # none in the surface passes
    hides: bool  # what is behind an opaque fragment doesn't matter
    solid: bool  # every fragment counts as opaque
    nearest_first: bool  # some triangles may hide others, though that isn't sure before they are shaded


class Shader:
    """Rasterizes bands and runs the surface passes, on as few fragments as it can.

    Where what is behind an opaque fragment doesn't matter, triangles that are surely opaque go into the cover
    first, and only what is left of them at the end is shaded. The others are drawn nearest first, in waves,
    and each wave's opaque fragments hide those of the next.
    """

    def __init__(self, step: Draw, projection: Projection, frame: Image, way: Way) -> None:
        self._projection, self._frame, self._way = projection, frame, way
        self._surfaces = list(compress(step.surfaces, projection.packed.to_run))
        self._applies = step.applies[projection.packed.to_run]
        for surface in self._surfaces:
            require_reference(surface)

    def run(self, band: Band, target: Target, scratch: Scratch) -> tuple[Pool, int]:
        """Lay the fragments that hide on the target, and return a pool with the rest, and their count."""
        screen, pixels = self._projection.screen, len(target.samples)
        pool, count = make_pool(scratch, WAVE + pixels, 0), 0
        if len(band.deferred):
            scan(screen, band.deferred, target, pool, 0, -1)
        waiting = band.eager
        if self._way.nearest_first:
            waiting = waiting[self._projection.survey.nearest.take(waiting).argsort()]
        while len(waiting):
            drawn, stop = scan(screen, waiting, target, pool, count, count + WAVE)
            waiting, count = waiting[drawn:], self._shade(pool, count, stop, target)
            if count + WAVE + pixels + WIDTH > len(pool.pixel):
                pool = make_pool(scratch, 2 * count + WAVE + pixels, count)
        if len(band.deferred):
            count = self._shade(pool, count, harvest(target.cover, pool, count), target)
        return pool, count

    def _shade(self, pool: Pool, start: int, stop: int, target: Target) -> int:
        """Shade and settle the pool's fragments start..stop, and return its new count."""
        size = stop - start
        if not size:
            return start
        batch = Batch(pool.pixel[start : stop + WIDTH], pool.triangle[start : stop + WIDTH], size, target.top)
        fields = Fields(self._projection, batch, pool.depth[start:stop])
        discarded_by = np.empty(0, np.int16)
        if self._surfaces:
            fragments = Fragments(size, fields, self._frame)
            try:
                shade(fragments, self._surfaces, self._applies, fast=not self._way.plain)
            finally:
                fields.expire()
            discarded_by = fragments.discarded_by
        return settle(
            Shaded(fields.colors, discarded_by, np.empty(size + WIDTH, np.int32), self._way.solid, self._way.hides),
            pool,
            start,
            target,
        )
