"""The model checker's plain satisfiability queries, all under the rules that constrain the model's names."""

import time
from collections.abc import Sequence
from typing import Any

import z3

from logic_actors.solver.results import Reason
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.backend.engine import Engine

QUICK_SECONDS = 0.5


class Queries:
    """An incremental solver over a growing list of facts. A fresh solver takes the queries that it gives up on."""

    def __init__(self, engine: Engine, facts: Sequence[Any]) -> None:
        self._engine, self._facts = engine, list(facts)
        self._warm: Any = None
        self._loaded = 0

    def add(self, *facts: Any) -> None:
        self._facts += facts

    def solve(self, goals: Sequence[Any], until: float) -> Any | None:
        """Returns a solver that has a model of the facts and goals, or None if there is none. Raises Undecided."""
        engine = self._engine
        if engine.watchdog.is_past(until):
            raise Undecided(Reason.TIMEOUT)
        # The solver is put back only if it answered, since an interrupted one may have dropped an assertion.
        solver, self._warm = self._warm, None
        if solver is None:
            solver, self._loaded = z3.SimpleSolver(ctx=engine.asts.context), 0
        elif solver.num_scopes():
            solver.pop()
        solver.add(self._facts[self._loaded :])
        self._loaded = len(self._facts)
        solver.push()
        solver.add(goals)
        now = time.monotonic()
        answer = engine.run(solver, now + max((until - now) / 3, min(QUICK_SECONDS, (until - now) / 2)))
        if answer != z3.unknown:
            self._warm = solver
        else:
            solver = z3.Solver(ctx=engine.asts.context)
            solver.add([*self._facts, *goals])
            answer = engine.run(solver, until)
        if answer == z3.unknown:
            raise Undecided(engine.reason(solver))
        return solver if answer == z3.sat else None
