"""What any correct driver may return from a program, and where its result is undefined.

ir.Program ──lowering──▶ bytecode ──interpreter──▶ ranges ──evaluation, findings──▶ Evaluation

The interpreter is one numba kernel, so a new shader compiles nothing. Its steps are in `floats`, `integers`,
`sampling`, `paths` and `affine`. Where all the pixels of a large frame take one path, `unrolling` makes straight code
of it, which `lockstep` runs with SIMD.

The names here load on first use, so that `Allowances` doesn't wait for numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
