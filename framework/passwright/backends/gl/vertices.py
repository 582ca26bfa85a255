"""Geometry in vertex buffers, uploaded once."""

import copy
import itertools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from ...core.caches import IdentityCache
from ...scene.arrays import Rate
from ...scene.geometry import Geometry
from .feeds import PackedVector
from .programs import GlProgram

Rows = Callable[[Geometry, int], NDArray[Any]]  # given a geometry and its place in the batch

#: The vertex attributes of mesh_inputs.glsl: the format of each, what it has a row for, and those rows.
_BUILT_IN: dict[str, tuple[str, Rate, Rows]] = {
    "pw_position": ("3f", "vertex", lambda g, _: g.local),
    "pw_normal": ("3f", "vertex", lambda g, _: np.zeros_like(g.local) if g.normals is None else g.normals),
    "pw_color": ("4f", "vertex", lambda g, _: np.ones((len(g.local), 4), np.float32) if g.colors is None else g.colors),
    "pw_slot": ("i", "vertex", lambda g, slot: np.full(len(g.local), slot, np.int32)),
    "pw_face": ("i", "face", lambda g, _: np.arange(len(g.triangles), dtype=np.int32)),
    "pw_face_normal": ("3f", "face", lambda g, _: g.face_normals()),
    "pw_face_reach": ("3f", "face", lambda g, _: g.triangle_reach()),
}


class VertexBuffers:
    """Geometries end to end. Each attribute is uploaded when a program first reads it.

    The layout follows from the finest rate that a program reads. What belongs to a face reaches its fragments from its
    last vertex, so the "face" layout gives every triangle a last vertex of its own. That takes half the vertices of the
    "corner" layout, which shares none. (`gl_PrimitiveID` makes softpipe draw nothing, and derivatives are not exact.)
    """

    def __init__(self, gl: Any, geometries: Sequence[Geometry], shared: IdentityCache) -> None:
        """`shared` has the buffers that outlast a geometry, such as the indices of one that a vertex pass moves."""
        self._gl, self._shared = gl, shared
        self._geometries = [weakref.ref(geometry) for geometry in geometries]
        self._buffers: dict[tuple[Hashable, Rate], moderngl.Buffer] = {}
        self._arrays: weakref.WeakKeyDictionary[GlProgram, dict[Hashable, moderngl.VertexArray]]
        self._arrays = weakref.WeakKeyDictionary()
        #: Where each geometry's indices start, and the last one's end.
        self.starts: list[int] = np.cumsum([0, *(geometry.triangles.size for geometry in geometries)]).tolist()
        self.color_range = color_range(geometries)
        self._chosen: NDArray[Any] | None = None
        self._joined: dict[Rate, NDArray[Any]] = {}  # the indices of all the geometries

    def only(self, triangles: NDArray[Any]) -> "VertexBuffers":
        """The same vertices, with the indices of these triangles alone, in this order."""
        some = copy.copy(self)
        some._chosen, some._arrays, some.starts = triangles, weakref.WeakKeyDictionary(), [0, 3 * len(triangles)]
        return some

    def array(self, program: GlProgram, vectors: tuple[PackedVector, ...]) -> moderngl.VertexArray:
        try:
            return self._arrays[program][vectors]
        except KeyError:
            return self._arrays.setdefault(program, {}).setdefault(vectors, self._make_array(program, vectors))

    def _make_array(self, program: GlProgram, vectors: tuple[PackedVector, ...]) -> Any:
        geometries = [geometry for reference in self._geometries if (geometry := reference()) is not None]
        built_in = {name: each for name, each in _BUILT_IN.items() if program.linked.get(name, None) is not None}
        packed = [vector for vector in vectors if program.linked.get(f"pw_{vector.name}", None) is not None]
        rates = {rate for _, rate, _ in built_in.values()} | {s.rate for vector in packed for s, _ in vector.scalars}
        layout: Rate = "corner" if "corner" in rates else "face" if "face" in rates else "vertex"

        def buffer(key: Hashable, parts: Any) -> moderngl.Buffer:
            """`parts` is a generator, which runs only if they aren't uploaded yet."""

            def upload() -> Any:
                first, *rest = parts
                return self._gl.buffer(np.concatenate([first, *rest]) if rest else first)

            if (key, layout) not in self._buffers:
                sources = _sources(key, geometries[0]) if len(geometries) == 1 else None
                variant = key, layout, len(geometries[0].local)
                self._buffers[key, layout] = self._shared.get(sources, variant, upload) if sources else upload()
            return self._buffers[key, layout]

        content = []
        for name, (form, rate, rows) in built_in.items():
            parts = (_laid_out(g, rows(g, slot), rate, layout) for slot, g in enumerate(geometries))
            content.append((buffer(name, parts), form, name))
        for name, scalars in packed:
            parts = (_packed(g, PackedVector(name, scalars), layout) for g in geometries)
            content.append((buffer(scalars, parts), f"{len(scalars)}f", f"pw_{name}"))
        if self._chosen is None:
            indices = buffer("indices", _indices(geometries, layout))
        else:
            if (corners := self._joined.get(layout)) is None:
                corners = np.concatenate([*_indices(geometries, layout)])
                if len(geometries) > 1:  # they are small, and each may be chosen from in every frame
                    self._joined[layout] = corners
            indices = self._gl.buffer(corners.take(self._chosen, axis=0))
        return self._gl.vertex_array(program.linked, content, indices)


def color_range(geometries: Sequence[Geometry]) -> tuple[tuple[float, ...], tuple[float, ...]]:
    colors = [geometry.colors for geometry in geometries if geometry.colors is not None]
    channels = np.ascontiguousarray(np.concatenate(colors or [np.ones((1, 4), np.float32)]).T)
    return tuple(channels.min(axis=1).tolist()), tuple(channels.max(axis=1).tolist())


def _sources(key: Hashable, geometry: Geometry) -> tuple[NDArray[Any], ...] | None:
    """All the arrays that a buffer is made from, for those that don't depend on the positions."""
    array = geometry.normals if key == "pw_normal" else geometry.colors if key == "pw_color" else None
    if array is not None:
        return geometry.triangles, array
    return (geometry.triangles,) if key in ("indices", "pw_face") else None


def _indices(geometries: Sequence[Geometry], layout: Rate) -> Any:
    first = 0
    for geometry in geometries:
        triangles = geometry.triangles + np.int32(first)
        first += 0 if layout == "corner" else len(geometry.local)
        own = triangles[:, {"corner": 0, "face": 2, "vertex": 3}[layout] :]  # the corners with vertices of their own
        own[...] = np.arange(first, first + own.size, dtype=np.int32).reshape(own.shape)
        first += own.size
        yield triangles


def _laid_out(geometry: Geometry, rows: NDArray[Any], rate: Rate, layout: Rate) -> NDArray[Any]:
    """From a row for each `rate` to a row for each vertex of the layout."""
    if rate == layout != "face":
        return rows
    if layout == "corner":
        return rows.repeat(3, axis=0) if rate == "face" else rows.take(geometry.triangles.ravel(), axis=0)
    if rate == "face":
        return np.concatenate([np.zeros((len(geometry.local), *rows.shape[1:]), rows.dtype), rows])
    return np.concatenate([rows, rows.take(geometry.triangles[:, 2], axis=0)])


def _packed(geometry: Geometry, vector: PackedVector, layout: Rate) -> NDArray[Any]:
    """Zeros stand for an array that the geometry lacks."""
    parts = []
    for stream, run in itertools.groupby(vector.scalars, lambda scalar: scalar[0]):
        components, array = [component for _, component in run], geometry.device_array(stream.key)
        rows = np.zeros((len(geometry.local), 4), np.float32) if array is None else array.rows
        parts.append(_laid_out(geometry, rows[:, components[0] : components[-1] + 1], stream.rate, layout))
    return np.ascontiguousarray(parts[0]) if len(parts) == 1 else np.hstack(parts)
