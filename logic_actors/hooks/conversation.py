"""What the hook remembers of one conversation in one project, and the test for whether anything has changed since.

Each is one small JSON file under `.hooks/` in the store. A file that is lost only makes its conversation start again.
"""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from logic_actors.hooks.events import Event, Moment

MOST_CONVERSATIONS = 200
MOST_EDITED_FILES = 1000
_FORMAT = 1
_SETTLED_NANOSECONDS = 2_100_000_000
"""The coarsest file clocks tick every 2 s, so a file that changed more recently can change again and keep its times."""


class Standing(StrEnum):
    PASSES = auto()
    FAILS = auto()
    UNDECIDED = auto()
    DROPPED = auto()
    """It was removed or waived."""


class Guard(NamedTuple):
    """One model, as it stood when it was last checked."""

    files: dict[str, list[str]]
    """The `file_mark` of each of the project's files that the model depends on."""
    store_files: dict[str, str]
    """The `file_status` of each file that holds the session."""
    standings: dict[str, str]
    passed_at_start: list[str]
    passed_ever: list[str]
    readings: dict[str, str]
    """The value of each tracked name, and a digest of each tracked piece of code."""
    readings_at_start: dict[str, str]
    caveats: list[str]
    """What identifies each warning that the last check gave."""
    checks: dict[str, str]
    """What each expectation of a model file claims, and each value and symbol that the file tracks."""

    def is_current(self, root: Path) -> bool:
        stored_is_same = all(file_status(path) == status for path, status in self.store_files.items())
        return stored_is_same and not self.changed_files(root)

    def changed_files(self, root: Path) -> list[str]:
        return [
            path
            for path, (status, digest) in self.files.items()
            if status != file_status(root / path) and digest != _digest(root, path)
        ]

    @property
    def broken(self) -> list[str]:
        """The expectations that passed at the conversation's start, and do not now."""
        return [id for id in self.passed_at_start if self.standings.get(id) != Standing.PASSES]


class Conversation:
    def __init__(self, store: Path, session: str | None, event: Event) -> None:
        self.event = event
        key = hashlib.sha256(ascii((event.conversation, str(event.root), session)).encode()).hexdigest()[:32]
        self.file = store / ".hooks" / f"{key}.json"
        self.lock_file = self.file.with_suffix(".lock")
        self.guards: dict[str, Guard] = {}
        self.edited: list[str] = []
        self.is_behind = True
        """Whether the next event must check the models even if no file has changed."""

    def load(self) -> None:
        with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
            version, guards, edited, is_behind = json.loads(self.file.read_bytes())
            if version == _FORMAT:
                self.guards = {name: Guard(*fields) for name, fields in guards.items()}
                self.edited, self.is_behind = edited, is_behind

    def is_quiet(self) -> bool:
        """Whether the event can be seen to need no reply, with no solver and no database."""
        event = self.event
        if self.is_behind or event.moment is Moment.START or set(event.edited).difference(self.edited):
            return False
        if set(event.model_files).difference(self.guards):
            return False
        if event.moment is Moment.STOP and any(guard.broken for guard in self.guards.values()):
            return False
        return all(guard.is_current(event.root) for guard in self.guards.values())

    def touch(self) -> None:
        """Mark the conversation as in use, so that it is among the last to be forgotten."""
        with suppress(OSError):
            os.utime(self.file)

    def save(self) -> None:
        """Replace the file in one step, as it is read without the lock. The caller holds the lock."""
        is_new, draft = not self.file.exists(), self.file.with_suffix(".new")
        with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            json.dump([_FORMAT, self.guards, self.edited[-MOST_EDITED_FILES:], self.is_behind], stream)
        os.replace(draft, self.file)
        if is_new:
            _forget_oldest(self.file.parent)


def find_conversation(store: Path, session: str | None, event: Event) -> Conversation:
    """Load the event's conversation. One that guards a project stays with it when the agent goes into a subfolder.

    That may be a submodule, or part of a project without git. A linked worktree is a project of its own.
    """
    for root in (event.root, *event.root.parents):
        conversation = Conversation(store, session, event._replace(root=root))
        conversation.load()
        if any(guard.standings for guard in conversation.guards.values()):
            return conversation
        if os.path.isfile(root / ".git") and (root / ".git").read_bytes().split(b"/")[-2:-1] == [b"worktrees"]:
            break
    conversation = Conversation(store, session, event)
    conversation.load()
    return conversation


def file_status(path: Path | str) -> str:
    try:
        status = os.stat(path)
    except OSError as error:
        return f"error {error.errno}"
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_mark(root: Path, path: str) -> list[str]:
    """Return the file's status, or an empty text if it changed too recently for that to be trusted, and its digest."""
    now, status = time.time_ns(), file_status(root / path)
    is_settled = now - int(status.rpartition(" ")[2]) > _SETTLED_NANOSECONDS
    return [status if is_settled else "", _digest(root, path)]


def _digest(root: Path, path: str) -> str:
    real = Path(os.path.realpath(root / path))
    try:
        # Nothing outside the project is read, and opening a pipe would wait for ever.
        if not real.is_relative_to(os.path.realpath(root)) or not stat.S_ISREG(real.stat().st_mode):
            return file_status(real)
        with real.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        return f"error {error.errno}"


def _forget_oldest(folder: Path) -> None:
    # Another hook may be doing the same.
    with suppress(FileNotFoundError):
        files = sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime_ns, reverse=True)
        kept = list(dict.fromkeys(file.stem for file in files))[:MOST_CONVERSATIONS]
        for file in files:
            if file.stem not in kept:
                file.unlink(missing_ok=True)
