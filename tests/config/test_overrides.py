import numpy as np
import pytest

import passwright as pw
from workbench import QUAD, TRIANGLE_OBJ

TWO_BLURS = QUAD + '[[pass]]\nuse = "blur"\nradius = 4\noutput = "soft"\n[[pass]]\nuse = "blur"\n'


@pytest.mark.parametrize(
    ("setting", "edges"),
    [
        ("blur.edge=wrap", ["wrap", "wrap"]),
        ('blur.edge = "wrap"', ["wrap", "wrap"]),
        ("soft.edge=wrap", ["wrap", "clamp"]),
        ("pass.1.edge=wrap", ["clamp", "wrap"]),
    ],
)
def test_a_pass_is_found_by_its_use_its_output_or_its_index(bench, setting, edges):
    assert [each.edge for each in bench.load(TWO_BLURS, overrides=[setting])[0].passes] == edges


def test_mesh_camera_and_top_level_keys_can_be_set_and_removed(bench):
    settings = ["wall.color=#00FF00", "mesh.0.scale=[1,2,3]", "camera.fov=30", "samples=4", "soft.radius="]
    pipeline, scene = bench.load(TWO_BLURS, overrides=settings, size=(3, 2))
    assert (scene.meshes[0].color, scene.meshes[0].scale) == ((0, 1, 0, 1), (1, 2, 3))
    assert (scene.camera.fov, scene.camera.height) == (30, None)
    assert (pipeline.samples, pipeline.size, pipeline.passes[0].radius) == (4, (3, 2), None)


def test_a_name_may_have_dots(bench):
    text = "".join(f'[[mesh]]\nshape = "box"\nname = "{name}"\n' for name in ("Cube", "Cube.001", "v1.2.3"))
    _, scene = bench.load(text, overrides=["Cube.scale=2", "Cube.001.scale=3", "mesh.v1.2.3.material.wear=0.5"])
    assert [(mesh.scale, dict(mesh.material)) for mesh in scene.meshes] == [(2, {}), (3, {}), (1, {"wear": 0.5})]


def test_a_setting_replaces_the_track_that_would_undo_it(bench):
    text = '[[pass]]\nuse = "blur"\nanimate.sigma = {times = [0, 1], values = [1, 2]}'
    assert bench.load(text, overrides={"blur.sigma": 8})[0].at(1).passes[0].sigma == 8


def test_a_path_that_is_set_is_relative_to_the_current_folder(bench):
    bench.picture("leaf.png")
    _, scene = pw.load(bench.write("sub/a.toml", QUAD), overrides=["wall.texture=leaf.png"])
    assert scene.meshes[0].texture.size == (6, 4)


def test_input_replaces_the_picture_or_the_first_model_unread(bench):
    assert bench.load('input = "gone.png"', input=bench.picture("a.png"))[0].frame_size == (6, 4)
    assert bench.load("", input=np.zeros((2, 3, 4)))[0].frame_size == (3, 2)
    _, scene = bench.load('[[mesh]]\nfile = "gone.glb"\nscale = 3', input=bench.write("a.obj", TRIANGLE_OBJ))
    assert [mesh.scale for mesh in scene.meshes] == [3]


def test_settings_add_passes_in_working_order_to_a_default_pipeline(bench):
    settings = ["blur.sigma=1", "clip_plane.normal=[1,0,0]", "depth_peel.layers=2"]
    pipeline, _ = pw.load(bench.write("a.obj", TRIANGLE_OBJ), overrides=settings)
    assert [each.name for each in pipeline.passes] == ["light", "edges", "clip_plane", "depth_peel", "blur"]


def test_the_implied_draw_can_be_set(bench):
    assert bench.load(TWO_BLURS, overrides=["depth_peel.layers=2"])[0].passes[0].layers == 2


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("blur.sigm=8", "setting 'blur.sigm': pass 'blur': unknown key 'sigm'; did you mean 'sigma'?"),
        ("blr.sigma=8", "no pass or mesh named 'blr'; did you mean 'blur'?"),
        ("tonemap.exposure=1", "no pass or mesh named 'tonemap'"),
        ("pass.7.sigma=1", "pass.INDEX.KEY"),
        ("sample=4", "did you mean 'samples'?"),
        ("blur.sigma", "KEY=VALUE"),
        ("blur.edge=__import__('os')", "should be 'clamp'"),
    ],
)
def test_a_bad_setting_is_named(bench, setting, said):
    assert said in bench.refusal(TWO_BLURS, overrides=[setting])
