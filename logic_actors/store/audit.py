"""A session's audit log: one line a call, appended by any number of processes and never synced.

The file is opened for each line, so it may be rotated, wiped or deleted at any time, and an idle session holds no
descriptor.
"""

import errno
import fcntl
import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from logic_actors.limits import MIB, Limits
from logic_actors.store.disk import open_private
from logic_actors.store.paths import SessionPaths
from logic_actors.strict_json import json_line, json_safe
from logic_actors.text import timestamp

logger = logging.getLogger(__name__)

_BLOCK_BYTES = 1 << 16
_MOST_BYTES_READ = 32 * MIB


@dataclass(frozen=True, slots=True)
class UnparsedRequest:
    message: str
    raw_body: str


@dataclass(slots=True)
class AuditEntry:
    """One call and its reply, with secrets already masked."""

    tool: str | None
    arguments: object
    response: dict[str, Any]
    seconds: float = 0
    unparsed: UnparsedRequest | None = None
    by_console: bool = False

    def record(self) -> dict[str, Any]:
        """Return the entry as the log stores it, stamped with the present time."""
        call: dict[str, object] = {} if self.tool is None else {"name": self.tool}
        if self.arguments is not None:
            call["arguments"] = self.arguments
        if self.unparsed:
            call["call_parse_error"] = {"message": self.unparsed.message, "raw_body": self.unparsed.raw_body}
        return {
            "time": timestamp(time.time()),
            **({"by": "console"} if self.by_console else {}),
            # Arguments that were refused may nest more deeply than a reader of the log can follow.
            "call": call if self.response["ok"] else json_safe(call),
            "response": self.response,
            "request_duration_ms": round(self.seconds * 1000),
        }


class AuditLog:
    def __init__(self, paths: SessionPaths, limits: Limits) -> None:
        self._paths = paths
        self._limits = limits
        self._end = 0
        self._failing = False

    def add(self, entry: AuditEntry) -> dict[str, Any]:
        """Append the entry, and return it as it was written, which is always strict JSON."""
        record = entry.record()
        self.write(json_line(record) or json_line(record := json_safe(record)) or b"")
        return record

    def write(self, line: bytes) -> None:
        """Append a line. A failure is not raised, and consecutive failures are logged only once."""
        try:
            if not self._append(line, may_rotate=True):
                self._append(line, may_rotate=False)
        except OSError as error:
            if not self._failing:
                logger.error("Calls are going unrecorded: could not write %s: %s.", self._paths.log, error.strerror)
            self._failing = True
        else:
            self._failing = False

    def wipe(self) -> bool:
        """Delete the log and its old files, and return whether there were any."""
        wiped = False
        try:
            for path in self._files():
                with suppress(FileNotFoundError):
                    os.unlink(path)
                    wiped = True
        except OSError as error:
            logger.error("Could not delete %s: %s.", error.filename, error.strerror)
            return False
        return wiped

    def recent(self, limit: int) -> list[dict[str, Any]]:
        """Return the last entries, newest last."""
        return list(islice(self._newest_first(), limit))[::-1]

    def _append(self, line: bytes, may_rotate: bool) -> bool:
        """Append the line and return True, or rotate a full file and return False."""
        descriptor = open_private(self._paths.log, os.O_RDWR | os.O_APPEND)
        try:
            size = os.lseek(descriptor, 0, os.SEEK_END)
            # The event loop must not wait for a lock. Whoever holds this one is rotating the file already.
            if may_rotate and size and size + len(line) > self._limits.log_bytes and _try_lock(descriptor):
                self._rotate(descriptor)
                return False
            start = _write_whole(descriptor, line)
            # The previous byte is checked after writing, because before that another line may be half written.
            if start and start != self._end and os.pread(descriptor, 1, start - 1) != b"\n":
                # The first copy was joined to a line that a crash had torn, so the line is written again.
                start = _write_whole(descriptor, line)
            self._end = start + len(line)
            return True
        finally:
            os.close(descriptor)

    def _rotate(self, descriptor: int) -> None:
        log = self._paths.log
        with suppress(FileNotFoundError):
            # Another process may have rotated it between our opening and our locking.
            if not os.path.samestat(os.fstat(descriptor), os.stat(log)):
                return
            for number in range(self._limits.log_files - 1, 0, -1):
                with suppress(FileNotFoundError):
                    os.replace(f"{log}.{number}", f"{log}.{number + 1}")
            os.replace(log, f"{log}.1")

    def _files(self) -> list[str]:
        """Return the paths of the log and its rotated files, newest first."""
        prefix = os.path.basename(self._paths.log) + "."
        try:
            names = os.listdir(self._paths.folder)
        except FileNotFoundError:
            return []
        endings = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
        return [self._paths.log, *(f"{self._paths.log}.{n}" for n in sorted(filter(str.isdecimal, endings), key=int))]

    def _newest_first(self) -> Iterator[dict[str, Any]]:
        for path in (self._paths.log, self._paths.log + ".1"):
            with suppress(OSError):
                for line in _lines_backwards(path):
                    try:
                        entry = json.loads(line)
                    except (ValueError, RecursionError):
                        continue
                    if isinstance(entry, dict):
                        yield entry


def _write_whole(descriptor: int, line: bytes) -> int:
    """Write all of the line or none of it, and return the offset at which it starts."""
    written = os.write(descriptor, line)
    end = os.lseek(descriptor, 0, os.SEEK_CUR)
    if written < len(line):
        if os.fstat(descriptor).st_size == end:
            os.ftruncate(descriptor, end - written)
        raise OSError(errno.ENOSPC, "the disk or the file is full")
    return end - written


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _lines_backwards(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        position = size = file.seek(0, os.SEEK_END)
        unfinished = b""
        while position and size - position < _MOST_BYTES_READ:
            step = min(position, max(_BLOCK_BYTES, len(unfinished)))
            position = file.seek(position - step)
            unfinished, *lines = (file.read(step) + unfinished).split(b"\n")
            yield from reversed(lines)
        yield unfinished
