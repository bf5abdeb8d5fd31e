"""Shapes what the console shows of activity: each session's row, and audit entries cut to size."""

import re
import time
from typing import Any

import trio

from logic_actors.actors.service import RecentCalls, Service, SessionInfo
from logic_actors.text import timestamp
from logic_actors.tools.truncation import abridged
from transport.protocol.messages import Json

HOUR = 3600
ACTIVE_SECONDS = 60


async def session_rows(service: Service) -> list[Json]:
    """Returns a row for each session, in natural order: `s2` comes before `s10`."""
    infos, now = await service.sessions(), time.time()
    calls = await service.call_counts(infos, now - HOUR)
    return await trio.to_thread.run_sync(
        lambda: [_row(info, calls.get(info.id, RecentCalls()), now) for info in sorted(infos, key=_natural)]
    )


def _row(info: SessionInfo, calls: RecentCalls, now: float) -> Json:
    first, last = info.first_activity, info.last_activity
    return {
        "session_id": info.id,
        "calls_last_hour": calls.count,
        "calls_per_second": calls.count / HOUR,
        "is_active": now - (calls.last or 0) < ACTIVE_SECONDS,
        "last_activity_iso": last and timestamp(last),
        "last_activity_seconds_ago": last and max(0, int(now - last)),
        "session_age_seconds_ago": first and max(0, int(now - first)),
        "can_remove_session": True,
    }


def _natural(info: SessionInfo) -> list[Any]:
    return [int(part) if part.isdigit() else part.lower() for part in re.split(r"(\d+)", info.id)]


def shown_entry(entry: Json) -> Json:
    """Cuts an audit entry until it is small enough to show, however large the call was."""
    return {key: abridged(value, characters=2000, entries=30, most_values=200) for key, value in entry.items()}
