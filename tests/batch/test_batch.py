from pathlib import Path

import numpy as np
import pytest

import passwright as pw
from workbench import GAIN, QUAD, TRIANGLE_OBJ, rgba


@pytest.fixture
def photos(bench):
    bench.write("a.toml", '[[pass]]\nuse = "gain"\namount = 1')
    bench.write("gain.py", GAIN)
    bench.write("in/notes.txt", "not a model")
    for number in range(4):
        bench.picture(f"in/{number}.png", (50 * number, 0, 0), (3 + number, 2))
    return lambda **options: pw.batch("a.toml", "in", **{"output": "out", "plugins": "gain.py", "jobs": 1} | options)


def names(paths):
    return sorted(path.name for path in paths)


def test_each_picture_keeps_its_size_and_name(photos):
    report = photos()
    assert report.ok and names(report.written) == ["0.png", "1.png", "2.png", "3.png"]
    assert all(np.array_equal(rgba(f"out/{number}.png"), rgba(f"in/{number}.png")) for number in range(4))


def test_it_resumes_with_only_what_is_missing_damaged_or_changed(bench, photos):
    def stop_at_two(report):
        if len(report.written) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        photos(progress=stop_at_two)
    with Path("out/.passwright-batch").open("a") as journal:
        journal.write('["cut sho')
    bench.write("out/.2.png.0123456789ab.part", "what a killed worker left")
    assert names(photos().written) == ["2.png", "3.png"]
    assert not list(Path("out").glob("*.part"))
    Path("out/0.png").unlink(), bench.write("out/1.png", b""), bench.picture("in/2.png", (1, 2, 3))
    assert names(photos().written) == ["0.png", "1.png", "2.png"]
    assert len(photos().skipped) == len(photos(resume=False).written) == 4


def test_another_pipeline_plugin_or_option_redoes_everything(bench, photos):
    photos()
    bench.write("a.toml", '[[pass]]\nuse = "gain"')
    assert len(photos().written) == 4
    bench.write("gain.py", GAIN.replace("0.5", "0.0"))
    assert len(photos().written) == 4
    assert rgba("out/3.png")[..., 0].max() == 0
    assert len(photos(size=(2, 2)).written) == 4


def test_failed_items_are_reported_and_stop_no_other(bench, photos):
    bench.write("in/0.png", b"not a picture")
    ended = bench.run("batch", "a.toml", "in", "gone.png", "-o", "out/{stem}.jpg", "--plugin", "gain.py", "-j", 1)
    assert (ended.status, names(Path("out").glob("*.jpg"))) == (2, ["1.jpg", "2.jpg", "3.jpg"])
    assert "0.png" in ended.err and "gone.png" in ended.err and "2 of 5 items failed" in ended.err


def test_a_mistake_that_would_fail_every_item_is_said_once(photos):
    with pytest.raises(pw.PasswrightError, match="did you mean 'amount'"):
        photos(overrides=["gain.amont=1"])
    with pytest.raises(pw.PasswrightError, match="gl:99"):
        photos(device="gl:99")


@pytest.mark.parametrize("twin", ["in/a.jpg", "in/A.webp"])
def test_two_items_with_one_output_name_are_refused_before_any_work(bench, photos, twin):
    bench.picture("in/a.png"), bench.picture(twin)
    with pytest.raises(pw.PasswrightError, match="would both be written"):
        photos()
    assert not Path("out").exists()
    assert photos(output="out/{name}.png").ok


def test_no_input_is_written_over(bench, photos):
    with pytest.raises(pw.PasswrightError, match="is an input"):
        photos(output="in")
    bench.picture("out/3.png")
    with pytest.raises(pw.PasswrightError, match="is an input"):
        photos(overrides=["images.logo=out/3.png"])


def test_a_models_texture_is_not_written_over_by_another_item(bench):
    before = bench.picture("a.png").read_bytes()
    bench.write("a.obj", TRIANGLE_OBJ)
    bench.write("b.obj", "mtllib b.mtl\nusemtl m\n" + TRIANGLE_OBJ), bench.write("b.mtl", "newmtl m\nmap_Kd a.png")
    with pytest.raises(pw.PasswrightError, match="is an input"):
        pw.batch(None, "*.obj", output=".", jobs=1)
    assert Path("a.png").read_bytes() == before


def test_each_model_takes_the_place_of_the_files_own(bench, cpu):
    bench.write("a.toml", 'size = [8, 8]\n[[mesh]]\nfile = "any.glb"\ncolor = "red"\n[[pass]]\nuse = "light"')
    bench.write("0.obj", "v 0 0 0\nf 1 2 3"), bench.write("1.obj", TRIANGLE_OBJ)
    report = pw.batch("a.toml", ["0.obj", "1.obj"], output="out", device="cpu", jobs=1)
    assert [item.input.name for item in report.failed] == ["0.obj"]
    assert np.array_equal(rgba("out/1.png"), cpu.render(*pw.load("a.toml", input="1.obj")).rgba8())


def test_with_no_pipeline_each_input_gets_its_default(bench):
    bench.picture("a.png"), bench.write("b.obj", TRIANGLE_OBJ)
    assert bench.run("batch", "a.png", "b.obj", "-o", "out", "--size", "6x4", "-j", 1).status == 0
    assert np.array_equal(rgba("out/a.png"), rgba("a.png"))
    assert len(np.unique(rgba("out/b.png"))) > 4


def test_frames_are_those_that_render_gives(bench):
    bench.write("a.toml", QUAD + "animate.scale = {times = [0, 1], values = [1, 0]}")
    assert bench.run("batch", "a.toml", "--frames", 3, "-o", "one", "-j", 1).status == 0
    assert bench.run("render", "a.toml", "--frames", 3, "-o", "two/").status == 0
    pictures = [[path.read_bytes() for path in sorted(Path(folder).glob("a-*.png"))] for folder in ("one", "two")]
    assert pictures[0] == pictures[1] and len(set(pictures[0])) == 3


def test_an_earlier_output_that_a_model_now_reads_is_not_written_over(bench):
    bench.picture("in/t.png")
    pw.batch(None, "in", output="out", jobs=1)
    bench.write("out/a.obj", "mtllib a.mtl\nusemtl a\n" + TRIANGLE_OBJ)
    bench.write("out/a.mtl", "newmtl a\nmap_Kd t.png\n")
    bench.write("out/t.obj", TRIANGLE_OBJ)
    with pytest.raises(pw.PasswrightError, match=r"t\.png"):
        pw.batch(None, ["out/t.obj", "out/a.obj"], output="out", jobs=1, size=(8, 8))
    assert rgba("out/t.png").shape == (4, 6, 4)


def test_a_changed_overlay_redoes_every_item_even_if_it_is_one_itself(bench):
    bench.write("a.toml", '[[pass]]\nuse = "overlay"\nimage = "in/logo.png"')
    bench.picture("in/a.png")
    for color in (0, 255, 0), (0, 0, 255):
        bench.picture("in/logo.png", color)
        pw.batch("a.toml", "in", output="out", jobs=1)
        assert tuple(rgba("out/a.png")[0, 0, :3]) == color


def test_a_changed_data_file_of_a_plugin_redoes_every_item(bench, photos):
    bench.write("gain.py", f"{GAIN}\nTABLE = 'table.txt'")
    for text in "1", "2":
        bench.write("table.txt", text)
        assert len(photos().written) == 4
