"""The one way to a project's files: relative paths in, bytes out.

`FolderReader` reads a folder on this machine, and `transport.sidecars.link.SidecarReader` asks a sidecar. Neither reads
outside the project's folder. Callers must keep a file's content out of the store, the logs and replies.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import trio

MOST_FILE_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class UnreadableFile:
    """A file that is gone, too large, closed to us or outside the folder."""

    reason: str


class FolderUnreachable(Exception):
    """The folder itself could not be looked at, so nothing is known about its files."""


FileContent = bytes | UnreadableFile


class FileReader(Protocol):
    async def read(self, paths: Sequence[str]) -> dict[str, FileContent]:
        """Returns an entry for every path. Raises FolderUnreachable."""


@dataclass(frozen=True)
class FolderReader:
    """The sidecar cannot import this class, so `read_inside` in `sidecar/logicar.py` keeps the same rules."""

    folder: Path

    async def read(self, paths: Sequence[str]) -> dict[str, FileContent]:
        return await trio.to_thread.run_sync(self._read_all, paths)

    def _read_all(self, paths: Sequence[str]) -> dict[str, FileContent]:
        root = Path(os.path.realpath(self.folder))
        if not root.is_dir():
            raise FolderUnreachable(f"The work folder {self.folder} is gone.")
        return {path: _content(root, path) for path in paths}


def _content(root: Path, relative: str) -> FileContent:
    try:
        path = Path(os.path.realpath(root / relative))
        # `realpath` gives up at a loop of links, and what it leaves unresolved could still lead out.
        if not path.is_relative_to(root) or any(map(os.path.islink, (path, *path.parents))):
            return UnreadableFile(f"{relative} leads outside the work folder")
        if not path.is_file():  # Opening a pipe would wait for ever.
            return UnreadableFile(f"{relative} is not there")
        if path.stat().st_size > MOST_FILE_BYTES:
            return UnreadableFile(f"{relative} is too large to read")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        return UnreadableFile(str(error))
