import logging
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import passwright as pw
from workbench import GAIN, QUAD, TRIANGLE_OBJ, rgba

RED, BLACK = [255, 0, 0, 255], [0, 0, 0, 255]
SLIDE = QUAD + "animate.translate = {times = [0, 2], values = [[0, 0, 0], [1, 0, 0]]}"


def red_columns(picture):
    return int((picture[0, :, 0] == 255).sum())


@pytest.mark.parametrize("device", ["cpu", "gl"])
def test_render_says_what_it_wrote_and_on_which_device(bench, device):
    ended = bench.run("render", bench.write("a.toml", QUAD), "-o", "new/b.png", "--device", device, "--size", "16x8")
    assert ended.status == 0
    assert ended.out.startswith(f"wrote {Path('new/b.png')} (16x8) on {device}")
    assert rgba("new/b.png")[0].tolist() == [BLACK] * 4 + [RED] * 8 + [BLACK] * 4


def test_a_picture_comes_back_unchanged_beside_its_input(bench):
    pixels = np.random.default_rng(0).integers(1, 256, (3, 5, 4), np.uint8)
    Image.fromarray(pixels).save("photo.png")
    assert bench.run("render", "photo.png").status == 0
    assert (rgba("photo.render.png") == pixels).all()


def test_a_model_alone_is_framed_on_an_opaque_background(bench):
    assert bench.run("render", bench.write("a.obj", TRIANGLE_OBJ), "--size", "40x30").status == 0
    picture = rgba("a.render.png")
    drawn = (picture != picture[0, 0]).any(axis=2)
    assert picture[..., 3].min() == 255
    assert drawn.mean() > 0.15 and not drawn[[0, -1]].any() and not drawn[:, [0, -1]].any()


@pytest.mark.parametrize("options", [[], ["--cache"], ["--frames", "2"]])
def test_an_input_is_never_written_over_under_any_name(bench, options):
    before = bench.picture("leaf.png").read_bytes()
    Path("link.png").hardlink_to("leaf.png")
    bench.write("a.toml", QUAD + 'texture = "leaf.png"')
    ended = bench.run("render", "a.toml", "-o", "link.png", *options)
    assert (ended.status, Path("link.png").read_bytes()) == (2, before)
    assert "is an input" in ended.err


def test_plugins_settings_and_input_reach_the_render(bench):
    bench.write("gain.py", GAIN), bench.write("a.toml", '[[pass]]\nuse = "gain"'), bench.picture("in.png")
    bench.run(
        "render", "a.toml", "--plugin", "gain.py", "--set", "gain.amount=0.25", "--input", "in.png", "-o", "a.npy"
    )
    assert np.load("a.npy")[0, 0].tolist() == [0.25, 0, 0, 1]


def test_depth_and_every_intermediate_image_can_be_written(bench):
    bench.write("a.toml", QUAD + '[[pass]]\nuse = "blur"\noutput = "soft"')
    settings = ["--set", "camera.near=1", "--set", "camera.far=5"]
    assert bench.run("render", "a.toml", "--depth", "d.npy", "--dump", "steps", *settings).status == 0
    assert np.allclose(np.load("d.npy"), 0.5)
    names = sorted(path.name for path in Path("steps").iterdir())
    assert names == ["00-background.png", "01-depth_peel.png", "02-soft.png"]
    assert [rgba(f"steps/{name}")[0, 0].tolist() for name in names] == [BLACK, RED, RED]


def test_pixels_cut_short_are_reported(bench):
    bench.write("a.toml", '[[mesh]]\nshape = "quad"\ncolor = [1, 1, 1, 0.5]\n' * 3)
    settings = ["--set", "depth_peel.layers=2", "--set", "camera.height=1", "--size", "8x8"]
    assert "64 pixels had more layers" in bench.run("render", "a.toml", *settings).err


def test_time_picks_the_moment(bench):
    bench.run("render", bench.write("a.toml", SLIDE), "--time", "1")
    assert red_columns(rgba("a.render.png")) == 4


@pytest.mark.parametrize(
    ("output", "third"),
    [
        ("f/###.png", "f/002.png"),
        ("f{frame:02}.png", "f02.png"),
        ("%d.png", "0002.png"),
        ("f#.png", "f2.png"),
        ("#1/f #1 ##.png", "#1/f #1 02.png"),
        ("f/", "f/a-0002.png"),
    ],
)
def test_numbered_frames_span_the_key_frames(bench, output, third):
    assert bench.run("render", bench.write("a.toml", SLIDE), "--frames", 4, "-o", output).status == 0
    assert len(list(bench.folder.rglob("*.png"))) == 4
    assert red_columns(rgba(third)) == 4


@pytest.mark.parametrize("suffix", [".webp", ".gif", ".png"])
def test_an_animation_is_one_file(bench, suffix):
    assert bench.run("render", bench.write("a.toml", SLIDE), "--fps", 2, "-o", f"a{suffix}").status == 0
    widths = []
    with Image.open(f"a{suffix}") as film:
        for number in range(film.n_frames):
            film.seek(number)
            widths.append(red_columns(np.array(film.convert("RGBA"))))
    assert widths == [8, 6, 4, 2]


def test_a_turntable_goes_once_round(bench):
    bench.write("a.toml", QUAD + "scale = [0.25, 1, 1]\ntranslate = [0.375, 0, 0]")
    assert bench.run("render", "a.toml", "--turntable", "--frames", 4, "-o", "##.png").status == 0
    front, side, back = (rgba(f"0{number}.png") for number in range(3))
    assert (red_columns(front), red_columns(side), front[0, 7].tolist()) == (2, 0, RED)
    assert (back == front[:, ::-1]).all()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["render", "b.toml"], "did you mean 'a.toml'?"),
        (["render", "a.toml", "-o", "a.bmp"], "end its name with"),
        (["render", "a.toml", "-o", "a.toml/b.png"], "can't make the folder"),
        (["render", "a.toml", "--size", "big"], "1280x720"),
        (["render", "a.toml", "--size", "0x0"], "no pixels"),
        (["render", "a.toml", "--device", "gl:99"], "gl:0"),
        (["render", "a.toml", "--plugin", "gone.py"], "gone.py"),
        (["render", "a.toml", "--time", "nan"], "finite"),
        (["render", "a.toml", "--fps", "10"], "give --frames"),
        (["render", "a.toml", "--frames", "10000000000"], "past the limit"),
        (["render", "a.toml", "--frames", "2", "--dump", "d"], "--dump is for one frame"),
        (["render", "a.toml", "--sise", "1x1"], "--size"),
        (["passes", "blurr"], "did you mean 'blur'?"),
        (["new", "blur"], "already named"),
        (["new", "a b"], "must start with a letter"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(bench, arguments, said):
    bench.write("a.toml", QUAD)
    ended = bench.run(*arguments)
    assert (ended.status, [path.name for path in bench.folder.iterdir()]) == (2, ["a.toml"])
    assert said in ended.err


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt, 130), (MemoryError, 2)])
def test_an_interrupt_or_a_lack_of_memory_leaves_the_old_file_and_no_traceback(bench, monkeypatch, fault, status):
    def fail(*arguments, **options):
        raise fault

    monkeypatch.setattr(pw.Frame, "rgba8", fail)
    bench.write("old.png", b"old")
    ended = bench.run("render", bench.write("a.toml", QUAD), "-o", "old.png")
    assert (ended.status, Path("old.png").read_bytes(), len(list(bench.folder.iterdir()))) == (status, b"old", 2)
    assert "Traceback" not in ended.err


def test_names_stay_text_in_the_terminal(bench, monkeypatch):
    monkeypatch.setattr(pw.Frame, "save", lambda *_, **__: logging.getLogger("passwright").warning("\x1b]0;x\x07"))
    ended = bench.run("render", bench.write("a.toml", QUAD), "-o", "[red]\x1b[2J\u202e.png")
    assert r"[red]\x1b[2J\u202e.png" in ended.out
    assert ended.err == "note: \\x1b]0;x\\x07\n"


def test_a_typo_in_a_plugins_glsl_is_an_error_even_where_the_cpu_renders(bench):
    bench.write("gain.py", GAIN.replace("return texture(", "return * texture("))
    bench.write("a.toml", QUAD + '[[pass]]\nuse = "gain"\n')
    ended = bench.run("render", "a.toml", "--plugin", "gain.py")
    assert ended.status == 2
    assert "gain.py:7" in ended.err
    assert not Path("a.render.png").exists()


def test_dump_names_an_output_that_was_culled(bench):
    bench.write("a.toml", QUAD + '[[pass]]\nuse = "blur"\noutput = "soft"\n[[pass]]\nuse = "blur"\ninput = "input"\n')
    assert "'soft' was not made" in bench.run("render", "a.toml", "--dump", "steps").err
