"""`passwright verify` and `passwright check`, and the files that they leave."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import passwright as pw
from passwright.app.cli.app import run

PLUGIN = ["--plugin", "my passes.py"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).with_name("samples.py"), "my passes.py")


def names():
    return {path.name for path in Path().iterdir()} - {"__pycache__", "my passes.py"}


def test_a_passing_run_leaves_no_files():
    command = [sys.executable, "-m", "passwright", "verify", *PLUGIN, "--pass", "vignette", "-n", "10"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "driver: gl:" in done.stdout and done.stdout.endswith("1 passed; 10 examples, seed 0\n")
    assert not names()


def test_a_failure_is_saved_and_replays_until_it_is_fixed(capsys):
    assert run(["verify", *PLUGIN, "--pass", "high_water"]) == 1
    output = capsys.readouterr().out
    assert "shrunk to 1 triangle" in output and names() == {"passwright-report"}
    replay = shlex.split(output.partition("replay: passwright ")[2].splitlines()[0])
    saved = Path(replay[1]).read_bytes()

    assert run(replay) == 1
    assert "found in its own scene" in capsys.readouterr().out
    assert Path(replay[1]).read_bytes() == saved
    assert run(["render", *replay[1:4], "--device", "gl", "-o", "gl.npy"]) == 0
    assert run(["check", replay[1], "gl.npy", *replay[2:4]]) == 1

    plugin = Path("my passes.py")
    plugin.write_text(plugin.read_text().replace("level + 0.02", "level"))
    assert run([*replay, "-n", "5"]) == 0


def test_json_and_junit_hold_every_result():
    passes = ["--pass", "vignette", "--pass", "off_centre", "--pass", "unjudged"]
    assert run(["verify", *PLUGIN, *passes, "-n", "5", "--seed", "7", "--json", "a/b.json", "--junit", "c.xml"]) == 1
    data = json.loads(Path("a/b.json").read_text())
    assert (data["status"], data["seed"]) == ("failed", 7)
    assert [result["status"] for result in data["results"]] == ["passed", "failed", "portable"]
    assert Path(data["results"][1]["failure"]["file"]).is_file()
    suite = ElementTree.parse("c.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert [failure.get("type") for failure in suite.iter("failure")] == ["failed"]


def test_workers_reach_the_same_results_and_say_their_drivers(capsys):
    def results(jobs):
        arguments = [*PLUGIN, "--pass", "vignette", "--pass", "off_centre", "-n", "60", "-j", jobs, "--report", "out"]
        assert run(["verify", *arguments]) == 1
        data = json.loads(Path("out/report.json").read_text())
        return [result | {"seconds": 0} for result in data["results"]], Path("out/off_centre.toml").read_text()

    assert results("1") == results("2")
    assert capsys.readouterr().out.count("\nworker ") == 2


RUNNER = """
import passwright as pw

class Runner(pw.ImagePass):
    name = "runner"
    script: str
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv); }"

@pw.hookimpl
def passwright_passes():
    return [Runner]
"""


def test_an_unverified_pass_exits_1(capsys):
    Path("runner.py").write_text(RUNNER)
    assert run(["verify", "--pass", "runner", "--plugin", "runner.py"]) == 1
    assert capsys.readouterr().out.startswith("unverified")


def test_everything_is_every_pass_and_pipelines_of_them(capsys):
    Path("runner.py").write_text(RUNNER)
    run(["verify", *PLUGIN, "--plugin", "runner.py", "-n", "1", "--json", "all.json"])
    data = json.loads(Path("all.json").read_text())
    expected = {*pw.Registry("my passes.py"), "pipelines", "library"}
    assert {result["name"] for result in data["results"]} == expected
    assert "note: runner is left out" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a driver")
def test_with_no_opengl_it_says_what_to_install():
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json", "DISPLAY": ""}
    command = [sys.executable, "-m", "passwright", "verify", "--pass", "blur"]
    done = subprocess.run(command, env=os.environ | no_driver, capture_output=True, text=True)
    assert done.returncode == 2 and "libegl1" in done.stderr and "Traceback" not in done.stderr


def test_check_judges_frames_made_anywhere(capsys):
    Path("a.toml").write_text('size = [8, 8]\n[[mesh]]\nshape = "quad"\nname = "pane"\ncolor = [1, 0, 0, 0.5]\n')
    for name in ("a.npy", "a.png"):
        assert run(["render", "a.toml", "--device", "cpu", "-o", name]) == 0
        assert run(["check", "a.toml", name]) == 0
    pixels = np.load("a.npy")
    pixels[4, 2, 0] -= 0.0004
    np.save("dim.npy", pixels)
    capsys.readouterr()
    assert run(["check", "a.toml", "dim.npy"]) == 1
    output = capsys.readouterr().out
    assert "depth_peel: colour at pixel (2, 4) is (0.4996, " in output and "mesh 'pane', triangle" in output
    assert run(["check", "a.toml", "dim.npy", "--precision", "float16"]) == 0
    assert run(["check", "a.toml", "a.npy", "--size", "9x9"]) == 2


def test_a_file_can_be_changed_from_the_command_line_and_is_never_written_over(capsys):
    text = 'size = [4, 4]\nbackground = "red"\n[[pass]]\nuse = "off_centre"\n'
    Path("off_centre.toml").write_text(text)
    assert run(["verify", "off_centre.toml", *PLUGIN, "-n", "0", "--set", "off_centre.strength=0"]) == 0
    assert run(["verify", "--pass", "off_centre", *PLUGIN, "--report", "."]) == 1
    assert Path("off_centre.toml").read_text() == text and Path("off_centre-shrunk.toml").is_file()
    assert run(["verify", "--pass", "blur", "--set", "blur.sigma=1"]) == 2
