"""A solver for one model that belongs to no session, so that asking it needs no store."""

import math
from collections.abc import Awaitable, Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

import trio

from logic_actors.errors import Notice, ToolError
from logic_actors.limits import Limits
from logic_actors.model import Bundle, Change, Model, Tracked
from logic_actors.rule_files.source import Source
from logic_actors.session.observer import Observer
from logic_actors.session.source_notices import unreadable_notices
from logic_actors.solver.client import Solver
from logic_actors.solver.model_logic import all_logic
from logic_actors.solver.pool import open_solver_pool
from logic_actors.solver.requests import R, SolverRequest, ValidateWrite
from logic_actors.sources.reader import FolderReader

T = TypeVar("T")

_SECONDS_AN_ITEM = 0.005


class LoneSolver:
    def __init__(self, source: Source, solver: Solver, limits: Limits) -> None:
        self.source = source
        self._solver = solver
        self._limits = limits

    @property
    def paths(self) -> list[str]:
        """Every file that the tracked items depend on, including those that must stay absent."""
        return sorted({path for observation in self.source.observed.values() for path in observation.digests})

    @property
    def notices(self) -> Sequence[Notice]:
        return self.source.notices

    async def read_tracked(self) -> None:
        """Gives a model file's tracked items their readings, or the reason why they have none."""
        source, items = self.source, list(self.source.model.all(Tracked).values())
        if source.folder is None or not items:
            return
        observer = Observer(lambda request: self._solver.request(Model(), request, self._limits.load_seconds, math.inf))
        await observer.observe(FolderReader(source.folder), items, source.model.all(Bundle).values())
        source.observed, source.folder = observer.seen, None
        results = [(item, observer.seen[item.id].result) for item in items]
        self.amend([replace(item, reading=each.reading, unreadable=each.refusal or None) for item, each in results])

    def amend(self, items: Iterable[Tracked]) -> None:
        """Puts other states of tracked items in the model. This must come before `load` has succeeded."""
        model = self.source.model
        model.apply(Change({item.id: item for item in items}))
        self.source.notices = unreadable_notices(model.all(Tracked).values())
        self._solver.close()

    @contextmanager
    def without(self, ids: Container[str]) -> Iterator[None]:
        """Leaves these items out of the model for a while. This must come before `load` has succeeded."""
        whole = self.source
        state = whole.model.state()
        rest = Model(state._replace(items=[item for item in state.items if item.id not in ids]))
        self.source = replace(whole, model=rest)
        try:
            self._solver.close()
            yield
        finally:
            self.source = whole

    async def load(self) -> tuple[Notice, ...]:
        """Loads the model as one write to an empty session, and returns that write's warnings."""
        logic = all_logic(self.source.model)
        write = ValidateWrite(logic, self.source.model.sorts or None, whole=True)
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
            solver = LoneSolver(source, Solver(pool), limits)
            await solver.read_tracked()
            try:
                return await use(solver)
            except ToolError as error:
                # What calls code that was never read fails to compile, and would be blamed for it.
                unread = (item for item in source.model.all(Tracked).values() if item.symbols and not item.reading)
                if cause := next((item.unreadable for item in unread), None):
                    raise ToolError(error.code, f"{cause} {error.message}", error.details) from None
                raise

    return trio.run(run)
