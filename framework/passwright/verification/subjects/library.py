"""The examples in which the framework's own GLSL and kernels take the paths that no built-in pass asks for."""

import numpy as np
from hypothesis import strategies as st

from ...backends.gl.batches import BATCHING, PROGRAM
from ...backends.gl.coplanar import DEPTH
from ...backends.gl.fusion import FUSION
from ...backends.gl.point_culling import GROUP, POINTS
from ...graph.expansion import default_draw
from ...graph.pipeline import Pipeline
from ...pass_api.base import Pass
from ...scene import shapes
from ...scene.camera import Camera
from ...scene.mesh import Mesh
from ...scene.scene import Scene
from ..example import Example
from ..strategies.choices import color, generator, pick
from ..strategies.examples import examples
from ..strategies.scenes import FRONT
from . import library_passes as passes
from .subject import LIBRARY, Subject
from .ties import Ties

#: Each is the pass of as many examples. A class has its parameters varied.
PASSES: tuple[Pass | type[Pass], ...] = (
    *(passes.ShowFields(part=part) for part in range(8)),
    *(passes.ShowHosting(part=part) for part in range(5)),
    *(passes.ShowAttributes, passes.ShowOutputs, passes.ShowLayer) * 2,
    *(passes.ShowDistance, passes.BlendMin, passes.BlendMax, passes.BlendOver),
)


def library() -> Subject:
    # After a surface pass that discards, a derivative is undefined.
    derivatives = examples(passes.Differentiate).filter(lambda e: all(p.kind != "surface" for p in e.pipeline.passes))
    special = [
        *(derivatives, _crowded_points(), _solids(), _fused()) * 2,
        _far_away(),
        _mirrored(),
        _after_discards(),
        _edge_on(),
    ]
    strategy = st.sampled_from([*special, *map(examples, PASSES)]).flatmap(lambda each: each)
    kinds = [each if isinstance(each, type) else type(each) for each in PASSES]
    kinds += [passes.Differentiate, passes.ShowOffset, passes.NearestByDepth, passes.MayDiscard, passes.ShowOwnPixel]
    return Subject(LIBRARY, own=_diving_lines(), kinds=tuple(dict.fromkeys(kinds)), given={"examples": strategy})


def _diving_lines() -> Example:
    """Wide lines that sink slowly into a ball and a slanted pane, and so pass every depth at which lifting ends."""
    turn, sunk = np.linspace(0, 5 * np.pi, 60), np.linspace(-0.01, 0.12, 60)
    across = np.column_stack([np.cos(turn), np.sin(turn)]) * np.linspace(0.15, 0.45, 60)[:, None]
    on_ball = np.column_stack([across, np.sqrt(0.25 - (across**2).sum(axis=1)) - sunk])
    on_pane = np.column_stack([across, -(sunk**2) * 4])
    ball, pane = {"translate": (-0.55, 0, 0)}, {"translate": (0.55, 0, 0), "rotate": (-35, 30, 0)}
    line = {"polylines": [range(60)], "line_width": 5, "color": "red"}
    meshes = [
        Mesh(shapes.icosphere(2), color="teal", **ball),
        Mesh(shapes.quad(), color=(0.9, 0.8, 0.1, 0.7), **pane),
        Mesh(on_ball, **line, **ball),
        Mesh(on_pane, **line, **pane),
    ]
    cameras = {"flat": Camera(eye=(0, 0, 3), height=1.2)}
    draws = [Ties(camera="flat", output="flat"), default_draw().replace(input="flat")]
    return Example(Pipeline(draws, size=(96, 48)), Scene(meshes, Camera(eye=(0, 0, 1.5)), cameras=cameras))


@st.composite
def _crowded_points(draw: st.DrawFn) -> Example:
    """Opaque points that hide each other, and more than one work group of the culling takes. A few are far out."""
    example, rng = draw(examples(passes.NearestByDepth())), generator(draw)
    count, shape = pick(draw, (60, GROUP + 100)), pick(draw, ("disc", "sphere"))
    arrays = {"positions": (0.5 * rng.standard_t(2, (count, 3))).round(3), "colors": rng.random((count, 3)).round(2)}
    cloud = Mesh(**arrays, points="all", point_size=pick(draw, (0.5, 2, 3, 5)), point_shape=shape)
    pipeline = example.pipeline.replace(passes=[passes.NearestByDepth()], variants={POINTS.name: "culled"})
    return Example(pipeline, example.scene.replace(meshes=[cloud]))


@st.composite
def _solids(draw: st.DrawFn) -> Example:
    """Boxes that cross, under the driver's depth. Some hide their back faces, and some only look as if they might."""
    example, rng, box = draw(examples(passes.NearestByDepth())), generator(draw), shapes.box()
    lidless, meshes = box.replace(triangles=box.triangles[2:]), []
    for geometry, inside_out in (box, False), (box, True), (lidless, False), (box, False):
        pose = {"rotate": rng.uniform(0, 360, 3).round(), "translate": rng.uniform(-0.6, 0.6, 3).round(2)}
        mirror = pick(draw, (1, -1)), 1, 1
        meshes.append(Mesh(geometry, color=color(draw), inside_out=inside_out, scale=mirror, **pose))
    variants = {DEPTH.name: "driver", PROGRAM.name: "specialised", BATCHING.name: "alone"}
    pipeline = example.pipeline.replace(passes=[passes.NearestByDepth()], variants=variants, input_depth=None)
    return Example(pipeline, Scene(meshes, Camera(eye=(0, 0, 3), near=pick(draw, (1, 1, 2.5)), far=6)))


@st.composite
def _edge_on(draw: st.DrawFn) -> Example:
    """A line over triangles that are exactly edge-on, through pixel centres. Only snapping gives them any area."""
    rng, side = generator(draw), 16
    along = np.array([-2, 0, 2]) + rng.integers(-200, 200, (12, 3)) / 2**11  # float32 holds each product exactly
    pixels = (7.5, 2.5) + along[..., None] * (3, 1) + np.arange(12)[:, None, None] * (0, 1)
    positions = np.dstack([2 * pixels / side - 1, np.broadcast_to((0, 0.25, 0), along.shape)])
    line = Mesh([[-0.1, -0.8, 0.3], [0, 0.8, 0.3]], lines=[[0, 1]], line_width=9, color=color(draw))
    scene = Scene([Mesh(positions.reshape(-1, 3), color=color(draw)), line], FRONT)
    return Example(Pipeline(size=(side, side)), scene)


@st.composite
def _fused(draw: st.DrawFn) -> Example:
    example = draw(examples(passes.ShowOwnPixel))
    chain = [*example.pipeline.passes, passes.ShowOwnPixel()]
    return example._replace(pipeline=example.pipeline.replace(passes=chain, variants={FUSION.name: "fused"}))


@st.composite
def _after_discards(draw: st.DrawFn) -> Example:
    example = draw(examples(passes.ShowOutputs))
    return example._replace(pipeline=example.pipeline.replace(passes=[passes.MayDiscard(), passes.ShowOutputs()]))


@st.composite
def _far_away(draw: st.DrawFn) -> Example:
    """A small model far from the origin, under passes that follow it there and one that stays in the scene's world."""
    example, rng = draw(examples(passes.ShowFields)), generator(draw)
    place = (rng.uniform(-1, 1, 3) * pick(draw, (300, 3000))).round().tolist()
    follower, other = passes.ShowOffset(point=place), passes.ShowFields(part=pick(draw, (0, 2, 3)))
    pipeline = example.pipeline.replace(passes=[follower, other, follower], input_depth=None)
    return Example(
        pipeline, Scene([Mesh(shapes.box(), translate=place, rotate=rng.uniform(0, 90, 3).round().tolist())])
    )


@st.composite
def _mirrored(draw: st.DrawFn) -> Example:
    """The tangents of a folded sheet whose UVs are mirrored at the fold. Its halves share the vertices there."""
    example, rng = draw(examples(passes.ShowFields)), generator(draw)
    x, y = np.array([[-1, 0, 1] * 2, [-1] * 3 + [1] * 3])
    positions = np.column_stack([x, y, -0.5 * np.abs(x)]) + rng.uniform(-0.1, 0.1, (6, 3)).round(3)
    arrays = {"uvs": np.column_stack([np.abs(x), y]), "normals": np.column_stack([x, y * 0.3, np.full(6, 2)])}
    sheet = Mesh(positions, [[0, 1, 4], [0, 4, 3], [1, 2, 5], [1, 5, 4]], **arrays)
    return Example(example.pipeline.replace(passes=[passes.ShowFields(part=4)], input_depth=None), Scene([sheet]))
