import pickle
import subprocess
import sys
import types

import pytest

import passwright as pw
from passwright.pass_api.plugins import registry
from workbench import GAIN

USE = '[[pass]]\nuse = "gain"'


class Plain(pw.ImagePass):
    name = "plain"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv); }"


@pytest.fixture
def install(bench, monkeypatch):
    """Lay out a distribution as an installer does, and have the registry look again."""

    def install(name, source):
        bench.write(f"site/{name}.py", source)
        bench.write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        bench.write(f"site/{name}-1.dist-info/entry_points.txt", f"[passwright]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(bench.folder / "site")

    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    return install


def test_a_plugin_is_a_path_a_module_or_a_class(bench):
    module = types.ModuleType("mine")
    module.passwright_passes = pw.hookimpl(lambda: [Plain])
    assert pw.Registry(module)["plain"] is pw.Registry([Plain, module])["plain"] is Plain
    assert pw.Registry(str(bench.write("my gain.py", GAIN)))["gain"].__name__ == "Gain"


def test_a_loose_plugin_is_seen_only_by_the_load_that_names_it(bench):
    path_before = list(sys.path)
    assert bench.load(USE, plugins=[bench.write("gain.py", GAIN)])[0].passes[0].amount == 0.5
    assert "unknown pass 'gain'" in bench.refusal(USE)
    assert sys.path == path_before
    assert "gain" not in sys.modules


def test_a_loose_file_runs_again_only_when_it_or_its_neighbour_changes(bench):
    path = bench.write("gain.py", "from amounts import AMOUNT\n" + GAIN.replace("0.5", "AMOUNT"))
    bench.write("amounts.py", "AMOUNT = 0.1")
    first = pw.Registry(path)["gain"]
    assert pw.Registry([path, "gain.py"])["gain"] is first
    assert pickle.loads(pickle.dumps(first())) == first()
    bench.write("amounts.py", "AMOUNT = 0.2")
    assert pw.Registry(path)["gain"]().amount == 0.2


def test_plugins_in_two_folders_each_get_their_own_neighbours(bench):
    for folder, amount in (("a", 0.1), ("b", 0.2)):
        bench.write(f"{folder}/amounts.py", f"AMOUNT = {amount}")
        path = bench.write(f"{folder}/gain.py", "import amounts\n" + GAIN.replace("0.5", "amounts.AMOUNT"))
        assert pw.Registry(path)["gain"]().amount == amount


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("x = 1\nimport no_such_module", r"No module named 'no_such_module' \(.*bad\.py:2\)"),
        ("def f(:", r"SyntaxError.*line 1"),
        ("raise SystemExit(0)", "SystemExit"),
        (GAIN.replace("passwright_passes", "passwright_pases"), "no hook 'passwright_pases'; did you mean"),
        (GAIN.replace("@pw.hookimpl", ""), "marked with @pw.hookimpl"),
        (GAIN.replace("[Gain]", "Gain"), "must return a list"),
        (GAIN.replace("[Gain]", "[Gain()]"), "not a subclass"),
        (GAIN.replace("[Gain]", "[1 / 0]"), "ZeroDivisionError"),
        (GAIN.replace('name = "gain"', ""), "Gain has no name"),
    ],
)
def test_a_broken_loose_plugin_is_named_with_the_cause(bench, source, said):
    with pytest.raises(pw.PasswrightError, match=rf"plugin '.*bad\.py' failed to load: .*{said}"):
        pw.Registry(bench.write("bad.py", source))


def test_a_clash_names_both_plugins(bench):
    with pytest.raises(pw.PasswrightError, match=r"Blur of plugin 'builtin'.* and Gain of plugin '.*mine\.py'"):
        pw.Registry(bench.write("mine.py", GAIN.replace('"gain"', '"blur"')))


def test_an_installed_plugin_that_fails_is_named_and_stops_no_other(install, caplog):
    install("a_broken_one", "raise OSError('no licence')")
    install("a_sound_one", GAIN)
    found = pw.Registry()
    assert {"gain", "blur"} <= found.keys()
    assert "'a_broken_one'" in caplog.text and "no licence" in caplog.text
    with pytest.raises(pw.PasswrightError, match=r"unknown pass 'its_pass'.*a_broken_one"):
        found["its_pass"]


def test_installed_plugins_that_clash_spoil_only_that_name(install):
    install("first_gain", GAIN)
    install("second_gain", GAIN)
    found = pw.Registry()
    assert found["blur"].name == "blur"
    with pytest.raises(pw.PasswrightError, match=r"(?=.*first_gain)(?=.*second_gain)"):
        found["gain"]


def test_a_file_that_is_installed_and_also_named_is_no_clash(install):
    install("both_ways", GAIN)
    assert pw.Registry("site/both_ways.py")["gain"]().amount == 0.5


def test_a_pass_is_found_without_importing_the_others():
    code = "import sys, passwright as pw; pw.make_pass('threshold'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "passwright_passes.threshold" in loaded
    assert not {"passwright_passes.pbr", "passwright_reference.glsl.frontend.parser"} & set(loaded)


def test_each_built_in_pass_is_found_by_its_name_alone():
    assert all(pw.Registry()[kind.name] is kind for kind in pw.Registry().built_in())


def test_a_plugin_that_takes_no_name_is_asked_once(install):
    install("counting", GAIN.replace("return [Gain]", "CALLS.append(1); return [Gain]") + "\nCALLS = []")
    found = pw.Registry()
    assert "gain" in found and "blur" in found and "gain" in list(found)
    assert sys.modules["counting"].CALLS == [1]
