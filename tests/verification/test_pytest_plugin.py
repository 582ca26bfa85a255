"""The pytest plugin, as another project meets it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import passwright as pw
from passwright.testing import assert_valid, collect

TESTS = """
import passwright as pw
from passwright.testing import assert_valid, collect

test_collected = collect("vignette", "off_centre", "scenes/g*.toml")

def test_a_frame(passwright_renderer):
    pipeline = pw.Pipeline([pw.make_pass("tonemap")], size=(4, 4), background="red")
    assert_valid(pipeline, None, passwright_renderer.render(pipeline))
"""
SETTINGS = """
[tool.pytest.ini_options]
passwright_files = ["scenes/*.toml"]
passwright_plugins = ["samples.py"]
passwright_examples = 5
"""


def pytest_in(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_passes_and_files_are_collected_under_xdist(tmp_path):
    shutil.copy(Path(__file__).with_name("samples.py"), tmp_path)
    (tmp_path / "pyproject.toml").write_text(SETTINGS)
    (tmp_path / "test_mine.py").write_text(TESTS)
    (tmp_path / "scenes").mkdir()
    for name, use in (("good", "vignette"), ("bad", "off_centre")):
        (tmp_path / f"scenes/{name}.toml").write_text(f'size = [4, 4]\nbackground = "red"\n[[pass]]\nuse = "{use}"\n')
    output = pytest_in(tmp_path, "-n", "2", "--passwright-seed", "3")
    assert "passwright: gl:" in output.partition("workers")[0] and "seed 3" in output
    assert "2 failed, 5 passed" in output
    assert "FAILED scenes/bad.toml::verify" in output and "FAILED test_mine.py::test_collected[off_centre]" in output
    assert "off_centre: colour at pixel" in output and "replay: passwright verify" in output
    assert len(list(tmp_path.glob("passwright-report/*/index.html"))) == 2


def test_the_driver_is_printed_with_no_settings(tmp_path):
    (tmp_path / "test_mine.py").write_text("def test_gl(passwright_gl): assert passwright_gl.device.name != 'cpu'")
    output = pytest_in(tmp_path)
    assert "passwright: gl:" in output and "1 passed" in output


def test_other_projects_pay_nothing(tmp_path):
    heavy = {"numpy", "numba", "moderngl", "pydantic"}
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        f"def test(): assert 'passwright.app.pytest_plugin' in sys.modules and not {heavy} & set(sys.modules)\n"
        "def test_pytest_compiles_only_this_again():\n"
        "    import passwright.core.limits as ours\n"
        "    assert 'pytest' in type(__loader__).__module__ and 'pytest' not in type(ours.__loader__).__module__"
    )
    output = pytest_in(tmp_path)
    assert "2 passed" in output and "passwright:" not in output


def test_assert_valid_explains_a_wrong_frame():
    pipeline = pw.Pipeline(size=(1, 1), background="red")
    with pytest.raises(AssertionError, match=r"at pixel \(0, 0\) is \(0, 1, 0, 1\), outside the allowed"):
        assert_valid(pipeline, None, [[[0.0, 1.0, 0.0, 1.0]]])


def test_collect_takes_every_pass_and_refuses_a_pattern_that_matches_nothing():
    [mark] = collect().pytestmark
    assert {case.id for case in mark.args[1]} == set(pw.Registry())
    with pytest.raises(pw.PasswrightError, match="no file matches"):
        collect("nowhere/*.toml")


WAIVING = """
import pytest
import passwright as pw
from passwright.testing import assert_verified

def test_unwaived(passwright_verify):
    passwright_verify("both.glsl")

def test_keyword(passwright_verify):
    passwright_verify("both.glsl", waive="division-by-zero")

@pytest.mark.passwright_waive("division-by-zero")
def test_marker(passwright_gl):
    assert_verified("both.glsl", examples=1, device=passwright_gl)
"""


def test_rules_are_waived_by_a_setting_a_marker_and_a_keyword(tmp_path):
    head = "vec4 apply(sampler2D image, vec2 uv) { vec4 c = texture(image, uv);"
    (tmp_path / "both.glsl").write_text(head + "return c / c.a + pow(uv.x - 0.5, 2.0); }")
    (tmp_path / "one.frag").write_text(head + "return c + pow(uv.x - 0.5, 2.0); }")
    (tmp_path / "pytest.ini").write_text(
        "[pytest]\npasswright_files = *.frag\npasswright_waive = domain\npasswright_examples = 1\n"
    )
    (tmp_path / "test_mine.py").write_text(WAIVING)
    output = pytest_in(tmp_path, "--strict-markers")
    assert "1 failed, 3 passed" in output and "both.glsl:1: division-by-zero" in output
    assert "a reference is required" in pytest_in(tmp_path, "one.frag", "--passwright-require-reference")
