"""Fixtures, options and the collection of pipeline and shader files.

pytest loads this in every project of an environment, so it imports nothing heavy until a test asks for it.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..core.arguments import several
from ..core.errors import PasswrightError
from .pytest_reports import ReportHooks

if TYPE_CHECKING:
    from ..backends.renderer import Renderer
    from ..verification.results import Report

#: Each is an option, `--passwright-seed`, and a key of the configuration file, `passwright_seed`.
SETTINGS = {
    "device": "the device that runs GLSL: gl, gl:N or cpu:glsl",
    "examples": "the number of generated examples for each pass or file",
    "seed": "the seed of the generated examples",
    "precision": "what a driver may get away with: default, float16 or minimum",
    "timeout": "the seconds that one call of a pass's Python may take",
    "database": "the folder of old failures, which run first (default: Hypothesis's database)",
    "against": "the earlier version that is the reference: git:REV, or a folder relative to the root directory",
    "report": "the folder for failures and their reports (default: passwright-report, in the current folder)",
    "sarif": "a file for the findings and failures, as SARIF",
}
LISTS = {
    "files": "patterns of pipeline and shader files to collect as tests, relative to the root directory",
    "waive": "the rules whose findings are accepted",
    "plugins": "Python files of passes, relative to the root directory",
}
REQUIRE_REFERENCE = "fail a pass that is only portable"

_GL = pytest.StashKey["Renderer"]()
_FILES = pytest.StashKey[set[Path]]()


class _PlainImports:
    """Finds Passwright's modules before pytest does.

    pytest rewrites the assertions in all of a plugin's distribution, so it would compile hundreds of modules again:
    once in each fresh environment, and in every run where it can't write beside them.
    """

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        is_ours = name.startswith(("passwright.", "passwright_passes.", "passwright_reference."))
        return PathFinder.find_spec(name, path, target) if is_ours else None


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    sys.meta_path.insert(0, finder := _PlainImports())
    early_config.add_cleanup(lambda: sys.meta_path.remove(finder))


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("passwright")
    for name, text in SETTINGS.items():
        group.addoption(f"--passwright-{name}", help=text, metavar=name.upper())
        parser.addini(f"passwright_{name}", text, default=None)
    for name, text in LISTS.items():
        parser.addini(f"passwright_{name}", text, type="args")
    group.addoption("--passwright-waive", action="append", help=LISTS["waive"], metavar="RULE")
    group.addoption("--passwright-require-reference", action="store_true", help=REQUIRE_REFERENCE)
    parser.addini("passwright_require_reference", REQUIRE_REFERENCE, type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "passwright_waive(*rules): accept these rules' findings in this test")
    config.pluginmanager.register(ReportHooks(config, _setting(config, "report"), _setting(config, "sarif")))


def pytest_report_header(config: pytest.Config) -> list[str]:
    return [_driver(config)] if _is_configured(config) else []


def pytest_report_collectionfinish(config: pytest.Config, items: Sequence[pytest.Item]) -> list[str]:
    """A project with no settings is known to use Passwright only once its tests are found."""
    used = any("passwright_gl" in getattr(item, "fixturenames", ()) for item in items)
    return [_driver(config)] if used and not _is_configured(config) else []


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    config = parent.config
    if not (patterns := config.getini("passwright_files")) or file_path.name == "pyproject.toml":
        return None
    if _FILES not in config.stash:
        from ..pass_api.plugins.registry import Registry
        from ..verification.subjects.folders import is_shader, runnable

        conventions = Registry([config.rootpath / each for each in config.getini("passwright_plugins")]).conventions
        found = {path for pattern in patterns for path in config.rootpath.glob(pattern) if path.is_file()}
        wanted = (path for path in sorted(found) if path.suffix.lower() == ".toml" or is_shader(path, conventions))
        config.stash[_FILES] = set(runnable(wanted, conventions)[0])
    return PipelineFile.from_parent(parent, path=file_path) if file_path in config.stash[_FILES] else None


class PipelineFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield PipelineTest.from_parent(self, name="verify")


class PipelineTest(pytest.Item):
    def runtest(self) -> None:
        _verify(self, self.path)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from .cli.terminal import plain

        is_expected = isinstance(excinfo.value, AssertionError | PasswrightError)
        return plain(str(excinfo.value)) if is_expected else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"verify {self.path.name}"


@pytest.fixture(scope="session")
def passwright_gl(pytestconfig: pytest.Config) -> "Renderer":
    """A renderer on the OpenGL device, shared by the session. With no driver, the test fails: it is never skipped."""
    return _gl(pytestconfig)


@pytest.fixture(scope="session")
def passwright_cpu() -> Iterator["Renderer"]:
    """A renderer on the CPU reference, shared by the session."""
    from ..backends.renderer import Renderer

    with Renderer("cpu") as renderer:
        yield renderer


@pytest.fixture(params=["cpu", "gl"])
def passwright_renderer(request: pytest.FixtureRequest) -> "Renderer":
    """Runs the test once on each device."""
    renderer: Renderer = request.getfixturevalue(f"passwright_{request.param}")
    return renderer


@pytest.fixture
def passwright_verify(request: pytest.FixtureRequest, passwright_gl: "Renderer") -> Callable[..., "Report"]:
    """`assert_verified`, with the session's renderer and settings."""

    def verify(target: Any = None, scene: Any = None, **options: Any) -> "Report":
        __tracebackhide__ = True
        return _verify(request.node, target, scene, **options)

    return verify


def _verify(item: pytest.Item, target: Any, scene: Any = None, *, plugins: Any = (), **options: Any) -> "Report":
    __tracebackhide__ = True
    from ..testing import assert_verified

    config = item.config
    settings = {
        name: value for name in ("examples", "seed", "precision") if (value := _setting(config, name)) is not None
    }
    if database := _setting(config, "database"):
        settings["database"] = config.rootpath / database
    if against := _setting(config, "against"):
        options = {"against": against if against.startswith("git:") else config.rootpath / against} | options
    plugins = [*(config.rootpath / plugin for plugin in config.getini("passwright_plugins")), *several(plugins)]
    return assert_verified(target, scene, plugins=plugins, **{"device": _gl(config)} | settings | options)


def _setting(config: pytest.Config, name: str) -> Any:
    given = config.getoption(f"passwright_{name}")
    given = config.getini(f"passwright_{name}") if given is None else given
    try:
        return int(given) if given is not None and name in ("examples", "seed") else given
    except ValueError:
        raise pytest.UsageError(f"passwright_{name} takes a whole number, not {given!r}") from None


def _is_configured(config: pytest.Config) -> bool:
    settings = [_setting(config, name) is not None for name in SETTINGS]
    return any(settings) or any(config.getini(f"passwright_{name}") for name in LISTS)


def _gl(config: pytest.Config) -> "Renderer":
    from ..backends.renderer import Renderer

    if _GL not in config.stash:
        config.stash[_GL] = Renderer(_setting(config, "device") or "gl")
        config.add_cleanup(config.stash[_GL].close)
    return config.stash[_GL]


def _driver(config: pytest.Config) -> str:
    try:
        return f"passwright: {_gl(config).driver}, seed {_setting(config, 'seed') or 0}"
    except PasswrightError as error:
        return f"passwright: {error}"
