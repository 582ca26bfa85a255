"""`passwright verify`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...core.errors import PasswrightError
from ...core.naming import make_folder
from ...core.overwriting import refuse_overwriting, refuse_sharing
from ...core.tuning import freeze_imports
from ...verification.running_test import REPORT_FOLDER
from . import ci, options, terminal
from .drivers import device_with

FOLDER = Path(REPORT_FOLDER)
WORTH_WORKERS = 1_000  # examples: fewer are done before the workers have started


@ci.annotating_errors()
def verify(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[TARGET]...", help="Shader files, pipeline files, or folders of them.", show_default=False),
    ] = None,
    passes: Annotated[list[str] | None, Option("--pass", metavar="NAME", help="A pass to verify. Repeatable.")] = None,
    against: Annotated[
        list[str] | None,
        Option("--against", metavar="OLD", help="An earlier file or folder, or git:REV, as the reference."),
    ] = None,
    plugins: options.Plugins = None,
    examples: Annotated[
        int | None, Option("--examples", "-n", metavar="N", min=0, help="For each pass or file.  [default: 200]")
    ] = None,
    seed: Annotated[int, Option("--seed", metavar="S", help="The same seed gives the same examples.")] = 0,
    report: Annotated[
        Path | None, Option("--report", metavar="DIR", help=f"Write the reports here. Left out: {FOLDER}, on failure.")
    ] = None,
    junit: Annotated[Path | None, Option("--junit", metavar="XML", help="Also write JUnit XML to this file.")] = None,
    json: Annotated[Path | None, Option("--json", metavar="JSON", help="Also write JSON to this file.")] = None,
    sarif: options.Sarif = None,
    changed: Annotated[
        bool, Option("--changed", help="The TARGETs are files that changed: verify those here that are or include one.")
    ] = False,
    driver: Annotated[
        str | None, Option("--driver", metavar="NAME", help="The OpenGL driver, if it is here: softpipe, NVIDIA, ...")
    ] = None,
    device: Annotated[str, Option("--device", "-d", metavar="D", help="gl, gl:N from `devices`, or cpu:glsl.")] = "gl",
    precision: options.PrecisionOption = "default",
    waive: options.WaiveOption = None,
    require_reference: options.RequireReference = False,
    settings: options.Settings = None,
    size: options.SizeOption = None,
    input: options.Input = None,
    allow: options.Allow = None,
    time: options.Time = 0.0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    timeout: Annotated[
        float | None, Option("--timeout", metavar="SECONDS", help="For one call of a pass's Python.  [default: 60]")
    ] = None,
    isolate: Annotated[bool, Option(" /--no-isolate", help="Run passes in this process, as for a debugger.")] = True,
    database: Annotated[
        Path | None, Option("--database", metavar="DIR", help="Of old failures. Left out: Hypothesis's own.")
    ] = None,
    profile: Annotated[
        str | None, Option("--hypothesis-profile", metavar="NAME", help="Settings that a plugin has registered.")
    ] = None,
) -> None:
    """Test shaders and passes on generated pictures and scenes. With no TARGET or --pass, every registered pass."""
    from ...backends.ranges.waivers import as_rules
    from ...verification.campaign.run import Campaign
    from ...verification.campaign.search import SearchSettings
    from ...verification.reports.annotations import annotations_of
    from ...verification.reports.folder import report_replayed_by
    from ...verification.results import Result
    from ...verification.subjects.finding import find_subjects

    freeze_imports()
    if changed and not (files := ci.affected_by(files or ())) and not passes:
        terminal.say("no shader is affected")
        return
    plugins, rules = plugins or [], as_rules(waive)
    loading = {"overrides": settings or (), "size": options.parse_size(size), "input": input, "allow": allow or ()}
    if not files and any(loading.values()):
        raise PasswrightError("--set, --size, --input and --allow change a FILE, and none was given")
    targets = [*(files or []), *(passes or [])]
    outputs = {name: path for name, path in (("--junit", junit), ("--json", json), ("--sarif", sarif)) if path}
    refuse_sharing(outputs)
    reporting_errors = partial(ci.reporting_errors, " ".join(map(str, targets)) or "verify", seed, outputs, report)
    with reporting_errors(files or ()):
        subjects, notes = find_subjects(targets or None, None, plugins, time, against, **loading)
    search = SearchSettings.of(profile, database or ..., timeout, isolate, examples)
    count = search.examples(examples)
    default = (None if passes else report_replayed_by(files or ())) or FOLDER
    campaign = Campaign(subjects, count, seed, precision, plugins, notes, default, rules, require_reference, search)
    campaign.budget = search.budget(examples)
    if report:
        campaign.keep_in(report)
    refuse_overwriting([*outputs.values(), *campaign.reports.files], campaign.inputs)
    for folder in [*(path.parent for path in outputs.values()), *filter(None, [report])]:
        make_folder(folder)
    total = sum(batch.count for batch in campaign.batches)
    is_list = len(subjects) > 1
    shown = Result.headline if is_list else Result.__str__
    with (
        reporting_errors(campaign.inputs),
        device_with(driver, device) as device,
        terminal.progress(total, "verifying") as advance,
    ):
        campaign.on_examples, campaign.on_result = advance, lambda result: terminal.say(shown(result))
        outcome = campaign.run(device, 1 if jobs is None and total < WORTH_WORKERS else jobs, scheduler)
    refuse_overwriting(outputs.values())  # a pass may have read files of its own
    ci.write_reports(outcome, outputs)
    ci.publish(annotations_of(outcome), None)
    terminal.say("\n".join([*(outcome.details() if is_list else ()), outcome.summary()]))
    if not outcome.ok:
        raise Exit(1)
