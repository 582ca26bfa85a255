"""The tests of PyVista's objects, on PyVista itself. Install the `benchmark` extra, and give pytest this file."""

import numpy as np
import pytest
import pyvista
import pyvista.examples
from numpy.testing import assert_allclose

import passwright as pw
from models import test_other_libraries
from models.samples import areas

globals().update({name: test for name, test in vars(test_other_libraries).items() if name.startswith("test_pyvista")})
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning", "error::DeprecationWarning")


@pytest.fixture
def pv():
    return pyvista


@pytest.mark.parametrize("cast", ["copy", "cast_to_rectilinear_grid", "cast_to_structured_grid", "triangulate"])
def test_a_grid_shows_its_surface(cast):
    grid = getattr(pyvista.ImageData(dimensions=(3, 4, 5)), cast)()
    grid.point_data["x"], grid.cell_data["z"] = grid.points[:, 0], grid.cell_centers().points[:, 2]
    mesh = pw.Mesh(grid)
    assert np.linalg.norm(areas(mesh), axis=1).sum() == pytest.approx(52)
    assert (mesh.attributes.keys(), mesh.face_attributes.keys()) == ({"x"}, {"z"})
    assert_allclose(mesh.attributes["x"], mesh.positions[:, 0])
    assert np.abs(mesh.face_attributes["z"] - mesh.positions[mesh.triangles, 2].mean(axis=1)).max() < 1


def test_normals_and_uvs_are_taken_as_such():
    plane = pyvista.Plane(direction=(1, 0, 0))
    mesh = pw.Mesh(plane)
    assert_allclose(mesh.normals, plane.point_data.active_normals)
    assert_allclose(mesh.uvs, plane.active_texture_coordinates)
    assert not mesh.attributes


def test_a_point_set_and_empty_data():
    assert len(pw.Mesh(pyvista.PointSet(np.eye(3))).points) == 3
    assert not pw.Scene([pyvista.PolyData(), pyvista.MultiBlock()]).meshes


def _grids():
    image = pyvista.ImageData(dimensions=(6, 5, 7), spacing=(0.2, 0.25, 1 / 6))
    structured = image.cast_to_structured_grid()
    yield from (image, image.cast_to_rectilinear_grid(), structured, image.triangulate(), image.clip((1, 2, 3)))
    yield from (image.rotate_z(20, point=image.center), structured.cast_to_explicit_structured_grid())
    yield structured.hide_cells(range(40, 60))
    yield pyvista.examples.cells.QuadraticHexahedron() + pyvista.examples.cells.Hexahedron().translate((0, 1, 0))
    yield pyvista.examples.cells.Polyhedron()


@pytest.mark.parametrize("grid", list(_grids()), ids=lambda grid: type(grid).__name__)
def test_a_cap_is_the_grids_slice(grid):
    grid = grid.copy()
    grid.point_data["p"], grid.cell_data["cell"] = grid.points, np.arange(grid.n_cells)
    plane = {"normal": (1, 0.3, 0.2), "point": (0.41, 0.37, 0.33)}
    made = pw.make_pass("clip_plane", cap=(1, 1, 1, 0.5), **plane).contribute([pw.Mesh(grid)])
    theirs = grid.cast_to_unstructured_grid().slice(plane["normal"], origin=plane["point"]).compute_cell_sizes()
    ours = sum(
        np.bincount(cap.face_attributes["cell"].astype(int), np.linalg.norm(areas(cap), axis=1), grid.n_cells)
        for cap in made
    )
    assert_allclose(ours, np.bincount(theirs["cell"], theirs["Area"], grid.n_cells), atol=1e-6)
    for cap in made:
        assert_allclose(cap.attributes["p"], cap.positions, atol=1e-6)
