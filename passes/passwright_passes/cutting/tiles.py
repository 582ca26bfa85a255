"""Convex polygons that tile a part of a plane, with values that are linear across each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from manifold3d import CrossSection, triangulate

import passwright as pw

from .weld import Labels, Mask, edge_keys, sums, weld_ends

FEW = 4  # tiles that are trimmed one by one


class Tiles(NamedTuple):
    rows: pw.Floats  # each tile's corners in turn, counter-clockwise: x, y, and then any values
    tile: Labels  # of each row, rising
    source: Labels  # for each of those labels, the cell or the face that the tile shows

    @classmethod
    def of(cls, polygons: pw.Floats, source: Labels) -> "Tiles":
        """From (n, corners, columns)."""
        count, corners, columns = polygons.shape
        return cls(polygons.reshape(-1, columns), np.arange(count).repeat(corners), source)

    def starts(self) -> Labels:
        """Each tile's first row."""
        return np.flatnonzero(np.diff(self.tile, prepend=-1))

    def following(self) -> Labels:
        """For each row, the next one round its tile."""
        starts, following = self.starts(), np.arange(1, len(self.tile) + 1)
        following[np.roll(starts, -1) - 1] = starts
        return following

    def only(self, rows: Mask | Labels) -> "Tiles":
        return Tiles(self.rows[rows], self.tile[rows], self.source)

    def clipped(self, heights: pw.Floats) -> "Tiles":
        """The part where `heights`, which has one for each row and is linear across each tile, is 0 or more."""
        following = self.following()
        crosses = np.sign(heights) * np.sign(heights[following]) < 0
        start, end = np.flatnonzero(crosses), following[crosses]
        # Both tiles of an edge work from its kept end, so they find the very same point.
        near, far = np.where(heights[start] > 0, [start, end], [end, start])
        rows = np.stack([self.rows, self.rows], axis=1)
        rows[crosses, 1] = between(self.rows[near], self.rows[far], heights[near] / (heights[near] - heights[far]))
        kept = np.column_stack([heights >= 0, crosses])
        left = Tiles(rows[kept], self.tile.repeat(2)[kept.ravel()], self.source)
        return left.only(np.bincount(left.tile)[left.tile] > 2)

    def triangles(self) -> tuple[Labels, Labels]:
        """A fan for each tile, as rows; and the source of each triangle."""
        starts = self.starts()
        hub, following = starts.repeat(np.diff(starts, append=len(self.tile))), self.following()
        second = np.flatnonzero((hub != np.arange(len(hub))) & (hub != following))
        return np.column_stack([hub[second], second, following[second]]), self.source[self.tile[second]]

    def within(self, region: CrossSection) -> "Tiles":
        """The part inside a region."""
        starts = self.starts()
        boxes = np.hstack([each.reduceat(self.rows[:, :2], starts) for each in (np.minimum, np.maximum)])
        whole, ends = np.zeros(len(starts), bool), np.r_[starts[1:], len(self.tile)]
        pieces: list[pw.Floats] = [np.zeros((0, 3, self.rows.shape[1]))]
        sources = [np.zeros(0, np.int64)]
        for indices, nearby in _grouped(np.arange(len(starts)), boxes, region):
            whole[indices] = nearby is None
            for index in () if nearby is None else indices:
                pieces.append(_trimmed(self.rows[starts[index] : ends[index]], nearby))
                sources.append(self.source[self.tile[starts[index]]].repeat(len(pieces[-1])))
        kept, cut = self.only(whole.repeat(ends - starts)), Tiles.of(np.concatenate(pieces), np.concatenate(sources))
        tile = np.r_[kept.tile, cut.tile + len(self.source)]
        return Tiles(np.r_[kept.rows, cut.rows], tile, np.r_[self.source, cut.source])

    def border(self) -> pw.Floats:
        """(n, 2, 2): the edges that no other tile runs back along."""
        return self._border()[0]

    def grown(self, reach: float) -> "Tiles":
        """With its border moved outward by `reach`."""
        edges, ends, labels = self._border()
        along = edges[:, 1] - edges[:, 0]
        outward = along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None]
        both = sums(ends.ravel(), outward.repeat(2, axis=0), labels.max() + 1)
        # This is a mitre, which at a needle's point is cut short.
        moves = 2 * reach * both / np.maximum((both**2).sum(axis=1, keepdims=True), 0.25)
        return self._replace(rows=np.c_[self.rows[:, :2] + moves[labels], self.rows[:, 2:]])

    def _border(self) -> tuple[pw.Floats, Labels, Labels]:
        """Its edges, the labels of their welded ends, and the label of every row."""
        edges = np.stack([self.rows[:, :2], self.rows[self.following(), :2]], axis=1)
        ends = weld_ends(edges)
        start, end = ends.T
        _, edge = np.unique(edge_keys(start, end), return_inverse=True)
        way = np.sign(end - start)
        lone = np.bincount(edge, way)[edge] * way > 0
        return edges[lone], ends[lone], start


def between(near: pw.Floats, far: pw.Floats, share: pw.Floats) -> pw.Floats:
    """Rows that lie a share of the way from `near` to `far`. At either end, a NaN at the other doesn't count."""
    share = share.reshape(share.shape + (1,) * (near.ndim - share.ndim))
    return np.where(share == 0, near, np.where(share == 1, far, near + share * (far - near)))


def rectangle(low: pw.Floats, high: pw.Floats) -> pw.Floats:
    return np.array([low, (high[0], low[1]), high, (low[0], high[1])])


def _grouped(indices: Labels, boxes: pw.Floats, region: CrossSection) -> Iterator[tuple[Labels, CrossSection | None]]:
    """Groups of tiles: with None if they are inside the region, or with the part of it that is near them.

    Halving keeps the work in proportion to the region's outline, however many tiles there are.
    """
    low, high = boxes[indices, :2].min(axis=0), boxes[indices, 2:].max(axis=0)
    margin = (high - low).max() / 1024
    box = CrossSection([rectangle(low - margin, high + margin)])
    if (nearby := region ^ box).is_empty():
        return
    if nearby.num_vert() == 4 and (box - nearby).is_empty():
        yield indices, None
    elif len(indices) <= FEW:
        yield indices, nearby
    else:
        middles = boxes[indices, :2] + boxes[indices, 2:]
        for half in np.array_split(indices[middles[:, np.ptp(middles, axis=0).argmax()].argsort()], 2):
            yield from _grouped(half, boxes, nearby)


def _trimmed(corners: pw.Floats, region: CrossSection) -> pw.Floats:
    """(n, 3, columns): the part of one tile that is inside a region."""
    polygons = (CrossSection([np.ascontiguousarray(corners[:, :2])]) ^ region).to_polygons()
    if not polygons:
        return np.zeros((0, 3, corners.shape[1]))
    rows = np.concatenate(polygons)
    if corners.shape[1] > 2:
        offsets = corners - corners.mean(axis=0)
        slopes = np.linalg.pinv(offsets[:, :2]) @ offsets[:, 2:]
        rows = np.c_[rows, corners[0, 2:] + (rows - corners[0, :2]) @ slopes]
    return np.asarray(rows[triangulate(polygons)])
