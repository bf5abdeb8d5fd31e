"""Matching by meaning, with the optional [semantic] extra. Its libraries load only once a model has been fetched."""

from logic_actors.memory.search.semantic.index import SemanticIndex, open_index

__all__ = ["SemanticIndex", "open_index"]
