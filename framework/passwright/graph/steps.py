"""The steps of a plan. Each makes one image, and refers to earlier steps by their index."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..core.types import Bools, Floats, Size, Vec4
from ..pass_api.draw import DrawPass
from ..pass_api.image import ImagePass
from ..pass_api.surface import SurfacePass
from ..scene.camera import View
from ..scene.mesh import Mesh
from ..scene.picture import Picture
from ..scene.sampler import Sampler
from ..scene.strokes import reach_of
from .resources import COLOR, Resource


class Viewpoint(NamedTuple):
    """The camera that an image was drawn with."""

    camera: str | None  # None: the main one
    size: Size  # in output pixels
    previous: bool = False  # as it stood in the frame before


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    index: int
    label: str
    size: Size  # of the image that it makes
    named: Mapping[str, int] = field(default_factory=dict)  # the images that texture parameters name
    reads: Mapping[str, Resource] = field(default_factory=dict)  # by port. Its source is at the port COLOR
    writes: frozenset[str] = frozenset({COLOR})  # the ports that something reads
    viewpoint: Viewpoint | None = None  # of the last draw that leads to it
    output: str | None = None  # which of a draw's outputs its image holds, if not colours

    @property
    def source(self) -> int:
        """The step whose image it starts from."""
        return self.reads[COLOR].step

    def needs(self) -> list[Resource]:
        return [*self.reads.values(), *map(Resource, self.named.values())]


@dataclass(frozen=True, eq=False, kw_only=True)
class Fill(Step):
    """One colour. A device need not store it."""

    color: Vec4  # premultiplied


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadImage(Step):
    """A picture of the pipeline, or by name an input or an image of the frame before.

    Only a GL texture may need stretching.
    """

    picture: Picture | str
    data: bool = False  # whether it is read as it is stored, and not as colours


class Centring(NamedTuple):
    """A draw's rasterizer measures `f.world` from `origin`, for the surface passes that follow such a move."""

    origin: Floats
    passes: tuple[bool, ...]  # whether each does. Those have been `translated`
    meshes: tuple[Mesh, ...]  # the draw's, moved likewise


@dataclass(frozen=True, eq=False, kw_only=True)
class Draw(Step):
    """A draw pass with its surface passes, at `scale` times the output size.

    Where the source image has the output size, each of its pixels stands for scale² samples.
    """

    technique: DrawPass
    scale: int
    meshes: tuple[Mesh, ...]  # each a `Mesh.parts`; the same tuple from frame to frame while nothing changes
    ids: tuple[int, ...]  # the index of each in the scene, or of the one that it was made from, or -1
    surfaces: tuple[SurfacePass, ...]
    applies: Bools  # (surfaces, meshes)
    previous: int | None = None  # the draw before it, whose chained resources it continues
    only_averaged: bool = False  # whether nothing but a `Reduce` reads its samples
    centring: Centring | None = None

    @property
    def output_size(self) -> Size:
        return self.size[0] // self.scale, self.size[1] // self.scale

    @cached_property
    def first_stroke(self) -> int:
        """The meshes before this one have triangles, and the rest have lines or points."""
        return sum(len(mesh.geometry.triangles) > 0 for mesh in self.meshes)

    @property
    def has_strokes(self) -> bool:
        return self.first_stroke < len(self.meshes)

    @cached_property
    def stroke_reach(self) -> float:
        """The greatest `reach_of` those."""
        return max(map(reach_of, self.meshes[self.first_stroke :]), default=0.0)

    @property
    def centred_meshes(self) -> tuple[Mesh, ...]:
        """Where the rasterizer's `f.world` has them. For all else, `meshes` are in the scene's own world."""
        return self.meshes if self.centring is None else self.centring.meshes

    @property
    def centred(self) -> tuple[bool, ...]:
        """For each surface pass, or else empty."""
        return () if self.centring is None else self.centring.passes

    def is_centred(self, technique: object) -> bool:
        return any(each is technique for each in compress(self.surfaces, self.centred))

    def seen_by(self, technique: object, view: View) -> View:
        """A camera, in the world that one of its passes sees."""
        return view.translated(-self.centring.origin) if self.centring and self.is_centred(technique) else view

    @cached_property
    def samplers(self) -> tuple[Sampler | None, ...]:
        """Each mesh's colour texture, under the highest alpha cutoff that applies to it."""
        declared = np.array([surface.alpha_cutoff() or 0.0 for surface in self.surfaces]).reshape(-1, 1)
        cutoffs = (declared * self.applies).max(axis=0, initial=0.0).tolist()
        return tuple(mesh.sampler(cutoff or None) for mesh, cutoff in zip(self.meshes, cutoffs, strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Reduce(Step):
    """The box average of a draw's samples."""

    scale: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Filter(Step):
    """An image pass."""

    technique: ImagePass
