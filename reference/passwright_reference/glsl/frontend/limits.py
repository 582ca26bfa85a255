"""How much GLSL the front end takes. The limits keep a compile short, and every walk of its results shallow."""

from ..diagnostics import GlslError, Position

NESTING = 128  # of brackets, statements, macros and calls
TOKEN_LENGTH = 1_024
EXPANDED_TOKENS = 250_000  # that macros produce
SCALARS = 65_536  # in one variable
OPERATIONS = 500_000  # on scalars, counting a function once for each call


def require(what: str, amount: int, limit: int, position: Position) -> None:
    if amount > limit:
        raise GlslError(f"{what} is past the limit of {limit:,}", position)
