"""The continuity and memory tools."""
