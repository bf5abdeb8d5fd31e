"""Lists the sessions of a store and their activity from the files, so that every process's calls are included."""

import os
import re
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from logic_actors.store.disk import store_error
from logic_actors.store.paths import SessionPaths, session_ids
from logic_actors.text import timestamp

_TIME = re.compile(rb'\{"time":"([^"]+)"')
_SECOND = re.compile(rb'\{"time":"([\dT:-]{19})[^"]*"(?!,"by":"console")')


@dataclass(frozen=True, slots=True)
class SessionInfo:
    id: str
    bytes: int
    """The total size of its files."""
    first_activity: float | None
    """The Unix time of the first call in its current audit log."""
    last_activity: float | None
    """The Unix time of its last call or write."""


@dataclass(frozen=True, slots=True)
class RecentCalls:
    """A session's calls since some time, but for those that a person made in the console."""

    count: int = 0
    last: float | None = None


def list_sessions(store: Path) -> list[SessionInfo]:
    try:
        return [_describe(id, SessionPaths(store, id)) for id in session_ids(store)]
    except OSError as error:
        raise store_error("read", str(store), error) from None


def _describe(id: str, paths: SessionPaths) -> SessionInfo:
    size, changed, first = 0, [], None
    # Its files may be replaced or deleted meanwhile.
    with suppress(OSError), os.scandir(paths.folder) as entries:
        for entry in entries:
            with suppress(OSError):
                size += entry.stat().st_size
                if entry.path in (paths.log, paths.journal):
                    changed.append(entry.stat().st_mtime)
    with suppress(OSError, ValueError), open(paths.log, "rb") as log:
        if found := _TIME.match(log.read(64)):
            first = datetime.fromisoformat(found[1].decode()).timestamp()
    return SessionInfo(id, size, first, max(changed, default=None))


@dataclass
class _Tally:
    """Counts the calls of one log by their second. Each line is read once."""

    offset: int = 0
    seconds: Counter[bytes] = field(default_factory=Counter)

    def count(self, path: str, since: bytes) -> RecentCalls:
        with suppress(OSError), open(path, "rb") as log:
            log.seek(self.offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self.offset += len(line)
                if found := _SECOND.match(line):
                    self.seconds[found[1]] += 1
        self.seconds = Counter({second: calls for second, calls in self.seconds.items() if second >= since})
        last = max(self.seconds, default=None)
        return RecentCalls(
            self.seconds.total(), datetime.fromisoformat(f"{last.decode()}Z").timestamp() if last else None
        )


class CallCounter:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._lock = threading.Lock()
        # A log that was wiped or rotated starts at another time, and so gets a new tally.
        self._tallies: dict[tuple[str, float | None], _Tally] = {}

    def count(self, sessions: list[SessionInfo], since: float) -> dict[str, RecentCalls]:
        """Returns the calls of each session that was active after `since`. Earlier calls are forgotten for good."""
        second = timestamp(since)[:19].encode()
        active = [(info.id, info.first_activity) for info in sessions if (info.last_activity or 0) > since]
        with self._lock:
            self._tallies = {key: self._tallies.get(key) or _Tally() for key in active}
            tallies = self._tallies.items()
            return {id: tally.count(SessionPaths(self._store, id).log, second) for (id, _), tally in tallies}
