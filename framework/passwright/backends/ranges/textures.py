"""A mesh's texture, for the checker."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.jit import read_only
from passwright_reference.ranges.texture import CLAMP, MIRROR, REPEAT, FilteredTexture

from ...scene.sampler import Sampler
from .precision import Precision

WRAPS = {"repeat": REPEAT, "clamp": CLAMP, "mirror": MIRROR}
_CODES = np.arange(256, dtype=np.uint8).repeat(4).reshape(1, 256, 4)
_NONE: NDArray[Any] = np.empty((0, 4))


def filtered_texture(sampler: Sampler, precision: Precision) -> FilteredTexture:
    """Level 0 of an 8-bit picture stays as it is, and is read through a table."""
    chain = sampler.levels
    levels = np.array([(0, *size) for size in chain.sizes])
    areas = levels[1:, 1] * levels[1:, 2]
    levels[1:, 0] = areas.cumsum() - areas
    mips = np.empty((areas.sum(), 4), np.float32)
    chain.write(None, [mips[at : at + width * height].reshape(height, width, 4) for at, width, height in levels[1:]])
    if (samples := chain.samples).dtype == np.uint8:
        base, codes, table = _NONE, samples, chain.convert(_CODES)
        ends = chain.convert(np.array([[samples.min(axis=0).min(axis=0), samples.max(axis=0).max(axis=0)]]))
    else:
        base, codes, table = (ends := chain.rows()), _NONE, _NONE
    return FilteredTexture(
        base=read_only(base.reshape(-1, 4), np.float32),
        codes=read_only(codes.reshape(-1, 4), np.uint8),
        table=read_only(table.reshape(-1, 4), np.float32),
        premultiplies=chain.premultiplies,
        mips=read_only(mips),
        channels=(0, 1, 2, 3),
        levels=levels,
        wrap=(WRAPS[sampler.wrap[0]], WRAPS[sampler.wrap[1]]),
        nearest=sampler.magnifies_nearest,
        error=float(precision.filtering),
        rounding=float(precision.blending),
        extent=(min(float(ends.min()), 0.0), max(float(ends.max()), float(mips.max(initial=1)))),
    )
