"""Memories, checkpoints, packs and transcripts."""
