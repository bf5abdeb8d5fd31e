"""Matching by meaning, with the optional [semantic] extra. Its libraries load only once a model has been fetched."""
