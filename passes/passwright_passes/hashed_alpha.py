"""Transparency with no blending: a fragment is kept, as opaque, with the probability of its alpha."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

import passwright as pw


class HashedAlpha(pw.SurfacePass):
    """Keep a share of the samples equal to alpha, and make them opaque. With `opaque` it needs no sorting."""

    name = "hashed_alpha"
    reveals_clear = False
    seed: int = Field(0, ge=0, le=2**24, description="Chooses the noise.")
    slices: int = Field(
        64, ge=1, le=4096, description="Bands of depth, each with its own noise, to tell a mesh's own layers apart."
    )

    glsl = """
    uint stirred(uint state, int value) {
        state = (state ^ uint(value)) * 0x9E3779B1u;
        state = (state ^ (state >> 15)) * 0x85EBCA6Bu;
        return state ^ (state >> 16);
    }

    void apply(inout Fragment f) {
        int slice = int(f.depth * float(slices - 1) + 0.382);
        uint layer = stirred(stirred(uint(seed) * 0x9E3779B1u + 1u, f.mesh), 2 * slice + int(f.front));
        uint noise = stirred(stirred(layer, f.cell.x), f.cell.y) >> 16;
        if (f.color.a * 65536.0 <= float(noise) + 0.5) discard;
        f.color.a = 1.0;
    }"""

    def reference(self, f: pw.Fragments) -> None:
        # An offset that is no simple fraction keeps flat scenes, at depths such as 1/2, off the bands' borders.
        band = np.floor(f.depth * (self.slices - 1) + 0.382).astype(np.int64)
        state = np.full(len(f), (self.seed * 0x9E3779B1 + 1) % 2**32, np.uint32)
        for value in (f.mesh, 2 * band + f.front, *f.cell.T):
            state = _stirred(state ^ value.astype(np.uint32))
        f.discard(f.color[:, 3] <= ((state >> 16) + 0.5) / 65536)
        f.color[:, 3] = 1

    @pw.Law
    def it_only_removes_fragments(self, trial: "pw.Trial") -> None:
        trial.require(trial.count(self) <= trial.count())


def _stirred(state: NDArray[np.uint32]) -> NDArray[np.uint32]:
    for factor, shift in ((0x9E3779B1, 15), (0x85EBCA6B, 16)):
        state *= np.uint32(factor)
        state ^= state >> np.uint32(shift)
    return state
