"""The sweep's part for pytest: whole runs that use each assertion, fixture and collector, and two that use none."""

import re
import sys
from pathlib import Path

import passwright as pw

from .. import scenes
from ..commands import run
from ..rows import Work, require

#: How many tests a run has, where the work is in their number.
TESTS = {"small": 1, "large": 10}
UNRELATED = {"small": 1, "large": 2_000}
COLLECTED = {"small": 1, "large": 200}
EXAMPLES = 10

PLAIN = """
import pytest

@pytest.mark.parametrize("number", range({count}))
def test_nothing(number):
    pass
"""
VALID = """
import passwright as pw

def test_valid({fixture}):
    pipeline, scene = pw.load("scene.toml")
    pw.testing.assert_valid(pipeline, scene, {fixture}.render(pipeline, scene))
"""
OWN_PASS = """
import pytest
import passwright as pw

class Dim(pw.ImagePass):
    name = "dim"
    glsl = "vec4 apply(sampler2D image, vec2 uv) {{ return texture(image, uv) * 0.5; }}"

    def reference(self, image, uv):
        return image.sample(uv) * 0.5

@pytest.mark.parametrize("seed", range({count}))
def test_verified(seed, {fixture}):
    {function}(Dim, examples={examples}, seed=seed)
"""
COLLECT = """
from passwright.testing import collect

test_verified = collect("*.frag", examples={examples})
"""
SHADER = "void mainImage(out vec4 c, in vec2 at) {{ c = vec4(at / iResolution.xy, {number}.0 / 256.0, 1.0); }}"


def _pytest(folder: Path, count: int, *options: str) -> Work:
    """A run in which `count` tests pass, or are collected."""

    def check(first: str) -> None:
        require(re.search(rf"\b{count} (passed|tests? collected)", first), f"not {count} tests: {first[-200:]}")

    command = sys.executable, "-m", "pytest", "-q", *options
    return Work(lambda _: run(*command, folder=folder).stdout, check=check)


def _project(name: str, scale: str, test: str = "", settings: str = "", shaders: int = 0) -> Path:
    (folder := Path(f"pytest-{name}-{scale}")).mkdir()
    (folder / "test_it.py").write_text(test)
    (folder / "pytest.ini").write_text(f"[pytest]\n{settings}\n")
    for number in range(shaders):
        (folder / f"{number}.frag").write_text(SHADER.format(number=number))
    return folder


def unrelated(name: str, scale: str, *options: str) -> Work:
    count = UNRELATED[scale]
    return _pytest(_project(name, scale, PLAIN.format(count=count)), count, *options)


def valid(name: str, scale: str, shot: scenes.Shot, fixture: str) -> Work:
    folder = _project(name, scale, VALID.format(fixture=fixture))
    pw.save(folder / "scene.toml", shot.pipeline, shot.scene)
    return _pytest(folder, 1)


def verified(name: str, scale: str, function: str, fixture: str = "") -> Work:
    test = OWN_PASS.format(count=TESTS[scale], function=function, fixture=fixture, examples=EXAMPLES)
    return _pytest(_project(name, scale, test), TESTS[scale])


def collected(name: str, scale: str, by_setting: bool, runs: bool) -> Work:
    count = (TESTS if runs else COLLECTED)[scale]
    test = "" if by_setting else COLLECT.format(examples=EXAMPLES)
    settings = f"passwright_files = *.frag\npasswright_examples = {EXAMPLES}" if by_setting else ""
    return _pytest(_project(name, scale, test, settings, count), count, *[] if runs else ["--collect-only"])
