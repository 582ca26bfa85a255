"""Third-party image passes that read depth, layers and time, or change the size, verify like any other."""

import numpy as np
import pytest
from pydantic import Field

import passwright as pw


class Inspect(pw.ImagePass):
    name = "inspect"
    index: int = Field(1, ge=-1, le=3)
    glsl = """
    vec4 apply(sampler2D image, vec2 uv) {
        return vec4(pw_layer(index, uv).rg, pw_layer_depth(index, uv) - pw_depth(uv), 1.0);
    }"""

    def reference(self, image, uv):
        color = image.layer(self.index, uv)
        color[..., 2], color[..., 3] = image.layer_depth(self.index, uv) - image.depth(uv), 1
        return color


class Flicker(pw.ImagePass):
    name = "flicker"
    glsl = "vec4 apply(sampler2D image, vec2 uv) { return texture(image, uv) * (0.5 + 0.5 * cos(pw_time)); }"

    def output_size(self, size):
        return size[0] // 2 + 1, size[1] * 2

    def reference(self, image, uv):
        return image.sample(uv) * (0.5 + 0.5 * np.cos(image.time))


class WrongLayer(Inspect):
    glsl = Inspect.glsl.replace("pw_layer_depth(index", "pw_layer_depth(0")


class StoppedClock(Flicker):
    glsl = Flicker.glsl.replace("pw_time", "0.0")


@pytest.mark.parametrize(("kind", "status"), [
    (Inspect, "passed"), (Flicker, "passed"), (WrongLayer, "failed"), (StoppedClock, "failed")
])  # fmt: skip
def test_right_ones_pass_and_wrong_ones_fail(gl, tmp_path, kind, status):
    report = pw.verify(kind, examples=40, device=gl, failures=tmp_path)
    assert report.status == status, report
