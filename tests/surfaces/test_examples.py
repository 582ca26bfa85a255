import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import passwright as pw

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.toml"))
SCENES = ["cutouts", "cutouts_sorted", "wall", "cylinder", "teapot", "spinning_teapot", "cutaway", "sweeping_plane"]


@pytest.mark.parametrize("name", SCENES)
def test_a_scene_draws_a_legal_frame(any_renderer, caplog, name):
    pipeline, scene = pw.load(ROOT / "examples" / f"{name}.toml", size=(64, 40), overrides={"samples": 1})
    pixels = any_renderer.render(pipeline, scene, time=1).pixels
    assert len(np.unique(pixels)) > 100
    verdict = pw.check(pipeline, scene, pixels, time=1)
    assert verdict.ok, verdict
    assert not caplog.records  # every cut part is closed


def test_the_gallery_shows_every_example():
    page = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    assert sorted(re.findall(r"\(\.\./examples/(\w+\.toml)\)", page)) == sorted(path.name for path in EXAMPLES)


def test_one_command_rebuilds_a_picture(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples" / "gallery.py", "--out", tmp_path, "cylinder"], check=True)
    with Image.open(tmp_path / "cylinder.webp") as picture:
        assert picture.size == (960, 600)
