"""Running a draw's GLSL for its findings, chaotic samples and line coverage.

They run as one program, as on a GPU, so an undefined value counts only if no later pass replaces or discards it. Each
fragment has its central values, which some correct driver may give it exactly.
"""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passwright_reference.glsl.diagnostics import Finding, Position
from passwright_reference.glsl.intervals import Evaluation, TextureRange, Waiver
from passwright_reference.glsl.intervals.watch import Wanted, WatchedValue
from passwright_reference.glsl.types import SamplerType
from passwright_reference.ranges import depth, hiding, order

from ...core.types import Bools, Ints
from ...pass_api.base import Pass
from ...pass_api.draw import Blending
from ...pass_api.glsl.assembly import OWN, PREFIXES, surface_prefix
from ...pass_api.glsl.plain import plain_glsl
from ...pass_api.glsl.program import fused_program
from .bounding import RangeShader
from .images import RangeInputs
from .probe_tables import CENTRE, CORNERS
from .probing import ProbedFields
from .quads import Quads, quads_of
from .trace import Trace, naming
from .triangles import CandidateBand, RangeTriangles


class _MeshGroup(NamedTuple):
    """The meshes that go through the same passes."""

    meshes: Bools
    passes: tuple[Pass, ...]
    shader: RangeShader


class _TracedBatch:
    """One mesh group's candidates in one band."""

    def __init__(self, geometry: RangeTriangles, group: _MeshGroup, candidates: NDArray[Any]) -> None:
        self.group, self._width = group, geometry.step.size[0]
        self.candidates = candidates[group.meshes[geometry.triangles["mesh"][candidates["triangle"]]]]
        lanes = 4 if group.shader.needs_quads else 1
        alone = Quads(self.candidates, np.arange(len(self.candidates)))
        quads = quads_of(self.candidates, geometry.step.size) if lanes > 1 else alone
        self._lanes, self.rows = quads.lanes, quads.rows
        self._fields = ProbedFields(geometry, self._lanes, CORNERS[[CENTRE]], extrapolated=lanes > 1)
        self.slivers = self._fields.slivers.reshape(-1, lanes)[self.rows // lanes].any(axis=1)
        self.found = self._evaluate(self.rows)

    def _evaluate(self, rows: Ints) -> Evaluation:
        helpers = np.ones(len(self._lanes), bool)
        helpers[rows] = False
        return self.group.shader.run(len(self._lanes), self._fields.centre, self._fields.centre, helpers)

    def findings(self, witnesses: Bools) -> Iterator[Finding]:
        """Those that the source or some of the candidates show, in the author's names and at their samples."""
        findings = self.found.findings
        if any(finding.invocation is not None for finding in findings):
            findings = self._evaluate(self.rows[witnesses]).findings
        for finding in findings:
            lane = None if finding.invocation is None else self._lanes[finding.invocation]
            sample = None if lane is None else int(lane["y"]) * self._width + int(lane["x"])
            yield replace(finding, problem=PREFIXES.sub("", finding.problem), invocation=sample)


class BandTrace(NamedTuple):
    """What one `_TracedBatch` showed."""

    passes: tuple[Pass, ...]
    findings: list[Finding]
    reached: frozenset[Position]
    lines: frozenset[Position]
    chaotic: NDArray[Any]  # candidates
    doubts: tuple[Finding, ...]


class Tracer:
    """Traces one draw, which must have meshes."""

    def __init__(
        self, geometry: RangeTriangles, blending: Blending | None, inputs: RangeInputs, waivers: Collection[Waiver]
    ) -> None:
        step = geometry.step
        self._geometry, self._blending = geometry, blending
        self._certain = all(
            interval.is_exact for interval in inputs.named.values()
        )  # an uncertain texture is no witness
        self._plain = plain_glsl(step.technique) is not None
        self._groups, draw = [], step.technique if self._plain else None
        for column in {tuple(column) for column in step.applies.T.tolist()}:
            surfaces: dict[int, Pass] = {index: each for index, each in enumerate(step.surfaces) if column[index]}
            passes = (*surfaces.values(), *([draw] if draw else []))
            if shader := _fused(surfaces, draw, geometry, inputs, waivers):
                meshes = (np.array(column, bool)[:, None] == step.applies).all(axis=0)
                self._groups.append(_MeshGroup(meshes, passes, shader))
        self._groups.sort(key=lambda group: int(group.meshes.argmax()))

    def band(self, band: CandidateBand, buffer: NDArray[Any] | None) -> list[BandTrace]:
        """`buffer` is the depth that earlier draws left in the band's rows."""
        fragments, owners = band.fragments, band.candidates["fragment"]
        # Only a fragment that one triangle covers for certain is a witness. Any may cover another.
        fragments["may"], fragments["must"] = True, np.bincount(owners, minlength=len(fragments)) == 1
        fragments["must"][owners[band.candidates["doubt"] != 0]] = False
        if self._geometry.strokes is not None:
            seen = fragments.copy()
            seen["must"] = False
            self._geometry.lift(band, seen, None)
        if buffer is not None:
            depth.hide_behind(buffer.ravel(), fragments, band.starts)
        runs = [_TracedBatch(self._geometry, each, band.candidates[fragments["may"][owners]]) for each in self._groups]
        dense = np.ones(len(fragments), bool)
        for run in runs:
            alone = fragments["must"][run.candidates["fragment"]] & ~run.slivers
            index, rows = run.candidates["fragment"][alone], run.rows[alone]
            fragments["may"][index] = ~run.found.must_discard[rows]
            dense[index] = run.found.high["return"][rows, 3] >= hiding.OPAQUE
        shows = fragments["must"] & self._uncovered(band, dense) & self._certain
        return [
            BandTrace(
                run.group.passes,
                list(run.findings(shows[run.candidates["fragment"]] & ~run.slivers)),
                run.found.reached,
                run.found.lines,
                run.candidates[run.found.chaotic[run.rows]],
                run.found.doubts,
            )
            for run in runs
        ]

    def watch(self, x: int, y: int, wanted: Wanted) -> Iterator[tuple[int, int, list[WatchedValue]]]:
        """The mesh, the triangle and the values of the variables, for each fragment at a sample, nearest first."""
        geometry, band = self._geometry, self._geometry.band(slice(y, y + 1))
        here = band.candidates[band.candidates["x"] == x]
        for index in np.argsort(band.fragments["near"][here["fragment"]], kind="stable"):
            mesh = int(geometry.triangles["mesh"][triangle := here[index]["triangle"]])
            for group in (group for group in self._groups if group.meshes[mesh]):
                run = _TracedBatch(geometry, group, here[index : index + 1])
                yield mesh, int(triangle - geometry.first_triangle[mesh]), run.found.watch(int(run.rows[0]), wanted)

    def _uncovered(self, band: CandidateBand, dense: Bools) -> Bools:
        """The fragments that surely count in the pixel, given those that may have an alpha of 1."""
        technique, blending = self._geometry.step.technique, self._blending
        if blending is not None:
            opaque, by_depth = dense | blending.solid, blending.order is None
        elif technique.writes_depth or not self._plain:
            opaque, by_depth = dense | technique.writes_depth, True
        else:
            opaque, by_depth = (dense & (technique.blend == "over")) | (technique.blend == "replace"), False
        limit = min((blending and by_depth and blending.layers) or sys.maxsize, sys.maxsize)
        return order.uncovered(band.fragments, band.starts, opaque, by_depth, limit)

    def traces(self, seen: Sequence[BandTrace], wanted: Callable[[Pass], bool]) -> list[Trace]:
        """One for each pass, from what all the bands showed."""
        step = self._geometry.step
        passes = [each for each in (*step.surfaces, step.technique) if any(_is_in(each, s.passes) for s in seen)]
        lines = [frozenset(each.source().origins) for each in passes]
        traces, anyones = [], frozenset().union(*lines)
        for technique, own in zip(passes, lines, strict=True):
            if not wanted(technique):
                continue
            parts = [part for part in seen if _is_in(technique, part.passes)]
            first: dict[object, Finding] = {}
            chaotic = np.zeros(step.size[::-1], bool)
            for part in parts:
                chaotic[part.chaotic["y"], part.chaotic["x"]] = True
                for finding in part.findings:
                    # One that lies in a `pw_` function may be any caller's.
                    if (place := Position(finding.file, finding.line)) in own or place not in anyones:
                        first.setdefault((place, finding.rule, finding.problem), finding)
            reached = own & frozenset().union(*(part.reached for part in parts))
            doubts = tuple(each for part in parts for each in part.doubts if Position(each.file, each.line) in own)
            traces.append(
                Trace(naming(technique, tuple(first.values())), reached, own & parts[0].lines, chaotic, doubts)
            )
        return traces


def _is_in(technique: Pass, passes: Sequence[Pass]) -> bool:
    return any(each is technique for each in passes)


def _fused(
    surfaces: dict[int, Pass],
    draw: Pass | None,
    geometry: RangeTriangles,
    inputs: RangeInputs,
    waivers: Collection[Waiver],
) -> RangeShader | None:
    """The passes as one shader. None unless all have plain GLSL."""
    prefixed = {surface_prefix(index): each for index, each in surfaces.items()} | ({OWN: draw} if draw else {})
    allowances, uniforms = geometry.precision.allowances(), {}
    attributes: dict[str, Any] = {}
    textures: list[TextureRange] = []
    for prefix, technique in prefixed.items():
        if (compiled := plain_glsl(technique)) is None:
            return None
        alone = RangeShader.of(technique, compiled, geometry.step, inputs, waivers)
        for name, value in alone.uniforms.items():
            is_texture = isinstance(compiled.program.uniforms[name].type, SamplerType)
            name = (
                "pw_centred_view_matrix" if name == "pw_view_matrix" and geometry.step.is_centred(technique) else name
            )
            uniforms[name.replace(OWN, prefix, 1)] = value + len(textures) if is_texture else value
        textures += alone.textures
        attributes |= {name.replace(OWN, prefix, 1): each for name, each in alone.attributes.items()}
    uniforms |= {"pw_origin": geometry.step.centring.origin} if geometry.step.centring else {}
    return RangeShader(
        fused_program(surfaces, draw, geometry.step.centred), uniforms, textures, allowances, waivers, attributes
    )
