import os
import sys

import numpy as np
import pytest

import passwright as pw
from passwright.formats.pipelines.lines import line_of
from workbench import QUAD

MESH = '[[mesh]]\nshape = "quad"\n'
TRIANGLE = '[[mesh]]\nname = "t"\npositions = [\n[0, 0, 0],\n[1, 0, 0],\n[0, 1, 0]]\n'


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("sise = [1, 1]", 1, "did you mean 'size'?"),
        ("# a\nsize = [0, 0]", 2, "has no pixels"),
        ("samples = 3", 1, "1, 4, 9 or 16"),
        ("version = 2\nfuture = 1", 1, "upgrade Passwright"),
        ("[camera]\nfov = 30\neye = [0, 0, 0]", 3, "eye and target are the same"),
        ("[camera]\nfar = 1\nnear = 2", 3, "less than far"),
        ("[camera]\nfov = 30\nsize = [4, 4]", 3, "move it above the first table"),
        ('[mesh]\nshape = "quad"', 1, "[[mesh]]"),
        (MESH * 2 + 'colour = "red"', 5, "did you mean 'color'?"),
        (MESH + "self = 1", 3, "unknown key 'self'"),
        (MESH + 'file = "a.glb"', 2, "not both"),
        (MESH.replace("quad", "box") + "subdivisions = 3", 3, "a box has no subdivisions"),
        (MESH + 'texture = "scene.tom"', 3, "did you mean 'scene.toml'?"),
        (MESH + 'texture = "https://example.invalid/a.png"', 3, "never opened"),
        (MESH + r"texture = '\\example.invalid\share\a.png'", 3, "never opened"),
        (MESH + r'texture = "art\tree.png"', 3, "backslash"),
        (MESH + "animate.scale = {times = [1, 0], values = [1, 2]}", 3, "times must rise"),
        ('[[mesh]]\nshape = "spere"', 2, "did you mean 'sphere'?"),
        ("[[mesh]]\nscale = 2", 1, "give file, shape or positions"),
        (TRIANGLE + "triangles = [[0, 1, 3]]", 7, "mesh 't': triangles[0]"),
        (TRIANGLE.replace("[1, 0", "[nan, 0"), 3, "mesh 't': positions[1, 0] is nan"),
        ('[[pass]]\nuse = "blur"\n[[pass]]\nuse = "blurr"', 4, "did you mean 'blur'?"),
        ('[[pass]]\nuse = "os.system"', 2, "unknown pass"),
        ("[[pass]]\nsigma = 1", 1, 'use = "NAME"'),
        ('[[pass]]\nuse = "blur"\n\nsigma = -1', 4, "sigma = -1"),
        ('[[pass]]\nuse = "blur"\noutput = "soft"\n[[pass]]\nuse = "blur"\ninput = "sofft"', 6, "did you mean 'soft'?"),
        (MESH + '[[pass]]\nuse = "opaque"\n[[pass]]\nuse = "light"', 5, "no draw pass follows"),
        (MESH + 'name = "wall"\n[[pass]]\nuse = "light"\nmeshes = ["wal"]', 6, "did you mean 'wall'?"),
        ('pass = [\n{use = "blur"},\n{use = "blur", sigm = 1},\n]', 3, "did you mean 'sigma'?"),
        ("# a\nbackground = #ff0000", 2, "put the colour in quotes"),
        ("background = “red”", 1, "straight quotes"),
        (r'input = "C:\Users\a.png"', 1, "single quotes"),
        ("[camera]\nfov = .5", 2, "a digit on each side"),
        ("size = [1,\n2", 2, "not valid TOML"),
        ("# é\nsize = [1, 1]".encode("latin-1"), 1, "save the file as UTF-8"),
        ("size = [1, 1]".encode("utf-16"), 1, "save the file as UTF-8"),
        ('include = "scene.toml"', 1, "cycle: 'scene.toml' -> 'scene.toml'"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(bench, text, line, said):
    message = bench.refusal(text)
    assert message.startswith(f"scene.toml:{line}: ")
    assert said in message


def test_a_mistake_in_an_included_file_names_that_file(bench):
    bench.write("base.toml", QUAD + '[[pass]]\nuse = "blur"\ninput = "gone"')
    assert bench.refusal('include = "base.toml"').startswith("base.toml:14: ")


def test_a_cycle_through_another_spelling_is_found(bench):
    bench.write("sub/b.toml", '[[pass]]\ninclude = "../sub/../scene.toml"')
    assert "cycle: 'scene.toml' -> 'b.toml' -> 'scene.toml'" in bench.refusal('include = ["sub/b.toml"]')


def test_lines_are_not_fooled_by_strings_and_comments():
    text = 'a = """\n[[pass]]\nb = "1"""" # [[pass]]\n["x]".y]\n[[pass]]\n[[ pass ]]\n"c=" = \'[\'\n[pass.animate.d]\n'
    keys = [("pass", 0), ("pass", 1, "c="), ("pass", 1, "animate", "d", "times"), ("x]", "y"), ("b",)]
    assert [line_of(text, key) for key in keys] == [5, 7, 8, 4, None]


def test_an_npz_is_never_unpickled(bench):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    np.savez("a.npz", positions=np.array([Trap()]))
    assert "not a readable .npz" in bench.refusal('[[mesh]]\narrays = "a.npz"')
    assert not (bench.folder / "sprung").exists()


def test_a_folder_or_an_unknown_kind_of_file_is_refused(bench):
    (bench.folder / "a.toml").mkdir()
    with pytest.raises(pw.PasswrightError, match="not a regular file"):
        pw.load("a.toml")
    with pytest.raises(pw.PasswrightError, match=r"can't tell what 'a\.yaml' is"):
        pw.load(bench.write("a.yaml", "size: 1"))
    with pytest.raises(pw.PasswrightError, match=r"pw\.Scene\(pyvista\.read\('a\.vtp'\)\)"):
        pw.load(bench.write("a.vtp", "<VTKFile/>"))


def test_a_cloud_that_is_taken_for_triangles_gets_a_note(bench, caplog):
    cloud, ball = np.random.default_rng(0).random((300, 3)), pw.shapes.sphere()
    np.savez("a.npz", positions=cloud)
    pw.load(bench.write("a.toml", 'mesh = [{arrays = "a.npz", points = "all"}]'))
    pw.Mesh(cloud, np.arange(300).reshape(-1, 3)), pw.Mesh(ball.positions[ball.triangles].reshape(-1, 3))
    assert not caplog.messages
    for mesh in *pw.load(bench.write("b.toml", 'mesh = [{arrays = "a.npz"}]'))[1].meshes, pw.Mesh(cloud):
        assert len(mesh.triangles) == 100
    assert [each.partition(":")[0] for each in caplog.messages if 'points = "all"' in each] == ["'a.npz'", "mesh"]


PAST_LIMITS = {
    "side": "size = [1000000, 1]",
    "pixels": "size = [30000, 30000]",
    "samples": "size = [16000, 16000]\nsamples = 16",
    "subdivisions": '[[mesh]]\nshape = "sphere"\nsubdivisions = 1000000',
    "triangles": '[[mesh]]\nshape = "sphere"\nsubdivisions = 256\n' * 2000,
    "passes": '[[pass]]\nuse = "blur"\n' * 257,
    "depth": 'include = "chain0.toml"',
    "includes": 'include = "fan0.toml"',
    "brackets": "size = " + "[" * 100_000,
    "digits": "samples = " + "9" * 100_000,
    "key": "a." * 100_000 + "a = 1",
    "pipe": 'input = "pipe.png"',
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_what_is_past_a_limit_is_refused_under_a_cap_on_memory_and_time(bench):
    for name, text in PAST_LIMITS.items():
        bench.write(f"past/{name}.toml", text.replace('= "chain', '= "../chain').replace('= "fan', '= "../fan'))
    for level in range(20):
        bench.write(f"chain{level}.toml", f'include = "chain{level + 1}.toml"')
    for level in range(12):
        bench.write(f"fan{level}.toml", f"include = {[f'fan{level + 1}.toml'] * 10}" if level < 11 else "")
    os.mkfifo("past/pipe.png")
    os.truncate(bench.write("past/bytes.toml", ""), 2**33)
    said = bench.python(
        """
        import pathlib, resource
        import passwright as pw

        pw.load(pathlib.Path("fan11.toml"))
        mapped = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**29,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        for path in pathlib.Path("past").glob("*.toml"):
            try:
                pw.load(path)
            except pw.PasswrightError as error:
                print(path.stem, error)
        """
    )
    refusals = dict(line.split(" ", 1) for line in said.splitlines())
    assert refusals.keys() == {*PAST_LIMITS, "bytes"}
    for name in ("side", "pixels", "samples", "triangles", "passes", "depth", "includes", "bytes"):
        assert "past the limit" in refusals[name]
