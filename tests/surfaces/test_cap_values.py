"""What caps show: a volume's own values, and otherwise those of the nearest outline."""

import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import passwright as pw
from models.test_other_libraries import PolyData, Table
from passwright.app.cache.fingerprint import hash_values
from surfaces.test_caps import GLASS, area, box, caps

TICKS = np.linspace(-0.5, 0.5, 5)
POINTS = np.array(list(itertools.product(TICKS, repeat=3)))[:, ::-1]
FIRSTS = np.arange(125).reshape(5, 5, 5)[:4, :4, :4].ravel()
HEXAHEDRA = FIRSTS[:, None] + (0, 1, 6, 5, 25, 26, 31, 30)
#: By VTK's type, the cells that fill a hexahedron.
SPLITS = {
    10: [(0, a, b, 6) for a, b in itertools.pairwise((1, 2, 3, 7, 4, 5, 1))],
    11: [(0, 1, 3, 2, 4, 5, 7, 6)],
    12: [tuple(range(8))],
    13: [(0, 1, 2, 4, 5, 6), (0, 2, 3, 4, 6, 7)],
    14: [(0, 1, 2, 3, 6), (0, 4, 5, 1, 6), (0, 3, 7, 4, 6)],
}
CUTS = {
    "clip_plane": ({"normal": (1, 1, 1)}, 0.75 * 3**0.5),  # through points of the grid
    "corner_cut": ({"point": (0.1, 0, -0.2)}, 0.4 * 0.5 + 0.4 * 0.7 + 0.5 * 0.7),
    "section_box": ({"low": (-0.3, -0.25, -0.1), "high": (0.2, 0.25, 0.3)}, 2 * (0.25 + 0.2 + 0.2)),
}


def core(points):
    """It is 0 on the surface, and linear in no direction."""
    return np.prod(1 - 2 * np.abs(points), axis=-1)


class Grid:
    """Stands in for PyVista's grids: the unit cube, as 4×4×4 cells that are numbered by `cell`."""

    n_points, n_cells = 125, 64

    def __init__(self, kind):
        self.point_data, self.cell_data = Table(p=POINTS, core=core(POINTS)), Table(cell=np.arange(64))
        if kind == "lattice":
            self.spacing, self.dimensions, self.GetPoint = (0.25,) * 3, (5, 5, 5), POINTS.__getitem__
            return
        cells = HEXAHEDRA[:, SPLITS[kind]]
        self.points, self.cell_connectivity = POINTS, np.r_[0, 1, cells.ravel()]  # after a line, which has no volume
        self.celltypes = np.r_[3, np.full(64 * cells.shape[1], kind)]
        self.cell_offsets = np.r_[0, np.arange(2, cells.size + 3, cells.shape[2])]
        self.cell_data["cell"] = np.r_[-1, np.arange(64).repeat(cells.shape[1])]
        if kind == 11:  # a grid of one type alone is read another way
            self.cell_connectivity, self.cell_offsets = cells.ravel(), np.arange(65) * 8
            self.celltypes = np.full(64, kind)
            self.cell_data["cell"] = np.arange(64)

    def extract_surface(self):
        cube = pw.shapes.box()
        surface = PolyData(cube.positions, faces=np.insert(cube.triangles, 0, 3, axis=1).ravel())
        surface.point_data.update(p=cube.positions, core=np.zeros(24))
        surface.cell_data["cell"] = np.zeros(12)
        return surface


def volume(kind="lattice", **fields):
    return pw.Mesh(Grid(kind), **fields)


def unshared_length(cap):
    """Of the edges that one triangle has, as a device sees them: a crack or a T-junction adds to it."""
    points, labels = np.unique(cap.geometry.local, axis=0, return_inverse=True)
    ends = labels.ravel()[cap.triangles[:, [[0, 1], [1, 2], [2, 0]]]].reshape(-1, 2)
    edges, uses = np.unique(np.sort(ends), axis=0, return_counts=True)
    return np.linalg.norm(np.ptp(points[edges[uses == 1]], axis=1), axis=1).sum()


@pytest.mark.parametrize("use", CUTS)
@pytest.mark.parametrize("kind", ["lattice", *SPLITS])
def test_a_cap_has_the_values_of_the_cells_that_it_cuts(kind, use):
    made = caps([volume(kind)], use, **CUTS[use][0])
    assert area(made) == pytest.approx(CUTS[use][1])
    for cap in made:
        assert_allclose(cap.attributes["p"], cap.positions, atol=1e-12)
        centres = POINTS[HEXAHEDRA[cap.face_attributes["cell"].astype(int)]].mean(axis=1)
        assert np.abs(cap.positions[cap.triangles] - centres[:, None]).max() <= 0.125 + 1e-12
        assert_allclose(cap.attributes["core"], core(cap.positions), atol=0.15)
    assert max(cap.attributes["core"].max() for cap in made) > 0.5


def test_cells_follow_their_mesh_and_a_face_in_the_plane_has_no_cap():
    mesh = volume(smooth=True, scale=(-2, 1, 1), rotate=(0, 0, 90), translate=(5e5, 0, 0))
    (cap,) = caps([mesh], point=(0, 0, 0.1))
    assert area([cap]) == pytest.approx(2)
    assert_allclose(cap.attributes["p"] @ mesh.transform[:3, :3].T + (5e5, 0, 0), cap.positions, atol=1e-9)
    assert not caps([mesh], point=(0, 0, 0.5)) and not caps([mesh], point=(0, 0, -0.5))


def test_an_opaque_cap_overhangs_only_at_its_border():
    (cap,) = caps([volume()], cap="red")
    assert area([cap]) == pytest.approx((1 + 2**-13) ** 2, abs=1e-9)
    assert_allclose(cap.attributes["p"], cap.positions.clip(-0.5, 0.5), atol=1e-12)


@pytest.mark.parametrize("fold", [(0, 1, 2, 0, 2, 3), (1, 2, 3, 1, 3, 0)])
def test_a_warped_face_folds_as_the_wall_does(fold):
    points = POINTS[HEXAHEDRA[0]] + np.outer(np.arange(8) == 6, (0, 0, 0.2))
    quads = np.array([[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]])
    hollow = pw.Geometry(points, quads[:, fold].reshape(-1, 3))
    block = pw.CellBlock(positions=points, corners=[range(8)], cell_attributes={"n": [1]})
    cut = {"normal": (1, 0, 0), "point": (-0.4, 0, 0)}
    (cap,) = caps([pw.Mesh(hollow.replace(cell_blocks=[block]))], **cut)
    assert area([cap]) == pytest.approx(area(caps([pw.Mesh(hollow)], **cut))) and cap.face_attributes


def test_a_part_inside_a_volume_shows_and_one_beside_it_keeps_its_cap():
    outer, inner = caps([volume(), box(scale=0.3, rotate=(0, 0, 20))], point=(0, 0, 0.1))
    assert (area([outer]), area([inner])) == pytest.approx((0.91, 0.09))
    assert unshared_length(outer) == pytest.approx(4 + 1.2, rel=1e-5)
    assert_allclose(outer.attributes["p"], outer.positions, atol=1e-7)
    grid, cube = volume().geometry, pw.shapes.box()
    both = pw.Geometry(
        np.r_[grid.positions, cube.positions + 3 * np.eye(3)[0]],
        np.r_[grid.triangles, cube.triangles + len(grid.positions)],
        cell_blocks=grid.cell_blocks,
    )
    assert [area([cap]) for cap in caps([pw.Mesh(both)])] == pytest.approx([1, 1])


def test_cells_keep_only_what_still_fits_their_surface():
    mesh = volume()
    (cap,) = caps([mesh.replace(attributes={"core": mesh.positions[:, 0], "p": None})])
    assert cap.attributes.keys() == {"core"} and len(set(cap.face_attributes["cell"])) == 16
    assert_allclose(cap.attributes["core"], cap.positions[:, 0], atol=1e-6)
    assert not mesh.replace(positions=2 * mesh.positions).geometry.cell_blocks


def test_the_picture_has_the_core_and_the_whole_range_as_the_plane_moves(any_renderer):
    track = pw.Track(times=[0, 1], values=[(0, 0, 0), (0, 0, 0.25)])
    cut = {"use": "clip_plane", "normal": (0, 0, -1), "cap": "red", "animate": {"point": track}}
    colors = {"use": "colormap", "attribute": "core", "map": "gray", "nan_color": "blue"}
    scene = pw.Scene([volume()], pw.Camera(direction=(0, 0, -1), orthographic=True))

    def middle(*passes, time=0):
        return any_renderer.render(pw.Pipeline(passes, size=(9, 9), samples=1), scene, time=time).rgba8()[4, 4, :3]

    assert_allclose([middle(cut, colors), middle(cut, colors, time=1)], [[255] * 3, [128] * 3], atol=1)
    assert_array_equal(middle({"use": "displace"}, cut, colors), (0, 0, 255))


@pytest.mark.parametrize("kind", ["lattice", 10])
def test_cells_are_saved_pickled_and_fingerprinted(tmp_path, kind):
    mesh, other = volume(kind), Grid(kind)
    other.point_data["core"] = 2 * core(POINTS)  # which leaves the surface as it is
    pw.save(tmp_path / "a.toml", pw.Pipeline(["light"]), pw.Scene([mesh]))
    for copy in pickle.loads(pickle.dumps(mesh)), pw.load(tmp_path / "a.toml")[1].meshes[0]:
        assert copy.geometry.cell_blocks == mesh.geometry.cell_blocks != ()
        assert hash_values(copy.geometry) == hash_values(mesh.geometry) != hash_values(pw.Mesh(other).geometry)


@pytest.mark.parametrize(
    ("arrays", "problem"),
    [
        ({"positions": POINTS}, "it has no corners"),
        ({"positions": POINTS, "corners": [[0, 1, 2, 125]]}, "out of range"),
        ({"positions": POINTS, "corners": HEXAHEDRA, "cell_attributes": {"n": [1]}}, "but the cells are 64"),
        ({"x": POINTS[:2], "y": POINTS[:2], "z": POINTS[:1]}, "at least two rows"),
    ],
)
def test_bad_cells_are_named(arrays, problem):
    with pytest.raises(pw.PasswrightError, match=problem):
        pw.CellBlock(**arrays)


@pytest.mark.parametrize("use", CUTS)
def test_a_surfaces_cap_has_the_face_values_of_the_nearest_outline(use):
    cube = pw.shapes.box()
    normals = cube.normals[cube.triangles[:, 0]]
    mesh = box(attributes={"p": cube.positions}, face_attributes={"normal": normals})
    made = caps([mesh], use, **CUTS[use][0])
    assert area(made) == pytest.approx(CUTS[use][1])
    for cap in made:
        assert_allclose(cap.attributes["p"], cap.positions, atol=2e-3)
        crossed = np.ptp(cap.positions, axis=0) > 1e-9  # the axes whose faces the plane meets
        corners = cap.positions[cap.triangles]
        own = np.einsum("tci,ti->tc", corners, cap.face_attributes["normal"])
        assert (own > np.abs(corners[..., crossed]).max(axis=2) - 0.02).all()


def test_the_pieces_of_such_a_cap_leave_no_crack():
    ball = pw.shapes.icosphere()
    mesh = pw.Mesh(ball, face_attributes={"n": np.arange(len(ball.triangles))})
    (cap,), (plain,) = (caps([each], normal=(1, 2, 3), cap=GLASS) for each in (mesh, pw.Mesh(ball)))
    assert area([cap]) == pytest.approx(area([plain]))
    assert unshared_length(cap) == pytest.approx(unshared_length(plain), rel=1e-5)
