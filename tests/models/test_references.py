"""A model reaches only files, and only in its own folder tree."""

import os

import pytest

import passwright as pw
from models.samples import INDICES, QUARTERS, TRIANGLE, XYZ, Gltf, obj, picture, ply


def by_texture(write, reference):
    write("a.mtl", f"newmtl a\nmap_Kd {reference}\n")
    return write("a.obj", "mtllib a.mtl\nusemtl a\nvt 0 0\n" + obj(TRIANGLE, []) + "f 1/1 2/1 3/1\n")


def by_image(write, reference):
    gltf = Gltf()
    texture = gltf.add("textures", source=gltf.add("images", uri=reference))
    gltf.square(pbrMetallicRoughness={"baseColorTexture": {"index": texture}})
    return write("a.glb", gltf)


def by_comment(write, reference):
    vertex = f"{XYZ}, float s, float t", [[*point, 0, 0] for point in TRIANGLE]
    return write("a.ply", ply(comments=[f"TextureFile {reference}"], vertex=vertex, face=(INDICES, [[[0, 1, 2]]])))


def by_library(write, reference):
    return write("a.obj", f"mtllib {reference}\n" + obj(TRIANGLE, [[0, 1, 2]]))


def by_buffer(write, reference):
    gltf = Gltf()
    gltf.square()
    return write("a.gltf", gltf.as_json(reference))


PICTURES = [by_texture, by_image, by_comment]
EVERY_WAY = [*PICTURES, by_library, by_buffer]


@pytest.fixture
def outside(write):
    """A picture in a sibling folder whose name begins like the model's, with two links to it."""
    path = write("../model-maps/t.png", picture(QUARTERS))
    (path.parents[1] / "model" / "link.png").symlink_to(path)
    (path.parents[1] / "model" / "linked").symlink_to(path.parent)
    return path


@pytest.mark.parametrize("refer", EVERY_WAY)
@pytest.mark.parametrize(
    "reference",
    ["../model-maps/t.png", "..\\model-maps\\t.png", "{}", "link.png", "LINK.png", "linked/t.png", "../gone"],
)
def test_a_file_outside_is_refused_whether_or_not_it_exists(write, outside, refer, reference):
    with pytest.raises(pw.PasswrightError, match=r"outside the model's folder.*allow"):
        pw.read_model(refer(write, reference.format(outside)))


@pytest.mark.parametrize("reference", ["/Users/someone/art/t.png", "D:\\art\\t.png"])
def test_a_path_from_the_authors_machine_is_missing_or_else_beside_the_model(write, reference):
    assert pw.read_model(by_texture(write, reference)).meshes[0].texture is None
    write("t.png", picture(QUARTERS))
    assert pw.read_model(by_texture(write, reference)).meshes[0].texture.size == (2, 2)


def test_percent_encoding_is_no_way_out(write, outside):
    with pytest.raises(pw.PasswrightError, match="outside"):
        pw.read_model(by_image(write, "%2e%2e%2fmodel-maps/t.png"))


@pytest.mark.parametrize("refer", PICTURES)
@pytest.mark.parametrize("reference", ["../model-maps/t.png", "link.png", "{}"])
def test_the_user_may_allow_more(write, outside, refer, reference):
    model = pw.read_model(refer(write, reference.format(outside)), allow=[outside.parent])
    assert model.meshes[0].texture.size == (2, 2)
    assert model.files[-1].samefile(outside)


@pytest.mark.parametrize("refer", EVERY_WAY)
def test_an_address_is_refused(write, outside, refer):
    with pytest.raises(pw.PasswrightError, match="is an address"):
        pw.read_model(refer(write, outside.as_uri()), allow=[outside.parent])


@pytest.mark.parametrize("refer", PICTURES)
def test_a_missing_texture_is_named_and_a_damaged_one_refused(write, caplog, refer):
    assert pw.read_model(refer(write, "t.png")).meshes[0].texture is None
    assert "the texture 't.png' (the file is missing)" in caplog.text
    write("t.png", picture(QUARTERS)[:40])
    with pytest.raises(pw.PasswrightError, match=r"t\.png"):
        pw.read_model(refer(write, "t.png"))


@pytest.mark.parametrize("refer", EVERY_WAY)
def test_a_pipe_is_refused_and_not_waited_on(write, refer):
    path = refer(write, "pipe")
    os.mkfifo(path.parent / "pipe")
    with pytest.raises(pw.PasswrightError, match="not an ordinary file"):
        pw.read_model(path)


def test_names_in_notes_stay_text(write, caplog):
    pw.read_model(by_texture(write, "\x1b[2Jt.png"))
    assert r"'\x1b[2Jt.png'" in caplog.messages[0]
