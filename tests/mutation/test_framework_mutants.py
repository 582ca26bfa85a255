"""Bugs that only the scenes made for them can show: in the margins of a tie, and round a shader file."""

import pytest

import passwright as pw
from mutation.mechanical import UNSHRUNK
from mutation.mutants import DEPTH, glsl

MUTANTS = [
    glsl("library", "a margin is a third too small", DEPTH, "min(PW_THICKNESS * (", "min(0.66 * PW_THICKNESS * ("),
    glsl("shader", "a picture keeps its alpha in its colour", "shader/to_srgb.glsl", "max(linear.a, 1e-6)", "1.0"),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_it_is_killed(mutant, tmp_path):
    with mutant.planted():
        report = pw.verify(mutant.technique, examples=5, settings=UNSHRUNK, failures=tmp_path)
    [failure] = report.failures
    assert failure.kind == ("law" if mutant.technique == "library" else "range")
