"""Lists the sessions of a store without loading them."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from logic_actors.store.disk import store_error
from logic_actors.store.paths import SessionPaths, session_ids

_TIME = re.compile(rb'\{"time":"([^"]+)"')


@dataclass(frozen=True, slots=True)
class SessionInfo:
    id: str
    bytes: int
    """The total size of its files."""
    first_activity: float | None
    """The Unix time of the first call in its current audit log."""
    last_activity: float | None
    """The Unix time of its last call or write."""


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
