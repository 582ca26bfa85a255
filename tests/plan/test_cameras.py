"""Draws with cameras of their own, matrices, and passes that bring other passes."""

import numpy as np
import pytest
from pydantic import Field

import passwright as pw
from flat_scenes import FLAT, render, sheet
from passwright import make_pass as use

BACK = FLAT.replace(eye=(0, 0, -3))
SCENE = pw.Scene([sheet("red", z=1), sheet("blue", z=-0.5)], FLAT, cameras={"back": BACK, "plain": pw.Camera()})
RED, BLUE, GREEN = [1, 0, 0, 1], [0, 0, 1, 1], [0, 1, 0, 1]
ROWS = np.arange(16.0).reshape(4, 4)


def centre(device, *passes, scene=SCENE, **options):
    pixels = device.render(pw.Pipeline(passes, size=(4, 4)), scene, **options).pixels
    return pytest.approx(pixels[len(pixels) // 2, len(pixels) // 2].tolist(), rel=1e-6, abs=1e-6)


class Copy(pw.ImagePass):
    name = "copy"
    of: pw.ImageSource
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(of, uv); }"


class Green(pw.SurfacePass):
    name = "green"
    glsl = "void apply(inout Fragment f) { f.color = vec4(0.0, 1.0, 0.0, 1.0); }"


def test_a_draw_with_a_camera_is_a_branch_and_the_main_frame_goes_on(device):
    back = use("opaque", camera="back", size=(6, 2), output="back")
    assert centre(device, back) == BLUE
    assert device.render(pw.Pipeline([back], samples=4), SCENE).size == (6, 2)
    assert centre(device, back, "opaque") == RED
    assert centre(device, "opaque", back, use("blur", sigma=0)) == RED
    assert centre(device, back, "opaque", Copy(of="back")) == BLUE
    assert centre(device, back, "opaque", Copy(of="distance:back")) == [2.5, 2.5, 2.5, 1]
    assert centre(device, back, Green()) == GREEN  # the default draw follows


def test_draws_with_one_camera_share_their_depth_buffer(device):
    scene = SCENE.replace(meshes=[mesh.replace(name=name) for mesh, name in zip(SCENE.meshes, "ab", strict=True)])
    draws = [use("opaque", camera="back", meshes=[name]) for name in "ba"]
    assert centre(device, *draws, scene=scene) == BLUE


def test_a_surface_pass_can_be_limited_to_some_draws(device):
    draws = use("opaque", camera="back", output="back"), use("opaque", output="main")
    assert centre(device, Green(draws="back"), *draws) == RED
    assert centre(device, Green(draws="back"), *draws, Copy(of="back")) == GREEN
    assert centre(device, Green(draws=["main"]), *draws, Copy(of="back")) == BLUE


@pytest.mark.parametrize(("passes", "key", "message"), [
    ([use("opaque", camera="bakc")], (0, "camera"), "did you mean 'back'"),
    ([Green(draws=["mian"]), use("opaque", output="main")], (0, "draws"), "did you mean 'main'"),
    ([use("opaque", output="a"), Green(draws=["a"]), use("opaque")], (1, "draws"), "drawn before this pass"),
    ([use("opaque", size=(0, 4))], (0, "size"), "no pixels"),
    ([use("opaque", output="a"), use("opaque", input="a", size=(3, 3))], (1, "size"), "is 4×4"),
])  # fmt: skip
def test_mistakes_name_the_pass_and_the_key(cpu, passes, key, message):
    with pytest.raises(pw.PasswrightError, match=message) as error:
        centre(cpu, *passes)
    assert error.value.key == ("pass", *key)


def test_a_parameter_called_size_stays_a_parameter(cpu):
    class Stipple(pw.DrawPass):
        name = "stipple"
        size: float = 0.25
        glsl = "vec4 apply(Fragment f) { return vec4(vec3(size), 1.0); }"

    assert centre(cpu, Stipple()) == [0.25, 0.25, 0.25, 1]


class Unproject(pw.ImagePass):
    """The world position of each pixel, and its depth as another camera has it."""

    name = "unproject"
    other: pw.ImageSource
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        vec2 across = (uv * 2.0 - 1.0) / vec2(pw_projection_matrix[0][0], pw_projection_matrix[1][1]);
        vec4 world = inverse(pw_view_matrix) * vec4(across, -pw_distance(uv), 1.0);
        return vec4(world.xyz, (other_projection_matrix * other_view_matrix * world).z);
    }"""

    def reference(self, image, uv):
        across = (uv * 2 - 1) / image.view.projection.diagonal()[:2]
        seen = np.dstack([across, -image.distance(uv), np.ones(uv.shape[:-1])])
        world = seen @ np.linalg.inv(image.view.view).T
        return np.dstack([world[..., :3], world @ image.read(self.other).view.matrix[2]])


@pytest.mark.parametrize("x", [0, 4096])
def test_an_image_pass_has_the_matrices_of_the_scenes_own_world(device, x):
    cameras = [camera.replace(eye=(x, 0, camera.eye[2]), target=(x, 0, 0)) for camera in (FLAT, BACK)]
    scene = pw.Scene([sheet("red", translate=(x, 0, 1))], cameras[0], cameras={"back": cameras[1]})
    cut = use("clip_plane", point=(x, -5, 0), normal=(0, 1, 0))  # which has the world recentred
    passes = cut, use("opaque", camera="back", output="back"), "opaque", Unproject(other="back")
    assert centre(device, *passes, scene=scene) == [x + 0.25, -0.25, 1, 0.5]


def test_a_surface_pass_has_the_matrices_of_the_world_of_its_fragments(device):
    class Eye(pw.SurfacePass):
        name = "eye"
        glsl = "void apply(inout Fragment f) { f.color.rgb = inverse(pw_view_matrix)[3].xyz; }"

        def reference(self, f):
            f.color[:, :3] = np.linalg.inv(f.camera.view)[:3, 3]

    for x in 4096, 4097:
        scene = pw.Scene([sheet("red", translate=(4096, 0, 0))], FLAT.replace(eye=(x, 0, 3), target=(x, 0, 0)))
        assert centre(device, use("clip_plane", point=(0, -5, 0), normal=(0, 1, 0)), Eye(), scene=scene) == [x, 0, 3, 1]


class Matrices(pw.ImagePass):
    name = "matrices"
    m: pw.Mat4 = ROWS.tolist()
    plain: list[list[float]] = Field([[1, 0], [0, 1]])
    maybe: pw.Mat3 | None = None
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        return m * vec4(0.0, 1.0, 0.0, 0.0) + vec4(plain * vec2(0.0, 1.0), maybe[2][0], 0.0);
    }"""


def test_matrix_parameters_are_given_as_rows(device):
    assert centre(device, Matrices(m=ROWS, plain=[[0, 10], [0, 20]], maybe=ROWS[:3, :3])) == [11, 25, 11, 13]
    track = pw.Track(times=(0, 1), values=(ROWS.tolist(), (3 * ROWS).tolist()))
    assert centre(device, Matrices(animate={"m": track}), time=0.5) == [2, 11, 18, 26]
    with pytest.raises(pw.PasswrightError, match="plain: give 2 rows of 2"):
        Matrices(plain=[[1, 2, 3]])


@pytest.mark.parametrize("declaration", ["", "uniform float table;"])
def test_a_field_that_glsl_cannot_see_but_names_is_an_error(device, declaration):
    class Blind(pw.ImagePass):
        name = "blind"
        table: dict[str, float] = Field(default_factory=dict)
        glsl = declaration + "vec4 apply(sampler2D image, vec2 uv) { return vec4(table); }"

    with pytest.raises(pw.PasswrightError, match="names the field 'table', but can't see"):
        render(device, [Blind()])


@pytest.mark.parametrize(
    ("base", "apply"),
    [
        (pw.ImagePass, "vec4 apply(sampler2D image, vec2 uv) { return vec4(level); }"),
        (pw.DrawPass, "vec4 apply(Fragment f) { return vec4(level); }"),
        (pw.SurfacePass, "void apply(inout Fragment f) { f.color.r = level; }"),
        (pw.VertexPass, "void apply(inout Vertex v) { v.color.r = level; }"),
    ],
)
def test_a_uniform_that_is_read_and_never_set_is_an_error(device, base, apply):
    def declaring(uniforms):
        return type("Stray", (base,), {"name": "stray", "glsl": uniforms + apply, "__module__": __name__})()

    with pytest.raises(pw.PasswrightError, match=r"pass 'stray': .*py:\d+: nothing sets the uniform 'level'"):
        centre(device, declaring("uniform float level;"))
    unread = "uniform float level = 0.5, spare; float unused() { return spare; }"
    assert centre(device, declaring(unread)) == centre(device, declaring("const float level = 0.5;")).expected


def test_they_are_saved_and_loaded(tmp_path):
    passes = [Green(draws=["back"]), use("opaque", camera="back", size=(6, 2), output="back"), use("opaque")]
    pipeline = pw.Pipeline([*passes, Copy(of="previous:depth:back"), Matrices(m=2 * ROWS)], fps=12)
    pw.save(tmp_path / "all.toml", pipeline, SCENE)
    assert pw.load(tmp_path / "all.toml", [Green, Copy, Matrices]) == (pipeline, SCENE)
    _, moved = pw.load(tmp_path / "all.toml", [Green, Copy, Matrices], overrides={"cameras.back.fov": 20})
    assert (moved.cameras["back"].fov, moved.cameras["back"].height) == (20, None)


class Mirror(pw.SurfacePass):
    """Adds what is seen from the other side."""

    name = "mirror"
    seen: pw.ImageSource | None = None
    glsl = "void apply(inout Fragment f) { f.color.rgb += texture(seen, vec2(0.5)).rgb; }"

    def expanded(self, scope):
        eye = np.linalg.inv(scope.view.view)[:3, 3]
        draw = use("opaque", camera=scope.camera(FLAT.replace(eye=-eye)), output=scope.name("seen"))
        return draw, self.replace(seen=draw.output)


def test_a_pass_brings_its_own_draw_which_later_surface_passes_apply_to(device):
    assert centre(device, Mirror()) == [1, 0, 1, 1]
    assert centre(device, Mirror(), Mirror()) == [1, 0, 2, 1]
    assert centre(device, Mirror(), use("clip_plane", point=(0, 0, 0), normal=(0, 0, 1))) == [2, 0, 0, 1]


def test_a_pass_that_reads_the_view_follows_it(cpu):
    pipeline = pw.Pipeline([Mirror(), Green(meshes="x")], size=(2, 2))
    scene = SCENE.replace(meshes=[SCENE.meshes[0].replace(name="x"), SCENE.meshes[1].replace(color=(0, 0, 2))])
    cpu.render(pipeline, scene)
    assert cpu.render(pipeline, scene.replace(camera=BACK)).pixels[0, 0].tolist() == [0, 1, 2, 1]


def test_private_images_leave_the_current_frame_alone(device):
    class Twice(Matrices):
        def expanded(self, scope):
            return Matrices(output=scope.name("aside")), use("blur", sigma=0)

    assert centre(device, "opaque", Twice(), Twice()) == RED
