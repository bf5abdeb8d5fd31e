"""Other agents' transcripts: read, stored masked, and distilled into checkpoints."""
