"""Every filesystem call that the journal and the snapshot depend on, so that tests can fail each one."""

import errno
import fcntl
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple

from logic_actors.errors import Code, ToolError

CHUNK_BYTES = 1 << 20


class StoreError(ToolError):
    """A failure of the store's files. `doctor` shows its two parts separately."""

    def __init__(self, what: str, advice: str, code: Code = Code.STORE, **details: Any) -> None:
        super().__init__(code, f"{what} {advice}", details)
        self.what, self.advice = what, advice


class Stamp(NamedTuple):
    """File metadata that changes whenever the file is written or replaced."""

    inode: int
    size: int
    modified_ns: int


class Disk:
    def stamp(self, path: str) -> Stamp | None:
        try:
            status = os.stat(path)
        except FileNotFoundError:
            return None
        return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)

    def reader(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def open(self, path: str, flags: int) -> int:
        return os.open(path, flags, 0o600)

    def write(self, descriptor: int, data: bytes | memoryview) -> int:
        return os.write(descriptor, data)

    def truncate(self, descriptor: int, size: int) -> None:
        os.ftruncate(descriptor, size)

    def sync(self, descriptor: int) -> None:
        if sys.platform == "darwin":
            # On macOS, fsync does not flush the drive's cache.
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        os.fsync(descriptor)

    def replace(self, source: str, target: str) -> None:
        os.replace(source, target)

    def remove(self, path: str) -> None:
        os.unlink(path)

    def make_folder(self, path: str) -> None:
        make_private_folder(path)

    def sync_folder(self, path: str) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EROFS):
                raise
        finally:
            os.close(descriptor)

    # The rest is built from the calls above.

    @contextmanager
    def opened(self, path: str, flags: int) -> Iterator[int]:
        descriptor = self.open(path, flags)
        try:
            yield descriptor
        finally:
            # What matters was synced before this, so a failure here must not fail a write that is on disk.
            with suppress(OSError):
                os.close(descriptor)

    def write_all(self, descriptor: int, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.write(descriptor, rest) :]

    def chunks(self, path: str, start: int = 0) -> Iterator[bytes]:
        with self.reader(path) as file:
            file.seek(start)
            while chunk := file.read(CHUNK_BYTES):
                yield chunk

    def write_file(self, path: str, chunks: Iterable[bytes]) -> None:
        """Write and sync a file. On failure, remove it."""
        try:
            with self.opened(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as descriptor:
                for chunk in chunks:
                    self.write_all(descriptor, chunk)
                self.sync(descriptor)
        except OSError:
            with suppress(OSError):
                self.remove(path)
            raise

    def replace_file(self, path: str, chunks: Iterable[bytes]) -> None:
        """Replace a file atomically and durably. The caller's lock must cover `path`."""
        self.write_file(path + ".tmp", chunks)
        self.replace(path + ".tmp", path)
        self.sync_folder(os.path.dirname(path))

    def keep_copy(self, path: str, label: str, start: int = 0) -> str:
        """Copy a file, from offset `start`, to `<path>.<label>-<n>`, and return that name."""
        number = 1
        while self.stamp(kept := f"{path}.{label}-{number}"):
            number += 1
        self.write_file(kept, self.chunks(path, start))
        self.sync_folder(os.path.dirname(path))
        return kept


def make_private_folder(path: str) -> None:
    """Create a folder and its parents with mode 0700. `os.makedirs` would not apply the mode to the parents."""
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        pass
    except FileNotFoundError:
        make_private_folder(os.path.dirname(os.path.abspath(path)))
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)


def open_private(path: str, flags: int) -> int:
    """Open a file, creating it and its folders if need be, for their owner alone."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        make_private_folder(os.path.dirname(path))
        return os.open(path, flags | os.O_CREAT, 0o600)


def store_error(action: str, path: str, error: OSError, outcome: str = "Nothing was changed.") -> StoreError:
    path = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes) else path
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    advice = "Free some space and try again." if full else "Check the disk and the permissions, then try again."
    return StoreError(f"Could not {action} {path}: {error.strerror}.", f"{outcome} {advice}", file=path)
