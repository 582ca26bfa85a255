"""Reading meshes' textures at the probes of some candidates."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.ranges import probes, texture

from ...core.types import Floats, Ints
from ...scene.sampler import Sampler
from .triangles import RangeTriangles


@dataclass(eq=False)
class Lookups:
    """For one set of UVs, which several maps may share."""

    geometry: RangeTriangles
    candidates: NDArray[Any]
    meshes: Ints  # of each candidate
    places: Ints  # of each candidate in `corners`
    corners: Floats  # (primitives, 3, 2)
    points: Floats  # (probes, candidates, 2), in C's order
    _slopes: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)  # by mesh
    _samples: dict[Hashable, Floats] = field(default_factory=dict)

    def multiply(self, planes: Floats, mesh: int, sampler: Sampler, picks: Floats, *, is_color: bool) -> None:
        """Multiply one mesh's part of (channels, probes, candidates) by a texture, of colours or else of values."""
        chosen = np.flatnonzero(self.meshes == mesh)
        if is_color:
            sampled = self._sample(mesh, chosen, sampler, None, picks)
        elif len(planes) == 1 and sampler.channel < 3:  # one lookup serves all the scalars that a texture packs
            sampled = self._sample(mesh, chosen, sampler, (0, 1, 2), picks[:, [0, 0, 0, 3]])
            sampled = sampled[..., sampler.channel, None]
        else:
            sampled = self._sample(mesh, chosen, sampler, (sampler.channel, 1, 2), picks)
            if len(planes) == 4:
                fourth = self._sample(mesh, chosen, sampler, (3, 3, 3), picks[:, ::-1])
                sampled = np.dstack([sampled[..., :3], fourth[..., 0]])
        probes.multiply(planes, chosen, np.ascontiguousarray(sampled))

    def _sample(
        self, mesh: int, chosen: Ints, sampler: Sampler, channels: tuple[int, int, int] | None, picks: Floats
    ) -> Floats:
        if (key := (mesh, sampler.identity, channels, picks.tobytes())) not in self._samples:
            at, details = self.points.take(chosen, axis=1), self._details(mesh, chosen, sampler)
            self._samples[key] = texture.sample(self.geometry.texture(sampler, channels), at, details, picks.copy())
        return self._samples[key]

    def _details(self, mesh: int, chosen: Ints, sampler: Sampler) -> Floats:
        """The range of each lookup's mip level."""
        if len(sampler.levels) == 1:
            return np.zeros((len(chosen), 2))
        if mesh not in self._slopes:
            own = self.candidates.take(chosen), self.places.take(chosen)
            self._slopes[mesh] = probes.slopes(self.geometry.triangles, *own, self.corners)
        errors = float(self.geometry.precision.detail), float(self.geometry.precision.ellipse)
        return texture.mip_ranges(*self._slopes[mesh], sampler.levels.sizes[0], *errors)
