"""Starts solver processes, and keeps their number and their idle time within limits."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.solver.processes import ForkServer, Worker


class Evictable(Protocol):
    def close(self) -> None:
        """Kills the solver's process and vacates its place in the pool."""


class SolverPool:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.kills = 0
        self._fork_server: ForkServer | None = None
        self._starting = trio.Lock()
        self._idle_since: dict[Evictable, float] = {}
        """When each idle solver was last used, oldest first."""
        self._busy: set[Evictable] = set()
        self._waiting = trio.lowlevel.ParkingLot()

    @property
    def live(self) -> int:
        return len(self._idle_since) + len(self._busy)

    async def occupy(self, solver: Evictable) -> None:
        """Takes a place for one request. A full pool evicts its least recently used solver, or waits for one."""
        if self._idle_since.pop(solver, None) is None:
            while self.live >= self.limits.live_solvers:
                if self._idle_since:
                    next(iter(self._idle_since)).close()
                else:
                    await self._waiting.park()
        self._busy.add(solver)

    def vacate(self, solver: Evictable, *, alive: bool) -> None:
        """Ends a request. A solver whose process is alive keeps its place until it is evicted."""
        self._busy.discard(solver)
        self._idle_since.pop(solver, None)
        if alive:
            self._idle_since[solver] = trio.current_time()
        if self._waiting:
            self._waiting.unpark_all()

    async def start_worker(self) -> Worker:
        async with self._starting:
            try:
                if self._fork_server is not None:
                    with suppress(OSError):
                        return await self._fork_server.fork()
                    dead, self._fork_server = self._fork_server, None
                    await dead.stop()
                self._fork_server = await ForkServer.start(self.limits)
                return await self._fork_server.fork()
            except OSError as error:
                message = f"The solver could not be started ({error}). Try again, or run `logic-actors doctor`."
                raise ToolError(Code.SOLVER_ERROR, message) from error

    async def release_idle(self) -> None:
        while True:
            oldest = next(iter(self._idle_since.values()), trio.current_time())
            await trio.sleep_until(oldest + self.limits.solver_idle_seconds)
            for solver, since in list(self._idle_since.items()):
                if since + self.limits.solver_idle_seconds <= trio.current_time():
                    solver.close()

    async def stop(self) -> None:
        for solver in [*self._idle_since, *self._busy]:
            solver.close()
        if self._fork_server is not None:
            await self._fork_server.stop()


@asynccontextmanager
async def open_solver_pool(limits: Limits) -> AsyncIterator[SolverPool]:
    pool = SolverPool(limits)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(pool.release_idle)
        try:
            yield pool
        finally:
            nursery.cancel_scope.cancel()
            await pool.stop()
