"""Telling which points are one point."""

import numpy as np
from numpy.typing import NDArray

import passwright as pw

Labels = NDArray[np.int64]

STEPS = 2**20  # points one part in so many apart are the same: a few float32 roundings
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)


def same_labels(points: pw.Floats) -> Labels:
    """A number for each of (n, 3) float64 points, shared by the equal ones. One sort, of a 64-bit hash."""
    hashes = np.zeros(len(points), np.uint64)
    for column, mixer in zip(points.T, _MIXERS, strict=True):
        hashes ^= (column + 0.0).view(np.uint64)  # the sum turns −0 into 0
        hashes ^= hashes >> np.uint64(32)
        hashes *= mixer
        hashes ^= hashes >> np.uint64(29)
    return _runs(hashes, 0)


def near_labels(points: pw.Floats) -> Labels:
    """A number for each point, shared by those that only rounding keeps apart."""
    labels = np.zeros(len(points), np.int64)
    step = float(np.ptp(points, axis=0).max()) / STEPS or 1.0
    # Splitting at gaps, one axis after another, never parts two close points as a grid's lines would.
    for column in points.T:
        labels = _runs(labels * 2 * STEPS + ((column - column.min()) / step).astype(np.int64), 1)
    return labels


def _runs(keys: NDArray[np.int64] | NDArray[np.uint64], gap: int) -> Labels:
    order = keys.argsort()
    labels = np.zeros(len(keys), np.int64)
    labels[order[1:]] = np.cumsum(np.diff(keys[order]) > gap)
    return labels
