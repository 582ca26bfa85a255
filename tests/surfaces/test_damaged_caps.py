"""Caps of damaged meshes, against the generalised winding number of the undamaged ones."""

import numpy as np
import pytest

import passwright as pw

MARGIN = 1e-3  # samples nearer than this to the section's edge are not judged


def faces_of(shape):
    return shape.positions[shape.triangles]


def torus(count=8):
    turn, round_tube = np.meshgrid(*[np.arange(count) * 2 * np.pi / count] * 2)
    radius = 0.35 + 0.15 * np.cos(round_tube)
    a = np.dstack([radius * np.cos(turn), radius * np.sin(turn), 0.15 * np.sin(round_tube)])
    b, c, d = np.roll(a, -1, 1), np.roll(a, -1, (0, 1)), np.roll(a, -1, 0)
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


CONVEX = [faces_of(shape) for shape in (pw.shapes.box(), pw.shapes.sphere(6), pw.shapes.cylinder(8))]


def shells(rng):
    """The shells of a model: a body alone, hollow, with an island, with a part inside, or overlapping another."""
    first, second = (CONVEX[index] for index in rng.integers(len(CONVEX), size=2))
    return [
        [first],
        [torus()],
        [first, second[:, ::-1] / 2],
        [first, first[:, ::-1] * 0.75, second / 4],
        [first, second / 2],
        [first, second + rng.integers(1, 4, 3) / 8],
        [torus(), second * (0.5, 0.5, 1)],
    ][rng.integers(7)]


def some(rng, faces):
    return faces[rng.random(len(faces)) < rng.choice([0.05, 0.3, 1])]


def t_junctions(rng, faces):
    chosen = rng.random(len(faces)) < 0.3
    a, b, c = np.roll(faces[chosen], rng.integers(3), axis=1).swapaxes(0, 1)
    middle = a + (b - a) * rng.choice([0.5, rng.uniform(0.1, 0.9)])
    return np.concatenate([faces[~chosen], np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)])


def retriangulated(faces):
    a, b, c = faces.swapaxes(0, 1)
    return np.concatenate([np.stack([p, q, (a + b + c) / 3], 1) for p, q in ((a, b), (b, c), (c, a))])


DAMAGE = {
    "none": lambda rng, faces, away: faces,
    "doubled": lambda rng, faces, away: np.r_[faces, some(rng, faces)],
    "doubled and reversed": lambda rng, faces, away: np.r_[faces, some(rng, faces)[:, ::-1]],
    "doubled with other triangles": lambda rng, faces, away: np.r_[faces, retriangulated(some(rng, faces))],
    "t-junctions": lambda rng, faces, away: t_junctions(rng, faces),
    "a gap": lambda rng, faces, away: faces[~away],
}


def winding_numbers(faces, points):
    """The solid angle that the faces subtend at each point, over 4π (Van Oosterom and Strackee)."""
    a, b, c = (faces[None] - points[:, None, None]).transpose(2, 0, 1, 3)
    la, lb, lc = (np.linalg.norm(corner, axis=-1) for corner in (a, b, c))
    below = la * lb * lc + np.vecdot(a, b) * lc + np.vecdot(b, c) * la + np.vecdot(c, a) * lb
    return np.arctan2(np.vecdot(a, np.cross(b, c)), below).sum(axis=1) / (2 * np.pi)


def times_covered(caps, points, normal):
    faces = np.concatenate([np.empty((0, 3, 3)), *(faces_of(cap.geometry) for cap in caps)])
    sides = np.cross(np.roll(faces, -1, axis=1) - faces, points[:, None, None] - faces) @ normal
    return ((sides > 0).all(axis=-1) | (sides < 0).all(axis=-1)).sum(axis=1)


def random_plane(rng, faces):
    """Anywhere, or through a vertex, an edge or a face."""
    a, b, c = faces[rng.integers(len(faces))]
    anyhow = rng.normal(size=3)
    point, normal = [
        (rng.uniform(-0.3, 0.3, 3), anyhow),
        (np.zeros(3), np.eye(3)[rng.integers(3)]),
        (a, np.eye(3)[rng.integers(3)]),
        (a, anyhow),
        (a, np.cross(b - a, anyhow)),
        (a, np.cross(b - a, c - a)),
    ][rng.integers(6)]
    return point, normal / np.linalg.norm(normal) * rng.choice([-1, 1])


def wrong_samples(seed, damage):
    """How many points of a random cut are capped other than once inside the solid and never outside it."""
    rng = np.random.default_rng(seed)
    clean = shells(rng)
    whole = np.concatenate(clean)
    point, normal = random_plane(rng, whole)
    heights = (whole - point) @ normal
    away = (heights > MARGIN).all(axis=1) | (heights < -MARGIN).all(axis=1)
    shell = np.repeat(np.arange(len(clean)), [len(faces) for faces in clean])
    away &= np.isin(np.arange(len(whole)), [rng.choice(np.flatnonzero(shell == own)) for own in range(len(clean))])
    # One mesh, one for each shell, or one for each of three materials.
    owner = [0 * shell, shell, rng.integers(3, size=len(whole))][rng.integers(3)]
    harm = DAMAGE[damage]
    parts = [harm(rng, whole[owner == index], away[owner == index]) for index in np.unique(owner)]
    parts = [part for part in parts if len(part)]
    inside_out = bool(rng.integers(2))
    # Rounded as a file would round them.
    meshes = [pw.Mesh(part.reshape(-1, 3).astype(np.float32), inside_out=inside_out) for part in parts]
    cut = pw.make_pass("clip_plane", normal=normal, point=point, cap=(1, 1, 0, 0.5))

    points = rng.uniform(-0.6, 0.8, (60, 3))
    points -= np.outer((points - point) @ normal, normal)
    covered = times_covered(cut.contribute(meshes), points, normal)

    def solid(places):
        """On both sides of the plane, since a face that lies in it is drawn itself."""
        return np.logical_and(*(winding_numbers(whole, places + side * 1e-5 * normal) > 0.5 for side in (-1, 1)))

    steps = MARGIN * np.linalg.svd(normal[None])[2][1:]
    doubtful = np.flatnonzero(covered != solid(points))
    return sum((solid(points[index] + np.r_[steps, -steps]) != covered[index]).all() for index in doubtful)


@pytest.mark.parametrize("damage", DAMAGE)
def test_random_cuts_are_capped_once_wherever_the_winding_number_says_solid(damage):
    # A ring touched along its ridge (twice), its hole pinched against its rim, and its hole nearly filled by a box.
    rare = [735, 2255, 6340, 10380]
    assert [seed for seed in [*range(50), *rare] if wrong_samples(seed, damage)] == []
