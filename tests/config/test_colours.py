"""Colours as people write them in other languages and programs."""

import numpy as np
import pytest

import passwright as pw

MESH = '[[mesh]]\nshape = "quad"\n'
BOX = pw.shapes.box()


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("color = (255, 128, 0)", ["(parentheses)", "[brackets]", "not 255", '"#ff8000"']),
        ("color = (1, 0.5, 0)", ["(parentheses)"]),
        ("color = 255, 128, 0", ["[brackets]", '"#ff8000"']),
        ("color = 1.0,0.5,0", ["[brackets]"]),
        ("color = [255, 128, 0, 255]", ['"#ff8000ff"']),
        ("color = 0xff8000", ["'#rrggbb'"]),
        ('color = "FF8000"', ["did you mean '#ff8000'?"]),
        ("color = None", ["TOML has no None"]),
        ("scale = (1, 2, 3)", ["(parentheses)"]),
    ],
)
def test_the_cause_is_named_in_a_file_and_in_a_setting(bench, written, said):
    in_file, in_setting = bench.refusal(MESH + written), bench.refusal(MESH, overrides=[f"mesh.0.{written}"])
    assert in_file.startswith("scene.toml:3: ") and in_setting.startswith("setting 'mesh.")
    assert all(words in message for words in said for message in (in_file, in_setting)), (in_file, in_setting)


@pytest.mark.parametrize(
    ("written", "remedy"),
    [
        ("color = [255, 128, 0]", '"#ff8000"'),
        ("emission = [255, 100, 50, 0.5]", '"#ff643280"'),
        ("animate.color = {times = [0, 1], values = [[0, 0, 0], [255, 128, 0]]}", '"#ff8000"'),
    ],
)
def test_a_file_with_such_numbers_opens_as_it_did_and_names_the_cause(bench, caplog, written, remedy):
    mesh = bench.load(MESH + written)[1].meshes[0].at(1)
    assert max(mesh.color[0], mesh.emission[0]) == 255
    assert "1 is full, not 255" in caplog.text and remedy in caplog.text


@pytest.mark.parametrize("text", ["#ff8000", "rgb(255,128,0)", "rgba(255, 128, 0, 1)", "RGB(255, 128, 0)"])
def test_text_needs_quotes_only_in_a_file(bench, text):
    assert "in quotes" in bench.refusal(f"{MESH}color = {text}")
    assert (
        bench.load(MESH, overrides=[f"mesh.0.color={text}"])[1].meshes[0].color == pw.Mesh(BOX, color="#ff8000").color
    )


def test_the_alpha_of_css_ends_at_1():
    assert pw.Mesh(BOX, color="rgba(255, 0, 0, 0.5)").color == (1, 0, 0, 0.5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: pw.Mesh(BOX, color=(255, 128, 0)),
        lambda: pw.Mesh(BOX, color=np.array([255, 128, 0], np.uint8)),
        lambda: pw.Pipeline(background=[255, 255, 255]),
        lambda: pw.make_pass("clip_plane", cap=(128, 0, 0)),
        lambda: pw.Mesh(np.eye(3), colors=[[255, 0, 0]] * 3),
    ],
)
def test_8_bit_numbers_from_python(make):
    with pytest.raises(pw.PasswrightError, match="1 is full, not 255"):
        make()


def test_bright_colours_are_kept_and_saved_and_only_doubtful_ones_get_a_note(bench, caplog):
    colors = [(9, 0.5, 1.6), (10, 10, 10), (255.0, 128, 0), (1000, 0, 0), (30, 30, 30)]
    scene = pw.Scene([pw.Mesh(BOX, color=color) for color in colors])
    pw.save("bright.toml", pw.Pipeline(), scene)
    assert [mesh.color[:3] for mesh in pw.load("bright.toml")[1].meshes] == colors
    assert ['"#1e1e1e"' in message for message in caplog.messages] == [True]
