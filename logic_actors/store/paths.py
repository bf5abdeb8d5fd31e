"""Session ids, and where a session's files are."""

import hashlib
import os
import re
from pathlib import Path

from logic_actors.errors import Code, ToolError
from logic_actors.text import quoted

_SESSION_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")


def is_session_id(text: str) -> bool:
    return _SESSION_ID.fullmatch(text) is not None


def safe_session_id(name: str) -> str:
    """A session id for any name. Names that lose letters or digits on the way get a digest, so that they stay apart."""
    safe = re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", name)
    if len(safe) > 128 or any(character.isalnum() and not character.isascii() for character in name):
        digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
        return f"{safe[:119]}-{digest}"
    return safe or "default"


def require_session_id(text: str) -> None:
    if not is_session_id(text):
        raise ToolError(
            Code.INVALID_REQUEST,
            f"{quoted(text, 140)} is not a session id. Use 1 to 128 ASCII letters, digits, '_', '.' and '-', "
            "and do not start with '.' or '-'.",
        )


def require_first_spelling(store: Path, session_id: str) -> None:
    """Refuses an id that, on a disk that ignores case, would open another session's folder."""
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
    """The sessions that have a folder."""
    try:
        with os.scandir(store) as entries:
            return sorted(entry.name for entry in entries if is_session_id(entry.name) and entry.is_dir())
    except FileNotFoundError:
        return []


class SessionPaths:
    """Plain strings, because every call uses some of them."""

    def __init__(self, store: Path, session_id: str) -> None:
        self.store = os.fspath(store)
        self.folder = os.path.join(store, session_id)
        self.snapshot = os.path.join(self.folder, "session.json")
        self.journal = os.path.join(self.folder, "journal.jsonl")
        self.log = os.path.join(self.folder, "log.jsonl")
        # Outside the folder, so that deleting a session never replaces its locks.
        self.lock = os.path.join(store, ".locks", session_id)
        self.upkeep_lock = os.path.join(store, ".locks", f".{session_id}")
