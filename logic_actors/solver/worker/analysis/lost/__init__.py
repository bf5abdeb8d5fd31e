"""Finds lost cases: allowed inputs for which a rule has no solution, and which so drop out of every proof."""
