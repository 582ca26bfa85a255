"""Pictures, matrices and calibrations as people give them."""

import numpy as np
import pytest
from pydantic import Field

import passwright as pw
from flat_scenes import FLAT, render, sheet


class Table(pw.ImagePass):
    name = "table"
    values: pw.DataSource = "lut"
    glsl = reference_glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(values, uv); }"


STORED = np.full((2, 2, 4), (128, 64, 32, 100), np.uint8)


@pytest.mark.parametrize("given", [STORED, pw.Picture(STORED), STORED.astype(np.uint16) * 257])
def test_an_input_that_a_data_parameter_names_is_data(device, given):
    pipeline, inputs = pw.Pipeline([Table()], size=(2, 2)), {"lut": given}
    frame = device.render(pipeline, inputs=inputs)
    assert frame.pixels == pytest.approx(STORED / 255, abs=1e-6)
    assert pw.check(pipeline, None, frame, inputs=inputs).ok


def test_two_channels_of_data_are_red_and_green(cpu):
    frame = render(cpu, [Table()], inputs={"lut": STORED[..., :2]})
    assert frame.pixels[0, 0] == pytest.approx([128 / 255, 64 / 255, 0, 1])


def test_a_data_parameter_can_name_an_output(cpu):
    passes = [pw.make_pass("opaque", output="all"), Table(values="distance:all")]
    assert render(cpu, passes, [sheet("red")]).pixels[0, 0, 0] == pytest.approx(3)


class Mixer(pw.ImagePass):
    name = "mixer"
    matrix: pw.Mat4 = np.eye(4)
    turn: pw.Mat3 = Field(default_factory=lambda: np.eye(3))
    offset: pw.Vec4 = np.zeros(4)
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return matrix * texture(image, uv) * turn[0].x + offset; }"


def test_defaults_may_be_numpy_arrays(tmp_path):
    assert pw.verify(Mixer, examples=3, device="cpu:glsl", isolate=False).ok
    pipeline = pw.Pipeline([Mixer(matrix=2 * np.eye(4), turn=np.eye(3), offset=np.ones(4))])
    pw.save(tmp_path / "a.toml", pipeline, pw.Scene())
    assert pw.load(tmp_path / "a.toml", plugins=[Mixer])[0] == pipeline


@pytest.mark.parametrize("wrong", [np.eye(3), list(range(16)), np.eye(4)[:3], 1.0])
def test_a_matrix_of_another_shape_is_told_its_shape(wrong):
    with pytest.raises(pw.PasswrightError, match="matrix: give 4 rows of 4 numbers"):
        Mixer(matrix=wrong)


@pytest.mark.parametrize(("intrinsics", "z", "note"), [
    ((8, 8, 4, 4), 4, None),
    ((8, 8, 4, 4), -4, "every mesh is behind the camera; extrinsics go from world to camera"),
    ((1400, 1400, 960, 540), 4, "intrinsics are in pixels of a 8×8 picture"),
])  # fmt: skip
def test_an_opencv_camera_that_sees_nothing_says_so(cpu, intrinsics, z, note):
    camera = pw.Camera(intrinsics=intrinsics, extrinsics=np.column_stack([np.eye(3), (0, 0, z)]))
    notes = render(cpu, [], [sheet("red", scale=1)], camera=camera, samples=4).notes
    assert [note in each for each in notes] == [True] * bool(note)


@pytest.mark.parametrize(("camera", "note"), [
    ({"eye": (500, 10, 0)}, "behind the camera; with an eye and no target it looks at the origin"),
    ({"eye": (0, 0, 9)}, "sees no mesh; with an eye and no target it looks at the origin"),
    ({"eye": (512, 0, 9), "target": (512, 9, 0)}, "sees no mesh; the meshes' centre is [512, 0, 0]"),
    ({"view": np.eye(4)}, "view goes from world to camera"),
    ({"eye": (512, 0, 9), "target": (512, 0, 0), "far": 5}, "between its near and far planes"),
    ({"eye": (512, 0, 9), "target": (512, 0, 0), "near": 20}, "between its near and far planes"),
    ({"eye": (512, 0, 1), "target": (512.6, 0, 0)}, None),  # which sees the mesh, but not its centre
    ({}, None),
])  # fmt: skip
def test_so_does_any_other_camera(cpu, camera, note):
    meshes = [pw.Mesh(pw.shapes.quad(), name="drawn", translate=(512, 0, 0)), pw.Mesh(pw.shapes.box())]
    frame = render(cpu, [pw.make_pass("opaque", meshes=["drawn"])], meshes, camera=pw.Camera(**camera))
    assert [note in each for each in frame.notes] == [True] * bool(note)
    assert frame.pixels[..., 0].any() == (note is None)


class Brighten(pw.SurfacePass):
    name = "brighten"
    before: pw.ImageSource = "previous:all"
    glsl = "void apply(inout Fragment f) { f.color.r = 0.125 + textureLod(before, vec2(0.5), 0.0).r; }"


def test_pixel_history_reads_the_frame_before(cpu):
    pipeline = pw.Pipeline([Brighten(), pw.make_pass("opaque", output="all")], size=(8, 8), fps=1)
    scene = pw.Scene([sheet("black")], FLAT)
    for frame in None, cpu.render(pipeline, scene, time=3):
        (entry,) = pw.pixel_history(pipeline, scene, 1, 2, time=3, frame=frame).entries
        assert entry.color[0] == pytest.approx(0.5, abs=1e-4)
