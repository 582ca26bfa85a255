"""Faults that users of other renderers report, each with its right result worked out by arithmetic.

Unless a test says otherwise: 64×64, a flat view of −1..1 with larger z nearer, on opaque black.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import passwright as pw

FLAT = pw.Camera(eye=(0, 0, 3), height=2, near=1, far=5)
RED, GREEN, BLUE, YELLOW = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)


@pytest.fixture(params=[("cpu", "auto"), ("gl", "auto"), ("gl", "peel"), ("gl", "lists")], ids="-".join)
def draw(request):
    """Renders meshes through some surface passes and `depth_peel`, by each method of each device."""
    device, method = request.param
    renderer = request.getfixturevalue(device)

    def render(meshes, *surfaces, layers=None, keep=(), camera=FLAT, **settings):
        peel = pw.make_pass("depth_peel", method=method, layers=layers)
        pipeline = pw.Pipeline([*surfaces, peel], **{"size": (64, 64), "background": "black"} | settings)
        return renderer.render(pipeline, pw.Scene(meshes, camera), keep=keep)

    return render


def sheet(rgb=(1, 1, 1), alpha=1.0, *, z=0.0, slope=0.0, **fields):
    """A quad that fills the view, on z + slope × x."""
    quad = pw.shapes.quad()
    positions = quad.positions * 2
    positions[:, 2] = z + slope * positions[:, 0]
    return pw.Mesh(quad.replace(positions=positions), color=(*rgb, alpha), **fields)


def assert_color(pixels, rgb):
    assert_allclose(pixels[..., :3], np.broadcast_to(rgb, pixels[..., :3].shape), atol=1e-4)


def count(frame, rgb):
    return int((np.abs(frame.pixels[..., :3] - rgb) < 1e-4).all(axis=-1).sum())


@pytest.mark.parametrize("order", [1, -1])
def test_a_nested_object_shows(draw, order):
    outer = pw.Mesh(pw.shapes.box(), color=(*RED, 0.2), scale=1.5)
    inner = pw.Mesh(pw.shapes.box(), color=(*GREEN, 0.5))
    assert_color(draw([outer, inner][::order]).pixels[16:48, 16:48], (0.24, 0.6, 0))


def test_crossing_surfaces_blend_in_each_half_s_own_order(draw):
    pixels = draw([sheet(RED, 0.5, slope=0.5), sheet(BLUE, 0.5, slope=-0.5)]).pixels
    assert_color(pixels[:, 32:], (0.5, 0, 0.25))
    assert_color(pixels[:, :32], (0.25, 0, 0.5))


def test_a_coplanar_layer_is_kept(draw):
    assert_color(draw([sheet(RED, 0.5), sheet(BLUE, 0.5)]).pixels, (0.25, 0, 0.5))


def test_there_is_no_seam_where_surfaces_meet(draw):
    pixels = draw([sheet(RED, 0.5, slope=0.001), sheet(BLUE, 0.5, slope=-0.001)]).pixels
    assert_allclose(pixels[..., 0] + pixels[..., 2], 0.75, atol=1e-4)


def test_every_layer_is_peeled_and_a_limit_is_reported(draw):
    sheets = [sheet(alpha=0.2, z=z / 10) for z in range(10)]
    whole, limited = draw(sheets), draw(sheets, layers=4)
    assert_color(whole.pixels, 1 - 0.8**10)
    assert_color(limited.pixels, 1 - 0.8**4)
    assert (whole.cut_short, limited.cut_short) == (0, 64 * 64)


def test_peeling_works_with_antialiasing(draw):
    assert_color(draw([sheet(RED, 0.5)], samples=4).pixels, (0.5, 0, 0))


def test_a_saved_png_has_straight_alpha(draw, tmp_path):
    mesh = sheet().replace(color="#c8643266")
    draw([mesh], background="transparent").save(tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as saved:
        assert np.abs(np.asarray(saved, int) - (200, 100, 50, 102)).max() <= 1


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_shared_edge_through_pixel_centres_is_drawn_once(draw, degrees):
    assert_color(draw([sheet(alpha=0.5, rotate=(0, 0, degrees))]).pixels, 0.5)


@pytest.mark.parametrize("mode", ["discard", "alpha"])
def test_clipped_parts_are_gone_from_depth_and_layers_too(draw, mode):
    clip = pw.make_pass("clip_plane", normal=(1, 0, 0), meshes=["red"], mode=mode)
    frame = draw([sheet(RED, z=0.5, name="red"), sheet(GREEN)], clip, keep=["depth", "layers"])
    nearest, *deeper = frame.layers
    for pixels, depth in ((frame.pixels, frame.depth), nearest):
        assert_color(pixels[:, :32], GREEN)
        assert_color(pixels[:, 32:], RED)
        assert_allclose(depth, np.tile(np.repeat([0.5, 0.375], 32), (64, 1)), atol=1e-6)
    assert not any(layer.pixels[:, :32].any() for layer in deeper)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("rotate", "point", "scale"),
    [((0, 0, 0), (0, 0, 0.3), 1), ((25, 40, 10), (0.1, -0.2, 0.3), 1), ((-70, 10, 33), (30, 7, -11), 50)],
)
def test_a_face_lying_in_the_plane_is_drawn_whole(draw, rotate, point, scale, side):
    mesh = sheet(rotate=rotate, translate=point, scale=scale)
    camera = pw.Camera(eye=np.add(point, (0.7, 1.1, 2.9)), target=point)
    clip = pw.make_pass("clip_plane", normal=side * mesh.transform[:3, 2], point=point)
    whole = count(draw([mesh], camera=camera), 1)
    assert whole > 1000
    assert count(draw([mesh], clip, camera=camera), 1) == whole


def test_a_cut_solid_looks_solid(draw):
    clip = pw.make_pass("clip_plane", normal=(0, 0, -1), cap="yellow")
    assert count(draw([pw.Mesh(pw.shapes.box())], clip), YELLOW) == 1024


def window_texture():
    texels = np.full((64, 64, 4), 255, np.uint8)
    texels[16:48, 16:48] = 0
    return texels


@pytest.mark.parametrize("hole", ["holes", "clear texels"])
def test_a_hole_hides_nothing(draw, hole):
    cuts = [pw.make_pass("holes", rects=[(0.25, 0.25, 0.75, 0.75)], meshes=["wall"])] if hole == "holes" else []
    meshes = [sheet(z=0.5, name="wall", texture=None if cuts else window_texture(), filter="nearest"), sheet(RED)]
    assert count(draw(meshes, *cuts), RED) == 1024
    # Had the hole taken depth in the first draw, the second would not get through it.
    assert count(draw(meshes, *cuts, pw.make_pass("opaque", meshes=["wall"])), RED) == 1024


@pytest.mark.parametrize("cutoff", ["alpha_test", "mask"])
def test_foliage_keeps_its_coverage_at_a_distance(draw, cutoff):
    opaque = np.resize([1, 3, 5, 7], (16, 16, 1, 1))
    blocks = np.arange(16).reshape(4, 4) < opaque
    texels = np.full((64, 64, 4), 255, np.uint8)
    texels[..., 3] = 255 * blocks.swapaxes(1, 2).reshape(64, 64)
    leaves = sheet(texture=texels, alpha_mode="mask" if cutoff == "mask" else "blend")
    passes = [pw.make_pass("alpha_test", cutoff=0.5)] if cutoff == "alpha_test" else []
    drawn = draw([leaves], *passes, size=(16, 16), background="transparent").pixels[..., 3] > 0
    assert drawn.mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(("texel", "hidden"), [(255, 0), (0, 255)], ids=["dark rim", "white rim"])
def test_a_cut_out_has_no_rim(draw, texel, hidden):
    texels = np.array([[[texel] * 3 + [255], [hidden] * 3 + [0]]], np.uint8)
    sprite = sheet(texture=texels, filter="linear", wrap="clamp")
    frame = draw([sprite], pw.make_pass("alpha_test"), size=(63, 63), background=(texel / 255,) * 3)
    assert_color(frame.pixels, texel / 255)
