"""The law that holds a device to the very margins within which depths tie.

Ranges let a margin be from a quarter to twice its size, since in most scenes float32's error is nearly as large. But a
margin grows with the distance to the view's farthest corner, and the error only with that of the fragment. So in the
middle of a very wide frame, every correct device must order layers alike unless their gap is close to their margins.
"""

import copy
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from passwright_reference.variants import choosing

from ...backends.renderer import Renderer
from ...core.types import Bools, Floats
from ...graph.expansion import default_draw
from ...graph.pipeline import Pipeline
from ...pass_api.base import Pass
from ...pass_api.law import Law
from ...scene.camera import Camera
from ...scene.mesh import Mesh
from ...scene.scene import Scene
from ..running.configurations import methods_of
from ..running.laws import Trial
from ..running.sweeps import SweepChooser, VariantSweep
from .library_passes import NearestByDepth

SIZE = (1024, 16)
MIDDLE = np.s_[2:14, 506:518]  # the pixels that every layer surely covers
#: Of a margin. That is sixteen roundings of 68 units or more, and two devices differ by at most sixteen of 6.5 units.
SLACK = 0.1
GAP = 2e-4  # about the sum of two margins
CAMERAS = (
    Camera(eye=(0, 0, 3), height=2, near=1, far=6),
    Camera(eye=(0, 0, 3), fov=np.degrees(2 * np.arctan(1 / 3)), near=1, far=6),
)
#: Half a layer's side. The second looks rounded by a file, which about doubles that layer's margin.
SIDES = 1.2, 1.2004
COLORS = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)


class Wedges(NamedTuple):
    """Slanted layers that cross at so shallow an angle that their gaps are a few margins at most."""

    camera: Camera
    layers: int
    alpha: float

    def scene(self, stretch: float = 1.0) -> Scene:
        rng, meshes = np.random.default_rng(self.layers), []
        for index in range(self.layers):
            corners = SIDES[index % 2] * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
            positions, shear = np.column_stack([corners, corners @ (-0.75, 0.5)]), np.eye(4)
            turn = 2 * np.pi * (index + rng.random() / 4) / self.layers
            shear[2, [0, 1, 3]] = stretch * GAP * np.array([2 * np.cos(turn), 2 * np.sin(turn), rng.uniform(-0.3, 0.3)])
            keys = {"matrix": shear, "color": (*COLORS[index], self.alpha), "name": "later" if index else "first"}
            meshes.append(Mesh(positions, [[0, 1, 2], [0, 2, 3]], **keys))
        return Scene(meshes, self.camera)


class Ties(NearestByDepth):
    """Carries the law, which brings its own scenes."""

    name = "ties"

    @Law
    def layers_tie_within_their_margins_as_on_the_cpu(self, trial: Trial) -> None:
        wide = copy.copy(trial)
        wide.picture = np.zeros((*SIZE[::-1], 4), np.float32)
        for (passes, alpha), camera, count in itertools.product(_draws(), CAMERAS, (2, 4)):
            wedges = Wedges(camera, count, alpha)
            expected, certain = _on_the_cpu(passes, wedges)
            for way in _ways(passes):
                trial.same(wide.draw(*way, scene=wedges.scene()).pixels, expected, where=certain)
            with choosing(SweepChooser(VariantSweep(0, compiles=True), lambda forced: None)):
                trial.same(wide.draw(*passes, scene=wedges.scene()).pixels, expected, where=certain)


def _draws() -> list[tuple[tuple[Pass, ...], float]]:
    """Each with its layers' alpha: sorting, the depth buffer, and a draw that tests against an earlier one's."""
    draw, nearest = default_draw(), NearestByDepth()
    in_turn = nearest.replace(meshes=["first"]), draw.replace(meshes=["later"])
    return [((draw,), 0.5), ((draw,), 1.0), ((nearest,), 1.0), (in_turn, 0.5)]


def _ways(passes: tuple[Pass, ...]) -> Iterator[tuple[Pass, ...]]:
    *earlier, last = passes
    yield from [(*earlier, last.replace(method=method)) for method in methods_of(last)] or [passes]


def _on_the_cpu(passes: tuple[Pass, ...], wedges: Wedges) -> tuple[Floats, Bools]:
    """The picture, and the pixels that stay the same when every gap is a little wider or narrower."""
    pipeline = Pipeline(passes, size=SIZE, background=(0, 0, 0, 0))
    with Renderer("cpu") as cpu:
        stretches = 1 + SLACK * np.array([0, -1, -0.5, 0.5, 1])
        expected, *others = (cpu.render(pipeline, wedges.scene(stretch)).pixels for stretch in stretches)
    certain = np.zeros(SIZE[::-1], bool)
    certain[MIDDLE] = (np.abs(np.array(others) - expected)[:, *MIDDLE] < 0.01).all(axis=(0, 3))
    return expected, certain
