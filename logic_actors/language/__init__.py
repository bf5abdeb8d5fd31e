"""Rule text in, typed terms out. Pure."""
