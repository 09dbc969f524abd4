"""Slow references, written from the definitions in exact fractions. They share no code with the library.

None stands for undefined.
"""
