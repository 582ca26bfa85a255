"""Every pass and loader, through the API and the command line, and every way into pytest: on a small input and a large.

It has no targets: it is where a slow corner shows.
"""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import passwright as pw

from .. import ours, scenes
from ..commands import PASSWRIGHT, require_drawn, run, saved
from ..rows import Row, Side, Work, require
from . import sweep_pytest

SIZES = {"small": (320, 200), "large": (1600, 1200)}
TRIANGLES = {"small": 2_000, "large": 300_000}
PICTURES = ("png", "jpg", "webp", "tif", "npy")
MODELS = ("glb", "obj", "ply", "stl", "txt")

# What a pass needs before it has any work to do.
PARAMETERS: dict[str, dict[str, Any]] = {
    "clip_plane": {"normal": (1, 0.3, 0.2), "cap": "gold"},
    "holes": {"rects": [(0.1, 0.1, 0.3, 0.6), (0.5, 0.2, 0.8, 0.9)]},
    "lut": {"table": np.indices((33, 33, 33)).T ** 2 / 32**2},
    "mix": {"image": "other"},
    "overlay": {"image": "other", "fit": "contain"},
    "section_box": {"low": (-1, -1, -1), "high": (0.5, 0.5, 1)},
}
SHADER = "void mainImage(out vec4 c, in vec2 at) { c = texture(iChannel0, at / iResolution.xy).bgra; }"


def _pass_shot(name: str, scale: str) -> scenes.Shot:
    """An image pass over a photograph, or any other on two crossing rings."""
    kind, size, parameters = pw.Registry()[name], SIZES[scale], PARAMETERS.get(name, {})
    if name == "shader":
        Path("swap.glsl").write_text(SHADER)
        parameters = {"file": "swap.glsl"}
    technique = kind(**parameters)
    if kind.kind == "image" and not technique.reads():
        pictures = {"other": scenes.leaf()} if "image" in parameters else {}
        return scenes.Shot(pw.Pipeline([technique], input=scenes.photograph(size), images=pictures), pw.Scene())
    ring = scenes.ring(TRIANGLES[scale] // 2)
    first = pw.Mesh(ring, color=(0.9, 0.4, 0.2, 0.6))
    first = first.replace(attributes={"height": ring.positions[:, 2]}) if name == "colormap" else first
    meshes = [first, first.replace(color=(0.2, 0.5, 0.9, 0.6), rotate=(60, 30, 0))]
    draw = pw.make_pass("depth_peel")
    passes = {"draw": [technique], "image": [draw, technique]}.get(kind.kind, [technique, draw])
    return scenes.Shot(pw.Pipeline(passes, size=size), pw.Scene(meshes, pw.Camera(eye=(0, 0, 4))))


def _pass_in_python(name: str, scale: str, device: str) -> Work:
    work = ours.render(_pass_shot(name, scale), device)
    return Work(work.frame, check=require_drawn, driver=work.driver)


def _pass_in_shell(name: str, scale: str) -> Work:
    shot = _pass_shot(name, scale)
    pw.save(f"{name}-{scale}.toml", shot.pipeline, shot.scene)
    return _render(f"{name}-{scale}.toml")


def _render(file: str) -> Work:
    output = f"{file}.out.png"
    return Work(lambda _: run(PASSWRIGHT, "render", file, "-o", output), check=lambda _: require_drawn(saved(output)))


def _file(suffix: str, scale: str) -> str:
    path = Path(f"{scale}.{suffix}")
    if path.exists():
        return str(path)
    if suffix in MODELS:
        path.write_bytes(_model(suffix, TRIANGLES[scale]))
    elif suffix == "npy":
        np.save(path, pw.Picture(scenes.photograph(SIZES[scale])).pixels)
    else:
        Image.fromarray(scenes.photograph(SIZES[scale])[..., :3]).save(path, compress_level=1, method=0)
    return str(path)


def _model(suffix: str, triangles: int) -> bytes:
    ring = scenes.ring(triangles)
    points, faces = ring.local, ring.triangles
    if suffix == "obj":
        vertices, corners = "v %.6f %.6f %.6f\n" * len(points), "f %d %d %d\n" * len(faces)
        return (vertices % tuple(points.ravel().tolist()) + corners % tuple((faces + 1).ravel().tolist())).encode()
    if suffix == "stl":
        facets = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
        facets["corners"] = points[faces]
        return struct.pack("<80xI", len(faces)) + facets.tobytes()
    if suffix == "ply":
        lists = np.zeros(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
        lists["count"], lists["corners"] = 3, faces
        header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
        header += [*(f"property float {axis}" for axis in "xyz"), f"element face {len(faces)}"]
        header += ["property list uchar int vertex_indices", "end_header\n"]
        return "\n".join(header).encode() + points.tobytes() + lists.tobytes()
    return _glb(points, faces) if suffix == "glb" else _patches(triangles // 128)


def _glb(points: np.ndarray, faces: np.ndarray) -> bytes:
    bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": len(points), "type": "VEC3", **bounds},
            {
                "bufferView": 0,
                "byteOffset": points.nbytes,
                "componentType": 5125,
                "count": faces.size,
                "type": "SCALAR",
            },
        ],
        "bufferViews": [{"buffer": 0, "byteLength": points.nbytes + faces.nbytes}],
        "buffers": [{"byteLength": points.nbytes + faces.nbytes}],
    }
    text = json.dumps(document).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": points.tobytes() + faces.tobytes()}
    body = b"".join(struct.pack("<I4s", len(content), kind) + content for kind, content in chunks.items())
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def _patches(count: int) -> bytes:
    """A wavy sheet of about `count` Bézier patches, in Newell's format."""
    side = 3 * round(count**0.5) + 1
    y, x = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    points = np.stack([x, y, 0.2 * np.sin(7 * x) * np.cos(5 * y)], axis=-1).reshape(-1, 3)
    numbers = np.arange(1, side * side + 1).reshape(side, side)
    patches = np.lib.stride_tricks.sliding_window_view(numbers, (4, 4))[::3, ::3].reshape(-1, 16)
    tables = [
        f"{len(table)}\n" + "".join(",".join(map(str, row)) + "\n" for row in table.tolist())
        for table in (patches, points)
    ]
    return "".join(tables).encode()


def _load_in_python(suffix: str, scale: str) -> Work:
    file = _file(suffix, scale)

    def check(first: tuple[pw.Pipeline, pw.Scene]) -> None:
        pipeline, scene = first
        triangles = sum(len(mesh.geometry.triangles) for mesh in scene.meshes)
        whole = triangles > 0.9 * TRIANGLES[scale] if suffix in MODELS else pipeline.frame_size == SIZES[scale]
        require(whole, "part of the file is missing")

    return Work(lambda _: pw.load(file), check=check)


def _load_in_shell(suffix: str, scale: str) -> Work:
    return _render(_file(suffix, scale))


def _valid(name: str, scale: str, fixture: str) -> Work:
    return sweep_pytest.valid(name, scale, _pass_shot("light", scale), fixture)


PYTEST: dict[str, tuple[Any, ...]] = {
    "no-plugin": (sweep_pytest.unrelated, "-p", "no:passwright"),
    "unused": (sweep_pytest.unrelated,),
    "assert_valid-cpu": (_valid, "passwright_cpu"),
    "assert_valid-gl": (_valid, "passwright_gl"),
    "assert_verified": (sweep_pytest.verified, "pw.testing.assert_verified"),
    "passwright_verify": (sweep_pytest.verified, "passwright_verify", "passwright_verify"),
    "collect": (sweep_pytest.collected, False, True),
    "collect-only": (sweep_pytest.collected, False, False),
    "passwright_files": (sweep_pytest.collected, True, True),
    "passwright_files-only": (sweep_pytest.collected, True, False),
}


def _row(subject: str, way: str, scale: str, prepare: Any, *arguments: Any) -> Row:
    in_shell = way in ("CLI", "pytest")
    side = Side("ours", prepare, arguments, rounds=1, warm=not in_shell, process="sweep")
    return Row(f"sweep/{subject}/{way.lower()}-{scale}", f"{way}, {scale}", side)


def rows() -> list[Row]:
    made = []
    for name in sorted(pw.Registry().passes):
        for way, device in ("cpu", "cpu:glsl"), ("gl", "gl"):
            made += [_row(name, way, scale, _pass_in_python, name, scale, device) for scale in SIZES]
        made += [_row(name, "CLI", scale, _pass_in_shell, name, scale) for scale in SIZES]
    for suffix in MODELS + PICTURES:
        for way, prepare in (("load", _load_in_python), ("CLI", _load_in_shell)):
            made += [_row(f".{suffix}", way, scale, prepare, suffix, scale) for scale in SIZES]
    for name, (prepare, *rest) in PYTEST.items():
        made += [_row(name, "pytest", scale, prepare, name, scale, *rest) for scale in SIZES]
    return made
