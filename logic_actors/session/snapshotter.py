"""Writes a session's snapshot soon after each write. It is a task of its own, so a long solve cannot delay it."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import trio

from logic_actors.errors import ToolError
from logic_actors.model import Model
from logic_actors.session.runtime import Runtime
from logic_actors.store import compaction
from logic_actors.store.paths import SessionPaths

logger = logging.getLogger(__name__)

QUIET_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 5
"""If writes never pause, a snapshot is written after this long."""
RETRY_SECONDS = 30


class Unsaved(NamedTuple):
    model: Model
    place: compaction.JournalPosition


class Snapshotter:
    def __init__(self, runtime: Runtime, paths: SessionPaths, on_newer_format: Callable[[], None]) -> None:
        self._runtime = runtime
        self._paths = paths
        self._on_newer_format = on_newer_format
        self._unsaved: Unsaved | None = None
        self._wanted = trio.Event()
        self._noted_at = 0.0

    @property
    def is_behind(self) -> bool:
        return self._unsaved is not None

    def note(self, unsaved: Unsaved | None) -> None:
        """Record what to save. While `is_behind`, call this after every change to the model, before any checkpoint."""
        self._unsaved, self._noted_at = unsaved, trio.current_time()
        self._wanted.set()

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            with trio.move_on_after(LONGEST_WAIT_SECONDS):
                await self._pause_in_writes()
            self._wanted = trio.Event()
            if not await self.save():
                with trio.move_on_after(RETRY_SECONDS):
                    await self._wanted.wait()
                self._wanted.set()

    async def _pause_in_writes(self) -> None:
        noted_at = None
        while noted_at != self._noted_at:
            noted_at = self._noted_at
            await trio.sleep_until(noted_at + QUIET_SECONDS)

    async def save(self) -> bool:
        if (unsaved := self._unsaved) is None:
            return True
        runtime, state = self._runtime, unsaved.model.state()
        try:
            await runtime.threads.run_in_background(
                compaction.compact, runtime.disk, self._paths, runtime.limits, state, unsaved.place
            )
        except ToolError as error:
            logger.warning("The snapshot of %s will be tried again: %s", self._paths.folder, error)
            if error.details.get("format"):
                self._on_newer_format()
            return False
        if self._unsaved is unsaved:
            self._unsaved = None
        return True
