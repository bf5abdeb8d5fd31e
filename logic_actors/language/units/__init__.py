"""Compilation units: one class for each kind of input."""
