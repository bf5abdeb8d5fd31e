"""One session's model, kept equal to its files and its solver."""
