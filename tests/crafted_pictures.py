"""Picture files put together from their specifications, with no picture library."""

import struct
import zlib

import numpy as np

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def packed(row, depth):
    return np.packbits((row.ravel()[:, None] >> np.arange(depth)[::-1] & 1).astype(np.uint8)).tobytes()


def png(samples, depth, color_type, *extra, interlaced=False, size=None):
    parts = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
    body = b"".join(b"\0" + packed(row, depth) for part in parts if part.size for row in part)
    header = struct.pack(">IIBB2xB", *(size or samples.shape[1::-1]), depth, color_type, interlaced)
    chunks = [chunk(b"IHDR", header), *extra, chunk(b"IDAT", zlib.compress(body)), chunk(b"IEND")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def tiff(pixel, bits, photometric, extras=(), *, planar=False, more=None):
    """3×2 pixels of one value, big-endian. `more` has further tags, each a list of 16-bit numbers."""
    rows = [np.full(3, value) for value in pixel] if planar else [np.tile(pixel, 3)]
    strips = [packed(row, bits) * 2 for row in rows]
    offsets = [8 + number * len(strips[0]) for number in range(len(strips))]
    tags = {256: [3], 257: [2], 258: [bits] * len(pixel), 259: [1], 262: [photometric], 273: offsets}
    tags |= {277: [len(pixel)], 278: [2], 279: list(map(len, strips)), 284: [1 + planar], 338: extras, **(more or {})}
    body, entries = b"".join(strips), []
    for tag, values in sorted(tags.items()):
        value = struct.pack(f">{len(values)}H", *values)
        if len(value) > 4:
            body, value = body + value, struct.pack(">I", 8 + len(body))
        entries += [struct.pack(">HHI4s", tag, 3, len(values), value)] if values else []
    directory = struct.pack(">H", len(entries)) + b"".join(entries) + bytes(4)
    return b"MM\0*" + struct.pack(">I", 8 + len(body)) + body + directory


def tga(pixels, alpha_bits, *, kind=2, attributes=None, palette=()):
    """One row. `pixels` and `palette` hold each entry's bytes, and `attributes` is the extension area's."""
    table = struct.pack("<2xHB", len(palette), 8 * len(palette[0]) if palette else 0)
    image = struct.pack("<4xHHBB", len(pixels), 1, 8 * len(pixels[0]), alpha_bits)
    run = bytes([len(pixels) - 1]) if kind & 8 else b""
    data = bytes([0, bool(palette), kind]) + table + image + b"".join([*palette, run, *pixels])
    if attributes is None:
        return data
    return data + struct.pack("<H492xBI4x", 495, attributes, len(data)) + b"TRUEVISION-XFILE.\0"


def bmp(values, bits, masks=(), *, header=108, compression=3):
    """One column, from the top."""
    rows = b"".join(struct.pack("<I", value) for value in reversed(values))
    info = struct.pack(f"<IiiHHI20x{len(masks)}I", header, 1, len(values), 1, bits, compression, *masks)
    info = info.ljust(header, b"\0")
    return b"BM" + struct.pack("<I4xI", 14 + len(info) + len(rows), 14 + len(info)) + info + rows
