"""Models as files: reading and writing them, and checking them without a store."""
