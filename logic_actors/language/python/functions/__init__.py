"""Questions about one whole function: what a patch does to it, and which inputs test it."""
