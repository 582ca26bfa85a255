import pytest

import passwright as pw
from passwright_passes.blur import Blur


def test_radius_stands_for_a_sigma():
    assert Blur().gaussian == Blur(radius=7).gaussian == Blur(sigma=2).gaussian


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sigma": 2, "radius": 7}, "sigma or radius, not both"),
        ({"radius": 7, "step": 5}, "step = 5 is too large .* which is 4"),
        ({"sigma": 0, "step": 2}, "which is 1"),
        ({"sigma": -1}, "sigma = -1"),
        ({"sigma": float("nan")}, "sigma = nan"),
        ({"sigma": 1e9}, "32768"),
        ({"radius": 0}, "radius = 0"),
        ({"step": 0}, "step = 0"),
        ({"edge": "reflect"}, "'mirror'"),
    ],
)
def test_bad_parameters_are_named(given, message):
    with pytest.raises(pw.PasswrightError, match=message):
        Blur(**given)


def test_the_largest_step_is_allowed_by_radius_and_by_sigma():
    for radius in range(1, 2000):
        step = radius // 2 + 1
        assert Blur(radius=radius, step=step).gaussian == Blur(sigma=(radius - 1) / 3, step=step).gaussian


def test_replace_switches_between_sigma_and_radius():
    assert Blur(radius=7, edge="wrap").replace(sigma=5) == Blur(sigma=5, edge="wrap")
    assert Blur(sigma=5).replace(radius=7) == Blur(radius=7)
    assert Blur(radius=7).replace(step=2) == Blur(radius=7, step=2)


def test_either_width_can_be_animated():
    assert Blur(animate={"radius": {"times": [0, 1], "values": [1, 13]}}).at(0.5).gaussian.sigma == 2


@pytest.mark.parametrize("blur", [Blur(), Blur(radius=7, step=2, edge="mirror"), Blur(radius=7).replace(sigma=3)])
def test_saves_and_loads_back_equal(blur, tmp_path):
    pw.save(tmp_path / "blur.toml", pw.Pipeline([blur]))
    assert pw.load(tmp_path / "blur.toml")[0].passes == (blur,)
