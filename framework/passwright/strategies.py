"""Hypothesis strategies that reach the hard cases of rendering on purpose.

Hypothesis chooses the structure of an example, and so can shrink it. The many numbers inside a triangle or a
picture grow from one drawn seed, which is far cheaper, and leaves no array filled with a single value.
"""

from .verification.example import Example
from .verification.strategies.cameras import cameras
from .verification.strategies.examples import examples, variations
from .verification.strategies.landmarks import Landmarks
from .verification.strategies.parameters import parameters, passes
from .verification.strategies.pictures import images, sizes, textures
from .verification.strategies.pipelines import pipelines
from .verification.strategies.scenes import ARRANGEMENTS, meshes, scenes
from .verification.strategies.stacks import cube_maps, volumes

__all__ = [
    "ARRANGEMENTS",
    "Example",
    "Landmarks",
    "cameras",
    "cube_maps",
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
    "volumes",
]
