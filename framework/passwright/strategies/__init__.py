"""Hypothesis strategies that reach the hard cases of rendering on purpose.

Hypothesis chooses the structure of an example, and so can shrink it. The many numbers inside a triangle or a
picture grow from one drawn seed, which is far cheaper, and leaves no array filled with a single value.
"""

from .cameras import cameras
from .examples import Example, examples, variations
from .landmarks import Landmarks
from .parameters import parameters, passes
from .pictures import images, sizes, textures
from .pipelines import pipelines
from .scenes import meshes, scenes
from .triangles import ARRANGEMENTS

__all__ = [
    "ARRANGEMENTS",
    "Example",
    "Landmarks",
    "cameras",
    "examples",
    "images",
    "meshes",
    "parameters",
    "passes",
    "pipelines",
    "scenes",
    "sizes",
    "textures",
    "variations",
]
