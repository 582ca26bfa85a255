"""No command writes over a file that it read."""

import os
from pathlib import Path

import pytest

import passwright as pw
from workbench import GAIN, TRIANGLE_OBJ

PIPELINE = """
include = "base.toml"
input = "in.png"
[[mesh]]
file = "a.obj"
[[pass]]
use = "shader"
file = "look.glsl"
"""
READ = ["a.toml", "base.toml", "in.png", "a.obj", "a.mtl", "skin.png", "look.glsl", "tools.glsl", "gain.py"]
# The name is worked out, so nothing but watching the plugin could tell that it reads this file.
READING = GAIN.replace(
    "        color = image.sample(uv)",
    "        open('table-%04d.' % 0 + 'png', 'rb').close()\n        color = image.sample(uv)",
)


@pytest.fixture
def refused(bench):
    bench.write("a.toml", PIPELINE), bench.write("base.toml", "samples = 1"), bench.write("gain.py", GAIN)
    bench.picture("in.png"), bench.picture("skin.png")
    bench.write("a.obj", "mtllib a.mtl\nusemtl m\n" + TRIANGLE_OBJ), bench.write("a.mtl", "newmtl m\nmap_Kd skin.png")
    bench.write("tools.glsl", "vec4 same(vec4 color) { return color; }")
    apply = "vec4 apply(sampler2D image, vec2 uv) { return same(texture(image, uv)); }"
    bench.write("look.glsl", f'#include "tools.glsl"\n{apply}')

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def refused(command, said="is an input"):
        before = contents()
        ended = bench.run(*command.split())
        assert (ended.status, ended.out) == (2, "") and said in ended.err, ended
        assert contents() == before

    return refused


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(pw.Renderer, "__init__", lambda *_, **__: pytest.fail("it began to render"))


@pytest.mark.parametrize("victim", READ)
def test_each_output_of_each_command(refused, no_work, victim):
    for folder, name in [(".", "o.png"), (".", "f-0001.png"), ("r", "report.json"), ("passwright-report", "junit.xml")]:
        Path(folder).mkdir(exist_ok=True), Path(folder, name).symlink_to(Path(victim).absolute())
    for command in (
        f"verify a.toml --junit {victim}",
        f"verify a.toml --json {victim}",
        "verify a.toml --report r",
        "verify a.toml",
        "render a.toml -o o.png",
        "render a.toml -o o.png --cache",
        "render a.toml -o new.png --depth o.png",
        "render a.toml -o f-####.png --frames 2",
        "batch a.toml -o f.png --frames 2 -j 1",
    ):
        safe = " --report safe" if "--j" in command else ""
        refused(f"{command} --plugin gain.py{safe}")


@pytest.mark.parametrize("name", ["./in.png", "unmade/../in.png", "hard.png", "linked/in.png"])
def test_under_any_name(refused, no_work, name):
    os.link("in.png", "hard.png"), Path("linked").symlink_to(".")
    refused(f"render a.toml -o {name}")
    refused(f"verify a.toml --junit {name}")
    refused(f"batch in.png -o {name} -j 1")


def test_intermediate_images(bench, refused):
    assert bench.run("render", "a.toml", "--dump", "steps").status == 0
    last = max(Path("steps").iterdir())
    refused(f"render a.toml -o new.png --dump steps --input {last}")
    refused(f"render a.toml -o {last} --dump steps", "name the same file")


def test_two_reports_in_one_file(refused):
    refused("verify a.toml --junit x --json ./x", "name the same file")


def test_a_schema_and_the_modules_of_its_plugin(bench, refused):
    bench.write("gain.py", "import beside_gain\n" + GAIN), bench.write("beside_gain.py", "")
    refused("schema --plugin gain.py -o gain.py")
    refused("schema --plugin gain.py -o beside_gain.py")


@pytest.mark.parametrize("output", ["table-0000.png", "table-####.png --frames 2"])
def test_a_file_that_a_pass_reads_while_it_runs(bench, refused, output):
    bench.write("gain.py", READING), bench.picture("table-0000.png")
    refused(f"render in.png --set gain.amount=1 --plugin gain.py -d cpu -o {output}")


def test_one_items_output_is_anothers_input(bench, refused, no_work):
    bench.picture("in.png.png")
    refused("batch in.png in.png.png -o {name}.png -j 1")


def test_a_map_that_a_model_names_and_that_is_not_drawn(bench, refused, no_work):
    bench.write("a.mtl", "newmtl m\nmap_Bump -bm 2 a.png"), bench.picture("a.png")
    refused("batch a.obj -o . -j 1")


def test_a_saved_failure_that_is_included_is_kept(bench):
    bench.write("gain.py", GAIN.replace("vec3(amount)", "vec3(0.0)"))
    saved = bench.write("r/a.toml", '# replay: passwright verify r/a.toml\n[[pass]]\nuse = "gain"')
    before = saved.read_bytes()
    bench.write("a.toml", 'include = "r/a.toml"\nsize = [2, 2]\nbackground = "white"')
    assert bench.run("verify", "a.toml", "--plugin", "gain.py", "--report", "r", "-n", 0).status == 1
    assert saved.read_bytes() == before and Path("r/a-shrunk.toml").exists()
