"""Small model files, written from arrays, for the tests and the fuzzer."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
SQUARE = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
SQUARE_UVS = [[0, 1], [1, 1], [1, 0], [0, 0]]  # as glTF has them, with v running down
CUBE = [[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)]
CUBE_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
ELL = [[2, 0, 0], [2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0]]  # concave, of area 3
RED, GREEN, BLUE, WHITE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255, 255, 255, 255)
QUARTERS = [[RED, GREEN], [BLUE, WHITE]]

_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


def picture(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(file, kind, **options)
    return file.getvalue()


def corners(mesh):
    """A mesh's triangles in the world, (m, 3, 3)."""
    points = mesh.geometry.positions @ mesh.transform[:3, :3].T + mesh.transform[:3, 3]
    return points[mesh.geometry.triangles]


def at_corners(mesh, key):
    return getattr(mesh.geometry, key)[mesh.geometry.triangles]


def areas(mesh):
    """Each triangle's area, as a vector along its normal."""
    a, b, c = corners(mesh).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


class Gltf:
    """A glTF file under construction. Each method returns the index of what it added."""

    def __init__(self):
        self.tree = {"asset": {"version": "2.0"}}
        self.data = b""

    def add(self, kind, **fields):
        self.tree.setdefault(kind, []).append(fields)
        return len(self.tree[kind]) - 1

    def view(self, data, **fields):
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=len(data), **fields)
        self.data += data + bytes(-len(data) % 4)
        return index

    def accessor(self, values, dtype="f4", **fields):
        array = np.array(values, "<" + dtype)
        kind = "SCALAR" if array.ndim == 1 else "MAT4" if array.ndim == 3 else f"VEC{array.shape[1]}"
        fields = {"componentType": _COMPONENTS[dtype], "count": len(array), "type": kind} | fields
        return self.add("accessors", **{"bufferView": self.view(array.tobytes())} | fields)

    def texture(self, pixels=QUARTERS, **sampler):
        image = self.add("images", bufferView=self.view(picture(pixels)), mimeType="image/png")
        return self.add("textures", source=image, sampler=self.add("samplers", **sampler))

    def mesh(self, positions=TRIANGLE, attributes=None, **primitive):
        attributes = {"POSITION": self.accessor(positions)} | (attributes or {})
        return self.add("meshes", primitives=[{"attributes": attributes} | primitive])

    def square(self, attributes=None, **material):
        """A node with a square that fills −1..1."""
        attributes = {"TEXCOORD_0": self.accessor(SQUARE_UVS)} | (attributes or {})
        indices = self.accessor([0, 1, 2, 0, 2, 3], "u2")
        mesh = self.mesh(SQUARE, attributes, indices=indices, material=self.add("materials", **material))
        return self.add("nodes", mesh=mesh)

    def as_json(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps({"buffers": [{"uri": uri, "byteLength": len(self.data)}]} | self.tree).encode()

    def as_glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}]} | self.tree).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def draco_cube():
    import DracoPy

    points = np.array(CUBE, np.float32)
    triangles = np.array(CUBE_FACES)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    data = DracoPy.encode(points, triangles, tex_coord=points[:, :2].astype(np.float64), compression_level=7)
    ids = {found["num_components"]: found["unique_id"] for found in DracoPy.decode(data).attributes}
    gltf = Gltf()
    attributes = {
        "POSITION": gltf.add("accessors", componentType=5126, count=8, type="VEC3"),
        "TEXCOORD_0": gltf.add("accessors", componentType=5126, count=8, type="VEC2"),
    }
    indices = gltf.add("accessors", componentType=5123, count=36, type="SCALAR")
    draco = {"bufferView": gltf.view(data), "attributes": {"POSITION": ids[3], "TEXCOORD_0": ids[2]}}
    primitive = {"attributes": attributes, "indices": indices, "extensions": {"KHR_draco_mesh_compression": draco}}
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=[primitive]))
    gltf.tree["extensionsRequired"] = gltf.tree["extensionsUsed"] = ["KHR_draco_mesh_compression"]
    return gltf


def obj(positions, faces):
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in np.array(positions, float).tolist()]
    return "\n".join(lines + ["f " + " ".join(str(index + 1) for index in face) for face in faces]) + "\n"


def binary_stl(triangles, header=b"", words=None):
    facets = [struct.pack("<12fH", 0, 0, 0, *np.ravel(t), words[n] if words else 0) for n, t in enumerate(triangles)]
    return header.ljust(80) + struct.pack("<I", len(facets)) + b"".join(facets)


def text_stl(triangles, name="part"):
    loops = ["".join(f"      vertex {x:e} {y:e} {z:e}\n" for x, y, z in triangle) for triangle in triangles]
    facets = [f"  facet normal 0 0 0\n    outer loop\n{loop}    endloop\n  endfacet\n" for loop in loops]
    return f"solid {name}\n{''.join(facets)}endsolid {name}\n"


PLY_FORMATS = ("ascii", "binary_little_endian", "binary_big_endian")
_PLY_CODES = {"char": "b", "uchar": "B", "ushort": "H", "int": "i", "float": "f", "double": "d"}


def ply(form="ascii", comments=(), **elements):
    """Each element is ("float x, list uchar int vertex_indices, ...", rows)."""
    header = ["ply", f"format {form} 1.0", *(f"comment {comment}" for comment in comments)]
    body = b""
    for name, (declared, rows) in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {field}" for field in declared.split(", "))]
        for row in rows:
            cells = []
            for (*types, _), value in zip(map(str.split, declared.split(", ")), row, strict=True):
                listed = types[0] == "list"
                cells += [(types[1], len(value)), *((types[2], v) for v in value)] if listed else [(types[0], value)]
            if form == "ascii":
                body += " ".join(str(value) for _, value in cells).encode() + b"\n"
            else:
                codes = "".join(_PLY_CODES[kind] for kind, _ in cells)
                body += struct.pack("<>"["big" in form] + codes, *(value for _, value in cells))
    return "\n".join([*header, "end_header\n"]).encode() + body


XYZ, INDICES, RGB = "float x, float y, float z", "list uchar int vertex_indices", "uchar red, uchar green, uchar blue"
FLAT_PATCH = (
    "1\n" + ",".join(map(str, range(1, 17))) + "\n16\n" + "".join(f"{n % 4}.0,{n // 4}.0,0.5\n" for n in range(16))
)
