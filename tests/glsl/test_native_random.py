"""Random programs give one result as machine code with and without AVX-512, on the driver, and on intervals."""

import re

import numpy as np
import pytest

import passwright as pw
from glsl import random_programs
from passwright_reference.glsl import native
from passwright_reference.glsl.frontend import compile_shader
from passwright_reference.glsl.intervals import evaluate

WIDTH, HEIGHT = 11, 5  # no multiple of a vector's width
CELLS = np.stack(np.mgrid[HEIGHT - 1 : -1 : -1, :WIDTH][::-1], axis=-1).reshape(-1, 2)
#: This processor without AVX-512, which is how most take it.
NARROW = native.host()._replace(features=re.sub(r"\+(?=avx512|avx10)", "-", native.host().features))


def on_driver(gl, text):
    class Random(pw.ImagePass):
        name = "random"
        glsl = text + "\nvec4 apply(sampler2D image, vec2 uv) { return evaluate(ivec2(gl_FragCoord.xy)); }"

    return gl.render(pw.Pipeline([Random()], size=(WIDTH, HEIGHT))).pixels.reshape(-1, 4)


def require_agreement(gl, seed):
    text = random_programs.program(seed)
    program = compile_shader(text).program("evaluate")
    ours = native.run(program, {"cell": CELLS}, target=NARROW if seed % 2 else None)["return"]
    theirs, ranges = on_driver(gl, text), evaluate(program, {"cell": CELLS})
    low, high = ranges.low["return"], ranges.high["return"]
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=0, atol=random_programs.DRIFT_ERROR)
    assert not ranges.findings
    for result in ours, theirs:
        assert ((low <= result) & (result <= high)).all()
    return ours, high - low


# Not 9, in which softpipe 22.3 enters a case of a switch that the selector rules out.
@pytest.mark.parametrize("seed", [2, 3, 5, 6, 7, 8, 11, 12, 14, 15, 19, 21])
def test_machine_code_the_driver_and_the_intervals_agree(gl, seed):
    ours, widths = require_agreement(gl, seed)
    assert len(np.unique(ours[:, 0])) > 10  # the lanes took different ways
    assert (widths < 0.01).all(axis=1).mean() > 0.5
