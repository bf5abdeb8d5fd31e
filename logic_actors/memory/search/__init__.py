"""Ranked text search: by words with BM25, and by meaning with the optional model."""
