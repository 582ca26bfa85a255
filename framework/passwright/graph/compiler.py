"""Turning a list of passes into a checked graph of steps."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from ..core import limits
from ..core.color import premultiplied
from ..core.errors import PasswrightError, suggest
from ..core.types import Size, Vec3
from ..pass_api.base import Pass, check_attributes
from ..pass_api.draw import DrawPass
from ..pass_api.glsl.unset import refuse_unset
from ..pass_api.image import READERS, ImagePass
from ..pass_api.outputs import OUTPUTS, PREVIOUS
from ..pass_api.surface import SurfacePass
from ..pass_api.vertex import VertexPass
from ..scene.camera import View
from ..scene.mesh import Mesh
from ..scene.scene import Scene
from .builder import StepBuilder
from .centring import ORIGIN, centred
from .expansion import Expansion, expand, is_main_draw, located, with_a_draw
from .images import ImageBranch, NamedImages, names_read
from .input_depth import INPUT_DEPTH, require_planes
from .pipeline import Pipeline
from .plan import Plan
from .resources import COLOR, PORTS, Resource
from .selection import annotates, check_draw_names, check_mesh_names, select
from .steps import Draw, Fill, Filter, LoadImage, Viewpoint

START = "input"  # the name of the first frame, be it a picture or the background
CLEAR = "clear"  # the name of a transparent frame
#: What a frame can keep, and an image pass can read, of the draws that lead to it.
BESIDE_COLOR = (*OUTPUTS, "layers")
TRANSPARENT = (0.0, 0.0, 0.0, 0.0)


def plan_of(pipeline: Pipeline, scene: Scene) -> Plan:
    """The plan of the first frame, where the scene stands as it is given."""
    expansion = expand(pipeline.at(0), scene, 0, pipeline.frame_size)
    inputs = {INPUT_DEPTH: pipeline.input_depth.size} if pipeline.input_depth else {}
    if inputs and scene.meshes:
        require_planes(scene.camera)
    return make_plan(expansion, scene.meshes.at(0), inputs, cameras=scene.cameras.keys())


def make_plan(
    expansion: Expansion,
    meshes: Sequence[Mesh],
    inputs: Mapping[str, Size],
    keep: Collection[str] = (),
    cameras: Collection[str] = (),
    by_draw: Sequence[Sequence[int]] = (),
    centre: Vec3 = ORIGIN,
    view: Callable[[Viewpoint], View | None] = lambda _: None,
) -> Plan:
    """Check the wiring, and cull what the result doesn't need. An error's key is ("pass", index, ...).

    Behind vertex passes, `by_draw` says where among `meshes` each draw pass finds the scene's.
    The surface passes that can follow a move have their world measured from `centre`. Some ask for a draw's `view`.
    An image of the frame before is read before its size is known, so that is guessed until it is right.
    """
    sizes: dict[str, Size] = {}
    for _ in range(4):
        wiring = _Wiring(expansion, meshes, inputs, [*cameras, *expansion.cameras], sizes, by_draw, centre, view)
        plan, carried = wiring.compile(keep)
        loads = wiring.images.previous
        if not (wrong := [name for name in loads if wiring.steps[loads[name]].size != carried[name]]):
            return centred(plan, centre)
        sizes = carried
    raise PasswrightError(f"the size of {wrong[0]!r} depends on that of '{PREVIOUS}:{wrong[0]}', and never settles")


class _Wiring:
    def __init__(
        self,
        expansion: Expansion,
        meshes: Sequence[Mesh],
        inputs: Mapping[str, Size],
        cameras: Collection[str],
        previous_sizes: Mapping[str, Size],
        by_draw: Sequence[Sequence[int]],
        centre: Vec3,
        view: Callable[[Viewpoint], View | None],
    ) -> None:
        pipeline = expansion.pipeline
        self.expansion, self.meshes, self.cameras = expansion, meshes, cameras
        self.passes = with_a_draw(pipeline.passes, bool(meshes))
        if expansion.origins is not None:
            self.passes = list(zip(expansion.origins, pipeline.passes, strict=True))
        self.has_input_depth = INPUT_DEPTH in inputs
        self.scale = math.isqrt(pipeline.samples)
        self.size = size = pipeline.size or inputs.get(START) or pipeline.frame_size
        self.steps = steps = StepBuilder()
        self.images = images = NamedImages(steps, size, previous_sizes)
        self.surfaces: list[tuple[int, SurfacePass | VertexPass]] = []
        self.unused: set[int] = set()  # places among `surfaces`
        self.centre, self.view = centre, view
        self.by_draw = ([meshes[index] for index in indices] for indices in by_draw)

        if START in inputs or pipeline.input is not None:
            picture = START if START in inputs else pipeline.input and pipeline.input.resized(size)
            start = steps.append(LoadImage, START, size, picture=picture)
        else:
            start = steps.append(Fill, "background", size, color=premultiplied(pipeline.background))
        self.current = self.main = ImageBranch(start)  # what an image pass starts from, and what a draw does
        images.add(START, self.main, "input")
        images.add(CLEAR, ImageBranch(steps.append(Fill, CLEAR, size, color=TRANSPARENT)), "input")
        for name, image in pipeline.images.items():
            if name not in inputs:
                images.add(name, ImageBranch(steps.append(LoadImage, name, image.size, picture=image)), "images")
        for name in sorted(inputs.keys() - {START}):
            images.add(name, ImageBranch(steps.append(LoadImage, name, inputs[name], picture=name)), "inputs")

    def compile(self, keep: Collection[str]) -> tuple[Plan, dict[str, Size]]:
        """The plan, and the real size of each image that is read of the frame before."""
        for place, (origin, technique) in enumerate(self.passes):
            with located(origin, technique):
                check_mesh_names(technique, self.meshes)
                check_draw_names(place, self.passes)
                check_attributes(technique, self.meshes)
                refuse_unset(technique)
                self._add(origin, technique)
        for origin, surface in (self.surfaces[place] for place in sorted(self.unused, reverse=True)):
            problem = f"no draw pass follows this {surface.kind} pass, so it does nothing"
            advice = "move it before the draw" if self.meshes else "the scene has no meshes"
            raise PasswrightError(f"pass {surface.name!r}: {problem}; {advice}", ("pass", origin))
        carried = self._carried()
        result = self.steps.averaged(self.current.image)
        kept = {name: self.images.resource(self.current, name) for name in BESIDE_COLOR if name in keep}
        feedback = {self.images.previous[name]: index for name, index in carried.items()}
        sizes = {name: self.steps[index].size for name, index in carried.items()}
        return Plan.culled(self.steps.steps, result, kept, feedback), sizes

    def _add(self, origin: int, technique: Pass) -> None:
        if isinstance(technique, SurfacePass | VertexPass):
            self.unused.add(len(self.surfaces))
            self.surfaces.append((origin, technique))
            return
        if isinstance(technique, DrawPass):
            branch = self._draw(origin, technique, self._start_of(technique))
        elif isinstance(technique, ImagePass):
            branch = self.current if technique.input is None else self.images.find(technique.input, "input")
            branch = self._filter(technique, branch)
        else:
            raise PasswrightError("a pass derives from VertexPass, SurfacePass, DrawPass or ImagePass")
        if technique.output is not None:
            self.images.add(technique.output, branch, "output")
        if not self._is_set_aside(technique.output, branch.side):
            self.current, self.main = branch, self.main if branch.side else branch
        elif branch.side:
            self.current = self.main

    def _is_set_aside(self, output: str | None, side: bool) -> bool:
        """Whether an image is made only for other passes to name, and so doesn't become the current frame."""
        if output is None or not side:
            return output in self.expansion.private
        read = (name.rpartition(":")[2] for _, each in self.passes for name in names_read(each).values())
        return output in read or any(is_main_draw(each) for _, each in self.passes)

    def _start_of(self, draw: DrawPass) -> ImageBranch:
        """The branch that a draw continues, or the new one that it starts."""
        camera, size, current = draw.wired("camera"), draw.wired("size"), self.current
        if camera is not None and camera not in self.cameras:
            advice = suggest(camera, self.cameras) if self.cameras else f"add [cameras.{camera}]"
            raise PasswrightError(f"camera: no camera is named {camera!r}; {advice}", ("camera",))
        if size is not None:
            limits.require_size("size", size[0], size[1], ("size",))
        if camera is None and size is None:
            return self.main if draw.input is None else self.images.find(draw.input, "input")
        if draw.input is not None:
            branch = self.images.find(draw.input, "input")
        elif current.side and current.camera == camera and size in (None, self.steps.pixel_size(current.image)):
            branch = current
        else:
            color = premultiplied(self.expansion.pipeline.background)
            branch = ImageBranch(self.steps.append(Fill, "background", size or self.size, color=color))
        start = self.steps[branch.image]
        if size not in (None, found := self.steps.pixel_size(start.index)):
            if not isinstance(start, Fill):
                raise PasswrightError(f"size: its input {draw.input!r} is {found[0]}×{found[1]}", ("size",))
            branch = ImageBranch(self.steps.append(Fill, start.label, size, color=start.color))
        if camera is not None and camera != branch.camera:  # another camera's depth means nothing to this one
            branch = ImageBranch(self.steps.averaged(branch.image), camera=camera)
        # A map for other passes has the resolution that was asked for, and no more.
        single = branch.scale is None and size is not None and self._is_set_aside(draw.output, side=True)
        return replace(branch, side=True, scale=1 if single else branch.scale)

    def _draw(self, origin: int, technique: DrawPass, branch: ImageBranch) -> ImageBranch:
        (width, height), scale = self.steps.pixel_size(branch.image), branch.scale or self.scale
        size = width * scale, height * scale
        limits.require("size times samples", size[0] * size[1], limits.PIXELS)
        ports = dict(branch.ports)
        if "depth" in ports and self.steps[ports["depth"]].size != size:
            if "depth_buffer" in ports:
                raise PasswrightError("the frame changed size since its depth buffer was drawn; draw before resizing")
            del ports["depth"]
        tested = {"depth_buffer": Resource(ports["depth_buffer"], "depth_buffer")} if "depth_buffer" in ports else {}
        if not tested and self.has_input_depth and branch.camera is None:
            tested = {INPUT_DEPTH: Resource(self.images.find(INPUT_DEPTH, "input").image)}
        surfaces, named = [], self.images.of(technique)
        for place, (own, surface) in enumerate(self.surfaces):
            if isinstance(surface, VertexPass):  # which has run already
                self.unused -= {place} if surface.applies_to(technique.output) else set()
            elif self._applies(own, surface, origin, technique):
                self.unused.discard(place)
                surfaces.append(surface)
                with located(own, surface):
                    named |= self.images.of(surface)
        viewpoint, given = Viewpoint(branch.camera, (width, height)), next(self.by_draw, self.meshes)
        meshes, applies, ids = select(technique, surfaces, given, self.centre, lambda: self.view(viewpoint))
        if self._is_map(origin, technique):
            count = sum(len(mesh.geometry.triangles) > 0 for mesh in meshes)  # lines and points come last
            meshes, applies, ids = meshes[:count], applies[:, :count].copy(), ids[:count]
        index = self.steps.append(
            Draw,
            technique.output or technique.name,
            size,
            technique=technique,
            reads={COLOR: Resource(branch.image), **tested},
            named=named,
            viewpoint=viewpoint,
            scale=scale,
            meshes=meshes,
            ids=ids,
            surfaces=tuple(surfaces),
            applies=applies,
            previous=ports.get("depth"),
        )
        writes = {"depth": True, "depth_buffer": technique.writes_depth, "layers": technique.makes_layers}
        ports |= {port: index for port, written in writes.items() if written}
        return replace(branch, image=index, ports=ports, scale=scale)

    def _is_map(self, origin: int, draw: DrawPass) -> bool:
        """Whether a surface pass brought a draw for its own use. What is sized in the frame's pixels is left out."""
        return draw.output in self.expansion.private and origin in self.expansion.bringers

    def _applies(self, own: int, technique: Pass, origin: int, draw: DrawPass) -> bool:
        """Whether an earlier pass is part of a draw. `own` and `origin` are where the two were written."""
        if (draws := technique.wired("draws")) is not None:
            return draw.output in draws
        if self._is_map(origin, draw) and annotates(technique):
            return False
        if {own, origin} <= self.expansion.bringers and names_read(technique):
            return False  # it reads what such draws make
        names = (name for name in names_read(technique).values() if not name.startswith(f"{PREVIOUS}:"))
        return all(name.rpartition(":")[2] != draw.output for name in names)

    def _filter(self, technique: ImagePass, branch: ImageBranch) -> ImageBranch:
        source = self.steps[self.steps.averaged(branch.image)]
        width, height = map(int, technique.output_size(source.size))
        limits.require_size("its output", width, height)
        reads = {COLOR: Resource(source.index)}
        for name in sorted(technique.reads()):
            if name not in READERS:
                raise PasswrightError(f"reads() asks for {name!r}; {suggest(name, READERS)}")
            if technique.reads_samples and name not in PORTS and not self.steps.cuts_its_depth(branch.writer(name)):
                reads[name] = Resource(self.steps.output_samples(name, branch.writer(name)))
            else:
                reads[name] = self.images.resource(branch, name)
        with_depth = "depth" in reads or technique.reads_samples
        if "distance" in reads and with_depth and self.steps.cuts_its_depth(branch.writer("depth")):
            del reads["distance"]  # which is then worked out from the depth, so that the two agree
            reads["depth"] = self.images.resource(branch, "depth")
        index = self.steps.append(
            Filter,
            technique.output or technique.name,
            (width, height),
            technique=technique,
            reads=reads,
            named=self.images.of(technique),
            viewpoint=source.viewpoint,
        )
        return replace(branch, image=index)

    def _carried(self) -> dict[str, int]:
        """The step that makes each image that the next frame reads."""
        carried = {}
        for origin, technique in self.passes if self.images.previous else ():
            for key, given in names_read(technique).items():
                if (name := given.removeprefix(f"{PREVIOUS}:")) != given and name in self.images.previous:
                    with located(origin, technique):
                        if name.startswith(f"{PREVIOUS}:"):
                            raise PasswrightError(f"{key} = {given!r}: only the frame just before is kept", (key,))
                        carried[name] = self.steps.averaged(self.images.find(name, key, among="image").image)
                    viewpoint = self.steps[carried[name]].viewpoint
                    self.steps.seen_from(self.images.previous[name], viewpoint and viewpoint._replace(previous=True))
        return carried
