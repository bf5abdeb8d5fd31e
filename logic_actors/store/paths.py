"""The locations of a store's session folders and files."""

import os
from pathlib import Path

from logic_actors.errors import Code, ToolError
from logic_actors.session_id import is_session_id


def require_first_spelling(store: Path, session_id: str) -> None:
    """Refuse an id that, on a disk that ignores case, would open another session's folder."""
    other_case = session_id.swapcase()
    try:
        if other_case == session_id or not os.path.samefile(store / session_id, store / other_case):
            return
        names = os.listdir(store)
    except OSError:
        return
    if session_id not in names:
        first = next((name for name in names if name.lower() == session_id.lower()), other_case)
        raise ToolError(
            Code.INVALID_REQUEST,
            f"This disk ignores case, so session {session_id!r} would share its files with {first!r}. "
            "Use that spelling, or another id.",
        )


def session_ids(store: Path) -> list[str]:
    """Return the ids of the sessions that have a folder."""
    try:
        with os.scandir(store) as entries:
            return sorted(entry.name for entry in entries if is_session_id(entry.name) and entry.is_dir())
    except FileNotFoundError:
        return []


class SessionPaths:
    """The paths of a session's files. They are strings because `Path` is too slow for use in every call."""

    def __init__(self, store: Path, session_id: str) -> None:
        self.store = os.fspath(store)
        self.folder = os.path.join(store, session_id)
        self.snapshot = os.path.join(self.folder, "session.json")
        self.journal = os.path.join(self.folder, "journal.jsonl")
        self.log = os.path.join(self.folder, "log.jsonl")
        # The locks are outside the folder, so that deleting a session never replaces its locks.
        self.lock = os.path.join(store, ".locks", session_id)
        self.compaction_lock = os.path.join(store, ".locks", f".{session_id}")
