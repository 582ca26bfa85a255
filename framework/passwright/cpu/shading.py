"""From a band's triangles to its shaded fragments."""

from typing import NamedTuple

import numpy as np

from passwright_reference.lanes import WIDTH
from passwright_reference.raster.arrays import Longs, Singles
from passwright_reference.raster.bands import Band
from passwright_reference.raster.pool import Batch, Pool, Scratch, make_cover
from passwright_reference.raster.scan import harvest, make_target, scan
from passwright_reference.raster.stacks import Shaded, hide_behind, settle

from ..plan.steps import Draw
from ..technique.fragments import KEPT, Fragments, shade
from ..technique.sampling import Image
from .fields import Fields, Projection

WAVE = 2**15  # fragments that are shaded together: enough to pay for Python, and few enough to stay in cache


class Shown(NamedTuple):
    """A band's fragments. Some were dropped, or are behind the cover."""

    pool: Pool
    size: int
    cover: Longs


class Shader:
    """Rasterizes bands and runs the surface passes, on as few fragments as it can.

    Where what is behind an opaque fragment doesn't matter, triangles that are surely opaque go into the cover
    first, and only what is left of them at the end is shaded. The others are drawn nearest first, in waves,
    and each wave's opaque fragments hide those of the next.
    """

    def __init__(self, step: Draw, projection: Projection, frame: Image, *, hides: bool, solid: bool) -> None:
        """`hides` says whether the waves may hide each other."""
        self._step, self._projection, self._frame, self._hides, self._solid = step, projection, frame, hides, solid

    def run(self, band: Band, depth: Singles | None, scratch: Scratch) -> Shown:
        """The fragments that are no deeper than `depth`."""
        screen = self._projection.screen
        pixels = (band.bottom - band.top) * screen.width
        target = make_target(band.top, band.bottom, make_cover(scratch, pixels, depth))
        pool, count = scratch.pool(WAVE + pixels, 0), 0
        if len(band.deferred):
            scan(screen, band.deferred, target, pool, 0, -1)
        waiting = band.eager
        if self._hides:
            waiting = waiting[self._projection.survey.nearest.take(waiting).argsort()]
        while len(waiting):
            start = count
            drawn, count = scan(screen, waiting, target, pool, start, start + WAVE)
            waiting = waiting[drawn:]
            self._shade(pool, start, count, band.top)
            if self._hides:
                hide_behind(pool, start, count, target.cover)
            pool = scratch.pool(count + WAVE + pixels, count)
        if len(band.deferred):
            start, count = count, harvest(target.cover, pool, count)
            self._shade(pool, start, count, band.top)
        return Shown(pool, count, target.cover)

    def _shade(self, pool: Pool, start: int, stop: int, top: int) -> None:
        size = stop - start
        if not size:
            return
        batch = Batch(pool.pixel[start : stop + WIDTH], pool.triangle[start : stop + WIDTH], size, top)
        fields = Fields(self._projection, batch, pool.depth[start:stop])
        discarded_by = np.full(size + WIDTH, KEPT, np.int16)
        if self._step.surfaces:
            fragments = Fragments(size, fields, self._frame)
            try:
                shade(fragments, self._step.surfaces, self._step.applies)
            finally:
                fields.expire()
            discarded_by[:size] = fragments.discarded_by
        settle(Shaded(fields.colors, discarded_by, self._solid), pool, start)
