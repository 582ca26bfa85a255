"""Damage small models at random, and require a model or a `PasswrightError` from each.

The suite runs a few seeds. For a longer run: `PYTHONPATH=tests python -m models.fuzz COUNT [FIRST_SEED]`.
"""

import copy
import faulthandler
import logging
import random
import re
import sys
import tempfile
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

import passwright as pw
from models import samples as s

WORDS = (
    b"0 -1 1 2 3 255 65536 4294967295 99999999999999999999 -0 0.5 1e39 1e308 1e-320 nan inf - / // # \\ \xff x".split()
)
VALUES = [0, 1, 2, 3, 5, -1, 255, 2**16, 2**31, 2**53, 10**30, 0.5, 1e-300, 1e39, 1e308, float("nan"), True, None]
VALUES += ["", "VEC2", "VEC4", "SCALAR", "MAT4", "MASK", "../x", "data:,", "\ud800", "\0", [], {}, [0], [0, 0], [[]]]
VALUES += [5120, 5121, 5122, 5123, 5125, 5126, [0, 0, 0], [0, 0, 0, 0]]

OBJ = """mtllib m.mtl
o thing
v 0 0 0 1 0 0
v 2 0 0 0 1 0
v 2 1 0 0 0 1
v 1 1 \\
 0.5
v 1 2 0
v 0 2 0
vt 0 0
vt 1 1
vn 0 0 1
g a
usemtl one
s 1
f 1/1/1 2/2/1 3/1/1
f 2/1 3/2 4/1 5/2 6/1 1/2
usemtl two
s off
f -1//1 -2//1 -3//1 -4//1 # back
l 1 2
"""
MTL = """newmtl one
Kd 0.5 0.5 0.5
d 0.5
map_Kd -s 2 2 1 -o 0.5 0 0 -clamp on .\\t.png
map_d -imfchan m grey.png
newmtl two
Tr 0.25
Ke 1 0 0
map_Ke t.png
"""


def rich_gltf():
    """A file that uses every feature that is read."""
    gltf = s.Gltf()
    transform = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2], "texCoord": 0}}
    glass = {"transmissionFactor": 1, "transmissionTexture": {"index": 0, "extensions": transform}}
    attributes = {
        "NORMAL": gltf.accessor([[0, 0, 1]] * 4),
        "COLOR_0": gltf.accessor([[255, 0, 0, 128]] * 4, "u1", normalized=True),
        "TEXCOORD_1": gltf.accessor([[0, 65535]] * 4, "u2", normalized=True),
    }
    square = gltf.square(
        attributes,
        name="glass",
        pbrMetallicRoughness={
            "baseColorFactor": [1, 1, 0, 0.8],
            "baseColorTexture": {"index": gltf.texture(wrapS=33071), "extensions": transform},
        },
        emissiveFactor=[1, 0, 0],
        emissiveTexture={"index": 0, "texCoord": 1},
        alphaMode="MASK",
        alphaCutoff=0.3,
        extensions={"KHR_materials_transmission": glass, "KHR_materials_emissive_strength": {"emissiveStrength": 2}},
    )
    instances = {"TRANSLATION": gltf.accessor([[0, 0, 0], [2, 0, 0]]), "ROTATION": gltf.accessor([[0, 0, 0, 1]] * 2)}
    gltf.tree["nodes"][square]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": instances}}
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.ones(3, "<f4").tobytes())},
    }
    target = {"POSITION": gltf.add("accessors", componentType=5126, count=4, type="VEC3", sparse=sparse)}
    skinning = {"JOINTS_0": gltf.accessor([[0] * 4] * 4, "u1"), "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0]] * 4)}
    strip = gltf.mesh(s.SQUARE, skinning, mode=5, targets=[target])
    gltf.tree["bufferViews"][-1]["byteStride"] = 12
    skin = gltf.add("skins", joints=[square], inverseBindMatrices=gltf.accessor([np.eye(4)]))
    skinned = gltf.add("nodes", mesh=strip, skin=skin, weights=[0.5], matrix=np.eye(4).ravel().tolist())
    camera = gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1, "zfar": 9})
    root = gltf.add(
        "nodes", name="root", children=[square, skinned], camera=camera, scale=[1, -1, 2], rotation=[0, 1, 0, 0]
    )
    gltf.tree["scene"] = gltf.add("scenes", nodes=[root])
    return gltf


@cache
def originals():
    """Each is a file to damage, and the model to read afterwards."""
    cube = np.array(s.CUBE)[np.array(s.CUBE_FACES)[:2, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)]
    files = [
        ("a.obj", OBJ.encode(), "a.obj"),
        ("m.mtl", MTL.encode(), "a.obj"),
        ("a.stl", s.binary_stl(cube, b"solid COLOR=abcd", [1, 2, 0x8000, 4]), "a.stl"),
        ("b.stl", (s.text_stl(cube[:2]) + s.text_stl(cube[2:], "other")).encode(), "b.stl"),
        ("a.txt", s.FLAT_PATCH.encode(), "a.txt"),
        ("a.glb", rich_gltf(), "a.glb"),
        ("a.gltf", rich_gltf(), "a.gltf"),
        ("draco.glb", s.draco_cube(), "draco.glb"),
    ]
    vertices = (f"{s.XYZ}, {s.RGB}, float nx, float ny, float nz", [[*p, 9, 9, 9, 0, 0, 1] for p in s.ELL])
    faces = [[list(range(6)), [0.5] * 12, 0, 1, 2, 3], [[0, 1, 2], [0.25] * 6, 1, 4, 5, 6]]
    face = (f"{s.INDICES}, list uchar float texcoord, int texnumber, {s.RGB}", faces)
    strips = ("list int int vertex_indices", [[[0, 1, 2, 3, -1, 3, 4, 5]]])
    for form, rest in zip(s.PLY_FORMATS, ({"face": face}, {"face": face}, {"tristrips": strips}), strict=True):
        content = s.ply(form, ["TextureFile t.png", "TextureFile grey.png"], vertex=vertices, **rest)
        files.append((f"{form}.ply", content, f"{form}.ply"))
    return files


def damage_bytes(data, rng):
    start = rng.randrange(len(data) + 1)
    end = min(len(data), start + rng.choice([1, 1, 2, 4, 16, 64]))
    words = list(re.finditer(rb"[\w.+-]+", data))
    lines = data.splitlines(keepends=True)
    kind = rng.randrange(9)
    if kind == 0:
        return data[:start]
    if kind == 1:
        return data[:start] + data[end:]
    if kind == 2:
        return data[:start] + rng.randbytes(end - start) + data[end:]
    if kind == 3:
        return data[:start] + rng.choice([b"\0", b"\xff", b"\x7f", b"\n", b" "]) * (end - start) + data[end:]
    if kind == 4 or not words:
        return data[:start] + rng.choice(WORDS) + data[start:]
    if kind == 5:
        lines[rng.randrange(len(lines))] = rng.choice([b"", rng.choice(lines), rng.choice(lines) * 2])
        return b"".join(lines)
    word = rng.choice(words)
    return data[: word.start()] + rng.choice([*WORDS, b"", rng.choice(words)[0]]) + data[word.end() :]


def damage_tree(tree, rng):
    places = [(tree, key) for key in tree]
    for holder, key in places:
        if isinstance(inner := holder[key], dict | list):
            places += [(inner, key) for key in (inner if isinstance(inner, dict) else range(len(inner)))]
    holder, key = rng.choice(places)
    if rng.random() < 0.25:
        del holder[key]
    else:
        holder[key] = rng.randrange(16) if rng.random() < 0.3 else copy.deepcopy(rng.choice(VALUES))


def damaged(name, content, rng):
    rounds = rng.choice([1, 1, 2, 4])
    if isinstance(content, s.Gltf):
        gltf = copy.deepcopy(content)
        while rounds and rng.random() < 0.9:
            rounds -= 1
            if rng.random() < 0.3:
                gltf.data = damage_bytes(gltf.data, rng).ljust(len(gltf.data), b"\0")
            elif gltf.tree:
                damage_tree(gltf.tree, rng)
        content = gltf.as_glb() if name.endswith(".glb") else gltf.as_json()
    for _ in range(rounds):
        content = damage_bytes(content, rng)
    return content


def run(seeds, folder):
    """How many damaged files were read, and how many refused. Anything else raises, and names its seed."""
    (folder / "t.png").write_bytes(s.picture(s.QUARTERS))
    (folder / "grey.png").write_bytes(s.picture([[0, 128, 255]]))
    outcomes = Counter()
    for seed in seeds:
        name, content, model = originals()[seed % len(originals())]
        (folder / "a.obj").write_text(OBJ)
        (folder / "m.mtl").write_text(MTL)
        (folder / name).write_bytes(damaged(name, content, random.Random(seed)))
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                pw.Scene(pw.read_model(folder / model).meshes)
            outcomes["read"] += 1
        except pw.PasswrightError as error:
            assert model in str(error) and str(error).isprintable(), f"seed {seed}: {error!r}"
            outcomes["refused"] += 1
        except Exception as error:
            error.add_note(f"seed {seed}: {name}")
            raise
    return outcomes


def _watched(seeds):
    for seed in seeds:
        faulthandler.dump_traceback_later(20, exit=True)
        yield seed


if __name__ == "__main__":
    count, first, *_ = *map(int, sys.argv[1:]), 0
    logging.disable()
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as folder:
        print(dict(run(_watched(range(first, first + count)), Path(folder))))
