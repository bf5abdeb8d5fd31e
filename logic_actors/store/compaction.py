"""Writes a session's snapshot, trims its journal, and deletes its files.

These functions block. They share a lock that is separate from the write lock and is taken before it, so a write waits
only for the last step of a trim and never for a snapshot.
"""

import logging
import os
import shutil
import uuid
from contextlib import suppress
from typing import NamedTuple

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.model.model import State
from logic_actors.store import frames, journal, snapshot
from logic_actors.store.disk import Disk, store_error
from logic_actors.store.journal import JournalLine
from logic_actors.store.lock import FileLock
from logic_actors.store.paths import SessionPaths

logger = logging.getLogger(__name__)

# This is short because a trim that does not get the lock is tried again later.
_TRIM_LOCK_SECONDS = 1


class JournalPosition(NamedTuple):
    """The position in the journal that a model corresponds to."""

    line: JournalLine
    """The journal's line for its revision."""
    oldest: int
    """The revision that the journal starts from."""
    deletions: int


def deletions(paths: SessionPaths) -> int:
    """Return how often the session has been deleted. The count is stored as the length of its lock file."""
    try:
        return os.path.getsize(paths.lock)
    except OSError:
        return 0


def compact(disk: Disk, paths: SessionPaths, limits: Limits, state: State, place: JournalPosition) -> None:
    """Write the snapshot of `state`, and trim a journal that has grown long."""
    with FileLock(paths.compaction_lock, limits.lock_seconds):
        if deletions(paths) != place.deletions or not os.path.isdir(paths.folder):
            return
        keep = limits.history_revisions
        try:
            _save(disk, paths, state, place.line)
            if state.revision - place.oldest >= 2 * keep and _trim(disk, paths, keep):
                # The snapshot records where its line ends.
                _save(disk, paths, state, place.line)
        except OSError as error:
            raise store_error("update", paths.snapshot, error, "The journal still holds every write.") from None


def delete(disk: Disk, paths: SessionPaths, limits: Limits) -> bool:
    """Delete a session and return whether it existed. The folder is renamed first, so a part is never opened."""
    if not os.path.isdir(paths.folder):
        return False
    doomed = os.path.join(paths.store, f".deleted-{uuid.uuid4().hex}")
    with FileLock(paths.compaction_lock, limits.lock_seconds), FileLock(paths.lock, limits.lock_seconds):
        try:
            os.truncate(paths.lock, deletions(paths) + 1)
            disk.replace(paths.folder, doomed)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise store_error("delete", paths.folder, error) from None
    try:
        disk.sync_folder(paths.store)
        (os.unlink if os.path.islink(doomed) else shutil.rmtree)(doomed)
    except OSError as error:
        raise store_error("remove", doomed, error, "The session is gone, but its files remain there.") from None
    return True


def _save(disk: Disk, paths: SessionPaths, state: State, line: JournalLine) -> None:
    found = _locate(disk, paths.journal, line)
    if found is None:
        return
    if (old := snapshot.read_bytes(disk, paths.snapshot)) is not None:
        frame = frames.unseal(old, paths.snapshot)
        if frame and frame.revision > state.revision:
            return
        if frame is None:
            _keep_foreign(disk, paths.snapshot, old)
    disk.replace_file(paths.snapshot, [snapshot.encode(state, (found.checksum, found.end))])


def _keep_foreign(disk: Disk, path: str, text: bytes) -> None:
    """Keep a copy of a damaged snapshot, or of the original server's, which may hold more than the new one."""
    old = snapshot.decode(text, path)
    if isinstance(old, snapshot.DamagedSnapshot):
        logger.warning("The damaged %s is kept as %s.", path, disk.keep_copy(path, "damaged"))
    elif not old.sealed:
        disk.keep_copy(path, "original")


def _locate(disk: Disk, path: str, line: JournalLine) -> JournalLine | None:
    """Find the line, which a trim may have moved. Return None if the journal has continued without it.

    If the journal has lost it, the model in memory is the only copy of that revision, and is saved all the same.
    """
    try:
        if _is_in_place(disk, path, line):
            return line
        scan = journal.scan(disk, path)
    except FileNotFoundError:
        return line
    if (index := scan.find(line)) is not None:
        return scan.lines[index]
    return line if scan.highest < line.revision or scan.damaged_line else None


def _is_in_place(disk: Disk, path: str, line: JournalLine) -> bool:
    head = frames.OPENING + line.checksum.encode()
    with disk.reader(path) as file:
        file.seek(line.start)
        return file.read(len(head)) == head


def _trim(disk: Disk, paths: SessionPaths, keep: int) -> bool:
    """Fold all but the last `keep` revisions into one line, and return whether that was done."""
    path, trimmed = paths.journal, paths.journal + ".trimmed.tmp"
    try:
        scan = journal.scan(disk, path)
    except FileNotFoundError:
        return False
    if not scan.is_whole or scan.highest - scan.oldest < 2 * keep:
        return False
    cut = scan.lines[-keep]
    disk.write_file(trimmed, [snapshot.encode(journal.replay(disk, path, scan.lines[:-keep]).state())])
    try:
        with FileLock(paths.lock, _TRIM_LOCK_SECONDS):
            if not _is_in_place(disk, path, cut):
                return False
            with disk.opened(trimmed, os.O_WRONLY | os.O_APPEND) as descriptor:
                for chunk in disk.chunks(path, cut.start):
                    disk.write_all(descriptor, chunk)
                disk.sync(descriptor)
            disk.replace(trimmed, path)
            disk.sync_folder(paths.folder)
            return True
    except ToolError as error:
        if error.code is not Code.BUSY:
            raise
        return False
    finally:
        with suppress(OSError):
            disk.remove(trimmed)
