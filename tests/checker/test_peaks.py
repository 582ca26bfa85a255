"""A narrow peak inside a fragment's error box, as a highlight on a filtered normal map is."""

import numpy as np

import passwright as pw
from passwright.backends.ranges import sampling


class ShownTexel(pw.SurfacePass):
    glsl = "in vec3 bump; void apply(inout Fragment f) { f.color.rgb = bump; }"


class Highlight(pw.SurfacePass):
    centre: pw.Vec3
    glsl = """
    in vec3 bump;
    void apply(inout Fragment f) {
        vec3 away = (bump - centre) / 0.005;
        f.color.rgb = vec3(1.0 / (1.0 + dot(away, away)));
    }"""

    def reference(self, f):
        away = (f.attribute("bump") - self.centre) / 0.005
        f.color[:, :3] = 1 / (1 + (away**2).sum(axis=1, keepdims=True))


def test_the_top_of_a_peak_is_allowed_and_nothing_above_it(monkeypatch):
    noise = np.random.default_rng(0).integers(0, 2, (4, 4, 3)).astype(float)
    quad, white = pw.shapes.quad(), np.ones((1, 1, 4), np.float32)
    mesh = pw.Mesh(quad, uvs=quad.uvs * 0.35 + 0.2, material={"bump": noise})
    scene = pw.Scene([mesh], pw.Camera(eye=(0.05, 0.1, 3), target=(0.05, 0.1, 0), height=1))
    texels = pw.check(pw.Pipeline([ShownTexel()], size=(1, 1)), scene, white)
    allowed = texels.low[0, 0, :3] + (0.3, 0.7, 0.35) * (texels.high - texels.low)[0, 0, :3]
    pipeline = pw.Pipeline([Highlight(centre=allowed.tolist())], size=(1, 1))
    assert pw.check(pipeline, scene, white).status != "failed"
    assert pw.check(pipeline, scene, white * np.float32([2, 2, 2, 1])).status == "failed"
    # As where a pixel has many layers or samples, or many other pixels are searched with it.
    monkeypatch.setattr(sampling, "MOST_CLIMBS", 0)
    assert pw.check(pipeline, scene, white).status != "failed"
    monkeypatch.setattr(sampling, "REACHES", ())
    monkeypatch.setattr(sampling, "REFINEMENTS", 0)
    assert pw.check(pipeline, scene, white).status == "failed"


class Glint(Highlight):
    """It has no foot that reaches the corners or the diagonal of the texel's range."""

    def reference(self, f):
        away = (f.attribute("bump")[:, :2] - self.centre[:2]) / 0.001
        f.color[:, :3] = np.maximum(1 - (away**2).sum(axis=1, keepdims=True), 0)


def test_a_peak_is_found_anywhere_in_a_texels_range():
    quad, white = pw.shapes.quad(), np.ones((1, 1, 4), np.float32)
    mesh = pw.Mesh(quad, uvs=quad.uvs * 0 + 0.5, material={"bump": np.indices((2, 2, 3)).sum(axis=0) % 2.0})
    scene = pw.Scene([mesh], pw.Camera(eye=(0.05, 0.1, 3), target=(0.05, 0.1, 0), height=1))
    pipeline = pw.Pipeline([Glint(centre=(0.496, 0.504, 0.5))], size=(1, 1))  # filtering may err by 2/256
    assert pw.check(pipeline, scene, white).status != "failed"


class Steps(pw.SurfacePass):
    """Black below an edge and white above it, with a sliver of bright red between."""

    name = "steps"
    edge: float
    glsl = """
    in vec3 bump;
    void apply(inout Fragment f) {
        f.color.rgb = bump.r < edge ? vec3(0) : bump.r < edge + 1e-6 ? vec3(3, 0, 0) : vec3(1);
    }"""

    def reference(self, f):
        above = f.attribute("bump")[:, :1] - self.edge
        f.color[:, :3] = np.where(above < 0, 0, np.where(above < 1e-6, (3, 0, 0), 1))


def test_a_sliver_beside_a_jump_is_allowed_and_no_other_colour(monkeypatch):
    noise = np.random.default_rng(0).integers(0, 2, (4, 4, 3)).astype(float)
    quad, red = pw.shapes.quad(), np.float32([[[1, 0, 0, 1]]])
    mesh = pw.Mesh(quad, uvs=quad.uvs * 0.35 + 0.2, material={"bump": noise})
    scene = pw.Scene([mesh], pw.Camera(eye=(0.05, 0.1, 3), target=(0.05, 0.1, 0), height=1))
    texels = pw.check(pw.Pipeline([ShownTexel()], size=(1, 1)), scene, red)
    pipeline = pw.Pipeline([Steps(edge=float(texels.low[0, 0, 0] + texels.high[0, 0, 0]) / 2)], size=(1, 1))
    assert pw.check(pipeline, scene, red * np.float32([3, 1, 1, 1])).status != "failed"
    assert pw.check(pipeline, scene, red * np.float32([6, 1, 1, 1])).status == "failed"
    monkeypatch.setattr(sampling, "REFINEMENTS", 0)
    assert pw.check(pipeline, scene, red * np.float32([3, 1, 1, 1])).status == "failed"
