"""An environment, blurred for each roughness, in one picture.

The atlas has LEVELS square tiles, one above the other from the bottom left. The first is as wide as the atlas, the
second half as wide, and the rest a quarter. Tile k is the environment under GGX's lobe for roughness k / (LEVELS − 1),
seen head-on. At roughness 1 that lobe is a cosine, so the last tile is also the diffuse light.

A tile is an octahedral map, with +y in its middle. Its outer texels lie on the fold, so filtering needs no border.
It leaves its last row and column unused: with an odd side, texels also lie on the octahedron's other edges.
"""

import functools
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import passwright as pw

LEVELS = 6
STUDIO_FILE, ALBEDO_FILE = Path(__file__).with_name("studio.npy"), Path(__file__).with_name("albedo.npy")
NARROWEST, WIDEST = 64, 512  # texels across an atlas
_ROWS = 64, 32, 32, 32, 32  # of the grid on which each blur is taken: a cell is narrower than its lobe

_atlases: "weakref.WeakKeyDictionary[pw.Picture, pw.Picture]" = weakref.WeakKeyDictionary()


def atlas_of(environment: pw.Picture | pw.Vec4 | str) -> pw.Picture:
    if not isinstance(environment, pw.Picture):
        return _stored(STUDIO_FILE) if isinstance(environment, str) else _uniform(environment[:3])
    if environment not in _atlases:
        _atlases[environment] = pw.Picture(prefilter(environment), data=True)
    return _atlases[environment]


def albedo_table() -> pw.Picture:
    """See baking.py."""
    return _stored(ALBEDO_FILE)


@functools.cache
def _stored(path: Path) -> pw.Picture:
    return pw.Picture(np.load(path).astype(np.float32) * np.ones(3, np.float32), data=True)


@functools.lru_cache(16)
def _uniform(color: tuple[float, ...]) -> pw.Picture:
    return pw.Picture(np.full((20, 8, 3), color, np.float32), data=True)


def tiles(width: int) -> Iterator[tuple[int, int]]:
    """The first row, from the bottom, and the side of each level's tile."""
    row = 0
    for level in range(LEVELS):
        yield row, (room := width >> min(level, 2)) - 1
        row += room


def prefilter(picture: pw.Picture) -> pw.Floats:
    """The atlas of an equirectangular picture, as (rows, width, 3), top row first."""
    width = min(max(1 << (picture.size[1] - 1).bit_length(), NARROWEST), WIDEST)
    sharp = np.maximum(picture.resized((2 * width, width)).pixels[..., :3], 0)
    atlas = np.zeros((width * 5 // 2, width, 3), np.float32)
    grid = sharp
    for level, (row, side) in enumerate(tiles(width)):
        if level:
            grid = _coarser(grid, _ROWS[level - 1])
        atlas[row : row + side, :side] = _as_tile(_blurred(grid, level) if level else sharp, side)
    return atlas[::-1]


def polar_angles(rows: int) -> pw.Floats:
    """From +y to the middle of each row of an equirectangular grid."""
    return (np.arange(rows) + 0.5) * (np.pi / rows)


def _coarser(grid: pw.Floats, rows: int) -> pw.Floats:
    """Means by solid angle under a tent, so that a small, bright sun keeps its power and its place."""
    step, columns = len(grid) / rows, 2 * rows
    offsets = np.arange(columns)[:, None] + 0.5 - (np.arange(grid.shape[1]) + 0.5) / step
    across = np.maximum(1 - np.abs((offsets + rows) % columns - rows), 0) / step
    down = np.maximum(1 - np.abs(offsets[:rows, : len(grid)]), 0) * np.sin(polar_angles(len(grid)))
    bands = (down / down.sum(axis=1, keepdims=True)).astype(np.float32) @ grid.reshape(len(grid), -1)
    return np.asarray(across.astype(np.float32) @ bands.reshape(rows, -1, 3))


def _blurred(grid: pw.Floats, level: int) -> pw.Floats:
    """An exact sum over all cells. A lobe is the same all round a row, so along rows it is a product of spectra."""
    spectra = np.fft.rfft(grid.astype(np.float64), axis=1).transpose(1, 0, 2)
    lobe = _lobe(level)
    mixed = lobe @ spectra.real + 1j * (lobe @ spectra.imag)
    return np.maximum(np.fft.irfft(mixed.transpose(1, 0, 2), axis=1), 0)


@functools.cache
def _lobe(level: int) -> pw.Floats:
    """The spectrum of the weights from each row to each row, as (frequency, to, from). Weights add up to 1."""
    rows, alpha = _ROWS[level - 1], (level / (LEVELS - 1)) ** 2
    sin, cos = np.sin(angles := polar_angles(rows)), np.cos(angles)
    around = np.cos(np.arange(2 * rows) * (np.pi / rows))
    cosine = np.outer(sin, sin)[..., None] * around + np.outer(cos, cos)[..., None]
    weights = np.maximum(cosine, 0) * sin[:, None] / ((1 + cosine) / 2 * (alpha**2 - 1) + 1) ** 2
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    return np.ascontiguousarray(np.fft.rfft(weights).real.transpose(2, 0, 1))


def _as_tile(grid: pw.Floats, side: int) -> pw.Floats:
    """Bilinear, with the bottom row first. The middle of the grid is toward +x, and +z is to the right of that."""
    from passwright_reference.pictures import sample_picture  # here, since it loads numba

    u, v = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 2)
    y = 1 - np.abs(u) - np.abs(v)
    x, z = (np.copysign(np.abs(each) + np.minimum(y, 0), each) + np.float32(0) for each in (u, v))
    rows = len(grid)
    # A border: one column from the far side, and at each pole the mean of the row round it. The sampler takes RGBA.
    poles = [np.broadcast_to(grid[row].mean(axis=0), grid[:1].shape) for row in (0, -1)]
    padded = np.pad(np.concatenate([poles[0], grid, poles[1]], dtype=np.float32), ((0, 0), (1, 1), (0, 1)), "wrap")
    across = (np.arctan2(z, x) / np.float32(np.pi) + 1) * rows + 1
    down = np.arctan2(np.hypot(x, z), y) * np.float32(rows / np.pi) + 1
    down += np.minimum(down - 1.5, 0) + np.maximum(down - rows - 0.5, 0)  # a pole is only half a row away
    uv = np.stack([across / (2 * rows + 2), 1 - down / (rows + 2)], axis=-1)
    return np.maximum(sample_picture(padded, uv)[..., :3], 0)
