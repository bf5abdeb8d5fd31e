"""A project's own files: how their bytes are fetched, and what is read from them."""
