"""GLSL's text to the typed form.

text ──lexer──▶ lines ──preprocessor──▶ tokens ──parser──▶ syntax tree ──statements, expressions, builtins──▶ blocks
──linking──▶ `ir.Program`

The names here load on first use, so that a pass that only runs on OpenGL doesn't wait for the type checker.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
