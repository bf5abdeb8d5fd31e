"""The resources that all the sessions of a process share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import trio

from logic_actors.limits import Limits
from logic_actors.memory.actor import MemoryActor
from logic_actors.solver.pool import SolverPool
from logic_actors.sources.reader import FileReader, FolderReader, FolderUnreachable
from logic_actors.store.disk import Disk

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class Threads:
    """The threads that sessions block in. They have their own limits, so they and trio's cannot starve each other."""

    def __init__(self) -> None:
        # An actor uses one at a time, so a slow session holds one.
        self._for_calls = trio.CapacityLimiter(64)
        self._for_background = trio.CapacityLimiter(8)

    async def run(self, function: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Run a function in a thread. Once it has started, its result is returned even if the task is cancelled."""
        return await trio.to_thread.run_sync(function, *arguments, limiter=self._for_calls)

    async def run_in_background(self, function: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Run a function in a thread that is abandoned on cancellation, so it must be safe to stop anywhere."""
        return await trio.to_thread.run_sync(function, *arguments, limiter=self._for_background, abandon_on_cancel=True)


class Readers:
    """Finds the reader of a session's project: the process's own folder, or else the session's sidecar."""

    def __init__(self, folder: Path | None) -> None:
        self._local = FolderReader(folder) if folder else None
        self.find_sidecar: Callable[[str], FileReader | None] = lambda session_id: None

    def of(self, session_id: str) -> FileReader:
        """Return the reader, or raise FolderUnreachable with what to do."""
        if reader := self._local or self.find_sidecar(session_id):
            return reader
        raise FolderUnreachable(
            "This server cannot see the project's files. In the project's folder, run "
            f"`logic-actors sidecar --session {session_id} --remote URL`, with this server's URL."
        )


@dataclass(frozen=True)
class Runtime:
    store: Path
    limits: Limits
    disk: Disk
    solvers: SolverPool
    memory: MemoryActor
    readers: Readers
    threads: Threads = field(default_factory=Threads)
