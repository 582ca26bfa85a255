"""What the surface passes that remove things leave on screen, on each device."""

import numpy as np
import pytest

import passwright as pw

FLAT = pw.Camera(eye=(0, 0, 3), height=2, near=1, far=5)
SHEET = pw.Mesh(pw.shapes.quad(), scale=2)
X, Y = np.meshgrid(np.linspace(-63, 63, 64) / 64, np.linspace(63, -63, 64) / 64)


def render(renderer, meshes, *passes, camera=FLAT, size=(64, 64), time=0.0):
    return renderer.render(pw.Pipeline(passes, size=size), pw.Scene(meshes, camera), time=time).pixels


@pytest.mark.parametrize(
    ("use", "parameters", "expected"),
    [
        ("holes", {}, X < 2),
        ("holes", {"rects": [(0, 0, 0.25, 0.5), (1, 1, 0.75, 0)]}, ((X > -0.5) | (Y > 0)) & (X < 0.5)),
        ("holes", {"rects": [(9, 9, 1e300, 1e300)] * 511 + [(0, 0, 0.5, 1)]}, X > 0),
        ("clip_plane", {"normal": (1, 2, 5), "point": (0.01, 0, 0)}, X + 2 * Y > 0.01),
        ("clip_plane", {"normal": (0, 1e-300, 0), "mode": "alpha"}, Y > 0),
        ("clip_plane", {"normal": (-1e300, 0, 0), "point": (0.5, 1e18, 0)}, X < 0.5),
        ("section_box", {"low": (0, -0.5, 0), "high": (2, 0.25, 1)}, (X > 0) & (Y > -0.5) & (Y < 0.25)),
        ("section_box", {"low": (0, 0, -1), "high": (2, 0.5, 1), "keep": "outside"}, (X < 0) | (Y < 0) | (Y > 0.5)),
        ("section_box", {"low": (-2, -2, 0), "high": (2, 2, 1), "keep": "outside"}, X < 2),
        ("corner_cut", {"point": (0.5, 0, -1)}, (X < 0.5) | (Y < 0)),
    ],
)
def test_what_is_kept(any_renderer, use, parameters, expected):
    assert ((render(any_renderer, [SHEET], pw.make_pass(use, **parameters))[..., 3] == 1) == expected).all()


@pytest.mark.parametrize(
    ("use", "parameters", "message"),
    [
        ("clip_plane", {"normal": (0, 0, 0)}, "zero normal"),
        ("clip_plane", {"normal": (0, 0, 1), "point": (1e40, 0, 0)}, "point"),
        ("holes", {"rects": [(0, 0, 1, 1)] * 513}, "512"),
        ("section_box", {"low": (0, 0, 0), "high": (1, 0, 1)}, "above low"),
        ("corner_cut", {"normals": [(1, 0, 0), (-2, 0, 0)]}, "parallel"),
    ],
)
def test_what_is_refused(use, parameters, message):
    with pytest.raises(pw.PasswrightError, match=message):
        pw.make_pass(use, **parameters)


@pytest.mark.parametrize(
    "cuts",
    [
        [("clip_plane", {"normal": (-1, -1, -2)})],
        [("clip_plane", {"normal": normal}) for normal in ((-1, 0, -0.3), (0.1, -1, -0.3), (0, 0, -1))],
        [("corner_cut", {})],
        [("section_box", {"low": (-1, -1, -1), "high": (0.2, 0.3, 0.1)})],
    ],
)
def test_no_crack_shows_the_inside(any_renderer, cuts):
    shape = pw.shapes.sphere(8)
    outside, inside = pw.Mesh(shape, cull="back"), pw.Mesh(shape, cull="front", color="red")
    passes = [*(pw.make_pass(use, cap="yellow", **fields) for use, fields in cuts), pw.make_pass("opaque")]
    for turn in range(30):
        camera = pw.Camera(eye=(0.8, 0.7, 1), orbit=(1.2 * turn - 18, 0.4 * turn))
        pixels = render(any_renderer, [inside, outside], *passes, camera=camera, size=(96, 96))
        assert (pixels == (1, 1, 0, 1)).all(axis=-1).sum() > 300
        # On the silhouette, front and back faces meet at one depth.
        covered = np.pad(pixels[..., 3] > 0, 1)
        within = covered[2:, 1:-1] & covered[:-2, 1:-1] & covered[1:-1, 2:] & covered[1:-1, :-2]
        assert (pixels[within, 1] == 1).all()


def test_a_plane_clips_another_s_cap(any_renderer):
    planes = [pw.make_pass("clip_plane", normal=normal, cap="yellow") for normal in ((0, 0, -1), (1, 0, 0))]
    pixels = render(any_renderer, [pw.Mesh(pw.shapes.box())], *planes)
    assert ((pixels == (1, 1, 0, 1)).all(axis=-1) == ((X > 0) & (X < 0.5) & (abs(Y) < 0.5))).all()


def test_a_cap_follows_a_moving_plane(any_renderer):
    track = {"times": [0, 1], "values": [(0, 0, 0), (0, 0, 0.5)]}
    sweep = pw.make_pass("clip_plane", normal=(0, 0, -1), cap="yellow", animate={"point": track})
    for time in (0, 0.5, 0.8):
        pixels = render(any_renderer, [pw.Mesh(pw.shapes.sphere(), scale=1.6)], sweep, time=time)
        expected = np.pi * (0.8**2 - (time / 2) ** 2) * 32**2
        assert (pixels == (1, 1, 0, 1)).all(axis=-1).sum() == pytest.approx(expected, rel=0.015)


@pytest.mark.parametrize("alpha", [0, 0.1, 0.5, 1])
def test_hashed_alpha_keeps_its_share(any_renderer, alpha):
    pixels = render(any_renderer, [SHEET.replace(color=(1, 1, 1, alpha))], pw.make_pass("hashed_alpha"))
    assert set(np.unique(pixels)) <= {0, 1}
    # Four standard deviations.
    assert pixels.mean() == pytest.approx(alpha, abs=4 * (alpha * (1 - alpha)) ** 0.5 / 64)


@pytest.mark.parametrize("layers", ["two meshes", "one mesh", "front and back"])
def test_hashed_layers_are_independent(any_renderer, layers):
    faces = SHEET.geometry.positions[SHEET.geometry.triangles.ravel()] * 2
    parts = {
        "two meshes": [faces, faces],
        "one mesh": [np.r_[faces, np.add(faces, (0, 0, 0.2))]],
        "front and back": [np.r_[faces, faces[::-1]]],
    }
    meshes = [pw.Mesh(part, color=(1, 1, 1, 0.5)) for part in parts[layers]]
    assert render(any_renderer, meshes, pw.make_pass("hashed_alpha")).mean() == pytest.approx(0.75, abs=0.03)


def test_hashed_noise_is_the_same_on_every_device_and_follows_the_seed(cpu, gl):
    glass = [SHEET.replace(color=(1, 1, 1, 0.5))]
    first, second = (render(each, glass, pw.make_pass("hashed_alpha", seed=7)) for each in (cpu, gl))
    assert (first == second).all()
    assert (render(cpu, glass, pw.make_pass("hashed_alpha", seed=8)) == first).mean() == pytest.approx(0.5, abs=0.04)
