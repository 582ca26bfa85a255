"""Edges as meshes of lines, whose segments share the vertices at which they join."""

from functools import cached_property

import numpy as np

import passwright as pw

from ..caching import kept_with
from ..cutting.weld import edge_keys, same_labels
from .adjacency import adjacency, ends_of
from .features import Chosen


class EdgeLines(pw.Mesh):
    """Lines that lie on another mesh."""

    made_from: pw.Mesh  # whose id they have
    leeway: float = 0.0

    @classmethod
    def on(cls, mesh: pw.Mesh, geometry: pw.Geometry, color: pw.Vec4, width: float, leeway: float = 0) -> "EdgeLines":
        return cls(
            geometry=geometry,
            name=mesh.name,
            matrix=mesh.transform.tolist(),
            color=color,
            line_width=width,
            lit=False,
            made_from=getattr(mesh, "made_from", None) or mesh,
            leeway=leeway,
        )

    @cached_property
    def placement_error(self) -> pw.Floats:
        """A rim is only as near its plane as the whole mesh's rounding allows, and the cut must keep it."""
        return super().placement_error + self.leeway


def of_edges(source: pw.Geometry, chosen: Chosen, *, with_uvs: bool) -> pw.Geometry:
    """It is the same geometry for as long as the edges are the same, so a device keeps its buffers."""
    kept, key = kept_with(source), (of_edges, with_uvs)
    if key not in kept or not all(map(np.array_equal, kept[key][0], chosen)):
        kept[key] = chosen, (_with_pieces if len(chosen.cut) else _of_whole_edges)(source, chosen, with_uvs)
    geometry: pw.Geometry = kept[key][1]
    return geometry


def _of_whole_edges(source: pw.Geometry, chosen: Chosen, with_uvs: bool) -> pw.Geometry:
    ends = ends_of(chosen.whole, source.triangles)
    ends = ends if with_uvs else adjacency(source).places.take(ends)
    used = np.bincount(ends.ravel(), minlength=len(source.positions)) > 0
    uvs = source.uvs[used] if with_uvs and source.uvs is not None else None
    lines = pw.Geometry(source.positions[used], lines=(np.cumsum(used) - 1).take(ends), uvs=uvs)
    return lines.measured_from(source.origin)


def _with_pieces(source: pw.Geometry, chosen: Chosen, with_uvs: bool) -> pw.Geometry:
    rows = np.c_[source.positions, source.uvs] if with_uvs else source.positions
    whole, cut = (rows[ends_of(halves, source.triangles)] for halves in (chosen.whole, chosen.cut))
    shares = chosen.spans[..., None]
    return of_segments(source, np.concatenate([whole, (1 - shares) * cut[:, :1] + shares * cut[:, 1:]]))


def of_segments(source: pw.Geometry, segments: pw.Floats) -> pw.Geometry:
    """From (n, 2, 3) positions, or (n, 2, 5) with UVs. Those with no length, and repeats, are left out."""
    rows = segments.reshape(-1, segments.shape[2])
    labels = same_labels(rows)
    vertices = np.empty((labels.max() + 1, rows.shape[1]))
    vertices[labels] = rows
    ends = labels.reshape(-1, 2)
    ends = ends[(segments[:, 0, :3] != segments[:, 1, :3]).any(axis=1)]
    ends = ends[np.unique(edge_keys(*ends.T), return_index=True)[1]]
    uvs = vertices[:, 3:] if rows.shape[1] > 3 else None
    return pw.Geometry(vertices[:, :3], lines=ends, uvs=uvs).measured_from(source.origin)
