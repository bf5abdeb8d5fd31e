"""Starts solver processes, and keeps their number and their idle time within limits."""

import os
import pickle
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.solver.client import Solver, Worker
from logic_actors.solver.protocol import FORK, PID


class ForkServer:
    """A process that has imported Z3 and forks solvers, which start in milliseconds and share its memory.

    It also kills them: only a parent can know that a pid has not been given to someone else.
    """

    def __init__(self, process: trio.Process, control: socket.socket) -> None:
        self._process = process
        self._control = control

    @classmethod
    async def start(cls, limits: Limits) -> "ForkServer":
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                process = await trio.lowlevel.open_process(
                    # -P: a folder that happens to be the current one must not shadow our modules.
                    [sys.executable, "-P", "-m", "logic_actors.solver.worker", pickle.dumps(limits).hex()],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    # A fixed hash seed makes the same calls give the same examples.
                    env={**os.environ, "PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1"},
                    start_new_session=True,
                )
            except BaseException:
                ours.close()
                raise
        ours.setblocking(False)
        return cls(process, ours)

    async def fork(self) -> Worker:
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self._control, [PID.pack(FORK)], [theirs.fileno()])
            ours.setblocking(False)
            await trio.lowlevel.wait_readable(ours)
            greeting = ours.recv(PID.size)
            if len(greeting) != PID.size:
                raise ConnectionError("the solver process ended as it started")
        except BaseException:
            ours.close()
            raise
        return Worker(ours, lambda: self._kill(PID.unpack(greeting)[0]))

    def _kill(self, pid: int) -> None:
        # If this fails, the solver still sees its socket close, and exits.
        with suppress(OSError):
            self._control.send(PID.pack(pid))

    async def stop(self) -> None:
        self._control.close()
        with trio.CancelScope(shield=True):
            with trio.move_on_after(2):
                await self._process.wait()
            self._process.kill()
            await self._process.wait()


class SolverPool:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.kills = 0
        self._fork_server: ForkServer | None = None
        self._starting = trio.Lock()
        self._idle_since: dict[Solver, float] = {}
        """Least recently used first."""
        self._busy: set[Solver] = set()
        self._waiting = trio.lowlevel.ParkingLot()

    @property
    def live(self) -> int:
        return len(self._idle_since) + len(self._busy)

    def solver(self) -> Solver:
        return Solver(self)

    async def occupy(self, solver: Solver) -> None:
        """Takes a place for a request, from the least recently used solver if none is free."""
        if self._idle_since.pop(solver, None) is None:
            while self.live >= self.limits.live_solvers:
                if self._idle_since:
                    next(iter(self._idle_since)).close()
                else:
                    await self._waiting.park()
        self._busy.add(solver)

    def vacate(self, solver: Solver, *, alive: bool) -> None:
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
