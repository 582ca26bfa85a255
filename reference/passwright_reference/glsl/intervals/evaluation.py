"""Evaluating a program on ranges: plain intervals first, then affine forms where those came out wide."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import threads
from .. import ir
from ..diagnostics import Finding, Position
from . import findings
from . import records as r
from .allowances import Allowances
from .atlas import TextureRange, ends, pack
from .lowering import Bytecode, lower
from .records import Array
from .runner import IntervalRunner, Run, as_scalars
from .sites import Waiver, is_waived
from .watch import Wanted, WatchedProgram, WatchedValue

WIDE = 2.0**-10  # relative above 1: a quarter of an 8-bit step
UNROLLED_FROM = 2**15  # invocations, which repay the time that unrolling takes
TRIAL = 48  # groups on which affine forms are tried, before they are used on all of a batch's wide ones


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each array has a row for each invocation."""

    low: dict[str, NDArray[np.float64]]  # by output; ±inf for a scalar that may be undefined, and 0 if discarded
    high: dict[str, NDArray[np.float64]]
    unknown: NDArray[np.bool_]  # an output may be undefined or NaN, whether or not there is a finding
    chaotic: NDArray[np.bool_]  # a chaotic value reached an output
    may_discard: NDArray[np.bool_]
    must_discard: NDArray[np.bool_]
    findings: tuple[Finding, ...]  # with those of the source, and without the waived
    reached: frozenset[Position]  # the lines that some invocation may have run
    lines: frozenset[Position]  # all that have code
    doubts: tuple[Finding, ...]  # what may happen in the `unknown` invocations, once for each line
    watch: Callable[[int, Wanted], list[WatchedValue]]  # runs one invocation again, for the values of its variables
    uncertain: NDArray[np.bool_]  # a tie, filtering or an input's range widened an output, not rounding alone
    cost: int = 0  # instructions run: a measure of time that is the same on every machine


def needs_quads(program: ir.Program, textures: Sequence[TextureRange] = ()) -> bool:
    """Whether `evaluate` takes its rows in fours: (x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)."""
    return _bytecode(program, textures, frozenset()).quads


def evaluate(
    program: ir.Program,
    inputs: Mapping[str, ArrayLike | tuple[ArrayLike, ArrayLike]],
    uniforms: Mapping[str, ArrayLike] | None = None,
    textures: Sequence[TextureRange] = (),
    *,
    allowances: Allowances | None = None,
    waivers: Iterable[Waiver] = (),
    helpers: NDArray[np.bool_] | None = None,
    finite: bool = False,
) -> Evaluation:
    """What any correct driver may return.

    An input is (invocations, scalars), or a tuple of two such arrays for its low and high ends. With no input, there
    is one invocation, or one quad. Where an input or a texel is a range, a finding's witness uses its middle.
    `helpers` marks the invocations that only fill up a quad, whose own outputs give no finding. With `finite`,
    an infinity in an output is a finding, at the line that made it.
    """
    waived = frozenset(waivers)
    bytecode = _bytecode(program, textures, waived)
    runner = IntervalRunner(bytecode, uniforms or {}, pack(textures), allowances or Allowances())
    given = {name: value if isinstance(value, tuple) else (value, value) for name, value in inputs.items()}
    arrays = {name: [np.asarray(end) for end in pair] for name, pair in given.items()}
    counts = {len(end) for pair in arrays.values() for end in pair} or {runner.group}
    if missing := program.inputs.keys() - arrays.keys():
        raise ValueError(f"no values were given for {', '.join(sorted(missing))}")
    if len(counts) > 1 or (count := min(counts)) % runner.group:
        raise ValueError("every input needs one row for each invocation, and derivatives need whole quads")
    outputs, flags, outcomes = np.empty((2, count, len(bytecode.outputs))), *np.empty((2, count), np.uint8)

    counted = np.broadcast_to(True, count) if helpers is None else ~helpers

    def scalars_of(rows: slice) -> Array:
        parts = [_ends(arrays[name][0][rows], arrays[name][1][rows], each) for name, each in program.inputs.items()]
        return np.concatenate([np.empty((2, rows.stop - rows.start, 0)), *parts], axis=2)

    pieces = threads.pieces(count, 1024 if count < 2**15 else 8192)
    if count >= UNROLLED_FROM and not bytecode.quads:
        lows, highs = zip(*((low.min(axis=0), high.max(axis=0)) for low, high in map(scalars_of, pieces)), strict=True)
        runner.expect(np.min(lows, axis=0), np.max(highs, axis=0))

    def batch(rows: slice) -> tuple[list[Finding], list[Finding], Array, Array]:
        scalars = scalars_of(rows)
        try:
            run = runner.run(r.INTERVAL, scalars)
            tally = _tighten(runner, scalars, run)
            found = findings.witnessed(runner, scalars, run, rows.start, counted[rows], finite)
        except KeyboardInterrupt:
            runner.stopped.set()
            raise
        outputs[:, rows], flags[rows], outcomes[rows] = run.outputs, run.results["flags"] & 255, run.results["outcome"]
        return found, findings.doubted(runner, run.results, rows.start, counted[rows]), run.tally, tally

    tallies, found, doubts = np.zeros((2, len(bytecode.code)), r.TALLY), [], []
    try:
        for some, possible, *both in threads.each(batch, pieces):
            found += some
            doubts += possible
            tallies.view(np.int64)[:] += np.stack(both).view(np.int64)
    finally:
        runner.stopped.set()
    sizes = np.cumsum([len(variable.type.scalars) for variable in program.outputs.values()], dtype=int)
    low, high = (dict(zip(program.outputs, np.split(end, sizes, axis=1), strict=False)) for end in outputs)
    written = [each for each in program.findings if not is_waived(each.rule, Position(each.file, each.line), waived)]
    reached = (lines for address, lines in bytecode.lines.items() if tallies["visits"][0, address])
    found = [*written, *findings.distinct(runner, found, list(tallies))]
    if hiding := findings.hiding_others(found):
        more = evaluate(
            program,
            inputs,
            uniforms,
            textures,
            allowances=allowances,
            waivers=waived | hiding,
            helpers=helpers,
            finite=finite,
        )
        known = {(each.file, each.line, each.rule) for each in found}
        found += [each for each in more.findings if (each.file, each.line, each.rule) not in known]

    def watch(row: int, wanted: Wanted) -> list[WatchedValue]:
        watched, first = WatchedProgram(program, wanted), row - row % runner.group
        group = {name: tuple(end[first : first + runner.group] for end in pair) for name, pair in arrays.items()}
        again = evaluate(watched.program, group, uniforms, textures, allowances=allowances, waivers=waived)
        return list(watched.values(again.low, again.high, row - first))

    return Evaluation(
        low,
        high,
        flags & r.UNKNOWN != 0,
        flags & r.CHAOTIC != 0,
        outcomes & r.MAY_DISCARD != 0,
        (outcomes & r.MUST_DISCARD != 0) & (flags & r.UNKNOWN == 0),
        tuple(found),
        frozenset().union(*reached),
        frozenset().union(*bytecode.lines.values()),
        tuple(findings.distinct(runner, doubts, [])),
        watch,
        flags & r.UNCERTAIN != 0,
        sum(runner.steps),
    )


def _bytecode(program: ir.Program, textures: Sequence[TextureRange], waivers: frozenset[Waiver]) -> Bytecode:
    lows = (ends(texture)[0] for texture in textures)
    return lower(program, any(len(low.levels) > 1 or low.magnify != low.minify for low in lows), waivers)


def _ends(low: Array, high: Array, variable: ir.Variable) -> Array:
    """(2, rows, scalars). A single value is rounded as a driver would be given it; a range keeps its middle."""
    given = np.array([low, high], np.float64).reshape(2, len(low), -1)
    if (given[0] > given[1]).any():
        raise ValueError(f"the low end of {variable.name!r} is above its high end")
    return np.where(given[0] == given[1], as_scalars(low, variable), given)


def _tighten(runner: IntervalRunner, inputs: Array, run: Run) -> Array:
    """Run the wide rows again on affine forms, and return their tally.

    Those cost several times as much, and are no help where a texture's filtering or a hash is what is wide.
    """
    before, tally = run.results["width"].copy(), np.zeros_like(run.tally)
    groups = findings.with_neighbours(before > WIDE, runner.group).reshape(-1, runner.group)
    tried = np.zeros(len(groups), bool)
    tried[np.linspace(0, len(groups) - 1, min(TRIAL, len(groups)), dtype=int)] = True
    for rows in groups[tried].ravel(), groups[~tried].ravel():
        if not len(rows):
            break
        again = runner.run(r.AFFINE, inputs[:, rows])
        tally.view(np.int64)[:] += again.tally.view(np.int64)
        finished = again.results["outcome"] & r.ABANDONED == 0
        run.outputs[:, rows[finished]], run.results[rows[finished]] = (
            again.outputs[:, finished],
            again.results[finished],
        )
        if not (again.results["width"] < 0.75 * before[rows]).any():
            break
    return tally
