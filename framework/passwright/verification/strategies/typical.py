"""The examples that a campaign doesn't leave to chance.

Most are like real ones, whose meshes are opaque and whose passes keep their defaults. Chance seldom gives all that at
once, and it is just where passes and devices take their shortest cuts.
"""

import contextlib
from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from ...core.errors import PasswrightError
from ...images.encoding import encode
from ...pass_api.base import Pass
from ...scene import shapes
from ...scene.mesh import Mesh
from ...scene.picture import Picture
from ...scene.scene import Scene
from ..example import Example
from .landmarks import Landmarks
from .scenes import FRONT, scenes


def opaque(example: Example) -> Example:
    """Every mesh is opaque, by its alpha of 1 where it can be, and otherwise by its mode."""
    return example._replace(scene=example.scene.replace(meshes=[_opaque(mesh) for mesh in example.scene.meshes]))


def with_defaults(example: Example) -> Example:
    """Every parameter that has a default has that value."""
    passes = [_with_defaults(technique) for technique in example.pipeline.passes]
    return example._replace(pipeline=example.pipeline.replace(passes=passes))


def one_model(example: Example, kind: type[Pass]) -> Example:
    """The draw of this kind by itself, on a coloured box that is surely in view."""
    return _alone(example, kind, Mesh(shapes.box(), color=(0.8, 0.4, 0.1, 1)))


def deep_model(example: Example, kind: type[Pass], rng: Generator) -> Example:
    """The same on dozens of faint layers that are well apart, and nearly in order, as the shells of a model are."""
    count = int(rng.integers(40, 60))
    places = (np.arange(count) + rng.uniform(0, 12, count)).argsort() / count
    corners = np.array([[-1, -1], [1.5, -1], [-1, 1.5]]) + rng.uniform(-0.4, 0.4, (count, 3, 2))
    positions = np.column_stack([corners.reshape(-1, 2), places.repeat(3) / 4]).round(3)
    colors = rng.uniform((0, 0, 0, 0.03), (1, 1, 1, 0.09), (count, 4)).round(3).repeat(3, axis=0)
    return _alone(example, kind, Mesh(positions, colors=colors))


def decals(example: Example, kind: type[Pass], rng: Generator) -> Example:
    """The same on small and large triangles in one slanted plane. They tie, though their margins are far from equal."""
    sizes = rng.permutation([0.4, 0.6, 1, 3, 10, 30])[:, None, None]
    corners = (np.array([[-1, -1], [1.5, -1], [-1, 1.5]]) + rng.uniform(-0.4, 0.4, (len(sizes), 3, 2))) * sizes
    positions = np.dstack([corners, corners @ rng.uniform(-0.8, 0.8, 2)]).reshape(-1, 3)
    colors = rng.uniform((0, 0, 0, 0.3), (1, 1, 1, 0.6), (len(sizes), 4)).round(3).repeat(3, axis=0)
    pipeline, scene, _ = _alone(example, kind, Mesh(positions, colors=colors))
    return Example(pipeline, scene.replace(camera=FRONT))


def _alone(example: Example, kind: type[Pass], mesh: Mesh) -> Example:
    draw = next(each for each in reversed(example.pipeline.passes) if type(each) is kind)
    alone = _with_defaults(draw).replace(meshes=None)
    pipeline = example.pipeline.replace(passes=[alone], size=(19, 13), input_depth=None)
    return Example(pipeline, Scene([mesh], cameras=example.scene.cameras))


def swatches(example: Example, generate: Callable[[st.SearchStrategy[Scene]], Scene]) -> Example:
    """Its passes on all the special values of a fragment, with nothing in front and a few pixels for each."""
    pipeline, size = example.pipeline, (19, 13)
    names = [mesh.name for mesh in example.scene.meshes if mesh.name]
    landmarks = Landmarks.of(pipeline.at(example.time).passes)
    scene = generate(scenes(size=size, max_meshes=1, names=names, arrangements=["swatches"], landmarks=landmarks))
    pipeline = pipeline.replace(size=size, input_depth=None)
    return Example(pipeline, scene.replace(cameras=example.scene.cameras), example.time)


def roomy(example: Example, rng: Generator) -> Example:
    """Its passes with their defaults, on boxes that cut into each other, in a frame larger than any generated one.

    A default that is a share of the frame, such as a radius, is at its least in those.
    """
    turns, places = rng.uniform(0, 90, (3, 3)).round().tolist(), rng.uniform(-0.4, 0.4, (3, 3)).round(2).tolist()
    boxes = [Mesh(shapes.box(), rotate=turn, translate=place) for turn, place in zip(turns, places, strict=True)]
    pipeline = with_defaults(example).pipeline.replace(size=(80, 64), samples=1, input_depth=None)
    return Example(pipeline, Scene(boxes, FRONT))


def eight_bit(example: Example) -> Example:
    """Its input is stored as most files are, which devices decode for themselves."""
    if (picture := example.pipeline.input) is None:
        return example
    codes = encode(picture.pixels)
    stored = codes[..., :3].copy() if (codes[..., 3] == 255).all() else codes  # as a photograph, with no alpha
    return example._replace(pipeline=example.pipeline.replace(input=Picture(stored)))


def _opaque(mesh: Mesh) -> Mesh:
    if mesh.texture is not None or mesh.geometry.colors is not None:
        return mesh.replace(alpha_mode="opaque")
    return mesh.replace(color=(*mesh.color[:3], 1.0))


def _with_defaults(technique: Pass) -> Pass:
    kind = type(technique)
    kept = (name for name in technique.model_fields_set if name in kind.wiring or kind.model_fields[name].is_required())
    with contextlib.suppress(PasswrightError):  # a validator may want more than the required ones
        return kind(**{name: getattr(technique, name) for name in kept})
    return technique
