"""How busy each session is. It comes from the audit logs, so it counts the calls of every process on the store."""

import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import trio

from logic_actors.actors.service import Service, SessionInfo
from logic_actors.store.paths import SessionPaths
from logic_actors.text import timestamp
from transport.console.api import Json, clipped

HOUR = 3600
SHOWN_CHARACTERS = 2000
SHOWN_VALUES = 200
SHOWN_DEPTH = 12
_SECOND = re.compile(rb'\{"time":"([\dT:-]{19})')


@dataclass
class _Tally:
    """The calls of one log by their second. Each line is read once."""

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


class Activity:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._one_at_a_time = trio.CapacityLimiter(1)
        # A log that was wiped or rotated starts at another time, and so gets a new tally.
        self._tallies: dict[tuple[str, float | None], _Tally] = {}

    async def sessions(self) -> list[Json]:
        """In natural order: `s2` comes before `s10`."""
        infos = await self._service.sessions()
        return await trio.to_thread.run_sync(self._rows, infos, limiter=self._one_at_a_time)

    def _rows(self, infos: list[SessionInfo]) -> list[Json]:
        now = time.time()
        since = timestamp(now - HOUR)[:19].encode()
        active = [(info.id, info.first_activity) for info in infos if (info.last_activity or 0) > now - HOUR]
        self._tallies = {key: self._tallies.get(key) or _Tally() for key in active}
        store = self._service.store
        calls = {id: tally.count(SessionPaths(store, id).log, since) for (id, _), tally in self._tallies.items()}
        return [_row(info, calls.get(info.id, 0), now) for info in sorted(infos, key=_natural)]


def _row(info: SessionInfo, calls: int, now: float) -> Json:
    first, last = info.first_activity, info.last_activity
    return {
        "session_id": info.id,
        "calls_last_hour": calls,
        "calls_per_second": calls / HOUR,
        "last_activity_iso": last and timestamp(last),
        "last_activity_seconds_ago": last and max(0, int(now - last)),
        "session_age_seconds_ago": first and max(0, int(now - first)),
        "can_remove_session": True,
    }


def _natural(info: SessionInfo) -> list[Any]:
    return [int(part) if part.isdigit() else part.lower() for part in re.split(r"(\d+)", info.id)]


def shortened(entry: Json) -> Json:
    """An audit entry that is small enough to show, however large the call was."""
    return {key: _cut(value, [SHOWN_VALUES], SHOWN_DEPTH) for key, value in entry.items()}


def _cut(value: Any, room: list[int], depth: int) -> Any:
    """`room` holds how many more values may be shown."""
    room[0] -= 1
    if isinstance(value, str):
        return clipped(value, SHOWN_CHARACTERS if room[0] > SHOWN_VALUES - 20 else 200)
    if not isinstance(value, dict | list):
        return value
    if room[0] <= 0 or not depth:
        return "…"
    most = min(room[0], 30)
    if isinstance(value, list):
        return [_cut(each, room, depth - 1) for each in value[:most]] + ["…"] * (len(value) > most)
    shown = {clipped(str(key), 200): _cut(each, room, depth - 1) for key, each in islice(value.items(), most)}
    return shown | ({"…": "…"} if len(value) > most else {})
