"""PyVista's and trimesh's objects, given directly.

PyVista is too heavy for CI, so its tests run on stand-ins. `real_pyvista.py` runs them on the real one.
"""

from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import passwright as pw
from models.samples import areas

POINTS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [2, 0, 0], [2, 1, 0]], float)


class Table(dict):
    active_normals_name = active_texture_coordinates = active_texture_coordinates_name = None
    active_normals = property(lambda self: self.get(self.active_normals_name))


class PolyData:
    def __init__(self, points, **cells):
        self.points, self.n_points, self.point_data, self.cell_data = points, len(points), Table(), Table()
        vars(self).update({kind: np.array(cells.get(kind, []), int) for kind in ("verts", "lines", "faces", "strips")})
        self.n_cells = len(cells)  # only whether there are any is read

    def set_active_scalars(self, name, preference):
        self.active_scalars_name = name
        self.active_scalars_info = SimpleNamespace(association=SimpleNamespace(name=preference.upper()))


class MultiBlock:
    def __init__(self, blocks):
        self.n_blocks, self._blocks = len(blocks), list(blocks.items())

    def __getitem__(self, index):
        return self._blocks[index][1]

    def get_block_name(self, index):
        return self._blocks[index][0]


@pytest.fixture
def pv():
    return SimpleNamespace(PolyData=PolyData, MultiBlock=MultiBlock)


def mixed(pv):
    cells = {"verts": [2, 0, 5], "lines": [3, 0, 1, 2, 2, 2, 3], "faces": [4, 0, 1, 2, 3], "strips": [4, 2, 1, 5, 4]}
    data = pv.PolyData(POINTS, **cells)
    data.point_data["x"], data.cell_data["cell"] = POINTS[:, 0], np.arange(5) * 10
    return data


def test_pyvista_cells_of_each_kind_keep_their_scalars(pv):
    surface, lines, points = pw.Scene(mixed(pv)).meshes
    assert_allclose(areas(surface), [[0, 0, 0.5]] * 4)
    assert surface.face_attributes["cell"].tolist() == [30, 30, 40, 40]
    assert_array_equal(lines.positions[lines.lines], POINTS[[[0, 1], [1, 2], [2, 3]]])
    assert lines.attributes["cell"][lines.lines].tolist() == [[10, 10], [10, 10], [20, 20]]
    assert lines.lines[0, 1] == lines.lines[1, 0]  # a polyline keeps its joints
    assert_array_equal(points.positions[points.points], POINTS[[0, 5]])
    assert all((mesh.attributes["x"] == mesh.positions[:, 0]).all() for mesh in (surface, lines, points))


def test_pyvista_cells_of_each_kind_make_one_mesh(pv):
    mesh = pw.Mesh(mixed(pv), color="red", attributes={"y": POINTS[:, 1]})
    cell = mesh.attributes["cell"]
    assert cell[mesh.triangles].tolist() == [[30] * 3] * 2 + [[40] * 3] * 2 and mesh.color == (1, 0, 0, 1)
    assert cell[mesh.lines[:, 0]].tolist() == [10, 10, 20] and cell[mesh.points].tolist() == [0, 0]
    assert_array_equal(mesh.attributes["y"], mesh.positions[:, 1])


def test_pyvista_colours_and_arrays_that_are_no_attributes(pv):
    data = pv.PolyData(POINTS)
    data.point_data["RGB"], data.point_data["stress"] = np.full((6, 3), 255, np.uint8), np.ones((6, 9))
    data.point_data["label"], data.point_data["vtkOriginalPointIds"] = np.array(list("abcdef")), np.arange(6)
    mesh = pw.Mesh(data)
    assert len(mesh.points) == 6 and (mesh.colors == 1).all() and not mesh.attributes


def test_pyvista_blocks_are_named_by_their_path(pv):
    quad = pv.PolyData(POINTS, faces=[4, 0, 1, 2, 3])
    blocks = pv.MultiBlock({"a": quad, "gone": None, "b": pv.MultiBlock({"c": pv.PolyData(POINTS, lines=[2, 4, 5])})})
    assert [mesh.name for mesh in pw.Scene([blocks]).meshes] == ["a", "b/c"]
    assert (len(pw.Mesh(blocks).triangles), len(pw.Mesh(blocks).lines)) == (2, 1)
    with pytest.raises(pw.PasswrightError, match="colors doesn't go with an object of several parts"):
        pw.Mesh(blocks, colors=np.ones((6, 3)))


def test_a_trimesh_scene_has_its_transforms_and_shares_its_geometry():
    scene, moved = trimesh.Scene(), trimesh.transformations.translation_matrix
    scene.add_geometry(trimesh.creation.box(), node_name="a", geom_name="box", transform=moved([3, 0, 0]))
    scene.graph.update("b", "a", matrix=moved([0, 2, 0]) @ np.diag([1, 1, -2, 1]), geometry="box")
    a, b = sorted(pw.Scene(scene).meshes, key=lambda mesh: mesh.name)
    assert a.geometry is b.geometry and (a.name, b.name) == ("a", "b")
    assert_allclose(b.centre, [3, 2, 0])
    whole = pw.Mesh(scene)
    assert_allclose(whole.geometry.bounds, scene.bounds)
    assert np.sum(areas(whole) * whole.positions[whole.triangles[:, 0]]) / 3 == pytest.approx(3)  # all face outward


def test_a_trimesh_cloud_and_paths():
    cloud = pw.Mesh(trimesh.PointCloud(POINTS, colors=[[255, 0, 0, 255]] * 6), point_size=9)
    assert len(cloud.points) == 6 and (cloud.colors == (1, 0, 0, 1)).all() and cloud.point_size == 9
    assert pw.Mesh(trimesh.PointCloud(POINTS)).colors is None
    line, arc = trimesh.path.entities.Line([0, 1, 2]), trimesh.path.entities.Arc([1, 5, 3])
    colors = np.array([[255, 0, 0, 255], [0, 0, 255, 255]], np.uint8)
    straight = pw.Mesh(trimesh.path.Path3D([line], POINTS, process=False))
    assert_array_equal(straight.positions[straight.lines], POINTS[[[0, 1], [1, 2]]])
    (curved,) = pw.Scene(path := trimesh.path.Path3D([line, arc], POINTS, colors=colors, process=False)).meshes
    lengths = np.linalg.norm(np.ptp(curved.positions[curved.lines], axis=1), axis=1)
    assert lengths[curved.colors[curved.lines[:, 0], 0] == 1].sum() == 2 and len(lengths) > 10
    assert lengths.sum() > 2 + 2**0.5 and len(path.entities) == 2


def test_arrays_can_ask_for_the_smoothing_of_files(tmp_path):
    can = pw.shapes.cylinder()
    soup = can.positions[can.triangles].reshape(-1, 3)
    trimesh.Trimesh(soup, np.arange(len(soup)).reshape(-1, 3), process=False).export(tmp_path / "a.obj")
    np.savez(tmp_path / "a.npz", positions=soup, **{"attributes.y": soup[:, 1]})
    (tmp_path / "a.toml").write_text('mesh = [{arrays = "a.npz", smooth = true}, {file = "a.obj", smooth = 0}]')
    from_arrays, faceted = pw.load(tmp_path / "a.toml")[1].meshes
    (from_file,) = pw.read_model(tmp_path / "a.obj").meshes
    for mesh in from_arrays, pw.Mesh(soup, smooth=True):
        assert_allclose(mesh.normals[mesh.triangles], from_file.normals[from_file.triangles], atol=1e-5)
    assert (from_arrays.attributes["y"] == from_arrays.positions[:, 1]).all()
    assert faceted.normals is None and pw.Mesh(soup).normals is None
    assert pw.Mesh(can).normals is not None and pw.Mesh(can, smooth=False).normals is None
    assert np.abs(pw.Mesh(pw.shapes.box(), smooth=100).normals) == pytest.approx(3**-0.5)
    with pytest.raises(pw.PasswrightError, match="degrees from 0 to 180"):
        pw.Mesh(soup, smooth="yes")


@pytest.mark.parametrize("take", [lambda data: pw.Scene(data).meshes, lambda data: [pw.Mesh(data)]])
def test_pyvista_says_which_scalars_to_colour_by(pv, cpu, take):
    data = mixed(pv)
    data.set_active_scalars("cell", preference="cell")
    mapped = (pw.Pipeline([{"use": "colormap", "attribute": name}], size=(16, 8)) for name in (None, "cell", "x"))
    default, cell, x = (cpu.render(pipeline, pw.Scene(take(data))).pixels for pipeline in mapped)
    assert (default == cell).all() and (default != x).any()


@pytest.mark.parametrize(("preference", "values"), [("point", {0, 1, 2}), ("cell", {30, 40})])
def test_pyvista_arrays_of_one_name_give_way_to_the_active_one(pv, preference, values):
    data = mixed(pv)
    data.point_data["cell"] = POINTS[:, 0]
    data.set_active_scalars("cell", preference=preference)
    surface = pw.Scene(data).meshes[0]
    assert set((surface.face_attributes | surface.attributes)["cell"]) == values


def test_pyvista_scalars_that_are_no_attribute_are_not_replaced_by_another(pv, cpu):
    def render(mesh, **parameters):
        return cpu.render(pw.Pipeline([{"use": "colormap", **parameters}], size=(16, 8)), pw.Scene(mesh)).pixels

    data = pv.PolyData(POINTS)
    data.point_data["x"], data.point_data["stress"] = POINTS[:, 0], np.ones((6, 6))
    data.point_data["RGB"] = np.full((6, 3), 255, np.uint8)
    data.set_active_scalars("stress", preference="point")
    for parameters in {}, {"attribute": "stress"}:
        with pytest.raises(pw.PasswrightError, match=r"no mesh has the attribute 'stress'.*1 to 4 numbers"):
            render(data, **parameters)
    with pytest.raises(pw.PasswrightError, match=r"active_attribute.*'X'; did you mean 'x'"):
        render(pw.Mesh(data, active_attribute="X"))
    data.set_active_scalars("RGB", preference="point")  # as its readers leave a scan
    assert (render(data) == render(data, attribute="x")).all()


@pytest.mark.parametrize(("rise", "kept"), [(0.2, True), (100, False)])
def test_pyvista_normals_are_kept_but_on_sharp_edges(pv, rise, kept):
    roof = POINTS - np.outer(np.abs(POINTS[:, 0] - 1), (0, 0, rise))
    data = pv.PolyData(roof, faces=[4, 0, 1, 2, 3, 4, 1, 4, 5, 2])
    data.point_data["Normals"] = stored = np.tile([0, 0.1, 1], (6, 1))
    data.point_data.active_normals_name = "Normals"
    normals = pw.Mesh(data).normals
    assert normals == pytest.approx(stored) if kept else normals is None
    assert pw.Mesh(data, normals=stored).normals == pytest.approx(stored)
