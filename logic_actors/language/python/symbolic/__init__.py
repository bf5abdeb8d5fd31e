"""Symbolic execution of Python source, to terms for the solver."""
