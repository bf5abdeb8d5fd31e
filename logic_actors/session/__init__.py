"""Keeps one session's model in step with its files and its solver."""
