"""MTL, the materials of an OBJ file."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...color import srgb_to_linear
from ...errors import PasswrightError
from ...scene.geometry import Geometry
from ...scene.picture import Picture
from ...types import Vec2, Vec3
from . import text
from .looks import NEUTRAL, channel, decode_all, with_alpha
from .source import Source, at

_MAPS = (b"map_kd", b"map_d", b"map_ke")
_RELIEF = (b"bump", b"map_bump", b"norm", b"disp")
_NUMBER = rb"\s+[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?(?=\s)"
_OPTION = re.compile(
    rb"-(?:(o|s|t|mm|bm|boost|texres)((?:%b){1,3})|(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+))\s+"
    % _NUMBER,
    re.IGNORECASE,
)
_COMMENT = re.compile(rb"\s#.*")


class Map(NamedTuple):
    """A picture and how it lies on the UVs."""

    path: Path
    scale: Vec2
    offset: Vec2
    wrap: str


class Material(NamedTuple):
    fields: dict[str, Any]  # of a `Mesh`
    color_map: Map | None = None
    emission_map: Map | None = None

    def placed(self, geometry: Geometry) -> Geometry:
        """`geometry` with the maps' scales and offsets worked into its UVs."""
        maps = {"uvs": self.color_map, "emission_uvs": self.emission_map}
        given = {key: (map.scale, map.offset) for key, map in maps.items() if map}
        if geometry.uvs is None or all(placing == ((1, 1), (0, 0)) for placing in given.values()):
            return geometry
        return geometry.replace(**{key: geometry.uvs * scale + offset for key, (scale, offset) in given.items()})


@dataclass
class Entry:
    """A material as written: for each keyword, its place and the rest of its line."""

    folder: Path
    from_blender: bool  # Blender writes linear colours, and its textures replace them
    statements: dict[bytes, tuple[str, bytes]] = field(default_factory=dict)


def read(source: Source, libraries: dict[bytes, int], wanted: Iterable[str], has_uvs: bool) -> dict[str, Material]:
    """The `wanted` materials, from the `libraries` that an OBJ file names on the given lines."""
    entries: dict[str, Entry] = {}
    complete = True
    for written, line in libraries.items():
        with at(f"line {line}"):
            paths = _libraries(source, written)
        for name, path in paths.items():
            if path is None:
                source.leave_out(f"the materials of {name!r} (the file is missing)")
                complete = False
            else:
                entries = _entries(source, path) | entries

    folded = {name.casefold(): entry for name, entry in entries.items()}
    chosen = {}
    for name in dict.fromkeys(wanted):
        if entry := entries.get(name) or folded.get(name.partition(" #")[0].strip().casefold()):
            chosen[name] = entry
        elif complete and name not in ("", "(null)", "None", "default"):
            source.leave_out(f"the material {name!r} (it is not defined)")
    maps = {name: _maps(source, entry, has_uvs) for name, entry in chosen.items()}
    encoded = {}
    for path in dict.fromkeys(map.path for found in maps.values() for map in found.values()):
        with at(repr(path.name)):
            encoded[path] = source.read(path), path.name
    pictures = decode_all(encoded)
    cut_out = cache(lambda color, alpha: _cut_out(pictures.get(color), pictures[alpha]))

    materials = {}
    for name, entry in chosen.items():
        color, alpha, emission = map(maps[name].get, _MAPS)
        fields = _colors(entry, maps[name])
        if placing := color or alpha:
            texture = cut_out(color and color.path, alpha.path) if alpha else pictures[placing.path]
            fields |= {"texture": texture, "wrap": placing.wrap}
        if emission:
            fields |= {"emission_texture": pictures[emission.path], "emission_wrap": emission.wrap}
        if color and alpha and color[1:3] != alpha[1:3]:
            source.leave_out(f"the separate placing of map_d in {name!r}")
        if fields["color"][3] == 0:
            source.leave_out(f"the faces of {name!r} (its d is 0)")
        materials[name] = Material(fields, placing, emission)
    return materials


def _libraries(source: Source, written: bytes) -> dict[str, Path | None]:
    """The line holds one name, which may have spaces, or several."""
    whole = _file_name(written)
    if path := source.find(whole):
        return {whole: path}
    names = map(_file_name, re.split(rb"(?i)(?:(?<=\.mtl)|(?<=\.mtl\"))\s+", _COMMENT.sub(b"", written)))
    return {name: source.find(name) for name in names if name}


def _file_name(written: bytes) -> str:
    return written.strip().strip(b'"').decode(errors="replace")


def _entries(source: Source, path: Path) -> dict[str, Entry]:
    with at(repr(path.name)):
        data = text.clean(source.read(path))
    from_blender = data.startswith(b"# Blender")
    entries = {}
    entry = Entry(path.parent, from_blender)
    for number, line in enumerate(data.split(b"\n"), 1):
        keyword, rest, *_ = *line.split(None, 1), b"", b""
        if keyword.lower() == b"newmtl":
            entry = entries[text.name(rest)] = Entry(path.parent, from_blender)
        elif rest:
            entry.statements[keyword.lower()] = f"{path.name!r}, line {number}", rest.strip()
    return {name.partition(" #")[0].strip(): entry for name, entry in entries.items()} | entries


def _maps(source: Source, entry: Entry, has_uvs: bool) -> dict[bytes, Map]:
    if entry.statements.keys() & _RELIEF:
        source.leave_out("bump maps")
    maps = {}
    for keyword in _MAPS:
        if keyword not in entry.statements:
            continue
        place, rest = entry.statements[keyword]
        options, end = {}, 0
        while option := _OPTION.match(rest, end):
            options[(option[1] or option[3]).lower()], end = option[2] or option[4], option.end()
        name = _file_name(rest[end:])
        with at(place):
            path = source.find(name, entry.folder) or source.find(
                _file_name(_COMMENT.sub(b"", rest[end:])), entry.folder
            )
            scale, offset = (_numbers(options.get(key, b"")) + [usual] * 2 for key, usual in ((b"s", 1), (b"o", 0)))
        if path is None or path.is_dir():
            source.leave_out(f"the texture {name!r} (the file is missing)")
        elif not has_uvs:
            source.leave_out(f"the texture {name!r} (the faces have no UVs)")
        else:
            wrap = "clamp" if options.get(b"clamp", b"").lower() == b"on" else "repeat"
            maps[keyword] = Map(path, (scale[0], scale[1]), (offset[0], offset[1]), wrap)
    return maps


def _colors(entry: Entry, maps: dict[bytes, Map]) -> dict[str, Any]:
    given = {}
    for keyword in (b"kd", b"ke", b"d", b"tr"):
        place, rest = entry.statements.get(keyword, ("", b""))
        with at(place):
            given[keyword] = [] if rest.startswith(b"spectral") else _numbers(re.sub(rb"^(-halo|xyz)", b"", rest))

    def color(keyword: bytes, default: Vec3) -> Vec3:
        values = np.maximum((given[keyword] * 3)[:3], 0)
        # Maya writes black beside a texture, and means the texture.
        if b"map_" + keyword in maps and (not values.any() or (entry.from_blender and keyword == b"kd")):
            return 1.0, 1.0, 1.0
        if not len(values):
            return default
        if keyword == b"kd" and values.max() > 2:
            values = values / 255
        red, green, blue = (values if entry.from_blender else srgb_to_linear(values)).tolist()
        return red, green, blue

    # Tr is 1 − d, but some exporters write d under that name; nobody means a material that can't be seen.
    alpha = given[b"d"][0] if given[b"d"] else 1 - given[b"tr"][0] % 1 if given[b"tr"] else 1
    return {"color": (*color(b"kd", NEUTRAL[:3]), min(max(alpha, 0), 1)), "emission": color(b"ke", (0, 0, 0))}


def _numbers(written: bytes) -> list[float]:
    numbers = []
    for word in written.partition(b"#")[0].split():
        try:
            numbers.append(float(word))
        except ValueError:
            numbers.append(math.nan)
        if not abs(numbers[-1]) < 1e6:
            raise PasswrightError(f"{text.quoted(word)} is not a number that a material can use")
    return numbers


def _cut_out(color: Picture | None, mask: Picture) -> Picture:
    """map_d is a picture's alpha where it has any, and otherwise its grey."""
    if mask is color:
        return mask
    alpha = channel(mask, 3)
    return with_alpha(color, alpha if alpha.min() < 1 else channel(mask, 1))
