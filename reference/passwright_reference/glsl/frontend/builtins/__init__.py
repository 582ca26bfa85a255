"""The built-in functions, each defined once, with the arguments for which it is undefined."""

from . import bits, common, geometry, textures  # noqa: F401  (each fills the table)
from .table import Builtin, names, overloads

__all__ = ["Builtin", "names", "overloads"]
