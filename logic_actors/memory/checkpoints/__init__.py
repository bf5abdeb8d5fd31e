"""Checkpoints, with their notes, decisions, dead ends and claims."""
