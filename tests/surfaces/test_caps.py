"""The geometry of caps, against areas that are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passwright as pw

GLASS = (1, 1, 0, 0.5)  # a translucent cap has no overhang, so its area is exact


def caps(meshes, use="clip_plane", **parameters):
    defaults = {"normal": (0, 0, -1)} if use == "clip_plane" else {}
    return pw.make_pass(use, **{"cap": GLASS} | defaults | parameters).contribute(meshes)


def area(meshes):
    faces = np.concatenate(
        [np.empty((0, 3, 3)), *(mesh.geometry.positions[mesh.geometry.triangles] for mesh in meshes)]
    )
    return np.linalg.norm(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]), axis=1).sum() / 2


def box(**fields):
    return pw.Mesh(pw.shapes.box(), **fields)


def faces_of(mesh):
    faces = mesh.geometry.positions[mesh.geometry.triangles] @ mesh.transform[:3, :3].T + mesh.transform[:3, 3]
    return faces[:, ::-1] if mesh.flipped else faces


def soup(*faces, **fields):
    """Unwelded triangles, as in an STL file."""
    return pw.Mesh(np.concatenate(faces).reshape(-1, 3), **fields)


@pytest.mark.parametrize("fields", [{}, {"inside_out": True}, {"scale": (-1, 1, 1)}, {"rotate": (0, 0, 31)}])
def test_a_cap_lies_in_the_plane_and_faces_what_was_removed(fields):
    (cap,) = caps([box(name="part", **fields)], point=(9, 9, 0.25))
    assert area([cap]) == pytest.approx(1)
    assert cap.name == "part"
    assert (cap.geometry.positions[:, 2] == 0.25).all()
    a, b, c = faces_of(cap).swapaxes(0, 1)
    assert (np.cross(b - a, c - a)[:, 2] >= 0).all()


@pytest.mark.parametrize(
    ("normal", "point", "expected"),
    [
        ((1, 1, 1), (0, 0, 0), 0.75 * 3**0.5),  # a hexagon
        ((1, 1, 0), (0, 0, 0), 2**0.5),  # through two edges
        ((1, 1, 1), (0.5, 0.5, -0.5), 0.5 * 3**0.5),  # through three corners
        ((1, 1, 1), (0.5, 0.5, 0.5), 0),  # touching a corner
        ((1, 1, 0), (-0.5, -0.5, 0), 0),  # touching an edge
        ((0, 0, 1), (0, 0, 0.5), 0),  # a face is drawn itself, from either side
        ((0, 0, -1), (0, 0, 0.5), 0),
        ((0, 0, 1), (0, 0, 7), 0),
        ((0, 0, 1e-200), (0, 0, 0), 1),
        ((0, 0, 1e200), (0, 0, 0), 1),
    ],
)
def test_planes_through_corners_edges_and_faces(normal, point, expected):
    assert area(caps([box()], normal=normal, point=point)) == pytest.approx(expected)


@pytest.mark.parametrize("side", [1, -1])
def test_at_a_step_only_what_is_solid_on_both_sides_is_capped(side):
    base, boss = box(scale=(2, 2, 1), translate=(0, 0, -0.5)), box()
    assert area(caps([soup(faces_of(base), faces_of(boss))], normal=(0, 0, side))) == pytest.approx(1)


@pytest.mark.parametrize(("size", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e4)])
def test_any_size_and_place(size, offset):
    found = caps([box(scale=size, translate=(offset,) * 3)], normal=(1, 1, 1), point=(offset,) * 3)
    assert area(found) / size**2 == pytest.approx(0.75 * 3**0.5)


def test_a_cavity_stays_open_and_an_island_in_it_is_capped():
    shells = box(), box(scale=0.5, inside_out=True), box(scale=0.25)
    assert area(caps([soup(*map(faces_of, shells))])) == pytest.approx(1 - 0.25 + 0.0625)


def ring():
    turn, round_tube = np.meshgrid(np.arange(4) * np.pi / 2, np.arange(4) * np.pi / 2)
    radius = 2 + np.cos(round_tube)
    grid = np.dstack([radius * np.cos(turn), radius * np.sin(turn), np.sin(round_tube)])
    a, b, c, d = grid, np.roll(grid, 1, 0), np.roll(grid, 1, (0, 1)), np.roll(grid, 1, 1)
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def test_a_hole_through_a_part_stays_open():
    assert area(caps([soup(ring())])) == pytest.approx(2 * 3**2 - 2 * 1**2)


@pytest.mark.parametrize(("other", "expected"), [({"scale": 0.5}, 1), ({"translate": (0.5, 0.5, 0.1)}, 1.75), ({}, 1)])
def test_nested_and_overlapping_solids_are_covered_once(other, expected):
    assert area(caps([box(), box(**other)])) == pytest.approx(expected)
    assert area(caps([soup(faces_of(box()), faces_of(box(**other)))])) == pytest.approx(expected)


def test_a_nested_part_keeps_its_own_tint():
    found = caps([box(scale=0.5, color="blue"), box(color="red")], cap="white", cap_tint=1)
    assert {cap.color: round(area([cap]), 2) for cap in found} == {(0, 0, 1, 1): 0.25, (1, 0, 0, 1): 0.75}


def test_a_solid_split_over_meshes_gets_one_cap_even_with_a_label_stuck_on(caplog):
    faces = faces_of(box())
    label = soup([[faces[0, 0], faces[0, 1], (0, -1, -2)]], name="label")
    parts = [soup(faces[:5], name="red"), label, soup(faces[5:] / 3, scale=3, name="blue")]
    (cap,) = caps(parts)
    assert area([cap]) == pytest.approx(1)
    assert [record.message for record in caplog.records] == ["not closed, so cut with no cap: 'label'"]


def test_a_half_and_its_mirror_image_make_a_solid():
    faces = faces_of(box(translate=(0.5, 0, 0)))
    half = soup(faces[faces[..., 0].any(axis=1)])
    assert area(caps([half, half.replace(scale=(-1, 1, 1))])) == pytest.approx(2)


def test_faces_that_are_wound_either_way_still_enclose():
    faces = np.concatenate([faces_of(box()), faces_of(box(scale=0.5))])
    faces[::3] = faces[::3, ::-1]
    assert area(caps([soup(faces)], normal=(1, 1, 1))) == pytest.approx(0.75 * 0.75 * 3**0.5)


@pytest.mark.parametrize("normal", [(0, 1, 0), (1, 2, 3)])
@pytest.mark.parametrize("errors", [0, 0.5, 0.75, 1])
def test_seams_that_were_rounded_differently_are_closed(normal, errors):
    whole = pw.Mesh(pw.shapes.sphere(8))
    faces = faces_of(whole)
    # Up to one float32 step at this size.
    faces += np.random.default_rng(0).uniform(-3e-8, 3e-8, faces.shape)
    # The equator comes to lie where a vertex stops counting as in the plane.
    plane = {"normal": normal, "point": (0, -errors * whole.world_error[1], 0)}
    assert area(caps([soup(faces)], **plane)) == pytest.approx(area(caps([whole], **plane)), rel=1e-4)


def test_an_open_mesh_gets_no_cap_and_is_named_once(caplog):
    tray = soup(faces_of(box())[:-2], name="tray")  # the plane passes through its opening
    aside = pw.Mesh(pw.shapes.quad(), name="floor", translate=(0, 0, -3))
    for z in (0, 0.1, 0.2):
        assert not caps([tray.replace(translate=(z, 0, 0)), aside], point=(0, 0, z))
    assert [record.message for record in caplog.records] == ["not closed, so cut with no cap: 'tray'"]


def bowl():
    faces = faces_of(pw.Mesh(pw.shapes.sphere(8)))
    return faces[faces[..., 1].max(axis=1) < 1e-9]


def tube(length):
    faces = faces_of(pw.Mesh(pw.shapes.cylinder(12)))
    return faces[np.ptp(faces[..., 1], axis=1) > 0] * (1, length, 1)


@pytest.mark.parametrize("normal", [(0, 1, 0), (1, 0, 0), (1, 9, 2)])
@pytest.mark.parametrize("sides", ["one", "both", "a mesh each", "split"])
@pytest.mark.parametrize("faces", [faces_of(pw.Mesh(pw.shapes.quad())), bowl(), tube(0.5), tube(1), tube(40)])
def test_a_sheet_gets_no_cap_even_where_its_section_is_a_closed_curve(faces, sides, normal):
    meshes = {
        "one": [soup(faces)],
        "both": [soup(faces, faces[:, ::-1])],
        "a mesh each": [soup(faces), soup(faces, inside_out=True)],
        "split": [soup(faces[::2]), soup(faces[1::2])],
    }
    assert not caps(meshes[sides], normal=normal, point=(0.01, -0.1, 0))


def test_two_holes_in_a_plate_do_not_make_it_a_tube():
    # Each is as wide as the end of a tube with this volume and area would be.
    tiles = np.array([faces_of(box(scale=(1, 1, 0.6), translate=(x, y, 0))) for x in range(7) for y in range(7)])
    faces = np.delete(tiles.reshape(-1, 3, 3), [12 * tile + half for tile in (16, 32) for half in (0, 1)], axis=0)
    middle = faces.mean(axis=1)
    outer = (np.ptp(faces[..., 2], axis=1) == 0) | (np.abs(middle[:, :2] - 3).max(axis=1) > 3.49)
    assert area(caps([soup(faces[outer])])) == pytest.approx(49)


def test_a_sheet_and_a_solid_in_one_mesh_are_told_apart():
    assert area(caps([soup(tube(3) * 4, faces_of(box()))], normal=(0, 1, 0))) == pytest.approx(1)


@pytest.mark.parametrize("missing", [[0], [0, 1], [0, 4], [2]])  # from the front and back, and where it is cut
@pytest.mark.parametrize(
    ("use", "parameters", "expected"),
    [
        ("clip_plane", {}, 1),
        ("corner_cut", {"normals": [(0, 0, -1)]}, 1),
        ("section_box", {"low": (0, -1, -1), "high": (1, 1, 0)}, 0.5),
    ],
)
def test_a_box_with_a_gap_is_capped(missing, use, parameters, expected):
    found = caps([soup(np.delete(faces_of(box()), missing, axis=0))], use, **parameters)
    assert area([cap for cap in found if not cap.geometry.positions[:, 2].any()]) == pytest.approx(expected)


@pytest.mark.parametrize("inside_out", [False, True])
def test_a_cavity_lined_by_another_mesh_stays_open_and_parts_in_it_and_in_the_wall_have_their_own_caps(inside_out):
    parts = [
        box(name="lining", scale=2, inside_out=not inside_out),
        box(name="tank", scale=4, inside_out=inside_out),
        box(name="island", inside_out=inside_out),
        box(name="insert", scale=0.5, translate=(1.5, 0, 0), inside_out=inside_out),
    ]
    areas = {cap.name: area([cap]) for cap in caps(parts)}
    assert areas == pytest.approx({"tank": 16 - 4 - 0.25, "island": 1, "insert": 0.25})


def test_an_inside_out_part_that_only_overlaps_another_is_no_cavity():
    assert area(caps([box(scale=2), box(translate=(1, 0, 0), inside_out=True)])) == pytest.approx(4.5)


def test_a_ridge_that_touches_the_plane_is_not_capped():
    assert not caps([soup(ring())], point=(0, 0, 1))
    for inside_out in (False, True):
        post = soup(ring(), faces_of(box(scale=(1, 1, 4))), inside_out=inside_out)
        assert area(caps([post], point=(0, 0, 1))) == pytest.approx(1)


def test_parts_of_one_mesh_that_lie_far_apart_keep_their_sections():
    faces = faces_of(box())
    assert area(caps([soup(faces, np.add(faces, (1e7, 0, 0)))], point=(0, 0, 0.1))) == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize(
    ("use", "parameters", "expected"),
    [
        ("corner_cut", {}, 0.75),
        ("corner_cut", {"normals": [(-1, 0, 0), (0, 0, -1)], "point": (0.25, 0, 0)}, 0.75),
        ("section_box", {"low": (-0.25,) * 3, "high": (0.25,) * 3}, 1.5),
        ("section_box", {"low": (-0.25,) * 3, "high": (0.25, 0.25, 0.5)}, 1.75),
        ("section_box", {"low": (0, 0, 0), "high": (9, 9, 9), "keep": "outside"}, 0.75),
        ("section_box", {"low": (-0.5,) * 3, "high": (0.5,) * 3}, 0),
    ],
)
def test_each_plane_of_a_box_or_corner_is_capped_where_it_is_the_border(use, parameters, expected):
    assert area(caps([box()], use, **parameters)) == pytest.approx(expected)


@settings(max_examples=60)
@given(
    st.sampled_from([pw.shapes.box(), pw.shapes.sphere(6), pw.shapes.cylinder(8), pw.shapes.icosphere(1)]),
    st.tuples(*[st.integers(-2, 2)] * 3).filter(any),
    st.sampled_from([0, 0.01, -0.125, 0.25]),
    st.sampled_from([0, 45, 90, 17]),
)
def test_the_cap_of_a_convex_solid_is_the_hull_of_its_edges_crossings(shape, normal, height, degrees):
    mesh, normal = pw.Mesh(shape, rotate=(degrees, 0, degrees)), np.divide(normal, np.linalg.norm(normal))
    start = faces_of(mesh).reshape(-1, 3)
    end = np.roll(faces_of(mesh), 1, axis=1).reshape(-1, 3)
    near, far = start @ normal - height, end @ normal - height
    crossing = (near > 1e-9) & (far <= 1e-9)
    rim = (start + (end - start) * (near / np.where(crossing, near - far, 1))[:, None])[crossing]
    rim -= rim.mean(axis=0)
    rim = rim[np.arctan2(np.cross(rim[0], rim) @ normal, rim @ rim[0]).argsort()]
    hull = np.cross(rim, np.roll(rim, -1, axis=0)).sum(axis=0) @ normal / 2
    assert area(caps([mesh], normal=normal, point=height * normal)) == pytest.approx(hull)
