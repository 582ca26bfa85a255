"""Renderers shared by the whole suite. With no GL driver, the tests that need one fail."""

import pytest
from hypothesis import HealthCheck, settings

import passwright as pw
from passwright.verification.campaign.isolation import spare

spare.IDLE_SECONDS = 600  # the tests that run a pass in another process are far apart, and starting one is slow

# The same examples on every run, and no clock: a first run compiles kernels.
settings.register_profile(
    "suite", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("suite")


@pytest.fixture(scope="session")
def cpu():
    with pw.Renderer("cpu") as renderer:
        yield renderer


@pytest.fixture(scope="session")
def gl():
    with pw.Renderer("gl") as renderer:
        yield renderer


@pytest.fixture(params=["cpu", "gl"])
def any_renderer(request):
    return request.getfixturevalue(request.param)


def pytest_collection_modifyitems(items):
    """Mark the tests that render on the shared GL renderer, so that they can run again on another driver."""
    for item in items:
        parameters = getattr(item, "callspec", None) and item.callspec.params
        if "gl" in getattr(item, "fixturenames", ()) or (parameters or {}).get("any_renderer") == "gl":
            item.add_marker("gl")
