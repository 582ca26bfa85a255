"""Tables of probes. A row is one point of a fragment's error box, with one choice of each rounding error."""

import numpy as np

from ...core.types import Floats

# The columns of a table of probes. Each holds numbers in −1..1.
OFFSET, WORLD, NORMAL, UV, COLOR, TEXEL = (
    slice(0, 2),
    slice(2, 5),
    slice(5, 8),
    slice(8, 10),
    slice(10, 14),
    slice(14, 18),
)
DEPTH, SLOPE, COLUMNS = 18, 19, 20
CENTRE, NUDGED = 0, 1  # the first two rows of CORNERS: the pixel centre, as it is and with only rounding errors


def _corner_probes() -> Floats:
    x, y, sign = np.array(np.meshgrid([-1, 1], [-1, 1], [-1, 1])).reshape(3, -1)
    corners = np.column_stack([x, y, y, sign, x, sign, x, y, sign, x * sign, *[sign] * 9, np.ones(8)])
    centres = np.zeros((2, COLUMNS))
    centres[CENTRE, SLOPE] = -1
    centres[NUDGED] = np.sin(np.arange(COLUMNS) + 1)
    centres[NUDGED, OFFSET] = centres[NUDGED, TEXEL] = centres[NUDGED, DEPTH] = 0
    return np.vstack([centres, corners])


def _search() -> Floats:
    random = np.random.default_rng(0)
    # Half at the ends, where smooth functions have their extremes, and half between, where thin features hide.
    table = random.uniform(-1, 1, (256, COLUMNS))
    table[::2] = np.sign(table[::2])
    table[::4, OFFSET] = random.uniform(-1, 1, (64, 2))
    table[1::4, TEXEL] = table[1::4, TEXEL][:, :1]
    # Straight colour is extreme where its premultiplied channel is, at whichever alpha only just passes a cutoff.
    table[3::4, TEXEL] = np.column_stack([np.resize([-1, 1], 64)] * 3 + [np.linspace(-1, 1, 64)])
    # An attribute that is the same at every vertex may come through exactly, and only then pass between two thresholds.
    exact = table[:64].copy()
    exact[:, WORLD.start : COLOR.stop] = 0
    return np.vstack([table, exact])


CORNERS, SEARCH = _corner_probes(), _search()
GLANCE = SEARCH[:16]
#: The pixel centre alone, and the same with the least and the greatest result of texture filtering.
MIDDLE, FILTERED = CORNERS[[CENTRE]], CORNERS[[CENTRE, CENTRE]]
FILTERED[:, TEXEL] = [[-1], [1]]
#: Nudges of several sizes, all the same way. A value that lay on a threshold stays on one side of it under them all.
ONE_WAY = CORNERS[NUDGED] * np.array([[1.0], [0.83], [0.61], [0.47]])


def with_zeros(values: Floats) -> Floats:
    """A field at the probes of SEARCH, of which some are exactly 0 wherever the others lie on both sides of that.

    A sum that nearly cancels often does so exactly in float32, and `sign` has a value there that no neighbour has.
    """
    if not (crosses := (values.min(axis=0) < 0) & (values.max(axis=0) > 0)).any():
        return values
    values = values.copy()
    values[2::8] = np.where(crosses, 0, values[2::8])
    return values


def is_first_guess(table: Floats) -> bool:
    return table is MIDDLE or table is FILTERED


#: Each attribute's errors are reversed by the signs in some of these columns. In CORNERS, no two of them agree.
_REVERSALS = ([0], [1], [0, 1], [0, 3], [1, 3], [0, 1, 3])


def independent(table: Floats, number: int) -> Floats:
    """The table for a fragment's `number`th attribute. If it erred as the colour or another does, they could cancel."""
    if table is GLANCE:
        return independent(SEARCH, number)[: len(GLANCE)]
    columns = _REVERSALS[number % len(_REVERSALS)]
    own = table * np.where(table[:, columns] < 0, -1, 1).prod(axis=1, keepdims=True)
    if table is SEARCH:
        own[:, TEXEL] = np.random.default_rng(number).permutation(own[:, TEXEL])
    elif own_texels := table.shape[1] - COLUMNS:
        own[:, TEXEL] = table[:, COLUMNS + 4 * number % own_texels :][:, :4]
    return np.asarray(own)


def unfolded_search(attributes: int) -> Floats:
    """The probes of SEARCH, with each attribute's errors of filtering in further columns, which can be varied apart."""
    return np.hstack([SEARCH, *(independent(SEARCH, number)[:, TEXEL] for number in range(attributes))])
