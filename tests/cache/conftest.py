import time

import pytest

import passwright as pw
from workbench import bench  # noqa: F401


@pytest.fixture(autouse=True)
def as_if_just_imported(monkeypatch):
    """The cache distrusts code that was edited since its import, which would fail these tests during any edit."""
    monkeypatch.setattr(pw, "_imported_ns", time.time_ns())
