"""Lock files, which order the processes that share a store. The system releases a dead process's locks."""

import fcntl
import os
import time
from collections.abc import Iterator

import trio

from logic_actors.errors import Code
from logic_actors.store.disk import StoreError, open_private, store_error

# The pauses are short, because a busy holder releases the lock only briefly between two writes.
_FIRST_PAUSE_SECONDS = 0.001
_LONGEST_PAUSE_SECONDS = 0.01


class FileLock:
    """`with` waits in a thread, and `async with` in a task. Either raises E_BUSY when the time is up."""

    def __init__(self, path: str, seconds: float, *, shared: bool = False) -> None:
        self._path = path
        self._seconds = seconds
        self._shared = shared
        self._descriptor: int | None = None

    def __enter__(self) -> None:
        for pause in self._attempts():
            time.sleep(pause)

    async def __aenter__(self) -> None:
        for pause in self._attempts():
            await trio.sleep(pause)

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            # Closing alone would not do: a child that is being started holds a copy of the descriptor.
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            os.close(self._descriptor)
            self._descriptor = None

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    def _attempts(self) -> Iterator[float]:
        """Try to take the lock until it is held, and yield the pause before each retry."""
        deadline, pause = time.monotonic() + self._seconds, _FIRST_PAUSE_SECONDS
        while not self._try():
            if time.monotonic() >= deadline:
                what = f"Another process has held {self._path} for {self._seconds:.3g} s."
                raise StoreError(what, "Nothing was done: try again.", Code.BUSY)
            yield pause
            pause = min(pause * 1.2, _LONGEST_PAUSE_SECONDS)

    def _try(self) -> bool:
        try:
            descriptor = open_private(self._path, os.O_RDWR)
        except OSError as error:
            if self._shared:
                # A full or read-only disk must not stop reads.
                return True
            raise store_error("lock", self._path, error) from None
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if self._shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except OSError as error:
            os.close(descriptor)
            if isinstance(error, BlockingIOError):
                return False
            raise store_error("lock", self._path, error) from None
        self._descriptor = descriptor
        return True
