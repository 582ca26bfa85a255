"""Several geometries as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.errors import PasswrightError
from ...core.types import Floats
from ..geometry import Geometry
from ..primitives import INDEX_KEYS
from .surface import Surface

_MISSING = {"colors": 1.0, "uvs": 0.0, "normals": 1.0}  # on a part that lacks the array; for an attribute, NaN


def merged(parts: Sequence[Geometry]) -> Geometry:
    """In their order, which is also that of their vertices."""
    keys = dict.fromkeys(key for part in parts for key in part.arrays())
    tables = [_matched(part, set(keys)) for part in parts]
    firsts = np.cumsum([0, *(len(table["positions"]) for table in tables)])
    arrays: dict[str, Any] = {}
    for key in dict.fromkeys(key for table in tables for key in table):
        if key in INDEX_KEYS:
            arrays[key] = np.concatenate([t[key] + first for t, first in zip(tables, firsts, strict=False) if key in t])
            continue
        if len(shapes := {table[key].shape[1:] for table in tables if key in table}) > 1:
            raise PasswrightError(f"{key} has other components in each part; give it to pw.Scene, not to pw.Mesh")
        rate, row = "triangles" if key.startswith("face_") else "positions", shapes.pop()
        blanks = (np.full((len(table[rate]), *row), _MISSING.get(key, np.nan)) for table in tables)
        arrays[key] = np.concatenate([table.get(key, blank) for table, blank in zip(tables, blanks, strict=True)])
    return Geometry(**arrays, cell_blocks=[block for part in parts for block in part.cell_blocks])


def baked(geometry: Geometry, matrix: Floats, color: Sequence[float] | None) -> Geometry:
    """With a mesh's transform and colour worked into its arrays."""
    linear = matrix[:3, :3]
    changes: dict[str, Any] = {"positions": geometry.positions @ linear.T + matrix[:3, 3]}
    if geometry.normals is not None:
        changes["normals"] = geometry.normals @ np.linalg.inv(linear) if np.linalg.det(linear) else None
    if np.linalg.det(linear) < 0:
        changes["triangles"] = geometry.triangles[:, ::-1]
    if color is not None:
        changes["colors"] = np.ones((len(geometry.positions), 1)) * (1 if geometry.colors is None else geometry.colors)
        changes["colors"] = changes["colors"] * color
    return geometry.replace(**changes, cell_blocks=[block.transformed(matrix) for block in geometry.cell_blocks])


def _matched(part: Geometry, keys: set[str]) -> dict[str, Any]:
    """Its arrays. What its faces have, and another part's vertices do, goes to its vertices."""
    if not len(part.triangles):
        return part.arrays()
    surface, faces = Surface.of(part), np.arange(len(part.triangles)).repeat(3)
    for name in part.face_attributes:
        if f"attributes.{name}" in keys and name not in part.attributes:
            surface.attach(f"attributes.{name}", surface.face_arrays.pop(f"face_attributes.{name}"), faces)
    if "normals" in keys and part.normals is None:
        normals = part.face_normals()
        surface.attach_to_faces("normals", np.where(normals.any(axis=1, keepdims=True), normals, np.float32(1)))
    return surface.whole(part)
