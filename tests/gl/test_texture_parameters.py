"""A picture that is uploaded for a parameter must not disturb the draw that needs it."""

import numpy as np
import pytest

import passwright as pw

SCENE = pw.Scene([pw.Mesh(pw.shapes.quad(), scale=3)], pw.Camera((0, 0, 3), height=2))
DRAWS = ["opaque", "sorted", "weighted_oit", *({"use": "depth_peel", "method": method} for method in ("peel", "lists"))]


class Stencil(pw.SurfacePass):
    name = "stencil"
    mask: pw.ImageSource
    glsl = "void apply(inout Fragment f) { f.color.rgb *= texture(mask, f.uv).rgb; }"

    def reference(self, f):
        f.color[:, :3] *= f.read(self.mask).sample(f.uv)[:, :3]


@pytest.mark.parametrize("draw", DRAWS, ids=str)
def test_the_first_frame_has_the_texture(any_renderer, draw):
    pipeline = pw.Pipeline([Stencil(mask=np.full((4, 4, 3), (0.25, 0.5, 0.75))), draw], size=(8, 8))
    for _ in range(2):
        assert any_renderer.render(pipeline, SCENE).pixels == pytest.approx(np.full((8, 8, 4), (0.25, 0.5, 0.75, 1)))


def test_a_surface_pass_with_a_texture_verifies(gl):
    pw.testing.assert_verified(Stencil, examples=30, device=gl)


def test_more_lists_than_the_driver_has_blocks_are_refused_by_name(gl):
    holes = [{"use": "holes", "rects": [[0, 0, 0.1, 0.1]]}] * 100
    with pytest.raises(pw.PasswrightError, match="list parameters in the surface passes of one mesh: 100 is past"):
        gl.render(pw.Pipeline(holes, size=(4, 4)), SCENE)
