"""The checker reads an 8-bit picture through a table, and must find the very floats that devices are given."""

import numpy as np
import pytest

import passwright as pw
from passwright.backends.ranges.precision import Precision
from passwright.backends.ranges.textures import filtered_texture
from passwright.scene.sampler import Sampler
from passwright_reference.ranges.texture import sample

RANDOM = np.random.default_rng(0)
SAMPLES = RANDOM.integers(0, 256, (12, 20, 4), np.uint8)


@pytest.mark.parametrize("data", [False, True])
@pytest.mark.parametrize("reading", ["blended", "opaque", "channels", "rescaled"])
def test_codes_give_what_their_floats_give(data, reading):
    picture = pw.Picture(SAMPLES, data=data)
    if reading in ("blended", "opaque"):
        chain = picture.levels(mipmap=True, opaque=reading == "opaque", cutoff=None)
    else:
        chain = picture.channel_levels(
            mipmap=True, srgb=not data, rescale=((3, -2), 0.5) * (reading == "rescaled") or None
        )
    floats = pw.Picture(chain[0], data=True).channel_levels(mipmap=True, srgb=False, rescale=None)
    one, other = (
        filtered_texture(Sampler(each, "mipmap", ("repeat", "clamp")), Precision()) for each in (chain, floats)
    )
    assert (one.base.size, other.codes.size) == (0, 0)
    assert one.extent == other.extent
    where = RANDOM.random((1, 200, 2)), np.sort(RANDOM.uniform(-1, 2, (200, 2))), RANDOM.uniform(-1, 1, (1, 4))
    np.testing.assert_array_equal(sample(one, *where), sample(other, *where))
