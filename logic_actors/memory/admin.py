"""Backing up and examining the memory database, while other processes use it. Neither migrates it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from logic_actors.errors import Code, Problem, ToolError
from logic_actors.limits import Limits
from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.files import MemoryFiles, create_private
from logic_actors.memory.repositories.registry import REGISTRY_FILE, read_registry
from logic_actors.store.disk import StoreError


def backup_memory(store: Path, target: Path) -> bool:
    """Copy one consistent state into the store `target`. Return False if there is no memory to copy."""
    copy = MemoryFiles(target)
    with closing(Connection(store, Limits())) as db, db.in_use():
        if db.files.identity() is None:
            return False
        try:
            target.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy.folder.mkdir(mode=0o700, exist_ok=True)
            if not create_private(copy.database):
                raise ToolError(Code.INVALID_REQUEST, f"{copy.database} already exists. Back up to a new folder.")
            # Write the marker first, so that an interrupted copy is never taken for an empty memory.
            copy.write_marker()
            with closing(sqlite3.connect(copy.database)) as connection:
                db.connection.backup(connection)
                verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        except (OSError, sqlite3.OperationalError) as fault:
            raise ToolError(Code.STORE, f"The memory could not be copied to {copy.database}: {fault}.") from fault
        if verdict != "ok":
            raise db.files.damaged(" ".join(verdict.split()))
    return True


def examine_memory(store: Path) -> list[Problem]:
    """Return the problems that an integrity check finds, without changing anything."""
    files = MemoryFiles(store)
    problems = []
    try:
        with closing(Connection(store, Limits())) as db, db.in_use():
            if (verdict := db.value("PRAGMA integrity_check(1)")) != "ok":
                raise files.damaged(" ".join(verdict.split()))
            if db.value("SELECT 1 FROM pending_erasures"):
                advice = "Make sure that the disk has room for a second copy of the file. The next write clears it."
                problems.append(Problem(str(files.database), "A forgotten memory may still be in the file.", advice))
    except StoreError as error:
        problems.append(Problem(str(files.database), error.what, error.advice))
    try:
        read_registry(store)
    except StoreError as error:
        problems.append(Problem(str(store / REGISTRY_FILE), error.what, error.advice))
    return problems
