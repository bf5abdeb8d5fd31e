"""The models that one solver process holds. They share a Z3 context, which is most of a process's memory."""

import resource
import sys
from collections.abc import Iterable

from logic_actors.limits import Limits
from logic_actors.solver.protocol import Usage
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.state import SolverState

HEAVY_CPU_SECONDS = 0.5
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Tenants:
    def __init__(self, warm: Engine, limits: Limits) -> None:
        self._watchdog = warm.watchdog
        self._context = warm.asts.context
        self._unused: Engine | None = warm
        self._limits = limits
        self._states: dict[int, SolverState] = {}

    def state(self, tenancy: int) -> SolverState:
        if tenancy not in self._states:
            engine, self._unused = self._unused or Engine(self._watchdog, self._context), None
            self._states[tenancy] = SolverState(engine, self._limits)
        return self._states[tenancy]

    def free(self, tenancies: Iterable[int]) -> None:
        for tenancy in tenancies:
            if state := self._states.pop(tenancy, None):
                state.engine.close()

    def usage(self, state: SolverState, cpu_seconds: float) -> Usage:
        """Returns whether others can safely use the process after a request to `state` that took this long.

        A context of its own is as large as a process.
        After a long request even tidying up may take long, and a large process leaves the others too little memory.
        """
        share = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT / self._limits.solver_bytes
        if state.engine.has_own_context or cpu_seconds > HEAVY_CPU_SECONDS or share > 1 / 4:
            return Usage.HEAVY
        return Usage.FULL if share > 1 / 8 else Usage.LIGHT
