"""Frames that an NVIDIA H100 made: `right` from a plain peeling renderer, `wrong_*` with one bug planted in it."""

from pathlib import Path

import numpy as np
import pytest

import passwright as pw

FOLDERS = sorted((Path(__file__).parent / "recorded").iterdir())


def test_all_the_frames_are_there():
    names = [name for folder in FOLDERS for name in np.load(folder / "frames.npz")]
    assert (names.count("right"), len(names)) == (120, 120 + 59)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_right_frames_pass_and_wrong_ones_fail(folder):
    pipeline, scene = pw.load(folder / "pipeline.toml")
    for name, pixels in np.load(folder / "frames.npz").items():
        verdict = pw.check(pipeline, scene, pixels)
        assert verdict.status == ("passed" if name == "right" else "failed"), f"{name}: {verdict}"
