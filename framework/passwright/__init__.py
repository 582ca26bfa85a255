"""Composable render passes on ModernGL that check their own pictures.

The public names are listed in `__init__.pyi`, and each is imported on first use.
"""

import time

import lazy_loader

_imported_ns = time.time_ns()  # the render cache distrusts code that was edited after this

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
