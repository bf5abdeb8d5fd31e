"""A session on disk: journal, snapshot, lock and audit log. docs/store.md describes the format."""
