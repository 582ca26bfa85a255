"""A pass that exits, crashes or hangs is a failure that names it, and Ctrl-C always ends a run."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import distributed
import psutil
import pytest

import passwright as pw

PLUGIN = """
import ctypes, os, pathlib, re, sys, time
import passwright as pw

class Bad(pw.ImagePass):
    name = "bad"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv) * 0.5; }"

    def reference(self, image, uv):
        return image.sample(uv) * 0.5

    def METHOD:
        BODY

@pw.hookimpl
def passwright_passes():
    return [Bad]
"""
REFERENCE = "reference(self, image, uv)"
GAIN = 0.5


class Scaled(pw.ImagePass):
    name = "scaled"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv) * 0.5; }"

    def reference(self, image, uv):
        return image.sample(uv) * GAIN


@pytest.fixture(scope="module")
def scheduler():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        yield cluster.scheduler_address


def plugin(folder, body, method=REFERENCE):
    law = method.startswith("holds")
    text = PLUGIN.replace("def METHOD", "@pw.Law\n    " * law + f"def {method}").replace("BODY", body)
    (folder / "bad.toml").write_text('size = [64, 2048]\n[[pass]]\nuse = "bad"\n')
    (path := folder / "bad.py").write_text(text)
    return path


def command(folder, *words):
    return [sys.executable, "-m", "passwright", *words, "--plugin", str(folder / "bad.py")]


@pytest.mark.parametrize(
    ("method", "body", "said"),
    [
        (REFERENCE, "raise SystemExit(0)", "reference() raised SystemExit(0)"),
        ("holds(self, trial)", "sys.exit()", "the law 'holds' raised SystemExit()"),
        ("output_size(self, size)", "sys.exit(0)", "output_size() raised"),
        ("expects_hdr(self)", "sys.exit(0)", "expects_hdr() raised"),
        ("render_gl(self, gpu, image)", "ctypes.string_at(0)", "render_gl() crashed the process: Segmentation fault"),
        (REFERENCE, "re.match('(a+)+b', 'a' * 99)", "reference() didn't return within 0.5 s"),  # it keeps the GIL
    ],
)
def test_it_fails_by_name(method, body, said, tmp_path):
    timeout = 0.5 if "re.match" in body else None
    path = plugin(tmp_path, body, method)
    result = pw.verify("bad", plugins=[path], examples=2, timeout=timeout, failures=tmp_path / "out")["bad"]
    assert (result.status, result.failure.blamed) == ("failed", "bad")
    assert f"bad: {said}" in result.reason and f"{path}:1" in result.reason
    assert "bad" in result.failure.path.read_text() and "shrunk" not in str(result)


def test_a_pass_of_a_test_file_fails_at_its_line(tmp_path):
    class Skips(Scaled):
        def reference(self, image, uv):
            pytest.skip("no")

    line = Skips.reference.__code__.co_firstlineno + 1
    reason = pw.verify(Skips, examples=1, failures=tmp_path).results[0].reason
    assert reason.startswith("scaled: reference() raised Skipped(") and reason.endswith(f"({__file__}:{line})")


def test_a_pass_that_cannot_run_leaves_the_others_their_results(tmp_path):
    options = {"plugins": [plugin(tmp_path, "return {}['nope']")], "examples": 2, "failures": tmp_path / "out"}
    report = pw.verify(["threshold", "bad", "tonemap"], **options)
    assert [result.status for result in report.results] == ["passed", "unverified", "passed"] and not report
    assert "KeyError: 'nope'" in report["bad"].reason and "bad.py:13" in report["bad"].reason
    with pytest.raises(pw.PasswrightError, match="KeyError"):
        pw.verify("bad", **options)


def test_the_other_passes_are_still_verified_after_an_exit(tmp_path):
    plugin(tmp_path, "os._exit(0)")
    words = command(tmp_path, "verify", "--pass", "bad", "--pass", "threshold", "-n", "2", "--jobs", "2")
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1 and "bad: reference() ended the process" in done.stdout
    assert "passed       threshold" in done.stdout


@pytest.mark.parametrize(
    ("body", "said"),
    [("sys.exit(0)", "raised SystemExit(0)"), ("ctypes.string_at(0)", "crashed"), ("time.sleep(999)", "didn't return")],
)
def test_on_a_cluster_it_fails_by_name_and_the_rest_still_run(body, said, scheduler, tmp_path):
    options = {"plugins": [plugin(tmp_path, body)], "failures": tmp_path / "out", "scheduler": scheduler}
    report = pw.verify(["bad", "tonemap"], examples=2, timeout=0.5 if "sleep" in body else None, **options)
    assert f"bad: reference() {said}" in report["bad"].reason and report["tonemap"].ok


def test_under_pytest_a_crash_fails_one_test_and_the_rest_still_run(tmp_path):
    plugin(tmp_path, "ctypes.string_at(0)")
    (tmp_path / "pytest.ini").write_text("[pytest]\npasswright_plugins = bad.py\npasswright_examples = 2\n")
    (tmp_path / "test_it.py").write_text('from passwright.testing import collect\ntest = collect("bad", "threshold")')
    words = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert "1 failed, 1 passed" in done.stdout and "bad: reference() crashed the process" in done.stdout


def test_a_plain_assertion_follows_the_timeout_of_pytest(tmp_path):
    plugin(tmp_path, "time.sleep(999)")
    test = "from passwright.testing import *\ndef test(): assert_verified('bad', plugins='bad.py', examples=1)"
    (tmp_path / "test_it.py").write_text(test)
    words = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--passwright-timeout", "0.5"]
    assert "didn't return within 0.5 s" in subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("body", "method"),
    [("os._exit(0)", REFERENCE), ("ctypes.CDLL(None).exit(0)", REFERENCE), ("sys.exit(0)", "reads(self)")],
)
def test_render_never_ends_as_if_it_had_succeeded(body, method, tmp_path):
    plugin(tmp_path, body, method)
    words = command(tmp_path, "render", "bad.toml", "--device", "cpu", "-o", "out.png")
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 2 and "pass 'bad'" in done.stderr and "bad.py:" in done.stderr


@pytest.mark.parametrize("words", [("verify", "--pass", "bad"), ("render", "bad.toml", "-d", "cpu", "-o", "out.png")])
def test_ctrl_c_ends_a_hung_run_and_its_workers(words, tmp_path):
    # A render's first band is made alone, and the others on several threads.
    hang = "pathlib.Path('hung').touch() or time.sleep(999)"
    plugin(tmp_path, f"return image.sample(uv) * 0.5 if len(uv) == 512 and uv.max(axis=1)[0, 1] > 0.9 else {hang}")
    variables = os.environ | {"PASSWRIGHT_THREADS": "2"}
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores Ctrl-C
    with psutil.Popen(command(tmp_path, *words), cwd=tmp_path, env=variables, preexec_fn=as_in_a_terminal) as process:
        while not (tmp_path / "hung").exists():
            assert process.poll() is None
            time.sleep(0.05)
        workers = process.children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    _, left = psutil.wait_procs(workers, 5)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)


def test_the_worker_runs_the_code_as_it_is_now(gl, monkeypatch, tmp_path):
    reference = Scaled.reference
    assert pw.verify(Scaled, examples=2, device=gl).ok
    monkeypatch.setitem(globals(), "GAIN", 0.7)
    failure = pw.verify(Scaled, examples=2, device=gl, failures=tmp_path)["scaled"].failure
    assert type(failure.example.pipeline.passes[-1]) is Scaled and Scaled.reference is reference


def test_a_pass_that_cannot_be_sent_runs_here_with_a_note(gl):
    lock = threading.Lock()

    class Locked(Scaled):
        def reference(self, image, uv):
            with lock:
                return image.sample(uv) * 0.5

    report = pw.verify(Locked, examples=2, device=gl)
    assert report.ok and "ran in this process" in str(report)
