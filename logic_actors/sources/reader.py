"""The one way to a project's files: relative paths in, bytes out.

`FolderReader` reads a folder on this machine, and `transport.sidecars.link.SidecarReader` asks a sidecar. Neither reads
outside the project's folder. Callers must keep a file's content out of the store, the logs and replies.
"""

import hashlib
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import trio

from logic_actors.git import GitState, is_checkout, read_state, state_outputs

MOST_FILE_BYTES = 64 * 1024 * 1024
SETTLED_NANOSECONDS = 2_100_000_000
"""The coarsest file clocks tick every 2 s, so a file that changed more recently can change again and keep its times."""
ABSENT = "absent"


@dataclass(frozen=True, slots=True)
class UnreadableFile:
    """A file that is gone, too large, closed to us or outside the folder."""

    reason: str
    is_absent: bool = False


class FolderUnreachable(Exception):
    """The folder itself could not be looked at, so nothing is known about its files."""


FileContent = bytes | UnreadableFile


def digest_of(content: FileContent) -> str:
    """Returns a short text that differs whenever the content does."""
    if isinstance(content, UnreadableFile):
        return ABSENT if content.is_absent else "unreadable"
    return hashlib.sha256(content).hexdigest()


class FileReader(Protocol):
    @property
    def place(self) -> str:
        """Names the folder, so that two checkouts can be told apart."""

    async def read(self, paths: Sequence[str]) -> dict[str, FileContent]:
        """Returns an entry for every path. Raises FolderUnreachable."""

    async def digests(self, paths: Sequence[str]) -> dict[str, str]:
        """Returns `digest_of` each file, at little cost if it has not changed. Raises FolderUnreachable."""

    async def git(self, commits: Sequence[str]) -> GitState | None:
        """Returns the branch and its distance from each commit, or None with no git. Raises FolderUnreachable."""


class FolderReader:
    """The sidecar cannot import this class, so `sidecar/logicar.py` keeps the same rules."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.place = os.path.realpath(folder)
        self._settled: dict[str, tuple[tuple[int, ...], str]] = {}
        """The status and digest of each file that was last changed well before it was read."""

    async def read(self, paths: Sequence[str]) -> dict[str, FileContent]:
        return await trio.to_thread.run_sync(lambda: {path: _content(self._root(), path) for path in paths})

    async def digests(self, paths: Sequence[str]) -> dict[str, str]:
        found = {path: self._known_digest(path) for path in paths}
        if unknown := [path for path, digest in found.items() if not digest]:
            found |= await trio.to_thread.run_sync(lambda: {path: self._fresh_digest(path) for path in unknown})
        return found

    async def git(self, commits: Sequence[str]) -> GitState | None:
        if not is_checkout(Path(self.place)):
            return None
        return read_state(await trio.to_thread.run_sync(state_outputs, self.place, commits), commits)

    def _known_digest(self, path: str) -> str:
        """Returns the digest if a `stat` is enough to tell it, and else an empty string."""
        try:
            status = self._status(path)
        except (FileNotFoundError, NotADirectoryError):
            return ABSENT if os.path.isdir(self.place) else ""
        except (OSError, ValueError):
            return ""
        known = self._settled.get(path)
        return known[1] if known and known[0] == status else ""

    def _fresh_digest(self, path: str) -> str:
        root, now = self._root(), time.time_ns()
        try:
            status = self._status(path)
        except (OSError, ValueError):
            return digest_of(_content(root, path))
        digest = digest_of(_content(root, path))
        if now - status[-1] > SETTLED_NANOSECONDS:
            self._settled[path] = status, digest
        return digest

    def _status(self, path: str) -> tuple[int, ...]:
        # A program can set a file's modification time back, but not its change time.
        status = os.stat(os.path.join(self.place, path))
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _root(self) -> Path:
        if not os.path.isdir(self.place):
            raise FolderUnreachable(f"The work folder {self.folder} is gone.")
        return Path(self.place)


def _content(root: Path, relative: str) -> FileContent:
    try:
        path = Path(os.path.realpath(root / relative))
        # `realpath` gives up at a loop of links, and what it leaves unresolved could still lead out.
        if not path.is_relative_to(root) or any(map(os.path.islink, (path, *path.parents))):
            return UnreadableFile(f"{relative} leads outside the work folder")
        if not path.is_file():  # Opening a pipe would wait for ever.
            return UnreadableFile(f"{relative} is not there", is_absent=True)
        if path.stat().st_size > MOST_FILE_BYTES:
            return UnreadableFile(f"{relative} is too large to read")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        return UnreadableFile(str(error))
