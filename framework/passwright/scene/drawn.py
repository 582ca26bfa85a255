"""Which meshes can show in a pipeline's frames."""

from typing import NamedTuple

import numpy as np

from ..core.types import Vec3, Vec4
from .mesh import Mesh

Names = frozenset[str] | None  # that select meshes; None selects them all

_STRIDE = 61  # a sparse sample of vertices and texels is tried first, and nearly always finds some alpha


class DrawnMeshes(NamedTuple):
    """The meshes that a pipeline can show, by name."""

    names: Names = None  # of those that some draw pass draws
    revealed: Names = frozenset()  # of those that a surface pass may show even where their alpha is 0
    camera: str | None = None  # of those draws; None is the main one
    spare: Vec4 = (0.0, 0.0, 0.0, 0.0)  # to keep free at the left, bottom, right and top: `spare_margins`
    lights: tuple[tuple[Vec3, str], ...] = ()  # whose shadows on the ground are framed too: `ground_lights`

    def shows(self, mesh: Mesh) -> bool:
        return _selects(self.names, mesh) and (_selects(self.revealed, mesh) or not is_clear(mesh))


ALL = DrawnMeshes()


def is_clear(mesh: Mesh) -> bool:
    """Whether all its fragments start with alpha 0, at every time."""
    if mesh.ignores_alpha:
        return False
    states = [mesh]
    if tracks := [mesh.animate[name] for name in ("color", "alpha_cutoff") if name in mesh.animate]:
        states = [mesh.at(time) for track in tracks for time in track.times]
        # At the last key frame of a loop, the track has already jumped back.
        states += [mesh.at(track.times[-1] - 1e-9 * float(np.ptp(track.times))) for track in tracks]
    cutoff = min(state.alpha_cutoff for state in states) if mesh.alpha_mode == "mask" else None
    for step in _STRIDE, 1:
        alpha = max(state.color[3] for state in states)
        if alpha and mesh.geometry.colors is not None:
            alpha *= float(mesh.geometry.colors[::step, 3].max(initial=0))
        if alpha and mesh.texture is not None:
            texels = mesh.texture.data[::step, ::step, 3]
            alpha *= float(texels.max()) / (255 if texels.dtype == np.uint8 else 1)
        if alpha > 0 if cutoff is None else np.float32(alpha) >= np.float32(cutoff):
            return False
    return True


def _selects(names: Names, mesh: Mesh) -> bool:
    return names is None or any(map(mesh.is_named, names))
