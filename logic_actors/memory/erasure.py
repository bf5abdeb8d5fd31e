"""Clearing deleted text out of the database's files."""

import sqlite3

from logic_actors.memory.database import Database


def erase_deleted(db: Database) -> bool:
    """Whether no deleted text is left. If some is, for want of room or because of a reader, a later call retries.

    `secure_delete` alone is not enough: moving rows between pages leaves copies behind, and so does the log.
    """
    try:
        pending = db.value("SELECT max(id) FROM pending_erasures")
        if pending is None:
            return True
        db.execute("VACUUM")
        if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            return False
        with db.writing():
            db.execute("DELETE FROM pending_erasures WHERE id <= ?", (pending,))
    except sqlite3.OperationalError:
        return False
    return True
