"""What the ranges of a draw allow, and what they demand."""

import numpy as np
import pytest

import passwright as pw
from checker.flat import SIDE, accepts, filled, job, rectangle
from passwright.images.mipmaps import MipChain

RED, BLUE = (1, 0, 0, 0.5), (0, 0, 1, 0.5)
BLUE_ON_RED, RED_ON_BLUE = (0.25, 0, 0.5, 0.75), (0.5, 0, 0.25, 0.75)


def test_a_shared_edge_through_pixel_centres_is_covered_exactly_once():
    quad = job([rectangle(color=RED)])
    assert pw.check(*quad, filled((0.5, 0, 0, 0.5))).tightness == 1
    for wrong in (0, 0, 0, 0), (0.75, 0, 0, 0.75):
        pixels = filled((0.5, 0, 0, 0.5))
        pixels[4, 3] = wrong
        fault = pw.check(*quad, pixels).fault
        assert (fault.x, fault.y) == (3, 4)


def test_a_shared_vertex_on_a_pixel_centre_is_covered_exactly_once():
    corners = [[3.5, 3.5, 0], [-9, -9, 0], [20, -7, 0], [19, 21, 0], [3, 30, 0], [-8, 17, 0]]
    fan = job([pw.Mesh(corners, [[0, i, i % 5 + 1] for i in range(1, 6)], color=RED)])
    verdict = pw.check(*fan, filled((0.5, 0, 0, 0.5)))
    assert verdict.ok
    assert verdict.tightness == 1


def test_an_open_edge_through_pixel_centres_may_go_either_way_but_a_sixteenth_further_may_not():
    for covered in (3, 4):
        pixels = filled(0)
        pixels[:, :covered] = 1
        assert pw.check(*job([rectangle(-1, -2, 3.5, 11)]), pixels).ok
        assert pw.check(*job([rectangle(-1, -2, 3.5 + 1 / 16, 11)]), pixels).ok == (covered == 4)


def test_the_very_same_triangle_twice_must_keep_its_order():
    twins = job([rectangle(color=RED), rectangle(color=BLUE)])
    assert accepts(twins, BLUE_ON_RED)
    assert not accepts(twins, RED_ON_BLUE)


def test_so_must_other_triangles_in_one_plane():
    coplanar = job([rectangle(color=RED), rectangle(-1, -2, 9, 9, color=BLUE)])
    assert accepts(coplanar, BLUE_ON_RED)
    assert not accepts(coplanar, RED_ON_BLUE)
    assert not accepts(coplanar, (0, 0, 0.5, 0.5))


@pytest.mark.parametrize(("use", "right", "wrong"), [
    ("depth_peel", RED_ON_BLUE, BLUE_ON_RED),
    ("sorted", RED_ON_BLUE, BLUE_ON_RED),
    ("opaque", (1, 0, 0, 1), (0, 0, 1, 1)),
])  # fmt: skip
def test_a_ten_thousandth_of_a_unit_decides_the_order(use, right, wrong):
    pair = job([rectangle(z=1e-4, color=RED), rectangle(color=BLUE)], use)
    assert accepts(pair, right)
    assert not accepts(pair, wrong)


def test_a_limit_on_layers_is_demanded():
    quads = [rectangle(z=z / 10, color=(1, 1, 1, 0.2)) for z in range(10)]
    limited = job(quads, pw.make_pass("depth_peel", layers=4))
    assert accepts(limited, 1 - 0.8**4)
    assert not accepts(limited, 1 - 0.8**5)
    assert not accepts(job(quads), 1 - 0.8**4)


def test_a_triangle_passes_the_depth_that_it_wrote_and_one_behind_it_does_not():
    meshes = [rectangle(name="wall", color=(1, 0, 0, 1)), rectangle(name="glass", color=BLUE)]
    draws = pw.make_pass("opaque", meshes=["wall"]), pw.make_pass("depth_peel", meshes=["glass"])
    assert accepts(job(meshes, *draws), (0.5, 0, 0.5, 1))
    assert not accepts(job(meshes, *draws), (1, 0, 0, 1))
    assert accepts(job([meshes[0], meshes[1].replace(translate=(0, 0, -0.01))], *draws), (1, 0, 0, 1))


def test_alpha_exactly_at_a_cutoff_may_go_either_way():
    at_cutoff = job([rectangle(color=RED)], pw.make_pass("alpha_test", cutoff=0.5))
    assert accepts(at_cutoff, (0.5, 0, 0, 0.5))
    assert accepts(at_cutoff, 0)
    assert not accepts(job([rectangle(color=RED)], pw.make_pass("alpha_test", cutoff=0.499)), 0)


def test_a_face_in_a_clip_plane_must_be_kept():
    in_plane = job([rectangle(z=0.3)], pw.make_pass("clip_plane", normal=(0, 0, 1), point=(0, 0, 0.3)))
    assert accepts(in_plane, 1)
    assert not accepts(in_plane, 0)


def test_a_feature_thinner_than_the_error_box_is_found_before_a_pixel_is_blamed():
    centre = 3.5 / SIDE
    slit = pw.make_pass("holes", rects=[[centre + 0.1 / 256 / SIDE, -1, centre + 0.4 / 256 / SIDE, 2]])
    pixels = filled(1)
    pixels[:, 3] = 0
    assert pw.check(*job([rectangle()], slit), pixels).ok
    pixels[:, 4] = 0
    assert pw.check(*job([rectangle()], slit), pixels).fault.x == 4


def test_samples_are_averaged():
    pixels = filled(0)
    pixels[:, :3], pixels[:, 3] = 1, 0.5
    assert pw.check(*job([rectangle(right=3.5)], samples=4), pixels).tightness == 1
    pixels[:, 3] = 1
    assert not pw.check(*job([rectangle(right=3.5)], samples=4), pixels)


class Brightest(pw.DrawPass):
    name = "brightest"

    def reference(self, stack):
        return np.maximum(stack.behind, stack.color.max(axis=1))


class Nearest(pw.DrawPass):
    name = "nearest"

    def reference(self, stack):
        return stack.color[np.arange(len(stack.color)), stack.depth.argmin(axis=1)]


def test_a_black_box_draw_is_run_on_every_set_and_order():
    assert accepts(job([rectangle(color=RED), rectangle(z=1, color=BLUE)], Brightest()), (1, 0, 1, 0.5))
    assert not accepts(job([rectangle(color=RED), rectangle(z=1, color=BLUE)], Brightest()), (1, 0, 0, 0.5))
    coplanar = job([rectangle(color=RED), rectangle(-1, -2, 9, 9, color=BLUE)], Nearest())
    assert accepts(coplanar, RED)
    assert accepts(coplanar, BLUE)
    assert not accepts(coplanar, 0)


def test_one_that_asks_for_depth_order_is_held_to_the_ties():
    class OnTop(pw.DrawPass):
        name = "on_top"

        def reference(self, stack):
            return stack.reordered(stack.far_to_near())[:, -1]

    coplanar = job([rectangle(color=RED), rectangle(-1, -2, 9, 9, color=BLUE)], OnTop())
    assert accepts(coplanar, BLUE)
    assert not accepts(coplanar, RED)


def test_nearly_all_pixels_of_random_triangles_are_tight(cpu):
    random = np.random.default_rng(7)
    drawn = tight = 0
    for _ in range(40):
        mesh = pw.Mesh(random.normal(size=(36, 3)), colors=random.uniform(size=(36, 4)))
        pipeline, scene = pw.Pipeline(size=(48, 32)), pw.Scene([mesh], pw.Camera(eye=(0, 1, 3), near=0.25, far=16))
        verdict = pw.check(pipeline, scene, cpu.render(pipeline, scene))
        assert verdict.ok, verdict
        drawn, tight = drawn + verdict.drawn, tight + verdict.tight
    assert drawn > 30_000
    assert tight / drawn >= 0.97


def test_a_sliver_may_show_either_of_its_faces():
    class Glare(pw.SurfacePass):
        name = "glare"

        def reference(self, f):
            f.color[:, :3] = np.where(f.front, 0, 50)[:, None]

    def middle_row(height):
        return job([pw.Mesh([[-1, 3.5, 0], [9, 3.5, 0], [4, 3.5 + height, 0]])], Glare())

    pixels = filled(0)
    pixels[4, 3] = (50, 50, 50, 1)
    assert not pw.check(*middle_row(1e-3), pixels).fault
    assert pw.check(*middle_row(0.5), pixels).fault


@pytest.mark.parametrize("passes", [["opaque"], ["depth_peel"], ["edges", "depth_peel"]])
def test_leaving_out_hidden_fragments_widens_no_range(cpu, monkeypatch, passes):
    random = np.random.default_rng(1)
    leaf = np.ones((8, 8, 4)) * (random.uniform(size=(8, 8, 1)) > 0.5)
    cards = pw.Mesh(random.normal(size=(90, 3)), uvs=random.uniform(size=(90, 2)), texture=leaf, alpha_mode="mask")
    pipeline, scene = pw.Pipeline(["light", *passes], size=(96, 96)), pw.Scene([cards], pw.Camera((0, 0, 4)))
    frame = cpu.render(pipeline, scene)
    in_waves = pw.check(pipeline, scene, frame)
    monkeypatch.setattr("passwright.backends.ranges.sampling.PROBES_AT_ONCE", 10**9)
    at_once = pw.check(pipeline, scene, frame)
    assert in_waves.ok and at_once.ok
    narrower = np.array([in_waves.low - at_once.low, at_once.high - in_waves.high])
    assert narrower.min() > -1e-5
    # A line of doubtful depth ties with all that it spans, so in a few pixels a hidden fragment counted as on top.
    assert (narrower > 1e-5).any(axis=(0, 3)).mean() <= 0.001 * ("edges" in passes)


def test_a_unit_normal_may_be_a_rounding_short():
    class Rim(pw.SurfacePass):
        name = "rim"

        def reference(self, f):
            f.color[:, :3] = np.maximum(1 - np.abs(f.view_normal[:, 2:]), 0) ** 0.1

    rim = (2.0**-24) ** 0.1
    assert accepts(job([rectangle()], Rim()), (rim, rim, rim, 1))
    assert not accepts(job([rectangle()], Rim()), (0.5, 0.5, 0.5, 1))


@pytest.mark.parametrize(("sheared", "coarsest"), [(False, 1.5), (True, 1.6)])
def test_the_mip_level_follows_the_footprint(monkeypatch, sheared, coarsest):
    # Each level holds its own number, and each side of the footprint is two texels long.
    levels = tuple(np.full((32 >> n, 32 >> n, 4), (n, n, n, 1), np.float32) for n in range(6))
    monkeypatch.setattr(MipChain, "_kept", levels)
    quad = rectangle(texture=levels[0])
    uvs = quad.uvs @ ([[1, 0], [1, 0]] if sheared else np.eye(2)) / 2
    verdict = pw.check(*job([quad.replace(uvs=uvs)]), filled(1))
    tilt = 0.006 if sheared else 0.003  # snapping can change so small a triangle's slopes by 0.2% each
    assert (verdict.low[4, 2, 0], verdict.high[4, 2, 0]) == pytest.approx((0.5 - tilt, coarsest + tilt), abs=1e-3)


@pytest.mark.parametrize(("shade", "scatters"), [(np.sign, False), (lambda x: np.sin(x * 1e9), True)])
def test_a_value_on_a_threshold_is_not_taken_for_chaos(shade, scatters):
    class Shaded(pw.SurfacePass):
        name = "shaded"

        def reference(self, f):
            f.color[:, :3] = 0.5 + shade(f.normal[:, :1]) / 2

    assert bool(pw.check(*job([rectangle()], Shaded()), filled((0.5, 0.5, 0.5, 1))).unstable) == scatters
