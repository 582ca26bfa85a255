"""A size with one side keeps the aspect."""

import pytest
from PIL import Image

import passwright as pw
from workbench import QUAD, TRIANGLE_OBJ, rgba


@pytest.fixture
def files(bench):
    bench.picture("in/wide.png", size=(30, 10)), bench.write("in/model.obj", TRIANGLE_OBJ)
    exif = Image.Exif()
    exif[0x0112] = 6  # taken on its side
    Image.new("RGB", (30, 10)).save("in/turned.jpg", exif=exif)
    bench.write("sized.toml", QUAD.replace("[8, 8]", "[8, 4]")), bench.write("plain.toml", "")


def size_of(path):
    return rgba(path).shape[1::-1]


@pytest.mark.parametrize(
    ("file", "size", "expected"),
    [
        ("in/wide.png", "12x", (12, 4)),
        ("in/wide.png", "X12", (36, 12)),
        ("in/wide.png", "1x", (1, 1)),
        ("in/turned.jpg", "4×", (4, 12)),
        ("in/model.obj", "12x", (12, 9)),
        ("sized.toml", "x3", (6, 3)),
        ("plain.toml", "12x", (12, 9)),
    ],
)
def test_render(bench, files, file, size, expected):
    assert bench.run("render", file, "--size", size, "-o", "out.png").status == 0
    assert size_of("out.png") == expected


def test_each_item_of_a_batch_has_its_own_aspect_unless_the_pipeline_gives_one(bench, files):
    names = "wide", "turned", "model"
    assert bench.run("batch", "in", "--size", "12x", "-o", "own", "-j", 1).status == 0
    assert [size_of(f"own/{name}.png") for name in names] == [(12, 4), (12, 36), (12, 9)]
    assert pw.batch("sized.toml", "in", size=(12, None), output="given", jobs=1).ok
    assert {size_of(f"given/{name}.png") for name in names} == {(12, 6)}


def test_check_and_verify(bench, files):
    bench.run("render", "sized.toml", "--size", "32x16", "-o", "out.png")
    assert bench.run("check", "sized.toml", "out.png", "--size", "32x").status == 0
    assert bench.run("verify", "sized.toml", "--size", "x16", "-n", 0).status == 0


@pytest.mark.parametrize(("size", "said"), [("x", "400x"), ("400", "400x"), ("0x", "size"), ("x999999999", "size")])
def test_a_bad_size_is_refused(bench, files, size, said):
    ended = bench.run("render", "in/wide.png", "--size", size)
    assert ended.status == 2 and said in ended.err and "Traceback" not in ended.err
