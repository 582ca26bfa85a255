"""Picture files, in and out."""

from .reading import SUFFIXES, decode_picture, from_file, from_pillow, read_picture
from .writing import WRITABLE, encode_picture, require_writable, samples_for, write_depth, write_picture

__all__ = [
    "SUFFIXES",
    "WRITABLE",
    "decode_picture",
    "encode_picture",
    "from_file",
    "from_pillow",
    "read_picture",
    "require_writable",
    "samples_for",
    "write_depth",
    "write_picture",
]
