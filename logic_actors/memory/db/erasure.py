"""Clearing deleted text out of the database's files."""

import sqlite3
import time
from contextlib import suppress

from logic_actors.memory.db.connection import Connection

_RETRY_SECONDS = 0.02


def erase_deleted(db: Connection) -> bool:
    """Erase deleted text, and return whether none is left. A full disk or a reader leaves it for a later call.

    `secure_delete` alone is not enough: moving rows between pages leaves copies behind, and so does the log.
    """
    try:
        pending = db.value("SELECT max(id) FROM pending_erasures")
        if pending is None:
            return True
        db.execute("VACUUM")
        # SQLite waits for readers and writers here, but gives up at once if another process is emptying the log too.
        deadline = time.monotonic() + db.limits.lock_seconds
        while db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() >= deadline:
                return False
            time.sleep(_RETRY_SECONDS)
        with db.writing():
            db.execute("DELETE FROM pending_erasures WHERE id <= ?", (pending,))
    except sqlite3.OperationalError:
        return False
    return True


def finish_erasures(db: Connection) -> None:
    """Retries what `erase_deleted` left, without waiting for a reader that is still in the way."""
    with suppress(sqlite3.OperationalError):
        if not db.value("SELECT 1 FROM pending_erasures"):
            return
        _, logged, moved = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if logged == moved:
            erase_deleted(db)
