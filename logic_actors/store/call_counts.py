"""Counts recent calls from the audit logs, so that those of every process on the store are included."""

import re
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from logic_actors.store.listing import SessionInfo
from logic_actors.store.paths import SessionPaths
from logic_actors.text import timestamp

_SECOND = re.compile(rb'\{"time":"([\dT:-]{19})')


@dataclass
class _Tally:
    """Counts the calls of one log by their second. Each line is read once."""

    offset: int = 0
    seconds: Counter[bytes] = field(default_factory=Counter)

    def count(self, path: str, since: bytes) -> int:
        with suppress(OSError), open(path, "rb") as log:
            log.seek(self.offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self.offset += len(line)
                if found := _SECOND.match(line):
                    self.seconds[found[1]] += 1
        self.seconds = Counter({second: calls for second, calls in self.seconds.items() if second >= since})
        return self.seconds.total()


class CallCounter:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._lock = threading.Lock()
        # A log that was wiped or rotated starts at another time, and so gets a new tally.
        self._tallies: dict[tuple[str, float | None], _Tally] = {}

    def count(self, sessions: list[SessionInfo], since: float) -> dict[str, int]:
        """Returns the calls of each session that was active after `since`. Earlier calls are forgotten for good."""
        second = timestamp(since)[:19].encode()
        active = [(info.id, info.first_activity) for info in sessions if (info.last_activity or 0) > since]
        with self._lock:
            self._tallies = {key: self._tallies.get(key) or _Tally() for key in active}
            tallies = self._tallies.items()
            return {id: tally.count(SessionPaths(self._store, id).log, second) for (id, _), tally in tallies}
