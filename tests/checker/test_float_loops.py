"""A loop whose float counter lands on its limit, so that drivers turn it a different number of times."""

import pytest

import passwright as pw

STEPS = """vec4 apply(sampler2D image, vec2 uv) {
    float turns = 0.0;
    for (%s) turns += 0.25;
    return vec4(turns);
}"""


@pytest.mark.parametrize(
    ("loop", "status"),
    [("float x = uv.x; x < uv.x + 0.3; x += 0.1", "inconclusive"), ("int i = 0; i < 3; i++", "portable")],
)
def test_its_line_is_named_and_the_advice_works(cpu, tmp_path, loop, status):
    (file := tmp_path / "steps.glsl").write_text(STEPS % loop)
    pipeline = pw.Pipeline([pw.make_pass("shader", file=file)], size=(5, 3))
    verdict = pw.check(pipeline, None, cpu.render(pipeline))
    assert verdict.status == status
    assert ("steps.glsl:3 counts with a float" in verdict.reason) == (status == "inconclusive")
