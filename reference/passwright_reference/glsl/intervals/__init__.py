"""What any correct driver may return from a program, and where its result is undefined.

ir.Program ──lowering──▶ bytecode ──interpreter──▶ ranges ──evaluation, findings──▶ Evaluation

The interpreter is one numba kernel, so a new shader compiles nothing. Its steps are in `floats`, `integers`,
`sampling`, `paths` and `affine`.
"""

from .allowances import Allowances
from .evaluation import Evaluation, evaluate, needs_quads
from .sites import Waiver

__all__ = ["Allowances", "Evaluation", "Waiver", "evaluate", "needs_quads"]
