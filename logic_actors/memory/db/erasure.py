"""Clearing deleted text out of the database's files."""

import sqlite3
from contextlib import suppress

from logic_actors.memory.db.connection import Connection
from logic_actors.store.disk import StoreError


def erase_deleted(db: Connection) -> bool:
    """Erase deleted text, and return whether none is left. A full disk or a reader leaves it for a later call.

    `secure_delete` alone is not enough: moving rows between pages leaves copies behind, and so does the log.
    """
    try:
        pending = db.value("SELECT max(id) FROM pending_erasures")
        if pending is None:
            return True
        with db.write_lock(db.limits.lock_seconds):
            db.execute("VACUUM")
            if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):  # It has waited for readers, and one is still there.
                return False
        with db.writing():
            db.execute("DELETE FROM pending_erasures WHERE id <= ?", (pending,))
    except (sqlite3.OperationalError, StoreError):
        return False
    return True


def finish_erasures(db: Connection) -> None:
    """Retries what `erase_deleted` left, without waiting for a reader that is still in the way."""
    with suppress(sqlite3.OperationalError, StoreError):
        if not db.value("SELECT 1 FROM pending_erasures"):
            return
        with db.write_lock(0):
            _, logged, moved = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if logged == moved:
            erase_deleted(db)
