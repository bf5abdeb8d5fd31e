"""Matching by meaning, with the optional [semantic] extra."""
