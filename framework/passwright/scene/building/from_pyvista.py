"""PyVista's `PolyData`, its other data sets by their surface and their cells, and `MultiBlock`."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.color import display_colors
from ...core.errors import PasswrightError
from ...core.types import Ints
from .cells import present, segments, strip_triangles
from .polygons import runs, triangulate
from .pyvista_cells import with_cells
from .shape import Fields, ForeignShape, attributes, require_no_arrays
from .surface import usable_uvs

_COLORS = ("rgb", "rgba", "color", "colors")  # the names of arrays of bytes that PyVista's readers fill with colours


def knows(thing: Any) -> bool:
    return hasattr(thing, "n_blocks") or (hasattr(thing, "point_data") and hasattr(thing, "n_cells"))


def parts(thing: Any, given: Fields, path: str = "") -> list[Fields]:
    """A block's mesh is named by the path to it."""
    if hasattr(thing, "n_blocks"):
        require_no_arrays(given)
        blocks = ((thing[index], thing.get_block_name(index) or str(index)) for index in range(thing.n_blocks))
        return [part for block, name in blocks if block is not None for part in parts(block, {}, f"{path}/{name}")]
    if not thing.n_points:
        return []
    active, of_cells = _active_scalars(thing)
    is_grid = thing.n_cells and not hasattr(thing, "strips")
    shape = _shape(_surface_of(thing, given) if is_grid else thing)
    if of_cells:  # a mesh has one attribute of each name, which is otherwise the points'
        shape.arrays.pop(f"attributes.{active}", None)
    named = ({"name": path[1:]} if path else {}) | ({"active_attribute": active} if active else {})
    return [named | {"geometry": with_cells(each, thing) if is_grid else each} for each in shape.geometries(given)]


def _active_scalars(data: Any) -> tuple[str | None, bool]:
    """Their name, unless they are no data to map, and whether they are the cells'."""
    if not (name := getattr(data, "active_scalars_name", None)):
        return None, False
    of_cells = data.active_scalars_info.association.name == "CELL"
    table = data.cell_data if of_cells else data.point_data
    return (name, of_cells) if _is_data(table, name) and not _is_color(name, table[name]) else (None, False)


def _surface_of(dataset: Any, given: Fields) -> Any:
    for key in given:
        raise PasswrightError(f"{key} doesn't go with a grid, whose surface has other vertices; put it in point_data")
    # Newer versions warn unless they are told how.
    chooses = "algorithm" in inspect.signature(dataset.extract_surface).parameters
    return dataset.extract_surface(**{"algorithm": "dataset_surface"} if chooses else {})


def _shape(data: Any) -> ForeignShape:
    positions = np.asarray(data.points)
    arrays = {"positions": positions} | _arrays(data.point_data, len(positions))
    if (normals := data.point_data.active_normals) is not None:
        arrays["normals"] = np.asarray(normals)
    if (uvs := data.point_data.active_texture_coordinates) is not None and np.shape(uvs)[1:] in ((2,), (3,)):
        arrays["uvs"] = usable_uvs(np.asarray(uvs)[:, :2])
    if not data.n_cells:
        points = present(positions)[:, 0]
        return ForeignShape(arrays, {"points": (points, points)})

    # This is the order in which VTK numbers cells.
    dots, lines, faces, strips = cells = [_cells(getattr(data, name)) for name in ("verts", "lines", "faces", "strips")]
    if any(len(each) and not 0 <= each.min() <= each.max() < len(positions) for each, _ in cells):
        raise PasswrightError(f"a cell has an index out of range for {len(positions):,} points")
    firsts = np.cumsum([len(sizes) for _, sizes in cells])
    ends, of_line = segments(*lines)
    polygons, (stripped, of_strip) = triangulate(positions, *faces), strip_triangles(*strips)
    triangles = np.concatenate([polygons.pick(faces[0]), stripped])
    shown = ~np.isnan(positions[dots[0]]).any(axis=1)
    primitives = {
        "triangles": (triangles, np.r_[polygons.faces + firsts[1], of_strip + firsts[2]]),
        "lines": (ends, of_line + firsts[0]),
        "points": (dots[0][shown], runs(dots[1])[0][shown]),
    }
    return ForeignShape(arrays, primitives, _arrays(data.cell_data, int(firsts[3])))


def _arrays(table: Any, count: int) -> dict[str, NDArray[Any]]:
    """Its colours and attributes."""
    named = {name: table[name] for name in table if _is_data(table, name)}
    for name, array in named.items():
        if _is_color(name, array) and len(array) == count:
            del named[name]
            return {"colors": display_colors(np.asarray(array))} | attributes(named, count)
    return attributes(named, count)


def _is_data(table: Any, name: str) -> bool:
    """Not its normals and UVs, nor what VTK's filters add for their own use."""
    return name not in (table.active_normals_name, table.active_texture_coordinates_name) and not name.startswith("vtk")


def _is_color(name: str, array: Any) -> bool:
    return name.lower() in _COLORS and array.dtype == np.uint8 and array.shape[1:] in ((3,), (4,))


def _cells(padded: Any) -> tuple[Ints, Ints]:
    """Each cell's vertices in turn, and how many each has. PyVista puts that number before them."""
    padded = np.asarray(padded, np.intp)
    step = max(int(padded[0]), 0) + 1 if len(padded) else 1
    if len(padded) % step == 0 and (padded[::step] == step - 1).all():
        starts = np.arange(0, len(padded), step)
    else:
        numbers, found, at = padded.tolist(), [], 0
        while at < len(numbers):
            found.append(at)
            at += max(numbers[at], 0) + 1
        starts = np.array(found)
    return np.delete(padded, starts), padded[starts]
