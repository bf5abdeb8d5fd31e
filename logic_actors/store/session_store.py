"""Tracks one process's position in a session's journal, reads what others appended, and appends.

`catch_up` and `append` block, and need the session's lock.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from logic_actors.errors import Code, ToolError
from logic_actors.model.model import Model
from logic_actors.store import journal, snapshot
from logic_actors.store.compaction import JournalPosition, deletions
from logic_actors.store.disk import Disk, Stamp, store_error
from logic_actors.store.journal import JournalEntry, JournalLine, Scan
from logic_actors.store.paths import SessionPaths
from logic_actors.store.recovery import Recovered, recover

logger = logging.getLogger(__name__)


class _Seen(NamedTuple):
    journal: Stamp | None
    snapshot: Stamp | None
    """This is watched only while the model cannot be rebuilt from the journal alone."""


class SessionStore:
    def __init__(self, disk: Disk, paths: SessionPaths) -> None:
        self.disk = disk
        self.paths = paths
        self._last: JournalLine | None = None
        """The journal's line for the model's revision. None if the journal has none, or cannot be continued."""
        self._oldest = 0
        self._deletions = 0
        self._seen: _Seen | None = None
        self._snapshot_damaged = False
        self._torn = False
        self._lacks_newline = False
        self._name_synced = False

    @property
    def place(self) -> JournalPosition | None:
        return JournalPosition(self._last, self._oldest, self._deletions) if self._last else None

    def has_grown(self) -> bool:
        """Return whether the journal is longer than it was. Any other change to it may be damage."""
        with suppress(OSError):
            now = self.disk.stamp(self.paths.journal)
            return now is not None and self._last is not None and now.size > self._last.end
        return False

    def has_moved(self) -> bool:
        try:
            return self._look() != self._seen
        except OSError:
            return True

    def forget(self) -> None:
        """Make the next `catch_up` read everything again."""
        self._seen = self._last = None

    def notice_absence(self) -> bool:
        """Return whether the session has no files, which makes it empty. This needs no lock, and so creates none."""
        with suppress(OSError):
            if not (self.disk.stamp(self.paths.journal) or self.disk.stamp(self.paths.snapshot)):
                self._move_to_end(None)
                self._seen, self._oldest, self._name_synced = _Seen(None, None), 0, False
                return True
        return False

    def catch_up(self) -> list[JournalEntry] | Recovered:
        """Return the entries after the last one seen, or a reloaded model if the journal does not continue from it.

        After a refusal, `has_moved` is false until one of the files changes.
        """
        seen, last = self._seen, self._last
        self.forget()
        try:
            now = self._look()
            try:
                entries = self._follow(last, seen.journal, now.journal) if seen and last and now.journal else None
                news = self._reload() if entries is None else entries
            except ToolError as refusal:
                self._last = None
                self._seen = now if refusal.code is Code.STORE else None
                raise
        except OSError as error:
            self.forget()
            raise store_error("read", self.paths.folder, error) from None
        self._seen = now._replace(snapshot=None) if self._last else now
        return news

    def append(self, model: Model, entry: JournalEntry) -> None:
        """Append the entry that follows `model`, and return once it would survive a loss of power."""
        text = journal.encode(entry)
        try:
            self._prepare(model)
        except OSError as error:
            self.forget()
            raise store_error("write", self.paths.journal, error) from None
        try:
            start = self._extend(self._last.end, text) if self._last else self._begin(text)
        except OSError as error:
            self._note_own_write()
            raise store_error("write", self.paths.journal, error) from None
        self._last = journal.line_of(text, start, self.paths.journal)
        self._lacks_newline = False
        self._note_own_write()

    def _extend(self, end: int, text: bytes) -> int:
        """Append and sync a line, and return the offset at which it starts."""
        disk, separator = self.disk, b"\n" * self._lacks_newline
        with disk.opened(self.paths.journal, os.O_WRONLY | os.O_APPEND) as descriptor:
            try:
                disk.write_all(descriptor, separator + text)
                disk.sync(descriptor)
            except OSError as error:
                with self._rolling_back(error):
                    disk.truncate(descriptor, end)
                    disk.sync(descriptor)
                raise
        return end + len(separator)

    def _begin(self, text: bytes) -> int:
        """Create the journal atomically with its first line, so that one with no intact line is known to be damaged."""
        disk, path = self.disk, self.paths.journal
        disk.write_file(path + ".tmp", [text])
        disk.replace(path + ".tmp", path)
        try:
            disk.sync_folder(self.paths.folder)
        except OSError as error:
            with self._rolling_back(error):
                disk.remove(path)
                disk.sync_folder(self.paths.folder)
            raise
        return 0

    def _look(self) -> _Seen:
        stamp = self.disk.stamp
        return _Seen(stamp(self.paths.journal), None if self._last else stamp(self.paths.snapshot))

    def _note_own_write(self) -> None:
        # If this fails the old stamp stays, which only makes the next call catch up.
        with suppress(OSError):
            self._seen = self._look()

    def _follow(self, last: JournalLine, before: Stamp | None, now: Stamp) -> list[JournalEntry] | None:
        path = self.paths.journal
        scan = None
        if before and before.inode == now.inode and before.size < now.size:
            scan = journal.scan(self.disk, path, last.start)
        if scan is None or scan.damaged_line or scan.find(last) is None:
            scan = journal.scan(self.disk, path)
            self._oldest, self._name_synced = scan.oldest, False
            if not scan.is_whole:
                return None
        if (index := scan.find(last)) is None:
            return None
        entries = [
            step for step in journal.read(self.disk, path, scan.lines[index + 1 :]) if isinstance(step, JournalEntry)
        ]
        self._move_to_end(scan)
        return entries

    def _reload(self) -> Recovered:
        recovered = recover(self.disk, self.paths)
        if recovered.fault:
            logger.warning("%s %s. The session was recovered from its other file.", *recovered.fault)
        self._snapshot_damaged = recovered.fault is not None and recovered.fault[0] == self.paths.snapshot
        self._oldest = recovered.scan.oldest if recovered.scan else recovered.model.revision
        self._name_synced = False
        self._move_to_end(recovered.scan)
        return recovered

    def _move_to_end(self, scan: Scan | None) -> None:
        self._last = scan.lines[-1] if scan else None
        self._deletions = deletions(self.paths)
        self._torn = scan is not None and scan.size > scan.lines[-1].end
        self._lacks_newline = scan is not None and scan.lacks_newline

    def _prepare(self, model: Model) -> None:
        """Make the journal end with the model's revision, and sync the folders that hold it.

        A new session gets only its folder.
        """
        disk, paths = self.disk, self.paths
        if self._snapshot_damaged:
            self._set_snapshot_aside()
        if self._last is None:
            self._start_journal(model)
        elif self._torn:
            end = self._last.end
            disk.keep_copy(paths.journal, "torn", end)
            with disk.opened(paths.journal, os.O_WRONLY) as descriptor:
                disk.truncate(descriptor, end)
                disk.sync(descriptor)
            self._torn = False
        if not self._name_synced:
            # The process that made these folders may have died before syncing them.
            disk.sync_folder(paths.folder)
            disk.sync_folder(paths.store)
            with suppress(PermissionError):
                disk.sync_folder(os.path.dirname(os.path.abspath(paths.store)))
            self._name_synced = True

    def _set_snapshot_aside(self) -> None:
        """Move a damaged snapshot away. While it is there, recovery cannot tell a torn line from a cut journal."""
        path = self.paths.snapshot
        text = snapshot.read_bytes(self.disk, path)
        if text is not None and isinstance(snapshot.decode(text, path), snapshot.DamagedSnapshot):
            logger.warning("The damaged %s is kept as %s.", path, self.disk.keep_copy(path, "damaged"))
            self.disk.remove(path)
        self._snapshot_damaged = self._name_synced = False

    def _start_journal(self, model: Model) -> None:
        disk, path = self.disk, self.paths.journal
        disk.make_folder(self.paths.folder)
        if (old := disk.stamp(path)) and old.size:
            logger.warning("The damaged %s is kept as %s.", path, disk.keep_copy(path, "damaged"))
        if disk.stamp(self.paths.snapshot) or model.revision or model.items:
            base = snapshot.encode(model.state())
            disk.replace_file(path, [base])
            self._last = journal.line_of(base, 0, path)

    @contextmanager
    def _rolling_back(self, cause: OSError) -> Iterator[None]:
        try:
            yield
        except OSError:
            self.forget()
            outcome = "The write could not be taken back either, so look in logic_history to see if it was stored."
            raise store_error("write", self.paths.journal, cause, outcome) from None
