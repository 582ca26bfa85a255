"""The blur's definition, one tap at a time, sharing nothing with the pass."""

import numpy as np

EDGES = ["clamp", "mirror", "wrap", "transparent"]


def matrix(length, sigma, step=1, edge="clamp"):
    """Row i holds the weight of each input in output i."""
    if sigma == 0:
        return np.eye(length)
    reach = int(10 * sigma / step) + 1
    offsets = np.arange(-reach, reach + 1) * step
    weights = np.exp(-(offsets**2) / (2 * sigma**2))
    mode = {"clamp": "edge", "mirror": "symmetric", "wrap": "wrap", "transparent": "constant"}[edge]
    numbered = np.pad(np.arange(1, length + 1), reach * step, mode)  # 0 stands for nothing
    rows = [np.bincount(numbered[i + reach * step + offsets], weights, length + 1)[1:] for i in range(length)]
    return np.array(rows) / weights.sum()


def blurred(picture, sigma, step=1, edge="clamp"):
    down, across = (matrix(length, sigma, step, edge) for length in picture.shape[:2])
    return np.einsum("yi,xj,ijc->yxc", down, across, picture.astype(np.float64), optimize=True)


def rough(width, height, seed=0):
    """Black and white blocks in one channel, noise in the next and a bright border in the third."""
    random = np.random.default_rng(seed)
    picture = np.ones((height, width, 4), np.float32)
    picture[..., 0] = (
        random.integers(0, 2, (height // 9 + 1, width // 9 + 1)).repeat(9, 0).repeat(9, 1)[:height, :width]
    )
    picture[..., 1] = random.random((height, width))
    picture[1:-1, 1:, 2] = 0
    return picture
