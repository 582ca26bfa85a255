"""Which of a band's candidates are shaded, at which probes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passwright_reference import threads
from passwright_reference.ranges import hiding, probes

from ...core.types import Bools, Floats
from ...pass_api.draw import Blending
from ...pass_api.fragments import KEPT
from .interval_image import CHAOS, Effort
from .probe_tables import (
    CENTRE,
    CORNERS,
    FILTERED,
    GLANCE,
    MIDDLE,
    NUDGED,
    ONE_WAY,
    SEARCH,
    is_first_guess,
    unfolded_search,
)
from .shading import Probed, RangeShading
from .triangles import CandidateBand, RangeTriangles

PROBES_AT_ONCE = 16_000  # in one thread. A reference may take a few kilobytes for each
#: In all threads together. Each call holds the GIL for about a millisecond, so few threads take more at once. They can
#: only at a first guess, which has no random errors and so the same ranges in any batches.
GUESSES_AT_ONCE = 128_000
#: Texels for each of a draw's samples, from which a texture is mostly minified. Drivers only approximate a mip level,
#: so its centre alone would seldom do.
MINIFIED = 0.5
MOST_CLIMBS = 8  # suspects in a band that a search climbs at once. With more, the check asks for each that needs it
MOST_ATTRIBUTES = 32  # whose errors a climb varies apart
WIDE = 1 / 16  # a spread of a suspect's probes in which the foot of a peak could go unseen
REACHES = 0.5, 0.3, 0.2, 0.1, 0.05, 0.02  # of a climb's rounds
SCATTERED = 1024  # probes that a climb starts with. SEARCH tries only the corners and one diagonal of a texel's range
STARTS, TRIES = 4, 48  # its best probes, and the steps from each
JUMPS, REFINEMENTS = 6, 3  # that are closed in on at once, and how often


def shade_band(
    band: CandidateBand,
    shading: RangeShading,
    effort: Effort,
    searched: Bools | None,
    efforts: NDArray[np.uint8],
    hider: Blending | None,
    meshes: range,
) -> int:
    """Colour the fragments of some `meshes`, and return how many of them rounding alone changes visibly.

    `searched` and `efforts` are for all the draw's samples. With a `hider`, what is behind an opaque one is left out.
    """
    geometry, unstable = shading.geometry, 0
    varied, varies = band.candidates, np.zeros(len(geometry.meshes), bool)
    varies[meshes.start : meshes.stop] = geometry.meshes["varies"][meshes.start : meshes.stop]
    if not varies.all():
        varied = hiding.of_meshes(geometry.triangles, varied, varies)
    # A search may uncover what the corners hide.
    hides = hider and searched is None and len(varied) * len(CORNERS) > PROBES_AT_ONCE
    hiders = hiding.Hiders(meshes.stop, bool(hider and hider.solid))
    for batch in _nearest_first(band, varied, varies, hiders) if hides else [varied]:
        for table, probed in _tables(geometry, batch, effort):
            for part in _parts(probed, table):
                found = widen(band, part, table, shading)
                if table is CORNERS and (moved := _differ(found, [CENTRE, NUDGED])).any():
                    unstable += int(_differ(shading.probe(part[moved], ONE_WAY), slice(None)).sum())
    if searched is not None:
        suspects = varied[searched[varied["y"], varied["x"]]]
        table = GLANCE if effort == Effort.GLANCE else SEARCH
        has_references = any(each.has_reference() for each in geometry.step.surfaces)
        for part in _parts(suspects, table):
            found = widen(band, part, table, shading)
            if table is SEARCH and has_references:
                asked = efforts[part["y"], part["x"]] == Effort.CLIMB
                for index in np.flatnonzero(asked | (len(suspects) <= MOST_CLIMBS)):
                    for refine in _climb, _close_in:
                        refine(band, part[index : index + 1], _shown(found)[:, index], shading)
        extra = geometry.precision.shortfall(SEARCH.shape[1], len(SEARCH))
        probes.stretch(band.fragments, np.unique(suspects["fragment"]).astype(np.int64), extra)
    return unstable


def _tables(geometry: RangeTriangles, candidates: NDArray[Any], effort: Effort) -> list[tuple[Floats, NDArray[Any]]]:
    """Each table of probes, with the candidates that take it."""
    if effort >= Effort.CORNERS:
        return [(CORNERS, candidates)]
    meshes = geometry.texels > (0 if effort == Effort.FILTERED else MINIFIED * math.prod(geometry.step.size))
    if meshes.all() or not meshes.any():
        return [(FILTERED if meshes.any() else MIDDLE, candidates)]
    filtered = meshes[geometry.triangles["mesh"][candidates["triangle"]]]
    return [(FILTERED, candidates.compress(filtered)), (MIDDLE, candidates.compress(~filtered))]


def widen(band: CandidateBand, candidates: NDArray[Any], table: Floats, shading: RangeShading) -> Probed:
    """Probe some of a band's candidates, and grow their fragments' ranges."""
    found, owners = shading.probe(candidates, table), candidates["fragment"]
    planes, kept = map(np.ascontiguousarray, (found.colors.transpose(2, 0, 1), found.discarded_by == KEPT))
    probes.widen(band.fragments, shading.geometry.meshes, candidates, planes, kept, found.slivers)
    if found.may_discard.any():
        band.fragments["must"][owners[found.may_discard]] = False
    if found.results is not None:
        low, high, may, must = found.results
        np.minimum.at(band.results["low"][:, :4], owners[may], low[may])
        np.maximum.at(band.results["high"][:, :4], owners[may], high[may])
        band.results["may"][owners[may]], band.results["must"][owners[~must]] = True, False
    return found


def _climb(band: CandidateBand, candidate: NDArray[Any], shown: Floats, shading: RangeShading) -> None:
    """Probe ever closer round the extremes of `shown`, the colours of SEARCH's rows, and of more inside the box.

    A peak inside the error box, such as a highlight on a filtered normal map, is too narrow for scattered probes.
    """
    table, random = unfolded_search(MOST_ATTRIBUTES), np.random.default_rng(0)
    inside = random.uniform(-1, 1, (SCATTERED, table.shape[1]))
    table, shown = np.vstack([table, inside]), np.vstack([shown, _shown(widen(band, candidate, inside, shading))[:, 0]])
    below, above = np.diff(np.quantile(shown, (0, 0.5, 1), axis=0), axis=0)
    if not ((above > WIDE) | (above > 2 * below + 1e-3)).any():  # a peak's foot shows as a few high values
        return
    for reach in REACHES:
        ranked = np.argsort(np.column_stack([shown[:, :3].sum(axis=1), shown[:, 3]]), axis=0)
        best = table[np.concatenate([ranked[0], ranked[-STARTS:].ravel()])]
        steps = random.normal(0, reach, (len(best), TRIES, table.shape[1]))
        steps[:, 0] = 0
        table = (best[:, None] + steps).clip(-1, 1).reshape(-1, table.shape[1])
        shown = _shown(widen(band, candidate, table, shading))[:, 0]


def _close_in(band: CandidateBand, candidate: NDArray[Any], shown: Floats, shading: RangeShading) -> None:
    """Probe ever closer round the largest jumps between rows of SEARCH whose colours, `shown`, differ most.

    Beside a jump there may be a sliver of a third colour, such as the lowest of a log scale between 0 and its range.
    """
    if not np.ptp(shown, axis=0).max() > WIDE:
        return
    rows = [0]
    for _ in range(JUMPS):  # each is the farthest from those before it
        rows.append(int(np.abs(shown[:, None] - shown[rows]).max(axis=2).min(axis=1).argmax()))
    ends = unfolded_search(MOST_ATTRIBUTES)[rows]
    starts, ends = ends[:-1], ends[1:]
    for _ in range(REFINEMENTS):
        lines = np.linspace(starts, ends, TRIES, axis=1)
        colors = _shown(widen(band, candidate, lines.reshape(-1, lines.shape[2]), shading)).reshape(JUMPS, TRIES, -1)
        steps = np.abs(np.diff(colors, axis=1)).max(axis=2)
        line, place = np.unravel_index(np.argsort(steps, axis=None)[-JUMPS:], steps.shape)
        starts, ends = lines[line, place], lines[line, place + 1]


def _shown(found: Probed) -> Floats:
    return np.asarray(found.colors * (found.discarded_by == KEPT)[..., None])


def _nearest_first(
    band: CandidateBand, varied: NDArray[Any], varies: Bools, hiders: hiding.Hiders
) -> Iterator[NDArray[Any]]:
    """Batches of candidates. Each leaves out what the ones before it, once shaded, have proved to be hidden."""
    (waiting, hidden_from), number = hiding.queue(band.fragments, band.starts, varied, varies, hiders), 0
    while len(waiting):
        batch, pixels, waiting = hiding.take_round(varied, waiting, hidden_from, number)
        yield batch
        if len(waiting):
            hiding.cover(hidden_from, band.fragments, batch, pixels, hiders)
        number += 1


def _differ(found: Probed, rows: list[int] | slice) -> Bools:
    """The candidates that look different at some of these probes."""
    return np.asarray((np.ptp(_shown(found)[rows], axis=0) > CHAOS).any(axis=1))


def _parts(candidates: NDArray[Any], table: Floats) -> list[NDArray[Any]]:
    guesses = GUESSES_AT_ONCE // threads.count() if is_first_guess(table) else 0
    size = max(PROBES_AT_ONCE, guesses) // len(table)
    return [candidates[start : start + size] for start in range(0, len(candidates), size)]
