"""What all the sessions of a process share."""

from dataclasses import dataclass, field
from pathlib import Path

from logic_actors.limits import Limits
from logic_actors.memory.actor import MemoryActor
from logic_actors.session.threads import Threads
from logic_actors.solver.pool import SolverPool
from logic_actors.store.disk import Disk


@dataclass(frozen=True)
class Runtime:
    store: Path
    limits: Limits
    disk: Disk
    solvers: SolverPool
    memory: MemoryActor
    threads: Threads = field(default_factory=Threads)
