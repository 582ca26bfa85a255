"""What someone meets who points the commands at a folder of shaders."""

from pathlib import Path

import numpy as np
import pytest

import passwright as pw
from passwright.app.cli.app import run
from passwright.verification.campaign import search

TOY = "void mainImage(out vec4 o, in vec2 p) {{\n{}\n}}\n".format
PLAIN = TOY("o = vec4(p / iResolution.xy, 0, 1);")


@pytest.fixture
def command(capsys):
    def command(line):
        """The exit status, and all that it printed."""
        return run(line.split()), "".join(capsys.readouterr())

    return command


def test_a_folder_gets_one_line_for_each_shader_and_then_the_details(write, command):
    roots = TOY("o = vec4(sqrt(-p.x));\no.g = log(-p.y);")
    write({"all/a.frag": roots, "all/b.frag": PLAIN, "all/c.frag": TOY("o = vec4(gain);")})
    status, text = command("verify all -n 0")
    first, second, third, gap, *rest = text.splitlines()
    assert status == 1 and first == "failed       a.frag: domain at line 2, line 3"
    assert second.startswith("portable     b.frag: ") and not gap
    assert third.startswith("unverified   c.frag: ") and " c.frag:2: " in third and "gain" in third
    assert rest[0] == "a.frag:" and sum("replay: " in line for line in rest) == 2
    assert not any(line.startswith(("failed", "portable", "unverified")) for line in rest)
    assert any(line.startswith("findings: domain in 1;") and "--waive" in line for line in rest)


@pytest.mark.parametrize(("name", "status"), [("mainimage", 1), ("mainImge", 1), ("main_image", 1), ("mainImageA", 0)])
def test_a_mistyped_entry_point_is_not_taken_for_an_include(write, command, name, status):
    write({"all/a.frag": PLAIN, "all/b.frag": PLAIN.replace("mainImage", name)})
    found, text = command("verify all -n 0")
    assert (found, "b.frag:1: an entry point must be `void mainImage" in text) == (status, bool(status))


def test_a_mistake_replaces_green_reports_but_no_other_file(write, command):
    write({"a.frag": PLAIN, "mine.sarif": "notes"})
    line = "verify a.frag -n 0 --junit j.xml --json r.json --report pages"
    assert command(line)[0] == 0
    write({"a.frag": PLAIN.replace(";", "")})
    assert command(f"{line} --sarif mine.sarif")[0] == 2
    for name in "j.xml", "r.json", "pages/report.json":
        assert "unverified" in (text := Path(name).read_text()) and "a.frag:" in text
    assert Path("mine.sarif").read_text() == "notes"


PLUGIN = """import passwright as pw
class Dim(pw.ImagePass):
    name = "dim"
    gain: float = 0.5
    glsl = "dim.glsl"
    def reference(self, image, uv):
        return image.sample(uv) * [1, 2]
@pw.hookimpl
def passwright_passes():
    return [Dim]
"""
DIM = "vec4 apply(sampler2D image, vec2 uv) { return gain * texture(image, uv); }"


def test_a_folder_leaves_a_plugins_glsl_to_its_pass(write, command):
    write({"all/a.frag": PLAIN, "all/dim.py": PLUGIN, "all/dim.glsl": DIM})
    status, text = command("verify all -n 0 --plugin all/dim.py")
    assert status == 0 and "dim.glsl is left out: it is GLSL of the pass 'dim'" in text


def test_an_error_in_a_reference_is_annotated_at_its_line(write, command, monkeypatch):
    write({"dim.py": PLUGIN, "dim.glsl": DIM})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    status, text = command("verify --pass dim -n 1 --plugin dim.py --no-isolate")
    assert status == 2 and "::error file=dim.py,line=7," in text


def test_a_costly_shader_gets_fewer_examples_unless_a_number_is_given(write, gl, monkeypatch):
    monkeypatch.setattr(search, "BUDGET", 0)
    few, asked = (pw.verify(Path(write(PLAIN)), examples=count, device=gl).results[0] for count in (None, 12))
    assert (few.status, few.examples) == ("portable", 1 + 8) and "costly" in few.reason  # one from each batch
    assert asked.examples == 1 + 12 and "costly" not in asked.reason


@pytest.mark.parametrize(("setting", "said"), [
    ("gian=2", "uses no uniform of that name; did you mean 'gain'"),
    ("radius=2", "uses no uniform of that name; choose from 'gain'"),
    ("iTime=2", "--time"),
    ("channel0=a.png", "write shader.channel0"),
    ("sise=[2,2]", "did you mean 'size'"),
])  # fmt: skip
def test_an_unknown_setting_is_looked_for_among_the_uniforms(write, setting, said):
    with pytest.raises(pw.PasswrightError, match=said):
        pw.load(write("uniform float gain = 1.0;\n" + TOY("o = vec4(gain * iTime);")), overrides=[setting])


@pytest.mark.parametrize(("files", "said"), [
    ({"a.vert": "attribute vec4 at; void main() { gl_Position = at; }"}, "is a vertex shader.*inout Vertex"),
    ({"a.frag": "int main() { return 0; }"}, r"must be `void main\(\)`$"),
    ({"a.frag": "\n"}, "is empty"),
])  # fmt: skip
def test_a_file_that_is_no_shader_is_told_why(write, files, said):
    with pytest.raises(pw.PasswrightError, match=said):
        pw.load(write(files))


def test_one_mistake_is_one_compiler_error(write, gl):
    with pytest.raises(pw.PasswrightError) as caught:
        gl.render(*pw.load(write(TOY("o = vec4(sin(gain), p / gain, 1);\no.r += lift;"))))
    places = [line.partition(": ")[0][-8:] for line in str(caught.value).splitlines() if "a.glsl:" in line]
    assert places == ["a.glsl:2", "a.glsl:3"]


def test_a_batch_renders_a_folder_of_tabs_as_one_shader(write):
    header = '/*{"ISFVSN": "2"}*/ void main() { gl_FragColor = vec4(1); }'
    tabs = {"all/toy.v2/image.glsl": TOY("o = texture(iChannel0, p);"), "all/toy.v2/bufA.glsl": PLAIN}
    write({"all/a.fs": header, "all/a.vs": "void main() { isf_vertShaderInit(); }", "all/old/b.frag": PLAIN} | tabs)
    report = pw.batch(None, "all", output="out", size=(4, 2), device="gl", jobs=1)
    assert report.ok and sorted(file.name for file in report.written) == ["a.png", "toy.png"]
    assert {file.name: why[:10] for file, why in report.left_out.items()} == {"a.vs": "it is part", "old": "a folder, "}


def test_an_array_of_samplers_has_an_array_of_sizes(show):
    text = """uniform sampler2D u_maps[2]; uniform vec2 u_mapsResolution[2];
    void main() { gl_FragColor = vec4(u_mapsResolution[0], u_mapsResolution[1].x, 255) / 255.0; }"""
    second = pw.Picture(np.zeros((3, 7), np.uint8))
    assert (show(text, input=np.zeros((2, 4, 3), np.uint8), channel1=second) == (4, 2, 7, 255)).all()


def test_glslviewer_names_a_platform(show):
    text = "void main() {\n#ifdef PLATFORM_LINUX\ngl_FragColor = vec4(1);\n#endif\n}"
    assert (show(text) == 255).all()


def test_a_lone_shadertoy_filter_gets_a_test_card_and_names_its_empty_channels(write, gl, caplog):
    name = write({"a.glsl": TOY("o = texture(iChannel0, p / iResolution.xy) + texture(iChannel2, p);")})
    assert (gl.render(*pw.load(name)).rgba8()[..., :3] == pw.sample_card(0).samples[..., :3]).all()
    assert [each.message for each in caplog.records if "picture" in each.message] == [
        f"{Path(name).absolute()}: 'iChannel2' has no picture; give it --set uniforms.iChannel2=PICTURE"
    ]
    write({"a.png": np.zeros((2, 2, 3), np.uint8)})
    assert pw.load(name, overrides=["iChannel0=a.png"])[0].input is None


@pytest.mark.parametrize("comment", ["", "// iChannel0: Buffer A\n// iChannel1: Buffer B\n"])
def test_a_guess_at_the_wiring_of_several_buffers_is_said(write, caplog, comment):
    image = comment + TOY("o = texture(iChannel0, p) + texture(iChannel1, p);")
    pw.load(write({"image.glsl": image, "bufA.glsl": PLAIN, "bufB.glsl": PLAIN}))
    assert ("assuming that iChannel0 is Buffer A, iChannel1 is Buffer B" in caplog.text) == (not comment)


def test_an_isf_pass_may_have_its_keys_in_lower_case(show):
    text = """/*{"PASSES": [{"TARGET": "sum", "persistent": true, "float": true}]}*/
    void main() { gl_FragColor = vec4(IMG_THIS_PIXEL(sum).rgb + 0.1 / 255.0, 1); }"""
    assert (show(text, time=29 / 30) == (3, 3, 3, 255)).all()


@pytest.mark.parametrize("code", [
    "const int KEY_UP = 38;\n" + TOY("o = vec4(0.5) + texelFetch(iChannel0, ivec2(KEY_UP, 2), 0).x;"),
    "// iChannel0: Keyboard\n" + TOY("o = vec4(0.5) + texelFetch(iChannel0, ivec2(200, 1), 0).x;"),
])  # fmt: skip
def test_the_keyboard_is_not_taken_for_the_frame(show, gl, code):
    assert (show(code, input=np.full((3, 256, 3), 255, np.uint8))[..., :3] == 128).all()
    assert pw.verify(Path("a.glsl"), examples=0, device=gl).status == "portable"
