"""Dividing a plane among the segments of an outline, so that each place goes to the nearest."""

from collections.abc import Sequence

import numpy as np

import passwright as pw

from .tiles import Tiles, between, rectangle
from .weld import WELD, Labels, weld_ends

SITES = 128, 768  # the fewest and the most that are spread along an outline; a thin wall needs many
CHANGES = 256  # the most places at which a border is made to start exactly where the outline's value changes


def nearest_segments(segments: pw.Floats, kind: Labels, thickness: float, box: Sequence[float]) -> Tiles:
    """Voronoi cells that cover a box, of sites along (n, 2, 2) segments. Segments of one `kind` look alike."""
    extent = np.r_[segments.reshape(-1, 2), np.reshape(box, (2, 2))]
    low, size = extent.min(axis=0), np.ptp(extent, axis=0).max()
    sites, source = _sites((segments - low) / size, kind, thickness / size)
    tiles = Tiles.of(np.tile(rectangle(np.full(2, -0.25), np.full(2, 1.25)), (len(sites), 1, 1)), source)
    squares, done = (sites**2).sum(axis=1), []
    # A cell is finished once none of its corners is nearer to another site. Until then, that site cuts it back.
    while len(tiles.rows):
        scores = tiles.rows @ (-2 * sites.T)
        scores += squares
        rows, nearest = np.arange(len(scores)), scores.argmin(axis=1)
        gains = scores[rows, tiles.tile] - scores[rows, nearest]
        starts = tiles.starts()
        worst = np.lexsort((-gains, tiles.tile))[starts].repeat(np.diff(starts, append=len(rows)))
        unfinished = gains[worst] > 1e-13
        done.append(tiles.only(~unfinished))
        tiles = tiles.only(unfinished).clipped((scores[rows, nearest[worst]] - scores[rows, tiles.tile])[unfinished])
    found = Tiles(np.concatenate([t.rows for t in done]) * size + low, np.concatenate([t.tile for t in done]), source)
    return found.only(found.tile.argsort(kind="stable"))


def _sites(segments: pw.Floats, kind: Labels, thickness: float) -> tuple[pw.Floats, Labels]:
    """Points along an outline of unit size, and the segment of each."""
    lengths = np.hypot(*(segments[:, 1] - segments[:, 0]).T)
    spacing = np.clip(thickness / 2, lengths.sum() / SITES[1], lengths.sum() / SITES[0])
    counts = np.ceil(2 * lengths / spacing).astype(np.int64)
    owner = np.arange(len(counts)).repeat(counts)
    share = (np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + 0.5) / counts[owner]
    spread = between(segments[owner, 0], segments[owner, 1], share)
    kept = _one_in_each_square(spread, spacing)

    # Two sites that are equally near a change, one on each side, have their border through it.
    ends = weld_ends(segments)
    any_kind = np.empty(ends.max() + 1, np.int64)
    any_kind[ends] = kind[:, None]
    segment, end = np.nonzero(np.isin(ends, ends[any_kind[ends] != kind[:, None]]) & (lengths[:, None] > 0))
    if len(segment) > 2 * CHANGES:  # then the values are a field, and not a few regions
        return spread[kept], owner[kept]
    step = np.minimum(spacing / 64 / lengths[segment], 0.5)
    sites = np.r_[between(segments[segment, end], segments[segment, 1 - end], step), spread[kept]]
    distinct = _one_in_each_square(sites, WELD)
    return sites[distinct], np.r_[segment, owner[kept]][distinct]


def _one_in_each_square(points: pw.Floats, side: float) -> Labels:
    return np.unique(np.round(points / side) @ np.array([1, 1j]), return_index=True)[1]
