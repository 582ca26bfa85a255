"""Saved failures replay anywhere, and a report folder shows the last run and loses nothing of the user's."""

import ast
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import passwright as pw
from passwright.app.cli.app import run
from passwright.verification.reports.definitions import definition_of
from passwright.verification.reports.folder import ReportFolder

BAD = "vec4 apply(sampler2D image, vec2 uv) { return vec4(sqrt(uv.x - 0.5)); }"
GOOD = BAD.replace("- 0.5", "+ 0.5")
REPORT = Path("passwright-report")
TESTS = """
from pathlib import Path

import pytest
import passwright as pw
from passwright.testing import assert_verified
from helpers import GAIN

Path("ran").write_text(open(".secret").read())
GLSL = "vec4 apply(sampler2D image, vec2 uv) { return vec4(%s); }"

class Base(pw.ImagePass):
    def reference(self, image, uv):
        return image.sample(uv) * 0 + GAIN

class InModule(Base):
    name = "blur"
    glsl = Path("fx/a.glsl")

def test_in_module():
    assert pw.verify(InModule, examples=1).ok

def test_in_function(passwright_verify):
    value = "0.25"
    class Local(Base):
        name = "local"
        glsl = GLSL % value
    passwright_verify(Local, examples=1)

@pytest.mark.parametrize("value", ["+0.75", "-0.75"])
def test_made(value):
    class Made(Base):
        name = "made"
        glsl = GLSL % value
    assert_verified(Made, examples=1)

def test_expected():
    assert not pw.verify(InModule, examples=1).ok
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def replays(folder=REPORT):
    reports = (json.loads(file.read_text()) for file in sorted(folder.rglob("report.json")))
    return [shlex.split(report["results"][0]["failure"]["replay"])[1:] for report in reports]


def download(tmp_path):
    """To another machine, as an artifact, which has no hidden files."""
    shutil.copytree(REPORT, tmp_path / "elsewhere" / REPORT, ignore=shutil.ignore_patterns(".*"))
    os.chdir(tmp_path / "elsewhere")
    shutil.rmtree(tmp_path / "project")


def python(*words, **variables):
    return subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True, env=os.environ | variables)


def test_passes_of_a_test_file_replay_from_an_artifact(tmp_path, capsys):
    write("sub/pytest.ini", "[pytest]")
    write("sub/test_mine.py", TESTS)
    write("sub/helpers.py", "GAIN = 0.5")
    write("sub/fx/a.glsl", '#include "../../value.inc"\nvec4 apply(sampler2D image, vec2 uv) { return vec4(VALUE); }')
    write("value.inc", "#define VALUE 0.25")
    write(".secret", "key")
    done = python(
        "pytest",
        "sub",
        "-p",
        "no:cacheprovider",
        "--passwright-sarif",
        "a.sarif",
        GITHUB_ACTIONS="true",
        GITHUB_WORKSPACE=".",
    )
    assert "4 failed, 1 passed" in done.stdout and len(replays()) == 4, done.stdout
    assert "\n::error file=sub/fx/a.glsl,line=2,title=wrong-pixel::blur: colour at" in done.stdout
    assert len(json.loads(Path("sub/a.sarif").read_text())["runs"][0]["results"]) == 4
    assert not list(REPORT.rglob(".secret"))
    local = next(command for command in replays() if "local" in command[1])
    write("sub/test_mine.py", TESTS.replace('value = "0.25"', 'value = "0.5"'))
    assert run([*local, "-n", "0"]) == 0  # it sees the fix

    download(tmp_path)
    before = contents(REPORT)
    for command in replays():
        capsys.readouterr()
        assert run([*command, "-n", "0"]) == 1 and "outside the allowed (0.4999" in capsys.readouterr().out
    assert before.items() <= contents(REPORT).items() and not Path("ran").exists()
    write("a.glsl", GOOD), write("test_new.py", "def test(passwright_verify): passwright_verify('a.glsl', examples=0)")
    assert " 1 passed in" in python("pytest", "-p", "no:cacheprovider").stdout  # and none of the copies was collected
    assert not list(REPORT.glob("*test_mine*/index.html"))


def test_a_plugin_replays_on_the_same_driver_and_on_workers(tmp_path):
    write("fx/plugin.py", "from kinds import *\n@pw.hookimpl\ndef passwright_passes(): return [OffCentre]")
    shutil.copy(Path(__file__).with_name("samples.py"), "fx/kinds.py")
    command = ["passwright", "verify", "--plugin", "fx/plugin.py", "--pass", "off_centre", "-n", "3"]
    assert python(*command, GALLIUM_DRIVER="softpipe", LIBGL_ALWAYS_SOFTWARE="1").returncode == 1
    download(tmp_path)
    done = python("passwright", *replays()[0], "-n", "1", "-j", "2", GALLIUM_DRIVER="llvmpipe")
    assert done.returncode == 1 and "(softpipe" in done.stdout and "llvmpipe" not in done.stdout, done.stderr
    assert "the copy that was saved with the failure is used in place of" in done.stderr


def test_another_checkout_is_tested_and_the_report_stays(tmp_path):
    write("fx/a.glsl", BAD)
    assert run(["verify", "fx/a.glsl", "-n", "0"]) == 1
    download(tmp_path)
    before, [command] = contents(REPORT), replays()
    assert run([*command, "-n", "0"]) == 1 and (REPORT / "replay/index.html").exists()
    write("fx/a.glsl", GOOD)
    assert run([*command, "-n", "0"]) == 0 and contents(REPORT) == before


def test_both_versions_travel(tmp_path):
    write("new.glsl", GOOD.replace("0.5", "0.6")), write("old.glsl", GOOD)
    assert run(["verify", "new.glsl", "--against", "old.glsl", "-n", "0"]) == 1
    download(tmp_path)
    assert run([*replays()[0], "-n", "0"]) == 1


def test_a_class_with_its_glsl_from_git_travels(tmp_path):
    write("a.glsl", GOOD)
    plugin = "import passwright as pw\nclass A(pw.ImagePass): name, glsl = 'a', 'a.glsl'\n"
    write("plugin.py", plugin := plugin + "@pw.hookimpl\ndef passwright_passes(): return [A]")
    for words in ("init", "add .", "-c user.name=A -c user.email=a@example.org -c commit.gpgsign=false commit -m A"):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    write("a.glsl", GOOD.replace("0.5", "0.6"))
    assert run(["verify", "--plugin", "plugin.py", "--pass", "a", "--against", "git:HEAD", "-n", "1"]) == 1
    download(tmp_path)
    [command] = replays()
    assert run([*command, "-n", "0"]) == 1
    write("a.glsl", GOOD), write("plugin.py", plugin)
    assert run([*command, "-n", "0"]) == 0


def test_a_green_run_removes_the_red_report():
    write("a.glsl", BAD)
    assert run(["verify", "a.glsl", "-n", "0"]) == 1
    assert run([*replays()[0], "-n", "0"]) == 1
    write("a.glsl", GOOD)
    assert run(["verify", "a.glsl", "-n", "0"]) == 0 and not REPORT.exists()


def test_a_green_run_keeps_what_is_the_users_and_what_it_did_not_try():
    for name in "abc":
        write(f"{name}.glsl", BAD)
    assert run(["verify", "a.glsl", "b.glsl", "c.glsl", "-n", "0"]) == 1
    edited = REPORT / "b-glsl-domain-1.toml"
    write(edited, edited.read_text() + "# mine\n"), write(REPORT / "a-glsl-domain-1.data/notes.txt", "mine")
    write("a.glsl", GOOD), write("b.glsl", GOOD)
    gone = ("a-glsl", "index", "report", "junit")
    kept = {
        file: data for file, data in contents(REPORT).items() if data == b"mine" or not file.parts[1].startswith(gone)
    }
    assert run(["verify", "a.glsl", "b.glsl", "-n", "0"]) == 0 and contents(REPORT) == kept


def test_a_page_of_the_users_is_not_written_over(gl):
    write("a.glsl", BAD), write("site/index.html", "<title>Mine</title>")
    with pytest.raises(pw.PasswrightError, match="is no report"):
        pw.verify("a.glsl", device=gl, report="site")
    assert contents("site") == {Path("site/index.html"): b"<title>Mine</title>"}


@pytest.mark.parametrize(
    ("source", "qualname", "lines"),
    [
        ("import a, b\nx = a.f()\nclass A(b.B): pass\nprint(A)", "A", [1, 3]),
        (
            "T = []\nfor i in (1, 2): T.append(i)\nclass A:\n def f(self): return T, g()\ndef g(): pass",
            "A",
            [1, 2, 3, 5],
        ),
        ("x = 1\nif __name__ == '__main__':\n class A: y = x\n x = run(A)", "A", [1, 3]),
        ("def test(image):\n class A:\n  def f(self, image): return image\n A.z = 1", "test.<locals>.A", [2, 4]),
        ("def test(x):\n y = x + 1\n class A: z = y", "test.<locals>.A", None),
        ("for x in 1, 2:\n class A: z = x", "A", None),
        ("class A: pass\nclass A: pass", "A", None),
    ],
)
def test_a_definition_has_only_the_statements_that_it_needs(source, qualname, lines):
    statements = definition_of(ast.parse(source), qualname)
    assert (statements and [statement.lineno for statement in statements]) == lines


@pytest.mark.parametrize("fixed", [False, True])
def test_replaying_an_artifact_of_another_name_leaves_both_reports(fixed):
    write("a.glsl", BAD), write("b.glsl", BAD)
    assert run(["verify", "a.glsl", "-n", "0"]) == 1
    artifact = REPORT.rename("passwright-report-llvmpipe")
    assert run(["verify", "b.glsl", "-n", "0"]) == 1
    before = contents(REPORT), contents(artifact)
    write("a.glsl", GOOD if fixed else BAD)
    assert run(["verify", str(next(artifact.glob("*.toml"))), "-n", "0"]) == (not fixed)
    assert contents(REPORT) == before[0] and before[1].items() <= contents(artifact).items()
    assert (artifact / "replay" / "index.html").exists() != fixed


def test_a_replay_takes_the_files_of_the_checkout_that_it_runs_in(tmp_path):
    write("a.glsl", BAD)
    assert run(["verify", "a.glsl", "-n", "0"]) == 1
    [command], other = replays(), shutil.copytree(".", tmp_path / "other")
    write("a.glsl", GOOD)
    os.chdir(other)
    assert run([*command, "-n", "0"]) == 1


def test_a_run_that_is_cut_short_leaves_no_page_of_failures_that_are_gone(monkeypatch):
    write("a.glsl", BAD), write("b.glsl", GOOD)
    assert run(["verify", "a.glsl", "-n", "0"]) == 1
    write("a.glsl", GOOD)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ReportFolder, "finish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        pw.verify(["a.glsl", "b.glsl"], examples=0, failures=REPORT)
    assert not contents(REPORT)
