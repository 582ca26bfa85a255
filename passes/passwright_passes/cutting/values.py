"""The attributes and material of a cap, from the surface that was cut."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from manifold3d import CrossSection, triangulate

import passwright as pw

from .crossing import Crossing
from .voronoi import nearest_segments
from .weld import Labels

MOST_SEGMENTS = 1_024  # of the outline, from which each vertex of a cap gets its values
ON_OUTLINE = 2.0**-11  # of the outline's size: a vertex this near is on it, but for a cap's overhang

Values = dict[str, dict[str, Any]]  # "attributes" and "face_attributes", as `pw.Geometry` takes them


class Outline(NamedTuple):
    """Where a plane meets a solid's surface, and the values there. Nothing is known inside, so a cap continues them."""

    segments: pw.Floats  # (n, 2, 2)
    attributes: dict[str, pw.Floats]  # at both ends of each
    face_attributes: dict[str, pw.Floats]

    @classmethod
    def of(cls, crossings: Sequence[Crossing], skipped: set[str]) -> "Outline | None":
        """With the attributes of the solid's first mesh, from each part that has them. None if there are none."""

        def kinds(mesh: pw.Mesh) -> set[tuple[str, str, tuple[int, ...]]]:
            tables = {"attributes": mesh.geometry.attributes, "face_attributes": mesh.geometry.face_attributes}
            return {(group, key, own[key].shape[1:]) for group, own in tables.items() for key in own.keys() - skipped}

        wanted = kinds(crossings[0].mesh)
        parts = [(each, each.crossed(1)) for each in crossings if wanted and wanted <= kinds(each.mesh)]
        if not any(len(crossed.faces) for _, crossed in parts):
            return None
        outline = cls(np.concatenate([each.ends(crossed) for each, crossed in parts]), {}, {})
        for group, name, _ in sorted(wanted):
            arrays = ((getattr(each.mesh.geometry, group)[name], crossed) for each, crossed in parts)
            found = [at.at_ends(array) if group == "attributes" else array[at.faces] for array, at in arrays]
            getattr(outline, group)[name] = np.concatenate(found)
        return outline

    def fill(self, region: CrossSection) -> tuple[pw.Floats, Any, Labels]:
        """Points and triangles that cover a region, and for each triangle the segment whose face values it has."""
        polygons = region.to_polygons()
        table = np.column_stack([np.zeros(len(self.segments)), *self.face_attributes.values()])
        table[np.isnan(table)] = np.inf  # which equals itself
        if (table == table[0]).all():
            triangles = triangulate(polygons)
            return np.concatenate(polygons), triangles, np.zeros(len(triangles), np.int64)
        kind = np.unique(table, axis=0, return_inverse=True)[1].ravel()
        perimeter = sum(np.hypot(*(each - np.roll(each, 1, axis=0)).T).sum() for each in polygons)
        tiles = nearest_segments(self.segments, kind, 2 * region.area() / perimeter, region.bounds()).within(region)
        points, corners = np.unique(tiles.rows @ np.array([1, 1j]), return_inverse=True)
        fans, nearest = tiles.triangles()
        return np.c_[points.real, points.imag], corners[fans], nearest

    def nearest(self, points: pw.Floats) -> Labels:
        """For each point, the segment with the nearest middle."""
        step = len(self.segments) // MOST_SEGMENTS + 1
        return step * _nearest(points, self.segments[::step].mean(axis=1))

    def values(self, points: pw.Floats, segments: Labels) -> Values:
        """For these vertices, and for triangles that go with these segments."""
        faces = {name: array[segments] for name, array in self.face_attributes.items()}
        return {"attributes": self._at(points) if self.attributes else {}, "face_attributes": faces}

    def _at(self, points: pw.Floats) -> dict[str, pw.Floats]:
        step = len(self.segments) // MOST_SEGMENTS + 1
        segments = self.segments[::step]
        ends = segments.reshape(-1, 2)
        nearest = _nearest(points, ends)
        gap = 2 * (step - 1) * np.hypot(*(segments[:, 1] - segments[:, 0]).T).mean()  # where segments were left out
        inner = np.flatnonzero(np.hypot(*(points - ends[nearest]).T) > gap + ON_OUTLINE * np.ptp(ends, axis=0).max())
        known = {name: array[::step].reshape(len(ends), -1) for name, array in self.attributes.items()}
        found = {name: array[nearest] for name, array in known.items()}
        for part in np.array_split(inner, len(inner) // 128 + 1):
            weights = _mean_value_weights(points[part], segments)
            for name, array in known.items():
                with np.errstate(invalid="ignore"):
                    blend = weights @ np.nan_to_num(array) / (weights @ np.isfinite(array).astype(float))
                found[name][part] = np.where(np.isnan(found[name][part]), np.nan, blend)
        return found


def _nearest(points: pw.Floats, others: pw.Floats) -> Labels:
    middle = others.mean(axis=0)
    parts, others = np.array_split(points - middle, len(points) // 512 + 1), others - middle
    return np.concatenate([((others**2).sum(axis=1) - 2 * part @ others.T).argmin(axis=1) for part in parts])


def _mean_value_weights(points: pw.Floats, segments: pw.Floats) -> pw.Floats:
    """(points, ends): Floater's coordinates, which give a linear field exactly inside a convex outline.

    Angles are taken without their sign, so that winding doesn't matter and a blend stays within its values.
    """
    x, y = (segments[..., axis] - points[:, axis, None, None] for axis in range(2))
    sines, cosines = x[..., 0] * y[..., 1] - y[..., 0] * x[..., 1], x[..., 0] * x[..., 1] + y[..., 0] * y[..., 1]
    tangents = np.tan(np.arctan2(np.abs(sines), cosines) / 2)
    return np.asarray(tangents[..., None] / np.sqrt(x * x + y * y)).reshape(len(points), 2 * len(segments))


def cap_material(mesh: pw.Mesh) -> dict[str, Any]:
    """A cap has no UVs, so each texture becomes its mean."""
    textures = {name: value for name, value in mesh.material_values.items() if isinstance(value, pw.MaterialTexture)}
    return mesh.material_values | {
        name: each.replace(
            picture=pw.Picture.deferred(partial(_mean, each.picture), data=each.picture.is_data), uvs=None
        )
        for name, each in textures.items()
    }


def _mean(picture: pw.Picture) -> pw.Picture:
    mean = picture.resized((1, 1))
    return mean if picture.samples.dtype.kind == "f" else pw.Picture(mean.rgba16(), data=picture.is_data)
