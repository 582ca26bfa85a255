"""Finding the attribute to map on the meshes, and the range of its values."""

from collections.abc import Sequence

import numpy as np

import passwright as pw

from ..caching import kept_with

USUAL = "scalars"  # the attribute that is taken from among several


def has(mesh: pw.Mesh, name: str) -> bool:
    return name in mesh.material or name in _arrays(mesh)


def only_attribute(meshes: Sequence[pw.Mesh]) -> str:
    """The first that is active. Otherwise arrays count before materials, and single numbers before vectors."""
    if active := dict.fromkeys(mesh.active_attribute for mesh in meshes if mesh.active_attribute):
        for name in active:
            try:
                pw.Attribute(name).require_on(meshes)
            except pw.PasswrightError as error:
                raise pw.PasswrightError(f"it takes the active_attribute unless `attribute` is set: {error}") from None
        return next(iter(active))
    if not meshes or any(has(mesh, USUAL) for mesh in meshes):
        return USUAL
    arrays = {name: array for mesh in meshes for name, array in _arrays(mesh).items()}
    single = [name for name, array in arrays.items() if array.ndim == 1]
    names = single or list(arrays) or list({name: None for mesh in meshes for name in mesh.material})
    if len(names) == 1:
        return names[0]
    if not names:
        raise pw.PasswrightError("its meshes have no attribute to map; give one `attributes = {NAME = [...]}`")
    listed = ", ".join(map(repr, names[:12])) + ", ..." * (len(names) > 12)
    raise pw.PasswrightError(f"its meshes have several attributes; set `attribute` to one of {listed}", ("attribute",))


def components(meshes: Sequence[pw.Mesh], name: str) -> int:
    """A material's number or texture suits any count."""
    given = (_arrays(mesh).get(name, [mesh.material.get(name)]) for mesh in meshes)
    return max((len(rows[0]) for rows in given if len(rows) and isinstance(rows[0], tuple | np.ndarray)), default=1)


def value_range(
    meshes: Sequence[pw.Mesh], name: str, width: int, component: int | None, *, log: bool
) -> tuple[float, float]:
    """The least and the greatest value that has a place on the scale, of the surfaces and of their cells."""
    ends = []
    for mesh in meshes:
        if (array := _arrays(mesh).get(name)) is not None:
            inside = ((block.cell_attributes | block.attributes).get(name) for block in mesh.geometry.cell_blocks)
            for rows in array, *(rows for rows in inside if rows is not None):
                if (key := ("range", component, log)) not in (kept := kept_with(rows)):
                    kept[key] = _ends(rows, component, log)
                ends += kept[key]
        elif isinstance(value := mesh.material[name], pw.MaterialTexture):
            texels = pw.Picture(value.picture, data=True) if not value.color else value.picture
            ends += _ends((texels.pixels * np.resize(value.factor, 4)).reshape(-1, 4)[:, :width], component, log)
        else:
            ends += _ends(np.resize(value, (1, width)), component, log)
    return (min(ends), max(ends)) if ends else (1.0, 10.0) if log else (0.0, 1.0)


def mapped(values: pw.Floats, component: int | None) -> pw.Floats:
    """One number for each row: itself, one of its components, or else its length."""
    if values.ndim == 1:
        return values
    if component is None and values.shape[1] > 1:
        return np.asarray(np.linalg.norm(values.astype(np.float64, copy=False), axis=1))
    return values[:, min(component or 0, values.shape[1] - 1)]


def _ends(rows: pw.Floats, component: int | None, log: bool) -> list[float]:
    values = mapped(rows, component)
    values = values[values > 0] if log else values[np.isfinite(values)]
    return [float(values.min()), float(values.max())] if len(values) else []


def _arrays(mesh: pw.Mesh) -> dict[str, pw.Floats]:
    return mesh.geometry.face_attributes | mesh.geometry.attributes
