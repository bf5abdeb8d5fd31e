"""Packs: what is on record, chosen and laid out to fit a budget."""
