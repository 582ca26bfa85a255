"""Running an image pass's GLSL, and its `reference_glsl`, on ranges."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference.glsl import intervals
from passwright_reference.glsl.diagnostics import Finding, GlslError, Position
from passwright_reference.glsl.intervals import Allowances, TextureRange, Waiver
from passwright_reference.glsl.intervals.watch import Wanted, WatchedValue
from passwright_reference.glsl.textures import Texture

from ...core.errors import PasswrightError
from ...core.types import Bools, Floats, Size
from ...graph.steps import Filter
from ...pass_api.calling import blaming
from ...pass_api.glsl.assembly import PREFIXES
from ...pass_api.glsl.plain import judging_program, plain_glsl
from ...pass_api.glsl.program import PassProgram, pass_program, reference_program
from ...pass_api.sampling import Sampled
from ..cpu.uniforms import FILTERS, WRAPS, Encode, bindings
from .images import EndImage, RangeInputs
from .interval_image import TIGHT, UNKNOWN, IntervalImage
from .precision import Precision


@dataclass(frozen=True, eq=False)
class Proof:
    """What any correct driver may make of a step's GLSL. Arrays are pictures, top row first."""

    color: IntervalImage  # ±UNKNOWN where `unknown`
    unknown: Bools  # it may be undefined, infinite or discarded
    chaotic: Bools  # a chaotic hash reached it
    findings: tuple[Finding, ...]  # each one's `invocation` is its pixel's row × width + column
    reached: frozenset[Position]  # the lines that some pixel may have run
    lines: frozenset[Position]  # all that have code, the framework's own among them
    doubts: tuple[Finding, ...]  # what may happen in the unknown pixels
    uncertain: Bools  # a tie, filtering or an input's range widened it, not rounding alone
    cost: int = 0  # instructions run
    watch: Callable[[Wanted], list[WatchedValue]] | None = None  # the variables, if just one pixel was asked for


def is_provable(step: Filter) -> bool:
    return judging_program(step.technique) is not None


def prove(
    step: Filter,
    source: IntervalImage,
    inputs: RangeInputs,
    waivers: Collection[Waiver] = (),
    where: Bools | None = None,
    unfiltered: bool = False,
) -> Proof | None:
    """None unless the step `is_provable`. Pixels outside `where` may be left unknown.

    With `unfiltered`, each read of an image takes the nearest texel.
    A finding needs exact inputs to show it. With uncertain ones, only those visible in the source text are given.
    """
    reference = None if step.technique.has_reference() else reference_program(step.technique)
    plain, given = plain_glsl(step.technique), (step, source, inputs, waivers, where, unfiltered)
    own = _prove(plain, *given) if plain else None
    if reference is None:
        return own
    is_own = step.technique.reference_source() == step.technique.source()
    stated = own if own and is_own else _prove(reference, *given)
    return _with_own_rounding(stated, own, inputs.precision)


def watch_pixel(
    step: Filter,
    source: IntervalImage,
    inputs: RangeInputs,
    waivers: Collection[Waiver],
    x: int,
    y: int,
    wanted: Wanted,
) -> list[WatchedValue]:
    """The values of the variables at one pixel, in the pass's GLSL and then in its reference's."""
    where = np.zeros(step.size[::-1], bool)
    where[y, x] = True
    programs = filter(None, (plain_glsl(step.technique), reference_program(step.technique)))
    proofs = (_prove(compiled, step, source, inputs, waivers, where) for compiled in programs)
    return [value for proof in proofs if proof.watch for value in proof.watch(wanted)]


def _with_own_rounding(reference: Proof, own: Proof | None, precision: Precision) -> Proof:
    """The reference's ranges, with room for the pass's own rounding, which may be the greater.

    If the two compute the same, the exact result is in both their ranges. So the pass's own range counts where the two
    meet, unless it is wide for an undefined value, or for a hash that the reference hasn't, or has more weakly.
    """
    findings = tuple(map(of_the_reference, reference.findings))
    if own is None:
        return replace(reference, findings=findings, reached=frozenset(), lines=frozenset())
    (low, high), near = reference.color, reference.color.padded(2 * precision.arithmetic)
    meet = ((own.color.low <= near.high) & (near.low <= own.color.high)).all(axis=2)
    same_hash = reference.chaotic & (own.color.width() <= reference.color.width() + TIGHT)
    counts = (meet & ~own.unknown & (same_hash | ~own.chaotic))[..., None]
    color = IntervalImage(
        np.where(counts, np.fmin(low, own.color.low), low), np.where(counts, np.fmax(high, own.color.high), high)
    )
    return replace(reference, color=color, findings=own.findings + findings, reached=own.reached, lines=own.lines)


def of_the_reference(finding: Finding) -> Finding:
    return replace(finding, problem=f"in the reference, {finding.problem}")


def _prove(
    compiled: PassProgram,
    step: Filter,
    source: IntervalImage,
    inputs: RangeInputs,
    waivers: Collection[Waiver],
    where: Bools | None,
    unfiltered: bool = False,
) -> Proof:
    allowances, certain = (
        inputs.precision.allowances(),
        all(interval.is_exact for interval in (source, *inputs.intervals())),
    )
    with blaming(step.technique):
        ends = (bindings(step.technique, compiled, EndImage(source, inputs, end), step.size) for end in (0, 1))
        (uniforms, lows), (_, highs) = ends
        if unfiltered:
            lows = [each._replace(nearest=True) if isinstance(each, Sampled) else each for each in lows]
        textures = [texture_range(low, high, inputs.precision) for low, high in zip(lows, highs, strict=True)]
        try:
            return _run(compiled, step.size, uniforms, textures, allowances, waivers, where, certain)
        except GlslError as error:
            raise PasswrightError(str(error)) from None


def _run(
    compiled: PassProgram,
    size: Size,
    uniforms: dict[str, Any],
    textures: Sequence[TextureRange],
    allowances: Allowances,
    waivers: Collection[Waiver] = (),
    where: Bools | None = None,
    certain: bool = False,
) -> Proof:
    (width, height), (image, uv) = size, compiled.arguments
    cells = _cells(size, where, intervals.needs_quads(compiled.program, textures))
    centres = cells + 0.5
    error = np.array([allowances.division if side & (side - 1) else 0.0 for side in size])
    given: dict[str, Any] = {
        image: np.broadcast_to(0, (len(cells), 1)),
        uv: (centres * ((1 - error) / size), centres * ((1 + error) / size)),
        "gl_FrontFacing": np.broadcast_to(1, (len(cells), 1)),
    }
    if "gl_FragCoord" in compiled.program.inputs:
        given["gl_FragCoord"] = np.hstack([centres, np.broadcast_to((0.5, 1.0), centres.shape)], dtype=np.float32)
    x, y = cells.T
    outside = (x >= width) | (y >= height)  # a quad may reach past the top or the right
    places = np.where(outside, width * height, (height - 1 - y) * width + x)
    result = intervals.evaluate(
        compiled.program,
        given,
        uniforms,
        textures,
        allowances=allowances,
        waivers=waivers,
        helpers=outside,
        finite=True,
    )

    def picture(rows: NDArray[Any], dtype: type, fill: float) -> NDArray[Any]:
        whole: NDArray[Any] = np.full((width * height + 1, *rows.shape[1:]), fill, dtype)
        whole[places] = rows
        return whole[:-1].reshape(height, width, *rows.shape[1:])

    low, high = (picture(end["return"], np.float32, np.inf) for end in (result.low, result.high))
    unknown = picture(result.may_discard, bool, True) | ~(np.isfinite(low) & np.isfinite(high)).all(axis=2)
    low[unknown], high[unknown] = -UNKNOWN, UNKNOWN
    findings = [_placed(each, places) for each in result.findings if certain or each.invocation is None]
    chaotic = picture(result.chaotic, bool, False)
    doubts = tuple(_placed(each, places) for each in result.doubts)
    color, uncertain = IntervalImage(low, high), picture(result.uncertain, bool, False)
    proof = Proof(
        color, unknown, chaotic, tuple(findings), result.reached, result.lines, doubts, uncertain, result.cost
    )
    if where is None or np.count_nonzero(where) != 1:
        return proof
    return replace(proof, watch=partial(result.watch, int(np.argmax(places == where.argmax()))))


def _cells(size: Size, where: Bools | None, quads: bool) -> NDArray[np.int32]:
    """The x and y, from the bottom left, of each pixel to run."""
    wanted = np.ones(size[::-1], bool) if where is None else where[::-1]
    if not quads:
        return np.argwhere(wanted)[:, ::-1].astype(np.int32)
    even = np.pad(wanted, [(0, side % 2) for side in wanted.shape])
    corners = 2 * np.argwhere(even.reshape(len(even) // 2, 2, -1, 2).any(axis=(1, 3)))[:, None, ::-1]
    return np.asarray(corners + np.array([(0, 0), (1, 0), (0, 1), (1, 1)]), np.int32).reshape(-1, 2)


def _placed(finding: Finding, places: NDArray[Any]) -> Finding:
    """In the author's names, and at its pixel."""
    pixel = None if finding.invocation is None else int(places[finding.invocation])
    return replace(finding, problem=PREFIXES.sub("", finding.problem), invocation=pixel)


def texture_range(low: Texture | Sampled, high: Texture | Sampled, precision: Precision) -> TextureRange:
    if isinstance(low, Texture) or isinstance(high, Texture):
        assert isinstance(low, Texture) and isinstance(high, Texture)
        return low, high
    least, most = low.image.pixels, high.image.pixels
    interval = IntervalImage.exactly(least) if np.array_equal(least, most) else IntervalImage(least, most)
    if low.srgb:
        plain = Texture((interval.low,)), Texture((interval.high,))
        interval = _run(pass_program(Encode()), low.image.size, {}, [plain], precision.allowances()).color
    levels = [interval]
    while low.mipmap and max(levels[-1].low.shape[:2]) > 1:
        levels.append(
            IntervalImage(_reduced(levels[-1].low, -precision.rounding), _reduced(levels[-1].high, precision.rounding))
        )
    first, second = (
        Texture(ends, *FILTERS[low.nearest or low.image.nearest], wrap=WRAPS[low.repeat])
        for ends in zip(*levels, strict=True)
    )
    return first, second


def _reduced(level: Floats, error: float) -> Floats:
    """One end of the next mip level. Drivers average pairs, but each has its own filter for a side of odd length."""
    for _ in range(2):
        if len(level) % 2 == 0:
            level = (level[::2] + level[1::2]) / 2
        elif len(level) > 1:
            level = (np.maximum if error > 0 else np.minimum).reduce([level[:-1:2], level[1::2], level[2::2]])
        level = level.swapaxes(0, 1)
    return level + np.abs(level) * np.float32(error)
