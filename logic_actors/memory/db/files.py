"""The memory database's files: finding, opening and creating them, and saying what is wrong with them."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from logic_actors.errors import Code
from logic_actors.memory.db import schema
from logic_actors.store.disk import StoreError

_RESTORE = "Restore the .memory folder from a backup, or move it away to start with no memory."


class MemoryFiles:
    def __init__(self, store: Path) -> None:
        self.folder = store.absolute() / ".memory"
        self.database = self.folder / "memory.db"
        self.log = self.folder / "memory.db-wal"
        self.lock = self.folder / "lock"
        # SQLite reads a missing or emptied file as a new database. This marker file tells the two apart.
        self.marker = self.folder / "created"

    def identity(self) -> tuple[int, int] | None:
        """Return the file's device and inode, or None if there has never been a database."""
        if found := self._identity():
            return found
        existed = self.marker.exists() or _size(self.log) > 0
        # Look again, because another process may have made all three files since the first look.
        if (found := self._identity()) or not existed:
            return found
        raise self._error("is missing or has been emptied", _RESTORE)

    def connect(self, wait_seconds: float) -> sqlite3.Connection | None:
        """Open an existing database. Return None if the process that is creating it has not finished."""
        existed = self.marker.exists()
        connection = _connect(f"{self.database.as_uri()}?mode=rw", wait_seconds)
        try:
            if self.is_ready(connection):
                _configure(connection)
                return connection
            if existed:
                raise self.damaged("its tables are gone")
        except BaseException:
            connection.close()
            raise
        connection.close()
        return None

    def connect_read_only(self) -> sqlite3.Connection | None:
        """Open read-only without side files, for a full or read-only disk. Return None if the log holds writes."""
        if _size(self.log) > 0:
            return None
        connection = _connect(f"{self.database.as_uri()}?immutable=1", 0)
        with suppress(sqlite3.Error):
            if self.is_ready(connection):
                return connection
        connection.close()
        return None

    def create(self, wait_seconds: float) -> None:
        """Create the database. Several processes may do so at once."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        # SQLite gives its side files the mode of this one.
        create_private(self.database)
        connection = _connect(f"{self.database.as_uri()}?mode=rw", wait_seconds)
        try:
            _switch_to_wal(connection, wait_seconds)
            _configure(connection)
            connection.execute("BEGIN IMMEDIATE")
            if not self.is_ready(connection):
                _lay_out(connection)
            connection.execute("COMMIT")
        finally:
            connection.close()
        self.write_marker()

    def write_marker(self) -> None:
        if create_private(self.marker) and os.name == "posix":
            for folder in (self.folder, self.folder.parent):
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def is_ready(self, connection: sqlite3.Connection) -> bool:
        """Whether the database has its tables. Raise if it is not a memory database, or has a newer format."""
        owner, version, tables = connection.execute(
            "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (owner or version or tables):
            return False
        if owner != schema.APPLICATION_ID or version < 1:
            raise self.damaged("it is not a memory database")
        if version > schema.FORMAT:
            raise self._error(
                f"has format {version}, and this version reads only {schema.FORMAT}",
                "It was left as it is. Upgrade logic-actors.",
            )
        return True

    def damaged(self, why: str) -> StoreError:
        return self._error(f"is damaged: {why}", f"It was left as it is. {_RESTORE}")

    def explain(self, fault: sqlite3.DatabaseError | OSError) -> StoreError:
        code = result_code(fault)
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
            what = "Another process is holding the memory database."
            return StoreError(what, "Nothing was done. Try again.", Code.BUSY)
        if isinstance(fault, OSError) or code in NO_ROOM:
            return self._error(
                f"cannot be used: {fault.strerror if isinstance(fault, OSError) else fault}",
                "Nothing was changed. Check the disk's free space and the folder's permissions.",
            )
        # The message of a decoding error quotes stored text.
        return self.damaged(str(fault).partition(" with text ")[0])

    def _error(self, what: str, advice: str) -> StoreError:
        return StoreError(f"The memory database {self.database} {what}.", advice, file=str(self.database))

    def _identity(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.database)
        except FileNotFoundError:
            return None
        # SQLite takes a file of one byte for an empty one.
        return (status.st_dev, status.st_ino) if status.st_size > 1 else None


NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


def result_code(fault: Exception) -> int:
    return getattr(fault, "sqlite_errorcode", 0) & 0xFF


def empty_database() -> sqlite3.Connection:
    """Return an empty in-memory database, so that a read never has to create the files."""
    connection = _connect("file::memory:", 0)
    _lay_out(connection)
    connection.execute("PRAGMA query_only = ON")
    return connection


def copy_in_memory(source: sqlite3.Connection) -> sqlite3.Connection:
    copy = _connect("file::memory:", 0)
    source.backup(copy)
    return copy


def create_private(file: Path) -> bool:
    """Create a file that only its owner can read, and return False if it exists.

    An existing file is never opened: closing it would drop the locks that SQLite holds on it in this process.
    """
    try:
        os.close(os.open(file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return False
    return True


def _connect(uri: str, wait_seconds: float) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, uri=True, timeout=wait_seconds, isolation_level=None, check_same_thread=False, cached_statements=256
    )
    connection.row_factory = sqlite3.Row
    return connection


def _configure(connection: sqlite3.Connection) -> None:
    for setting in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {setting}")


def _lay_out(connection: sqlite3.Connection) -> None:
    for statement in schema.STATEMENTS:
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {schema.FORMAT}")


def _switch_to_wal(connection: sqlite3.Connection, wait_seconds: float) -> None:
    """Turn on write-ahead logging. It retries, because SQLite does not wait for the lock that this needs."""
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as fault:
            if result_code(fault) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
