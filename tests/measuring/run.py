"""Measure how much of our GLSL, and of the CPU's kernels, the default campaign runs.

python tests/measuring/run.py [--examples N] [--only glsl|kernels] [--save FILE] [PASS ...]

It makes the campaign's renders, and saves the time of judging them. Nearly all that is left is the driver's time for
compiling, so the passes take turns, and one whose renders could cover nothing new is left out. It prints its totals as
they grow, and what was missed at the end or when it is stopped. It exits with 1 if anything is missed that
unreachable.py gives no reason for.
"""

import argparse
import contextlib
import itertools
import re
import signal
import sys
import time
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1]))

# Those that make pictures. The shadows' is a reference, which mostly runs in the judging that is left out here.
KERNELS = re.compile(r"passwright_reference/(raster/|pictures\.py)|passwright_passes/(?!shadows/filtering)")


def campaign(names=None, examples=None):
    """Its batches, with the passes in turn. The framework's own go first, since its lines are in every shader."""
    from hypothesis import Phase

    from passwright.verification.campaign.batches import batches_of
    from passwright.verification.campaign.search import EXAMPLES
    from passwright.verification.subjects.finding import find_subjects

    subjects = sorted(find_subjects(names, None, (), 0.0)[0], key=lambda subject: subject.name != "library")
    first, *others = (batches_of(each, examples or EXAMPLES, 0, (Phase.generate,), ()) for each in subjects)
    return [*first[:4], *filter(None, itertools.chain(*itertools.zip_longest(first[4:], *others)))]


def render(gl, batch, on_gl=True, on_cpu=True):
    """Without the steered examples and the laws, which could only cover more."""
    import passwright as pw
    from passwright.verification.campaign import batches
    from passwright.verification.running.runner import ExampleCheck, Runner

    def only_render(check, config):
        if on_gl if config.device == "gl" else on_cpu:
            frame = check._render(check.example._replace(pipeline=check.with_method(config.method)), config)
            _ = frame.rgba8() if config.test == "8-bit" else frame.pixels
        return pw.Verdict("passed", ""), None

    with (
        mock.patch.multiple(ExampleCheck, try_config=only_render, try_laws=lambda *_: None),
        mock.patch.multiple(batches, _makes_a_difference=lambda *_: True, _searched=lambda *_: ()),
    ):
        failure = batches.run_batch(Runner(gl), batch).failure
    assert not failure, failure


def may_reach(subject, place):
    """Whether a subject is worth running for a place: any is for the framework's, but only a pass for its own."""
    from passwright.pass_api.plugins.registry import installed

    owner = re.match(r"\w+", place)[0]
    return owner == subject.name or owner not in installed()


def totals(glsl, kernels):
    tables = {"statements": glsl and glsl.statements, "#if branches": glsl and glsl.branches}
    tables["kernels' branches"] = kernels
    return ", ".join(f"{sum(table.values())} of {len(table)} {name}" for name, table in tables.items() if table)


def missed(glsl, kernels):
    """Each place, and why no scene can reach it, if none can."""
    from measuring import unreachable

    places = {place: unreachable.glsl_reason(place) for place in (glsl.missed() if glsl else ())}
    for file, function, line, outcome in (branch for branch, taken in kernels.items() if not taken):
        place = f"{file.parent.name}/{file.name}:{line} {function} {outcome}"
        places[place] = unreachable.kernel_reason(file, function, line, outcome)
    return places


def listing(glsl, kernels):
    places = sorted(missed(glsl, kernels).items(), key=lambda item: not item[1])
    return "\n".join([*(f"{place}: {reason or 'NOT COVERED'}" for place, reason in places), totals(glsl, kernels)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("passes", nargs="*", metavar="PASS", help="left out, all that verify takes")
    parser.add_argument("--examples", type=int, help="for each pass; left out, as many as verify takes")
    parser.add_argument("--only", choices=["glsl", "kernels"], help="either can have a core of its own")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write what is still missed here as it goes")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from passwright.core.tuning import tune_process

    tune_process()
    from measuring.kernel_coverage import branches, instrumenting

    with instrumenting(lambda path: KERNELS.search(path) and arguments.only != "glsl"):
        import passwright as pw
        from measuring.glsl_coverage import GlslCoverage

        batches, before = campaign(arguments.passes or None, arguments.examples), None
        glsl = None if arguments.only == "kernels" else GlslCoverage()
        with glsl.renderer() if glsl else pw.Renderer("gl") as gl, contextlib.suppress(KeyboardInterrupt):
            for batch in batches:
                gaps = [place for place, reason in missed(glsl, branches()).items() if not reason]
                gaps = [place for place in gaps if may_reach(batch.subject, place)]
                in_glsl = set(gaps).intersection(glsl.missed() if glsl else ())
                # GLSL that is written in a pass's Python is known only once it has been compiled.
                on_gl = bool(glsl and (in_glsl or batch.first == 0))
                on_cpu = arguments.only != "glsl" and (len(gaps) > len(in_glsl) or batch.first == 0)
                if on_gl or on_cpu:
                    render(gl, batch, on_gl, on_cpu)
                if on_gl:
                    glsl.collect()
                if before != (before := totals(glsl, branches())):
                    print(
                        f"{time.process_time():4.0f} s  {batch.subject.name:16}{batch.first!s:>4}  {before}", flush=True
                    )
                    if arguments.save:
                        arguments.save.write_text(listing(glsl, branches()) + "\n", "utf-8")
    print(listing(glsl, branches()))
    return 0 if all(missed(glsl, branches()).values()) else 1


if __name__ == "__main__":
    sys.exit(main())
