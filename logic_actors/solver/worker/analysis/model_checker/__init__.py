"""Decides an invariant of a transition system: bounded search finds the shortest trace, and induction the proof."""
