"""GLSL on the CPU.

text ──frontend──▶ `ir.Program` ──┬──native─────▶ values, from SIMD machine code
                                  └──intervals──▶ what any correct driver may return, and findings
"""
