"""The driver's own depth, for the triangles that overlap no other in their plane, and the search for those that do."""

import itertools

import numpy as np
import pytest

import passwright as pw
from cases.test_depth_order import green, wall_and_decal
from passwright.backends.gl import coplanar, depth_drawer
from passwright_reference.coplanar import overlap
from passwright_reference.coplanar.tree import build_tree
from passwright_reference.raster.triangle_list import make_triangle_list
from passwright_reference.solids import find_star_shaped

QUAD, GAP = pw.shapes.quad(), 1e-3
LENSES = pytest.mark.parametrize(
    "lens", [{}, {"height": 2.5}, {"near": 1e-6, "far": 1e6}], ids=["fitted", "flat", "deep"]
)


def search(geometry):
    return overlap.find_coplanar(build_tree(make_triangle_list([geometry]), np.eye(3, 4)[None]), GAP)


def shared_area(one, other):
    """Of two triangles in a plane, by clipping one to the other."""

    def side(a, b, point):
        return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])

    polygon, other = list(one), other if side(*other) > 0 else other[::-1]
    for a, b in zip(other, np.roll(other, -1, axis=0), strict=True):
        edges, polygon = zip(polygon, polygon[1:] + polygon[:1], strict=True), []
        for p, q in edges:
            s, t = side(a, b, p), side(a, b, q)
            polygon += [p] * int(s >= 0) + ([p + (q - p) * s / (s - t)] if s * t < 0 else [])
    return abs(sum(side(polygon[0], p, q) for p, q in itertools.pairwise(polygon)))


def test_the_search_finds_exactly_the_triangles_that_overlap_in_a_plane():
    """In 30 planes that cross. Each has a layer within the gap of it, and one well outside."""
    random, triangles, expected = np.random.default_rng(0), [], []
    for _ in range(30):
        flat = random.uniform(-0.3, 0.3, (21, 1, 2)) + random.uniform(-1, 1, (21, 3, 2)) * random.choice([0.04, 0.2])
        heights = random.choice([0, 0.9 * GAP, 3 * GAP], len(flat))
        found = np.zeros(len(flat), bool)
        for i, j in itertools.combinations(range(len(flat)), 2):
            if abs(heights[i] - heights[j]) < GAP and shared_area(flat[i], flat[j]) > 0:
                found[[i, j]] = True
        turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
        triangles.append(np.dstack([flat, heights[:, None].repeat(3, 1)]) @ turn + random.uniform(-0.2, 0.2, 3))
        expected.append(found)
    order, expected = random.permutation(30 * 21), np.concatenate(expected)
    assert 100 < expected.sum() < 500
    assert (search(pw.Geometry(np.concatenate(triangles)[order].reshape(-1, 3))) == expected[order]).all()


def test_neighbours_on_a_surface_do_not_overlap():
    ball = pw.shapes.sphere(96)
    assert not search(ball).any()
    twice = ball.replace(triangles=np.concatenate([ball.triangles, ball.triangles[1000:1001, ::-1]]))
    assert np.flatnonzero(search(twice)).tolist() == [1000, len(ball.triangles)]


@pytest.mark.parametrize(("slope", "found"), [(0.9 * overlap.ANGLE, True), (1.1 * overlap.ANGLE, False)])
def test_only_planes_that_cross_at_a_shallow_angle_count(slope, found):
    flat = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0, 0.5, 0]])
    assert search(pw.Geometry(np.concatenate([flat, flat + flat[:, :1] * (0, 0, slope)]))).tolist() == [found] * 2


def test_a_search_that_would_take_quadratic_time_gives_up():
    heap = pw.Geometry(np.random.default_rng(0).uniform(-1, 1, (3 * 8000, 3)) * (1, 1, 1e-4) + (0, 0, 0.5))
    apart = heap.replace(positions=np.concatenate([heap.positions, np.eye(3) / 9]), triangles=None)
    assert search(apart).all()


@pytest.fixture
def splits(monkeypatch):
    """For each draw that took the driver's depth: how many triangles were coplanar, and how many were not."""
    counts = []

    def counting(*arguments):
        if split := coplanar.split_by_depth(*arguments):
            counts.append(tuple(sum(end // 3 for _, _, end in runs) for runs in split))
        return split

    monkeypatch.setattr(depth_drawer, "split_by_depth", counting)
    return counts


def render(gl, passes, meshes, camera, depth="driver", **variants):
    variants = {"gl.depth": depth} | {f"gl.{name}": option for name, option in variants.items()}
    return gl.render(pw.Pipeline(passes, size=(64, 48), variants=variants), pw.Scene(meshes, camera))


@pytest.mark.parametrize("order", ["as given", "near to far"])
def test_a_decal_stays_whole(gl, splits, order):
    for seed in range(18):
        wall, decal, camera = wall_and_decal(seed)
        alone = green(render(gl, ["opaque"], [decal], camera, "planes"))
        assert (green(render(gl, ["opaque"], [wall, decal], camera, order=order)) == alone).all(), seed
        assert not green(render(gl, ["opaque"], [decal, wall], camera, order=order)).any(), seed
    assert 12 <= len(splits) < 36  # the widest walls are too coarse in float32


def yard():
    """A wall, an earlier poster that is nearer than snapping can tell, a later decal, and a ball through them all."""
    turn = {"rotate": (20, 50, 10)}
    return [
        pw.Mesh(QUAD.positions * 0.8 + (-0.5, 0, 5e-5), QUAD.triangles, name="poster", color="lime", **turn),
        pw.Mesh(QUAD.positions * 2, QUAD.triangles, name="wall", color="red", **turn),
        pw.Mesh(pw.shapes.icosphere(2), name="ball", color="blue", scale=0.6),
        pw.Mesh(QUAD.positions * 0.8 + (0.5, 0, 0), QUAD.triangles, name="decal", color="white", **turn),
    ]


class ShowDepth(pw.SurfacePass):
    name, affects_coverage = "show_depth", False
    glsl = "void apply(inout Fragment f) { f.color.rg = 0.5 * f.color.rg + vec2(f.depth, gl_FragCoord.z); }"


@LENSES
@pytest.mark.parametrize("draw", ["opaque", "depth_peel"])
def test_the_picture_is_that_of_plane_depth(gl, splits, draw, lens):
    one, other = (
        render(gl, [ShowDepth(), draw], yard(), pw.Camera((0, 0, 3), **lens), way) for way in coplanar.DEPTH.options
    )
    assert splits == [(6, 320)]
    assert np.abs(one.pixels - other.pixels).max() < 1e-5


def test_only_the_last_draw_takes_it_and_earlier_ones_still_hide_it(gl, splits):
    passes = [{"use": "opaque", "meshes": ["poster", "wall"]}, {"use": "opaque", "meshes": ["ball", "decal"]}]
    one, other = (render(gl, passes, yard(), pw.Camera((0, 0, 3)), way) for way in coplanar.DEPTH.options)
    assert splits == [(0, 322)]
    assert np.array_equal(one.pixels, other.pixels)


@pytest.mark.parametrize(("width", "taken"), [(100, True), (50_000, False)])
def test_a_floor_may_pass_the_eye_unless_float32_is_too_coarse_for_it(gl, splits, width, taken):
    floor = pw.Mesh(QUAD, color="red", scale=width, rotate=(-90, 0, 0))
    rug = floor.replace(color="lime", scale=2, translate=(0, 1e-3, 0))
    camera = pw.Camera((0, 1.5, 3), near=1e-3)
    alone = green(render(gl, ["opaque"], [rug], camera, "planes"))
    assert alone.any() and (green(render(gl, ["opaque"], [rug, floor], camera)) == alone).all()
    assert splits == [(4, 0)] * taken


BOX = pw.shapes.box()
LIDLESS = BOX.replace(triangles=BOX.triangles[2:])  # open toward +z
# One corner is pushed through the opposite faces: still closed, but it shows their backs.
PIERCED = BOX.replace(positions=np.where((BOX.positions == -0.5).all(axis=1, keepdims=True), 0.9, BOX.positions))


def test_only_closed_meshes_that_face_outward_are_solids():
    solids = [BOX, pw.shapes.sphere(8), pw.shapes.icosphere(1), pw.shapes.cylinder(8), BOX]
    others = [LIDLESS, PIERCED, QUAD, BOX.replace(triangles=BOX.triangles[:, ::-1]), pw.shapes.teapot(2)]
    found = find_star_shaped(make_triangle_list(solids + others), np.zeros((10, 3)))
    assert found.tolist() == [True] * 5 + [False] * 5


class Window(pw.DrawPass):
    name, writes_depth, blend = "window", True, "replace"
    glsl = "vec4 apply(Fragment f) { if (f.world.z > 0.4) discard; return f.color; }"


@pytest.mark.parametrize(
    ("passes", "mesh", "near"),
    [
        (["opaque"], pw.Mesh(BOX, scale=(-1, 1, 1)), 1),
        (["opaque"], pw.Mesh(BOX, inside_out=True), 1),
        (["opaque"], pw.Mesh(BOX), 2.8),
        (["opaque"], pw.Mesh(LIDLESS), 1),
        (["opaque"], pw.Mesh(PIERCED), 1),
        ([{"use": "clip_plane", "normal": (0, 0, -1)}, "opaque"], pw.Mesh(BOX), 1),
        ([Window()], pw.Mesh(BOX), 1),
    ],
    ids=["mirrored", "inside out", "cut by the near plane", "open", "pierced", "cut", "discarded"],
)
def test_no_face_that_shows_is_culled(gl, splits, passes, mesh, near):
    scene = [ShowDepth(), *passes], [mesh], pw.Camera((0.7, 0.9, 3), near=near)
    one, other = (render(gl, *scene, program="specialised", back_faces=way) for way in coplanar.BACKS.options)
    assert len(splits) == 2 and np.array_equal(one.pixels, other.pixels)


def test_a_turntable_is_searched_once(gl, monkeypatch):
    searches, find = [], overlap.find_coplanar
    monkeypatch.setattr(overlap, "find_coplanar", lambda *arguments: searches.append(1) or find(*arguments))
    meshes, camera = yard(), pw.Camera((0, 0, 3), height=2.5)
    for angle in 0, 70, 200:
        turn = pw.Mesh(QUAD, rotate=(0, angle, 0)).transform
        turned = [mesh.replace(rotate=(0, 0, 0), matrix=turn @ mesh.transform) for mesh in meshes]
        render(gl, ["opaque"], turned, camera)
    assert len(searches) == 1
    render(gl, ["opaque"], [*meshes[:3], meshes[3].replace(translate=(0, 0, 0.01))], camera)
    assert len(searches) == 2
