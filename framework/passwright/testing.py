"""Assertions for tests, and tests made from passes and pipeline files."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .core.arguments import several
from .core.errors import PasswrightError
from .verification.running_test import RUNNING_TEST

if TYPE_CHECKING:
    from .graph.pipeline import Pipeline
    from .pass_api.base import Pass
    from .pass_api.plugins.registry import Plugins
    from .scene.scene import Scene
    from .verification.check.verdict import Verdict
    from .verification.results import Report


def _with_settings(given: dict[str, Any]) -> dict[str, Any]:
    """The options, with what pytest's settings and markers say. Waivers add up, and otherwise a keyword wins."""
    from .backends.ranges.waivers import as_rules

    if (test := RUNNING_TEST.get()) is None:
        return given
    rules = frozenset[str]().union(*map(as_rules, (*test.waive, given.get("waive"))))
    return {"require_reference": test.require_reference} | given | {"waive": rules}


def assert_valid(pipeline: "Pipeline", scene: "Scene | None", frame: Any, **options: Any) -> "Verdict":
    """Fail unless a correct GPU may have made `frame`. The options are those of `check`.

    Under Hypothesis, an example that leaves too much undecided, such as one edge and nothing else, is discarded.
    """
    __tracebackhide__ = True
    from hypothesis import currently_in_test_context, reject

    from .verification.check.api import check
    from .verification.check.decision import NOT_PORTABLE

    if not (verdict := check(pipeline, scene, frame, **_with_settings(options))).ok:
        if verdict.status == "inconclusive" and NOT_PORTABLE not in verdict.reason and currently_in_test_context():
            reject()
        if test := RUNNING_TEST.get():
            test.outcomes.append(verdict)
        raise AssertionError(str(verdict))
    return verdict


def assert_verified(target: Any = None, scene: "Scene | None" = None, **options: Any) -> "Report":
    """Fail unless `verify`, with these arguments, passes."""
    __tracebackhide__ = True
    from .verification.campaign.run import verify

    guards = test.guards if (test := RUNNING_TEST.get()) else {}
    if not (report := verify(target, scene, **guards | _with_settings(options))).ok:
        raise AssertionError(str(report))
    return report


def collect(*targets: Any, plugins: "Plugins" = (), **options: Any) -> Callable[..., None]:
    """A pytest test with a case for each target: `test_verified = collect(Vignette, "scenes/*.toml")`.

    A target is a pass, its name, or a pattern of files, relative to the caller's file. With none, every registered
    pass is a case. The options are those of `verify`.
    """
    import pytest

    from .verification.subjects.folders import runnable

    folder = Path(sys._getframe(1).f_code.co_filename).parent
    plugins = [folder / plugin if isinstance(plugin, str | Path) else plugin for plugin in several(plugins)]
    cases: list[tuple[str, Any]] = []
    for target in targets or _every_pass(plugins):
        if isinstance(target, Path) or (isinstance(target, str) and "." in target):
            cases += [(path.name, path) for path in runnable(_matching(folder, Path(target)))[0]]
        else:
            cases.append((getattr(target, "name", str(target)), target))

    def test(passwright_verify: Callable[..., Any], target: Any) -> None:
        __tracebackhide__ = True
        passwright_verify(target, plugins=plugins, **options)

    pytest.mark.parametrize("target", [pytest.param(target, id=name) for name, target in cases])(test)
    return test


def saved_passes(plugin: str) -> list[type["Pass"]]:
    """The passes of a saved failure. The plugin file that is saved with it calls this."""
    from .verification.reports.saved_passes import load_classes

    return load_classes(Path(plugin).parent)


def _every_pass(plugins: "Plugins") -> list[str]:
    from .pass_api.plugins.registry import Registry
    from .verification.subjects.finding import is_a_runner

    return [name for name, kind in Registry(plugins).items() if not is_a_runner(kind)]


def _matching(folder: Path, pattern: Path) -> list[Path]:
    root = Path(pattern.anchor) if pattern.is_absolute() else folder
    paths = (
        [root / pattern] if (root / pattern).exists() else sorted(root.glob(str(pattern.relative_to(pattern.anchor))))
    )
    if not paths:
        raise PasswrightError(f"no file matches {str(pattern)!r} in {str(root)!r}")
    return paths
