"""Makes the textures and the model that the 3D examples use: python examples/art/make_scene_art.py"""

from pathlib import Path

import numpy as np
from manifold3d import CrossSection, Manifold, OpType
from PIL import Image, ImageColor

HERE = Path(__file__).parent


def blend(first, second, share):
    first, second = (np.array(ImageColor.getrgb(c) if isinstance(c, str) else c, float) for c in (first, second))
    return first + np.clip(share, 0, 1)[..., None] * (second - first)


def save(name, rgb, alpha=1.0):
    alpha = np.broadcast_to(np.clip(alpha, 0, 1), rgb.shape[:2])[..., None]
    # Clear texels are black, as paint programs leave them: the case that gives other renderers a dark rim.
    rgba = np.dstack([rgb * (alpha > 0.002), 255 * alpha])
    Image.fromarray(rgba.round().astype(np.uint8)).save(HERE / name, optimize=True)


def grid(size):
    return np.meshgrid(np.linspace(-1, 1, size), np.linspace(1, -1, size))


def flower():
    x, y = grid(256)
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    back, front = (
        reach * (0.45 + 0.55 * np.abs(wave(4 * angle)) ** 0.6) for reach, wave in ((0.96, np.cos), (0.78, np.sin))
    )
    rgb = blend("#8c8c8c", "#ececec", (radius - 0.45) * 2)
    rgb = blend(rgb, blend("#b4b4b4", "#ffffff", (radius - 0.15) * 2.2), (front - radius) * 60)
    rgb = blend(rgb, blend("#ffe14a", "#e08a12", radius * 5), (0.2 - radius) * 80)
    save("flower.png", rgb, (np.maximum(back, front) - radius) / 0.05)


def leaf():
    x, y = grid(256)
    half_width = 0.5 * np.cos(y * np.pi / 2) ** 1.1 * (1 - 0.3 * y) + 0.012 * np.sin(40 * y)
    ribs = np.abs(np.sin(12 * (y - 1.1 * np.abs(x)))) / 9
    rgb = blend("#2d7a4b", "#8cc860", (y + 1) / 2 + 0.2 * np.sign(x))
    rgb = blend(rgb, "#d2ee9c", 0.7 - 45 * np.minimum(np.abs(x) / 1.5, ribs))
    save("leaf.png", rgb, (half_width - np.abs(x)) / 0.04)


def bricks():
    y, x = np.mgrid[:320, :640]
    row, x = y // 16, x + y // 16 % 2 * 20
    shade = np.random.default_rng(2).random((20, 17))[row, x // 40]
    mortar = (y % 16 < 2) | (x % 40 < 2)
    save("bricks.png", blend(blend("#9c452f", "#cf7b52", shade), "#dcd0bd", mortar))


def turned(*profile):
    """A solid of revolution about z, from points of radius and z."""
    return Manifold.revolve(CrossSection.non_zero([np.array(profile, float)]), 40)


def ring(inner, outer, bottom, top):
    return turned((inner, bottom), (outer, bottom), (outer, top), (inner, top))


def gear(teeth, bottom=-10, top=10):
    """Straight-flanked teeth, on a pitch circle whose radius is their number."""
    angles = 2 * np.pi * (np.arange(teeth)[:, None] + np.array([-0.34, -0.13, 0.13, 0.34])).ravel() / teeth
    radii = teeth + np.tile([-2, 2, 2, -2], teeth)
    outline = np.c_[radii * np.cos(angles), radii * np.sin(angles)]
    return CrossSection([outline]).extrude(top - bottom).translate((0, 0, bottom))


def round_about(part, count, radius, start=0):
    return Manifold.batch_boolean(
        [part.translate((radius, 0, 0)).rotate((0, 0, start + 360 * i / count)) for i in range(count)], OpType.Add
    )


def gearbox():
    """A planetary gearbox in a clear housing, as an OBJ file with a material for each part."""
    outside = [(9, -44), (20, -44), (24, -26), (54, -22), (54, -6), (62, -6), (62, 6), (54, 6), (54, 26), (32, 34)]
    inside = [(32, 62), (13, 62), (13, 57), (26, 57), (26, 29), (49, 21), (49, -17), (9, -20)]
    shaft = turned((0, 14), (36, 14), (36, 20), (15, 23), (15, 40), (12, 40), (12, 84), (10, 86), (0, 86))
    balls = round_about(Manifold.sphere(4.5, 12).translate((0, 0, 48)), 8, 19)
    parts = {
        "housing": (turned(*outside, *inside), "#9cc8ee", 0.12),
        "ring": (ring(0, 48.7, -10, 10) - gear(42, -11, 11).scale((1.01, 1.01, 1)), "#8794a8", 1),
        "planets": (round_about(gear(15) - ring(0, 5.3, -11, 11), 3, 27), "#f0b429", 1),
        "sun": (gear(12) + turned((0, -68), (7, -68), (8.5, -66), (8.5, 0), (0, 0)), "#e2533d", 1),
        "carrier": (shaft + round_about(ring(0, 5, -13, 15), 3, 27), "#2fa39a", 1),
        "races": (ring(12.2, 15.5, 41, 55) + ring(22.5, 25.8, 41, 55), "#8794a8", 1),
        "balls": (balls, "#f4f4f6", 1),
    }
    model, materials, start = ["mtllib gearbox.mtl"], [], 1
    for name, (solid, color, alpha) in parts.items():
        mesh = solid.rotate((0, 0, 90)).to_mesh()
        materials += [
            f"newmtl {name}",
            "Kd {:.3f} {:.3f} {:.3f}".format(*np.divide(ImageColor.getrgb(color), 255)),
            f"d {alpha}",
        ]
        model += [f"o {name}", f"usemtl {name}"]
        model += ["v {:g} {:g} {:g}".format(*point) for point in mesh.vert_properties.astype(float).round(2)]
        model += ["f {} {} {}".format(*face) for face in mesh.tri_verts + start]
        start += len(mesh.vert_properties)
    for suffix, lines in ((".obj", model), (".mtl", materials)):
        (HERE / f"gearbox{suffix}").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for make in (flower, leaf, bricks, gearbox):
        make()
