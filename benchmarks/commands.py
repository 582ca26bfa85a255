"""Sides that are whole processes, timed from start to exit."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import passwright as pw

from .rows import require

PASSWRIGHT = Path(sys.executable).with_name("passwright")


def run(*command: object, folder: Path | None = None, **environment: object) -> subprocess.CompletedProcess[str]:
    """Run a command that must succeed."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # warm caches include Python's own
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=variables, cwd=folder, check=False
    )
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr.strip().splitlines()[-1:]}")
    return done


def saved(path: str | Path) -> np.ndarray:
    """The linear colours of a saved picture."""
    return pw.Picture(path).pixels[..., :3]


def require_drawn(pixels: np.ndarray) -> None:
    require(np.ptp(pixels[..., :3], axis=(0, 1)).any(), "the picture is blank")
