"""Decides which solver process holds each session's model, and keeps the number of processes within limits.

A process costs about 14 MB and a small model in it about 2, so once there are `unshared_solvers` processes, sessions
share them. A process works on one request at a time, so its death can cost the others only their caches. They never
wait long for it either: when a request is slow, those behind it move to other processes.
"""

import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.solver.processes import ForkServer, Worker
from logic_actors.solver.protocol import Usage


@dataclass(eq=False)
class SolverProcess:
    worker: Worker | None = None
    """None until its first request has started it."""
    tenancies: set["Tenancy"] = field(default_factory=set)
    departed: list[int] = field(default_factory=list)
    """The tenancies whose models the next order must have it free."""
    was_shared: bool = False
    has_room: bool = False
    is_busy: bool = True
    is_slow: bool = False
    """Whether the present request has run too long for others to wait."""
    queue: trio.lowlevel.ParkingLot = field(default_factory=trio.lowlevel.ParkingLot)


@dataclass(eq=False)
class Tenancy:
    """One session's model in one process."""

    process: SolverProcess
    number: int
    last_used: float
    has_ended: bool = False
    waiter: trio.lowlevel.Task | None = None
    """The task that waits for its turn in the process."""


class SolverPool:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.kills = 0
        self._fork_server: ForkServer | None = None
        self._starting = trio.Lock()
        self._processes: dict[SolverProcess, None] = {}
        """The least recently used comes first."""
        self._numbers = itertools.count()
        self._waiting = trio.lowlevel.ParkingLot()

    @property
    def live(self) -> int:
        return len(self._processes)

    async def occupy(self, tenancy: Tenancy | None, *, alone: bool) -> Tenancy:
        """Takes a process for one request, until `vacate`. The tenancy is a new one if the model must be loaded again.

        With `alone`, a new tenancy is in a new process, and an old one is kept only if it has no neighbours.
        """
        if tenancy is not None and not tenancy.has_ended:
            process = tenancy.process
            if process.is_slow or (alone and len(process.tenancies) > 1):
                self.end(tenancy)
            elif process.is_busy:
                tenancy.waiter = trio.lowlevel.current_task()
                try:
                    await process.queue.park()  # `vacate` hands the process over, unless the tenancy ends first.
                finally:
                    tenancy.waiter = None
            else:
                process.is_busy = True
            if not tenancy.has_ended:
                return tenancy
        while (found := self._find_process(alone)) is None:
            await self._waiting.park()
        found.is_busy = True
        found.was_shared |= found.worker is not None
        found.tenancies.add(tenancy := Tenancy(found, next(self._numbers), trio.current_time()))
        return tenancy

    def vacate(self, tenancy: Tenancy, usage: Usage | None) -> None:
        """Ends a request. Without `usage` the process did not finish it, and is killed."""
        process = tenancy.process
        if usage is None or process not in self._processes:
            self._kill(process)
            return
        tenancy.last_used = trio.current_time()
        self._processes[process] = self._processes.pop(process)
        process.is_slow, process.has_room = False, usage is Usage.LIGHT
        if usage is Usage.HEAVY:
            self._evict_neighbours(tenancy)
        if not process.queue.unpark():
            process.is_busy = False
            self._waiting.unpark_all()

    def note_slow(self, tenancy: Tenancy) -> None:
        """Sends the requests that wait behind this tenancy's, and any that come before it ends, to other processes."""
        tenancy.process.is_slow = True
        for task in tenancy.process.queue.unpark_all():
            self.end(next(each for each in tenancy.process.tenancies if each.waiter is task))

    def end(self, tenancy: Tenancy) -> None:
        """Gives up a model that is not being asked. A process ends with its last model."""
        if not tenancy.has_ended:
            tenancy.has_ended, process = True, tenancy.process
            process.tenancies.remove(tenancy)
            process.departed.append(tenancy.number)
            if not process.tenancies:
                self._kill(process)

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
        seconds = self.limits.solver_idle_seconds
        while True:
            await trio.sleep(seconds / 10)
            for tenancy in [each for process in self._processes if not process.is_busy for each in process.tenancies]:
                if tenancy.last_used + seconds <= trio.current_time():
                    self.end(tenancy)

    async def stop(self) -> None:
        for process in list(self._processes):
            self._kill(process)
        if self._fork_server is not None:
            await self._fork_server.stop()

    def _find_process(self, alone: bool) -> SolverProcess | None:
        """Returns an idle process to share, or else a new one, for which a full pool kills its least recently used."""
        idle, limits = [process for process in self._processes if not process.is_busy], self.limits
        if not alone and self.live >= limits.unshared_solvers:
            roomy = [each for each in idle if each.has_room and len(each.tenancies) < limits.sessions_per_solver]
            if roomy:
                return min(roomy, key=lambda each: len(each.tenancies))
        if self.live >= limits.live_solvers:
            if not idle:
                return None
            self._kill(idle[0])
        self._processes[process := SolverProcess()] = None
        return process

    def _evict_neighbours(self, tenancy: Tenancy) -> None:
        for neighbour in tenancy.process.tenancies - {tenancy}:
            self.end(neighbour)
        tenancy.process.queue.unpark_all()

    def _kill(self, process: SolverProcess) -> None:
        self._processes.pop(process, None)
        if process.worker is not None:
            process.worker.close()
            process.worker = None
        for tenancy in process.tenancies:
            tenancy.has_ended = True
        process.queue.unpark_all()
        self._waiting.unpark_all()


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
