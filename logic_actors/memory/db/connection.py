"""One connection to the memory database, and its transactions."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from logic_actors.errors import Code
from logic_actors.limits import Limits
from logic_actors.memory.db.files import NO_ROOM, MemoryFiles, copy_in_memory, empty_database, result_code
from logic_actors.memory.db.schema import FORMAT
from logic_actors.store.disk import StoreError
from logic_actors.store.lock import FileLock

Parameters = Sequence[Any] | Mapping[str, Any]


class Connection:
    """Use it from one thread at a time, inside `in_use`."""

    def __init__(self, store: Path, limits: Limits) -> None:
        self.store = store
        self.limits = limits
        self.files = MemoryFiles(store)
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None
        """The device and inode of the file that is open for writing. None while the connection is read-only."""
        self._is_empty_database = False
        self._writing = False
        self.has_unfolded_writes = False
        """Whether something that this connection wrote may be only in the write-ahead log."""

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Reopen the file if it was replaced, and turn SQLite and disk errors into a `ToolError`."""
        try:
            self._open()
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError, LookupError, TypeError, ValueError) as fault:
            # These mean a bug, unless an integrity check finds damage that SQLite had not noticed.
            if damage := self._damage(fault):
                self.close()
                raise self.files.damaged(damage) from fault
            raise
        except (sqlite3.DatabaseError, OSError) as fault:
            # A connection keeps pages in memory, and would not see a file that was put right in place.
            if result_code(fault) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self.close()
            raise self.files.explain(fault) from fault

    @property
    def connection(self) -> sqlite3.Connection:
        if self._connection is None:
            raise RuntimeError("The memory database is used outside `in_use`.")
        return self._connection

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def executemany(self, sql: str, rows: Iterable[Parameters]) -> sqlite3.Cursor:
        return self.connection.executemany(sql, rows)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """Return the first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def insert(self, table: str, **columns: object) -> int:
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.execute(sql, tuple(columns.values())).lastrowid or 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All reads inside see one state, whatever other processes write meanwhile."""
        if self.connection.in_transaction:
            yield
            return
        self.execute("BEGIN")
        try:
            yield
        finally:
            self.connection.rollback()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Run one write transaction, which is on disk when the outermost block ends."""
        if self._writing:
            yield
            return
        if self._identity is None:
            self.files.create(self.limits.lock_seconds)
            self._open()
        with self.write_lock(self.limits.lock_seconds):
            self.execute("BEGIN IMMEDIATE")
            self._writing = True
            try:
                self.files.is_ready(self.connection)  # A newer release may have migrated it during the wait.
                yield
                self.execute("COMMIT")
                self.has_unfolded_writes = True
            except BaseException:
                self._drop_caches()
                with suppress(sqlite3.Error):
                    self.connection.rollback()
                raise
            finally:
                self._writing = False

    @property
    def is_outdated(self) -> bool:
        return bool(self.value("PRAGMA user_version") < FORMAT)

    def migrate(self, steps: Callable[[], None]) -> None:
        """Run `steps` in one transaction, unless another process does so first.

        On a full or read-only disk they are run on a copy in memory, which serves this call's reads.
        """
        if self._identity is not None:
            try:
                with self.writing():
                    if self.is_outdated:
                        steps()
                return
            except (sqlite3.OperationalError, StoreError) as fault:
                if not (fault.code == Code.STORE if isinstance(fault, StoreError) else result_code(fault) in NO_ROOM):
                    raise
                self.files.is_ready(self.connection)
        copy = copy_in_memory(self.connection)
        self.close()
        self._connection = copy
        steps()
        self.execute("PRAGMA query_only = ON")

    def write_lock(self, seconds: float) -> FileLock:
        """Return the lock that every write and every checkpoint of the log holds.

        Before 3.51.3, SQLite can lose a commit that restarts the log while another process begins a checkpoint (its
        "WAL-reset bug"). Its own locks allow that overlap, even for the checkpoint that follows a large commit.
        """
        return FileLock(str(self.files.lock), seconds)

    def fold_log(self) -> None:
        """Moves the write-ahead log into the file, if no other process is in the way.

        SQLite drops a damaged log without a word. It is emptied too, or its intact start would hide newer pages.
        """
        self.execute("PRAGMA busy_timeout = 0")
        try:
            with self.write_lock(0):
                self.has_unfolded_writes = bool(self.value("PRAGMA wal_checkpoint(TRUNCATE)"))
        finally:
            self.execute(f"PRAGMA busy_timeout = {round(self.limits.lock_seconds * 1000)}")

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._drop_caches()
        self._connection = self._identity = None
        self._is_empty_database = False

    def _open(self) -> None:
        identity = self.files.identity()
        if identity is None and self._is_empty_database:
            return
        if identity is not None and identity == self._identity:
            if not self.files.is_ready(self.connection):
                raise self.files.damaged("its tables are gone")
            return
        if self._identity is not None:
            self._file_replaced()
        self.close()
        if identity is not None:
            try:
                self._connection = self.files.connect(self.limits.lock_seconds)
            except sqlite3.OperationalError as fault:
                self._connection = self.files.connect_read_only() if result_code(fault) in NO_ROOM else None
                if self._connection is None:
                    raise
                return
        if self._connection is None:
            self._connection, self._is_empty_database = empty_database(), True
        else:
            self._identity = identity

    def _damage(self, fault: Exception) -> str | None:
        if self._connection is None:
            # Opening failed, with a message that quotes the damaged bytes.
            return "its schema is not text" if isinstance(fault, UnicodeDecodeError) else None
        try:
            verdict = " ".join(self.value("PRAGMA integrity_check(1)").split())
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            return "it cannot be checked"
        return None if verdict == "ok" else verdict

    def _drop_caches(self) -> None:
        """Called after a rollback or a close, for a subclass that caches what it has read."""

    def _file_replaced(self) -> None:
        """Called when another file has taken the place of the open one."""
