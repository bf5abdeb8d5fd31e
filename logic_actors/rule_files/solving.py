"""A solver for one model that belongs to no session, so that asking it needs no store."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

import trio

from logic_actors.errors import Notice, ToolError
from logic_actors.limits import Limits
from logic_actors.model import Model
from logic_actors.rule_files.source import Source
from logic_actors.solver.client import Solver
from logic_actors.solver.model_logic import all_logic
from logic_actors.solver.pool import open_solver_pool
from logic_actors.solver.requests import R, SolverRequest, ValidateWrite

T = TypeVar("T")

_SECONDS_AN_ITEM = 0.005


class LoneSolver:
    def __init__(self, source: Source, solver: Solver, limits: Limits) -> None:
        self.source = source
        self._solver = solver
        self._limits = limits

    async def load(self) -> tuple[Notice, ...]:
        """Loads the model as one write to an empty session, and returns that write's warnings."""
        logic = all_logic(self.source.model)
        write = ValidateWrite(logic, self.source.model.sorts or None)
        result = await self._request(Model(), write, self._limits.write_check_seconds)
        self._solver.changed(logic)
        return result.warnings

    async def ask(self, request: SolverRequest[R], seconds: float) -> R:
        return await self._request(self.source.model, request, seconds)

    async def _request(self, model: Model, request: SolverRequest[R], seconds: float) -> R:
        try:
            return await self._solver.request(model, request, seconds, math.inf)
        except ToolError as error:
            raise self.source.located(error) from None


def with_solver(source: Source, limits: Limits, use: Callable[[LoneSolver], Awaitable[T]]) -> T:
    # No agent is waiting here, and a large model should not fail on a slow CI machine for its loading time.
    limits = replace(limits, load_seconds=limits.load_seconds + len(source.model.items) * _SECONDS_AN_ITEM)

    async def run() -> T:
        async with open_solver_pool(limits) as pool:
            return await use(LoneSolver(source, Solver(pool), limits))

    return trio.run(run)
