"""The supervisor and its actors."""
