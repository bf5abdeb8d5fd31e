"""The memory actor: the one owner of this process's connection to the memory database."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.memory.database import Database
from logic_actors.memory.db.erasure import finish_erasures
from logic_actors.memory.facade import MemoryFacade

T = TypeVar("T")

FOLD_SECONDS = 1
"""How many seconds writes stay in the write-ahead log before they are folded into the file."""


class MemoryActor:
    """Runs one job at a time, in arrival order, off the event loop. It calls no other actor, so it cannot deadlock."""

    def __init__(self, store: Path, limits: Limits) -> None:
        self._db = Database(store, limits)
        self._turn = trio.Lock()
        # The actor has its own thread limit, so that sessions waiting on their disks cannot starve it.
        self._thread = trio.CapacityLimiter(1)
        # A job that starts late must still have time to wait for another process's lock.
        self._patience = max(limits.call_seconds - 2 * limits.lock_seconds, limits.call_seconds / 2)
        self._closed = False
        self._written = trio.Event()

    async def run(self, job: Callable[[Database], T]) -> T:
        """Run the job. Once begun it is never abandoned, so the caller always learns whether its write happened."""
        with trio.move_on_after(self._patience) as waiting:
            await self._turn.acquire()
        if waiting.cancelled_caught:
            raise ToolError(Code.BUSY, "Too many calls are waiting for the memory. Nothing was done. Try again.")
        try:
            if self._closed:
                raise ToolError(Code.BUSY, "The server is stopping. Nothing was done. Try again.")
            return await trio.to_thread.run_sync(self._do, job, thread_name="memory", limiter=self._thread)
        finally:
            self._turn.release()
            if self._db.has_unfolded_writes:
                self._written.set()

    async def read(self, job: Callable[[Database], T]) -> T:
        """Run the job against one consistent state."""

        def in_transaction(db: Database) -> T:
            with db.reading():
                return job(db)

        return await self.run(in_transaction)

    async def write(self, job: Callable[[Database], T]) -> T:
        """Run the job as one transaction, then retry any erasure that an earlier `forget` could not finish."""

        def in_transaction(db: Database) -> T:
            with db.writing():
                result = job(db)
            finish_erasures(db)
            return result

        return await self.run(in_transaction)

    async def use(self, job: Callable[[MemoryFacade], T]) -> T:
        """Run a job of the console's, which sees only the facade."""
        return await self.run(lambda db: job(MemoryFacade(db)))

    async def keep_log_short(self) -> None:
        while True:
            await self._written.wait()
            await trio.sleep(FOLD_SECONDS)
            self._written = trio.Event()
            # A failure loses nothing, since the log keeps its pages. The next call reports a lasting fault.
            with suppress(ToolError):
                await self.run(Database.fold_log)

    async def aclose(self) -> None:
        self._closed = True
        with trio.CancelScope(shield=True):
            async with self._turn:
                await trio.to_thread.run_sync(self._db.close, limiter=self._thread)

    def _do(self, job: Callable[[Database], T]) -> T:
        with self._db.in_use():
            return job(self._db)


@asynccontextmanager
async def open_memory_actor(store: Path, limits: Limits) -> AsyncIterator[MemoryActor]:
    actor = MemoryActor(store, limits)
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(actor.keep_log_short)
            yield actor
            nursery.cancel_scope.cancel()
    finally:
        await actor.aclose()
