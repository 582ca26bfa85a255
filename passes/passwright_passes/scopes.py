"""What passes that expand need to know of the pipeline round them."""

import passwright as pw

from .cutting.base import Cut
from .hashed_alpha import HashedAlpha
from .holes import Holes


def is_main_draw(technique: pw.Pass) -> bool:
    return isinstance(technique, pw.DrawPass) and not (technique.wired("camera") or technique.wired("size"))


def main_draws(scope: pw.PassScope) -> list[pw.DrawPass]:
    return [technique for technique in (*scope.before, *scope.after) if is_main_draw(technique)]


def blends(scope: pw.PassScope) -> bool:
    """Whether some draw can show a surface as translucent."""
    draws = main_draws(scope)
    return not draws or not all(draw.writes_depth for draw in draws)


def may_be_translucent(scope: pw.PassScope) -> bool:
    """Whether a mesh is translucent, or another pass may make it so."""
    surfaces = (each for each in (*scope.before, *scope.after) if isinstance(each, pw.SurfacePass))
    changes_alpha = any(surface.affects_coverage and not surface.only_cuts for surface in surfaces)
    return changes_alpha or any(mesh.is_translucent for mesh in scope.meshes)


def is_given_translucency(scope: pw.PassScope) -> bool:
    """Whether other passes may hand this one fragments with an alpha between 0 and 1, though the meshes are opaque."""
    return any(map(_fades, scope.before)) or any(map(_adds_translucent_meshes, (*scope.before, *scope.after)))


def _fades(technique: pw.Pass) -> bool:
    if not isinstance(technique, pw.SurfacePass) or isinstance(technique, Cut | Holes | HashedAlpha):
        return False
    return technique.affects_coverage and not technique.only_cuts


def _adds_translucent_meshes(technique: pw.Pass) -> bool:
    if isinstance(technique, Cut):
        return technique.cap is not None and technique.cap[3] < 1
    return type(technique).contribute is not pw.Pass.contribute
