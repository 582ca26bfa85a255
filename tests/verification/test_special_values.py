"""Generated fragments have the values at which formulas break, and a finding says which parameters it needs."""

from typing import Literal

import pytest
from pydantic import Field

import passwright as pw


@pytest.mark.parametrize("zero", [
    "max(f.color.r, max(f.color.g, f.color.b))",
    "distance(f.uv, vec2(1.0))",
    "length(f.view_normal.xy)",
])  # fmt: skip
def test_a_surface_pass_meets_special_values(gl, tmp_path, zero):
    class Divide(pw.SurfacePass):
        name = "divide"
        glsl = f"void apply(inout Fragment f) {{ float d = {zero}; f.color.rgb *= (d * f.color.a) / d; }}"

    report = pw.verify(Divide, examples=30, device=gl, failures=tmp_path)
    assert [finding.rule for finding in report.findings] == ["division-by-zero"]


def test_a_finding_lists_the_parameters_that_differ_from_their_defaults(gl, tmp_path):
    class Root(pw.ImagePass):
        name = "root"
        count: int = Field(3, ge=3, le=3)
        mode: Literal["a", "b"] = "a"
        glsl = "vec4 apply(sampler2D image, vec2 uv) { return vec4(mode == mode_b ? sqrt(-uv.x) : float(count)); }"

    [failure] = pw.verify(Root(count=3, mode="b"), examples=1, device=gl, failures=tmp_path).failures
    assert ' pixels, with root.mode = "b"\n' in str(failure)
